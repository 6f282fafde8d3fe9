# SPDX-License-Identifier: GPL-2.0-only
"""The findings."""

from dataclasses import dataclass, field

OK, NOTE, WARNING, UNKNOWN, FAIL = LEVELS = ("ok", "note", "WARNING", "UNKNOWN", "FAIL")


@dataclass(frozen=True)
class Finding:
    level: str
    text: str
    fixes: tuple[str, ...]  # commands, or comments that start with #

    def __str__(self) -> str:
        return "\n           ".join((f"{self.level:8} {self.text}", *self.fixes))

    @property
    def is_problem(self) -> bool:
        return self.level not in (OK, NOTE)


@dataclass
class Report:
    findings: list[Finding] = field(default_factory=list)
    ceiling: str = FAIL

    def add(self, level: str, text: str, *fixes: str) -> None:
        level = min(level, self.ceiling, key=LEVELS.index)
        finding = Finding(level, text, tuple(filter(None, fixes)))
        if finding not in self.findings:
            self.findings.append(finding)

    def at_most(self, level: str) -> "Report":
        """The same report, for what no disk depends on."""
        return Report(self.findings, min(level, self.ceiling, key=LEVELS.index))

    def has(self, level: str) -> bool:
        return any(finding.level == level for finding in self.findings)
