# SPDX-License-Identifier: GPL-2.0-or-later
"""Change a LUKS volume's cipher in place, or encrypt an ext4 file system or the root.

It shows its plan and asks first. After an interruption, run it again.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

from ..base import process
from ..base.errors import Failure, explain
from ..base.user import User
from ..ciphers import CIPHERS
from ..convert import backups, data_disk, passphrases
from ..convert.conversion import ConvertOptions, Request
from ..convert.root import finish, prepare


def within(low: int, high: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not low <= int(text) <= high:
            raise argparse.ArgumentTypeError(f"must be from {low} to {high}")
        return int(text)

    return number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    target, add = parser.add_mutually_exclusive_group(required=True), parser.add_argument
    target.add_argument("device", nargs="?", metavar="DEVICE", help="a partition or an image")
    target.add_argument("--root", action="store_true", help="this system's root, at the next boot")
    add("--to", choices=CIPHERS, type=str.lower, default="mystrium", help="default: mystrium")
    add("-n", "--dry-run", action="store_true", help="check, show the plan, and change nothing")
    add("-y", "--yes", action="store_true", help="do not ask whether to go on")
    add("--cancel", action="store_true", help="undo a conversion that has moved no data yet")
    add("-d", "--key-file", action="append", default=[], metavar="FILE", help="for each keyslot")
    add("--drop-keyslots", action="store_true", help="with --yes, give up those without a key")
    add("--backup-dir", type=Path, metavar="DIR", help=f"default: {backups.DEFAULT}")
    add("--sector-size", type=int, choices=(512, 4096), help="default: as now, or the device's")
    add("--pbkdf-memory", type=within(32, 4 << 20), metavar="KIB", help="the most for Argon2")
    add("--pbkdf-force-iterations", type=within(4, 1 << 20), metavar="N", help="skip the timing")
    add("--console", action="store_true", help="with --root: I can type at the boot's console")
    add("--kit", type=Path, metavar="DIR", help="with --root: copy this rescue kit, unasked")


def run(arguments: argparse.Namespace) -> None:
    if arguments.kit and not arguments.root:
        arguments.parser.error("--kit needs --root")
    if arguments.cancel and arguments.dry_run:
        arguments.parser.error(
            "--cancel has no --dry-run; `mystrium status` shows what is prepared"
        )
    process.require_root()
    process.prepare(user := User())
    cost = arguments.pbkdf_memory, arguments.pbkdf_force_iterations
    request = Request(
        ConvertOptions(arguments.to, arguments.sector_size, *cost),
        {name: passphrases.read_key_file(name) for name in arguments.key_file},
        arguments.backup_dir and arguments.backup_dir.absolute(),
        arguments.dry_run,
        arguments.yes,
        arguments.drop_keyslots,
    )
    try:
        if arguments.root and arguments.cancel:
            finish.cancel(user)
        elif arguments.root:
            prepare.run(request, user, arguments.console, arguments.kit)
        else:
            (data_disk.cancel if arguments.cancel else data_disk.run)(
                arguments.device, request, user
            )
    except OSError as error:
        name = arguments.device or "the root"
        text = f"cannot convert {name}: {explain(error)}\nMend that, and run this command again."
        raise Failure(text) from error
    except KeyboardInterrupt as error:
        raise Failure("interrupted: run this command again to go on") from error
