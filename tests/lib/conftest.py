# SPDX-License-Identifier: GPL-2.0-only
"""Builds lib/ for each CPU, and runs the C programs of this directory against it.

An algorithm adds NAME.c (see harness/harness.h) and test_NAME_lib.py, whose
tests pass requests to the fixture `run`.
"""

import hashlib
import os
import platform
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
TIMEOUT_SECONDS = 600

# A build for one of these fails unless its assembly is there and runs.
CPUS_WITH_SIMD = {"aarch64", "arm", "x86_64"}


@dataclass(frozen=True)
class Target:
    cpu: str
    cflags: str
    cross_compile: str = ""
    emulator: str = ""


ARMHF = ("arm-linux-gnueabihf-", "qemu-arm -cpu cortex-a7")
TARGETS = {
    "sanitizers": Target(
        platform.machine(), "-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all"
    ),
    "armhf": Target("arm", "-O2 -marm", *ARMHF),
    "thumb2": Target("arm", "-O2 -mthumb", *ARMHF),
    "arm64": Target("aarch64", "-O2", "aarch64-linux-gnu-", "qemu-aarch64 -cpu cortex-a53"),
}


def output_of(*command, cwd=None):
    # The variables of an outer `make test` are not meant for lib.mk.
    env = {name: os.environ[name] for name in ("PATH", "TMPDIR") if name in os.environ}
    result = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert result.returncode == 0 and not result.stderr, result.stderr
    return result.stdout


class Build:
    """The library and the harness for one target, and programs linked with them."""

    def __init__(self, target, directory):
        self.target = target
        self.directory = directory
        self.library = directory / "libmystrium.a"
        output_of(
            "make",
            f"--file={HERE.parent.parent}/userspace/lib.mk",
            f"O={directory}",
            f"CROSS_COMPILE={target.cross_compile}",
            f"CFLAGS={target.cflags}",
        )
        symbols = output_of(f"{target.cross_compile}nm", self.library)
        functions = re.findall(r" T (\w+)_(simd|generic)$", symbols, re.MULTILINE)
        loops = [(name, kind) for name, kind in functions if (name, "simd") in functions]
        self.wrapped = ["simd_usable", "simd_begin", "simd_end", *map("_".join, loops)]
        wrappers = " ".join(f"WRAP({name}, {kind})" for name, kind in loops)
        self.gcc("-c", f"-DWRAPPED_LOOPS={wrappers}", *HERE.glob("harness/*.c"))

    def gcc(self, *arguments):
        output_of(
            f"{self.target.cross_compile}gcc",
            *self.target.cflags.split(),
            *("-std=gnu11", "-Wall", "-Wextra"),
            f"-DHAVE_SIMD={int(self.target.cpu in CPUS_WITH_SIMD)}",
            *arguments,
            cwd=self.directory,
        )

    def command(self, name):
        program = self.directory / f"test-{name}"
        if not program.exists():
            self.gcc(
                HERE / f"{name}.c",
                *(f"{source.stem}.o" for source in HERE.glob("harness/*.c")),
                self.library,
                *(f"-Wl,--wrap={function}" for function in self.wrapped),
                *(["-static"] if self.target.emulator else []),
                f"-o{program}",
            )
        return [*self.target.emulator.split(), program]


def field(value):
    data = value.to_bytes(8) if isinstance(value, int) else value
    return len(data).to_bytes(4) + data


def serialize(operation, values):
    fields = b"".join(map(field, values))
    seed = hashlib.sha256(fields).digest()[:8]
    return field(field(operation.encode()) + field(seed) + fields)


def describe(values):
    return ", ".join(str(v) if isinstance(v, int) else f"{len(v)} bytes" for v in values)


@pytest.fixture(scope="session", params=TARGETS)
def build(request, tmp_path_factory):
    return Build(TARGETS[request.param], tmp_path_factory.mktemp(request.param))


@pytest.fixture
def run(build):
    """run("PROGRAM OPERATION", requests), where a request is a list of bytes and numbers.

    The fixture repeats a test for each target, so cache the requests that are
    slow to compute.
    """

    def run_requests(name, requests):
        assert requests
        program, operation = name.split()
        result = subprocess.run(
            build.command(program),
            input=b"".join(serialize(operation, values) for values in requests),
            cwd=build.directory,
            capture_output=True,
            timeout=TIMEOUT_SECONDS,
        )
        passed = result.stdout.count(b".")
        report = f"exit status {result.returncode}\n{result.stderr.decode()}"
        if passed < len(requests):
            pytest.fail(f"{name} #{passed} ({describe(requests[passed])}): {report}", pytrace=False)
        assert result.returncode == 0, report

    return run_requests
