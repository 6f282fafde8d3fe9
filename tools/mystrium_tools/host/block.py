# SPDX-License-Identifier: GPL-2.0-or-later
"""Block devices, and what rests on what."""

import errno
import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ..base import programs
from ..base.errors import CannotTell
from . import fstab
from .tree import inside, read_text

LIVE = Path("/")
GOING_AWAY = (errno.EINVAL, errno.ENODEV)  # from the device mapper, and from sysfs itself
TAGS = ("UUID", "LABEL", "PARTUUID", "PARTLABEL")


@dataclass(frozen=True)
class Device:
    machine: Path  # where /dev and /sys are
    name: str  # the kernel's, such as sda2 or dm-0
    given_name: str = field(default="", compare=False)  # the user's, for messages

    def __str__(self) -> str:
        return self.given_name or str(self.path)

    @property
    def path(self) -> Path:
        return self.machine / "dev" / self.name.replace("!", "/")

    @property
    def sysfs(self) -> Path:
        return self.machine / "sys/class/block" / self.name

    def attribute(self, name: str) -> str:
        """Empty if there is none, as when the device is just being removed."""
        try:
            return read_text(self.sysfs / name).strip()
        except CannotTell as error:
            if getattr(error.__cause__, "errno", None) in GOING_AWAY:
                return ""
            raise

    @property
    def mapping(self) -> str:
        """Its name in /dev/mapper, if it has one."""
        return self.attribute("dm/name")

    @property
    def size(self) -> int:
        return int(self.attribute("size") or 0) * 512

    def queue_limit(self, name: str) -> int:
        """A block size, where a partition has its disk's. An image file counts as 512."""
        return int(self.attribute(f"queue/{name}") or self.attribute(f"../queue/{name}") or 512)

    @property
    def disk(self) -> "Device":
        """The one that it is a partition of, or else itself."""
        is_partition = (self.sysfs / "partition").exists()
        return Device(self.machine, self.sysfs.resolve().parent.name) if is_partition else self

    def stack(self) -> Iterator["Device"]:
        """This device, and then all that it rests on."""
        yield self
        if self.disk != self:
            yield from self.disk.stack()
        for below in self.sysfs.glob("slaves/*"):
            yield from Device(self.machine, below.name).stack()

    def above(self) -> Iterator["Device"]:
        """All that rests on it, each before what rests on that in turn."""
        for holder in sorted(self.sysfs.glob("holders/*")):
            yield Device(self.machine, holder.name)
            yield from Device(self.machine, holder.name).above()


@dataclass(frozen=True)
class ImageFile(Device):
    """A file in the place of a device. Its name is its path, and it has no attributes."""

    @property
    def path(self) -> Path:
        return Path(self.name)

    @property
    def sysfs(self) -> Path:
        return Path(os.devnull)

    @property
    def size(self) -> int:
        return self.path.stat().st_size // 512 * 512


def devices(machine: Path = LIVE) -> list[Device]:
    return [Device(machine, path.name) for path in sorted(machine.glob("sys/class/block/*"))]


def mappings(machine: Path = LIVE) -> list[Device]:
    return [device for device in devices(machine) if device.name.startswith("dm-")]


def readable(machine: Path = LIVE) -> list[Device]:
    """The devices that hold something. A read through a suspended mapping would never end."""
    return [
        device
        for device in devices(machine)
        if device.size and all(layer.attribute("dm/suspended") != "1" for layer in device.stack())
    ]


def by_number(number: int, machine: Path = LIVE) -> Device | None:
    link = machine / f"sys/dev/block/{os.major(number)}:{os.minor(number)}"
    return Device(machine, link.resolve().name) if link.exists() else None


def at(path: Path, machine: Path = LIVE) -> Device | None:
    """The device that a file of /dev stands for."""
    if path.exists() and stat.S_ISBLK((status := path.stat()).st_mode):
        return by_number(status.st_rdev, machine)
    return Device(machine, path.name) if path.parent == machine / "dev" else None


def find(source: str, root: Path = LIVE, machine: Path = LIVE) -> Path | None:
    """The file that a field of crypttab or fstab names. Letter case counts, as it does at boot."""
    tag, _, value = source.partition("=")
    if tag in TAGS:
        value = value[1:-1] if value[:1] in ("'", '"') and value[:1] == value[-1:] else value
        link = value.replace(" ", r"\x20").replace("/", r"\x2f")
        path = inside(machine, f"/dev/disk/by-{tag.lower()}/{link}")
        if not path.exists() and machine == LIVE:  # there may be no udev
            path = Path(blkid("-l", "-odevice", "-t", f'{tag}="{value}"').strip() or path)
    elif source.startswith("/") and "\0" not in source:
        path = inside(machine if source.startswith("/dev/") else root, source)
    else:
        return None
    return path if os.path.exists(path) and not path.is_dir() else None  # noqa: PTH110 (never raises)


def named(source: str, root: Path = LIVE, machine: Path = LIVE) -> Device | None:
    path = find(source, root, machine)
    return at(path, machine) if path else None


def members(device: Device) -> list[Device]:
    """The devices of the file system that is on this one. Only btrfs has several."""
    for folder in device.machine.glob("sys/fs/btrfs/*/devices"):
        if (folder / device.name).exists():
            return [Device(device.machine, member.name) for member in folder.iterdir()]
    return [device]


def mount_of(path: Path) -> fstab.Mount:
    """The mount that a path of the running system lies in, or would."""
    mounts, path = fstab.read(LIVE / "proc/mounts"), path.resolve()
    return next(mount for place in (path, *path.parents) if (mount := fstab.at(mounts, place)))


def holding(path: Path) -> list[Device]:
    """All the devices below a path of the running system."""
    mount = mount_of(path)
    top = by_number(Path(mount.target).stat().st_dev) or named(mount.source)
    return [device for member in members(top) for device in member.stack()] if top else []


def bearers(tag: str) -> list[Device]:
    """Every device with this TAG=VALUE. /dev/disk has a link to only one, and a copy has it too."""
    found = (at(Path(path)) for path in blkid("-odevice", "-c/dev/null", "-t", tag).split())
    return sorted({device for device in found if device}, key=lambda device: device.name)


def probe(path: Path, offset: int = 0) -> dict[str, str]:
    """What blkid finds there now. Nothing, if it finds several signatures."""
    lines = blkid("-p", "-oexport", *[f"-O{offset}"] * bool(offset), str(path)).splitlines()
    return dict(line.split("=", 1) for line in lines if "=" in line)


def blkid(*arguments: str) -> str:
    """Its status is 2 if it finds nothing, and 8 if it finds several signatures."""
    return programs.run("blkid", *arguments, good=(0, 2, 8))
