# SPDX-License-Identifier: GPL-2.0-only
"""Builds lib/ for each CPU, and runs the C programs of this directory against it.

An algorithm adds NAME.c (see harness/harness.h) and test_NAME_lib.py, whose
tests pass requests to the fixture `run`.
"""

import hashlib
import re
import subprocess
from pathlib import Path

import pytest

from common.backends import implementations
from common.host import need, output
from common.targets import Target
from lib_build import SANITIZERS, TIMEOUT_SECONDS, Library

HERE = Path(__file__).resolve().parent

TARGETS = {
    "sanitizers": (Target("amd64"), SANITIZERS),
    "armhf": (Target("armhf"), "-O2 -marm"),
    "thumb2": (Target("armhf"), "-O2 -mthumb"),
    "arm64": (Target("arm64"), "-O2"),
    "big-endian": (Target("s390x"), "-O2"),
    "armv6": (Target("armel"), "-O2 -march=armv6 -mno-unaligned-access"),
    "riscv64": (Target("riscv64"), "-O2 -mstrict-align"),
}
# Only `make test-deep` runs these targets, and installs their packages.
DEEP = {"big-endian", "armv6", "riscv64"}


class Build(Library):
    """The library and the harness for one target, and programs linked with them."""

    def __init__(self, target, cflags, directory):
        super().__init__(target, cflags, directory)
        symbols = output(target.tool("nm"), self.archive)
        kinds = "|".join(implementations(target.folder))
        functions = re.findall(rf" T (\w+)_({kinds})$", symbols, re.MULTILINE)
        with_backends = {name for name, kind in functions if kind != "generic"}
        loops = [(name, kind) for name, kind in functions if name in with_backends]
        self.wrapped = ["simd_usable", "simd_begin", "simd_end", *map("_".join, loops)]
        wrappers = " ".join(f"WRAP({name}, {kind})" for name, kind in loops)
        self.gcc("-c", f"-DWRAPPED_LOOPS={wrappers}", *HERE.glob("harness/*.c"))

    def gcc(self, *arguments):
        self.cc(*self.cflags.split(), *arguments)

    def command(self, name, planted):
        program = (planted[0].parent if planted else self.directory) / f"test-{name}"
        if not program.exists():
            self.gcc(
                HERE / f"{name}.c",
                *(f"{source.stem}.o" for source in HERE.glob("harness/*.c")),
                *planted,
                self.archive,
                *(f"-Wl,--wrap={function}" for function in self.wrapped),
                *(["-static"] if self.target.runner else []),
                f"-o{program}",
            )
        return [*self.target.runner, program]

    def run(self, program, operation, requests, planted=()):
        return subprocess.run(
            self.command(program, planted),
            input=b"".join(serialize(operation, values) for values in requests),
            cwd=self.directory,
            capture_output=True,
            timeout=TIMEOUT_SECONDS,
        )


def field(value):
    data = value.to_bytes(8) if isinstance(value, int) else value
    return len(data).to_bytes(4) + data


def serialize(operation, values):
    fields = b"".join(map(field, values))
    seed = hashlib.sha256(fields).digest()[:8]
    return field(field(operation.encode()) + field(seed) + fields)


def describe(values):
    return ", ".join(str(v) if isinstance(v, int) else f"{len(v)} bytes" for v in values)


@pytest.fixture(
    scope="session",
    params=[
        pytest.param(name, marks=pytest.mark.deep) if name in DEEP else name for name in TARGETS
    ],
)
def build(request, tmp_path_factory):
    if request.param in DEEP:
        target = TARGETS[request.param][0]
        need(f"gcc-{target.triplet}", f"libc6-dev-{target.arch}-cross")
    return Build(*TARGETS[request.param], tmp_path_factory.mktemp(request.param))


@pytest.fixture
def run(build):
    """run("PROGRAM OPERATION", requests), where a request is a list of bytes and numbers.

    The fixture repeats a test for each target, so cache the requests that are
    slow to compute.
    """

    def run_requests(name, requests):
        assert requests
        result = build.run(*name.split(), requests)
        passed = result.stdout.count(b".")
        report = f"exit status {result.returncode}\n{result.stderr.decode()}"
        if passed < len(requests):
            pytest.fail(f"{name} #{passed} ({describe(requests[passed])}): {report}", pytrace=False)
        assert result.returncode == 0, report

    return run_requests
