# SPDX-License-Identifier: GPL-2.0-only
"""The instructions that standby takes beside dm-crypt, counted as in icount.py."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from common.host import TOP, output
from common.markdown import table

from .icount import ADIANTUM, MACHINES, MYSTRIUM, Count, Job, Machine, boot, check_drivers, ratios
from .report import SECTORS, Report, joined

# The kit's programs are static, so they run in any guest. Its ARMv6 one finds NEON by itself.
KIT_CPUS = {"armhf": "armv6", "arm64": "arm64"}
REQUESTS = {"4 KiB": "4k", "1 MiB": "1M"}
STANDBY = "standby", MYSTRIUM[1]
WAYS = {"Standby": STANDBY, "Our module": MYSTRIUM, "Adiantum": ADIANTUM}


def count_on(machine: Machine) -> dict[Job, Count]:
    jobs = [
        (*way, str(sector), request)
        for way in WAYS.values()
        for sector in SECTORS
        for request in REQUESTS.values()
    ]
    program = TOP / "build/kit" / KIT_CPUS[machine.target.arch] / "mystrium-open"
    counts = boot(machine, jobs, program)
    check_drivers(machine, counts)
    return counts


def rows(cpu: str, counts: dict[Job, Count]) -> Iterator[list[object]]:
    for label, request in REQUESTS.items():
        for sector in SECTORS:
            costs = [counts[*way, str(sector), request].per_byte for way in WAYS.values()]
            yield [cpu, label, sector, *map(joined, [*costs, ratios(costs[0], costs[-1])])]


def count() -> Report:
    output(TOP / "packaging/kit/build", *KIT_CPUS.values())
    machines = [machine for machine in MACHINES if machine.target.arch in KIT_CPUS]
    with ThreadPoolExecutor(2) as pool:
        results = zip(machines, pool.map(count_on, machines), strict=True)
    standby = table(
        "fio's instructions per byte (write / read), **counted under emulation**.",
        ["CPU", "Request", "Sector", *WAYS, "Standby's over Adiantum's"],
        (row for machine, counts in results for row in rows(machine.cpu, counts)),
    )
    return Report({"standby": standby})
