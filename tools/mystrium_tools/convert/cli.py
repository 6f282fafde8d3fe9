# SPDX-License-Identifier: GPL-2.0-only
"""The command line."""

import argparse
import os
import sys
from collections.abc import Callable
from pathlib import Path

from ..system import CannotTell, block, crypttab, fstab
from ..system.block import Device
from ..system.tree import read_text
from . import CIPHERS, Refusal, backups, claim, devices, passphrases, process
from .backups import Backups
from .job import HALFWAY, Job, Wishes
from .root import finish, prepare
from .subject import PLAIN, is_stamped
from .user import User

BY_CONTENT = ("UUID=", "LABEL=", "/dev/disk/by-uuid/", "/dev/disk/by-label/")
BY_SLOT_OR_TOKEN = ("key-slot", "keyslot", "tpm2-device", "fido2-device", "pkcs11-uri")


def within(low: int, high: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not low <= int(text) <= high:
            raise argparse.ArgumentTypeError(f"must be from {low} to {high}")
        return int(text)

    return number


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="mystrium-convert",
        allow_abbrev=False,
        description="Change a LUKS volume's cipher in place, or encrypt an ext4 file system. "
        "It shows its plan and asks first. After an interruption, run it again.",
    )
    subject, add = parser.add_mutually_exclusive_group(required=True), parser.add_argument
    subject.add_argument("device", nargs="?", metavar="DEVICE", help="a partition or an image")
    subject.add_argument("--root", action="store_true", help="this system's root, at the next boot")
    subject.add_argument("--after-boot", action="store_true", help=argparse.SUPPRESS)
    add("--to", choices=CIPHERS, type=str.lower, default="mystrium", help="default: mystrium")
    add("-n", "--dry-run", action="store_true", help="check, show the plan, and change nothing")
    add("-y", "--yes", action="store_true", help="do not ask whether to go on")
    add("-d", "--key-file", action="append", default=[], metavar="FILE", help="for each keyslot")
    add("--drop-keyslots", action="store_true", help="with --yes, give up those without a key")
    add("--backup-dir", type=Path, metavar="DIR", help=f"default: {backups.DEFAULT}")
    add("--sector-size", type=int, choices=(512, 4096), help="default: as now, or the device's")
    add("--pbkdf-memory", type=within(32, 4 << 20), metavar="KIB", help="the most for Argon2")
    add("--pbkdf-force-iterations", type=within(4, 1 << 20), metavar="N", help="skip the timing")
    add("--console", action="store_true", help="with --root: I can type at the boot's console")
    add("--kit", type=Path, metavar="DIR", help="with --root: copy this rescue kit, unasked")
    options = parser.parse_args()
    if options.kit and not options.root:
        parser.error("--kit needs --root")
    return options


def find_device(name: str) -> Device:
    path = block.find(name if "=" in name and "/" not in name else str(Path(name).absolute()))
    if path and path.is_file():
        size = path.stat().st_size
        loops = claim.loops_on(path).items()
        whole = (Path(loop) for loop, span in loops if span.start == 0 and span.stop >= size)
        if not (loop := next(whole, None)):  # with one, the volume may be open
            return devices.Image(block.LIVE, str(path))
        path = loop
    if not path or not (device := block.at(path)):
        raise Refusal(f"{name} is no block device or image; lsblk lists the devices")
    return device


def check_role(device: Device) -> None:
    """What the running system needs of the device."""
    if device in block.holding(Path("/")) + block.holding(Path("/usr")):
        raise Refusal(f"the system runs from {device.path}: use mystrium-convert --root")
    if device in block.holding(Path("/boot")):
        raise Refusal(f"{device.path} holds /boot, which the boot loader must be able to read")
    for line in read_text(Path("/proc/swaps")).splitlines()[1:]:
        area = Path(fstab.unescape(line.split()[0]))
        if device in (partition.stack() if (partition := block.at(area)) else block.holding(area)):
            raise Refusal(f"{device.path} holds swap, which could deadlock: sudo swapoff {area}")


