# SPDX-License-Identifier: GPL-2.0-or-later
"""The first boot of a card that was written from `mystrium image`'s output.

All such cards share a volume key and a disk ID, and end where the image did. The plan of the image
is a conversion to a new key, with these steps around it. It names both partitions by their content,
so that it holds before and after the disk ID changes.
"""

import errno
import fcntl
import os
import struct
import time
from dataclasses import replace
from pathlib import Path

from ...base import programs
from ...base.errors import Failure
from ...host import crypttab
from ...host.block import Device
from ...host.tree import edit
from ...luks import header as headers
from ...luks import keyslots, sealed
from ...luks import metadata as md
from ...luks.disk import SECTOR, Disk
from ...luks.reencryption import ALIGNMENT
from .. import passphrases
from ..conversion import Conversion, spare_memory
from . import disks, tables
from .plan import Plan

DISK_ID, TABLE = slice(440, 444), slice(446, 510)  # of a master boot record
PARTITION = struct.Struct("<8xII")  # its first sector, and their count
BLKRRPART, TRIES = 0x125F, 10


def unseal(conversion: Conversion) -> None:
    """From the secret of one keyslot, give the conversion those of all."""
    with Disk(conversion.device.path) as disk:
        header = headers.load(disk)
        tokens = list(header.metadata["tokens"].values())
        with keyslots.volume(disk) as volume:
            found = passphrases.of_slots(
                volume, {}, lambda: conversion.fetch(tokens), conversion.user, wants_all=False
            )
        with keyslots.unlocked(header, header.metadata["digests"], *found.values()) as keys:
            assert keys
            (key,), entries = keys.values(), md.tokens(header.metadata, sealed.TOKEN_TYPE)
            secrets = [*found.values(), *(s for e in entries for s in sealed.secrets(e, key))]
    conversion.key_files, conversion.fetch = {"": secrets[0]}, lambda _: secrets[1:]
    memory = conversion.options.pbkdf_memory or spare_memory()  # the image's suits any board
    conversion.options = replace(conversion.options, pbkdf_memory=memory)


def grown(record: bytes, number: int, disk_size: int) -> bytes:
    """The master boot record with a new disk ID, and this partition as large as it can be."""
    new, places = bytearray(record), list(PARTITION.iter_unpack(record[TABLE]))
    start, count = places[number - 1]
    end = min(
        disk_size // SECTOR, (1 << 32) - 1, *(at for at, size in places if size and at > start)
    )
    count = max(count, (end - start) // (ALIGNMENT // SECTOR) * (ALIGNMENT // SECTOR))
    struct.pack_into("<I", new, TABLE.start + number * PARTITION.size - 4, count)
    new[DISK_ID] = os.urandom(4)
    return bytes(new)


def claim_card(plan: Plan, root: Device) -> None:
    """One sector changes. The file system then grows by the option x-systemd.growfs."""
    with Disk(root.disk.path, os.O_RDWR) as disk:
        if (record := disk.read(0, SECTOR))[DISK_ID].hex() != plan.image_disk_id:
            return
        disk.store([(0, grown(record, int(root.attribute("partition")), disk.size))])
        for _ in range(TRIES):  # failing that, the next boot sees the new table
            try:
                fcntl.ioctl(disk.descriptor, BLKRRPART)
                break
            except OSError as error:
                if error.errno != errno.EBUSY:  # udev is looking at a partition
                    raise
                time.sleep(1)
    programs.run("udevadm", "settle", good=(0, 1))


def finish(plan: Plan, root: Device, boot: Device) -> None:
    """Name the partitions by this card's own ID, as another card may be attached one day."""
    with Disk(root.disk.path) as disk:
        if disk.read(0, SECTOR)[DISK_ID].hex() == plan.image_disk_id:
            raise Failure("this card has not grown to its size yet: reboot")
    names = disks.unique_name(root), disks.unique_name(boot)
    edit(Path("/etc/fstab"), lambda t: tables.fstab_with_source(t, plan.boot_folder, names[1]))
    edit(Path(crypttab.PATH), lambda t: tables.crypttab_with_source(t, plan.mapping, names[0]))
