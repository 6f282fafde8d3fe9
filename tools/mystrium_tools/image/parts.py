# SPDX-License-Identifier: GPL-2.0-or-later
"""Taking an image apart, and putting it together again with the root encrypted."""

import lzma
import os
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Self

from ..base import MIB, programs
from ..base.errors import Failure
from ..base.user import User
from ..convert import ext4
from ..convert.root.first_boot import DISK_ID, PARTITION, TABLE
from ..host import block
from ..luks.disk import SECTOR
from ..luks.states import Recrypt

XZ_MAGIC, MBR_MAGIC = b"\xfd7zXZ\0", b"\x55\xaa"
STEP, MAX_SIZE = 4 * MIB, 256 << 30
ROOM_TO_BUILD, ROOM_TO_BOOT = 2048 * MIB, 64 * MIB
NOT_STOCK = (
    "is not laid out as Raspberry Pi OS is, with FAT and then ext4 in an MBR partition table"
)


@dataclass(frozen=True)
class Parts:
    folder: Path
    boot_offset: int
    disk_id: str  # as its bytes lie

    @property
    def head(self) -> Path:
        """All that precedes the root, which then grows into the whole output."""
        return self.folder / "head"

    @property
    def root(self) -> Path:
        return self.folder / "root"

    @property
    def boot_files(self) -> Path:
        return self.folder / "boot"

    @property
    def boot_tags(self) -> dict[str, str]:
        return block.probe(self.head, self.boot_offset)

    @classmethod
    def unpack(cls, image: Path, folder: Path, user: User) -> Self:
        user.say(f"Unpacking {image}.")
        try:
            with image.open("rb") as file:
                is_packed = file.read(len(XZ_MAGIC)) == XZ_MAGIC
            with lzma.open(image) if is_packed else image.open("rb") as content:
                parts = cls._split(content, image, folder, user)
        except (lzma.LZMAError, EOFError) as error:
            raise Failure(f"{image} is damaged or cut short: download it again") from error
        finally:
            user.end_progress()
        if parts.boot_tags.get("TYPE") != "vfat" or block.probe(parts.root).get("TYPE") != "ext4":
            raise Failure(f"{image} {NOT_STOCK}")
        parts.boot_files.mkdir()
        parts._mtools("mcopy", "-sm", "::*", parts.boot_files)
        parts._resize(parts.root.stat().st_size + ROOM_TO_BUILD)
        return parts

    @classmethod
    def _split(cls, file: BinaryIO | lzma.LZMAFile, image: Path, folder: Path, user: User) -> Self:
        record = file.read(SECTOR)
        places = list(PARTITION.iter_unpack(record[TABLE])) if record[510:] == MBR_MAGIC else []
        if [bool(count) for _, count in places] != [True, True, False, False]:
            raise Failure(f"{image} {NOT_STOCK}")
        boot, root = (range(at * SECTOR, (at + count) * SECTOR) for at, count in places[:2])
        if not SECTOR <= boot.start < boot.stop <= root.start < root.stop <= MAX_SIZE:
            raise Failure(f"{image} {NOT_STOCK}, or is over {MAX_SIZE >> 30} GiB")
        parts = cls(folder, boot.start, record[DISK_ID].hex())
        with parts.head.open("xb") as head, parts.root.open("xb") as rest:
            head.write(record)
            for target, span in (head, range(SECTOR, root.start)), (rest, root):
                for start in span[::STEP]:
                    if len(piece := file.read(size := min(STEP, span.stop - start))) < size:
                        raise EOFError
                    target.write(piece) if piece.strip(b"\0") else target.seek(size, os.SEEK_CUR)
                    user.progress(start + size, root.stop)
                target.truncate()
        while file.read(STEP):  # xz has its checksum at the end
            pass
        return parts

    def assemble(self, header: bytes, encrypt: Recrypt, user: User) -> Path:
        self._store_boot_files()
        self._resize(None)
        size = int(self._superblock("Block count")) * int(self._superblock("Block size"))
        self._resize(size := size - size % STEP + ROOM_TO_BOOT)
        with self.head.open("r+b") as output, self.root.open("rb") as root:
            output.seek(TABLE.start + 2 * PARTITION.size - 4)
            output.write(struct.pack("<I", (len(header) + size) // SECTOR))
            output.seek(0, os.SEEK_END)
            output.write(header)
            for position in range(0, size, STEP):
                output.write(encrypt(position, root.read(STEP)))
                user.progress(position + STEP, size)
        user.end_progress()
        return self.head

    def _superblock(self, name: str) -> str:
        return ext4.superblock(self.root)[name]

    def _resize(self, size: int | None) -> None:
        """Without a size, to the smallest."""
        programs.run("e2fsck", "-f", "-p", self.root, good=(0, 1))
        if size:
            os.truncate(self.root, size)
        programs.run("resize2fs", "-f", *([] if size else ["-M"]), self.root)

    def _mtools(self, program: str, *arguments: str | Path) -> None:
        programs.run(program, "-i", f"{self.head}@@{self.boot_offset}", *arguments)

    def _store_boot_files(self) -> None:
        self._mtools("mcopy", "-smo", *sorted(self.boot_files.iterdir()), "::/")
