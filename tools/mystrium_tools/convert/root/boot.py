# SPDX-License-Identifier: GPL-2.0-only
"""In the initramfs, just before cryptsetup's script."""

import os
import shlex
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...system import CannotTell, block
from ...system.block import Device
from ...system.tree import read_text
from .. import CIPHERS, Refusal, devices, process, redo
from ..backups import Backups
from ..job import Job
from ..subject import PLAIN
from . import console, tables
from . import plan as plans
from .console import Console
from .plan import Plan

MOUNT_POINT = Path("/run/mystrium-convert-boot")
CRYPTTAB, PARAMETERS = Path("/cryptroot/crypttab"), Path("/conf/param.conf")
DEVICE_SECONDS = 180
MODULES = ("dm-crypt", "dm-snapshot", "loop")


def wait_for(source: str) -> Device:
    deadline = time.monotonic() + DEVICE_SECONDS
    while not (device := block.named(source)):
        if time.monotonic() > deadline:
            raise Refusal(f"cannot find {source}")
        time.sleep(1)
    return device


@contextmanager
def boot_partition(plan: Plan) -> Iterator[None]:
    """For as short a time as will do, so that a power cut seldom finds it mounted."""
    MOUNT_POINT.mkdir(exist_ok=True)
    devices.run("mount", "-t", plan.boot_type, wait_for(plan.boot_device).path, MOUNT_POINT)
    try:
        yield
    finally:
        devices.run("umount", MOUNT_POINT)


def convert(plan: Plan, device: Device, user: Console) -> None:
    job = Job(device, plan.wishes, Backups(MOUNT_POINT / plans.FOLDER), user)
    if redo.pending(device.path):
        with boot_partition(plan):
            job.recover()
    if job.is_done(subject := job.examine()):
        return
    user.say("", f"mystrium-convert: the root is moving to {CIPHERS[plan.wishes.to].spelling}.")
    if subject.kind == PLAIN or plan.opens_unasked:
        user.patience = plans.PATIENCE
        user.say(f"With no answer in {plans.PATIENCE // 60} minutes, the system boots as it is.")
    if not job.is_begun(subject):
        goal = job.prepare(subject)
        job.refuse_to_lose_slots(subject, goal)
        with boot_partition(plan):
            job.begin(subject, goal)
    job.finish()
    user.say("The root is converted. Unlock it now, as at every boot from here on.")


def hand_over(plan: Plan, device: Device) -> None:
    """Have the rest of the initramfs open a root that its files still take for unencrypted."""
    content = block.probe(device.path)
    if plan.was_plain and content.get("TYPE") == "crypto_LUKS":
        CRYPTTAB.parent.mkdir(exist_ok=True)
        table = tables.crypttab_with(read_text(CRYPTTAB), plan.mapping, content["UUID"])
        CRYPTTAB.write_bytes(os.fsencode(table))
        with PARAMETERS.open("a") as parameters:
            parameters.write(f"ROOT={shlex.quote(f'/dev/mapper/{plan.mapping}')}\n")
    CRYPTTAB.touch()  # cryptroot-unlock takes an old one for a sign that it is too early


def main() -> int:
    user, plan = Console(), plans.load()
    process.prepare(user)
    if shutil.which("plymouth"):  # its picture would hide all that we say
        subprocess.run(["plymouth", "quit"])
    try:
        device = wait_for(plan.device)
        try:
            # Nothing here makes the nodes whose opening would load them.
            devices.run("modprobe", "-qa", *MODULES, good=(0, 1))
            convert(plan, device, user)
        finally:
            hand_over(plan, device)
    except (Refusal, CannotTell, OSError) as error:
        user.say(f"mystrium-convert: {error}")
        return 1
    finally:
        console.DONE.touch()
    return 0
