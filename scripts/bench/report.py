# SPDX-License-Identifier: GPL-2.0-only
"""What a method gives, and how that gets into the manual."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from common.host import Failure
from common.markdown import replace_block

PAGE = "Documentation/performance.md"
OTHERS_PAGE = "Documentation/performance-others.md"
README = "README.md"

SECTORS = (512, 4096)
SECTOR = 4096  # where there is room for one size only


@dataclass
class Report:
    # By the name of its block: each table of Mystrium's page, and of the other algorithms'
    tables: dict[str, str] = field(default_factory=dict)
    others: dict[str, str] = field(default_factory=dict)
    # By the CPU in the README's table: for each of SECTORS, our lead in the worse direction
    leads: dict[str, list[float]] = field(default_factory=dict)

    def write(self, top: Path) -> None:
        texts = {name: (top / name).read_text() for name in (PAGE, OTHERS_PAGE, README)}
        for page, tables in (PAGE, self.tables), (OTHERS_PAGE, self.others):
            for block, content in tables.items():
                texts[page] = replace_block(texts[page], f"bench:{block}", content)
        for cpu, leads in self.leads.items():
            row = rf"(?m)^(\| {re.escape(cpu)} \|[^|]*\|)[^|]*\|[^|]*\|"
            cells = "".join(f" {lead:.2f} |" for lead in leads)
            texts[README], found = re.subn(row, rf"\g<1>{cells}", texts[README])
            if not found:
                raise Failure(f"{README} has no row for {cpu}")
        for name, text in texts.items():
            (top / name).write_text(text)


def joined(values: Iterable[float], digits: int = 2) -> str:
    return " / ".join(f"{value:.{digits}f}" for value in values)
