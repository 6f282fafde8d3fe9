# SPDX-License-Identifier: GPL-2.0-or-later
"""One run of fio."""

import json
from dataclasses import dataclass

from ..base import programs
from ..base.errors import Failure
from ..host.block import Device

PERCENTILES = (50, 99, 99.9)
SETTINGS = """--output-format=json --allow_file_create=0 --direct=1 --thread --stonewall
    --time_based --disk_util=0 --clocksource=clock_gettime --norandommap"""
# The latency job is synchronous, so that it includes work that is done during submission.
JOBS = """--name=throughput --rw={0} --bs=128k --ioengine=libaio --iodepth=8
    --name=latency --rw=rand{0} --bs=4k --ioengine=psync"""


@dataclass(frozen=True)
class Result:
    direction: str
    megabytes_per_second: float
    microseconds: list[int]  # at each of PERCENTILES


def measure(device: Device, seconds: float) -> list[Result]:
    directions = "read", "write"
    command = ["fio", *SETTINGS.split(), f"--filename={device.path}"]
    command += f"--runtime={round(1000 * seconds)}ms", "--percentile_list=50:99:99.9"
    output = programs.run(*command, *(w for d in directions for w in JOBS.format(d).split()))
    jobs = json.loads(output[output.index("{") :])["jobs"]  # warnings may come first
    results = []
    for direction, throughput, latency in zip(directions, jobs[::2], jobs[1::2], strict=True):
        ranks = latency[direction]["clat_ns"].get("percentile")
        if not ranks or not throughput[direction]["bw_bytes"]:
            raise Failure(f"fio finished no request in {seconds} seconds: give a longer --time")
        microseconds = [ranks[f"{rank:f}"] // 1000 for rank in PERCENTILES]
        results.append(Result(direction, throughput[direction]["bw_bytes"] / 1e6, microseconds))
    return results
