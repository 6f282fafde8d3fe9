# SPDX-License-Identifier: GPL-2.0-or-later
"""Keep a Raspberry Pi's last kernel that opened its encrypted root.

The firmware starts that one while an update has left the usual kernel without the modules.
"""

import argparse
import fcntl
import os

from ..base.errors import CannotTell, Failure
from ..fallback import kept_set
from ..fallback.policy import LockOut, Policy
from ..fallback.root_volume import RootVolume
from ..host.block import LIVE
from ..host.system import System
from ..loaders import pi_board, pi_firmware
from . import add_sysroot

ACTIONS = {
    "status": "say what is kept, and which kernel starts next",
    "on": "start the kept kernel until further notice",
    "off": "start the usual kernel again, as soon as it can open the root",
    "forget": "delete the kept kernel, and the block of config.txt",
    "update": "point the firmware at the kernel that can open the root",
    "booted": "for the systemd unit: keep the files that have just booted",
}
KERNEL_HOOKS = {
    "before-copy": "for a kernel's hook: the usual files are about to be overwritten",
    "after-copy": "for a kernel's hook: the usual files have been overwritten",
    "before-removal": "for a kernel's hook: refuse if this is the kept kernel",
}
NOT_NEEDED = "the root file system does not need Mystrium"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_sysroot(parser)
    parser.set_defaults(release=[])
    actions = parser.add_subparsers(dest="action", metavar="ACTION")
    for name, text in ACTIONS.items():
        actions.add_parser(name, help=text)
    for name, text in KERNEL_HOOKS.items():
        actions.add_parser(name, help=text).add_argument("release", nargs=1)


def exit_status(error: BaseException) -> int:
    return 3 if isinstance(error, LockOut) else 2 if isinstance(error, CannotTell) else 1


def run(options: argparse.Namespace) -> None:
    root, action = options.sysroot, options.action or "status"
    if not (board := pi_board.detect(root)):
        return stand_aside(action, "this machine is no Raspberry Pi")
    if root == LIVE and os.geteuid():
        raise CannotTell("this command needs root: run it with sudo")
    root_volume, firmware = RootVolume.of(System(root)), pi_firmware.find(root)
    if not root_volume.volumes and (not firmware or action == "status"):
        return stand_aside(action, NOT_NEEDED)
    if not firmware:
        raise CannotTell("the firmware partition is not mounted: sudo mount /boot/firmware")
    fcntl.flock(os.open(firmware, os.O_RDONLY), fcntl.LOCK_EX)  # held until we exit
    policy = Policy(root, firmware, board, root_volume)
    if action != "status":
        kept_set.recover(firmware)
    if not root_volume.volumes:
        if root_volume.is_certain:
            policy.forget()  # the kept initramfs may not know the root's new cipher
        return stand_aside(action, NOT_NEEDED)
    getattr(policy, action.replace("-", "_"))(*options.release)
    return None


def stand_aside(action: str, why: str) -> None:
    if action == "on":
        raise Failure(why)
    if action == "status":
        print(f"Nothing to do: {why}.")