def check_fstab(device: Device) -> None:
    """A boot must neither wait for the file system, nor have fsck take the volume for it."""
    for mount in fstab.read(Path("/etc/fstab")):
        if block.named(mount.source) != device:
            continue
        if not mount.source.startswith(BY_CONTENT):
            raise Refusal(
                f"line {mount.line} of /etc/fstab would name the volume, and not what is in it.\n"
                f"Change {mount.source} there to UUID={block.probe(device.path).get('UUID')}, "
                "and add the option nofail."
            )
        if not {"nofail", "noauto"} & set(mount.options):
            raise Refusal(
                f"line {mount.line} of /etc/fstab would stop a boot that does not open the volume, "
                "as after a power cut.\nAdd the option nofail there."
            )


def check_crypttab(device: Device) -> None:
    """A boot must not depend on a way in that fails while the volume has two keys."""
    for entry in crypttab.read(Path("/etc/crypttab")):
        option = next(filter(entry.has, BY_SLOT_OR_TOKEN), None)
        if option and not entry.has("nofail", "noauto") and block.named(entry.source) == device:
            raise Refusal(
                f"line {entry.line} of /etc/crypttab has {option}=, which cannot open a "
                "half-converted volume, as after a power cut.\n"
                "Add the option nofail there, or take that one out until the conversion is done."
            )


def convert(job: Job, options: argparse.Namespace) -> None:
    device, user = job.device, job.user
    check_role(device)
    if options.dry_run and is_stamped(device.path):
        return user.say(f"{device.path} is half changed. A real run would finish the conversion.")
    job.backups.check(device)
    if not options.dry_run:
        job.recover()
    subject = job.examine()
    if not job.is_begun(subject):
        if subject.kind == PLAIN:
            check_fstab(device)
        else:
            check_crypttab(device)
        target = job.prepare(subject, ask=not options.dry_run or bool(job.key_files))
        user.say("The plan:", *job.describe(subject, target), backups.DATA_FIRST)
        if subject.kind != PLAIN:
            user.say(HALFWAY)
        if subject.kind == PLAIN and options.device.startswith(BY_CONTENT):
            user.say(f"It loses the name that you gave. After an interruption, give {device.path}.")
        if options.yes and not options.drop_keyslots:
            job.refuse_to_lose_slots(subject, target)
        if options.dry_run:
            return None
        if not options.yes:
            user.confirm()
        job.begin(subject, target)
    elif options.dry_run:
        state = "halfway to" if subject.halfway else "already on"
        return user.say(f"{device.path} is {state} {subject.spelling}.")
    job.finish()
    user.say(f"{device.path} is on {CIPHERS[options.to].spelling}.")
    if not job.is_done(subject) or job.backups.is_outdated(device.path):
        user.say(f"Copy {job.backups.save(device.path)} to a safe place.", backups.LIMITS)
    if subject.kind == PLAIN:
        line = f"data UUID={block.probe(device.path)['UUID']} none luks,nofail"
        user.say(
            "To be asked for it at boot, add a line like this to /etc/crypttab:", f"    {line}"
        )
    return user.say("Before you reboot, run: sudo mystrium-check")


def run(options: argparse.Namespace) -> None:
    if os.geteuid():
        raise Refusal("this needs root: run it with sudo")
    user = User()
    process.prepare(user)
    cost = options.pbkdf_memory, options.pbkdf_force_iterations
    wishes = Wishes(options.to, options.sector_size, *cost)
    key_files = {name: passphrases.read_key_file(name) for name in options.key_file}
    if options.after_boot:
        finish.run(user)
    elif options.root:
        prepare.run(wishes, key_files, user, options)
    else:
        folder = Backups((options.backup_dir or backups.DEFAULT).absolute())
        convert(Job(find_device(options.device), wishes, folder, user, key_files), options)


def main() -> int:
    options = parse_arguments()
    try:
        run(options)
    except (Refusal, CannotTell, OSError) as error:
        print(f"mystrium-convert: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("\nmystrium-convert: interrupted; run it again to go on", file=sys.stderr)
        return 1
    return 0
