# SPDX-License-Identifier: GPL-2.0-only
"""For each method: how to get its record, and the table and headlines that a record makes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from itertools import groupby
from typing import Any, NamedTuple

from . import a7, calls, icount, mca, native
from .figures import DIRECTIONS, SECTORS, Case, Entry, Target, at_most, format_row
from .host import need, say
from .papers import PUBLISHED

# What a run leaves in results.json
Record = dict[str, Any]

MEASURED = "measured on hardware"
COUNTED = "counted under emulation"
ESTIMATED = "estimated by a model"


class Headline(NamedTuple):
    path: str
    cost: str
    kind: str
    gains: list[float]  # for each of SECTORS, Adiantum's cost over ours in our worse direction


class Section(NamedTuple):
    table: str
    headlines: Sequence[Headline] = ()
    others: str = ""  # the table for the algorithms other than Mystrium


class Method(NamedTuple):
    run: Callable[[], Record]
    present: Callable[[Record], Section]


def table(caption: str, heading: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [heading, ["---"] * len(heading), *rows]
    return f"{caption}\n\n" + "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def joined(values: Iterable[float], digits: int = 2) -> str:
    return " / ".join(f"{value:.{digits}f}" for value in values)


def judged(target: Target | None, values: Sequence[float]) -> list[str]:
    return [target.text, target.verdict(values)] if target else ["", ""]


def described(entry: Entry) -> list[object]:
    return [f"`{entry.driver}`", " / ".join(entry.operations), entry.size]


def recorded(figures: Iterable[tuple[Case, float]]) -> dict[str, float]:
    rows = {}
    for case, value in figures:
        say(format_row(case, value))
        rows[str(case)] = round(value, 4)
    return rows


def measured(record: Record, entries: Iterable[Entry]) -> list[tuple[Entry, list[float]]]:
    return [(entry, values) for entry in entries if (values := values_of(record, entry))]


def values_of(record: Record, entry: Entry) -> list[float]:
    """Return nothing for an entry that the last run did not have."""
    return [record["rows"][str(case)] for case in entry.cases if str(case) in record["rows"]]


def run_a7() -> Record:
    return {"rows": recorded(a7.measure())}


def a7_row(entry: Entry, values: Sequence[float]) -> list[object]:
    is_setkey = entry.operations == (a7.SETKEY,)
    cost = f"{values[0] * entry.size:.0f} a key" if is_setkey else joined(values)
    return [*described(entry), cost, *judged(entry.target, values)]


def beside_paper(entry: Entry, values: Sequence[float]) -> list[object]:
    if entry.driver not in PUBLISHED:
        return ["", ""]
    cycles, platform = PUBLISHED[entry.driver]
    return [f"{cycles} ({platform})", "**more**" if max(values) > cycles else "fewer"]


def present_a7(record: Record) -> Section:
    def gain(size: int) -> float:
        peer, ours = (values_of(record, Entry(f"{n}-neon", size)) for n in ("adiantum", "mystrium"))
        return min(theirs / mine for theirs, mine in zip(peer, ours, strict=True))

    caption = f"Cortex-A7 cycles, **{ESTIMATED}**."
    heading = ["Driver", "Operation", "Bytes", "Cycles per byte", "Target", "Result"]
    rows = [a7_row(*row) for row in measured(record, a7.ENTRIES)]
    others = [a7_row(*row) + beside_paper(*row) for row in measured(record, a7.OTHER_ENTRIES)]
    return Section(
        table(caption, heading, rows),
        [Headline("ARMv7 NEON", "Cortex-A7 cycles", ESTIMATED, [gain(n) for n in SECTORS])],
        table(caption, [*heading, "Published", "Ours takes"], others),
    )


def run_native() -> Record:
    return {"rows": recorded(native.measure().items()), "cpu": native.cpu_model()}


def speed_ratios(record: Record, entry: Entry) -> list[float]:
    """Return our speed over the fastest rival's, or a sector's speed over this entry's."""
    rows = record["rows"]
    if not entry.rivals:
        return [rows[str(c._replace(size=SECTORS[0]))] / rows[str(c)] for c in entry.cases]
    return [
        rows[str(case)] / max(rows.get(str(case._replace(driver=r)), 0) for r in entry.rivals)
        for case in entry.cases
    ]


