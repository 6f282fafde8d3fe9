# SPDX-License-Identifier: GPL-2.0-or-later
"""The CPU's clock and heat during a benchmark, without which its figures cannot be compared."""

import re
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from ..base import programs
from ..base.errors import CannotTell
from ..host.tree import read_text

# The bits of a Pi's `vcgencmd get_throttled`. Each is set again, 16 higher, until the next boot.
PI_FLAGS = "under-voltage", "clock capped", "throttled", "soft temperature limit"


@dataclass
class Watch:
    sysfs: Path = Path("/sys")
    megahertz: list[int] = field(default_factory=list)
    celsius: list[int] = field(default_factory=list)
    throttling: set[str] | None = None  # None while nothing can tell

    @contextmanager
    def sampling(self, seconds: float) -> Iterator[None]:
        """Take a sample that often, since a board may throttle only while it is under load."""
        done = threading.Event()

        def repeat() -> None:
            while not done.wait(seconds):
                self.sample()

        (sampler := threading.Thread(target=repeat)).start()
        try:
            yield
        finally:
            done.set()
            sampler.join()

    def sample(self) -> None:
        speeds = self._numbers("devices/system/cpu/cpufreq/policy*/scaling_cur_freq")
        self.megahertz += [max(speeds) // 1000] if speeds else []
        self.celsius += [n // 1000 for n in self._numbers("class/thermal/thermal_zone0/temp")]
        for cooler in self.sysfs.glob("class/thermal/cooling_device*"):
            if "cpufreq" in read_text(cooler / "type"):
                is_active = read_text(cooler / "cur_state").strip() != "0"
                self._note(["clock lowered for heat"] * is_active)
        if shutil.which("vcgencmd"):
            answer = programs.run("vcgencmd", "get_throttled", good=programs.ANY_STATUS)
            if found := re.search(r"throttled=(0x[0-9a-f]+)", answer):
                flags = int(found[1], 16)
                self._note([name for bit, name in enumerate(PI_FLAGS) if flags >> bit & 1])
                self._note(
                    [f"{n} since boot" for i, n in enumerate(PI_FLAGS, 16) if flags >> i & 1]
                )

    def describe(self) -> dict[str, str]:
        throttling = "unknown" if self.throttling is None else ", ".join(sorted(self.throttling))
        return {
            "Clock": _span(self.megahertz, "MHz"),
            "Temperature": _span(self.celsius, "C"),
            "Throttling": throttling or "none seen",
        }

    def _note(self, signs: list[str]) -> None:
        self.throttling = {*(self.throttling or ()), *signs}

    def _numbers(self, pattern: str) -> list[int]:
        try:
            return [int(read_text(path)) for path in self.sysfs.glob(pattern)]
        except (CannotTell, ValueError):  # a sensor without an answer must not end the run
            return []


def _span(values: list[int], unit: str) -> str:
    ends = sorted({min(values), max(values)}) if values else []
    return f"{' to '.join(map(str, ends))} {unit}" if ends else "unknown"
