# SPDX-License-Identifier: GPL-2.0-or-later
"""The conversion of one device, from whatever state it is in."""

import os
import uuid
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from .. import ciphers
from ..base import MIB, files, log, process
from ..base.errors import Failure
from ..base.user import User
from ..ciphers import CIPHERS, Cipher
from ..host import block, mapper
from ..host.block import Device
from ..luks import draft, keyslots, locks, reencryption, stamp, states
from ..luks import header as headers
from ..luks import metadata as md
from ..luks.disk import Disk, DiskError
from ..luks.draft import TargetFormat
from ..luks.header import Header
from ..luks.library import Argon2
from ..luks.reencryption import Keys, Reencryption
from ..luks.states import State
from . import claim, dm_crypt, ext4, move, online, passphrases, sector_size
from .backups import Backups
from .online import OpenVolume
from .passphrases import KeyFiles, name_slots
from .volume_state import PLAIN, VolumeState, examine, fingerprint, is_stamped

MAX_MEMORY = 1 << 20  # in KiB, as in cryptsetup
HALFWAY = """\
Until it is done, cryptsetup opens the volume with a passphrase or a key file; before version 2.8,
not by --key-slot or by a token."""
TOO_LATE = """\
the conversion of {path} has begun to move its data, and cannot be cancelled.
Finish it, and then convert it back."""
STAYS_LUKS2 = """\
{path} keeps its old key and cipher, but stays LUKS2, with only the keyslots that you opened."""
TAIL_IN_USE = """\
The last 8 MiB of {path} held a copy of some plaintext, and were not wiped, since the file system
has grown over them. To overwrite them, fill its free space with a file, and delete that."""
AFTER_DISK_ERROR = """\
Nothing is lost. Do not run fsck on {path}; run this command again.
If the error stays, the disk is failing: copy it with ddrescue, and run this on the copy.
Meanwhile `mystrium mount` and `mystrium rescue` can read it."""


@dataclass(frozen=True)
class ConvertOptions:
    to: str
    sector_size: int | None = None
    pbkdf_memory: int | None = None
    pbkdf_iterations: int | None = None
    uuid: str | None = None  # for a new volume


@dataclass(frozen=True)
class Request:
    """What the user has asked of this run."""

    options: ConvertOptions
    key_files: KeyFiles
    backup_dir: Path | None
    is_dry_run: bool
    is_confirmed: bool
    may_drop_keyslots: bool

    def is_agreed(self, user: User, lost_slots: list[int]) -> bool:
        """Call this after the plan is shown. False for a dry run."""
        if self.is_confirmed and not self.may_drop_keyslots:
            refuse_to_lose(lost_slots)
        if not self.is_dry_run and not self.is_confirmed:
            user.confirm()
        return not self.is_dry_run


def refuse_to_lose(slots: list[int]) -> None:
    if slots:
        raise Failure(f"{name_slots(slots)} would be lost: give a key, or --drop-keyslots")


