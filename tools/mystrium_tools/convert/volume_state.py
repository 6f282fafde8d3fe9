# SPDX-License-Identifier: GPL-2.0-or-later
"""What is on the device, and whether it can be converted safely. This only reads."""

from dataclasses import dataclass, field
from pathlib import Path

from ..base import MIB
from ..base.errors import Failure
from ..ciphers import MYSTRIUM, NONE
from ..host import block, mapper
from ..host.block import Device
from ..luks import header as headers
from ..luks import info, luksmeta, reencryption, stamp, states
from ..luks import metadata as md
from ..luks.disk import SECTOR, Disk
from ..luks.metadata import Json
from ..luks.states import State
from . import claim, ext4

PLAIN = "plain"
COPYING = {
    "btrfs": ["btrfs replace start -B {old} /dev/mapper/new MOUNT_POINT"],
    "LVM2_member": ["vgextend GROUP /dev/mapper/new", "pvmove {old}", "vgreduce GROUP {old}"],
}
COPYING_FILES = [
    "mkfs.ext4 /dev/mapper/new",
    "mount /dev/mapper/new /mnt",
    "cp -ax MOUNT_POINT/. /mnt",
]


@dataclass
class VolumeState:
    device: Device
    state: State
    cipher_spec: str  # that it has or, if it is halfway, is getting
    sector_size: int
    data_size: int
    data_offset: int = 0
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
    def key_id(self) -> str:
        """Of the volume key. Any conversion of LUKS1 replaces that."""
        return md.key_id(self.metadata) if self.metadata else self.kind

    @property
    def halfway(self) -> bool:
        return self.state in (State.MOVING, State.HOTZONE, State.WIPING)


def by_copying(device: Device, kind: str) -> str:
    """The commands for what cannot be converted in place, each on a line of its own."""
    # LVM refuses to mix sizes of sector, and cryptsetup would choose by the spare disk.
    sector_size = device.queue_limit("logical_block_size")
    options = f"--cipher {MYSTRIUM.spec}" + f" --sector-size {sector_size}" * ("LVM" in kind)
    steps = [
        f"cryptsetup luksFormat {options} SPARE  # erases SPARE, which must be 16 MiB larger",
        "cryptsetup open SPARE new",
        *(step.format(old=device.path) for step in COPYING.get(kind, COPYING_FILES)),
    ]
    commands = "".join(f"\n    sudo {step}" for step in steps)
    return f"{commands}\nThen overwrite {device.path}. A root needs more: see mystrium-convert(8)."


def is_stamped(path: Path) -> bool:
    with Disk(path) as disk:
        return stamp.find(disk) is not None


def fingerprint(disk: Disk) -> bytes:
    return disk.size.to_bytes(8) + disk.read(0, min(disk.size, md.BINARY_SIZE))


def examine(device: Device, mounted: bool = False, decrypts: bool = False) -> VolumeState:
    """A file system may be mounted only if we are to look, and convert it later."""
    if device.attribute("ro") == "1":
        raise Failure(f"{device} is read-only")
    with Disk(device.path) as disk:
        before = fingerprint(disk)
    if is_stamped(device.path):
        raise Failure(f"{device} is half changed: run `mystrium convert` on it again")
    content = block.probe(device.path)
    is_volume = content.get("TYPE") == "crypto_LUKS"
    if decrypts and content.get("TYPE") in ext4.TYPES:
        return VolumeState(device, State.PLAIN, NONE.spec, SECTOR, device.size)
    current = _volume(device, mounted) if is_volume else _file_system(device, content, mounted)
    claim.refuse_other_users(device)
    current.fingerprint = before
    return current


