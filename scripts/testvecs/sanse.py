# SPDX-License-Identifier: GPL-2.0-only
"""The load-time vectors of Xymmer-SANSE."""

from model import sanse
from testvecs import Table, aead_vector

# (key, associated data, message). dm-crypt sends 24 bytes of the second. The longest message
# reaches the fused pass, which takes 12 blocks.
SIZES = [(32, 0, 0), (33, 15, 1), (63, 47, 63), (32, 24, 832), (48, 70, 129)]


def tables() -> list[Table]:
    vectors = [aead_vector("sanse", sanse.encrypt, *sizes) for sizes in SIZES]
    vectors.append(aead_vector("sanse", sanse.encrypt, 32, 5, 20, forged=True))
    return [Table("aead_testvec", "sanse", vectors)]
