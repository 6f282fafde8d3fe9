# SPDX-License-Identifier: GPL-2.0-only
"""Measure G512, and rewrite the figures of the security page."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from common.host import TOP, Failure, say

from . import page
from .sampler import Sampler

AVALANCHE_SAMPLES = 25_000_000  # as in the paper
BIAS_SAMPLES = 2**30
SMALL_BLOCKS = 2**26


def main() -> None:
    with TemporaryDirectory() as directory:
        sampler = Sampler(Path(directory))
        say(f"sampling the bias on {sampler.jobs} CPUs")
        histograms = sampler.bias(BIAS_SAMPLES)
        outputs = sampler.small_words(SMALL_BLOCKS)
        say("sampling the avalanche, which takes five times as long")
        matrices = sampler.avalanche(AVALANCHE_SAMPLES)
    text = (TOP / page.PAGE).read_text()
    for name, content in page.render(text, matrices, histograms, outputs).items():
        (TOP / name).write_bytes(content)
        say(f"wrote {name}")


if __name__ == "__main__":
    try:
        main()
    except Failure as error:
        sys.exit(f"analysis: {error}")
