# SPDX-License-Identifier: GPL-2.0-or-later
"""What a check has found, and the commands that fix it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

OK, NOTE, WARNING, UNKNOWN, FAIL = LEVELS = ("ok", "note", "WARNING", "UNKNOWN", "FAIL")


@dataclass(frozen=True)
class Finding:
    level: str
    text: str
    fixes: tuple[str, ...]  # commands, or comments that start with #
    in_standby: bool = False  # a warning that would be a failure without standby

    def __str__(self) -> str:
        return "\n           ".join((f"{self.level:8} {self.text}", *self.fixes))

    @property
    def is_problem(self) -> bool:
        return self.level not in (OK, NOTE)

    def about(self, subject: str, *later_fixes: str) -> "Finding":
        """For a finding whose text is a predicate, such as "lacks cryptsetup"."""
        fixes = self.fixes + tuple(filter(None, later_fixes))
        return replace(self, text=f"{subject} {self.text}", fixes=fixes)


def finding(level: str, text: str, *fixes: str) -> Finding:
    return Finding(level, text, tuple(filter(None, fixes)))


def at_most(level: str, findings: Iterable[Finding]) -> list[Finding]:
    """For what no disk depends on."""
    return [replace(f, level=min(f.level, level, key=LEVELS.index)) for f in findings]


def has(level: str, findings: Iterable[Finding]) -> bool:
    return any(found.level == level for found in findings)
