# SPDX-License-Identifier: GPL-2.0-only
"""The conversion of one device, from whatever state it is in."""

import os
import uuid
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass, field

from .. import files
from ..base import MIB
from ..base.errors import Refusal
from ..ciphers import CIPHERS, Cipher
from ..luks import conversion, draft, keyslots, locks, reencryption, stamp
from ..luks import header as headers
from ..luks import metadata as md
from ..luks.conversion import State
from ..luks.disk import Disk, DiskError
from ..luks.draft import TargetFormat
from ..luks.header import Header
from ..luks.library import Argon2
from ..luks.reencryption import Keys, Reencryption
from ..system.block import Device
from . import claim, devices, dm_crypt, ext4, move, passphrases, process, sector_size
from .backups import Backups
from .online import OpenVolume
from .passphrases import KeyFiles, name_slots
from .subject import PLAIN, Subject, examine, fingerprint, is_stamped
from .user import User

MAX_MEMORY = 1 << 20  # in KiB, as in cryptsetup
HALFWAY = """\
Until it is done, cryptsetup opens the volume with a passphrase or a key file; before version 2.8,
not by --key-slot or by a token."""
TAIL_IN_USE = """\
The last 8 MiB of {path} held a copy of some plaintext, and were not wiped, since the file system
has grown over them. To overwrite them, fill its free space with a file, and delete that."""
AFTER_DISK_ERROR = """\
Nothing is lost. Do not run fsck on {path}; run this command again.
If the error stays, the disk is failing: copy it with ddrescue, and run this on the copy.
Meanwhile mystrium-mount and mystrium-rescue can read it."""


@dataclass(frozen=True)
class Wishes:
    to: str
    sector_size: int | None = None
    pbkdf_memory: int | None = None
    pbkdf_iterations: int | None = None
    uuid: str | None = None  # for a new volume


