# SPDX-License-Identifier: GPL-2.0-only
"""The benchmarks' rows, parsers, verdicts and failures. Nothing here is timed."""

import re
from xml.etree import ElementTree

import pytest

from bench import __main__ as cli
from bench import (
    a7,
    answers,
    calls,
    chart,
    figures,
    host,
    icount,
    linux,
    methods,
    native,
    program,
    report,
)
from bench.figures import Case, Entry
from bench.host import TOP, BenchError


def test_row_format():
    case = Case("mystrium-neon", "encrypt", 4096)
    assert figures.format_row(case, 4.8691) == "mystrium-neon encrypt 4096 4.87"


def test_words_pick_rows():
    assert figures.select(a7.ENTRIES, ["512", "decrypt"]) == [
        Case(driver, "decrypt", 512)
        for driver in ("mystrium-neon", "mystrium-generic", "adiantum-neon")
    ]
    with pytest.raises(BenchError, match="no row has the words: 513"):
        figures.select(a7.ENTRIES, ["513"])


@pytest.mark.parametrize(
    ("target", "values", "verdict"),
    [
        (figures.at_most(5.0, goal=4.5), [4.5, 4.4], "met, goal met"),
        (figures.at_most(5.0, goal=4.5), [4.4, 4.501], "met, goal missed"),
        (figures.at_most(5.0, goal=4.5), [4.4, 5.001], "**missed**"),
        (figures.at_least(2.3), [2.3, 2.4], "met"),
        (figures.at_least(2.3), [2.4, 2.299], "**missed**"),
        (figures.near(10), [9.6, 10.4], "met"),
        (figures.near(10), [9.4], "**missed**"),
        (figures.near(10), [10.6], "**missed**"),
    ],
)
def test_the_worse_direction_decides(target, values, verdict):
    assert target.verdict(values) == verdict


def test_kbuild_flags():
    log = (
        "# CC [M]  probe.o\n"
        "  arm-linux-gnueabihf-gcc-12 -nostdinc -I./include -D__KERNEL__ -O2 -marm -msoft-float -pg"
        " -Wall -fstack-protector-strong -mstack-protector-guard=tls"
        " -mstack-protector-guard-offset=8 -c -o probe.o probe.c ; objtool -fake\n"
    )
    assert program.parse_kbuild(log) == (
        "arm-linux-gnueabihf-gcc-12",
        ["-O2", "-marm", "-mgeneral-regs-only", "-fstack-protector-strong"],
    )
    with pytest.raises(BenchError, match="no compiler command"):
        program.parse_kbuild("  CC [M]  probe.o\n")


def test_cycles_come_from_one_call():
    line = "traced_run: calls=1 instructions=20 cycles=42 stalls=1 assumed=0\n"
    assert a7.parse_cycles(line) == 42
    for text in "", 2 * line, line.replace("calls=1", "calls=12"):
        with pytest.raises(BenchError, match="exactly one call"):
            a7.parse_cycles(text)


def test_samples_give_medians():
    cases = Entry("x", 512).cases
    speeds = native.parse_samples(cases, "500 1000\n90000 1000\n400 250\n")
    assert speeds == {cases[0]: 2e6, cases[1]: 1e6}
    for text in "", "500\n", "500 0\n":
        with pytest.raises(BenchError, match="incomplete"):
            native.parse_samples(cases, text)


def test_ratios_are_to_the_fastest_rival_that_ran():
    record = {"rows": {"x hash 4096": 600, "a hash 4096": 200, "b hash 4096": 300, "x hash 9": 150}}
    rivalled = Entry("x", 4096, operations=("hash",), rivals=("a", "b", "absent"))
    assert methods.speed_ratios(record, rivalled) == [2]
    assert methods.speed_ratios(record, Entry("x", 9, operations=("hash",))) == [4]


def test_counted_directions_share_a_line(monkeypatch):
    def count(arch):
        return [
            icount.Row(
                icount.CPUS[arch],
                "dm-crypt",
                "Mystrium",
                direction,
                size,
                cost,
                "Adiantum",
                8,
                1,
                0.4,
            )
            for size in figures.SECTORS
            for direction, cost in (("encrypt", 2), ("decrypt", 4))
        ]

    monkeypatch.setattr(icount, "count", count)
    monkeypatch.setattr(calls, "count", lambda _: [])
    section = methods.present_icount(methods.run_icount())
    assert section.table.count("| 0.250 / 0.500 | ≤ 0.4 | **missed** |") == 4
    assert [headline.gains for headline in section.headlines] == [[2, 2], [2, 2]]


