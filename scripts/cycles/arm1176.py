# SPDX-License-Identifier: GPL-2.0-only
"""The ARM1176: one instruction a cycle, by chapter 16 of its manual, Arm DDI 0301H."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from .a7 import cost_of, costs_of, registers
from .arm_trace import Estimate, Line, Refusal

LOAD_LATENCY = 3
MULTIPLY_LATENCY = 4  # and one more for a high word
# All the cycles of a branch: on the return stack, unforeseen, and to a computed address
RETURN_CYCLES, MISPREDICTED_CYCLES, INDIRECT_CYCLES = 4, 6, 5

# How many cycles before the adder's stage a register is needed
EARLY, NORMAL, LATE = 1, 0, -1


class Timing(NamedTuple):
    needs: dict[str, int]
    latencies: dict[str, int]
    issue: int = 1
    memory: int = 0  # cycles of the load and store pipe, which runs beside the others
    stored: Sequence[str] = ()  # these cannot be overwritten until they have left, two a cycle


def memory_timing(text: str, address: list[str], loaded: list[str], stored: list[str]) -> Timing:
    # An index that is negative, or scaled by anything but 4, takes a pass through the adder.
    detour = bool(re.search(r"\[r\d+\]?, (-r|r\d+, (?!lsl #2))", text))
    latencies = {r: LOAD_LATENCY + detour + i // 2 for i, r in enumerate(loaded)}
    if re.search(r"!|\], |^push|^pop", text):
        latencies.setdefault(address[0], 0)  # the next address can use it at once
    needs = {r: -(i // 2) for i, r in enumerate(stored)}
    pairs = -(-len(loaded + stored) // 2)
    needs |= dict.fromkeys(address, EARLY)
    return Timing(needs, latencies, 1 + detour, max(pairs, 1) + detour, stored)


@cache
def timing_of(text: str) -> Timing:
    cost = cost_of(text)
    reads = [r for beat in cost.beats for r in beat.reads]
    early = [r for beat in cost.beats for r in beat.early]
    writes = [r for beat in cost.beats for r in beat.writes]
    if cost.row in ("load", "store", "ldm"):
        return memory_timing(text, early, writes, [r for r in reads if r != "flags"])
    if cost.row == "multiply":
        summed = cost.beats[0].late
        needs = dict(zip(summed, (LATE, NORMAL), strict=False)) | dict.fromkeys(reads, EARLY)
        latencies = {r: MULTIPLY_LATENCY + i for i, r in enumerate(writes)}
        return Timing(needs, latencies, 1 + len(writes))
    if cost.row == "shift":
        early = reads[-1:] if "xta" in text else [r for r in reads if r != "flags"]
    elif cost.row not in ("alu", "branch"):
        raise Refusal(f"the ARM1176 has no '{text}'")
    by_register = re.search(r"(ls[lr]|asr|ror)\w* (r\d+, r\d+, )?r\d+$", text)
    needs = dict.fromkeys(reads, NORMAL) | dict.fromkeys(early, EARLY)
    return Timing(needs, dict.fromkeys(writes, 1), 1 + bool(by_register))


def branch_cycles(trace: Sequence[int], code: dict[int, Line]) -> list[int]:
    """Return what each step adds as a branch, with two-bit counters trained on the trace."""
    costs = costs_of(trace, code)
    counters: dict[int, int] = {}
    for _ in range(2):
        extra = []
        for pc, after in zip(trace, [*trace[1:], 0], strict=True):
            text, taken = code[pc].text, after != code[pc].next
            counter = counters.get(pc, 1 + taken)
            counters[pc] = min(counter + 1, 3) if taken else max(counter - 1, 0)
            if costs[pc].predicted and (counter >= 2) != taken:
                extra.append(MISPREDICTED_CYCLES - 1)
            elif taken and (operands := registers(text)):
                returns = text.startswith("pop") or operands[-1] == "r14"
                extra.append((RETURN_CYCLES if returns else INDIRECT_CYCLES) - 1)
            else:
                extra.append(0)
    return extra


def model(trace: Sequence[int], code: dict[int, Line]) -> tuple[dict[str, int], Estimate]:
    result = Estimate()
    ready: dict[str, int] = defaultdict(int)
    released: dict[str, int] = defaultdict(int)
    now = pipe_free = 0  # now is the first cycle in which the next instruction can issue
    for pc, branching in zip(trace, branch_cycles(trace, code), strict=True):
        timing = timing_of(code[pc].text)
        at = max(
            now,
            pipe_free if timing.memory else 0,
            *(ready[r] + sooner for r, sooner in timing.needs.items()),
            *(released[r] for r in timing.latencies),
        )
        ready.update({r: at + latency for r, latency in timing.latencies.items()})
        released.update({r: at + 1 + (i + 1) // 2 for i, r in enumerate(timing.stored)})
        if timing.memory:
            pipe_free = at + timing.memory
        end = (pipe_free if branching and timing.memory else at + timing.issue) + branching
        result.cycles[pc] += end - now
        result.stalls[pc] += at - now
        now = end
    return {"cycles": now, "stalls": result.stalls.total()}, result
