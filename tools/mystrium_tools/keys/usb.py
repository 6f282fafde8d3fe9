# SPDX-License-Identifier: GPL-2.0-or-later
"""A key file on a USB stick, with the passphrase in its place when the stick is absent.

systemd does that by itself. Debian's passdev never asks, so it runs within a keyscript of ours,
which learns from the token where the file is.
"""

import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..base import files, programs
from ..base.errors import Failure
from ..base.findings import WARNING, Finding, finding
from ..host import block, crypttab, fstab, hardware
from ..host.block import Device
from ..host.crypttab import Entry, KeyFields
from ..host.initramfs import Initramfs
from ..host.tree import read_bytes
from ..luks.metadata import Json
from .source import KeySource, NewKey, Unlocking

KEYSCRIPT = "mystrium-usb"
FILE_SYSTEMS = ("vfat", "ext2", "ext3", "ext4")  # passdev knows no exFAT


class UsbStick(KeySource):
    priority, name, token_type = 50, "usb", "mystrium-usb"
    where_help = "the stick's partition, or where it is mounted"

    def gives_key(self, volume: Unlocking) -> bool:
        return any(self._is_named(token, volume) for token in self.enrolled(volume))

    def describe(self, token: Json) -> str:
        return f"the file {token['stick_file']} on the stick {_name(token)}"

    def new_keys(self, where: str, volume: Unlocking) -> list[NewKey]:
        stick = _find(where)
        tags = block.probe(stick.path)
        if tags.get("TYPE") not in FILE_SYSTEMS or "UUID" not in tags:
            raise Failure(
                f"{where} holds {tags.get('TYPE', 'no file system')}, and the boot reads a key "
                "only from FAT or ext4: give the stick's partition, or format it with mkfs.vfat"
            )
        if volume.device and stick.disk in volume.device.stack():
            raise Failure(f"{where} is on the volume's own disk, where a key would protect nothing")
        if any(layer.mapping for layer in stick.stack()):
            raise Failure(f"{where} is a mapping, which the boot would not have: give a stick")
        for token in self.enrolled(volume):
            if token["stick_uuid"] == tags["UUID"] and self.fetch(token):
                return []
            raise Failure(f"the volume has {self.describe(token)}: first mystrium key remove usb")
        if (entry := volume.entry) and (
            entry.key not in crypttab.NO_KEY_FILE or entry.has("keyscript", "key-slot", "keyslot")
        ):
            raise Failure(
                f"line {entry.line} of {crypttab.PATH} names a key, a keyscript or a keyslot, "
                "which the stick would replace: take that out first"
            )
        token = {"type": self.token_type, "version": 1, "stick_uuid": tags["UUID"]}
        token["stick_file"] = f"mystrium-{secrets.token_hex(4)}.key"
        return [NewKey(self, token, secrets.token_hex(32).encode())]

    def install(self, key: NewKey) -> None:
        with _mounted(_find(_name(key.token)), "rw") as folder:
            files.replace(folder / key.token["stick_file"], key.secret, 0o400, is_secret=True)

    def fields(self, token: Json, volume: Unlocking) -> KeyFields:
        if self.is_read_by_debians_script(volume):
            return KeyFields(options=(f"keyscript={KEYSCRIPT}",))
        # systemd counts from its own start, long before a slow board has found its USB devices.
        return KeyFields(f"/{token['stick_file']}:{_name(token)}", ("keyfile-timeout=30s",))

    def fetch(self, token: Json) -> bytes | None:
        with suppress(Failure, OSError), _mounted(_find(_name(token)), "ro") as folder:
            return read_bytes(folder / Path(token["stick_file"]).name)
        return None

    def line_faults(self, entry: Entry, volume: Unlocking) -> Iterator[Finding]:
        for token in self.enrolled(volume):
            if not self._is_named(token, volume):
                fix = f"mystrium key add usb {_name(token)} --volume {entry.source}"
                text = f"its line does not lead to {self.describe(token)}"
                yield finding(WARNING, text, self.system.sudo(fix))
            elif not self.system.find(_name(token)):
                text = f"the stick {_name(token)} is absent, so the boot will ask for a passphrase"
                yield finding(WARNING, text, "# attach it before you reboot")

    def image_faults(
        self, volume: Unlocking, image: Initramfs, arguments: str
    ) -> Iterator[Finding]:
        for token in self.enrolled(volume) if volume.entry else ():
            needs_passdev = self.is_read_by_debians_script(volume)
            if not self._is_named(token, volume) or (
                needs_passdev and not all(map(image.has_program, (KEYSCRIPT, "passdev")))
            ):
                yield finding(WARNING, f"does not look for {self.describe(token)}")
            elif stick := self.system.device(_name(token)):
                needed = *hardware.modules(stick.sysfs), block.probe(stick.path).get("TYPE", "")
                if lacking := self.system.lacking_in(image, needed):
                    yield finding(
                        WARNING, f"lacks {' '.join(lacking)}, so it cannot read the stick"
                    )

    def _is_named(self, token: Json, volume: Unlocking) -> bool:
        """An initramfs has the keyscript's whole path."""
        if not (entry := volume.entry):
            return False
        if self.is_read_by_debians_script(volume):
            return Path(entry.options.get("keyscript", "")).name == KEYSCRIPT
        return entry.key == self.fields(token, volume).key


def _name(token: Json) -> str:
    return f"UUID={token['stick_uuid']}"


def _find(where: str) -> Device:
    """By its partition, a tag, or where it is mounted."""
    if stick := block.named(where):
        return stick
    if Path(where).is_mount() and (stack := block.holding(Path(where))):
        return stack[0]
    raise Failure(f"{where} is no partition that is attached; lsblk -f lists them")


@contextmanager
def _mounted(stick: Device, mode: str) -> Iterator[Path]:
    for mount in fstab.read(Path("/proc/mounts")):
        if mount.source.startswith("/dev/") and block.named(mount.source) == stick:
            yield Path(mount.target)
            return
    folder = Path(tempfile.mkdtemp(dir="/run"))  # never to be removed with what is in it
    try:
        kind = block.probe(stick.path).get("TYPE", "auto")
        programs.run("mount", "-t", kind, "-o", f"{mode},nodev,noexec,nosuid", stick.path, folder)
        try:
            yield folder
        finally:
            programs.run("umount", folder)
    finally:
        folder.rmdir()
