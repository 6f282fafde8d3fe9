# SPDX-License-Identifier: GPL-2.0-only
"""What is on the device, and whether it can be converted safely."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from ..system import block
from ..system.block import Device
from . import Refusal, devices, ext4, header, library, start
from .library import Reencryption, Volume

PLAIN = "plain"
# Their block size is the smallest write that they make.
FILE_SYSTEMS = (*ext4.TYPES, "btrfs", "f2fs", "xfs")


@dataclass
class Subject:
    device: Device
    kind: str  # PLAIN, LUKS1 or LUKS2
    spelling: str  # of the cipher that it has or, if it is halfway, is getting
    sector_size: int
    data_size: int
    halfway: bool = False
    top: Device | None = None  # the user's mapping, while it is open
    slots: list[int] = field(default_factory=list)
    metadata: header.Json = field(default_factory=dict)  # of LUKS2

    @contextmanager
    def opened(self, passphrase: bytes) -> Iterator[Device]:
        """For reading only."""
        flags = library.ACTIVATE_READONLY | library.ACTIVATE_PRIVATE
        with Volume(self.device.path).load() as volume:
            volume.activate(name := devices.new_name(), passphrase, flags)
        try:
            yield devices.mapping(name)
        finally:
            devices.sweep(self.device)

    def takes_large_sectors(self, passphrase: bytes | None) -> bool | None:
        """None if that takes a passphrase. Opening the volume also proves that it does open."""
        if self.kind == PLAIN or self.top:
            content = block.probe((self.top or self.device).path)
        elif passphrase is None:
            return None
        else:
            with self.opened(passphrase) as inside:
                content = block.probe(inside.path)
        return (
            self.data_size % 4096 == 0
            and content.get("TYPE") in FILE_SYSTEMS
            and "PTTYPE" not in content
            and int(content.get("BLOCK_SIZE", 0)) >= 4096
        )


def examine(device: Device, mounted: bool = False) -> Subject:
    """A file system may be mounted only if we are to look, and convert it later."""
    if device.attribute("ro") == "1":
        raise Refusal(f"{device.path} is read-only")
    content = block.probe(device.path)
    if content.get("TYPE") == "crypto_LUKS":
        return _volume(device, mounted)
    if content.get("TYPE") not in ext4.TYPES or "PTTYPE" in content:
        found = content.get("TYPE") or ("PTTYPE" in content and "a partition table")
        raise Refusal(f"{device.path} has {found or 'nothing known'}, and not LUKS or ext4")
    if device.attribute("dm/uuid").startswith("CRYPT-"):
        raise Refusal(f"{device.path} is an open volume: name the partition below it")
    if not mounted and devices.is_claimed(device):
        raise Refusal(f"{device.path} is in use: unmount it first")
    ext4.check_room(device.path, device.size - start.ROOM)
    block_size = int(device.attribute("queue/logical_block_size") or 0) or 512
    block_size = int(device.attribute("../queue/logical_block_size") or block_size)
    return Subject(device, PLAIN, content["TYPE"], block_size, device.size)


def _volume(device: Device, mounted: bool) -> Subject:
    with Volume(device.path).load() as volume:
        subject = Subject(
            device,
            volume.text("type"),
            f"{volume.text('cipher')}-{volume.text('cipher_mode')}",
            volume.sector_size(),
            device.size - volume.data_offset(),
            volume.reencryption() is not Reencryption.NONE,
            _users_mapping(device),
            volume.slots(),
        )
        if not volume.data_offset() or subject.data_size <= 0:
            raise Refusal(f"{device.path} is a header without its data")
    if subject.kind == "LUKS2":
        subject.metadata = header.read(device.path)
        if subject.halfway:
            _check_halfway(subject, mounted)
        else:
            _check_at_rest(subject)
    if subject.spelling.startswith("capi:"):
        raise Refusal("cryptsetup cannot reencrypt from a capi: spelling: copy the data instead")
    if subject.data_size % subject.sector_size:
        raise Refusal(
            f"the size of {device.path} is no multiple of its sectors: see mystrium-check"
        )
    if (top := subject.top) and (top.size != subject.data_size or top.attribute("ro") == "1"):
        raise Refusal(f"{top.mapping} is read-only, or not as large as the volume: close it first")
    return subject


def _check_at_rest(subject: Subject) -> None:
    first, *others = header.data_segments(subject.metadata)
    if "integrity" in first:
        raise Refusal("a volume with integrity tags cannot be reencrypted: copy the data instead")
    if others or first["size"] != "dynamic" or subject.metadata["config"].get("requirements"):
        raise Refusal("the header has a fixed size, or features that this tool does not know")


def _check_halfway(subject: Subject, mounted: bool) -> None:
    subject.spelling = header.segment(subject.metadata, "backup-final").get("encryption", "none")
    (state,) = (slot for slot in subject.metadata["keyslots"].values() if "direction" in slot)
    if (
        subject.top
        and not mounted
        and (state["mode"], state["direction"]) != ("reencrypt", "forward")
    ):
        raise Refusal(f"close {subject.top.mapping} first: this conversion cannot go on while open")


def _users_mapping(device: Device) -> Device | None:
    """The first above the device that is none of the temporary ones."""

    def users(below: Device) -> set[Device]:
        holders = (Device(block.LIVE, path.name) for path in below.sysfs.glob("holders/*"))
        return {u for h in holders for u in (users(h) if devices.is_temporary(h) else {h})}

    found = users(device)
    if len(found) == 1 and (top := next(iter(found))).attribute("dm/uuid").startswith("CRYPT-"):
        return top
    if found or (not any(device.above()) and devices.is_claimed(device)):
        names = ", ".join(sorted(user.mapping or user.name for user in found))
        raise Refusal(f"{device.path} is in use by {names or 'another program'}")
    return None
