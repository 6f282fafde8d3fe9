# SPDX-License-Identifier: GPL-2.0-only
"""mystrium-convert DEVICE is killed, with the real dm-crypt and each version of cryptsetup.

strace kills it as it enters a flush. tests/conversion has the power cuts and the I/O errors.
"""

import pytest

from guest.check import Check
from guest.converting import ADIANTUM, MYSTRIUM, OPTIONS, PRELUDE
from guest.machines import EACH_CRYPTSETUP, PYTHON, on
from guest.python_tools import FILES

pytestmark = pytest.mark.deep

KILLING = f"""{PRELUDE}
        # On two emulated CPUs, each system call would wait for the host to run the other one.
        traced() {{ taskset 1 strace -P $disk "$@"; }}

        # killed_at N: fails unless the run was killed at its Nth flush of $disk.
        killed_at() {{
            status=0
            traced -o /dev/null -e trace=fsync -e inject=fsync:signal=KILL:when=$1 \\
                mystrium-convert --backup-dir /share/backups {OPTIONS} -y -d passphrase $disk ||
                status=$?
            [ $status = 0 ] || [ $status = 137 ] || exit
            [ $status = 137 ]
        }}

        files_are_intact() {{
            cryptsetup open -d passphrase $disk data
            mount -o ro /dev/mapper/data /mnt
            md5sum -c hashes
            umount /mnt; cryptsetup close data
        }}
"""


@on(EACH_CRYPTSETUP)
@pytest.mark.parametrize("is_open", [False, True], ids=["closed", "open"])
async def test_sigkill_again_and_again(guest, is_open):
    """Each run gets a little further than the last, and an open volume stays in use."""
    result = await Check(
        f"""{KILLING}
        scratch_loop 16M
        volume $disk -c {ADIANTUM} -s 256 --sector-size 512
        if [ {is_open:d} = 1 ]; then
            mount /dev/mapper/data /mnt
            while [ ! -e stop ]; do
                head -c 99999 /dev/urandom >latest
                dd if=latest of=/mnt/busy conv=fsync 2>/dev/null; sleep 0.5
            done &
        else
            cryptsetup close data
        fi
        for flush in 2 3 4 5 6 7 8 9 10 11; do
            killed_at $flush || break
            echo $flush >>out/kills
        done
        convert -y -d passphrase $disk
        if [ {is_open:d} = 1 ]; then
            touch stop; wait $!
            echo $(md5sum <latest | cut -c-32) ' /mnt/busy' >>hashes
            umount /mnt; cryptsetup close data
        fi
        intact $disk {MYSTRIUM}
        """,
        FILES,
        seconds=900,
    )
    assert len(result.text("kills").split()) >= 5


@on(EACH_CRYPTSETUP)
@pytest.mark.parametrize("kind", ["plain", "clean", "hotzone"])
async def test_stock_cryptsetup_opens_and_finishes_a_half_converted_volume(guest, kind):
    make = (
        "fill $disk"
        if kind == "plain"
        else f"volume $disk -c {ADIANTUM} -s 256; dmsetup remove data"
    )
    flush, sign = {"plain": (15, "linear"), "clean": (12, ADIANTUM), "hotzone": (9, "in-reenc")}[
        kind
    ]
    await Check(
        f"""{KILLING}
        scratch_loop {44 if kind == "plain" else 10}M
        {make}
        killed_at {flush}
        cryptsetup luksDump $disk >dump
        grep online-reencrypt dump; grep {sign} dump
        # The new key's keyslot; and from Adiantum, one for the old key and its duplicate.
        [ $(grep -c 'Cipher: *aes-xts' dump) = {1 if kind == "plain" else 3} ]
        files_are_intact
        [ "$(dmsetup ls)" = 'No devices found' ]
        cryptsetup reencrypt -q -d passphrase --resume-only $disk
        files_are_intact
        convert $disk
        intact $disk {MYSTRIUM}
        fails 1 grep mystrium-convert dump
        """,
        FILES,
        seconds=900,
    )


@on(PYTHON)
async def test_a_half_encrypted_file_system_is_finished_while_it_is_mounted(guest):
    await Check(
        f"""{KILLING}
        scratch_loop 48M
        fill $disk
        killed_at 15
        cryptsetup open -d passphrase $disk data
        dmsetup table data | grep linear
        mount /dev/mapper/data /mnt
        convert -d passphrase $disk
        cp noise /mnt/later; md5sum /mnt/later >>hashes
        umount /mnt; cryptsetup close data
        intact $disk {MYSTRIUM}
        """,
        FILES,
    )


@on(PYTHON)
async def test_a_write_error_under_an_open_volume_leaves_it_able_to_close(guest):
    await Check(
        f"""{KILLING}
        scratch_loop 10M
        volume $disk -c {ADIANTUM} -s 256
        fails 1 traced -o trace -e trace=pwrite64 -e inject=pwrite64:error=EIO:when=15+ \\
            mystrium-convert --backup-dir /share/backups {OPTIONS} -y -d passphrase $disk
        dmsetup table data | grep error
        cryptsetup close data
        convert -d passphrase $disk
        intact $disk {MYSTRIUM}
        """,
        FILES,
    )
