# SPDX-License-Identifier: GPL-2.0-or-later
"""Overwrite the free space that a conversion has skipped.

A service does this in the background, for each volume that is mounted. This does it now.
"""

import argparse

from .. import clearing
from ..base import process
from ..base.user import User
from ..convert import data_disk
from ..convert.root import disks


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("device", nargs="?", metavar="DEVICE", help="default: the root's partition")


def run(arguments: argparse.Namespace) -> None:
    process.require_root()
    process.unwind_on_signals()
    device = data_disk.find_device(arguments.device) if arguments.device else disks.running_root()
    if not clearing.run(device, user := User()):
        user.say(f"No conversion has left free space to clear on {device}.")
