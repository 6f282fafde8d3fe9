# SPDX-License-Identifier: GPL-2.0-or-later
"""The Raspberry Pi models, as their firmware tells them apart."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from ..base.errors import CannotTell
from ..host.tree import read_bytes, read_text


@dataclass(frozen=True)
class Board:
    name: str
    pattern: str  # for the device tree's model, after "Raspberry Pi "
    generation: int  # of its chip: a Zero is 1, and a Zero 2 is 3
    filters: str  # the model filters of config.txt that it passes
    device_tree: str  # a pattern for what follows "bcmNNNN-rpi-"
    serial: int | None = None  # the low 32 bits
    type: int | None = None  # from the revision code


# The first match counts.
BOARDS = (
    Board("500", "500", 5, "pi5 pi500", "500|5-b"),
    Board("5", "5", 5, "pi5", "5-b"),
    Board("CM5", "Compute Module 5", 5, "pi5 cm5", "cm5.*"),
    Board("400", "400", 4, "pi4 pi400", "400"),
    Board("4", "4", 4, "pi4", "4-b"),
    Board("CM4S", "Compute Module 4S", 4, "pi4 cm4s", "cm4s"),
    Board("CM4", "Compute Module 4", 4, "pi4 cm4", "cm4(-io)?"),
    Board("3+", r"3 Model [AB]( Plus|\+)", 3, "pi3 pi3+", "3-[ab]-plus"),
    Board("3", "3", 3, "pi3", "3-b"),
    Board("CM3+", r"Compute Module 3( Plus|\+)", 3, "pi3 pi3+ cm3+", "cm3.*"),
    Board("CM3", "Compute Module 3", 3, "pi3 cm3", "cm3.*"),
    Board("CM0", "Compute Module (0|Zero)", 3, "pi0 pi0w pi02 cm0", "cm0"),
    Board("Zero 2", "Zero 2", 3, "pi0 pi0w pi02", "zero-2(-w)?"),
    Board("2", "2", 2, "pi2", "2-b"),
    Board("Zero W", "Zero W", 1, "pi0 pi0w", "zero-w"),
    Board("Zero", "Zero", 1, "pi0", "zero"),
    Board("CM1", "Compute Module( Rev| IO|$)", 1, "pi1 cm1", "cm(1-io1)?"),
    Board("1", "Model [AB]", 1, "pi1", "[ab](-plus|-rev[12])?"),
)
MODEL_FILTERS = {name for board in BOARDS for name in board.filters.split()}
NEW_STYLE_REVISION = 1 << 23


def from_model(model: str) -> Board | None:
    """The board for a name like "Raspberry Pi 4 Model B". None if that is no Raspberry Pi."""
    if not model.startswith("Raspberry Pi "):
        return None
    for board in BOARDS:
        if re.match(rf"Raspberry Pi (?:{board.pattern})(?!\d)", model):
            return board
    raise CannotTell(f"the {model} is newer than this tool")


def detect(machine: Path = Path("/")) -> Board | None:
    """The board whose /proc is below machine. None if it is no Raspberry Pi."""
    tree = machine / "proc/device-tree"
    board = from_model(read_text(tree / "model").rstrip("\0\n"))
    if not board:
        return None
    serial = re.match(rb"[0-9a-f]+", read_bytes(tree / "serial-number"))
    revision = int.from_bytes(read_bytes(tree / "system/linux,revision"))
    return replace(
        board,
        serial=int(serial[0][-8:], 16) if serial else None,
        type=revision >> 4 & 0xFF if revision & NEW_STYLE_REVISION else None,
    )
