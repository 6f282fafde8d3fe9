# SPDX-License-Identifier: GPL-2.0-only
"""Runs the libFuzzer targets of this directory, under ASan and UBSan.

A count of runs ends each test, so a busy host does the same work as an idle one. To repeat a
failure, pass the crash file that the report names to the program beside it.
"""

import json
import random
import re
import struct
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pytest

from common.host import TOP
from common.targets import Target
from lib_build import SANITIZERS, Fault, Library, copy_sources

HERE = Path(__file__).resolve().parent
HARNESS = [TOP / "tests/lib/harness" / name for name in ("buffers.c", "pieces.c")]
FIXED_SEED = 1
NEW_SEED = 0  # libFuzzer draws one, and reports it

# In the ciphers' unrolled loops, UBSan's checks of pointers and libFuzzer's of comparisons take
# most of the time. tests/lib/ has the former, and the latter guide nowhere.
LIBRARY_FLAGS = (
    f"{SANITIZERS} -fno-sanitize=alignment,null,object-size,pointer-overflow "
    "-fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp,stack-depth -Wno-c2x-extensions"
)


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return Library(Target("amd64"), LIBRARY_FLAGS, tmp_path_factory.mktemp("fuzz"), "clang")


def link(library, program, *arguments):
    # Without PIE, ASan starts however much the host randomizes addresses.
    library.cc(*SANITIZERS.split(), "-fsanitize=fuzzer", "-no-pie", *arguments, f"-o{program}")


def build_incremental(library, faults, program):
    if not (library.directory / "incremental.o").exists():
        library.cc(*SANITIZERS.split(), "-c", HERE / "incremental.c", *HARNESS)
    objects = ["incremental.o", *(f"{source.stem}.o" for source in HARNESS)]
    planted = library.plant(faults, program.parent) if faults else []
    link(library, program, *objects, *planted, library.archive, "-Wl,--wrap=simd_usable")


def build_rescue(library, faults, program):
    copy_sources(program.parent, faults)
    copy = program.parent / "tools/disk/cli"
    flags = [*SANITIZERS.split(), "-fsanitize=fuzzer-no-link"]
    renames = ["-Derrx=instead_of_errx", "-Dexit=instead_of_exit"]
    library.cc(*flags, *renames, '-DMYSTRIUM_VERSION="0"', "-c", copy / "options.c")
    names = "cipher_spec", "ext4", "integrity", "iv_mode", "journal", "parse"
    names += "extent_map", "luks2_json", "reencryption", "stamp"
    parsers = [copy / f"../volume/{name}.c" for name in names]
    link(library, program, HERE / "rescue.c", *parsers, "options.o", "-ljson-c")


def in_reencryption(resilience):
    """As little of a LUKS2 header's JSON as has a hotzone, since inputs are short."""
    plain = {"type": "linear", "offset": 8192, "size": 4096}
    crypt = plain | {"type": "crypt", "sector_size": 512, "iv_tweak": 0}
    flags = ["in-reencryption"], [], ["backup-previous"], ["backup-final"]
    segments = {n: (crypt if n == 3 else plain) | {"flags": f} for n, f in enumerate(flags)}
    area = {"type": resilience, "offset": 0, "size": 4096, "shift_size": 4096, "sector_size": 512}
    metadata = {"keyslots": {0: {"type": "reencrypt", "area": area}}, "segments": segments}
    return json.dumps(metadata, separators=(",", ":")).encode()


@dataclass(frozen=True)
class Fuzzer:
    build: Callable
    corpus: list[bytes]
    quick_runs: int
    deep_runs: int


FUZZERS = {
    "incremental": Fuzzer(
        build_incremental,
        # The first byte chooses the algorithm.
        [bytes([first]) + random.Random(first).randbytes(200) for first in range(24)],
        quick_runs=30_000,
        deep_runs=2_000_000,
    ),
    "rescue": Fuzzer(
        build_rescue,
        [
            b"18446744073709551615",
            b"xymmer-mystrium-plain64",
            b"capi:cbc(mystrium)-plain",
            b"capi:mystrium(xymmer-neon)-benbi:x",
            b"mystrium:16-cbc-null",
            b"capi:sanse(xymmer-neon)-random",
            b"mysterion:2-xts-plain64",
            b"xymmer-sanse-plain64",
            b"gimli-random",
            b"aes-cbc-essiv:sha256",
            b"xchacha12,aes-adiantum-plain64",
            b"version 2\nlog 4096 " + b"0f" * 32 + b"\n",
            b"version 2\nheader a.unfinished " + b"0f" * 32 + b"\n",
            struct.pack(">7Q", 0, 1024, 8192, 512, 0, 4096, 1024),
            *map(in_reencryption, ("journal", "checksum", "datashift")),
            struct.pack("<8sBBHIQIB", b"integrt", 4, 15, 16, 3, 4096, 8, 0) + bytes(range(64)),
            b"-l 8 --keyfile-offset 8 -S 3 in out",
            b"-c mystrium -o 8 -p 8 -s 256 -h sha256 --sector-size 4096 --iv-large-sectors in out",
            b"--header header --key-file key --skip-unreadable --force in out",
            b"--volume-key-file key in -",
            struct.pack(">II32xII", 0xAC71F3, 1000, 8, 4000),
            struct.pack("<4xI16xI4xI20xH18xI16xI236xI", 4096, 2, 256, 0xEF53, 1, 0x80, 0),
        ],
        quick_runs=200_000,
        deep_runs=8_000_000,
    ),
}


def fuzz(library, name, directory, seed, runs, faults=()):
    """Return libFuzzer's exit status and its report."""
    program, corpus = directory / name, directory / "corpus"
    FUZZERS[name].build(library, faults, program)
    corpus.mkdir()
    for number, start in enumerate(FUZZERS[name].corpus):
        (corpus / str(number)).write_bytes(start)
    options = [f"-seed={seed}", f"-runs={runs}", "-max_len=512", "-reload=0"]
    result = subprocess.run(
        [program, *options, f"-artifact_prefix={directory}/", corpus],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
    )
    return result.returncode, result.stderr


def assert_nothing_is_found(library, name, directory, seed, runs):
    status, report = fuzz(library, name, directory, seed, runs)
    print(report)
    assert status == 0 and f"Done {runs} runs" in report


@pytest.mark.parametrize("name", FUZZERS)
def test_briefly(library, name, tmp_path):
    assert_nothing_is_found(library, name, tmp_path, FIXED_SEED, FUZZERS[name].quick_runs)


@pytest.mark.deep
@pytest.mark.parametrize("name", FUZZERS)
def test_at_length(library, name, tmp_path):
    assert_nothing_is_found(library, name, tmp_path, NEW_SEED, FUZZERS[name].deep_runs)


# Wrong answers that no sanitizer sees, and no input of the corpus gives
BUGS = {
    "incremental": Fault(
        "lib/cryptmt3/cryptmt3.c",
        "state->spare_len -= len;",
        "state->spare_len -= len == 3 && state->spare_len == 9 ? 4 : len;",
    ),
    "rescue": Fault(
        "tools/disk/volume/parse.c",
        "*text > '9'",
        "*text > ':'",
    ),
}


@pytest.mark.parametrize("name", FUZZERS)
def test_a_planted_bug_is_found(library, name, tmp_path):
    runs = FUZZERS[name].quick_runs
    status, report = fuzz(library, name, tmp_path, FIXED_SEED, runs, [BUGS[name]])
    print(report)
    assert "INITED" in report, "the corpus alone must not find it"
    assert status and re.search(r"pieces.c:\d+: expected equals|Assertion `parse_number", report)