@dataclass
class Job:
    device: Device
    wishes: Wishes
    backups: Backups
    user: User
    key_files: KeyFiles = field(default_factory=dict)
    passphrase: bytes | None = None  # one that opens it

    @property
    def cipher(self) -> Cipher:
        return CIPHERS[self.wishes.to]

    def recover(self) -> None:
        """Lead a stamped device back to a sound file system, or on to a sound volume."""
        devices.sweep()
        if is_stamped(self.device.path):
            # A LUKS1 volume stays open while it gets its new header.
            with self._claim(is_open=any(self.device.above())) as disk:
                self._unstamp(disk)

    def examine(self, mounted: bool = False) -> Subject:
        subject, path = self._examine(mounted), self.device.path
        if subject.halfway and not self.is_begun(subject):
            names = (f"--to {n}" for n, c in CIPHERS.items() if c.spelling == subject.spelling)
            way = next(names, "cryptsetup reencrypt --resume-only")
            raise Refusal(
                f"{path} is halfway to {subject.spelling}, in {subject.sector_size}-byte sectors: "
                f"finish that first, with {way} and no --sector-size"
            )
        if self.is_done(subject) or subject.state is State.WIPING:
            return subject
        if dm_crypt.lacks(self.cipher):
            cure = "sudo modprobe -v dm-crypt " + self.cipher.modules[0]
            raise Refusal(f"this kernel cannot use {self.cipher.spelling}: to see why, run {cure}")
        is_at_rest = subject.key_size and not subject.halfway
        if is_at_rest and dm_crypt.lacks(Cipher(subject.spelling, subject.key_size, ())):
            raise Refusal(f"this kernel cannot use {subject.spelling}, which {path} has now")
        return subject

    def is_begun(self, subject: Subject) -> bool:
        has_sectors = self.wishes.sector_size in (None, subject.sector_size)
        return subject.spelling == self.cipher.spelling and has_sectors

    def is_done(self, subject: Subject) -> bool:
        return self.is_begun(subject) and not subject.halfway

    def prepare(self, subject: Subject, ask: bool = True) -> TargetFormat:
        """Without asking, the target has no passphrases, and serves only to be described."""
        secrets: dict[int, bytes] = {}
        if ask and subject.kind == PLAIN:
            secrets = passphrases.new(self.key_files, self.user)
        elif ask:
            with Disk(self.device.path) as disk, keyslots.volume(disk) as volume:
                secrets = passphrases.of_each_slot(volume, self.key_files, self.user)
        self.passphrase = next(iter(secrets.values()), None)
        cost = Argon2(self.wishes.pbkdf_memory or _memory(subject), self.wishes.pbkdf_iterations)
        sectors = sector_size.choose(subject, self.wishes.sector_size, secrets)
        return TargetFormat(self.cipher, sectors, cost, secrets)

    def describe(self, subject: Subject, target: TargetFormat) -> Iterator[str]:
        where = f"{self.device.path} ({self.device.size // MIB} MiB)"
        if subject.kind == PLAIN:
            yield f"- Shrink the {subject.spelling} on {where} by {conversion.ROOM // MIB} MiB."
            yield f"- Encrypt it in place, as LUKS2 with {target.cipher.spelling}."
        else:
            yield f"- Reencrypt the {subject.kind} volume on {where} in place, with a new key,"
            yield f"  from {subject.spelling} to {target.cipher.spelling}. Its UUID stays."
        if subject.kind == "LUKS1":
            yield "- Make it LUKS2. GRUB cannot unlock that."
            yield from ["- Turn clevis's bindings into LUKS2 tokens."] if subject.tokens else ()
        yield f"- Use sectors of {target.sector_size} bytes."
        if target.sector_size > (
            physical := devices.queue_limit(self.device, "physical_block_size")
        ):
            yield f"  The device writes only {physical} whole, so a later power cut can garble one."
        memory = target.cost.memory
        yield f"- Protect the keyslots with aes-xts and Argon2id, in up to {memory} KiB."
        for name, content in self.key_files.items() if subject.kind == PLAIN else ():
            if extra := passphrases.invisible_bytes(content):
                yield f"- Take all of {name} as a key, {extra} too. That cannot be typed."
        for slot in (slot for slot in subject.slots if slot not in target.passphrases):
            owners = (token["type"] for token in subject.tokens if str(slot) in token["keyslots"])
            name = f"keyslot {slot}" + "".join(f", of a {owner} token" for owner in owners)
            if target.passphrases:
                yield f"- DESTROY {name}. Its passphrase will open the volume no more."
            else:
                yield f"- Ask for the passphrase of {name}, and without it DESTROY that keyslot."
        yield f"- Keep a backup of the new header in {self.backups.folder}."

    @staticmethod
    def lost_slots(subject: Subject, target: TargetFormat) -> list[int]:
        return [s for s in subject.slots if target.passphrases and s not in target.passphrases]

    def refuse_to_lose_slots(self, subject: Subject, target: TargetFormat) -> None:
        if lost := self.lost_slots(subject, target):
            raise Refusal(f"{name_slots(lost)} would be lost: give a key, or --drop-keyslots")

    def begin(
        self, subject: Subject, target: TargetFormat, last_chance: Callable[[], None] = lambda: None
    ) -> None:
        """Put a header that is in reencryption on the device. last_chance() can still refuse."""
        self.user.say("Preparing the new header.")
        with (
            Disk(self.device.path) as source,
            self._draft(source, subject, target) as new,
            self._claim(is_open=bool(subject.top)) as disk,
        ):
            if fingerprint(disk) != subject.fingerprint:
                raise Refusal(f"{disk.path} has changed since the plan was made: run this again")
            backup = self.backups.save_unfinished(new)
            try:
                last_chance()
                if subject.state is State.PLAIN:
                    ext4.shrink(disk, subject.data_size, target.cipher)
                with process.signals_deferred() as caught:
                    if subject.state is State.PLAIN:
                        conversion.encrypt(disk, headers.image(new))
                    elif subject.state is State.LUKS1:
                        conversion.from_luks1(disk, backup)
                    else:
                        conversion.from_luks2(headers.load(disk), new)
            except BaseException:
                with suppress(Refusal, OSError):  # the first error is the one to report
                    self._unstamp(disk)
                    if not headers.is_in_reencryption(disk):
                        files.shred(backup)
                raise
            if caught:
                raise KeyboardInterrupt

    def finish(self) -> None:
        """Move whatever data is still to be moved, and wipe what is left of the old."""
        if not (subject := self._examine()).halfway:
            return
        with ExitStack() as stack:
            if top := subject.top:
                stack.enter_context(top.path.open("rb"))  # so that it cannot be closed
            disk = stack.enter_context(self._claim(is_open=bool(top)))
            stack.enter_context(locks.reencryption(disk, headers.load(disk).uuid))
            header, volume, keys = headers.load(disk), None, Keys()
            if top and top not in self.device.above():
                raise Refusal(f"{disk.path} has just been closed: run this again")
            if reencryption.is_recorded(header.metadata):
                job = Reencryption(header.metadata, disk.size)
                if job.done >= job.size:  # libcryptsetup was cut short after its last step
                    header.commit(job.ended())
            tail = reencryption.tail(header.metadata)
            if top or tail or reencryption.is_recorded(header.metadata):
                keys = self._unlock(header, stack)
            if top:
                volume = OpenVolume(top, self.device, header, keys)
                if conversion.state_of(header) is not State.HOTZONE:
                    volume.follow()  # a killed run leaves it suspended, and a step behind
            if reencryption.is_recorded(header.metadata):
                self._move(header, keys, volume)
            is_tail_free = bool(top) or not tail or move.is_tail_free(header, keys, tail)
            conversion.wipe(header, is_tail_free)
            if not is_tail_free:
                self.user.say(TAIL_IN_USE.format(path=disk.path))

    @contextmanager
    def _advising(self) -> Iterator[None]:
        try:
            yield
        except DiskError as error:
            error.add_note(AFTER_DISK_ERROR.format(path=self.device.path))
            raise

    def _examine(self, mounted: bool = False) -> Subject:
        with self._advising():
            return examine(self.device, mounted)

    @contextmanager
    def _claim(self, is_open: bool) -> Iterator[Disk]:
        with self._advising(), claim.for_writing(self.device, is_open) as disk:
            yield disk

    def _unstamp(self, disk: Disk) -> None:
        disk.flush()
        if found := stamp.find(disk):
            with process.signals_deferred():
                conversion.unstamp(disk, found, self.backups.folder)
            if found.kind == "redo":  # it holds plaintext
                files.shred(self.backups.folder / found.source)

    def _draft(
        self, disk: Disk, subject: Subject, target: TargetFormat
    ) -> AbstractContextManager[Header]:
        if subject.state is State.PLAIN:
            return draft.for_plain(self.device.size, target, self.wishes.uuid or str(uuid.uuid4()))
        if subject.state is State.LUKS1:
            return draft.for_luks1(disk, target)
        return draft.for_luks2(headers.load(disk), target)

    def _unlock(self, header: Header, stack: ExitStack) -> Keys:
        """The keys are wiped with the stack."""
        digests = {md.digest_of(header.metadata, "segments", "0") or ""}
        if reencryption.is_recorded(header.metadata):
            digests = Reencryption(header.metadata, header.disk.size).digests()

        def keys_of(passphrase: bytes) -> Keys | None:
            return stack.enter_context(keyslots.unlocked(header, digests, passphrase))

        if self.passphrase and (keys := keys_of(self.passphrase)):
            return keys
        self.passphrase, keys = passphrases.of_any_slot(keys_of, self.key_files, self.user)
        return keys

    def _move(self, header: Header, keys: Keys, volume: OpenVolume | None) -> None:
        self.user.say("Moving the data. If this is interrupted, it can go on later.")
        with process.signals_deferred() as caught:

            def go_on(done: int, size: int) -> bool:
                self.user.progress(done, size)
                return not caught

            try:
                if not move.run(header, keys, volume, go_on):
                    raise Refusal(f"stopped halfway: run this again to finish.\n{HALFWAY}")
            finally:
                self.user.end_progress()


def _memory(subject: Subject) -> int:
    """A quarter of this machine's. If the volume took less, a smaller one may have to open it."""
    quarter = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 1024 // 4
    slots = subject.metadata.get("keyslots", {}).values()
    before = (slot["kdf"]["memory"] for slot in slots if "memory" in slot.get("kdf", {}))
    return min(quarter, MAX_MEMORY, max(before, default=MAX_MEMORY))
