# SPDX-License-Identifier: GPL-2.0-only
"""A script for a guest, and what came of it. runner.sh is the other end."""

import re
import textwrap
from dataclasses import dataclass, field
from pathlib import Path

# A line of `dmesg -r` at the level of a warning or worse.
WARNING = re.compile(r"^<[0-4]>.*", re.MULTILINE)

# As an expected warning, this excuses a control group's report, but for another alarm within it.
OOM_REPORT = r"(?s:[^\n]* invoked oom-killer: .*?Memory cgroup out of memory: Killed [^\n]*)"
ALARM = re.compile(r".*(?:WARNING|BUG|Oops|KASAN|UBSAN).*")

HARMLESS_WARNINGS = (
    "loading out-of-tree module taints kernel",
    "callbacks suppressed",  # the rate limit, which lets the first ones through
    "not supported error, dev loop.*WRITE_ZEROES",  # the kernel then writes them itself
    # An emulated CPU stands still whenever the host is busy.
    "hrtimer: interrupt took",
    "clocksource",
    "TSC found unstable",
    "sched: RT throttling activated",
)


@dataclass
class Check:
    script: str
    files: dict[str, bytes] = field(default_factory=dict)
    expected_warnings: tuple[str, ...] = ()
    seconds: int = 300  # after which the script is killed

    def __await__(self):
        return (yield self)

    def write(self, directory):
        (directory / "in").mkdir(parents=True)
        (directory / "script").write_text(textwrap.dedent(self.script))
        (directory / "seconds").write_text(str(self.seconds))
        for name, data in self.files.items():
            (directory / "in" / name).write_bytes(data)


@dataclass
class Result:
    directory: Path

    def _read(self, name):
        path = self.directory / name
        return path.read_text(errors="replace") if path.exists() else ""

    @property
    def status(self):
        """The script's exit status, or None if the guest never got to its end."""
        text = self._read("status")
        return int(text) if text else None

    @property
    def log(self):
        return self._read("log")

    @property
    def dmesg(self):
        return self._read("dmesg")

    def bytes(self, name):
        """Return the file that the script wrote as out/NAME."""
        return (self.directory / "out" / name).read_bytes()

    def text(self, name):
        return self.bytes(name).decode()

    def warnings(self, expected):
        """Return the kernel's warnings that match none of the expected patterns."""
        dmesg = self.dmesg
        if OOM_REPORT in expected:
            dmesg = re.sub(OOM_REPORT, lambda report: "\n".join(ALARM.findall(report[0])), dmesg)
        allowed = re.compile("|".join((*HARMLESS_WARNINGS, *expected)))
        return [line for line in WARNING.findall(dmesg) if not allowed.search(line)]
