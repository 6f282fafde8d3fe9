# SPDX-License-Identifier: GPL-2.0-or-later
"""Encrypting one swap partition, and overwriting what it held.

It becomes a LUKS2 volume whose key file lies in the root. The usual line for swap in crypttab,
with a random key, formats whatever device has its name. Ours formats nothing, and opens only the
volume that the key fits. But the initramfs cannot read that key, so nothing resumes from the swap.
"""

import json
import os
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path
from uuid import uuid4

from ...base import MIB, files, programs
from ...base.errors import Failure
from ...base.user import User
from ...ciphers import AES, CIPHERS, KEYSLOT_CIPHER, Cipher
from ...host import block, crypttab, fstab, swap_areas
from ...host.block import Device
from ...host.tree import edit, read_text, with_lines
from ...luks.disk import SECTOR, Disk
from . import disks

FSTAB, CRYPTTAB = Path("/etc/fstab"), Path(crypttab.PATH)
KEYS = Path("/etc/mystrium/swap")  # and the record of each swap partition that is not finished
RECORD_VERSION = 1
HEADER_SIZE, MIN_SIZE, WIPE_STEP = 16 * MIB, 20 * MIB, 4 * MIB
LABEL_FIELD = slice(1052, 1068)  # of a swap area's header


def fstab_lines() -> list[fstab.Mount]:
    return [mount for mount in fstab.read(FSTAB) if mount.type == "swap"]


@dataclass(frozen=True)
class Record:
    """A swap partition that is on its way. The header that it is to get lies beside the record."""

    volume_uuid: str
    swap_uuid: str  # it passes to the swap inside the volume, as does the label
    label: str
    size: int

    @property
    def mapping(self) -> str:
        return f"swap_{self.volume_uuid[:8]}"

    def file(self, suffix: str) -> Path:
        return KEYS / f"{self.mapping}.{suffix}"

    def save(self) -> None:
        fields = {"version": RECORD_VERSION} | asdict(self)
        files.replace(self.file("json"), json.dumps(fields, indent=1).encode(), 0o600)

    @classmethod
    def load(cls, path: Path) -> "Record":
        try:
            fields = dict(json.loads(path.read_bytes()))
            if (version := fields.pop("version", None)) != RECORD_VERSION:
                raise ValueError(f"it has version {version}, not {RECORD_VERSION}")
            return cls(**fields)
        except (ValueError, TypeError) as error:
            raise Failure(
                f"cannot read {path}, the record of a half-encrypted swap partition: {error}. "
                "To go on without that swap, delete the file and reboot"
            ) from error

    def remove(self) -> None:
        self.file("json").unlink()
        files.sync(KEYS)


def _root_cipher() -> Cipher:
    table = programs.run("dmsetup", "table", next(disks.running_root().above()).mapping).split()
    return next((cipher for cipher in CIPHERS.values() if cipher.spec in table), AES)


def begin(device: Device) -> Record:
    """The header is made in a file: luksFormat on the partition would leave it nameless a while."""
    with Disk(device.path) as disk:
        label = os.fsdecode(disk.read(0, LABEL_FIELD.stop)[LABEL_FIELD].partition(b"\0")[0])
    record = Record(str(uuid4()), block.probe(device.path)["UUID"], label, device.size)
    cipher = _root_cipher()
    is_large = device.queue_limit("physical_block_size") >= 4096 and not device.size % 4096
    files.make_folder(KEYS, 0o700)
    files.replace(record.file("key"), os.urandom(64), 0o600)
    with tempfile.NamedTemporaryFile(dir=KEYS, suffix=".header") as draft:
        draft.truncate(MIN_SIZE)
        programs.run(
            *("cryptsetup", "luksFormat", "--batch-mode", "--type=luks2"),
            *(f"--cipher={cipher.spec}", f"--key-size={cipher.key_size * 8}"),
            f"--keyslot-cipher={KEYSLOT_CIPHER.spec}",
            f"--keyslot-key-size={KEYSLOT_CIPHER.key_size * 8}",
            *("--pbkdf=pbkdf2", "--pbkdf-force-iterations=1000"),  # nobody can guess this key
            f"--sector-size={4096 if is_large else SECTOR}",
            *(f"--offset={HEADER_SIZE // SECTOR}", f"--uuid={record.volume_uuid}"),
            *(draft.name, record.file("key")),
        )
        files.replace(record.file("header"), draft.read(HEADER_SIZE), 0o600)
    record.save()
    return record


