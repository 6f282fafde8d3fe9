# SPDX-License-Identifier: GPL-2.0-only
"""The disk tools as the host builds them, for an amd64 guest."""

from functools import cache

from common.host import TOP, output

NAMES = "mystrium-mount", "mystrium-open", "mystrium-rescue"


@cache
def programs():
    output("make", "-j2", "-C", TOP, "tools")
    return {name: (TOP / "build" / name).read_bytes() for name in NAMES}
