# SPDX-License-Identifier: GPL-2.0-only
"""What keeps the benchmarks' figures honest. Nothing here is timed."""

import re
import shutil

import pytest

from bench import cycles, icount, linux, native, program, report
from bench.program import Case
from common.host import TOP, Failure, output
from common.targets import Target, code_flags


@pytest.mark.parametrize(
    "arch", [pytest.param(a, marks=[pytest.mark.deep] * (a == "armel")) for a in linux.LINKED]
)
def test_the_harness_builds_and_its_disk_ciphers_are_right(arch):
    harness = program.build(arch)
    cases = [case for case in harness.subjects(512) if case.algorithm in program.DISK_CIPHERS]
    assert {case.algorithm for case in cases} == set(program.DISK_CIPHERS)
    harness.check(cases)


# Without the C library, which is for ARMv7
POLY1305_CALLER = """
    .globl _start
_start:
    ldr r0, =buffer; mov r1, r0; mov r2, #4096; mov r3, #1
    bl poly1305_blocks_arm
    mov r0, #0; mov r7, #1; svc 0
    .lcomm buffer, 4096
"""


def test_the_arm1176_model_gives_a_published_figure(tmp_path):
    generator = linux.source() / linux.POLY1305
    published = float(re.search(r"ARM11xx\S*\s+([\d.]+)", generator.read_text())[1])
    output("perl", generator, "void", "poly1305.S", cwd=tmp_path)
    (tmp_path / "caller.S").write_text(POLY1305_CALLER)
    flags = "-marm", "-static", "-nostdlib", "-D__KERNEL__", "-D__LINUX_ARM_ARCH__=6"
    output(Target("armhf").tool("gcc"), *flags, "caller.S", "poly1305.S", cwd=tmp_path)
    options = "--function", "poly1305_blocks_arm", "--bytes", "4096"
    estimate = output(TOP / "scripts/arm1176-cycles", *options, tmp_path / "a.out")
    assert float(estimate.rpartition("=")[2]) == pytest.approx(published, rel=0.02)


@pytest.mark.parametrize("name, lead", [("a7", 2.8), ("a64", 3), ("aarch32", 2.5)])
def test_small_sectors_keep_their_lead(name, lead):
    figures = cycles.measure(name, ["decrypt", "512"])
    ours, theirs = (figures[Case(f"{a}-neon", "decrypt", 512)] for a in program.DISK_CIPHERS)
    assert min(b / a for a, b in zip(ours, theirs, strict=True)) > lead


def test_words_pick_rows():
    assert list(cycles.measure("a7", ["mystrium-neon", "512", "decrypt"])) == [
        Case("mystrium-neon", "decrypt", 512)
    ]
    with pytest.raises(Failure, match="no row has the words: 513"):
        program.select([Case("a", "b", 512)], ["513"])


@pytest.mark.parametrize(
    "subject, message",
    [
        ("mystrium-avx2 encrypt", "mystrium-avx2 encrypt 512 gives the wrong bytes"),
        ("chaskey12-generic hash", "chaskey12-generic hash 4096 gives the wrong bytes"),
        ("chaskey12-generic encrypt", "no model to check chaskey12-generic encrypt"),
        ("rot13-generic encrypt", "no model to check rot13"),
    ],
)
def test_an_unchecked_subject_is_not_measured(tmp_path, subject, message):
    copier = tmp_path / "harness"
    copier.write_text("#!/bin/sh\ntail -c +65\n")
    copier.chmod(0o755)
    with pytest.raises(Failure, match=message):
        program.Program(Target("amd64"), copier).check([Case(*subject.split(), 4096)])


def test_kbuild_flags():
    log = (
        "  arm-linux-gnueabihf-gcc-12 -I./include -O2 -marm -msoft-float -pg -Wall"
        " -mstack-protector-guard=tls -fstack-protector -c -o probe.o probe.c ; objtool -fake\n"
    )
    assert code_flags(log) == "-O2 -marm -mgeneral-regs-only -fstack-protector"


def test_cycles_come_from_one_call():
    line = "traced_run: calls=1 instructions=20 cycles=42 stalls=1 assumed=0\n"
    assert cycles.parse_cycles(line, ["cycles"]) == [42]
    for text in "", 2 * line, line.replace("calls=1", "calls=12"):
        with pytest.raises(Failure, match="exactly one call"):
            cycles.parse_cycles(text, ["cycles"])


def test_samples_give_medians_and_the_fastest_rival_counts():
    drivers = "mystrium-avx2", "adiantum-avx2", "adiantum-avx512"
    cases = [Case(driver, way, 512) for driver in drivers for way in native.DIRECTIONS]
    speeds = native.parse_samples(cases, "1 1 4 3 2 6\n90 1 4 3 2 6\n1 1 4 3 2 6\n")
    assert native.leads(speeds, drivers[0], "", 512) == pytest.approx([2, 3])
    for text in "", "500\n", "1 1 1 1 1 0\n":
        with pytest.raises(Failure, match="incomplete"):
            native.parse_samples(cases, text)


def test_a_count_needs_one_driver_and_the_right_one():
    console = (
        "@ 1 a encrypt 9 2\n@ 1 a decrypt 6 2\n@ 1 a encrypt 8 2\n@ 2 a hash 1 1\n@ 2 b hash 1 1"
    )
    assert icount.parse_count(console, 1) == ("a", [4, 3])
    for job in 0, 2:
        with pytest.raises(Failure, match="one driver"):
            icount.parse_count(console, job)
    for job, driver in [
        (icount.disk(icount.ADIANTUM, 512), "adiantum(xchacha12-generic,aes,nhpoly1305-neon)"),
        (icount.call("ecb(aes) 16"), "ecb-aes-ce"),
    ]:
        with pytest.raises(Failure, match="ran on"):
            icount.check_drivers(icount.MACHINES[0], {job: icount.Count(driver, [1])})


def test_a_report_changes_only_its_own_figures(tmp_path):
    pages = report.PAGE, report.OTHERS_PAGE, report.README
    (tmp_path / "Documentation").mkdir()
    for name in pages:
        shutil.copy(TOP / name, tmp_path / name)
    for broken in report.Report({"native": "new", "a8": ""}), report.Report(leads={"A8": [1, 1]}):
        with pytest.raises(Failure):
            broken.write(tmp_path)
    report.Report({"native": "new"}, leads={"Cortex-A7": [9, 8]}).write(tmp_path)
    old, new = (
        {*"".join((top / p).read_text() for p in pages).split("\n")} for top in (TOP, tmp_path)
    )
    table, row = sorted(new - old)
    assert table == "new" and row.startswith("| Cortex-A7 |") and "| 9.00 | 8.00 |" in row


def test_a_table_has_each_figure_under_its_core_and_size():
    figures = {
        Case("mystrium-neon", "encrypt", 512): [1, 5],
        Case("mystrium-neon", "decrypt", 512): [2, 6],
        Case("mystrium-neon", "encrypt-in-place", 4096): [3, 7],
        Case("mystrium-neon", "setkey", 32): [10, 20],
        Case("gimli-neon", "encrypt", 4096): [4, 8],
    }
    heading, _, *rows = cycles.disk_table("", figures, ["A", "B"]).strip().splitlines()
    assert heading == "| Core | Driver | 512 bytes | 4096 bytes | Cycles for a key |"
    assert rows[2:] == [
        "| B | `mystrium-neon` | 5.00 / 6.00 |  | 640 |",
        "| B | `mystrium-neon`, in place |  | 7.00 |  |",
    ]
    assert list(cycles.other_rows(figures)) == [["`gimli-neon`", "4.00", "8.00"]]
