# SPDX-License-Identifier: GPL-2.0-only
"""Volumes that detect an altered sector: dm-integrity, alone and under LUKS2."""

import pytest

from guest.algorithms import BY_NAME, drivers_in_use
from guest.machines import AMD64, STOCK, on
from guest.samples import KEY, message

SECTOR = 512
DISK_SECTORS = 4096
WRITTEN_SECTORS = 64  # at the volume's end, which is within a few sectors of the disk's


def integritysetup(name, key_size):
    options = f"--integrity {name} --integrity-key-file key --integrity-key-size {key_size}"
    return (
        f"integritysetup format -q {options} --tag-size 16 $disk",
        f"integritysetup open {options} $disk volume",
        "integritysetup close volume",
    )


# How to format, open and close
COMMANDS = {
    "xymmer": integritysetup("xymmer", 32),
    "chaskey12": integritysetup("chaskey12", 16),
    "gimli": (
        "luks_format -c gimli-random --integrity aead -s 256 --offset 1024 $disk",
        "cryptsetup open -d passphrase $disk volume",
        "cryptsetup close volume",
    ),
}


@on(STOCK, quick=AMD64)
@pytest.mark.parametrize("name", COMMANDS)
async def test_only_the_altered_sector_fails_to_read(guest, name):
    """The sector is altered after the second open, whose replay of the journal would fix it."""
    algorithm, plaintext = BY_NAME[name], message(WRITTEN_SECTORS * SECTOR)
    create, attach, detach = COMMANDS[name]
    result = await guest.run(
        f"""
        scratch_loop {DISK_SECTORS * SECTOR}
        {create}
        {attach}
        first=$(($(blockdev --getsz /dev/mapper/volume) - {WRITTEN_SECTORS}))
        dd if=plaintext of=/dev/mapper/volume bs={len(plaintext)} conv=fsync \
            oflag=direct,seek_bytes seek=$((first * {SECTOR}))
        {detach}
        {attach}
        drivers {algorithm.module} >out/drivers
        read_back="read_sectors /dev/mapper/volume $first {WRITTEN_SECTORS}"
        $read_back >out/before
        printf altered | dd of=$disk seek={DISK_SECTORS - WRITTEN_SECTORS // 2} conv=notrunc,fsync
        $read_back >out/after 2>out/failed
        """,
        {"key": KEY, "plaintext": plaintext},
        expected_warnings=["Checksum failed at sector", "INTEGRITY AEAD ERROR"],
    )
    assert drivers_in_use(result) == algorithm.drivers(guest)[:1]
    assert result.bytes("before") == plaintext
    (failed,) = map(int, result.text("failed").split())
    assert 0 < failed < WRITTEN_SECTORS - 1
    start = failed * SECTOR
    assert result.bytes("after") == plaintext[:start] + plaintext[start + SECTOR :]
