# SPDX-License-Identifier: GPL-2.0-or-later
"""For the packages' scripts and units; not an interface."""

import argparse
import json
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from .. import clearing, keys
from ..base import files, process
from ..base.findings import FAIL, UNKNOWN, Finding, has
from ..base.user import User
from ..convert.root import finish
from ..convert.root import plan as plans
from ..dkms import boot_images, switches
from ..host.block import LIVE, Device
from ..host.system import System
from ..image import settings as image_settings
from ..verdict import standby, volumes

MOTD = Path("/run/motd.d/mystrium")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    hooks = parser.add_subparsers(dest="hook", required=True)
    hooks.add_parser("finish-conversion")
    hooks.add_parser("announce-standby")
    hooks.add_parser("clear-once-mounted").add_argument("mapping")
    hooks.add_parser("arm-image").add_argument("tokens", type=Path)
    hooks.add_parser("needs-network").add_argument("names", nargs="*")
    hooks.add_parser("refuse-removal").add_argument("forced")
    for name in ("rebuild-images", "verify-images"):
        hooks.add_parser(name).add_argument("release")
    left_out = hooks.add_parser("left-out")
    left_out.add_argument("file", type=Path)
    left_out.add_argument("settings", nargs="*")


def run(options: argparse.Namespace) -> int:
    if options.hook == "finish-conversion":
        process.prepare(user := User())
        finish.run(user)
        return 0
    if options.hook == "clear-once-mounted":
        process.unwind_on_signals()
        with suppress(KeyboardInterrupt):  # systemd stops us, and the next start goes on
            clearing.run_once_mounted(Device(LIVE, options.mapping), User())
        return 0
    if options.hook == "arm-image":
        image_settings.arm(json.loads(options.tokens.read_bytes()), User())
        return 0
    if options.hook == "needs-network":
        return not needs_network(System(), options.names)
    if options.hook == "announce-standby":
        return announce_standby()
    if options.hook == "refuse-removal":
        return refuse_removal(System(), options.forced)
    if options.hook == "left-out":
        return print_left_out(options.file, options.settings)
    step = boot_images.rebuild if options.hook == "rebuild-images" else boot_images.verify
    return warn(step(System(), options.release))


def warn(findings: Iterable[Finding]) -> int:
    for found in (findings := list(findings)):
        print(f"mystrium: WARNING: {found.text}", *found.fixes, sep="\n    ", file=sys.stderr)
    return has(FAIL, findings)


def needs_network(system: System, names: list[str]) -> bool:
    """For an image that opens these volumes, or converts the root."""
    early = (volume for volume in volumes.survey(system).volumes if volume.name in names)
    for_keys = any(keys.need_network(system, volume.unlocking(volume.entry)) for volume in early)
    return for_keys or (plans.PATH.exists() and plans.load().needs_network)


def announce_standby() -> int:
    if notice := standby.notice(System()):
        print(text := "\n".join(notice.lines))
        MOTD.parent.mkdir(exist_ok=True)
        files.replace(MOTD, os.fsencode(f"\n{text}\n\n"), 0o644)
    return 0


def refuse_removal(system: System, forced: str) -> int:
    """forced is the command that goes on all the same."""
    survey = volumes.survey(system)
    reasons = [f"{volume.name}, on {volume.place}, needs it" for volume in survey.ours]
    reasons += (f"cannot tell: {f.text}" for f in survey.findings if f.level == UNKNOWN)
    reasons += (f"cannot tell: {name} is not attached" for name in survey.absent)
    is_forced = os.environ.get("MYSTRIUM_FORCE") == "1"
    if reasons:
        verdict = "WARNING: removing Mystrium, though" if is_forced else "Mystrium stays, since"
        print(f"mystrium: {verdict} a disk may not open without it:", file=sys.stderr)
        print(*(f"    {reason}" for reason in reasons), sep="\n", file=sys.stderr)
    if reasons and not is_forced:
        advice = "First move each to another cipher: sudo mystrium convert --to adiantum DEVICE"
        print(f"{advice}\nTo remove it all the same: {forced}", file=sys.stderr)
    return bool(reasons) and not is_forced


def print_left_out(file: Path, settings: list[str]) -> int:
    """With DESTDIR, the files are for another system than this one."""
    left_out = switches.left_out(file, settings)
    if left_out and not os.environ.get("DESTDIR"):
        survey = volumes.survey(System())
        warn(found for found in survey.findings if found.level == UNKNOWN)
        for switch in left_out:
            switches.refuse_if_needed(switch, survey.ours)
    sys.stdout.writelines(f"{switch}=n\n" for switch in left_out)
    return 0
