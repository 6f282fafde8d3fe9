# SPDX-License-Identifier: GPL-2.0-only
"""Mystrium volumes on a disk that flips bits or fails."""

from guest.machines import ARMHF, LOADABLE, STOCK, on
from guest.samples import KEY, message, xor
from guest.synced_files import SOURCE, assert_nothing_lost
from guest.volumes import (
    SECTORS,
    assert_preferred_driver,
    attach,
    both_sector_sizes,
    mkfs,
    start,
    volume,
)
from model import mystrium

EMPTY_LINE = r"^<2>\[[\d. ]*\] ?$"  # one of ext4's complaints ends with it


def split(data, size):
    return [data[at : at + size] for at in range(0, len(data), size)]


@on(LOADABLE, quick=ARMHF)
@both_sector_sizes
async def test_a_flipped_bit_scrambles_exactly_its_own_sector(guest, sector_size):
    """Every other sector has one. Any bytes will do as the ciphertext."""
    bits, head = 8 * sector_size, 8 * 128
    flips = [0, head - 1, head, bits - 1, *range(500, bits, bits // 12 + 1)]
    masks = [mask for flip in flips for mask in (0, 1 << flip)] + [0]
    intact = message(len(masks) * sector_size)
    flipped = xor(intact, b"".join(mask.to_bytes(sector_size, "little") for mask in masks))
    result = await guest.run(
        f"""
        {attach(sector_size)}
        for name in intact flipped; do
            dd if=$name of=/dev/vda seek={start(sector_size)} conv=fsync
            dd if={volume(sector_size)} of=out/$name bs={len(intact)} count=1 iflag=direct
        done
        """,
        {"intact": intact, "flipped": flipped},
    )
    assert_preferred_driver(guest, result)
    before, after = result.bytes("intact"), result.bytes("flipped")
    assert mystrium.encrypt(KEY, bytes(32), before[:sector_size]) == intact[:sector_size]
    for mask, change in zip(masks, split(xor(before, after), sector_size), strict=True):
        if mask:
            assert all(map(any, split(change, 8)))
            # Half of the bits, within five standard deviations
            assert abs(int.from_bytes(change).bit_count() - bits / 2) < 5 * bits**0.5 / 2
        else:
            assert not any(change)


@on(STOCK, quick=ARMHF)
@both_sector_sizes
async def test_synced_files_outlive_io_errors(guest, sector_size):
    """dm-flakey fails everything from the middle of some writes on. The mapping is kept."""
    result = await guest.run(
        f"""
        flakey="0 {2 * SECTORS} flakey /dev/vda 0"
        up="$flakey 1 0" down="$flakey 0 1"
        switch() {{
            dmsetup reload flakey --table "$1"
            dmsetup resume flakey
        }}
        dmsetup create flakey --table "$up"
        {attach(sector_size, disk="/dev/mapper/flakey")}
        {mkfs(sector_size)}
        mount {volume(sector_size)} /mnt
        mkdir /mnt/files
        touch out/log
        synced_files /mnt/files <source >>out/log 2>out/writes &
        until [ $(grep -c synced out/log) -ge 4 ] || [ -s out/writes ]; do
            sleep 0.2
        done
        switch "$down"
        fails 1 wait $!
        errors dd if={volume(sector_size)} bs=64k count=1 iflag=direct >out/read
        umount /mnt

        switch "$up"
        mount {volume(sector_size)} /mnt
        cp -r /mnt/files out
        umount /mnt
        e2fsck -fn {volume(sector_size)}
        """,
        {"source": SOURCE},
        expected_warnings=["I/O error", "EXT4-fs", "JBD2", "Aborting journal", EMPTY_LINE],
    )
    assert_preferred_driver(guest, result)
    assert "Input/output error" in result.text("writes")
    assert "Input/output error" in result.text("read")
    assert not result.bytes("stdout")
    assert_nothing_lost(result.text("log"), result.directory / "out/files")
