# SPDX-License-Identifier: GPL-2.0-only
"""A disk that one CPU and implementation wrote is read by every other."""

import hashlib
from itertools import product

import pytest

from guest.check import Check
from guest.machines import EACH_ARCH
from guest.own_boot import run_alone
from guest.samples import message
from guest.volumes import SECTOR_SIZES

DATA = message(300_000)

# LUKS always gets the preferred driver, so this puts another under the open volume.
USE = """
    use() {
        dmsetup table --showkeys volume |
            sed "s/ crypt [^ ]* / crypt capi:mystrium-$1-plain64 /" | dmsetup reload volume
        dmsetup resume volume
        [ "$(drivers mystrium | awk '$3 { print $2 }')" = mystrium-$1 ]
    }
"""


def write(guest, implementation, sector_size):
    image = f"out/{guest.target.arch}-{implementation}-{sector_size}"
    return f"""
        truncate -s 3M {image}
        luks_format -c xymmer-mystrium-plain64 --sector-size {sector_size} --offset 1024 {image}
        cryptsetup open -d passphrase --disable-keyring {image} volume
        use {implementation}
        mkfs.ext4 -q -b 4096 -O ^has_journal -d files /dev/mapper/volume
        dmsetup remove volume
    """


def read(guest, images):
    return f"""
        printf secret >passphrase
        for image in {" ".join(images)}; do
            cryptsetup open -d passphrase --disable-keyring $image volume
            for implementation in {" ".join(guest.implementations)}; do
                use $implementation
                blockdev --flushbufs /dev/mapper/volume
                e2fsck -fn /dev/mapper/volume
                mount -r /dev/mapper/volume /mnt
                sha256sum </mnt/data >out/$image.$implementation
                umount /mnt
            done
            dmsetup remove volume
        done
    """


@pytest.mark.deep
def test_every_implementation_reads_what_every_other_wrote(tmp_path):
    images = {}
    for guest in EACH_ARCH:
        volumes = [write(guest, *case) for case in product(guest.implementations, SECTOR_SIZES)]
        check = Check("\n".join([USE, "mkdir files; mv data files", *volumes]), {"data": DATA})
        result = run_alone(guest, tmp_path / f"write-{guest}", check)
        images |= {path.name: path.read_bytes() for path in (result.directory / "out").iterdir()}
    assert len(images) == sum(len(g.implementations) for g in EACH_ARCH) * len(SECTOR_SIZES)

    for guest in EACH_ARCH:
        check = Check(USE + read(guest, images), images, seconds=900)
        result = run_alone(guest, tmp_path / f"read-{guest}", check)
        for name in map(".".join, product(images, guest.implementations)):
            assert result.text(name).split()[0] == hashlib.sha256(DATA).hexdigest(), (guest, name)
