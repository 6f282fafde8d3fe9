# SPDX-License-Identifier: GPL-2.0-or-later
"""Hibernation, which neither an armed boot nor an encrypted swap partition can serve."""

import re
from pathlib import Path

from ... import builders, loaders
from ...base import files, programs
from ...base.errors import Failure
from ...host import block
from ...host.block import Device
from ...host.system import System
from ...host.tree import read_text
from ...loaders.loader import argument
from . import disks

SYSTEMD = Path("/etc/systemd")
WHILE_ARMED = Path("/run/systemd/sleep.conf.d/zz-mystrium-convert.conf")  # the last name wins
FOR_GOOD = SYSTEMD / "sleep.conf.d/zz-mystrium-swap.conf"
NO_RESUME = Path("/etc/initramfs-tools/conf.d/zz-mystrium-swap")
BAN = "[Sleep]\nAllowHibernation=no\nAllowHybridSleep=no\nAllowSuspendThenHibernate=no\n"
ACTIONS = ("hibernate", "hybrid-sleep", "suspend-then-hibernate")
RECENT_DAYS = 90  # a system that last hibernated before that is taken not to need it
TO_KEEP_IT = "To keep it, first move it to a swap file in the root, and drop that swap"


def forbid() -> None:
    """Until the next boot: a kernel that woke up after the conversion would ruin the root."""
    files.make_folder(WHILE_ARMED.parent)
    files.replace(WHILE_ARMED, BAN.encode())


def allow() -> None:
    WHILE_ARMED.unlink(missing_ok=True)


def turn_off() -> None:
    why = "# From mystrium convert: the initramfs has no key for the encrypted swap.\n"
    for path, settings in (FOR_GOOD, BAN), (NO_RESUME, "RESUME=none\n"):
        files.make_folder(path.parent)
        files.replace(path, (why + settings).encode())


def resumes_elsewhere(partitions: list[Device]) -> bool:
    """From a swap file, or from a volume that is encrypted already."""
    return block.named(_resume_source()) not in (None, *partitions)


def check_resume_from_root() -> None:
    source, root = _resume_source(), disks.running_root()
    if block.named(source) == root and not source.startswith(("UUID=", "LABEL=")):
        raise Failure(
            f"hibernation resumes from a swap file on {source}, which will name the encrypted "
            f"volume. Change resume= or RESUME= to UUID={block.probe(root.path).get('UUID')}"
        )


def refuse_if_it_needs(swap: Device) -> None:
    trouble, loader = (
        f"and could not resume from {swap} once that is encrypted",
        loaders.find(System()),
    )
    if (source := argument(loader.arguments, "resume")) and block.named(source) == swap:
        raise Failure(
            f"this system is set up to hibernate (resume={source}), {trouble}. {TO_KEEP_IT}. "
            "To do without hibernation, take resume= out of the kernel's arguments:\n"
            f"    {loader.edit_arguments(loader.boots[0])}"
        )
    if not resumes_elsewhere([swap]) and (sign := _sign_of_use()):
        raise Failure(
            f"this system hibernates ({sign}), {trouble}. To do without hibernation, set "
            f"AllowHibernation=no in {SYSTEMD}/sleep.conf. {TO_KEEP_IT}"
        )


def _resume_source() -> str:
    given = argument(loaders.find(System()).arguments, "resume")
    return given or builders.find(System()).resume_source()


def _systemd_settings(name: str) -> dict[str, str]:
    """From /etc only: /run has our own ban while the boot is armed."""
    paths = SYSTEMD / name, *sorted(SYSTEMD.glob(f"{name}.d/*.conf"))
    setting = re.compile(r"^[ \t]*(\w+)[ \t]*=[ \t]*(\S*)", re.MULTILINE)
    return {key: value.lower() for path in paths for key, value in setting.findall(read_text(path))}


def _sign_of_use() -> str | None:
    """RESUME= is no such sign: Debian's installer writes it on every system with swap."""
    allowed = _systemd_settings("sleep.conf").get("AllowHibernation")
    if allowed in ("no", "false", "off", "0") or _resume_source() == "none":
        return None
    for key, action in _systemd_settings("logind.conf").items():
        if action in ACTIONS:
            return f"logind.conf has {key}={action}"
    units = (f"--unit=systemd-{action}.service" for action in ACTIONS)
    search = "journalctl", "--quiet", "--lines=1", f"--since=-{RECENT_DAYS}d", *units
    is_recent = programs.run(*search, good=(0, 1)).strip()
    return f"the journal shows it within the last {RECENT_DAYS} days" if is_recent else None
