# SPDX-License-Identifier: GPL-2.0-or-later
"""What a report must say of the machine."""

import os
import platform
import re
from contextlib import suppress
from pathlib import Path

from ..base import programs
from ..base.errors import Failure
from ..host.tree import read_text


def describe() -> dict[str, str]:
    cpuinfo = read_text(Path("/proc/cpuinfo"))
    # Only lscpu knows the names of Arm cores.
    name = re.search(r"(?mi)^\s*model name\s*:\s*(.*)", _output("lscpu") + cpuinfo)
    aes = "with" if re.search(r"\baes\b", cpuinfo) else "without"
    facts = {
        "Board": read_text(Path("/proc/device-tree/model")).rstrip("\0"),
        "CPU": f"{os.cpu_count()} x {name[1] if name else 'unknown'}, {aes} AES instructions",
        "Governor": read_text(
            Path("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor")
        ).strip(),
        "Kernel": f"Linux {platform.release()} {platform.machine()}",
    }
    return {label: text for label, text in facts.items() if text}


def is_virtual() -> bool:
    paths = "/proc/cpuinfo", "/proc/device-tree/compatible", "/sys/class/dmi/id/sys_vendor"
    signs = "\n".join(read_text(Path(path)) for path in paths)
    found = re.search(r"(?mi)qemu|dummy-virt|^flags.* hypervisor", signs)
    return bool(found or _output("systemd-detect-virt", "--vm"))


def _output(*command: str) -> str:
    with suppress(Failure):
        return programs.run(*command)
    return ""
