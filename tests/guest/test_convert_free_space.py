# SPDX-License-Identifier: GPL-2.0-only
"""Skipping free space, and clearing it afterwards, with the real dm-crypt and ext4."""

import json
from dataclasses import replace

import pytest

from common.host import output
from common.targets import Target
from guest.check import Check
from guest.converting import MYSTRIUM, PRELUDE
from guest.machines import PYTHON, on
from guest.own_boot import run_alone
from guest.python_tools import FILES

# ext4's allocator differs from one to the next.
KERNELS = PYTHON + [
    replace(PYTHON[0], target=Target("amd64", kernel), deep=True) for kernel in ("6.12", "7.3")
]

# Every block holds markers, in use or not. The size is odd, as that of a last partition often is.
MARKED = """
        scratch_loop $((224 * 1048576 + 1536))
        { yes TOPSECRET || :; } | dd of=$disk bs=1M count=224 iflag=fullblock
        mkfs.ext4 -qF -b4096 -N512 -Jsize=4 -Enodiscard $disk
        mount $disk /mnt
        seq 99999 >/mnt/kept; md5sum /mnt/kept >hashes
        umount /mnt
        markers() { python3 -c "print(open('${disk##*/}', 'rb').read().count(b'TOPSECRET'))"; }
"""
# A writer that must never run out of room, while it notes the least that it saw.
WATCHER = b"""
import os, time
least = first = os.statvfs("/mnt").f_bavail
while not os.path.exists("stop"):
    least = min(least, os.statvfs("/mnt").f_bavail)
    with open("/mnt/busy", "wb") as file:
        file.write(bytes(99999))
    time.sleep(0.05)
print(least / first)
"""


@on(KERNELS)
async def test_free_space_is_cleared_while_the_volume_is_in_use(guest):
    result = await Check(
        f"""{PRELUDE}{MARKED}
        convert -y -d passphrase $disk >out/log
        [ $(markers) -gt 1000000 ]
        errors mystrium clear $disk | grep 'mount it'
        cryptsetup open -d passphrase $disk data
        mystrium status --json >out/before
        mount /dev/mapper/data /mnt
        for n in $(seq 200); do fallocate -l 40K /mnt/small$n; done
        rm /mnt/small*[13579]
        fallocate -l 20M /mnt/reserved
        dd if=/mnt/kept of=/mnt/reserved bs=4K seek=999 conv=notrunc
        md5sum /mnt/reserved /mnt/small2 >>hashes
        exec 7</mnt/reserved

        python3 watcher.py >out/least &
        watcher=$!
        mystrium clear $disk &
        until grep -qs '"scanned": [1-9]' /var/lib/mystrium/free-space/*.json; do sleep 0.2; done
        kill -KILL $!; wait $! || :
        mystrium clear $disk
        touch stop; wait $watcher
        mystrium status --json >out/after
        mystrium clear $disk | grep 'No conversion has left'
        exec 7<&-
        umount /mnt; cryptsetup close data
        markers >out/markers
        intact $disk {MYSTRIUM}
        fails 1 grep free-space dump
        """,
        FILES | {"watcher.py": WATCHER},
        seconds=900,
    )
    assert "MiB that are in use" in result.text("log")
    (job,) = json.loads(result.text("before"))["jobs"]
    assert (job["state"], job["percent"]) == ("clearing", 0)
    assert json.loads(result.text("after"))["jobs"] == []
    assert result.text("markers").strip() == "0"
    print("the least free space, as a share:", least := float(result.text("least")))
    assert least > 0.2


@on(PYTHON, quick=[])
async def test_a_swap_file_in_the_way_keeps_the_job_unfinished(guest):
    await Check(
        f"""{PRELUDE}{MARKED}
        convert -y -d passphrase $disk
        cryptsetup open -d passphrase $disk data; mount /dev/mapper/data /mnt
        fallocate -l 64M /mnt/swap; mkswap /mnt/swap; swapon /mnt/swap
        errors mystrium clear $disk | grep '/mnt/swap has reserved space.*swapoff'
        mystrium status | grep 'still holds old content'
        swapoff /mnt/swap; umount /mnt
        mystrium hook clear-once-mounted $(basename /sys/class/block/${{disk##*/}}/holders/*) &
        until ls -l /proc/$!/fd | grep -q /mounts; do sleep 1; done
        sleep 2; mount /dev/mapper/data /mnt; wait $!
        umount /mnt; cryptsetup close data
        [ $(markers) = 0 ]
        """,
        FILES,
        seconds=900,
    )


# As a system's do, the files lie in many folders, which ext4 spreads over the disk.
FILL_THE_CARD = f"""{PRELUDE}
        mkfs.ext4 -qF -Elazy_itable_init=0,lazy_journal_init=1,assume_storage_prezeroed=1 /dev/vda
        mount /dev/vda /mnt
        head -c 1048576 /dev/urandom >noise
        for folder in $(seq 128); do
            mkdir /mnt/$folder
            for file in 1 2 3; do cat noise noise noise noise noise noise >/mnt/$folder/$file; done
        done
        sync; rm /mnt/*[0-9]0/2 /mnt/*[1-3]5/1
        du -sb /mnt >out/used
        md5sum /mnt/*/3 >hashes
        umount /mnt
        written() {{ awk '{{ print $7 }}' /sys/block/vda/stat; }}
        for step in plain luks; do
            before=$(written)
            convert -y -d passphrase $([ $step = plain ] || echo --rekey) /dev/vda >out/$step.log
            echo $(($(written) - before)) >out/$step
        done
        intact /dev/vda {MYSTRIUM}
"""


@pytest.mark.deep
def test_a_large_card_that_holds_little(tmp_path):
    output("truncate", "-s", str(32 * 10**9 // 4096 * 4096), disk := tmp_path / "card")
    try:
        check = Check(FILL_THE_CARD, FILES, seconds=3000)
        result = run_alone(PYTHON[0], tmp_path, check, disk=disk)
    finally:
        disk.unlink()
    used = int(result.text("used").split()[0])
    plain, luks = (int(result.text(name)) * 512 for name in ("plain", "luks"))
    print(result.text("plain.log"), f"used {used}; written from plain {plain}, from LUKS {luks}")
    assert 2e9 <= used < plain <= 4e9 and 2 * used < luks <= 7e9