@dataclass
class Conversion:
    device: Device
    options: ConvertOptions
    backups: Backups
    user: User
    key_files: KeyFiles = field(default_factory=dict)
    passphrase: bytes | None = None  # one that opens it

    @property
    def cipher(self) -> Cipher:
        return CIPHERS[self.options.to]

    def recover(self) -> None:
        """Lead a stamped device back to a sound file system, or on to a sound volume."""
        mapper.sweep()
        if is_stamped(self.device.path):
            # A LUKS1 volume stays open while it gets its new header.
            with self._claim(is_open=any(self.device.above())) as disk:
                self._unstamp(disk)
        elif reencryption.is_cancelled(self._examine().metadata):  # and cut short before its wipe
            self.cancel()

    def cancel(self) -> bool:
        """Go back to the old key, if no data has moved. Was there a conversion?"""
        if is_stamped(self.device.path):
            raise Failure(f"{self.device} is half changed: finish its conversion first")
        if not (current := self._examine(mounted=True)).halfway:
            return False
        if current.top:
            online.refuse_if_fenced(current.top)
        with (
            self._claim(is_open=bool(current.top)) as disk,
            locks.reencryption(disk, headers.load(disk).uuid),
        ):
            if reencryption.is_recorded((header := headers.load(disk)).metadata):
                if not (progress := Reencryption(header.metadata, disk.size)).can_be_cancelled():
                    raise Failure(TOO_LATE.format(path=disk))
                states.cancel(header, progress)
            elif not reencryption.is_cancelled(header.metadata):
                raise Failure(TOO_LATE.format(path=disk))
            if (reencryption.token(header.metadata) or {}).get("was_luks1"):
                self.user.say(STAYS_LUKS2.format(path=disk))
            states.wipe(header, is_tail_free=False)
        files.shred(self.backups.path(self.device.path, "unfinished"))
        return True

    def examine(self, mounted: bool = False) -> VolumeState:
        current, path = self._examine(mounted), self.device
        if current.halfway and not self.is_begun(current):
            name = ciphers.name_of(current.cipher_spec)
            way = f"--to {name}" if name else "cryptsetup reencrypt --resume-only"
            raise Failure(
                f"{path} is halfway to {current.cipher_spec}, in {current.sector_size}-byte "
                f"sectors: finish that first, with {way} and no --sector-size"
            )
        if self.is_done(current) or current.state is State.WIPING:
            return current
        if dm_crypt.lacks(self.cipher):
            cure = "sudo modprobe -v dm-crypt " + self.cipher.modules[0]
            raise Failure(f"this kernel cannot use {self.cipher.spec}: to see why, run {cure}")
        is_at_rest = current.key_size and not current.halfway
        if is_at_rest and dm_crypt.lacks(Cipher("", current.cipher_spec, current.key_size)):
            raise Failure(f"this kernel cannot use {current.cipher_spec}, which {path} has now")
        return current

    def is_begun(self, current: VolumeState) -> bool:
        has_sectors = self.options.sector_size in (None, current.sector_size)
        return current.cipher_spec == self.cipher.spec and has_sectors

    def is_done(self, current: VolumeState) -> bool:
        return self.is_begun(current) and not current.halfway

    def prepare(self, current: VolumeState, ask: bool = True) -> TargetFormat:
        """Without asking, the target has no passphrases, and serves only to be described."""
        secrets: dict[int, bytes] = {}
        if ask and current.kind == PLAIN:
            secrets = passphrases.new(self.key_files, self.user)
        elif ask:
            with Disk(self.device.path) as disk, keyslots.volume(disk) as volume:
                secrets = passphrases.of_each_slot(volume, self.key_files, self.user)
        self.passphrase = next(iter(secrets.values()), None)
        cost = Argon2(self.options.pbkdf_memory or _memory(current), self.options.pbkdf_iterations)
        sectors = sector_size.choose(current, self.options.sector_size, secrets)
        return TargetFormat(self.cipher, sectors, cost, secrets)

    def describe(self, current: VolumeState, target: TargetFormat) -> Iterator[str]:
        where = f"{self.device} ({self.device.size // MIB} MiB)"
        if current.kind == PLAIN:
            yield f"- Shrink the {current.cipher_spec} on {where} by {states.ROOM // MIB} MiB."
            yield f"- Encrypt it in place, as LUKS2 with {target.cipher.spec}."
        else:
            yield f"- Reencrypt the {current.kind} volume on {where} in place, with a new key,"
            yield f"  from {current.cipher_spec} to {target.cipher.spec}. Its UUID stays."
        if current.kind == "LUKS1":
            yield "- Make it LUKS2. GRUB cannot unlock that."
            yield from ["- Turn clevis's bindings into LUKS2 tokens."] if current.tokens else ()
        yield f"- Use sectors of {target.sector_size} bytes."
        if target.sector_size > (physical := self.device.queue_limit("physical_block_size")):
            yield f"  The device writes only {physical} whole, so a later power cut can garble one."
        memory = target.cost.memory
        yield f"- Protect the keyslots with aes-xts and Argon2id, in up to {memory} KiB."
        for name, content in self.key_files.items() if current.kind == PLAIN else ():
            if extra := passphrases.invisible_bytes(content):
                yield f"- Take all of {name} as a key, {extra} too. That cannot be typed."
        for slot in (slot for slot in current.slots if slot not in target.passphrases):
            owners = (token["type"] for token in current.tokens if str(slot) in token["keyslots"])
            name = f"keyslot {slot}" + "".join(f", of a {owner} token" for owner in owners)
            if target.passphrases:
                yield f"- DESTROY {name}. Its passphrase will open the volume no more."
            else:
                yield f"- Ask for the passphrase of {name}, and without it DESTROY that keyslot."
        yield f"- Keep a backup of the new header in {self.backups.folder}."

    @staticmethod
    def lost_slots(current: VolumeState, target: TargetFormat) -> list[int]:
        return [s for s in current.slots if target.passphrases and s not in target.passphrases]

    def begin(
        self,
        current: VolumeState,
        target: TargetFormat,
        last_chance: Callable[[], None] = lambda: None,
    ) -> None:
        """Put a header that is in reencryption on the device. last_chance() can still refuse."""
        self.user.say("Preparing the new header.")
        with (
            Disk(self.device.path) as source,
            self._draft(source, current, target) as new,
            self._claim(is_open=bool(current.top)) as disk,
        ):
            if fingerprint(disk) != current.fingerprint:
                raise Failure(f"{disk} has changed since the plan was made: run this again")
            backup = self.backups.save_unfinished(new)
            try:
                last_chance()
                if current.state is State.PLAIN:
                    ext4.shrink(disk, current.data_size, target.cipher)
                with process.signals_deferred() as caught:
                    if current.state is State.PLAIN:
                        states.encrypt(disk, headers.image(new))
                    elif current.state is State.LUKS1:
                        states.from_luks1(disk, backup)
                    else:
                        states.from_luks2(headers.load(disk), new)
            except BaseException:
                with suppress(Failure, OSError):  # the first error is the one to report
                    self._unstamp(disk)
                    if not headers.is_in_reencryption(disk):
                        files.shred(backup)
                raise
            if caught:
                raise KeyboardInterrupt

    def finish(self) -> None:
        """Move whatever data is still to be moved, and wipe what is left of the old."""
        if not (current := self._examine()).halfway:
            return
        with ExitStack() as stack:
            if top := current.top:
                stack.enter_context(top.path.open("rb"))  # so that it cannot be closed
            disk = stack.enter_context(self._claim(is_open=bool(top)))
            stack.enter_context(locks.reencryption(disk, headers.load(disk).uuid))
            header, volume, keys = headers.load(disk), None, Keys()
            if top and top not in self.device.above():
                raise Failure(f"{disk} has just been closed: run this again")
            if reencryption.is_recorded(header.metadata):
                progress = Reencryption(header.metadata, disk.size)
                if (
                    progress.done >= progress.size
                ):  # libcryptsetup was cut short after its last step
                    header.commit(progress.ended())
            tail = reencryption.tail(header.metadata)
            if top or tail or reencryption.is_recorded(header.metadata):
                keys = self._unlock(header, stack)
            if top:
                volume = OpenVolume(top, self.device, header, keys)
                if states.state_of(header) is not State.HOTZONE:
                    volume.follow()  # a killed run leaves it suspended, and a step behind
            if reencryption.is_recorded(header.metadata):
                self._move(header, keys, volume)
            is_tail_free = bool(top) or not tail or move.is_tail_free(header, keys, tail)
            states.wipe(header, is_tail_free)
            if not is_tail_free:
                self.user.say(TAIL_IN_USE.format(path=disk))

    @contextmanager
    def _advising(self) -> Iterator[None]:
        try:
            yield
        except DiskError as error:
            error.add_note(AFTER_DISK_ERROR.format(path=self.device))
            raise

    def _examine(self, mounted: bool = False) -> VolumeState:
        with self._advising():
            return examine(self.device, mounted)

    @contextmanager
    def _claim(self, is_open: bool) -> Iterator[Disk]:
        # A write to a volume that a killed run has left suspended would never end.
        is_exposed = self.device in block.holding(log.PATH)
        log.keep_in(self.backups.folder / log.PATH.name if is_exposed else log.PATH)
        with self._advising(), claim.for_writing(self.device, is_open) as disk:
            yield disk

    def _unstamp(self, disk: Disk) -> None:
        disk.flush()
        if found := stamp.find(disk):
            with process.signals_deferred():
                states.unstamp(disk, found, self.backups.folder)
            if found.kind == "redo":  # it holds plaintext
                files.shred(self.backups.folder / found.source)

    def _draft(
        self, disk: Disk, current: VolumeState, target: TargetFormat
    ) -> AbstractContextManager[Header]:
        if current.state is State.PLAIN:
            return draft.for_plain(self.device.size, target, self.options.uuid or str(uuid.uuid4()))
        if current.state is State.LUKS1:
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
        self.passphrase, keys = passphrases.of_any_slot(
            keys_of, self.key_files, self.user, str(self.device)
        )
        return keys

    def _move(self, header: Header, keys: Keys, volume: OpenVolume | None) -> None:
        self.user.say("Moving the data. If this is interrupted, it can go on later.")
        with process.signals_deferred() as caught:

            def go_on(done: int, size: int) -> bool:
                self.user.progress(done, size)
                return not caught

            try:
                if not move.run(header, keys, volume, go_on):
                    raise Failure(f"stopped halfway: run this again to finish.\n{HALFWAY}")
            finally:
                self.user.end_progress()


def _memory(current: VolumeState) -> int:
    """A quarter of this machine's. If the volume took less, a smaller one may have to open it."""
    quarter = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 1024 // 4
    slots = current.metadata.get("keyslots", {}).values()
    before = (slot["kdf"]["memory"] for slot in slots if "memory" in slot.get("kdf", {}))
    return min(quarter, MAX_MEMORY, max(before, default=MAX_MEMORY))
