# SPDX-License-Identifier: GPL-2.0-or-later
"""Putting this board's pair of the rescue kit on the boot partition."""

import filecmp
import hashlib
import platform
from pathlib import Path

from ...base import files
from ...base.errors import Failure
from ...host.tree import read_text
from . import rebuild

INSTALLED = Path(__file__).parents[3] / "kit"
FOLDER = "mystrium-kit"
CPUS = {"x86_64": "x86-64", "aarch64": "arm64", "arm": "armv6"}
PROGRAMS = ("mystrium-mount", "mystrium-rescue")
MISSING = "No rescue kit is installed. To have one, " + (
    "install the package mystrium-kit."
    if INSTALLED.is_relative_to("/usr/share")
    else "run this in Mystrium's source: make kit && sudo make install"
)
WARNING = "Anyone with the disk can alter that copy, so keep a kit elsewhere too."


def own_cpu() -> str:
    return next((cpu for start, cpu in CPUS.items() if platform.machine().startswith(start)), "")


def find(given: Path | None) -> list[Path]:
    """What to copy, the kit's README first. Nothing, if none is given and none is installed."""
    kit = given or INSTALLED
    pair = kit / own_cpu()
    if not given and not (pair / PROGRAMS[0]).exists():
        return []
    sums = read_text(pair / "SHA256SUMS").lower().split()
    for program in (pair / name for name in PROGRAMS):
        if not program.is_file() or hashlib.sha256(program.read_bytes()).hexdigest() not in sums:
            raise Failure(f"{program} is missing or damaged: get the rescue kit again")
    return [kit / "README.txt", *sorted(pair.iterdir()), *sorted(kit.glob("licences/*"))]


def targets(paths: list[Path], partition: Path) -> list[Path]:
    return [partition / FOLDER / path.relative_to(paths[0].parent) for path in paths]


def is_copied(given: Path, partition: Path) -> bool:
    pairs = zip(paths := find(given), targets(paths, partition), strict=True)
    return all(copy.exists() and filecmp.cmp(path, copy, shallow=False) for path, copy in pairs)


def copy(paths: list[Path], partition: Path, spare: int) -> None:
    """Raises Failure unless that leaves so much room."""
    rebuild.check_room(partition, sum(path.stat().st_size for path in paths) + spare)
    for path, target in zip(paths, targets(paths, partition), strict=True):
        target.parent.mkdir(parents=True, exist_ok=True)
        files.replace(target, path.read_bytes(), path.stat().st_mode & 0o777)
