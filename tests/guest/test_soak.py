# SPDX-License-Identifier: GPL-2.0-only
"""Ten minutes of mixed I/O on two volumes at once, in which every read is verified."""

import json
from dataclasses import replace

from guest.check import Check
from guest.machines import EACH_ARCH, on
from guest.volumes import SECTOR_SIZES, assert_preferred_driver, attach, volume

SECONDS = 600

# fio reads only to verify: after each backlog of writes, or else after each loop.
# With time_based, it would never get to the second kind.
DIRECT = "direct=1 ioengine=libaio serialize_overlap=1 size=16M"
WORKLOADS = {
    "random": f"{DIRECT} rw=randwrite iodepth=16 bsrange={{size}}-32k verify_backlog=32",
    "sequential": f"{DIRECT} rw=write iodepth=2 bsrange=64k-512k verify_backlog=4",
    "cached": "rw=randwrite bsrange=4k-32k fsync=8 size=256k",
}
JOBS = "\n".join(
    f"[{name}-{size}] filename={volume(size)} offset={16 * number}M {options.format(size=size)}"
    for size in SECTOR_SIZES
    for number, (name, options) in enumerate(WORKLOADS.items())
).replace(" ", "\n")


@on([replace(guest, variant="soak", deep=True) for guest in EACH_ARCH])
async def test_mixed_fio(guest):
    result = await Check(
        f"""
        {attach(512, "no_read_workqueue", "no_write_workqueue")}
        {attach(4096)}
        verify="fio --verify=crc32c --verify_fatal=1"

        # It must notice a changed byte.
        probe="$verify --name=probe --filename={volume(512)} --rw=write --size=64k --direct=1"
        $probe
        printf altered | dd of=/dev/vda seek=9 conv=fsync
        errors $probe --verify_only >out/error

        $verify --loops=1000000 --runtime={SECONDS} --output-format=json --output=out/fio jobs
        cat /sys/block/vda/stat >out/stat
        """,
        {"jobs": f"[global]\nrandrepeat=0\n{JOBS}\n".encode()},
        seconds=SECONDS + 300,
    )
    assert_preferred_driver(guest, result)
    assert "verify failed" in result.text("error")
    jobs = json.loads(result.text("fio"))["jobs"]
    assert len(jobs) == len(WORKLOADS) * len(SECTOR_SIZES)
    for job in jobs:
        print(job["jobname"], "wrote", job["write"]["io_bytes"], "read", job["read"]["io_bytes"])
        assert job["error"] == 0
        assert job["elapsed"] >= SECONDS - 1
        assert job["read"]["io_bytes"] > job["write"]["io_bytes"] / 2
    verified = sum(job["read"]["io_bytes"] for job in jobs)
    print(f"{verified >> 20} MiB verified")
    assert 512 * int(result.text("stat").split()[2]) >= verified  # so none came from the cache
