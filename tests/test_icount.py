# SPDX-License-Identifier: GPL-2.0-only
"""What scripts/bench/icount.py makes of a guest's reports, and which ones it refuses."""

import pytest

from bench import icount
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


def test_failed_command_shows_its_output():
    with pytest.raises(CountError, match="no boot"):
        icount.run("sh", "-c", "echo no boot >&2; exit 125")


def test_missing_compiler():
    with pytest.raises(CountError, match="make setup"):
        icount.run("no-such-gcc")
