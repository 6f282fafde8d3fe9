# SPDX-License-Identifier: GPL-2.0-or-later
"""The stamp: a sector that replaces a device's signature while many writes must count as one.

No other program recognises a stamped device. The stamp names what finishes the change, and the
last write of that change replaces the stamp. Documentation/conversion.md has the bytes.
"""

import re
import struct
from dataclasses import dataclass

from ..base.errors import Failure
from .disk import SECTOR, Disk

LUKS1_SECTOR, EXT4_SECTOR = 0, 1024  # the offsets of their signatures
VERSION = 2

# Without a superblock e2fsck would take one of the backups, and "repair" the device from it. So
# this is a superblock, of a revision that e2fsck and Linux refuse. It asks for a journal's
# recovery and has no journal, which blkid takes for none of ext2, ext3 and ext4.
_SUPERBLOCK = struct.pack("<56xH18xI16xI4x", 0xEF53, 0xFFFFFFFF, 0x4)
FSCK_GUARD = _SUPERBLOCK.ljust(SECTOR, b"\0")

_TEXT = b"mystrium-convert was interrupted: run it again\n"
_TEXT_V1 = b"mystrium-convert was interrupted here. Run it again, with the backup folder that has\n"


@dataclass(frozen=True)
class Stamp:
    offset: int
    # "log" on the device, the same over a "volume", "header" in the backup folder, or version 1's
    # "redo" file
    kind: str
    source: str  # the log's offset, or the file's name
    digest: str  # its SHA-256

    def sector(self) -> bytes:
        text = f"version {VERSION}\n{self.kind} {self.source} {self.digest}\n".encode()
        return (_SUPERBLOCK + _TEXT + text).ljust(SECTOR, b"\0")


def find(disk: Disk) -> Stamp | None:
    for offset in (LUKS1_SECTOR, EXT4_SECTOR) if disk.size >= EXT4_SECTOR + SECTOR else ():
        sector = disk.read(offset, SECTOR)
        if match := re.match(re.escape(_TEXT_V1) + rb"([-\w]+\.redo) (\w+)\n", sector):
            return Stamp(offset, "redo", match[1].decode(), match[2].decode())
        if sector.startswith(_TEXT, len(_SUPERBLOCK)):
            text = sector[len(_SUPERBLOCK + _TEXT) :].decode("ascii", "replace")
            line = r"((?:log|volume) \d+|header [-\w.]+) (\w+)"
            if fields := re.match(rf"version {VERSION}\n{line}\n", text):
                kind, source = fields[1].split()
                return Stamp(offset, kind, source, fields[2])
            raise Failure(f"a newer mystrium-convert left {disk} half changed: use that one")
    return None
