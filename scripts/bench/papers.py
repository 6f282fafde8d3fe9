# SPDX-License-Identifier: GPL-2.0-only
"""The cycles per byte that others have published, each under the driver that is nearest to it."""

from typing import NamedTuple


class Published(NamedTuple):
    cycles_per_byte: float
    platform: str


PUBLISHED = {
    "xymmer-neon": Published(1.3, "Cortex-A7, long input"),
    "xymmer-stream-neon": Published(3, "Cortex-A7, long output"),
    "gimli-neon": Published(26.2, "Cortex-A8, permutation alone"),
    "gimli-generic": Published(63, "Cortex-M4, permutation alone"),
    "gimli-256-neon": Published(26.2, "Cortex-A8, permutation alone"),
    "gimli-256-generic": Published(63, "Cortex-M4, permutation alone"),
    "chaskey-generic": Published(7.0, "Cortex-M4, 128 bytes"),
    "cryptmt3-neon": Published(4.73, "Athlon 64, long stream"),
    "mysterion-generic": Published(325, "Cortex-M4"),
}
