# SPDX-License-Identifier: GPL-2.0-only
"""`make analysis`: the sampler against the model, the statistics, and the page."""

import cmath
import math
import random
import shutil
import struct
import zlib
from xml.etree import ElementTree

import pytest

from analysis import feed_forward, page, pictures, stats
from analysis.sampler import ANGLES, BITS, Matrix, Sampler
from common.host import TOP, output, run
from model.mystrium import STATE, g512

# States in one batch of sampler.c
BATCH = 240


@pytest.fixture(scope="module")
def sampler(tmp_path_factory):
    return Sampler(tmp_path_factory.mktemp("analysis"))


@pytest.fixture(scope="module")
def matrices(sampler):
    return sampler.avalanche(4000)


@pytest.fixture(scope="module")
def histograms(sampler):
    return sampler.bias(2**22)


@pytest.fixture(scope="module")
def outputs(sampler):
    return sampler.small_words(2**22)


def splitmix64(n):
    z = (n + 1) * 0x9E3779B97F4A7C15 % 2**64
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
    return z ^ z >> 31


def state(n):
    return STATE.unpack(struct.pack(">8Q", *map(splitmix64, range(8 * n, 8 * n + 8))))


def flipped(q, bit):
    return [word ^ (i == bit // 32) << 31 - bit % 32 for i, word in enumerate(q)]


def model_flips(bit, rounds, samples):
    """Return a column of the avalanche matrix."""
    differences = []
    for q in map(state, range(samples)):
        words = zip(g512(q, rounds), g512(flipped(q, bit), rounds), strict=True)
        differences.append("".join(f"{a ^ b:032b}" for a, b in words))
    return [digits.count("1") for digits in zip(*differences, strict=True)]


def model_angle(q, rounds, sign):
    def f(q):
        return q[0] + q[1] - q[4] - q[5]

    return 0x55555555 * (f(g512(q, rounds)) + int(f"{sign}1") * f(q)) % 2**32 / 2**32


@pytest.mark.parametrize(("samples", "bits"), [(2, range(BITS)), (BATCH + 7, (0, 127, 256, 511))])
def test_avalanche_is_the_models(sampler, monkeypatch, samples, bits):
    monkeypatch.setattr(sampler, "jobs", 1)
    matrices = sampler.avalanche(samples)
    assert list(matrices) == [1, 2, 3, 4]
    for rounds, matrix in matrices.items():
        for bit in bits:
            assert [row[bit] for row in matrix.flips] == model_flips(bit, rounds, samples)


def test_angles_are_the_models(sampler, monkeypatch):
    monkeypatch.setattr(sampler, "jobs", 1)
    states = [state(n) for n in range(BATCH + 7)]
    histograms = sampler.bias(len(states))
    assert set(page.BIAS_ROWS) <= set(histograms)
    for (rounds, sign), histogram in histograms.items():
        angles = [model_angle(q, rounds, sign) for q in states]
        parts = [int(angle * ANGLES) for angle in angles]
        assert histogram == [parts.count(part) for part in range(ANGLES)]
        exact = abs(sum(cmath.exp(2j * math.pi * angle) for angle in angles)) / len(angles)
        assert stats.bias(histogram).magnitude == pytest.approx(exact, abs=0.002)


@pytest.mark.parametrize("experiment", ["avalanche", "bias", "small"])
@pytest.mark.parametrize(("samples", "jobs"), [(1000, 3), (2, 4)])
def test_counts_do_not_depend_on_the_cpus(sampler, monkeypatch, experiment, samples, jobs):
    monkeypatch.setattr(sampler, "jobs", 1)
    alone = sampler.count(experiment, samples)
    monkeypatch.setattr(sampler, "jobs", jobs)
    assert sampler.count(experiment, samples) == alone


@pytest.mark.parametrize("words", ["", "bias 0", "other 0 1", "bias 0 -1", "avalanche 0x 1"])
def test_sampler_refuses_bad_arguments(sampler, words):
    process = run(sampler.program, *words.split())
    assert process.returncode == 2
    assert process.stdout.startswith("sampler: ")


def test_short_biases_show_in_a_small_sample(histograms):
    biases = {row: stats.bias(histogram) for row, histogram in histograms.items()}
    assert {row for row, bias in biases.items() if bias.deviations > 4} == {(2, "+"), (4, "-")}
    assert math.log2(biases[2, "+"].magnitude) == pytest.approx(-4.0, abs=0.1)
    assert math.log2(biases[4, "-"].magnitude) == pytest.approx(-8.1, abs=0.4)


def test_small_words_are_the_models(sampler):
    for (width, rounds), counts in sampler.small_words(50).items():
        expected = [[0] * 2**width for _ in counts]
        for n in range(50):
            bits = b"".join(splitmix64(2 * n + i).to_bytes(8, "little") for i in (0, 1))
            t = [byte % 2**width for byte in bits]
            words = [a ^ b for a, b in zip(t, g512(t, rounds, width), strict=True)]
            for x, y in zip(words[::2], words[1::2], strict=True):
                expected[x][y] += 1
        assert counts == expected


def test_the_bias_outlives_the_feed_forward_of_six_rounds_alone(outputs):
    six, twelve = (feed_forward.measured_share(outputs[5, rounds], 5) for rounds in (6, 12))
    assert six.error < 0.07 and abs(six.value - 1) < 3 * six.error
    assert abs(twelve.value) < 3 * twelve.error


def test_chi_squared_is_the_mean_square_of_the_excess_density():
    spectrum = feed_forward.exact_spectrum(5)
    squares = [excess**2 for row in feed_forward.excess_density(spectrum, 5) for excess in row]
    assert sum(squares) / len(squares) == pytest.approx(feed_forward.chi_squared(spectrum, 5))


def test_four_rounds_look_random_and_three_do_not(matrices):
    limits = stats.chance_gaps(BITS**2, matrices[4].samples, 0.999)
    for three, four, limit in zip(*(stats.gaps(matrices[r]) for r in (3, 4)), limits, strict=True):
        assert four < limit < three


def test_gaps_of_known_matrices():
    assert stats.gaps(Matrix([[0, 0], [0, 100]], 100)) == pytest.approx((0.5, 0.75))
    assert stats.gaps(Matrix([[90]], 100)) == pytest.approx((0.4, 1))
    binomial = [k for k in range(13) for _ in range(math.comb(12, k))]
    assert stats.gaps(Matrix([binomial], 12)).distribution < 0.003


def test_fair_coins_pass_the_limits_as_often_as_stated():
    size, samples, trials = 100, 20000, 400
    coins = random.Random(0)
    tosses = [[coins.getrandbits(samples).bit_count() for _ in range(size)] for _ in range(trials)]
    gaps = [stats.gaps(Matrix([row], samples)) for row in tosses]
    for i, limit in enumerate(stats.chance_gaps(size, samples, 0.8)):
        assert sum(gap[i] < limit for gap in gaps) / trials == pytest.approx(0.8, abs=0.07)


def test_bias_of_known_histograms():
    assert stats.bias([0, 8, 0, 0]) == pytest.approx((1, 4))
    assert stats.bias([5, 5, 5, 5]) == pytest.approx((0, 0))
    assert stats.bias([14, 13, 11, 9]).magnitude == pytest.approx(5 / 47)


def test_png_is_white_for_never_and_black_for_always():
    picture = pictures.draw_matrices([Matrix([[0, 10], [5, 0]], 10), Matrix([[10, 0]] * 2, 10)])
    chunks, rest = {}, picture.removeprefix(b"\x89PNG\r\n\x1a\n")
    while rest:
        end = 8 + int.from_bytes(rest[:4])
        assert zlib.crc32(rest[4:end]) == int.from_bytes(rest[end : end + 4])
        chunks[rest[4:8]], rest = rest[8:end], rest[end + 4 :]
    width, height = struct.unpack_from(">II", chunks[b"IHDR"])
    lines = zlib.decompress(chunks[b"IDAT"])
    assert len(lines) == (1 + width) * height
    pixels = [index for at, index in enumerate(lines) if at % (1 + width)]
    greys = [chunks[b"PLTE"][3 * index] for index in pixels if index != pictures.FRAME]
    assert greys == [255, 0, 0, 255, 128, 255, 0, 255]


def test_page_shows_what_was_sampled(matrices, histograms, outputs):
    files = page.render((TOP / page.PAGE).read_text(), matrices, histograms, outputs)
    text = files[page.PAGE].decode()
    assert "on 4,000 states" in text
    assert "on 2^22 states" in text and "on 2^22 blocks" in text
    assert "| 5 | 2^-17.0 |" in text and "| 6 | 2^-20.1 |" in text
    assert "| 2^-71.6 | 2^68.6 | 2^74.6," in text
    assert f"| 4 | 0 | {stats.gaps(matrices[4]).entry:.5f} |" in text
    assert "| 2 | f(out) + f(in) | 2^-4.0 |" in text
    assert "| 6 | f(out) + f(in) | none seen |" in text
    for picture in page.MATRICES, page.DISTRIBUTIONS:
        assert f"]({picture.removeprefix('Documentation/')})" in text
    labels = {node.text for node in ElementTree.fromstring(files[page.DISTRIBUTIONS])}
    assert {"random", "3 rounds", "4 rounds", "0.4684", "0.5316"} <= labels


@pytest.mark.deep
def test_make_analysis_gives_the_pages_figures(tmp_path):
    for directory in "lib", "port", "scripts":
        shutil.copytree(TOP / directory, tmp_path / directory)
    (tmp_path / page.PAGE).parent.mkdir()
    text = (TOP / page.PAGE).read_text()
    (tmp_path / page.PAGE).write_text(text.replace("<!-- /analysis:", "stale<!-- /analysis:"))
    output("make", "-f", TOP / "Makefile", "analysis", cwd=tmp_path)
    for name in page.PAGE, page.MATRICES, page.DISTRIBUTIONS:
        assert (tmp_path / name).read_bytes() == (TOP / name).read_bytes(), "run: make analysis"
