# SPDX-License-Identifier: GPL-2.0-only
"""Encrypting the swap partitions, and overwriting what they held.

Each becomes a LUKS2 volume whose key file lies in the root. The usual line for swap in crypttab,
with a random key, formats whatever device has its name. Ours formats nothing, and opens only the
volume that the key fits. But the initramfs cannot read that key, so nothing resumes from the swap.
"""

import json
import os
import re
import tempfile
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from uuid import uuid4

from ... import files
from ...luks.disk import SECTOR, Disk
from ...system import block, crypttab, fstab, loaders
from ...system.block import Device
from ...system.tree import read_text, shell_settings
from .. import CIPHERS, MIB, Cipher, Refusal, devices
from ..user import User
from . import disks

ROOT, FSTAB, CRYPTTAB = Path("/"), Path("/etc/fstab"), Path("/etc/crypttab")
KEYS = Path("/etc/mystrium/swap")  # and the record of each swap partition that is not finished
RECORD_VERSION = 1
GENERATOR = Path("/lib/systemd/system-generators/systemd-cryptsetup-generator")
HEADER_SIZE, MIN_SIZE, WIPE_STEP = 16 * MIB, 20 * MIB, 4 * MIB
LABEL_FIELD = slice(1052, 1068)  # of a swap area's header
GPT_SWAP, GPT_NO_AUTO = "0657fd6d-a4ab-43c4-84e5-0933c84b4f4f", 1 << 63
GPT_SEARCH_OFF = re.compile(r"(?<!\S)systemd\.(gpt[_-]auto|swap)=(0|no|off|false)(?!\S)")

INITRAMFS_TOOLS, SYSTEMD = Path("/etc/initramfs-tools"), Path("/etc/systemd")
NO_RESUME = INITRAMFS_TOOLS / "conf.d/zz-mystrium-swap"
NO_HIBERNATION = SYSTEMD / "sleep.conf.d/zz-mystrium-swap.conf"
HIBERNATING_ACTIONS = ("hibernate", "hybrid-sleep", "suspend-then-hibernate")
HIBERNATION_DAYS = 90  # a system that last hibernated before that is taken not to need it
NEXT_TIME = "stays unencrypted. To encrypt it, run: sudo mystrium-convert --root"
TO_KEEP_HIBERNATION = "To keep it, first move it to a swap file in the root, and drop that swap"


def describe(boot_folder: Path) -> list[str]:
    for source in (*(mount.source for mount in _fstab_lines()), *_active()):
        _check_indirect(source)
    _check_resume_from_root()
    lines = []
    for device in (partitions := _plain_partitions()):
        _check_partition(device)
        if device not in _configured():
            raise Refusal(
                f"{device.path} is in use as swap, but would not be found after the reboot. Add "
                f'this line to {FSTAB}: "UUID={block.probe(device.path)["UUID"]} none swap sw 0 0"'
            )
        size = device.size // MIB
        lines.append(f"- Overwrite the swap on {device.path} ({size} MiB), and encrypt it too.")
    if partitions and not _resumes_elsewhere(partitions):
        lines.append("- Turn hibernation off, since the boot could not resume from that swap.")
    return lines + list(_unusable_lines())


def plain_uuids() -> list[str]:
    return [block.probe(device.path).get("UUID", "") for device in _plain_partitions()]


def _as_planned(planned: list[str] | None, user: User) -> list[Device]:
    """After a reboot, a name in fstab may lead to another disk's swap, or to none."""
    if planned is None:
        return _plain_partitions()
    found = dict(zip(plain_uuids(), _plain_partitions(), strict=True))
    for uuid in found.keys() - planned:
        user.say(f"The swap on {found[uuid].path} is not in the plan, and {NEXT_TIME}")
    for uuid in set(planned) - found.keys():
        if not any(_is_encrypted(list(device.stack())) for device in block.bearers(f"UUID={uuid}")):
            user.say(f"The swap with UUID={uuid} is not attached or not in use, and {NEXT_TIME}")
    return [device for uuid, device in found.items() if uuid in planned]


def finish(boot_folder: Path, user: User, planned: list[str] | None = None) -> None:
    """A plan of version 1 names no UUIDs, and stands for all the swap."""
    try:
        for path in sorted(KEYS.glob("*.json")):
            _encrypt(Record.load(path), user)
        partitions = [device for device in _as_planned(planned, user) if _is_ready(device, user)]
        if partitions and not _resumes_elsewhere(partitions):
            _turn_hibernation_off()
        for device in partitions:
            _encrypt(_begin(device), user)
        for leftover in (*KEYS.glob("*.header"), *KEYS.glob(f"*{files.DRAFT_SUFFIX}")):
            leftover.unlink()
    except OSError as error:
        raise Refusal(
            f"cannot encrypt the swap: {error.filename or KEYS}: {error.strerror}. "
            "Mend that, and reboot to try again"
        ) from error


