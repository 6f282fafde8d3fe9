# SPDX-License-Identifier: GPL-2.0-only
"""Instructions per byte of one call in the kernel, for each other algorithm and for its rival."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from . import icount
from .figures import DIRECTIONS, HASH
from .icount import CountError

# A rival that uses AES or SHA instructions, or that lacks its assembly, is not what a Pi runs.
UNFAIR_RIVAL = re.compile(r"-ce\b|generic")


class Algorithm(NamedTuple):
    """What mystrium_test is to time."""

    type: str
    name: str
    key_size: int = 0


HMAC = Algorithm("shash", "hmac(sha256)", 32)
CHACHA20 = Algorithm("skcipher", "chacha20", 32)
RIVALS = {
    Algorithm("shash", "xymmer", 32): HMAC,
    Algorithm("skcipher", "xymmer-stream", 32): CHACHA20,
    Algorithm("aead", "gimli", 32): Algorithm("aead", "rfc7539(chacha20,poly1305)", 32),
    Algorithm("shash", "gimli-256"): Algorithm("library", "blake2s"),
    **{Algorithm("shash", f"chaskey{rounds}", 16): HMAC for rounds in ("", 12, 16)},
    Algorithm("skcipher", "cryptmt3", 32): CHACHA20,
    **{
        Algorithm(kind, f"{mode}(mysterion)", key_size): Algorithm(kind, f"{mode}(aes)", key_size)
        for kind, mode, key_size in (
            ("skcipher", "ecb", 16),
            ("skcipher", "xts", 32),
            ("shash", "cmac", 16),
        )
    },
}


class Count(NamedTuple):
    driver: str
    per_byte: list[float]  # to hash, or to encrypt and to decrypt


class Row(NamedTuple):
    cpu: str
    ours: Count
    rival: Count


def parse_count(algorithm: Algorithm, report: str) -> Count:
    driver = re.match(r"driver (\S+)\n", report)
    if not driver:
        raise CountError(f"{algorithm.name} ran on no driver")
    if algorithm in RIVALS.values() and UNFAIR_RIVAL.search(driver[1]):
        raise CountError(f"{algorithm.name} ran on {driver[1]}, which a Pi would not use")
    operations = DIRECTIONS if algorithm.type in ("skcipher", "aead") else HASH
    return Count(driver[1], [icount.gross_per_byte(algorithm.name, report, o) for o in operations])


def rows(arch: str, reports: Mapping[Algorithm, str]) -> list[Row]:
    counts = {algorithm: parse_count(algorithm, report) for algorithm, report in reports.items()}
    return [Row(icount.CPUS[arch], counts[ours], counts[rival]) for ours, rival in RIVALS.items()]


def count(arch: str) -> list[Row]:
    algorithms = list(dict.fromkeys([*RIVALS.values(), *RIVALS]))
    jobs = [f"{algorithm.name} {algorithm.key_size}" for algorithm in algorithms]
    reports = icount.boot(arch, "calls-guest.sh", jobs)
    return rows(arch, dict(zip(algorithms, reports, strict=True)))