def _locate(record: Record, first_sector: bytes) -> Device | None:
    """By content, since its name may be another disk's after a power cut."""
    begun, untouched = [], []
    for device in (device for device in block.readable() if device.size == record.size):
        tags = block.probe(device.path)
        if (tags.get("TYPE"), tags.get("UUID")) == ("swap", record.swap_uuid):
            untouched.append(device)
        elif tags.get("TYPE") in (None, "crypto_LUKS"):
            with Disk(device.path) as disk:
                begun += [device] if disk.read(0, SECTOR) == first_sector else []
    if len(found := begun or untouched) > 1:
        raise Failure(
            f"{' and '.join(str(device.path) for device in found)} hold the same swap, so one "
            "disk is a copy of the other: unplug the copy, and reboot"
        )
    return found[0] if found else None


def _name_in_fstab(device: Device, source: str) -> None:
    """A swap line there also keeps systemd from asking for the passphrase of a GPT partition."""
    mounts, lines = fstab_lines(), read_text(FSTAB).split("\n")
    if any(mount.source == source for mount in mounts):
        return
    options = "sw"
    for mount in (mount for mount in mounts if block.named(mount.source) == device):
        options = [*lines[mount.line - 1].split(), options][3]  # as written, with any escapes
        lines[mount.line - 1] = f"# Now {source}: {lines[mount.line - 1]}"
    options += "" if "nofail" in options.split(",") else ",nofail"
    text = with_lines("\n".join(lines), f"{source} none swap {options} 0 0")
    files.replace(FSTAB, os.fsencode(text))


def _overwrite(device: Device, header: bytes) -> None:
    """The first sector goes first, and from then on tells _locate() which partition this is."""
    with Disk(device.path, os.O_RDWR | os.O_EXCL) as disk:
        disk.store([(0, header[:SECTOR])])
        disk.store([(0, header)])
        starts = range(HEADER_SIZE, disk.size, WIPE_STEP)
        disk.store((start, bytes(min(WIPE_STEP, disk.size - start))) for start in starts)


def encrypt(record: Record, user: User) -> None:
    """Each step can be repeated until crypttab has the line, which is why that comes last."""
    if any(entry.name == record.mapping for entry in crypttab.read(CRYPTTAB)):
        return record.remove()
    header, inside = record.file("header").read_bytes(), Path("/dev/mapper", record.mapping)
    if not (device := _locate(record, header[:SECTOR])):
        user.say(f"The swap with UUID={record.swap_uuid} is gone, and was not overwritten in full.")
        return record.remove()
    user.say(f"Overwriting and encrypting the swap on {device}.")
    _name_in_fstab(device, str(inside))
    try:
        if device in map(block.named, swap_areas.active()):
            programs.run("swapoff", device.path)
        if inside.exists():
            programs.run("cryptsetup", "close", record.mapping)
        _overwrite(device, header)
        programs.run("cryptsetup", "open", "-d", record.file("key"), device.path, record.mapping)
        programs.run("mkswap", f"--uuid={record.swap_uuid}", f"--label={record.label}", inside)
    except Failure as error:
        error.add_note(
            f"The next boot tries again. To go on without the swap on {device}, which may "
            f"then keep old content, delete {record.file('json')} first."
        )
        raise
    is_auto = not any(m.source == str(inside) and "noauto" in m.options for m in fstab_lines())
    options = "luks,nofail,headless=true" + ("" if is_auto else ",noauto")
    line = f"{record.mapping} UUID={record.volume_uuid} {record.file('key')} {options}"
    edit(CRYPTTAB, lambda text: with_lines(text, line))
    record.remove()
    programs.run("systemctl", "daemon-reload")
    if is_auto:
        programs.run("swapon", inside)
    return user.say(f"The swap on {device} is encrypted, as {inside}.")
