# SPDX-License-Identifier: GPL-2.0-only
"""mystrium-convert: changes a volume's cipher in place, or encrypts a file system.

libcryptsetup moves the data, and survives a power cut while it does. Its way of getting started
does not, and before 2.8.7 it refuses to start for Mystrium. So start.py prepares the new header
on a copy, and puts that on the device in one step. From then on the header says what is to be done.
"""

from dataclasses import dataclass

MIB = 1 << 20


class Refusal(Exception):
    """The job cannot go on. The message says why, for the user."""


@dataclass(frozen=True)
class Cipher:
    spelling: str
    key_size: int  # in bytes
    modules: tuple[str, ...]  # for an initramfs; a kernel has the first, and some of the others


CIPHERS = {
    "mystrium": Cipher("xymmer-mystrium-plain64", 32, ("mystrium",)),
    "adiantum": Cipher(
        "xchacha12,aes-adiantum-plain64",
        32,
        (
            *("adiantum", "aes", "aes_generic", "chacha", "chacha_generic", "nhpoly1305"),
            *("chacha-neon", "nhpoly1305-neon"),
        ),
    ),
    "aes": Cipher("aes-xts-plain64", 64, ("xts", "aes", "aes_generic", "ecb")),
}
KEYSLOT_CIPHER = CIPHERS["aes"]  # cryptsetup has this one without the kernel's help
