# SPDX-License-Identifier: GPL-2.0-or-later
"""Compare Mystrium with Adiantum, AES-XTS and Xymmer-SANSE on this machine.

It runs fio through dm-crypt on a RAM disk of its own, and touches no real disk. It needs root.
"""

import argparse
import itertools
import signal
import sys
from contextlib import ExitStack
from typing import NamedTuple

from .. import ciphers
from ..base import process, programs
from ..base.errors import Failure
from ..bench import clock, fio, machine, ram_disk
from ..ciphers import Cipher
from ..host import drivers
from ..host.block import Device
from . import is_standalone

CONTENDERS = ciphers.MYSTRIUM, ciphers.ADIANTUM, ciphers.AES, ciphers.SANSE
ROW = "  {:>6}  {:10}  {:5}  {:>8}  {:>8}  {:>8}  {:>8}"
HEADING = ROW.format("sector", "workqueues", "I/O", "MB/s", "p50 us", "p99 us", "p99.9 us")
SECTOR_SIZES = 512, 4096


class Summary(NamedTuple):
    driver: str
    speeds: list[float]  # in MB/s, with workqueues: reads and writes at each of SECTOR_SIZES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, short = parser.add_argument, ["-s"] * is_standalone(parser)
    add("-t", "--time", type=float, default=3, metavar="SECONDS", help="of each of 68 runs; 3")
    add(*short, "--size", type=int, default=64, metavar="MIB", help="of the RAM disk; 64")


def run(options: argparse.Namespace) -> None:
    if not 0.01 <= options.time <= 3600:
        options.parser.error(f"the time must be from 0.01 to 3600 seconds, not {options.time}")
    if not 4 <= options.size <= 65536:
        options.parser.error(f"the size must be from 4 to 65536 MiB, not {options.size}")
    process.require_root()
    for number in (*process.STOP_SIGNALS, signal.SIGQUIT):
        signal.signal(number, lambda number, _: sys.exit(128 + number))  # unwind, and so clear up
    facts, is_virtual, watch = machine.describe(), machine.is_virtual(), clock.Watch()
    version = programs.run("fio", "--version").strip()
    facts["Method"] = f"{version}, {options.size} MiB RAM disk, {options.time:g} s for each run"
    programs.run("modprobe", "-qa", "loop", "dm_crypt", good=(0, 1))  # they may be built in
    with ram_disk.of_size(options.size) as disk:
        if not drivers.of({"mystrium"}):
            programs.run("modprobe", "mystrium")
        print(*(f"{label + ':':12} {text}" for label, text in facts.items()), sep="\n")
        print("Throughput:  sequential 128 KiB requests, 8 at a time")
        print("Latency:     random 4 KiB requests, one at a time")
        if is_virtual:
            print("\nThis is an emulator or a virtual machine.")
            print("Figures taken under emulation say nothing about the speed of real hardware.")
            facts["Warning"] = "an emulator or a virtual machine"
        print(f"\nNo encryption (the RAM disk alone)\n{HEADING}")
        print_rows(fio.measure(disk, options.time), "-", "-")
        found = {cipher: measure(cipher, disk, options.time, watch) for cipher in CONTENDERS}
    print_report(facts | watch.describe(), {c: summary for c, summary in found.items() if summary})


def print_report(facts: dict[str, str], summaries: dict[Cipher, Summary]) -> None:
    print("\nTo report these figures, paste all from here on:\n\n| | |\n| --- | --- |")
    print(*(f"| {label} | {text} |" for label, text in facts.items()), sep="\n")
    print("\n| Through dm-crypt, read / write | Driver | 512-byte sectors | 4096-byte sectors |")
    print("| --- | --- | --- | --- |")
    row = "| {} | {} | {:.{digits}f} / {:.{digits}f} | {:.{digits}f} / {:.{digits}f} |"
    for cipher, (driver, speeds) in summaries.items():
        print(row.format(f"{cipher.title}, MB/s", f"`{driver}`", *speeds, digits=1))
    for rival in (c for c in (ciphers.ADIANTUM, ciphers.AES) if c in summaries):
        pairs = zip(summaries[ciphers.MYSTRIUM].speeds, summaries[rival].speeds, strict=True)
        print(row.format(f"Mystrium over {rival.title}", "", *(a / b for a, b in pairs), digits=2))


def measure(cipher: Cipher, disk: Device, seconds: float, watch: clock.Watch) -> Summary | None:
    """Print the cipher's table. Return None if the kernel lacks the cipher."""
    names, shown = ciphers.kernel_names(cipher.spec), ""
    speeds: list[float] = []
    for sector_size, workqueues in itertools.product(SECTOR_SIZES, (True, False)):
        before = {driver.name: driver.users for driver in drivers.of(names)}
        with ExitStack() as stack:
            try:
                top = stack.enter_context(ram_disk.encrypted(disk, cipher, sector_size, workqueues))
            except Failure:
                if cipher is ciphers.MYSTRIUM or shown:
                    raise
                print(f"\n{cipher.title} ({cipher.spec}): not in this kernel")
                return None
            used = (d.name for d in drivers.of(names) if d.users > before.get(d.name, 0))
            if (driver := ", ".join(used) or "unknown") != shown:
                print(f"\n{cipher.title} ({cipher.spec}), driver {(shown := driver)}\n{HEADING}")
            with watch.sampling(seconds=1):
                results = fio.measure(top, seconds)
            watch.sample()
        print_rows(results, str(sector_size), "on" if workqueues else "off")
        if workqueues:
            speeds += (result.megabytes_per_second for result in results)
    return Summary(shown, speeds)


def print_rows(results: list[fio.Result], sector: str, workqueues: str) -> None:
    for result in results:
        figures = f"{result.megabytes_per_second:.1f}", *result.microseconds
        print(ROW.format(sector, workqueues, result.direction, *figures), flush=True)
