# SPDX-License-Identifier: GPL-2.0-or-later
"""Making sure of the root's partition and the boot partition.

A copy of the disk has the same PARTUUIDs, the same UUIDs and, if it is recent, the same plan. So no
stage changes anything while two partitions bear one of the plan's PARTUUIDs. At boot a copy may
also appear before the original does, so the plan records which hardware to wait for.
"""

import time
from pathlib import Path

from ...base.errors import Failure
from ...base.user import User
from ...host import block
from ...host.block import Device
from ...host.hardware import Hardware
from ..volume_state import by_copying
from .plan import Plan

ROOT = Path("/")
WAIT_SECONDS = 180  # about as long as cryptsetup's script waits for its device
QUIET_SECONDS = 5


def running_root() -> Device:
    """The partition with the root, or the one with the volume that the root lies in."""
    stack = block.holding(ROOT)
    if not stack:
        raise Failure(f"the root is {block.mount_of(ROOT).type}, and not on a disk of its own")
    volumes = [
        upper
        for upper in stack
        if upper.attribute("dm/uuid").startswith("CRYPT-") and upper.mapping
    ]
    device = list(volumes[0].stack())[1] if len(volumes) == 1 else stack[0]
    if device.attribute("dm/uuid").startswith("LVM-") and not volumes:
        steps = by_copying(stack[1], "LVM2_member")
        raise Failure(f"the root is on LVM, which cannot be encrypted in place. Move it:{steps}")
    if len(volumes) > 1 or not device.attribute("partition"):
        raise Failure("the root must be a partition, or lie in one LUKS volume that is a partition")
    return device


def partuuid(device: Device) -> str:
    return f"PARTUUID={block.probe(device.path).get('PART_ENTRY_UUID')}"


def unique_name(device: Device) -> str:
    refuse_copies(name := partuuid(device))
    if block.bearers(name) != [device]:
        raise Failure(f"{device} has no PARTUUID, by which the next boot would find it")
    return name


def refuse_copies(*names: str) -> None:
    for name in names:
        if len(found := block.bearers(name)) > 1:
            raise Failure(
                f"{' and '.join(str(device.path) for device in found)} both have {name}, so one "
                "disk is a copy of the other. Nothing is changed while both are attached: unplug "
                "the copy, and reboot"
            )


def confirm_running(plan: Plan) -> Device:
    """Return the root's partition, if the system runs from the two that the plan names."""
    refuse_copies(plan.device, plan.boot_device)
    root, folder = running_root(), Path(plan.boot_folder)
    if block.bearers(plan.device) != [root]:
        raise Failure(
            f"the plan is for {plan.device}, but the system runs from {root.path}, so nothing is "
            "changed. To convert this root instead, run: sudo mystrium convert --root"
        )
    is_mounted = block.mount_of(folder).target == plan.boot_folder
    if not is_mounted or block.holding(folder)[:1] != block.bearers(plan.boot_device):
        raise Failure(
            f"{folder} is not the boot partition of the plan, so nothing is changed: "
            f"have /etc/fstab mount {plan.boot_device} there, and reboot"
        )
    return root


def is_planned(device: Device, planned: Hardware | None) -> bool:
    """A disk with a serial number may have moved to another port. An old plan names no hardware."""
    actual = Hardware.of(device)
    return planned in (None, actual) or bool(planned and planned.serial == actual.serial != "")


def wait_for(name: str, planned: Hardware | None, user: User) -> Device:
    """The partition on the planned hardware or, if that does not appear, the only one there is."""
    for second in range(WAIT_SECONDS + 1):
        found = block.bearers(name)
        exact = [device for device in found if planned in (None, Hardware.of(device))]
        if exact or second == WAIT_SECONDS:
            break
        if second == QUIET_SECONDS:
            user.say(f"Waiting up to {WAIT_SECONDS} seconds for the disk that had {name}.")
        time.sleep(1)
    likely = exact or [device for device in found if is_planned(device, planned)] or found
    if not likely:
        raise Failure(f"no partition has {name}: attach the disk that was prepared")
    if len(likely) > 1:
        refuse_copies(name)
    return likely[0]


def boot_partition(plan: Plan, root: Device, user: User) -> Device:
    beside = [device for device in block.bearers(plan.boot_device) if device.disk == root.disk]
    found = beside[0] if beside else wait_for(plan.boot_device, plan.boot_hardware, user)
    refuse_copies(plan.device, plan.boot_device)
    return found
