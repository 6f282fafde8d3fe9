# SPDX-License-Identifier: GPL-2.0-or-later
"""A private RAM disk, and dm-crypt on it. The kernel removes both once we close them.

It is a loop device on a ramfs. The disks of brd belong to the whole system, zram would spend time
on compressing ciphertext, and tmpfs can be swapped out to a real disk.
"""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ..base import MIB, programs
from ..base.errors import Failure
from ..ciphers import Cipher
from ..host import mapper
from ..host.block import Device
from ..host.tree import read_text
from ..luks.disk import SECTOR, Disk


@contextmanager
def of_size(mib: int) -> Iterator[Device]:
    # Nothing can reclaim the pages of a ramfs, so leave the system plenty.
    spare = int(re.findall(r"MemAvailable:\s*(\d+)", read_text(Path("/proc/meminfo")))[0]) // 2048
    if mib > spare:
        raise Failure(f"{mib} MiB is over half of the available memory: try --size {spare} or less")
    with ExitStack() as stack:
        with tempfile.TemporaryDirectory(prefix="mystrium-bench.", dir="/run") as folder:
            try:
                programs.run("mount", "-t", "ramfs", "-o", "mode=700", "ramfs", folder)
                with (path := Path(folder, "disk")).open("wb") as file:
                    file.writelines(bytes(MIB) for _ in range(mib))
                loop = stack.enter_context(mapper.loop(path))
            finally:
                programs.run("umount", "-l", folder, good=programs.ANY_STATUS)
        yield loop


@contextmanager
def encrypted(
    below: Device, cipher: Cipher, sector_size: int, workqueues: bool
) -> Iterator[Device]:
    flags, sectors = [f"sector_size:{sector_size}"], below.size // SECTOR
    flags += [] if workqueues else ["no_read_workqueue", "no_write_workqueue"]
    with ExitStack() as stack:
        if cipher.tag_size:
            flags.append(f"integrity:{cipher.tag_size}:aead")
            sectors //= 2  # the rest is for the tags and the journal
            _zero(below, 4096)  # dm-integrity then lays them out anew
            tags = f"{below.attribute('dev')} 0 {cipher.tag_size} J 1 block_size:{sector_size}"
            below = stack.enter_context(mapper.temporary(f"0 {sectors} integrity {tags}\n"))
        key, place = os.urandom(cipher.key_size).hex(), f"{below.attribute('dev')} 0"
        table = f"0 {sectors} crypt {cipher.spec} {key} 0 {place} {len(flags)} {' '.join(flags)}\n"
        mapping = stack.enter_context(mapper.temporary(table))
        if cipher.tag_size:  # a sector that was never written has no valid tag
            _zero(mapping, mapping.size)
        yield mapping


def _zero(device: Device, size: int) -> None:
    with Disk(device.path, os.O_RDWR) as disk:
        disk.store((start, bytes(min(MIB, size - start))) for start in range(0, size, MIB))
