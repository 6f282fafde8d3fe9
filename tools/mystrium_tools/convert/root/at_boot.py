# SPDX-License-Identifier: GPL-2.0-or-later
"""In the initramfs, just before cryptsetup's script: one attempt at the conversion.

The script convert-boot holds the boot, and starts this again, until handover.py lets it go on.
"""

import hashlib
import os
import re
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ... import keys
from ...base import log, process, programs
from ...base.errors import Failure, explain
from ...host import block
from ...host.block import Device
from ...host.system import System
from ...luks.disk import DiskError
from ...luks.metadata import Json
from .. import ext4
from ..backups import Backups
from ..conversion import Conversion
from ..request import refuse_to_lose
from ..volume_state import PLAIN, is_stamped
from . import dialogue, disks, first_boot, handover
from . import plan as plans
from .dialogue import Console
from .plan import Plan

MOUNT_POINT = Path("/run/mystrium-convert-boot")
RETRIED = dialogue.SHARED / "retried"  # after a disk error
LOCKS = Path("/run/cryptsetup")
MODULES = ("dm-crypt", "dm-snapshot", "loop")
FETCH_SECONDS = 90


@contextmanager
def boot_partition(plan: Plan, root: Device, user: Console) -> Iterator[None]:
    """For as short a time as will do, so that a power cut seldom finds it mounted."""
    partition = disks.boot_partition(plan, root, user)
    MOUNT_POINT.mkdir(exist_ok=True)
    programs.run("mount", "-t", plan.boot_type, partition.path, MOUNT_POINT)
    try:
        yield
    finally:
        programs.run("umount", MOUNT_POINT)


def fetch_patiently(tokens: list[Json]) -> list[bytes]:
    """A stick takes seconds to appear, and the network longer."""
    deadline = time.monotonic() + FETCH_SECONDS * bool(keys.fetchable(System(), tokens))
    while not (found := keys.fetch(tokens)) and time.monotonic() < deadline:
        time.sleep(2)
    return found


def prepared_header(plan: Plan, device: Device, user: Console) -> bytes:
    with boot_partition(plan, device, user):
        image = (MOUNT_POINT / plan.prepared_header).read_bytes()
    if hashlib.sha256(image).hexdigest() != plan.header_digest:
        raise Failure(f"{plan.prepared_header} on the boot partition is damaged: prepare again")
    return image


def convert(plan: Plan, device: Device, user: Console) -> None:
    disks.refuse_copies(plan.device, plan.boot_device)
    backups = Backups(MOUNT_POINT / plans.FOLDER)
    conversion = Conversion(device, plan.options, backups, user, fetch=fetch_patiently)
    if is_stamped(device.path):
        with handover.writing(device), boot_partition(plan, device, user):
            conversion.recover()
    else:
        conversion.recover()  # only removes the mappings of a killed attempt
    if conversion.is_done(current := conversion.examine()):
        return
    # One that is begun is finished even on other hardware: a failing card gets copied.
    if not conversion.is_begun(current) and not disks.is_planned(device, plan.hardware):
        raise Failure(
            f"{device} is not on the disk that was prepared, and may be a copy of it, so it "
            "stays as it is. To convert it, run sudo mystrium convert --root once it has booted"
        )
    user.say("", f"mystrium-convert: the root is {_purpose(plan, conversion)}.")
    if current.kind == PLAIN or (plan.opens_unasked and not handover.obstacle(plan, device)):
        user.patience = plans.PATIENCE
        user.say(f"With no answer in {plans.PATIENCE // 60} minutes, the system boots as it is.")
    if not conversion.is_begun(current):
        if plan.header_digest:
            conversion.prepared = prepared_header(plan, device, user)
        if plan.image_disk_id:
            first_boot.unseal(conversion)
        target = conversion.prepare(current)
        refuse_to_lose(conversion.lost_slots(current, target))
        with boot_partition(plan, device, user), handover.writing(device):
            conversion.begin(current, target)
    with handover.writing(device):
        conversion.finish()
    how = "" if plan.decrypts or plan.opens_unasked else " Unlock it now, as at every later boot."
    user.say(f"The root is converted.{how}")


def _purpose(plan: Plan, conversion: Conversion) -> str:
    if plan.decrypts:
        return "being decrypted"
    return "getting a new key" if plan.options.old_key else f"moving to {conversion.cipher.spec}"


def boots_another_root(plan: Plan) -> bool:
    """A clone with new PARTUUIDs has the plan too, and the original may be attached to it."""
    root = os.environ.get("ROOT", "").lower()
    return bool(re.fullmatch("partuuid=[-0-9a-f]+", root)) and root != plan.device.lower()


def refuse_unsound_clone(name: str, plan: Plan, user: Console) -> None:
    """A root that was copied halfway to another partition must not reach fsck either."""
    device = disks.wait_for(name, None, user)
    if is_stamped(device.path) or block.probe(device.path).get("TYPE") not in ext4.TYPES:
        why = f"{device} is not a plain file system, and may be a half-converted copy"
        dialogue.HOLD.write_text(f"{why}.\n")
        raise Failure(f"{why}: it is converted only as {plan.device}, so copy the whole disk")


@contextmanager
def reporting(user: Console) -> Iterator[None]:
    try:
        yield
    except DiskError as error:  # its notes are for someone at a shell
        user.say(f"mystrium-convert: {error.args[0]}")
    except (Failure, OSError) as error:
        user.say(f"mystrium-convert: {explain(error)}")
    except KeyboardInterrupt:
        user.say("mystrium-convert: interrupted")
    except Exception:
        user.say("mystrium-convert: please report this bug:", traceback.format_exc())


def attempt(user: Console) -> None:
    plan = plans.load()
    if plan.was_plain and boots_another_root(plan):
        refuse_unsound_clone(os.environ["ROOT"], plan, user)
        user.say(f"mystrium-convert: this boot's root is not {plan.device}, so nothing is changed.")
        dialogue.DONE.touch()
        return
    device = disks.wait_for(plan.device, plan.hardware, user)
    with reporting(user):
        if MOUNT_POINT.is_mount():  # an attempt was killed
            programs.run("umount", MOUNT_POINT)
        LOCKS.mkdir(mode=0o700, exist_ok=True)
        # The initramfs has no static device nodes, so these modules do not autoload.
        programs.run("modprobe", "-qa", *MODULES, good=(0, 1))
        try:
            convert(plan, device, user)
        except DiskError as error:
            # The core may have led the root back to a sound ext4, which would call the job off.
            if dialogue.HOLD.exists() and not RETRIED.exists():
                RETRIED.touch()
                user.say(f"mystrium-convert: {error.args[0]}")
                return
            raise
        finally:  # even on a kernel that cannot convert
            if plan.image_disk_id and not dialogue.HOLD.exists():
                first_boot.claim_card(plan, device)
    handover.release(plan, device)


def main() -> int:
    user = Console()
    log.start()
    log.keep_in(dialogue.LOG)
    process.prepare(user)
    with reporting(user):
        attempt(user)
    return 0 if dialogue.DONE.exists() else 1
