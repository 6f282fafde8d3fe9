# SPDX-License-Identifier: GPL-2.0-or-later
"""What sysfs knows of the hardware: which physical disk a partition is on, and its drivers."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..base.errors import CannotTell
from .block import Device
from .tree import read_text

SERIAL_FILES = ("device/cid", "device/wwid", "wwid", "serial")  # SD and eMMC, SCSI, NVMe, virtio
# From such a part of a sysfs path on, the numbers depend on the order of probing.
NUMBERED_BY_PROBING = re.compile(r"/(mmc_host|host\d+|ata\d+|nvme[^/]*|virtio\d+|block)/.*")
USB_BUS = re.compile(r"(?<=/usb)\d+|(?<=/)\d+(?=-\d)")


@dataclass(frozen=True)
class Hardware:
    """A copy of a disk differs from it in nothing else."""

    serial: str  # may be empty; a card in a USB reader has the reader's
    port: str  # where it is plugged in

    @classmethod
    def of(cls, partition: Device) -> "Hardware":
        disk = partition.sysfs.resolve().parent
        usb = [folder / "serial" for folder in disk.parents if (folder / "idVendor").exists()]
        serials = map(_serial, [*(disk / name for name in SERIAL_FILES), *usb[:1]])
        path = f"/{disk.relative_to(partition.machine)}"
        port = USB_BUS.sub("", NUMBERED_BY_PROBING.sub("", path))
        return cls(" ".join(filter(None, serials)), port)


def _serial(path: Path) -> str:
    with suppress(CannotTell):  # a SCSI disk without a WWID fails the read
        return " ".join(read_text(path).split())
    return ""


def modules(device: Path) -> list[str]:
    """Those that drive a device of sysfs, and the buses that it is on."""
    links = (folder / "driver/module" for folder in (device.resolve(), *device.resolve().parents))
    return [link.resolve().name for link in links if link.exists()]


def cabled_interfaces(machine: Path) -> list[Path]:
    """The devices of the network interfaces that have a cable in them now."""
    return [
        device
        for device in sorted(machine.glob("sys/class/net/*/device"))
        if not (device.parent / "phy80211").exists()
        and read_text(device.parent / "operstate").strip() != "down"
    ]


def wired_modules(machine: Path) -> list[str]:
    return [name for device in cabled_interfaces(machine) for name in modules(device)]
