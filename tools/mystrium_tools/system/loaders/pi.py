# SPDX-License-Identifier: GPL-2.0-only
"""The Raspberry Pi's firmware. Its rules are in pi_firmware.py."""

import re
from pathlib import Path

from .. import KEPT_FOLDER, NotMounted, fstab, pi_board, pi_firmware
from ..pi_board import Board
from ..pi_firmware import BootFiles
from ..tree import read_text
from .boot import PI, Boot, Loader


def find(root: Path, machine: Path) -> Loader | None:
    if not (folder := pi_firmware.find(root)):
        if fstab.at(fstab.read(root / "etc/fstab"), "/boot/firmware"):
            raise NotMounted("the firmware partition is not mounted", "/boot/firmware")
        return None
    # A card that is read in another computer may go back into any board.
    board = pi_board.detect(machine)
    boards = [board] if board else list(pi_board.BOARDS)
    boots = _boots(root, folder, boards, None)
    if any(boot.kernel.name == "u-boot.bin" or "efi" in boot.kernel.name.lower() for boot in boots):
        return None
    config = read_text(pi_firmware.lookup(folder, "config.txt"))
    if any(boot.kernel.is_relative_to(folder / KEPT_FOLDER) for boot in boots):
        usual = re.sub(rf"(?m)^.*os_prefix.*{KEPT_FOLDER}.*$", "", config)
        return Loader(PI, root, folder, boots, _boots(root, folder, boards, usual))
    return Loader(PI, root, folder, boots)


def as_boot(root: Path, files: BootFiles) -> Boot:
    arguments = read_text(files.cmdline).partition("\n")[0]  # it reads no further
    extras = files.cmdline, files.device_tree, files.auto_initramfs
    return Boot(root, files.kernel, files.initramfs, arguments, *extras)


def _boots(root: Path, folder: Path, boards: list[Board], config: str | None) -> list[Boot]:
    chosen = [pi_firmware.select(folder, board, config) for board in boards]
    present = [files for files in chosen if files.kernel.is_file()] or chosen[:1]
    distinct = {(files.kernel, files.initramfs, files.cmdline): files for files in present}
    return [as_boot(root, files) for files in distinct.values()]