# Finding the swap


def _fstab_lines() -> list[fstab.Mount]:
    return [mount for mount in fstab.read(FSTAB) if mount.type == "swap"]


def _active() -> list[str]:
    lines = read_text(Path("/proc/swaps")).splitlines()[1:]
    return [fstab.unescape(line.split()[0]) for line in lines]


def _found_by_gpt_type() -> list[str]:
    """As systemd-gpt-auto-generator does. A partition that it passes over is not this system's."""
    if _fstab_lines() or GPT_SEARCH_OFF.search(read_text(Path("/proc/cmdline"))):
        return []
    numbers = disks.running_root().sysfs.resolve().parent.glob("*/partition")
    for number in sorted(numbers, key=lambda path: int(read_text(path))):
        tags = block.probe(path := Device(block.LIVE, number.parent.name).path)
        is_auto = not int(tags.get("PART_ENTRY_FLAGS", "0"), 16) & GPT_NO_AUTO
        if tags.get("PART_ENTRY_TYPE") == GPT_SWAP and is_auto:
            return [str(path)]
    return []


def _configured() -> list[Device]:
    """The devices that every boot may swap on."""
    units = (shell_settings(unit).get("What", "") for unit in SYSTEMD.glob("system/*.swap"))
    sources = *(mount.source for mount in _fstab_lines()), *units, *_found_by_gpt_type()
    return [device for device in map(block.named, sources) if device]


def _is_encrypted(stack: list[Device]) -> bool:
    return any(
        layer.attribute("dm/uuid").startswith(("CRYPT-LUKS", "CRYPT-PLAIN")) for layer in stack
    )


def _plain_partitions() -> list[Device]:
    """Only what holds swap now: a stale line of fstab may name a partition with files."""
    return [
        device
        for device in dict.fromkeys((*_configured(), *filter(None, map(block.named, _active()))))
        if not device.name.startswith(("zram", "loop")) and not _is_encrypted(list(device.stack()))
        if block.probe(device.path).get("TYPE") in ("swap", "swsuspend")
    ]


def _unusable_lines() -> Iterator[str]:
    closed = {f"/dev/mapper/{entry.name}" for entry in crypttab.read(CRYPTTAB)}
    for mount in _fstab_lines():
        if mount.source in closed or mount.source.startswith("/dev/zram"):
            continue
        path = block.find(mount.source)
        if not path or block.probe(path).get("TYPE") not in ("swap", "swsuspend"):
            yield (
                f"- Leave line {mount.line} of {FSTAB} alone: {mount.source!r} is no swap that is "
                "attached, so it is not encrypted."
            )


def _check_indirect(source: str) -> None:
    """Swap that reaches a disk through a file, a loop device or zram's writeback."""
    if device := block.named(source):
        below = device.attribute("loop/backing_file") or device.attribute("backing_dev")
        if not (backing := block.named(below)) or backing.name.startswith("loop"):
            return _check_indirect(below)
        stack = list(backing.stack())
    else:
        stack = block.holding(file) if (file := block.find(source)) else []
    if stack and disks.running_root() not in stack and not _is_encrypted(stack):
        raise Refusal(
            f"the swap {source} is on {stack[0].path}, which stays unencrypted. Turn it off, "
            "overwrite what it held with shred, and use a swap file in the root instead"
        )
    return None


def _check_partition(device: Device) -> None:
    tags, drop = block.probe(device.path), f"or turn it off and take it out of {FSTAB}"
    if tags["TYPE"] == "swsuspend":
        raise Refusal(f"{device.path} holds a hibernated system: resume that, and shut it down")
    if "UUID" not in tags or len(block.bearers(f"UUID={tags['UUID']}")) > 1:
        raise Refusal(
            f"the swap on {device.path} has no UUID of its own: unplug any copy of that disk, or "
            "give it one with swaplabel -U"
        )
    if any(device.sysfs.glob("*/partition")):
        raise Refusal(f"the swap disk {device.path} has partitions too: delete those, {drop}")
    if device.size < MIN_SIZE:
        raise Refusal(f"the swap on {device.path} is under {MIN_SIZE // MIB} MiB: grow it, {drop}")
    if not GENERATOR.exists():
        raise Refusal(
            f"the boot could not open the swap on {device.path} once it is encrypted. "
            "First: sudo apt install systemd-cryptsetup"
        )
    _check_hibernation(device)


def _is_ready(device: Device, user: User) -> bool:
    """An obstacle that is new since the plan is no reason to leave the root's job unfinished."""
    try:
        _check_partition(device)
    except Refusal as error:
        user.say(f"The swap on {device.path} stays unencrypted: {error}")
        return False
    return True


