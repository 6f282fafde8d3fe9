# SPDX-License-Identifier: GPL-2.0-or-later
"""Add, list and remove the keys that unlock a volume without a keyboard.

The passphrase always stays, as the way in when the stick or the server is absent.
"""

import argparse
import json
from dataclasses import asdict

from .. import keys
from ..base import process
from ..base.errors import Failure
from ..base.user import User
from ..convert import data_disk
from ..convert.key_change import KeyChange
from ..convert.passphrases import read_key_files
from ..convert.request import Outcome
from ..convert.root import disks
from ..host import block
from ..host.system import System
from ..luks import info
from . import add_key_files


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    texts = {"add": "add a key", "list": "show each way in", "remove": "remove keys of one kind"}
    add, _, remove = parsers = [actions.add_parser(n, help=t) for n, t in texts.items()]
    sources = keys.by_name(System())
    for action in add, remove:
        action.add_argument("kind", type=str.lower, choices=sources)
    forms = (f"{name}: {source.where_help}" for name, source in sources.items())
    add.add_argument("where", metavar="WHERE", help="\n".join(forms))
    add_key_files(add, "a passphrase of the volume, instead of being asked")
    remove.add_argument(
        "which", nargs="?", default="", metavar="TEXT", help="only those listed with it"
    )
    remove.add_argument("--console", action="store_true", help="I can type at the boot's console")
    for action in parsers:
        action.add_argument("--volume", metavar="DEVICE", help="default: the root's partition")
        action.add_argument("--json", action="store_true", help="print the result as JSON")


def run(arguments: argparse.Namespace) -> None:
    process.require_root()
    device = data_disk.find_device(arguments.volume) if arguments.volume else disks.running_root()
    if block.probe(device.path).get("TYPE") != "crypto_LUKS":
        raise Failure(
            f"{device} is no LUKS volume; mystrium convert --unlock encrypts and adds keys"
        )
    change = KeyChange(
        device, user := User(arguments.json), read_key_files(vars(arguments).get("key_file", []))
    )
    if arguments.action == "list":
        return show(change, arguments.json)
    process.prepare(user)
    if arguments.action == "add":
        has_changed = change.add([(arguments.kind, arguments.where)])
    else:
        has_changed = change.remove(arguments.kind, arguments.which, arguments.console)
    if not has_changed:
        user.say(
            f"{device} has {'that key already' if arguments.action == 'add' else 'no such key'}."
        )
    return print(json.dumps(asdict(Outcome(has_changed)))) if arguments.json else None


def show(change: KeyChange, as_json: bool) -> None:
    volume, rows = change.volume(), list[dict[str, str | int | None]]()
    enrolled = keys.enrolled(System(), volume)
    for slot in info.read(change.device.path).slots:
        owners = [token for token in volume.tokens if str(slot) in token["keyslots"]]
        if not any(token in owners for _, token in enrolled):
            text = f"of a {owners[0]['type']} token" if owners else "a passphrase or a key file"
            rows.append(
                {"kind": "other" if owners else "passphrase", "keyslot": slot, "text": text}
            )
    for source, token in enrolled:
        number = next(map(int, token.get("keyslots", ())), None)
        kind = source.name if source.is_own_kind(token) else "other"
        rows.append({"kind": kind, "keyslot": number, "text": source.describe(token)})
    if as_json:
        print(json.dumps({"keys": rows}, indent=1))
        return
    print("KIND        KEYSLOT  KEY")
    for row in rows:
        print(
            f"{row['kind']:11} {'-' if row['keyslot'] is None else row['keyslot']:<8} {row['text']}"
        )
