# SPDX-License-Identifier: GPL-2.0-only
"""The instructions that a call in a static 32-bit ARM program runs, under qemu-arm."""

import os
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

CONDITION = "eq|ne|cs|hs|cc|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le"


class Refusal(Exception):
    """No honest estimate is possible."""


class Line(NamedTuple):
    symbol: str
    text: str
    next: int  # the address of the following instruction


@dataclass
class Estimate:
    cycles: Counter[int] = field(default_factory=Counter)  # by address, stalls included
    stalls: Counter[int] = field(default_factory=Counter)


def output_of(*command: str) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise Refusal(done.stderr.strip() or f"{command[0]} failed")
    return done.stdout


def disassemble(program: str) -> dict[int, Line]:
    code: dict[int, Line] = {}
    symbol = "?"
    listing = output_of("arm-linux-gnueabihf-objdump", "-dz", "-Mreg-names-raw", program)
    for line in listing.splitlines():
        if label := re.fullmatch(r"[0-9a-f]+ <(.*)>:", line):
            symbol = label[1]
        elif match := re.match(r" *([0-9a-f]+):\t([0-9a-f ]+)\t([^@;]*)", line):
            text = re.sub(r" [0-9a-f]+ <[^ ]*>$", "", " ".join(match[3].split()))
            pc, size = int(match[1], 16), len(match[2].replace(" ", "")) // 2
            code[pc] = Line(symbol, text or "(undefined)", pc + size)
    return code


def executed(cpu: str, command: Sequence[str]) -> Iterator[int]:
    """Run command under qemu-arm and yield the address of every instruction it executes."""
    modern = "-one-insn-per-tb" in output_of("qemu-arm", "-h")
    reader, writer = os.pipe()
    qemu = ["qemu-arm", "-cpu", cpu, "-one-insn-per-tb" if modern else "-singlestep"]
    qemu += ["-d", "exec,nochain", "-D", f"/dev/fd/{writer}", *command]
    with subprocess.Popen(qemu, pass_fds=[writer], stdout=sys.stderr) as process:
        os.close(writer)
        with os.fdopen(reader, "rb") as log:
            for line in log:
                if not line.startswith(b"Trace 0:"):
                    raise Refusal("threads and signal handlers are not supported")
                yield int(line.split(b"/", 2)[1], 16)
    if process.returncode:
        raise Refusal(f"{command[0]} ended with status {process.returncode}")


def calls(pcs: Iterable[int], entries: set[int], code: dict[int, Line]) -> Iterator[list[int]]:
    """Yield the trace of each outermost call that starts at one of entries."""
    is_call = re.compile(rf"blx?({CONDITION})?(\.w)?( |$)")
    returns_to = {pc: line.next for pc, line in code.items() if is_call.match(line.text)}
    stack: list[int] = []
    trace: list[int] = []
    depth = 0
    for pc in pcs:
        if stack and pc == stack[-1]:
            stack.pop()
            if trace and len(stack) < depth:
                yield trace
                trace = []
        if not trace and pc in entries:
            trace, depth = [pc], len(stack)
        elif trace:
            trace.append(pc)
        if pc in returns_to:
            stack.append(returns_to[pc])
    if trace:
        raise Refusal("the function did not return")


def traces_of(
    function: str, cpu: str, command: Sequence[str], code: dict[int, Line]
) -> Counter[tuple[int, ...]]:
    """Return each path that a call took, and how many took it."""
    symbols = output_of("arm-linux-gnueabihf-nm", command[0])
    found = re.findall(rf"^(\w+) [TtWw] {re.escape(function)}$", symbols, re.MULTILINE)
    if not found:
        raise Refusal(f"no function {function} in {command[0]}")
    entries = {int(address, 16) & ~1 for address in found}
    traces = Counter(tuple(trace) for trace in calls(executed(cpu, command), entries, code))
    if not traces:
        raise Refusal(f"{function} was never called; was it inlined, or is this a PIE?")
    return traces
