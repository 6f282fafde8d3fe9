# SPDX-License-Identifier: GPL-2.0-only
"""Xymmer-SANSE's C against the model, which tests/test_sanse_model.py holds to the known answers.

sanse.c runs every request whole, in place and not, and in random pieces, on each implementation.
"""

from functools import cache
from random import Random

from known_answers import SANSE, sanse_inputs
from model import sanse

# Around each block, the fused pass, the stored masks and a SIMD region
LENGTHS = [*range(0, 130, 3), 30, 31, 32, 62, 64, 512, 767, 768, 4031, 4032, 4095, 4096, 4097, 8300]
AD_LENGTHS = [0, 1, 13, 14, 15, 24, 46, 47, 48, 64, 65, 111, 112, 4200]


def request(*inputs):
    sealed = sanse.encrypt(*inputs)
    return [*inputs, sealed[:-16], sealed[-16:]]


@cache
def requests():
    rng = Random("sanse")
    shapes = [(rng.choice(AD_LENGTHS), length) for length in LENGTHS]
    shapes += [(ad_length, length) for ad_length in AD_LENGTHS for length in (0, 1024)]
    shapes += [(24, length) for length in (256, 512, 576, 2048, 4096, 8192)]
    sizes = ((rng.randrange(32, 64), 16, *shape) for shape in shapes)
    inputs = [*map(sanse_inputs, SANSE), *(map(rng.randbytes, row) for row in sizes)]
    return [request(*row) for row in inputs]


def test_messages(run):
    run("sanse aead", requests())
