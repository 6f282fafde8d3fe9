# SPDX-License-Identifier: GPL-2.0-only
"""No module can be unloaded while in use, and unloading gives back all the memory."""

import re
from dataclasses import replace

import pytest

from common.host import TOP
from guest.afalg import check_replies, encode
from guest.algorithms import ALGORITHMS, MODULES, algorithms_of
from guest.check import Check
from guest.machines import ARMHF, STOCK, on
from guest.own_boot import run_alone

CYCLES = 200
LEAKY = TOP / "tests/guest/leaky-module"


@on(STOCK, quick=ARMHF)
async def test_every_driver_holds_its_module(guest):
    script, refusals = [f"modprobe -a {' '.join(MODULES)}"], []
    for module in reversed(MODULES):  # so that no other module holds it
        for algorithm in algorithms_of(module):
            for driver in algorithm.drivers(guest):
                request = algorithm.case(driver).request
                bound = f"while_bound {request.type} '{request.name}'"
                script.append(f"errors {bound} rmmod {module} >>out/errors")
                refusals.append(f"rmmod: ERROR: Module {module} is in use")
        script.append(f"rmmod {module}")
    result = await guest.run("\n".join(["unload", *script]))
    assert result.text("errors").splitlines() == refusals


def allocations(snapshot):
    """Count the objects in each slab cache, the areas of vmalloc, and the pages of neither."""

    def total(pattern):
        return sum(map(int, re.findall(pattern, snapshot, re.MULTILINE)))

    slabs = re.findall(r"^(\S+) +(\d+) .*: slabdata", snapshot, re.MULTILINE)
    known = "MemFree|Slab|Buffers|Cached|AnonPages|PageTables|VmallocUsed"
    free_on_cpus = total(r"^ +count: +(\d+)")
    return {name: int(objects) for name, objects in slabs} | {
        "vmalloc": len(re.findall(r"^0x.* pages=", snapshot, re.MULTILINE)),
        "pages": (total(r"^MemTotal: +(\d+)") - total(rf"^(?:{known}): +(\d+)")) // 4
        - free_on_cpus,
    }


def leaks(result, first, last):
    """Return what grew by more than one for every two cycles."""
    before, after = allocations(result.text(first)), allocations(result.text(last))
    growth = {name: count - before.get(name, 0) for name, count in after.items()}
    print(f"{last}:", {name: count for name, count in growth.items() if count > 0})
    return {name for name, count in growth.items() if count > CYCLES / 2}


@pytest.mark.deep
@on(ARMHF)
def test_loading_using_and_unloading_leaks_nothing(guest, tmp_path):
    # Any debugging keeps the slab caches apart, and their counts of objects exact.
    guest = replace(guest, kernel_arguments="slub_debug=Z")
    cases = [
        algorithm.case(driver) for algorithm in ALGORITHMS for driver in algorithm.drivers(guest)
    ]
    check = Check(
        f"""
        ours() {{
            modprobe -a {" ".join(MODULES)}
            afalg <requests >out/replies
            rmmod $loaded
        }}
        planted() {{
            insmod leaky.ko
            rmmod leaky
        }}
        # cycles COUNT FUNCTION SNAPSHOT
        cycles() {{
            set +x # the trace would fill memory
            for _ in $(seq $1); do
                $2
            done
            set -x
            for _ in 1 2 3; do # some objects are freed late, and only then free others
                echo 3 >/proc/sys/vm/drop_caches
                sleep 2
            done
            echo 1 >/proc/sys/vm/stat_refresh
            (cd /proc && cat meminfo zoneinfo slabinfo vmallocinfo) >out/$3
        }}
        modprobe -a {" ".join(MODULES)}
        loaded=$(our_modules)
        cycles 3 ours warm
        cycles {CYCLES} ours ours
        our_modules >out/left
        cycles {CYCLES} planted planted
        """,
        {"requests": encode(cases), "leaky.ko": guest.module("leaky", LEAKY)},
        seconds=3600,
    )
    result = run_alone(guest, tmp_path, check, programs=["afalg"])
    check_replies(cases, result.bytes("replies"))
    assert not result.text("left")
    assert not leaks(result, "warm", "ours")
    planted = leaks(result, "ours", "planted")
    assert {"vmalloc", "pages"} < planted
    assert any(name.startswith("kmalloc-") for name in planted)
