# SPDX-License-Identifier: GPL-2.0-only
"""No hibernation while the boot is armed: a kernel that woke up afterwards would ruin the root."""

from pathlib import Path

from ... import files

SETTINGS = Path("/run/systemd/sleep.conf.d/zz-mystrium-convert.conf")  # the last name wins
WAYS = ("Hibernation", "HybridSleep", "SuspendThenHibernate")


def forbid() -> None:
    """Until the next boot."""
    SETTINGS.parent.mkdir(parents=True, exist_ok=True)
    files.replace(SETTINGS, ("[Sleep]\n" + "".join(f"Allow{way}=no\n" for way in WAYS)).encode())


def allow() -> None:
    SETTINGS.unlink(missing_ok=True)