def _file_system(device: Device, content: dict[str, str], mounted: bool) -> VolumeState:
    if (found := content.get("TYPE")) and found not in ext4.TYPES:
        raise Failure(
            f"{device} holds {found}, but only LUKS and ext4 can be converted: "
            f"copy its data to a new volume{by_copying(device, found)}"
        )
    if "PTTYPE" in content:
        is_image = isinstance(device, block.ImageFile)
        attach = f"attach it with sudo losetup -fP {device}, and " * is_image
        raise Failure(
            f"{device} holds a partition table: {attach}name a partition; lsblk -f lists them"
        )
    if not found:
        raise Failure(f"{device} holds nothing known: lsblk -f shows which device has LUKS or ext4")
    if device.attribute("dm/uuid").startswith("CRYPT-"):
        raise Failure(f"{device} is an open volume: name the partition below it")
    if not mounted and claim.is_claimed(device):
        raise Failure(f"{device} is in use: unmount it first")
    if (size := device.size - states.ROOM) < MIB:
        raise Failure(f"{device} is too small: encrypting takes {states.ROOM // MIB} MiB")
    ext4.check_room(device.path, size, str(device))
    sector_size = device.queue_limit("logical_block_size")
    return VolumeState(device, State.PLAIN, content["TYPE"], sector_size, size)


def _volume(device: Device, mounted: bool) -> VolumeState:
    header = info.read(device.path)
    if not header.data_offset or (size := device.size - header.data_offset) <= 0:
        raise Failure(f"{device} is a LUKS header without its data, which cannot be converted")
    if header.integrity:
        raise Failure(f"{device} has integrity tags, which cannot be converted: copy the data")
    current = VolumeState(device, State.LUKS1, header.cipher_spec, header.sector_size, size)
    current.slots, current.key_size = header.slots, header.key_size
    current.data_offset = header.data_offset
    with Disk(device.path) as disk:
        if header.metadata:
            _read_luks2(current, headers.load(disk))
        else:
            current.tokens = luksmeta.tokens(disk)
    current.top = _users_mapping(device)
    if current.cipher_spec.startswith("capi:"):
        raise Failure(f"{device} has a capi: cipher spec, which cannot be converted: copy the data")
    if current.data_size % current.sector_size:
        raise Failure(
            f"the size of {device} is no multiple of its sectors: run sudo mystrium check"
        )
    if (top := current.top) and not (mounted and current.halfway) and not _can_follow(top, current):
        raise Failure(f"{top.mapping} is read-only, or not of the size to convert: close it first")
    return current


def _read_luks2(current: VolumeState, header: headers.Header) -> None:
    metadata = current.metadata = header.metadata
    current.state, current.tokens = states.state_of(header), list(metadata["tokens"].values())
    segment = metadata["segments"]["0"]
    if reencryption.is_recorded(metadata):
        current.data_size = reencryption.progress(metadata, current.device.size).size
    elif (
        len(metadata["segments"]) > 1
        or segment["size"] != "dynamic"
        or metadata["config"].get("requirements")
    ):
        raise Failure(f"the header of {current.device} has a fixed size, or an unknown feature")
    if tail := reencryption.tail(metadata):
        current.data_size = tail[0] - int(segment["offset"])


def _can_follow(top: Device, current: VolumeState) -> bool:
    """A mapping that covers an encryption's tail could write there while we wipe it."""
    return top.size == current.data_size and top.attribute("ro") != "1"


def _users_mapping(device: Device) -> Device | None:
    holders = [Device(block.LIVE, path.name) for path in device.sysfs.glob("holders/*")]
    if any(mapper.is_temporary(h) or "CRYPT-SUBDEV-" in h.attribute("dm/uuid") for h in holders):
        raise Failure(
            f"another reencryption, or a killed one, holds {device}: let it end, or reboot"
        )
    if len(holders) == 1 and holders[0].attribute("dm/uuid").startswith("CRYPT-"):
        return holders[0]
    if holders or claim.is_claimed(device):
        names = ", ".join(sorted(holder.mapping or holder.name for holder in holders))
        raise Failure(f"{device} is in use by {names or 'another program'}")
    return None
