# SPDX-License-Identifier: GPL-2.0-or-later
"""Encrypt an ext4 or the root in place, change its cipher or key, or decrypt it.

It shows its plan and asks first. After an interruption, run it again.
"""

import argparse
import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from .. import keys
from ..base import process
from ..base.errors import Failure, explain
from ..base.user import User
from ..ciphers import TARGETS
from ..convert import backups, data_disk, passphrases
from ..convert.request import ConvertOptions, Outcome, Request
from ..convert.root import finish, prepare
from ..host.system import System
from . import add_key_files


def within(low: int, high: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not low <= int(text) <= high:
            raise argparse.ArgumentTypeError(f"must be from {low} to {high}")
        return int(text)

    return number


def unlock(text: str) -> tuple[str, str]:
    name, _, where = text.partition("=")
    if name.lower() not in (names := keys.by_name(System())) or not where:
        raise argparse.ArgumentTypeError(f"write {' or '.join(f'{n}=WHERE' for n in names)}")
    return name.lower(), where


def add_new_volume_arguments(parser: argparse.ArgumentParser) -> None:
    add, text = parser.add_argument, "as `mystrium key add KIND WHERE`"
    add("--unlock", type=unlock, action="append", default=[], metavar="KIND=WHERE", help=text)
    add("--no-discard", action="store_true", help="do not let TRIM through the new volume")
    add("--pbkdf-memory", type=within(32, 4 << 20), metavar="KIB", help="the most for Argon2")
    add("--pbkdf-force-iterations", type=within(4, 1 << 20), metavar="N", help="skip the timing")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    target, add = parser.add_mutually_exclusive_group(required=True), parser.add_argument
    target.add_argument("device", nargs="?", metavar="DEVICE", help="a partition or an image")
    target.add_argument("--root", action="store_true", help="this system's root, at the next boot")
    add("--to", choices=TARGETS, type=str.lower, help="default: mystrium; none decrypts")
    add("--rekey", action="store_true", help="give it a new key, even if its cipher stays")
    add("--whole", action="store_true", help="move free space too, and leave nothing for later")
    add("-n", "--dry-run", action="store_true", help="check, show the plan, and change nothing")
    add("-y", "--yes", action="store_true", help="do not ask whether to go on")
    add("--json", action="store_true", help="print only whether anything changed, as JSON")
    add("--cancel", action="store_true", help="undo a conversion that has moved no data yet")
    add_key_files(parser, "for each keyslot")
    add("--drop-keyslots", action="store_true", help="with --yes, give up those without a key")
    add("--backup-dir", type=Path, metavar="DIR", help=f"default: {backups.DEFAULT}")
    add("--sector-size", type=int, choices=(512, 4096), help="default: as now, or the device's")
    add_new_volume_arguments(parser)
    add("--console", action="store_true", help="with --root: I can type at the boot's console")
    add("--kit", type=Path, metavar="DIR", help="with --root: copy this rescue kit, unasked")


def run(arguments: argparse.Namespace) -> None:
    refuse = arguments.parser.error
    if arguments.kit and not arguments.root:
        refuse("--kit needs --root")
    if arguments.cancel and arguments.dry_run:
        refuse("--cancel has no --dry-run; `mystrium status` shows what is prepared")
    if arguments.to == "none" and (arguments.rekey or arguments.unlock or arguments.sector_size):
        refuse("--to none goes with none of --rekey, --unlock and --sector-size")
    process.require_root()
    process.prepare(user := User(arguments.json))
    to = arguments.to or ("" if arguments.rekey else "mystrium")
    cost = arguments.pbkdf_memory, arguments.pbkdf_force_iterations
    request = Request(
        ConvertOptions(to, arguments.sector_size, *cost, moves_all=arguments.whole),
        passphrases.read_key_files(arguments.key_file),
        arguments.backup_dir and arguments.backup_dir.absolute(),
        is_dry_run=arguments.dry_run,
        is_confirmed=arguments.yes,
        may_drop_keyslots=arguments.drop_keyslots,
        wants_new_key=arguments.rekey,
        allows_discards=not arguments.no_discard,
        unlocks=arguments.unlock,
    )
    try:
        outcome = _carry_out(arguments, request, user)
    except OSError as error:
        name = arguments.device or "the root"
        text = f"cannot convert {name}: {explain(error)}\nMend that, and run this command again."
        raise Failure(text) from error
    except KeyboardInterrupt as error:
        raise Failure("interrupted: run this command again to go on") from error
    if arguments.json:
        print(json.dumps(asdict(outcome)))


def _carry_out(arguments: argparse.Namespace, request: Request, user: User) -> Outcome:
    if not arguments.root:
        action = data_disk.cancel if arguments.cancel else data_disk.run
        return action(arguments.device, request, user)
    if arguments.cancel:
        return finish.cancel(user)
    return prepare.run(request, user, arguments.console, arguments.kit)
