# SPDX-License-Identifier: GPL-2.0-only
"""An image whose reads, writes and flushes are recorded or made to fail, below luks/disk.py.

A write is on the medium only after a flush. Until then a power cut keeps any of its sectors.
"""

import os
from dataclasses import dataclass, field

SECTOR = 512


def some_sectors(writes, rng):
    """What a power cut keeps of these writes, in one of the ways in which disks lose them."""
    sectors = [
        (number, offset + start, content[start : start + SECTOR])
        for number, (offset, content) in enumerate(writes)
        for start in range(0, len(content), SECTOR)
    ]
    if not sectors:
        return []
    cut, share = rng.randrange(len(sectors)), rng.choice((0.01, 0.5, 0.99))
    whole = {number for number in range(len(writes)) if rng.random() < 0.5}
    keeps = rng.choice(
        (
            lambda n: rng.random() < share,
            lambda n: rng.random() < share,
            lambda n: n <= cut,
            lambda n: n >= cut,
            lambda n: n == cut,
            lambda n: n != cut,
            lambda n: sectors[n][0] in whole,
            lambda n: sectors[n][1] % 16384 < 8192,  # a header copy's first pages
            lambda n: True,
        )
    )
    return [sector[1:] for n, sector in enumerate(sectors) if keeps(n)]


@dataclass
class Epoch:
    """What happened up to one flush."""

    reads: int = 0
    writes: list = field(default_factory=list)
    backups: dict = field(default_factory=dict)  # the backup folder, as of the first write


@dataclass(frozen=True)
class Fault:
    call: str  # "read", "write" or "flush"
    epoch: int
    index: int  # among the epoch's calls of that kind
    errno: int
    lasts: bool  # every later call of that kind fails too


class FaultyDisk:
    """Takes the place of the module os."""

    def __init__(self, image, read_backups, fault=None, rng=None):
        self.image, self.read_backups, self.fault, self.rng = image, read_backups, fault, rng
        self.epochs, self.undo, self.has_failed = [Epoch()], [], False

    def __getattr__(self, name):
        return getattr(os, name)

    def is_ours(self, descriptor):
        return os.path.samestat(os.fstat(descriptor), self.image.stat())

    def fails(self, call, index):
        if not self.fault or self.fault.call != call:
            return False
        if self.has_failed:
            return self.fault.lasts
        self.has_failed = (len(self.epochs) - 1, index) >= (self.fault.epoch, self.fault.index)
        return self.has_failed

    def error(self):
        return OSError(self.fault.errno, os.strerror(self.fault.errno))

    def preadv(self, descriptor, buffers, offset):
        if self.is_ours(descriptor):
            self.epochs[-1].reads += 1
            if self.fails("read", self.epochs[-1].reads - 1):
                raise self.error()
        return os.preadv(descriptor, buffers, offset)

    def pwrite(self, descriptor, content, offset):
        if not self.is_ours(descriptor):
            return os.pwrite(descriptor, content, offset)
        epoch, content = self.epochs[-1], bytes(content)
        if not epoch.writes:
            epoch.backups = self.read_backups()
        self.undo.append((offset, os.pread(descriptor, len(content), offset)))
        epoch.writes.append((offset, content))
        if self.fails("write", len(epoch.writes) - 1):
            apply(self.image, some_sectors([(offset, content)], self.rng))
            raise self.error()
        return os.pwrite(descriptor, content, offset)

    def fsync(self, descriptor):
        if not self.is_ours(descriptor):
            return
        if self.fails("flush", 0):
            self.cut_power()
            raise self.error()
        self.undo.clear()
        self.epochs.append(Epoch())

    def cut_power(self):
        apply(self.image, some_sectors(self.undo[::-1], self.rng))
        self.undo.clear()


def apply(image, writes):
    with image.open("r+b") as file:
        for offset, content in writes:
            os.pwrite(file.fileno(), content, offset)