def test_vectors_are_whole_sectors():
    def testmgr(*sizes):
        fields = (
            '{{ .key = "\\x01"\n"\\x02", .klen = 2, .iv = "\\x03", .ptext = {}, .ctext = {}, }},'
        )
        vectors = [fields.format('"\\x04"' * size, '"\\x05"' * size) for size in sizes]
        return f"struct cipher_testvec {linux.TEMPLATE}[] = {{{''.join(vectors)}\n}};{vectors[-1]}"

    assert linux.parse_vectors(testmgr(16, 512)) == [(b"\1\2", b"\3", b"\4" * 512, b"\5" * 512)]
    for text in "", testmgr(16):
        with pytest.raises(BenchError, match="no whole sector"):
            linux.parse_vectors(text)


def script(tmp_path, body):
    path = tmp_path / "harness"
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return program.Program("amd64", path)


@pytest.mark.parametrize(
    ("subject", "message"),
    [
        ("mystrium-avx2 encrypt", "mystrium-avx2 encrypt 512 gives the wrong bytes"),
        ("gimli-neon decrypt", "gimli-neon decrypt 4096 gives the wrong bytes"),
        ("chaskey12-generic hash", "chaskey12-generic hash 4096 gives the wrong bytes"),
        ("chaskey12-generic encrypt", "no model to check chaskey12-generic encrypt"),
        ("rot13-generic encrypt", "no model to check rot13"),
    ],
)
def test_an_unchecked_subject_is_not_measured(tmp_path, subject, message):
    copies_its_message = script(tmp_path, f'[ "$1" = list ] && echo {subject} || tail -c +65')
    with pytest.raises(BenchError, match=message):
        copies_its_message.check(subject.split()[:1])


def test_every_other_row_has_an_answer():
    for case in figures.select(a7.OTHER_ENTRIES + native.OTHER_ENTRIES, []):
        known = answers.known_answers(case.driver.rpartition("-")[0])
        assert (case.operation, case.size) in {(a.operation, a.size) for a in known}


def test_the_tables_say_where_ours_is_slower():
    lost, won = (("cpu", ("ours", [1, cost]), ("theirs", [2, 2])) for cost in (3, 1))
    assert methods.calls_table({"calls": [lost]}).endswith("| 0.50 / 1.50 | **slower** |")
    assert methods.calls_table({"calls": [won]}).endswith("| 0.50 / 0.50 | faster |")
    mysterion = Entry("mysterion-generic", 4096)
    assert methods.beside_paper(mysterion, [300, 326]) == ["325 (Cortex-M4)", "**more**"]
    assert methods.beside_paper(mysterion, [300, 324]) == ["325 (Cortex-M4)", "fewer"]


def test_a_host_without_avx2_is_told(tmp_path, monkeypatch):
    monkeypatch.setattr(program, "build", lambda _: script(tmp_path, "echo mystrium-generic x"))
    with pytest.raises(BenchError, match="lacks AVX2"):
        native.measure()


def test_failing_commands():
    with pytest.raises(BenchError, match="ended with status 3"):
        host.output("sh", "-c", "exit 3")
    with pytest.raises(BenchError, match="cannot run"):
        host.output(TOP / "no-such-program")


def test_only_the_marked_block_changes():
    page = "a\n<!-- bench:x -->\n{}\n<!-- /bench:x -->\nb"
    assert report.replace_block(page.format("old"), "x", "new") == page.format("new")
    for broken in "", "<!-- bench:x -->", "<!-- /bench:x --><!-- bench:x -->":
        with pytest.raises(BenchError, match="found no"):
            report.replace_block(broken, "x", "new")


def test_a_failed_method_keeps_its_figures(tmp_path, monkeypatch):
    def fail():
        raise BenchError("no guest")

    for name in report.RESULTS, report.PAGE, report.OTHERS_PAGE, report.README:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes((TOP / name).read_bytes())
    before = report.load(tmp_path)
    rerun = before["native"] | {"cpu": "Other CPU"}
    monkeypatch.setattr(cli, "TOP", tmp_path)
    for name, run in ("a7", fail), ("native", lambda: rerun):
        monkeypatch.setitem(methods.METHODS, name, methods.METHODS[name]._replace(run=run))
    with pytest.raises(BenchError, match=r"keep their last figures: a7$"):
        cli.update(["a7", "native"])
    assert report.load(tmp_path) == before | {"native": rerun}
    assert "Other CPU" in (tmp_path / report.PAGE).read_text()
    with pytest.raises(BenchError, match="no method a8"):
        cli.update(["a8"])


def test_bars_are_in_proportion():
    svg = chart.draw([methods.Headline("path", "cost", methods.COUNTED, [2.0, 1.0])])
    bars = [node for node in ElementTree.fromstring(svg) if node.get("height") == str(chart.BAR)]
    long, short = (int(node.get("width")) for node in bars)
    assert long == 2 * short
    assert re.findall(r">(\d\.\d\d)<", svg) == ["2.00", "1.00"]


def test_documents_show_the_recorded_results():
    for name, content in report.render(TOP).items():
        assert (TOP / name).read_text() == content, "run: python3 -m bench render"
