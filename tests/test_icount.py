# SPDX-License-Identifier: GPL-2.0-only
"""What scripts/bench/icount.py and calls.py make of a guest's reports, and which they refuse."""

import pytest

from bench import calls, icount
from bench.icount import ADIANTUM, MYSTRIUM, NULL, CountError, Job

DRIVERS = {
    NULL: "ecb-cipher_null",
    MYSTRIUM: "mystrium(xymmer-neon)",
    ADIANTUM: "adiantum(xchacha12-neon,aes-arm,nhpoly1305-neon)",
}
COSTS = {NULL: 1000, MYSTRIUM: 4000, ADIANTUM: 7000}  # to encrypt 1000 bytes


def entry(name, driver, references):
    return (
        f"name         : {name}\ndriver       : {driver}\nmodule       : kernel\n"
        f"priority     : 100\nrefcnt       : {references}\nselftest     : passed\n\n"
    )


def report(job):
    algorithm = job.algorithm
    encrypt = COSTS[algorithm] + (3000 if algorithm == MYSTRIUM and job.size > 4096 else 0)
    decrypt = encrypt + (600 if algorithm == MYSTRIUM else 0)
    return (
        entry(algorithm.name, "unused-generic", 1)
        + entry(algorithm.name, DRIVERS[algorithm], 2)
        + entry("aes", "aes-arm", 2)
        + "".join(f"pass encrypt 1000 {encrypt + noise} 0\n" for noise in (5, 0, 300))
        + f"pass decrypt 1000 {decrypt} 0\n" * 3
    )


@pytest.fixture
def reports():
    return {job: report(job) for job in icount.all_jobs()}


def test_ratios_are_net_of_the_null_cipher(reports):
    rows = {(row.size, row.direction): row for row in icount.rows("armhf", reports)}
    assert set(rows) == {(n, way) for n in (512, 4096, 65536, 655360) for way in icount.DIRECTIONS}
    assert rows[4096, "encrypt"].ratio == pytest.approx(3 / 6)
    assert rows[4096, "encrypt"].met
    assert rows[4096, "decrypt"].ratio == pytest.approx(3.6 / 6)
    assert not rows[4096, "decrypt"].met
    assert rows[65536, "encrypt"].ratio == pytest.approx(6 / 3)


def test_each_cpu_has_its_own_target(reports):
    assert not icount.rows("arm64", reports)[0].met


@pytest.mark.parametrize(
    "algorithm, old, new, message",
    [
        (ADIANTUM, "xchacha12-neon", "xchacha12-arm", "ran on .*xchacha12-arm"),
        (ADIANTUM, "nhpoly1305-neon", "nhpoly1305-generic", "ran on .*nhpoly1305-generic"),
        (MYSTRIUM, "xymmer-neon", "xymmer-generic", "ran on .*xymmer-generic"),
        (NULL, "ecb-cipher_null", "ecb(cipher_null-generic)", "ran on .*cipher_null-generic"),
        (MYSTRIUM, ": 2", ": 1", "ran on no driver"),
        (MYSTRIUM, ": 1\n", ": 2\n", "ran on .*unused-generic"),
        (ADIANTUM, "7005 0", "7005 1", "idled"),
        (ADIANTUM, "7005", "7050", "disagree"),
        (ADIANTUM, "pass decrypt", "", "too few passes"),
        (MYSTRIUM, " 400", " 100", "no more than the null cipher"),
    ],
)
def test_untrustworthy_report(reports, algorithm, old, new, message):
    job = Job("dm-crypt", algorithm, 512)
    reports[job] = reports[job].replace(old, new)
    with pytest.raises(CountError, match=message):
        icount.rows("armhf", reports)


def call_report(driver, **costs):
    passes = [f"pass {operation} 1000 {cost} 0\n" for operation, cost in costs.items()]
    return f"driver {driver}\n" + "".join(3 * passes)


def test_each_algorithm_stands_beside_its_rival():
    reports = {
        algorithm: call_report(f"{algorithm.name}-{suffix}", hash=n, encrypt=2 * n, decrypt=3 * n)
        for algorithms, suffix, n in (
            (calls.RIVALS, "generic", 1000),
            (calls.RIVALS.values(), "neon", 4000),
        )
        for algorithm in algorithms
    }
    rows = {row.ours.driver: row for row in calls.rows("armhf", reports)}
    assert rows["xymmer-generic"].rival == ("hmac(sha256)-neon", [4])
    assert rows["gimli-generic"].ours.per_byte == [2, 3]
    assert rows["gimli-generic"].rival == ("rfc7539(chacha20,poly1305)-neon", [8, 12])


@pytest.mark.parametrize("driver", ["hmac(sha256-ce)", "hmac(sha256-generic)", ""])
def test_an_unfair_rival_is_refused(driver):
    with pytest.raises(CountError, match="ran on"):
        calls.parse_count(calls.HMAC, call_report(driver, hash=1000))


def test_failed_command_shows_its_output():
    with pytest.raises(CountError, match="no boot"):
        icount.run("sh", "-c", "echo no boot >&2; exit 125")


def test_missing_compiler():
    with pytest.raises(CountError, match="make setup"):
        icount.run("no-such-gcc")
