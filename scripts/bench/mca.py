#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Estimate the cycles of the AArch64 loops with llvm-mca.

These are a model's figures for the bodies of the loops, with all data in the L1
cache. They are not measurements.
"""

import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
CROSS_COMPILE = "aarch64-linux-gnu-"
CPUS = ("cortex-a53", "cortex-a72")
ITERATIONS = 200


@dataclass(frozen=True)
class Loop:
    name: str
    source: str
    label: str
    bytes_per_iteration: int


LOOPS = (
    Loop("keystream", "arch/arm64/g512-neon-core.S", ".Lfour_blocks", 256),
    Loop("hash", "arch/arm64/multimix-neon.S", ".Lpair", 64),
    Loop("rolling-hash", "arch/arm64/multimix-neon.S", ".Lrolling_pair", 64),
)


@dataclass(frozen=True)
class Row:
    cpu: str
    loop: str
    instructions_per_byte: float
    cycles_per_byte: float


def output_of(*command: str | Path, stdin: str = "") -> str:
    return subprocess.check_output(command, input=stdin, text=True)


def find(pattern: str, text: str) -> str:
    match = re.search(pattern, text, re.DOTALL)
    if not match:
        raise ValueError(f"found nothing that matches {pattern}")
    return match[1]


def instructions_of(loop: Loop) -> list[str]:
    """Assemble the source, and return all from the label to the first branch back to it."""
    with tempfile.TemporaryDirectory() as directory:
        assembled = Path(directory, "loop.o")
        output_of(
            f"{CROSS_COMPILE}gcc",
            *(f"-I{TOP}/port/user", "-Wa,--keep-locals"),
            *("-c", TOP / loop.source, "-o", assembled),
        )
        listing = output_of(
            f"{CROSS_COMPILE}objdump", "-d", "--no-addresses", "--no-show-raw-insn", assembled
        )
    label = re.escape(f"<{loop.label}>")
    body = find(rf"{label}:\n(.*?{label})", listing)
    return body.replace(f"<{loop.label}>", ".").splitlines()


def cycles_of(instructions: list[str], cpu: str) -> float:
    report = output_of(
        *("llvm-mca", "-mtriple=aarch64", f"-mcpu={cpu}", f"-iterations={ITERATIONS}"),
        stdin="\n".join(instructions),
    )
    return int(find(r"Total Cycles: +(\d+)", report)) / ITERATIONS


def estimate() -> list[Row]:
    """Return a row for each loop on each CPU."""
    bodies = {loop: instructions_of(loop) for loop in LOOPS}
    return [
        Row(
            cpu,
            loop.name,
            len(body) / loop.bytes_per_iteration,
            cycles_of(body, cpu) / loop.bytes_per_iteration,
        )
        for cpu in CPUS
        for loop, body in bodies.items()
    ]


def main() -> None:
    print("CPU LOOP INSTRUCTIONS_PER_BYTE ESTIMATED_CYCLES_PER_BYTE")
    for row in estimate():
        print(f"{row.cpu} {row.loop} {row.instructions_per_byte:.2f} {row.cycles_per_byte:.2f}")


if __name__ == "__main__":
    main()
