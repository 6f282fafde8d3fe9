# SPDX-License-Identifier: GPL-2.0-only
"""Words at which sums wrap and carries cross, which random data almost never has."""

import random
from itertools import cycle, islice

from model import mystrium

EDGES = [0, 1, 0xFFFF, 0x7FFFFFFF, 0x80000000, 0xFFFF0000, 0xFFFFFFFE, 0xFFFFFFFF]

# Each edge alone, halves of 64-bit words that differ, and mixtures
PATTERNS = [
    *([edge] for edge in EDGES),
    [0, 0xFFFFFFFF],
    [0xFFFFFFFF, 0],
    *(random.Random(seed).choices(EDGES, k=101) for seed in range(6)),
]


def words(pattern, length):
    """Return length bytes of the repeated pattern."""
    enough = islice(cycle(pattern), length // 4 + 1)
    return b"".join(word.to_bytes(4) for word in enough)[:length]


def masked_to(pattern, length, key, first_block=0):
    """Return the string that becomes the pattern once Multimix has added its masks."""
    masks = (word for mask in islice(mystrium.masks(key), first_block, None) for word in mask)
    pairs = zip(cycle(pattern), masks, strict=False)
    return words(((word - mask) % 2**32 for word, mask in pairs), length)
