# SPDX-License-Identifier: GPL-2.0-only
"""The conversion of one device, from whatever state it is in."""

import os
import signal
from collections.abc import Iterator
from dataclasses import dataclass, field

from ..system import block
from ..system.block import Device
from . import CIPHERS, MIB, Refusal, devices, ext4, header, move, passphrases, redo, start
from .backups import Backups
from .library import Argon2, Volume
from .passphrases import KeyFiles, name_slots
from .start import Goal
from .subject import PLAIN, Subject, examine
from .user import User

MAX_MEMORY = 1 << 20  # in KiB, as in cryptsetup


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

    def recover(self) -> None:
        """Clear up after a run that was cut short, as far as that takes no passphrase."""
        devices.sweep(self.device)
        if redo.pending(self.device.path):
            if devices.is_claimed(self.device):
                raise Refusal(f"{self.device.path} is half changed, and something has it in use")
            redo.replay(self.device.path, self.backups.folder)

    def examine(self, mounted: bool = False) -> Subject:
        subject, wanted = examine(self.device, mounted), CIPHERS[self.wishes.to]
        if subject.halfway and subject.spelling != wanted.spelling:
            names = (f"--to {n}" for n, c in CIPHERS.items() if c.spelling == subject.spelling)
            way = next(names, "cryptsetup reencrypt --resume-only")
            raise Refusal(f"it is halfway to {subject.spelling}: finish that first, with {way}")
        if not self.is_done(subject) and devices.lacks(wanted):
            cure = "sudo modprobe -v dm-crypt " + wanted.modules[0]
            raise Refusal(f"this kernel cannot use {wanted.spelling}: to see why, run {cure}")
        return subject

    def is_begun(self, subject: Subject) -> bool:
        return subject.spelling == CIPHERS[self.wishes.to].spelling

    def is_done(self, subject: Subject) -> bool:
        return self.is_begun(subject) and not subject.halfway

    def prepare(self, subject: Subject, ask: bool = True) -> Goal:
        """Without asking, the goal has no passphrases, and serves only to be described."""
        secrets: dict[int, bytes] = {}
        if ask and subject.kind == PLAIN:
            secrets = passphrases.new(self.key_files, self.user)
        elif ask:
            with Volume(self.device.path).load() as volume:
                secrets = passphrases.of_each_slot(volume, self.key_files, self.user)
        self.passphrase = next(iter(secrets.values()), None)
        cost = Argon2(self.wishes.pbkdf_memory or _memory(subject), self.wishes.pbkdf_iterations)
        return Goal(CIPHERS[self.wishes.to], self._sector_size(subject), cost, secrets)

    def _sector_size(self, subject: Subject) -> int:
        """0 if that cannot be told yet."""
        wanted, large = self.wishes.sector_size, subject.takes_large_sectors(self.passphrase)
        if subject.sector_size in (wanted, 4096) and wanted in (None, subject.sector_size):
            return subject.sector_size
        if wanted and (wanted != 4096 or large is False):
            raise Refusal(f"its size or its content does not allow sectors of {wanted} bytes")
        return {True: 4096, False: subject.sector_size, None: 0}[large]

    def describe(self, subject: Subject, goal: Goal) -> Iterator[str]:
        where = f"{self.device.path} ({self.device.size // MIB} MiB)"
        sectors = goal.sector_size or f"{subject.sector_size} or, if its content allows, 4096"
        if subject.kind == PLAIN:
            yield f"- Shrink the {subject.spelling} on {where} by {start.ROOM // MIB} MiB."
            yield f"- Encrypt it in place, as LUKS2 with {goal.cipher.spelling}."
        else:
            yield f"- Reencrypt the {subject.kind} volume on {where} in place, with a new key,"
            yield f"  from {subject.spelling} to {goal.cipher.spelling}. Its UUID stays."
        if subject.kind == "LUKS1":
            yield "- Make it LUKS2. GRUB cannot unlock that."
        yield f"- Use sectors of {sectors} bytes."
        yield f"- Protect the keyslots with aes-xts and Argon2id, in up to {goal.cost.memory} KiB."
        for name, content in self.key_files.items() if subject.kind == PLAIN else ():
            if extra := passphrases.invisible_bytes(content):
                yield f"- Take all of {name} as a key, {extra} too. That cannot be typed."
        for slot in self.lost_slots(subject, goal):
            tokens = subject.metadata.get("tokens", {}).values()
            users = "".join(
                f", of a {t['type']} token" for t in tokens if str(slot) in t["keyslots"]
            )
            yield f"- DESTROY keyslot {slot}{users}. Its passphrase will open the volume no more."
        yield f"- Keep a backup of the new header in {self.backups.folder}."

    @staticmethod
    def lost_slots(subject: Subject, goal: Goal) -> list[int]:
        return [slot for slot in subject.slots if goal.passphrases and slot not in goal.passphrases]

    def refuse_to_lose_slots(self, subject: Subject, goal: Goal) -> None:
        if lost := self.lost_slots(subject, goal):
            raise Refusal(f"{name_slots(lost)} would be lost: give a key, or --drop-keyslots")

    def begin(self, subject: Subject, goal: Goal) -> None:
        self.user.say("Preparing the new header.")
        if subject.kind == PLAIN:
            start.encrypt(self.device, goal, self.backups, self.wishes.uuid)
        elif subject.kind == "LUKS1":
            start.from_luks1(self.device, goal, self.backups)
        else:
            start.from_luks2(self.device, goal, self.backups)

    def finish(self) -> None:
        """Move whatever data is still to be moved."""
        subject = examine(self.device)
        if subject.halfway and header.only_tidying_is_left(subject.metadata):
            self._wipe_parked_data(subject)
            header.tidy(self.device.path)
            subject = examine(self.device)
        top = subject.top
        if not subject.halfway and not (top and any(map(devices.is_temporary, top.stack()))):
            return
        secret = self._any_passphrase()
        stop: list[int] = []
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda number, _: stop.append(number))

        def go_on(done: int, size: int) -> bool:
            self.user.progress(done, size)
            return not stop

        self.user.say("Moving the data. If this is interrupted, it can go on later.")
        try:
            if top:
                move.opened(self.device, top, secret, go_on)
            else:
                move.closed(self.device, secret, go_on)
        finally:
            self.user.end_progress()
        if examine(self.device).halfway:
            raise Refusal("stopped halfway. The volume opens as it is; run this again to finish")

    def _any_passphrase(self) -> bytes:
        with Volume(self.device.path).load() as volume:
            return self.passphrase or passphrases.of_any_slot(volume, self.key_files, self.user)

    def _wipe_parked_data(self, subject: Subject) -> None:
        """The volume has opened as usual since the cut, so that room may be in use by now."""
        if not (parked := header.parked_data(subject.metadata)):
            return
        offset, size = parked
        with subject.opened(self._any_passphrase()) as inside:
            is_ext4 = block.probe(inside.path).get("TYPE") in ext4.TYPES
            data_offset = self.device.size - subject.data_size
            is_unused = is_ext4 and not ext4.excess(inside.path, offset - data_offset)
        if is_unused:
            devices.write(self.device.path, offset, bytes(size))


def _memory(subject: Subject) -> int:
    """A quarter of this machine's. If the volume took less, a smaller one may have to open it."""
    quarter = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 1024 // 4
    slots = subject.metadata.get("keyslots", {}).values()
    before = (slot["kdf"]["memory"] for slot in slots if "memory" in slot.get("kdf", {}))
    return min(quarter, MAX_MEMORY, max(before, default=MAX_MEMORY))
