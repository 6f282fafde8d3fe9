# SPDX-License-Identifier: GPL-2.0-only
"""Mystrium volumes for the tests of faults: one of each sector size, side by side on a disk."""

import pytest

from guest.algorithms import BY_NAME, drivers_in_use
from guest.samples import KEY

SECTOR_SIZES = (512, 4096)
both_sector_sizes = pytest.mark.parametrize("sector_size", SECTOR_SIZES)

SECTORS = 256 * 2048  # of 512 bytes, in each volume


def volume(sector_size):
    return f"/dev/mapper/volume{sector_size}"


def start(sector_size):
    """Return where on the disk the volume starts, in sectors of 512 bytes."""
    return SECTOR_SIZES.index(sector_size) * SECTORS


def attach(sector_size, *flags, disk="/dev/vda"):
    """Return the commands that map the volume, and then write out/drivers."""
    options = [f"sector_size:{sector_size}", *flags]
    table = f"0 {SECTORS} crypt xymmer-mystrium-plain64 {KEY.hex()} 0 {disk} {start(sector_size)}"
    return f"""
        dmsetup create volume{sector_size} --table "{table} {len(options)} {" ".join(options)}"
        drivers mystrium >out/drivers
    """


def attach_with_tags(sector_size):
    """The same for a smaller volume on Xymmer-SANSE. Write all of it before reading any."""
    size, tags = 32 * 2048, f"tags{sector_size}"
    below = f"integrity /dev/vda {start(sector_size)} 16 J 1 block_size:{sector_size}"
    table = f"crypt capi:sanse(xymmer)-plain64 {KEY.hex()} 0 /dev/mapper/{tags} 0"
    return f"""
        dmsetup create {tags} --table "0 {size} {below}"
        dmsetup create volume{sector_size} \\
            --table "0 {size} {table} 2 integrity:16:aead sector_size:{sector_size}"
        drivers xymmer_sanse >out/drivers
    """


def mkfs(sector_size):
    """With the smallest blocks that the volume allows, and nothing left to do in the background."""
    options = f"-b {max(sector_size, 1024)} -N 4096 -J size=4 -E lazy_itable_init=0"
    return f"mkfs.ext4 -qF {options} {volume(sector_size)}"


def assert_preferred_driver(guest, result, name="mystrium(xymmer)"):
    assert drivers_in_use(result) == BY_NAME[name].drivers(guest)[:1]