# Hibernation


def _resume_argument() -> str:
    arguments = loaders.find(ROOT, ROOT).arguments
    return str(["", *re.findall(r"(?<!\S)resume=(\S*)", arguments)][-1]).replace('"', "")


def _resume_source() -> str:
    paths = INITRAMFS_TOOLS / "initramfs.conf", *sorted(INITRAMFS_TOOLS.glob("conf.d/*"))
    return _resume_argument() or shell_settings(*paths).get("RESUME") or "auto"


def _resumes_elsewhere(partitions: list[Device]) -> bool:
    """From a swap file, or from a volume that is encrypted already."""
    return block.named(_resume_source()) not in (None, *partitions)


def _check_resume_from_root() -> None:
    source, root = _resume_source(), disks.running_root()
    if block.named(source) == root and not source.startswith(("UUID=", "LABEL=")):
        raise Refusal(
            f"hibernation resumes from a swap file on {source}, which will name the encrypted "
            f"volume. Change resume= or RESUME= to UUID={block.probe(root.path).get('UUID')}"
        )


def _systemd_settings(name: str) -> dict[str, str]:
    """From /etc only: /run has our own ban on hibernation while the boot is armed."""
    paths = SYSTEMD / name, *sorted(SYSTEMD.glob(f"{name}.d/*.conf"))
    setting = re.compile(r"^[ \t]*(\w+)[ \t]*=[ \t]*(\S*)", re.MULTILINE)
    return {key: value.lower() for path in paths for key, value in setting.findall(read_text(path))}


def _sign_of_hibernation() -> str | None:
    """RESUME= is none: Debian's installer writes it on every system with swap."""
    is_banned = _systemd_settings("sleep.conf").get("AllowHibernation") in (
        "no",
        "false",
        "off",
        "0",
    )
    if is_banned or _resume_source() == "none":
        return None
    for key, action in _systemd_settings("logind.conf").items():
        if action in HIBERNATING_ACTIONS:
            return f"logind.conf has {key}={action}"
    units = (f"--unit=systemd-{action}.service" for action in HIBERNATING_ACTIONS)
    search = "journalctl", "--quiet", "--lines=1", f"--since=-{HIBERNATION_DAYS}d", *units
    if devices.run(*search, good=(0, 1)).strip():
        return f"the journal shows it within the last {HIBERNATION_DAYS} days"
    return None


def _check_hibernation(device: Device) -> None:
    trouble = f"and could not resume from {device.path} once that is encrypted"
    if (source := _resume_argument()) and block.named(source) == device:
        raise Refusal(
            f"this system is set up to hibernate (resume={source}), {trouble}. To do without "
            "hibernation, take resume= out of cmdline.txt, or out of /etc/default/grub and run: "
            f"sudo update-grub. {TO_KEEP_HIBERNATION}"
        )
    if not _resumes_elsewhere([device]) and (sign := _sign_of_hibernation()):
        raise Refusal(
            f"this system hibernates ({sign}), {trouble}. To do without hibernation, set "
            f"AllowHibernation=no in {SYSTEMD}/sleep.conf. {TO_KEEP_HIBERNATION}"
        )


def _turn_hibernation_off() -> None:
    why = "# From mystrium-convert: the initramfs has no key for the encrypted swap.\n"
    ban = "[Sleep]\nAllowHibernation=no\nAllowHybridSleep=no\nAllowSuspendThenHibernate=no\n"
    for path, settings in (NO_HIBERNATION, ban), (NO_RESUME, "RESUME=none\n"):
        _make_folder(path.parent, 0o755)
        files.replace(path, (why + settings).encode())


# Encrypting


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
            raise Refusal(
                f"cannot read {path}, the record of a half-encrypted swap partition: {error}. "
                "To go on without that swap, delete the file and reboot"
            ) from error

    def remove(self) -> None:
        self.file("json").unlink()
        files.sync(KEYS)


def _make_folder(folder: Path, mode: int) -> None:
    folder.parent.mkdir(exist_ok=True)
    folder.mkdir(mode, exist_ok=True)
    for parent in folder.parents[:2]:
        files.sync(parent)


def _root_cipher() -> Cipher:
    table = devices.run("dmsetup", "table", next(disks.running_root().above()).mapping).split()
    return next((cipher for cipher in CIPHERS.values() if cipher.spelling in table), CIPHERS["aes"])


