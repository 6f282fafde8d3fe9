# SPDX-License-Identifier: GPL-2.0-or-later
"""The conversion of one device, from whatever state it is in."""

import os
import uuid
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial

from .. import ciphers
from .. import keys as key_sources
from ..base import files, log, process
from ..base.errors import Failure
from ..base.extents import Extents
from ..base.user import User
from ..ciphers import NONE, TARGETS, Cipher
from ..host import block, mapper
from ..host.block import Device
from ..keys import NewKey
from ..luks import draft, keyslots, locks, reencryption, stamp, states
from ..luks import header as headers
from ..luks import metadata as md
from ..luks.disk import Disk, DiskError
from ..luks.draft import TargetFormat
from ..luks.header import Header
from ..luks.library import Argon2
from ..luks.metadata import Json
from ..luks.reencryption import Keys
from ..luks.states import State
from . import (
    claim,
    content,
    decryption,
    dm_crypt,
    enrolment,
    ext4,
    move,
    online,
    passphrases,
    sector_size,
)
from .backups import Backups
from .online import OpenVolume
from .passphrases import KeyFiles
from .request import ConvertOptions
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


@dataclass
class Conversion:
    device: Device
    options: ConvertOptions
    backups: Backups
    user: User
    key_files: KeyFiles = field(default_factory=dict)
    fetch: Callable[[list[Json]], list[bytes]] = key_sources.fetch  # the secrets of these tokens
    prepared: bytes | None = None  # the image of a new header, if that was made beforehand
    passphrase: bytes | None = None  # one that opens it

    @property
    def cipher(self) -> Cipher:
        return TARGETS[self.options.to]

    @property
    def moves_all(self) -> bool:
        """An image may be passed on without ever being mounted, so nothing is left for later."""
        return self.options.moves_all or isinstance(self.device, block.ImageFile)

    def aim_at_new_key(self, mounted: bool = False) -> None:
        """For --rekey. A conversion that is under way brings a new key anyway."""
        if (current := self._examine(mounted)).kind == PLAIN:
            raise Failure(f"{self.device} is not encrypted, so it has no key: leave out --rekey")
        if current.cipher_spec == NONE.spec:
            raise Failure(f"{self.device} is half decrypted: finish that first, with --to none")
        if not (name := self.options.to or ciphers.name_of(current.cipher_spec)):
            raise Failure(f"{self.device} cannot stay on {current.cipher_spec}: give --to as well")
        old_key = None if current.halfway else current.key_id
        self.options = replace(self.options, to=name, old_key=old_key)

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
                progress = reencryption.progress(header.metadata, disk.size)
                if not progress.can_be_cancelled():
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
        if self.cipher is NONE and current.top and not mounted:
            name = current.top.mapping
            raise Failure(f"{path} is open: unmount it, and run sudo cryptsetup close {name}")
        if self.cipher is not NONE and dm_crypt.lacks(self.cipher):
            cure = "sudo modprobe -va dm-crypt " + self.cipher.modules[0]
            raise Failure(f"this kernel cannot use {self.cipher.spec}: to see why, run {cure}")
        is_at_rest = current.key_size and not current.halfway
        if is_at_rest and dm_crypt.lacks(Cipher("", current.cipher_spec, current.key_size)):
            raise Failure(f"this kernel cannot use {current.cipher_spec}, which {path} has now")
        return current

    def is_begun(self, current: VolumeState) -> bool:
        has_sectors = self.options.sector_size in (None, current.sector_size)
        has_key = current.key_id != self.options.old_key
        return current.cipher_spec == self.cipher.spec and has_sectors and has_key

    def is_done(self, current: VolumeState) -> bool:
        return self.is_begun(current) and not current.halfway

    def prepare(self, current: VolumeState, ask: bool = True) -> TargetFormat:
        """Without asking, the target has no passphrases, and serves only to be described."""
        if self.cipher is NONE:
            decryption.check(current, None)
        secrets = self._ask(current) if ask else {}
        self.passphrase = next(iter(secrets.values()), None)
        if self.cipher is NONE:
            with content.plaintext(current, secrets) as inside:
                decryption.check(current, inside)
        cost = Argon2(self.options.pbkdf_memory or memory(current), self.options.pbkdf_iterations)
        sectors = sector_size.choose(current, self.options.sector_size, secrets)
        return TargetFormat(self.cipher, sectors, cost, secrets)

    def lost_slots(self, current: VolumeState, target: TargetFormat) -> list[int]:
        if self.cipher is NONE or not target.passphrases:
            return []
        return [slot for slot in current.slots if slot not in target.passphrases]

    def enrol(
        self, current: VolumeState, target: TargetFormat, new: list[NewKey], mounted: bool = False
    ) -> tuple[VolumeState, TargetFormat]:
        """Add keys before the conversion begins. Return what is to be begun with then."""
        if current.kind == PLAIN:
            enrolment.install(new, self.user)
            return current, enrolment.into_new_volume(target, new)
        if not new:
            return current, target
        added = enrolment.add(self.device, new, self.passphrase or b"", self.user)
        return self.examine(mounted), replace(target, passphrases=target.passphrases | added)

    def begin(
        self,
        current: VolumeState,
        target: TargetFormat,
        last_chance: Callable[[], None] = lambda: None,
    ) -> None:
        """Put a header that is in reencryption on the device. last_chance() can still refuse."""
        if self.cipher is NONE:
            return self._begin_decryption(current)
        self.user.say("Preparing the new header.")
        with (
            Disk(self.device.path) as source,
            self._draft(source, current, target) as new,
            self._claim(is_open=bool(current.top)) as disk,
        ):
            _refuse_if_changed(disk, current)
            backup = self.backups.save_unfinished(new)
            try:
                last_chance()
                if current.state is State.PLAIN:
                    apply, fsck = partial(states.shrink, disk), f"run sudo e2fsck -f {disk}"
                    ext4.shrink(disk, current.data_size, target.cipher, apply, fsck)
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
        return None

    def finish(self) -> None:
        """Move whatever data is still to be moved, and wipe what is left of the old."""
        if not (current := self._examine()).halfway:
            return None
        with ExitStack() as stack:
            if top := current.top:
                stack.enter_context(top.path.open("rb"))  # so that it cannot be closed
            disk = stack.enter_context(self._claim(is_open=bool(top)))
            stack.enter_context(locks.reencryption(disk, headers.load(disk).uuid))
            header, volume, keys = headers.load(disk), None, Keys()
            if top and top not in self.device.above():
                raise Failure(f"{disk} has just been closed: run this again")
            if reencryption.is_decrypting(header.metadata):
                return self._finish_decryption(header, stack)
            if reencryption.is_recorded(header.metadata):
                progress = reencryption.progress(header.metadata, disk.size)
                if progress.done >= progress.size:  # libcryptsetup stopped after its last step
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
        return None

    def _begin_decryption(self, current: VolumeState) -> None:
        self.user.say("Making room for the decryption.")
        with self._claim(is_open=False) as disk, ExitStack() as stack:
            _refuse_if_changed(disk, current)
            keys = self._unlock(header := headers.load(disk), stack)
            metadata = draft.for_decryption(header, keys)
            self.backups.save_unfinished(header)
            try:
                decryption.shrink(header, keys, current)
            except BaseException:
                with suppress(Failure, OSError):  # the first error is the one to report
                    self._unstamp(disk)
                raise
            states.decrypt(headers.load(disk), metadata)

    def _finish_decryption(self, header: Header, stack: ExitStack) -> None:
        self._move(header, self._unlock(header, stack), None)
        self.backups.discard(header)  # now, since a run that finds the stamp has no UUID
        with process.signals_deferred():
            states.unwrap(header, reencryption.progress(header.metadata, header.disk.size))

    def _ask(self, current: VolumeState) -> dict[int, bytes]:
        if self.prepared:
            with draft.restored(self.prepared, self.device.size) as header, ExitStack() as stack:
                self._unlock(header, stack)
            return {0: self.passphrase or b""}
        if current.kind == PLAIN:
            return passphrases.new(self.key_files, self.user)
        fetch, wants_all = partial(self.fetch, current.tokens), self.cipher is not NONE
        with Disk(self.device.path) as disk, keyslots.volume(disk) as volume:
            return passphrases.of_slots(volume, self.key_files, fetch, self.user, wants_all)

    @contextmanager
    def _advising(self) -> Iterator[None]:
        try:
            yield
        except DiskError as error:
            error.add_note(AFTER_DISK_ERROR.format(path=self.device))
            raise

    def _examine(self, mounted: bool = False) -> VolumeState:
        with self._advising():
            return examine(self.device, mounted, decrypts=self.options.to == "none")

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
        if self.prepared:
            return draft.restored(self.prepared, self.device.size)
        if current.state is State.PLAIN:
            return draft.for_plain(self.device.size, target, self.options.uuid or str(uuid.uuid4()))
        if current.state is State.LUKS1:
            return draft.for_luks1(disk, target)
        return draft.for_luks2(headers.load(disk), target)

    def _unlock(self, header: Header, stack: ExitStack) -> Keys:
        """The keys are wiped with the stack."""
        digests = {md.digest_of(header.metadata, "segments", "0") or ""}
        if reencryption.is_recorded(header.metadata):
            digests = reencryption.progress(header.metadata, header.disk.size).digests()

        def keys_of(passphrase: bytes) -> Keys | None:
            return stack.enter_context(keyslots.unlocked(header, digests, passphrase))

        if self.passphrase and (keys := keys_of(self.passphrase)):
            return keys
        fetch = partial(self.fetch, list(header.metadata["tokens"].values()))
        self.passphrase, keys = passphrases.of_any_slot(
            keys_of, self.key_files, fetch, self.user, str(self.device)
        )
        return keys

    def _move(self, header: Header, keys: Keys, volume: OpenVolume | None) -> None:
        self.user.say("Moving the data. If this is interrupted, it can go on later.")
        free = Extents()
        if not volume and not self.moves_all:
            if states.state_of(header) is State.HOTZONE:
                with process.signals_deferred():
                    if move.run(header, keys, None, free, lambda *_: False):
                        return
            free = move.skippable(header, keys, self.user)
        with process.signals_deferred() as caught:

            def go_on(done: int, size: int) -> bool:
                self.user.progress(done, size)
                return not caught

            try:
                if not move.run(header, keys, volume, free, go_on):
                    raise Failure(f"stopped halfway: run this again to finish.\n{HALFWAY}")
            finally:
                self.user.end_progress()


def _refuse_if_changed(disk: Disk, current: VolumeState) -> None:
    if fingerprint(disk) != current.fingerprint:
        raise Failure(f"{disk} has changed since the plan was made: run this again")


def memory(current: VolumeState) -> int:
    """If the volume took less than this machine can spare, a smaller one may have to open it."""
    slots = current.metadata.get("keyslots", {})
    of_tokens = {slot for token in current.tokens for slot in token["keyslots"]}  # no passphrases
    kdfs = (slot.get("kdf", {}) for number, slot in slots.items() if number not in of_tokens)
    return min(
        spare_memory(), max((k["memory"] for k in kdfs if "memory" in k), default=MAX_MEMORY)
    )


def spare_memory() -> int:
    """For Argon2, in KiB: a quarter of this machine's."""
    return min(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 1024 // 4, MAX_MEMORY)
