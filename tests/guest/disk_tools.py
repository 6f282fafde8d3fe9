# SPDX-License-Identifier: GPL-2.0-only
"""mystrium-mount and mystrium-rescue as the host builds them, for an amd64 guest."""

from functools import cache

from common.host import TOP, output


@cache
def programs():
    output("make", "-j2", "-C", TOP, "tools")
    return {n: (TOP / "build" / n).read_bytes() for n in ("mystrium-mount", "mystrium-rescue")}