def native_table(record: Record, entries: Iterable[Entry], rival: str) -> str:
    rows = []
    for entry, values in measured(record, entries):
        ratios = speed_ratios(record, entry) if entry.target or entry.rivals else []
        meaning = f"times {rival} speed" if entry.rivals else "times a sector's cost"
        ratio = f"{joined(ratios)} {meaning}" if ratios else ""
        rows.append([*described(entry), joined(values, 0), ratio, *judged(entry.target, ratios)])
    heading = ["Driver", "Operation", "Bytes", "MB/s", "Ratio", "Target", "Result"]
    return table(f"One core of an {record['cpu']}, **{MEASURED}**.", heading, rows)


def present_native(record: Record) -> Section:
    sectors = [Entry("mystrium-avx2", size, rivals=native.PEERS) for size in SECTORS]
    gains = [min(speed_ratios(record, entry)) for entry in sectors]
    return Section(
        native_table(record, native.ENTRIES, "the faster peer's"),
        [Headline("x86-64 AVX2", "time", MEASURED, gains)],
        native_table(record, native.OTHER_ENTRIES, "the generic"),
    )


def run_icount() -> Record:
    return {
        "rows": [asdict(row) for arch in icount.CPUS for row in icount.count(arch)],
        "calls": [row for arch in icount.CPUS for row in calls.count(arch)],
    }


def calls_table(record: Record) -> str:
    rows = []
    for cpu, (driver, ours), (rival, theirs) in record["calls"]:
        ratios = [mine / other for mine, other in zip(ours, theirs, strict=True)]
        counts = [f"`{driver}`", joined(ours), f"`{rival}`", joined(theirs), joined(ratios)]
        rows.append([cpu, *counts, "**slower**" if max(ratios) > 1 else "faster"])
    heading = ["CPU", "Ours", "Count", "Rival", "Count", "Ratio", "By this count, ours is"]
    caption = f"Instructions per byte (hash, or {' / '.join(DIRECTIONS)}), **{COUNTED}**."
    return table(caption, heading, rows)


def present_icount(record: Record) -> Section:
    def line(row: icount.Row) -> tuple[str, str, str, int, str]:
        return row.cpu, row.path, row.name, row.size, row.rival

    def gain(cpu: str, size: int) -> float:
        wanted = (cpu, "dm-crypt", icount.MYSTRIUM.title, size, icount.ADIANTUM.title)
        return 1 / max(row.ratio for row in counted if line(row) == wanted)

    counted = [icount.Row(**fields) for fields in record["rows"]]
    rows = []
    for (cpu, path, name, size, rival), grouped in groupby(counted, line):
        group = list(grouped)
        ratios = [row.ratio for row in group]
        target = at_most(group[0].target) if group[0].target else None
        ours = f"{name} {joined(row.per_byte for row in group)}"
        theirs = f"{rival} {joined(row.rival_per_byte for row in group)}"
        rows.append([cpu, path, size, ours, theirs, joined(ratios, 3), *judged(target, ratios)])
    heading = ["CPU", "Through", "Bytes", "Ours", "Beside", "Ratio", "Target", "Result"]
    caption = f"Instructions per byte ({' / '.join(DIRECTIONS)}), **{COUNTED}**."
    headlines = [
        Headline(path, "instructions", COUNTED, [gain(icount.CPUS[arch], n) for n in SECTORS])
        for arch, path in (("armhf", "ARMv7 NEON"), ("arm64", "arm64 NEON"))
    ]
    return Section(table(caption, heading, rows), headlines, calls_table(record))


def run_mca() -> Record:
    need("gcc-aarch64-linux-gnu", "llvm")
    return {"rows": [asdict(row) for row in mca.estimate()]}


def present_mca(record: Record) -> Section:
    rows = [
        [row.cpu, row.loop, joined([row.instructions_per_byte]), joined([row.cycles_per_byte])]
        for row in (mca.Row(**fields) for fields in record["rows"])
    ]
    heading = ["CPU", "Loop", "Instructions per byte", "Cycles per byte"]
    return Section(table(f"Loop bodies, **{ESTIMATED}**. They have no target.", heading, rows))


METHODS = {
    "a7": Method(run_a7, present_a7),
    "icount": Method(run_icount, present_icount),
    "mca": Method(run_mca, present_mca),
    "native": Method(run_native, present_native),
}
