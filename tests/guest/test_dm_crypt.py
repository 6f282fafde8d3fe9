# SPDX-License-Identifier: GPL-2.0-only
"""Mystrium under the stock cryptsetup, dmsetup and dm-crypt."""

import re
from functools import cache

import pytest

from guest.algorithms import BY_NAME, drivers_in_use
from guest.machines import ARMHF, EACH_ARCH, LOADABLE, STOCK, on, on_each_implementation
from guest.samples import KEY, message
from model import mystrium

BARE, RECOMMENDED = "mystrium", "xymmer-mystrium-plain64"
ALGORITHMS = {BARE: "cbc(mystrium)", RECOMMENDED: "mystrium(xymmer)"}
both_spellings = pytest.mark.parametrize("cipher", ALGORITHMS)

PLAINTEXT = message(16384)
FILES = {"key": KEY, "plaintext": PLAINTEXT}
DATA_OFFSET = 4096  # in 512-byte sectors, like every position that dm-crypt takes
TWO_TIB = 2**32


@cache
def ciphertext(sector_size, first=0, wrap=2**64):
    """Return PLAINTEXT as dm-crypt must store it from sector number first on."""
    return b"".join(
        mystrium.encrypt(
            KEY,
            ((first + start // 512) % wrap).to_bytes(32, "little"),
            PLAINTEXT[start : start + sector_size],
        )
        for start in range(0, len(PLAINTEXT), sector_size)
    )


def write_plaintext(sector=0):
    return (
        f"dd if=plaintext of=/dev/mapper/volume bs={len(PLAINTEXT)} conv=fsync"
        f" oflag=direct,seek_bytes seek={sector * 512}"
    )


def read_into(name, device, sector=0):
    return (
        f"dd if={device} of=out/{name} bs={len(PLAINTEXT)} count=1"
        f" iflag=direct,skip_bytes skip={sector * 512}"
    )


@on(LOADABLE, quick=ARMHF)
@both_spellings
@pytest.mark.parametrize(
    "kind, sector_size",
    [("luks2", 512), ("luks2", 4096), ("luks1", 512), ("plain", 1024), ("plain", 2048)],
)
async def test_volume(guest, cipher, kind, sector_size):
    options = f"--type {kind} --cipher {cipher} --offset {DATA_OFFSET} --sector-size {sector_size}"
    if kind == "plain":
        create, unlock = "", f"cryptsetup open {options} -s 256 -d key /dev/vda volume"
    else:
        create = f"luks_format {options} --volume-key-file key /dev/vda"
        unlock = "cryptsetup open -d passphrase /dev/vda volume"
    result = await guest.run(
        f"""
        dd if=/dev/zero of=/dev/vda bs=64k count=1 seek={DATA_OFFSET // 128} conv=fsync
        {create}
        {unlock}
        {write_plaintext()}
        cryptsetup close volume
        {unlock}
        drivers mystrium >out/drivers
        {read_into("plaintext", "/dev/mapper/volume")}
        {read_into("raw", "/dev/vda", DATA_OFFSET)}
        """,
        FILES,
    )
    assert result.bytes("raw") == ciphertext(sector_size)
    assert result.bytes("plaintext") == PLAINTEXT
    assert drivers_in_use(result) == BY_NAME[ALGORITHMS[cipher]].drivers(guest)[:1]


@on(STOCK)
async def test_files_survive_and_a_wrong_passphrase_is_refused(guest):
    result = await guest.run(
        f"""
        luks_format --cipher {BARE} --offset {DATA_OFFSET} /dev/vda
        printf wrong >wrong
        errors cryptsetup open -d wrong /dev/vda volume >out/error
        cryptsetup open -d passphrase /dev/vda volume
        mkfs.ext4 -q /dev/mapper/volume 4M
        mount /dev/mapper/volume /mnt
        cp file /mnt
        umount /mnt
        cryptsetup close volume
        unload
        cryptsetup open -d passphrase /dev/vda volume
        e2fsck -fn /dev/mapper/volume
        mount -r /dev/mapper/volume /mnt
        cp /mnt/file out
        """,
        {"file": message(500_000)},
    )
    assert "No key available with this passphrase" in result.text("error")
    assert result.bytes("file") == message(500_000)


@on_each_implementation(STOCK)
async def test_dmsetup_with_a_named_driver(guest, implementation):
    driver = f"mystrium-{implementation}"
    result = await guest.run(
        f"""
        scratch_loop 1M
        dmsetup create volume \
            --table "0 32 crypt capi:{driver}-plain64 {KEY.hex()} 8 $disk 0 1 sector_size:4096"
        drivers mystrium >out/drivers
        {write_plaintext()}
        {read_into("plaintext", "/dev/mapper/volume")}
        {read_into("raw", "$disk")}
        """,
        FILES,
    )
    assert result.bytes("raw") == ciphertext(4096, first=8)
    assert result.bytes("plaintext") == PLAINTEXT
    assert drivers_in_use(result) == [driver]


@on(STOCK)
@pytest.mark.parametrize(
    "cipher, wrap", [(BARE, TWO_TIB), (RECOMMENDED, 2**64)], ids=["bare", "recommended"]
)
async def test_across_2_tib(guest, cipher, wrap):
    first = TWO_TIB - 16
    result = await guest.run(
        f"""
        scratch_loop 2049G
        cryptsetup open --type plain --cipher {cipher} -s 256 -d key $disk volume
        {write_plaintext(first)}
        {read_into("plaintext", "/dev/mapper/volume", first)}
        {read_into("raw", "$disk", first)}
        """,
        FILES,
    )
    assert result.bytes("raw") == ciphertext(512, first, wrap)
    assert result.bytes("plaintext") == PLAINTEXT


@on(STOCK)
@both_spellings
async def test_cryptsetup_benchmark(guest, cipher):
    result = await guest.run(f"cryptsetup benchmark --cipher {cipher} >out/table")
    assert re.search(r"mystrium\S* +256b( +[\d.]+ MiB/s){2}", result.text("table"))


# A loop device completes reads in softirq context, where ARM's Linux 6.1 forbids NEON.
each_fio_setup = pytest.mark.parametrize(
    "device, sector_size, workqueues",
    [("/dev/vda", 4096, True), ("/dev/vda", 512, False), ("disk", 4096, False)],
    ids=["workqueues", "inline", "inline-loop"],
)


@on(LOADABLE, quick=EACH_ARCH[:2])
@each_fio_setup
async def test_fio_on_two_cpus(guest, device, sector_size, workqueues):
    flags = [] if workqueues else ["no_read_workqueue", "no_write_workqueue"]
    result = await guest.run(
        f"""
        truncate -s 8M disk
        cryptsetup open --type plain --cipher {RECOMMENDED} -s 256 -d key {device} volume \
            --sector-size {sector_size} {" ".join(f"--perf-{flag}" for flag in flags)}
        dmsetup table volume >out/table
        fio --name=verify --filename=/dev/mapper/volume --direct=1 --ioengine=libaio --iodepth=8 \
            --rw=randwrite --bsrange={sector_size}-64k --size=4M --offset_increment=4M \
            --numjobs=2 --cpus_allowed=0,1 --cpus_allowed_policy=split \
            --verify=crc32c --verify_fatal=1 --output=out/fio
        """,
        FILES,
    )
    assert re.findall(r"no_\w+_workqueue", result.text("table")) == flags
    assert re.findall(r"err= *(\d+)", result.text("fio")) == ["0", "0"]
    assert re.search(r"READ: .* io=8192KiB", result.text("fio"))
