# SPDX-License-Identifier: GPL-2.0-only
"""The command line."""

import argparse
import fcntl
import os
from pathlib import Path

from ..system import CannotTell, kernel_image, pi_board, pi_firmware
from . import Failure, kept
from .pi import Pi, Refusal, say
from .root_volume import Needs

COMMANDS = {
    "status": "say what is kept, and which kernel starts next",
    "on": "start the kept kernel until further notice",
    "off": "start the usual kernel again, as soon as it can open the root",
    "forget": "delete the kept kernel, and the block of config.txt",
    "update": "point the firmware at the kernel that can open the root",
    "booted": "keep the files that have just booted (for the systemd unit)",
}
HOOKS = {
    "before-copy": "the usual files are about to be overwritten (for a kernel's hooks)",
    "after-copy": "they have been (the same)",
    "before-removal": "refuse if this is the kept kernel (the same)",
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="mystrium-fallback",
        description="Keep a Raspberry Pi's last kernel that opened its Mystrium root, and start "
        "that one while an update has left the usual kernel without the modules.",
    )
    parser.add_argument(
        "-r", "--root", type=Path, default=Path("/"), metavar="DIR", help="use the system at DIR"
    )
    parser.set_defaults(release=None)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, text in COMMANDS.items():
        commands.add_parser(name, help=text)
    for name, text in HOOKS.items():
        commands.add_parser(name, help=text).add_argument("release")
    commands.add_parser("release", help="print a kernel image's release").add_argument(
        "image", type=Path
    )
    arguments = parser.parse_args()
    if not arguments.root.is_dir():
        parser.error(f"{arguments.root} is not a directory")
    return arguments


def stand_aside(command: str, why: str) -> None:
    if command == "on":
        raise Failure(why)
    if command == "status":
        print(f"Nothing to do: {why}.")


def run(root: Path, command: str, release: str | None) -> None:
    if not (board := pi_board.detect(root)):
        return stand_aside(command, "this is no Raspberry Pi")
    if root == Path("/") and os.geteuid():
        raise CannotTell(f"this needs root: sudo mystrium-fallback {command}")
    needs = Needs.of(root)
    firmware = pi_firmware.find(root)
    if not needs.volumes and (not firmware or command == "status"):
        return stand_aside(command, "the root file system does not need Mystrium")
    if not firmware:
        raise CannotTell("the firmware partition is not mounted: sudo mount /boot/firmware")
    fcntl.flock(os.open(firmware, os.O_RDONLY), fcntl.LOCK_EX)  # held until we exit
    pi = Pi(root, firmware, board, needs)
    if command != "status":
        kept.recover(firmware)
    if not needs.volumes:
        if needs.certain:
            pi.forget()  # its initramfs may not know the root's new cipher
        return stand_aside(command, "the root file system does not need Mystrium")
    getattr(pi, command.replace("-", "_"))(*([] if release is None else [release]))
    return None


def main() -> int:
    arguments = parse_arguments()
    try:
        if arguments.command == "release":
            print(kernel_image.release(arguments.image))
        else:
            run(arguments.root.resolve(), arguments.command or "status", arguments.release)
    except (Failure, CannotTell, OSError) as error:
        say(*str(error).splitlines())
        return 3 if isinstance(error, Refusal) else 2 if isinstance(error, CannotTell) else 1
    return 0
