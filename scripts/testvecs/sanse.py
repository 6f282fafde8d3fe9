# SPDX-License-Identifier: GPL-2.0-only
"""The load-time vectors of Xymmer-SANSE."""

from model import sanse
from testvecs import Table, aead_vector

# (key, associated data, message). With 24 bytes of the second, the self-test sends a sector as
# dm-crypt does. This one is long enough for the fused pass, which takes 12 blocks.
SIZES = [(32, 0, 0), (33, 15, 1), (63, 47, 63), (32, 24, 1024), (48, 70, 129)]
FORGED = [(32, 5, 20), (32, 24, 512)]


def tables() -> list[Table]:
    vectors = [aead_vector("sanse", sanse.encrypt, *sizes) for sizes in SIZES]
    vectors += [aead_vector("sanse", sanse.encrypt, *sizes, forged=True) for sizes in FORGED]
    return [Table("aead_testvec", "sanse", vectors)]
