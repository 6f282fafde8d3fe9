# SPDX-License-Identifier: GPL-2.0-only
"""The names and the data that Mystrium's guest tests share."""

from random import Random

# Each algorithm name, and the pattern of its driver names.
NAMES = {
    "mystrium": "mystrium-{}",
    "mystrium(xymmer)": "mystrium(xymmer-{})",
    "cbc(mystrium)": "cbc(mystrium-{})",
}

KEY = Random("key").randbytes(32)
IV = Random("iv").randbytes(32)


def message(length):
    """Return the first length bytes of one fixed random string."""
    return Random("message").randbytes(length + -length % 4)[:length]


def afalg(name, source, destination="", *, flags="", key=KEY):
    """Return the command that sends ./message through afalg.c."""
    return f"afalg {flags} '{name}' '{key.hex()}' {IV.hex()} {source} {destination} <message"
