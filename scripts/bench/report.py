# SPDX-License-Identifier: GPL-2.0-only
"""Keeping each method's last record, and writing the documents' figures from the records."""

import json
from collections.abc import Sequence
from pathlib import Path

from . import chart
from .figures import SECTORS
from .host import BenchError
from .methods import METHODS, Headline, Record, table

RESULTS = "scripts/bench/results.json"
PAGE = "Documentation/performance.md"
OTHERS_PAGE = "Documentation/performance-others.md"
CHART = "Documentation/performance.svg"
README = "README.md"


def load(top: Path) -> dict[str, Record]:
    records: dict[str, Record] = json.loads((top / RESULTS).read_text())
    return records


def store(top: Path, method: str, record: Record) -> None:
    (top / RESULTS).write_text(json.dumps(load(top) | {method: record}, indent=1) + "\n")


def replace_block(document: str, name: str, content: str, target: str = "bench") -> str:
    """Replace a block whose markers name the make target that writes it."""
    begin, end = f"<!-- {target}:{name} -->", f"<!-- /{target}:{name} -->"
    before, _, rest = document.partition(begin)
    _, found, after = rest.partition(end)
    if not found:
        raise BenchError(f"found no {begin} followed by {end}")
    return f"{before}{begin}\n{content}\n{end}{after}"


def headline_block(headlines: Sequence[Headline]) -> str:
    caption = "Adiantum's cost divided by Mystrium's, for a sector:"
    heading = ["Code", "Cost", *(f"{size} bytes" for size in SECTORS), "The figures are"]
    rows = [[h.path, h.cost, *(f"{gain:.2f}" for gain in h.gains), h.kind] for h in headlines]
    return f"{table(caption, heading, rows)}\n\n![The same figures as bars]({CHART})"


def render(top: Path) -> dict[str, str]:
    """Return what each document should hold."""
    records = load(top)
    page, others = ((top / name).read_text() for name in (PAGE, OTHERS_PAGE))
    headlines: list[Headline] = []
    for name, method in METHODS.items():
        if name in records:
            section = method.present(records[name])
            page = replace_block(page, name, section.table)
            if section.others:
                others = replace_block(others, name, section.others)
            headlines += section.headlines
    readme = replace_block((top / README).read_text(), "headline", headline_block(headlines))
    return {PAGE: page, OTHERS_PAGE: others, CHART: chart.draw(headlines), README: readme}


def write(top: Path) -> None:
    for name, content in render(top).items():
        (top / name).write_text(content)
