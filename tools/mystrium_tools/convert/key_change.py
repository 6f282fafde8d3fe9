# SPDX-License-Identifier: GPL-2.0-or-later
"""`mystrium key`: a volume's keys, with its line of crypttab and the initramfs.

Each change can be repeated, and then makes up for whatever a power cut has left undone.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from .. import keys, loaders
from ..base import log
from ..base.errors import CannotTell, Failure
from ..base.findings import FAIL, Finding
from ..base.user import User
from ..host import crypttab, initramfs
from ..host.block import Device
from ..host.crypttab import KeyFields
from ..host.initramfs import Initramfs
from ..host.system import System
from ..keys import Unlocking
from ..loaders import Boot, Loader
from ..luks import header as headers
from ..luks import info, keyslots
from ..luks.disk import Disk
from ..luks.metadata import Json
from ..verdict import images
from ..verdict.volumes import Volume
from . import claim, enrolment, passphrases
from .passphrases import KeyFiles
from .request import Unlocks
from .root import disks, rebuild, requirements
from .root import plan as plans


@dataclass(frozen=True)
class KeyChange:
    device: Device
    user: User
    key_files: KeyFiles
    is_dry_run: bool = False

    def volume(self) -> Unlocking:
        is_root = False
        with suppress(Failure):
            is_root = self.device == disks.running_root()
        return enrolment.of(self.device, info.read(self.device.path).tokens, is_root)

    def add(self, unlocks: Unlocks) -> bool:
        """Has anything changed?"""
        volume, header = self._checked(), info.read(self.device.path)
        new = enrolment.new_keys(System(), unlocks, volume)
        enrolment.check_header(self.device, header.metadata, new)
        if self.is_dry_run:
            self.user.say(*enrolment.describe(new))
            return bool(new)
        passphrase = self._passphrase(volume) if any(key.secret for key in new) else b""
        if new:
            log.keep_in(log.PATH)
        enrolment.add(self.device, new, passphrase, self.user)
        is_edited = enrolment.update_line(self.device, volume.is_early)
        if new and not volume.entry:
            fields = enrolment.fields(
                System(), self.volume(), KeyFields(options=("luks", "nofail"))
            )
            self.user.say(f"Its line of /etc/crypttab must end in: {fields}")
        return self._update_images(bool(new) or is_edited)

    def remove(self, name: str, which: str, trusts_console: bool) -> bool:
        """Those of a source whose description has this text. Has anything changed?"""
        system, volume = System(), self._checked()
        source = keys.by_name(system)[name]
        of_kind = filter(source.is_own_kind, source.enrolled(volume))
        gone = [token for token in of_kind if which in source.describe(token)]
        if gone:
            self._refuse_lockout(volume, gone, trusts_console)
            log.keep_in(log.PATH)
        for token in gone:
            fields = source.fields(token, volume)
            enrolment.edit_line(self.volume().entry, partial(_without, fields))
            if token in volume.tokens:
                with claim.for_writing(self.device, is_open=any(self.device.above())) as disk:
                    keyslots.remove(headers.load(disk), [token])
            source.uninstall(token)
            self.user.say(f"Removed {source.describe(token)}.")
        return self._update_images(bool(gone))

    def _checked(self) -> Unlocking:
        if info.read(self.device.path).is_unfinished:
            raise Failure(f"{self.device} is half converted: finish that, as mystrium status says")
        if (volume := self.volume()).is_early:
            requirements.refuse_running_overlay()
            if plans.PATH.exists():
                raise Failure("the root's conversion is not finished: reboot first")
            if not volume.entry:
                raise Failure(
                    f"/etc/crypttab has no line for {self.device}: run sudo mystrium check"
                )
            requirements.check_boots(loaders.find(System()))
        return volume

    def _passphrase(self, volume: Unlocking) -> bytes:
        """A stick or a server is not asked: a new way in takes someone who has a passphrase."""
        with Disk(self.device.path) as disk, keyslots.volume(disk) as library:
            found = passphrases.of_slots(library, self.key_files, list, self.user, wants_all=False)
        return next(iter(found.values()))

    def _refuse_lockout(self, volume: Unlocking, gone: list[Json], trusts_console: bool) -> None:
        system, header = System(), info.read(self.device.path)
        bound = {int(slot) for token in volume.tokens for slot in token["keyslots"]}
        if any(token.get("keyslots") for token in gone) and bound >= set(header.slots):
            raise Failure(
                f"{self.device} has no passphrase: first add one with cryptsetup luksAddKey"
            )
        if not volume.is_early or any(t not in gone for _, t in keys.enrolled(system, volume)):
            return
        arguments = loaders.find(system).boots[0].arguments
        others = (source for source in keys.sources(system) if not source.name)
        rest = replace(volume, tokens=[])
        has_key_file = volume.entry and ":" not in volume.entry.key
        if not any(
            s.prompt(arguments, trusts_console) or (has_key_file and s.gives_key(rest))
            for s in others
        ):
            raise Failure(
                "nobody could unlock the next boot: the console has no keyboard, or is a serial "
                "port. Add another key first or, if you can type at that console, give --console"
            )

    def _update_images(self, has_changed: bool) -> bool:
        if not (volume := self.volume()).is_early:
            return has_changed
        loader = loaders.find(System())
        if not has_changed and not self._is_any_image_stale(loader, volume):
            return False
        rebuild.all_images(loader, self.user, partial(self._faults, volume))
        return True

    def _is_any_image_stale(self, loader: Loader, volume: Unlocking) -> bool:
        with suppress(CannotTell):
            loaded = ((boot, choice) for boot in loader.boots for choice in boot.initramfs)
            return any(
                any(self._faults(volume, boot, images.read(loader.system, choice)))
                for boot, choice in loaded
            )
        return True

    def _faults(self, volume: Unlocking, boot: Boot, image: Initramfs) -> Iterator[Finding]:
        """Unlike the check, this takes a key that the image cannot use for a failure."""
        assert volume.entry
        name, header = volume.entry.name, info.read(self.device.path)
        early = Volume(name, self.device.path, header.algorithms, volume.entry, header=header)
        early.is_early = True
        found = images.faults(
            boot.system, image, boot.release, early.modules, [early], boot.arguments
        )
        yield from (fault for fault in found if fault.level == FAIL)
        table = crypttab.parse("".join(map(image.text, initramfs.CRYPTTABS)))
        entry = next((entry for entry in table if entry.name == name), None)
        yield from rebuild.key_faults(boot, image, replace(volume, entry=entry))


def _without(fields: KeyFields, line: KeyFields) -> KeyFields:
    return line - fields
