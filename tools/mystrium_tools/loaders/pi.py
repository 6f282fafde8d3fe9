# SPDX-License-Identifier: GPL-2.0-or-later
"""The Raspberry Pi's firmware. Its rules for config.txt are in pi_firmware.py."""

import os
import re
import shlex
from pathlib import Path

from ..base.findings import FAIL, Finding, finding
from ..host import kernel_image, tree
from ..host.system import System
from . import pi_board, pi_firmware
from .loader import Boot, Loader, NotMounted, argument, is_by_content
from .pi_board import Board
from .pi_firmware import BootFiles

KEPT_FOLDER = "mystrium-kept"  # where `mystrium fallback` keeps a kernel
SPLASH = re.compile(r"(?:^|[ \t]+)splash(?!\S)")


class PiFirmware(Loader):
    name, priority, can_convert_root = "the Raspberry Pi's firmware", 10, True
    depends_on_board = True
    has_file_times = False  # FAT keeps local time, and the board has no clock

    @classmethod
    def find(cls, system: System) -> Loader | None:
        if not (folder := pi_firmware.find(system.root)):
            if system.planned_mount("/boot/firmware"):
                raise NotMounted("the firmware partition is not mounted", "/boot/firmware")
            return None
        # A card that is read in another computer may go back into any board.
        board = pi_board.detect(system.machine)
        boards = [board] if board else list(pi_board.BOARDS)
        boots = _boots(system, folder, boards, None)
        if any(re.search(r"^u-boot\.bin$|(?i:efi)", boot.kernel.name) for boot in boots):
            return None
        if not any(boot.kernel.is_relative_to(folder / KEPT_FOLDER) for boot in boots):
            return cls(system, folder, boots, later_boots=_trial_boots(system, folder, boards))
        config = tree.read_text(pi_firmware.lookup(folder, "config.txt"))
        usual = re.sub(rf"(?m)^.*os_prefix.*{KEPT_FOLDER}.*$", "", config)
        return cls(system, folder, boots, _boots(system, folder, boards, usual))

    def settings(self) -> list[Path]:
        config = pi_firmware.lookup(self.folder, "config.txt")
        return [config, *(boot.cmdline for boot in self.coming_boots if boot.cmdline)]

    def edit_arguments(self, boot: Boot) -> str:
        return self.system.edit(self.system.name_of(boot.cmdline or self.folder / "cmdline.txt"))

    def add_initramfs(self, boot: Boot) -> tuple[Path | None, str]:
        image, line = None, "auto_initramfs=1"
        if not boot.kernel.name.lower().startswith("kernel"):  # auto_initramfs knows no other name
            image, line = boot.kernel.with_name("initramfs"), "initramfs initramfs followkernel"
        config = shlex.quote(self.system.name_of(self.settings()[0]))
        return image, rf"printf '\n[all]\n{line}\n' | " + self.system.sudo(f"tee -a {config}")

    def without_root_argument(self, boot: Boot, wanted: str) -> Finding:
        if not (boot.cmdline and (boot.cmdline.exists() or boot.device_tree)):
            return super().without_root_argument(boot, wanted)
        text = f"the first line of {self.system.name_of(boot.cmdline)} needs root={wanted}"
        return finding(FAIL, text, self.edit_arguments(boot))

    def gets_updates(self, boot: Boot, image: Path) -> bool:
        """Raspberry Pi OS copies the newest release of each flavour, to the name of its choice."""
        kernels = self.system.root.glob(f"boot/vmlinuz-*-rpi-{boot.release.rpartition('-rpi-')[2]}")
        releases = (path.name.partition("-")[2] for path in kernels)
        settings = tree.shell_settings(self.system.path("/etc/default/raspi-firmware"))
        return (
            image == boot.auto_initramfs
            and image.parent.name == "firmware"
            and settings.get("INITRAMFS", "auto") == "auto"
            and boot.release == max(releases, key=kernel_image.version_key, default=None)
        )

    def describe_set_root(self, source: str) -> list[str]:
        lines = [f"- Put root={source} in cmdline.txt."]
        lines *= not is_by_content(argument(self.arguments, "root"))
        splash = "- Take splash out of cmdline.txt, since it can hide the prompt."
        return lines + [splash] * bool(SPLASH.search(self.arguments))

    def set_root(self, source: str) -> None:
        for cmdline in self.settings()[1:]:
            tree.edit(cmdline, lambda text: cmdline_with_root(text, source))


def cmdline_with_root(text: str, source: str) -> str:
    """The firmware reads the first line only."""
    first, newline, rest = text.partition("\n")
    if not is_by_content(argument(first, "root")):
        first = re.sub(r"(?<!\S)root=\S*", lambda _: f"root={source}", first)
    return SPLASH.sub("", first) + newline + rest


def as_boot(system: System, files: BootFiles) -> Boot:
    # The kernel gets a byte order mark too, which hides its first argument.
    arguments = os.fsdecode(tree.read_bytes(files.cmdline)).partition("\n")[0]
    extras = files.cmdline, files.device_tree, files.auto_initramfs
    return Boot(system, files.kernel, files.initramfs, arguments, *extras)


def _trial_boots(system: System, folder: Path, boards: list[Board]) -> list[tuple[Boot, str]]:
    """Ubuntu's piboot-try restarts into new/ by itself, until that has been judged."""
    if tree.read_text(pi_firmware.lookup(folder, "new/state")).strip() not in ("unknown", "trying"):
        return []
    return [(b, "to try the new kernel") for b in _boots(system, folder, boards, None, True)]


def _boots(
    system: System, folder: Path, boards: list[Board], config: str | None, tryboot: bool = False
) -> list[Boot]:
    chosen = [pi_firmware.select(folder, board, config, tryboot) for board in boards]
    present = [files for files in chosen if files.kernel.is_file()] or chosen[:1]
    distinct = {(files.kernel, files.initramfs, files.cmdline): files for files in present}
    return [as_boot(system, files) for files in distinct.values()]
