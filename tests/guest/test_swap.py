# SPDX-License-Identifier: GPL-2.0-only
"""Swap on Mystrium when the whole machine is out of memory, so that dm-crypt too is short of it."""

import re
from dataclasses import replace

import pytest

from guest.check import Check
from guest.machines import ARMHF, on
from guest.own_boot import run_alone
from guest.volumes import assert_preferred_driver, attach, both_sector_sizes, volume

EXCESS_KIB = 16 * 1024

# There still is highmem, and the guest's own files cannot be swapped out to make room.
LITTLE_MEMORY = "mem=416M vmalloc=736M rootfstype=ramfs"


def field(name, text):
    return int(re.search(rf"{name}:? +(\d+)", text)[1])


@pytest.mark.deep
@on(ARMHF)
@both_sector_sizes
def test_pages_come_back_intact(guest, sector_size, tmp_path):
    check = Check(
        f"""
        {attach(sector_size)}
        mkswap {volume(sector_size)}
        swapon {volume(sector_size)}
        churn_memory $(awk '/MemFree/ {{ print $2 + {EXCESS_KIB} }}' /proc/meminfo) 2
        cat /proc/meminfo /proc/vmstat >out/memory
        swapoff {volume(sector_size)}
        """,
        seconds=1500,
    )
    guest = replace(guest, kernel_arguments=LITTLE_MEMORY)
    result = run_alone(guest, tmp_path, check, programs=["churn_memory"])
    memory = result.text("memory")
    kib_out, kib_in = (4 * field(name, memory) for name in ("pswpout", "pswpin"))
    print(f"{kib_out} KiB went out to swap, and {kib_in} KiB came back")
    assert_preferred_driver(guest, result)
    assert min(kib_out, kib_in) > EXCESS_KIB
    assert field("HighTotal", memory)