def _begin(device: Device) -> Record:
    """The header is made in a file: luksFormat on the partition would leave it nameless a while."""
    with Disk(device.path) as disk:
        label = os.fsdecode(disk.read(0, LABEL_FIELD.stop)[LABEL_FIELD].partition(b"\0")[0])
    record = Record(str(uuid4()), block.probe(device.path)["UUID"], label, device.size)
    cipher = _root_cipher()
    is_large = devices.queue_limit(device, "physical_block_size") >= 4096 and not device.size % 4096
    _make_folder(KEYS, 0o700)
    files.replace(record.file("key"), os.urandom(64), 0o600)
    with tempfile.NamedTemporaryFile(dir=KEYS, suffix=".header") as draft:
        draft.truncate(MIN_SIZE)
        devices.run(
            *("cryptsetup", "luksFormat", "--batch-mode", "--type=luks2"),
            *(f"--cipher={cipher.spelling}", f"--key-size={cipher.key_size * 8}"),
            *("--keyslot-cipher=aes-xts-plain64", "--keyslot-key-size=512"),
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
    for entry in sorted(Path("/sys/class/block").iterdir()):
        if (device := Device(block.LIVE, entry.name)).size != record.size:
            continue
        tags = block.probe(device.path)
        if (tags.get("TYPE"), tags.get("UUID")) == ("swap", record.swap_uuid):
            untouched.append(device)
        elif tags.get("TYPE") in (None, "crypto_LUKS"):
            with Disk(device.path) as disk:
                begun += [device] if disk.read(0, SECTOR) == first_sector else []
    if len(found := begun or untouched) > 1:
        raise Refusal(
            f"{' and '.join(str(device.path) for device in found)} hold the same swap, so one "
            "disk is a copy of the other: unplug the copy, and reboot"
        )
    return found[0] if found else None


def _with_line(text: str, line: str) -> str:
    return text + ("\n" if text and not text.endswith("\n") else "") + line + "\n"


def _name_in_fstab(device: Device, source: str) -> None:
    """A swap line there also keeps systemd from asking for the passphrase of a GPT partition."""
    mounts, lines = _fstab_lines(), read_text(FSTAB).split("\n")
    if any(mount.source == source for mount in mounts):
        return
    options = "sw"
    for mount in (mount for mount in mounts if block.named(mount.source) == device):
        options = [*lines[mount.line - 1].split(), options][3]  # as written, with any escapes
        lines[mount.line - 1] = f"# Now {source}: {lines[mount.line - 1]}"
    options += "" if "nofail" in options.split(",") else ",nofail"
    text = _with_line("\n".join(lines), f"{source} none swap {options} 0 0")
    files.replace(FSTAB, os.fsencode(text))


def _overwrite(device: Device, header: bytes) -> None:
    """The first sector goes first, and from then on tells _locate() which partition this is."""
    with Disk(device.path, os.O_RDWR | os.O_EXCL) as disk:
        disk.store([(0, header[:SECTOR])])
        disk.store([(0, header)])
        starts = range(HEADER_SIZE, disk.size, WIPE_STEP)
        disk.store((start, bytes(min(WIPE_STEP, disk.size - start))) for start in starts)


def _encrypt(record: Record, user: User) -> None:
    """Each step can be repeated until crypttab has the line, which is why that comes last."""
    if any(entry.name == record.mapping for entry in crypttab.read(CRYPTTAB)):
        return record.remove()
    header, inside = record.file("header").read_bytes(), Path("/dev/mapper", record.mapping)
    if not (device := _locate(record, header[:SECTOR])):
        user.say(f"The swap with UUID={record.swap_uuid} is gone, and was not overwritten in full.")
        return record.remove()
    user.say(f"Overwriting and encrypting the swap on {device.path}.")
    _name_in_fstab(device, str(inside))
    try:
        if device in map(block.named, _active()):
            devices.run("swapoff", device.path)
        if inside.exists():
            devices.run("cryptsetup", "close", record.mapping)
        _overwrite(device, header)
        devices.run("cryptsetup", "open", "-d", record.file("key"), device.path, record.mapping)
        devices.run("mkswap", f"--uuid={record.swap_uuid}", f"--label={record.label}", inside)
    except Refusal as error:
        error.add_note(
            f"The next boot tries again. To go on without the swap on {device.path}, which may "
            f"then keep old content, delete {record.file('json')} first."
        )
        raise
    is_auto = not any(m.source == str(inside) and "noauto" in m.options for m in _fstab_lines())
    options = "luks,nofail,headless=true" + ("" if is_auto else ",noauto")
    line = f"{record.mapping} UUID={record.volume_uuid} {record.file('key')} {options}"
    files.replace(CRYPTTAB, os.fsencode(_with_line(read_text(CRYPTTAB), line)))
    record.remove()
    devices.run("systemctl", "daemon-reload")
    if is_auto:
        devices.run("swapon", inside)
    return user.say(f"The swap on {device.path} is encrypted, as {inside}.")
