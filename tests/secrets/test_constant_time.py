# SPDX-License-Identifier: GPL-2.0-only
"""No branch and no memory address depends on a secret, as workload.c runs.

Valgrind follows the secrets themselves, so it speaks for all their values, but runs only the
host's code. Traces work for every CPU, but compare only a few values. Neither sees an
instruction whose own time varies.
"""

import random
import re
import subprocess
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import leaks
import pytest

from common.backends import backends
from common.host import output
from lib_build import TIMEOUT_SECONDS

HERE = Path(__file__).resolve().parent
SECRET_SIZE = 8192  # at least what workload.c reads
SECRETS = [
    bytes(SECRET_SIZE),
    b"\xff" * SECRET_SIZE,
    *(random.Random(seed).randbytes(SECRET_SIZE) for seed in range(2)),
]

CAN_LEAK = re.compile(
    r"""
    j(?!mp) | b\.?(eq|ne|cs|cc|mi|pl|hi|ls|ge|lt|gt|le)\b | [ct]bn?z  # a conditional branch
    | (?!.*nop|lea) .* ( \(%r(?!sp\)|ip) | \[(?!sp|pc)[a-z] )        # memory, off the stack
    """,
    re.VERBOSE,
)


@cache
def objects(library, leaky):
    library.cc("-O2", "-c", HERE / "workload.c")
    faults = leaks.for_cpu(library.target.arch).values()
    planted = library.plant(faults, library.directory / "leaky") if leaky else []
    return ["workload.o", *planted, library.archive]


@cache
def workload(library, linking, leaky=False):
    program = library.directory / f"workload{linking}{'-leaky' * leaky}"
    flags = [linking, "-Wl,--wrap=simd_usable"]
    if library.target.arch == "arm64":  # the linker would add veneers that nothing reaches
        flags.append("-mno-fix-cortex-a53-843419")
    library.cc(*flags, *objects(library, leaky), f"-o{program}")
    return program


def run(command, program, secret):
    path = program.with_suffix(".secret")
    path.write_bytes(secret)
    with path.open("rb") as stdin:
        result = subprocess.run(
            [*command, program], stdin=stdin, capture_output=True, timeout=TIMEOUT_SECONDS
        )
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout.decode()


def valgrind_errors(program):
    """Return the stack of each error, as the names of functions from the innermost on."""
    log = run(["valgrind", "--xml=yes", "--xml-fd=1", "--leak-check=no"], program, SECRETS[-1])
    errors = ElementTree.fromstring(log).iter("error")
    return [[name.text for name in error.iter("fn")] for error in errors]


@pytest.mark.parametrize("library", ["amd64"], indirect=True)
def test_valgrind_finds_nothing(library):
    assert valgrind_errors(workload(library, "-no-pie")) == []


@pytest.mark.parametrize("library", ["amd64"], indirect=True)
def test_valgrind_finds_planted_leaks(library):
    errors = valgrind_errors(workload(library, "-no-pie", leaky=True))
    assert {stack[0] for stack in errors} == set(leaks.for_cpu(library.target.arch))


@pytest.fixture(scope="session")
def tracer(qemu_plugin):
    return qemu_plugin("tracer")


def trace(library, tracer, program, secret):
    """Return the address of each instruction that ran, with the hash of what it did."""
    lines = run([*library.target.emulator, "-plugin", tracer], program, secret)
    return {tuple(line.split()) for line in lines.splitlines()}


def disassembly(library, program):
    """Return the function and the text of each instruction, by its address."""
    objdump = library.target.tool("objdump")
    listing = output(objdump, "--disassemble", "--no-show-raw-insn", program)
    return {
        address: (function, text)
        for function, body in re.findall(r"^\w+ <(\S+)>:\n((?:.+\n)*)", listing, re.MULTILINE)
        for address, text in re.findall(r"^ *(\w+):\t(.*)", body, re.MULTILINE)
    }


def functions_whose_traces_differ(library, tracer, program):
    first, *others = (trace(library, tracer, program, secret) for secret in SECRETS)
    assert first
    differences = set().union(*(first ^ other for other in others))
    code = disassembly(library, program) if differences else {}
    return {code[address][0] for address, _ in differences}


def test_traces_are_the_same(library, tracer):
    assert functions_whose_traces_differ(library, tracer, workload(library, "-static")) == set()


def test_traces_show_planted_leaks(library, tracer):
    program = workload(library, "-static", leaky=True)
    expected = set(leaks.for_cpu(library.target.arch))
    assert functions_whose_traces_differ(library, tracer, program) == expected


def test_workload_reaches_every_branch_and_index(library, tracer):
    """The SIMD code is among these, and valgrind runs the same objects."""
    program = workload(library, "-static")
    symbols = output(library.target.tool("nm"), library.archive)
    functions = set(re.findall(r" [Tt] (\S+)$", symbols, re.MULTILINE))
    can_leak = {
        address: (function, text)
        for address, (function, text) in disassembly(library, program).items()
        if function in functions and CAN_LEAK.match(text)
    }
    ran = {address for address, _ in trace(library, tracer, program, SECRETS[0])}
    for backend in backends(library.target.folder):
        assert any(function.endswith(f"_{backend}") for function, _ in can_leak.values())
    missed = sorted((*can_leak[address], address) for address in can_leak.keys() - ran)
    excused = {
        "amd64": {"cryptmt3_setkey"},  # an inlined memset() has paths for sizes that no key leaves
        "arm64": {"hash_pairs"},  # GCC copies a branch, for masks that lie at address 0
    }.get(library.target.arch, set())
    assert [place for place in missed if place[0] not in excused] == []
