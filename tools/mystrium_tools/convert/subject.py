# SPDX-License-Identifier: GPL-2.0-only
"""What is on the device, and whether it can be converted safely. This only reads."""

from dataclasses import dataclass, field
from pathlib import Path

from ..base import MIB
from ..base.errors import Refusal
from ..luks import conversion, keyslots, luksmeta, reencryption, stamp
from ..luks import header as headers
from ..luks import metadata as md
from ..luks.conversion import State
from ..luks.disk import SECTOR, Disk
from ..luks.metadata import Json
from ..luks.reencryption import Reencryption
from ..system import block
from ..system.block import Device
from . import claim, devices, ext4

PLAIN = "plain"


@dataclass
class Subject:
    device: Device
    state: State
    spelling: str  # of the cipher that it has or, if it is halfway, is getting
    sector_size: int
    data_size: int
    top: Device | None = None  # the user's mapping, while it is open
    slots: list[int] = field(default_factory=list)
    key_size: int = 0
    tokens: list[Json] = field(default_factory=list)
    metadata: Json = field(default_factory=dict)  # of LUKS2
    fingerprint: bytes = b""  # changes with the size, the LUKS header or the superblock

    @property
    def kind(self) -> str:
        return {State.PLAIN: PLAIN, State.LUKS1: "LUKS1"}.get(self.state, "LUKS2")

    @property
    def halfway(self) -> bool:
        return self.state in (State.MOVING, State.HOTZONE, State.WIPING)


def is_stamped(path: Path) -> bool:
    with Disk(path) as disk:
        return stamp.find(disk) is not None


def fingerprint(disk: Disk) -> bytes:
    return disk.size.to_bytes(8) + disk.read(0, min(disk.size, md.BINARY_SIZE))


def examine(device: Device, mounted: bool = False) -> Subject:
    """A file system may be mounted only if we are to look, and convert it later."""
    if device.attribute("ro") == "1":
        raise Refusal(f"{device.path} is read-only")
    with Disk(device.path) as disk:
        before = fingerprint(disk)
    if is_stamped(device.path):
        raise Refusal(f"{device.path} is half changed: run mystrium-convert on it again")
    content = block.probe(device.path)
    is_volume = content.get("TYPE") == "crypto_LUKS"
    subject = _volume(device, mounted) if is_volume else _file_system(device, content, mounted)
    claim.refuse_other_users(device)
    subject.fingerprint = before
    return subject


def _file_system(device: Device, content: dict[str, str], mounted: bool) -> Subject:
    if content.get("TYPE") not in ext4.TYPES or "PTTYPE" in content:
        found = content.get("TYPE") or ("PTTYPE" in content and "a partition table")
        raise Refusal(f"{device.path} has {found or 'nothing known'}, and not LUKS or ext4")
    if device.attribute("dm/uuid").startswith("CRYPT-"):
        raise Refusal(f"{device.path} is an open volume: name the partition below it")
    if not mounted and claim.is_claimed(device):
        raise Refusal(f"{device.path} is in use: unmount it first")
    if (size := device.size - conversion.ROOM) < MIB:
        raise Refusal(f"{device.path} is too small: encrypting takes {conversion.ROOM // MIB} MiB")
    ext4.check_room(device.path, size)
    sector_size = devices.queue_limit(device, "logical_block_size")
    return Subject(device, State.PLAIN, content["TYPE"], sector_size, size)


def _volume(device: Device, mounted: bool) -> Subject:
    with Disk(device.path) as disk, keyslots.volume(disk) as volume:
        data_size = device.size - volume.data_offset()
        if not volume.data_offset() or data_size <= 0:
            raise Refusal(f"{device.path} is a header without its data")
        subject = Subject(device, State.LUKS1, volume.cipher_spec(), SECTOR, data_size)
        subject.slots = volume.slots()
        subject.key_size = volume.key_size(subject.slots[0]) if subject.slots else 0
        if headers.is_luks1(disk):
            subject.tokens = luksmeta.tokens(disk)
        else:
            _read_luks2(subject, headers.load(disk))
    subject.top = _users_mapping(device)
    if subject.spelling.startswith("capi:"):
        raise Refusal("cryptsetup cannot reencrypt from a capi: spelling: copy the data instead")
    if subject.data_size % subject.sector_size:
        raise Refusal(
            f"the size of {device.path} is no multiple of its sectors: see mystrium-check"
        )
    if (top := subject.top) and not (mounted and subject.halfway) and not _can_follow(top, subject):
        raise Refusal(f"{top.mapping} is read-only, or not of the size to convert: close it first")
    return subject


def _read_luks2(subject: Subject, header: headers.Header) -> None:
    metadata = subject.metadata = header.metadata
    subject.state, subject.tokens = conversion.state_of(header), list(metadata["tokens"].values())
    segment = metadata["segments"]["0"]
    if reencryption.is_recorded(metadata):
        job = Reencryption(metadata, subject.device.size)
        segment, subject.data_size = job.new[0], job.size
    elif "integrity" in segment:
        raise Refusal("a volume with integrity tags cannot be reencrypted: copy the data instead")
    elif (
        len(metadata["segments"]) > 1
        or segment["size"] != "dynamic"
        or metadata["config"].get("requirements")
    ):
        raise Refusal("the header has a fixed size, or features that this tool does not know")
    if tail := reencryption.tail(metadata):
        subject.data_size = tail[0] - int(segment["offset"])
    subject.spelling, subject.sector_size = segment["encryption"], segment["sector_size"]


def _can_follow(top: Device, subject: Subject) -> bool:
    """A mapping that covers an encryption's tail could write there while we wipe it."""
    return top.size == subject.data_size and top.attribute("ro") != "1"


def _users_mapping(device: Device) -> Device | None:
    holders = [Device(block.LIVE, path.name) for path in device.sysfs.glob("holders/*")]
    if any(devices.is_temporary(h) or "CRYPT-SUBDEV-" in h.attribute("dm/uuid") for h in holders):
        raise Refusal(
            f"another reencryption, or a killed one, holds {device.path}: let it end, or reboot"
        )
    if len(holders) == 1 and holders[0].attribute("dm/uuid").startswith("CRYPT-"):
        return holders[0]
    if holders or claim.is_claimed(device):
        names = ", ".join(sorted(holder.mapping or holder.name for holder in holders))
        raise Refusal(f"{device.path} is in use by {names or 'another program'}")
    return None
