# SPDX-License-Identifier: GPL-2.0-only
"""The Cortex-A7: in order, and with some pairs of integer instructions in one cycle.

The other models of 32-bit code take from here which registers an instruction reads and writes.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from .arm_trace import CONDITION, Estimate, Line, Refusal

NEON_LATENCY = 4
LOAD_LATENCY = 2
SHIFT_LATENCY = 2
MULTIPLY_LATENCY = 3
TO_CORE_LATENCY = 2
MISPREDICT_CYCLES = 8
HISTORY_MASK = 0xFF  # the branch predictor sees the last eight outcomes

# Rows that no measurement or published table fixes. They are priced high.
ASSUMED = {"vtbl-long", "vld-struct", "vst-struct", "lane", "vldm", "it", "status"}
ROWS = {
    "branch": "b|bl|bx|blx|cbn?z",
    "it": "it[te]{0,3}",
    "alu": "(add|adc|sub|sbc|rsb|rsc|and|bic|eor|orr|orn|mov|mvn|neg)s?|addw|subw|mov[wt]"
    "|cmp|cmn|tst|teq|clz|nop",
    "shift": "(lsl|lsr|asr|ror|rrx)s?|rev|rev16|rbit|[su]bfx|bf[ci]|[su]xta?[bh]",
    "multiply": "muls?|ml[as]|[su]m(ull|lal)|umaal",
    "divide": "[su]div",
    "status": "mrs|msr",
    "load": "ldr(s?[bh]|d)?|pldw?",
    "store": "str[bhd]?",
    "ldm": "(ld|st)m([id][ab])?|push|pop",
    "vldm": "v(ld|st)m(ia|db)|vpush|vpop",
    "vld1": "vld[1-4r]",
    "vst1": "vst[1-4r]",
    "neon": "v(add|sub|neg|and|bic|orr|orn|eor|mvn|mov|bsl|bi[tf]|tst|c(eq|g[et]|l[et])"
    "|min|max|r?sh[lr]|sra|s[lr]i|rev(16|32|64))",
    "widen": "vdup|v(add|sub)[lw]|vmovl|vshll",
    "narrow": "vq?(mov|r?shr)u?n",
    "vpadd": "vpaddl?|vpadal",
    "vmull": "vm(ul|l[as])l",
    "vmul": "vm(ul|l[as])",
    "vext": "vext",
    "vtbl": "vtb[lx]",
    "vzip": "vzip|vuzp|vtrn|vswp",
}
READS_DESTINATION = re.compile(r"movt|bf[ci]|v(bsl|bi[tf]|sra|s[lr]i|ml[as]l?|padal|tbx)")


class Beat(NamedTuple):
    """One issue cycle. NEON writes one D register per beat, so a Q operation takes two."""

    reads: Sequence[str] = ()
    writes: Sequence[str] = ()
    latency: int = 1  # cycles until `writes` can be read
    early: Sequence[str] = ()  # addresses, shifter inputs, NEON factors: needed a cycle sooner
    late: Sequence[str] = ()  # forwarded accumulators of the integer multiplier


@dataclass
class Cost:
    row: str
    beats: list[Beat]
    leads: bool = False  # can be the older of a dual-issued pair
    follows: bool = False  # can be the younger
    predicted: bool = False  # a conditional branch


def registers(text: str) -> list[str]:
    """List the core and D registers named in text, with ranges and Q registers expanded."""
    found: list[str] = []
    for bank, first, last in re.findall(r"\b([rsdq])(\d+)(?:\[\])?(?:-[rsdq](\d+))?", text):
        for n in range(int(first), int(last or first) + 1):
            halves = {"q": [2 * n, 2 * n + 1], "d": [n], "s": [n // 2]}
            found += [f"r{n}"] if bank == "r" else [f"d{half}" for half in halves[bank]]
    return found


def integer_cost(row: str, name: str, operands: str) -> Cost:
    regs = registers(operands)
    if row == "branch":
        link = ["r14"] if name in ("bl", "blx") else []
        return Cost(row, [Beat(regs, link)], follows=not regs, predicted=name[0] == "c")
    if row in ("it", "status"):
        return Cost(row, [Beat()] if row == "it" else [Beat(regs)] * 4)
    if row == "divide":
        return Cost(row, [Beat(regs[1:])] + [Beat()] * 18 + [Beat([], regs[:1], 3)])
    if row == "multiply":
        count = 2 if name[0] in "su" else 1
        written, factors = regs[:count], regs[count:][:2] if len(regs) > 2 else regs
        summed = regs[3:] if count == 1 else [] if name.endswith("mull") else written
        return Cost(row, [Beat(factors, written, MULTIPLY_LATENCY, late=summed)])
    compares = name in ("cmp", "cmn", "tst", "teq")
    written, read = ([], regs) if compares else (regs[:1], regs[1:])
    two_operand = operands.count(",") == 1 and not re.match("mov|mvn|neg|clz|r[ebr]|.xt", name)
    if two_operand or READS_DESTINATION.fullmatch(name):
        read = regs
    if compares or name.endswith("s"):
        written = [*written, "flags"]
    shifted = re.search(r"r\d+, (lsl|lsr|asr|ror|rrx).*", operands)
    early = registers(shifted[0]) if shifted else []
    if name[:3] in ("adc", "sbc", "rsc", "rrx"):
        read = [*read, "flags"]
    if row == "shift" or (early and name.startswith("mov")):  # Thumb-2 spells shifts as mov
        return Cost("shift", [Beat(read, written, SHIFT_LATENCY)], leads=True)
    simple = not early and ("#" in operands or name in ("mov", "movs", "nop"))
    return Cost(row, [Beat(read, written, 1, early)], leads=True, follows=simple)


def memory_cost(row: str, name: str, operands: str) -> Cost:
    if "[r" in operands:
        data, address = (registers(part) for part in re.split(r"\[(?=r)", operands))
    else:
        base, _, listed = operands.partition("{")
        data, address = registers(listed), registers(base) or ["r13"]
    if name in ("ldrd", "strd") and len(data) == 1:
        data.append(f"r{int(data[0][1:]) + 1}")
    loads = "ld" in name or "pop" in name
    width = 1 if name[0] == "v" else 2
    groups = [data[i : i + width] for i in range(0, len(data), width)] or [[]]
    idle = 1 if row == "vldm" else 0
    if re.search(r"d\d+\[\d", operands):
        row, idle = "lane", 1
    elif name[-1] in "234":
        row, idle = ("vld-struct", len(data) // 2) if loads else ("vst-struct", len(data))
    if "r15" in data and loads:
        idle = LOAD_LATENCY
    beats = [Beat()] * idle
    beats += [Beat([], group, LOAD_LATENCY) if loads else Beat(group) for group in groups]
    beats[0] = beats[0]._replace(early=address)
    return Cost(row, beats, leads=width == 2 and row != "ldm" and len(data) < 2)


def neon_cost(row: str, name: str, operands: str) -> Cost:
    args = [registers(arg) for arg in re.findall(r"\{.*?\}|[rsdq]\d+", operands)]
    target, sources = args[0], args[1:]
    read = [reg for source in sources for reg in source]
    core = [reg for reg in target + read if reg[0] == "r"]
    if core and name == "vmov":
        vector = [reg for reg in target + read if reg[0] == "d"]
        if target[0] in core:
            return Cost("vmov-core", [Beat(vector, core, TO_CORE_LATENCY)])
        return Cost("vmov-core", [Beat(core, vector, NEON_LATENCY)])
    if row == "vzip":
        both = target + read
        needs = [both] * len(both)
        if len(both) == 4:
            pairs = {"vuzp": [target, read] * 2, "vzip": [both[::2]] * 2 + [both[1::2]] * 2}
            needs = pairs.get(name, [both[::2], both[1::2]] * 2)
        return Cost(
            row, [Beat(n, [reg], NEON_LATENCY) for n, reg in zip(needs, both, strict=False)]
        )
    idle = 1 if row == "vmul" else 0
    if row == "vtbl" and len(read) + (name == "vtbx") > 3:
        row, idle = "vtbl-long", (len(read) + (name == "vtbx") - 1) // 2
    beats: list[Beat] = []
    for half, reg in enumerate(target):
        needed = read
        if len(target) == 2 and row == "vext":
            needed = read[int(operands.partition("#")[2].split()[0]) // 8 + half :][:2]
        elif len(target) == 2:
            needed = [source[half % len(source)] for source in sources]
        early = needed if row in ("vmul", "vmull") else []
        if READS_DESTINATION.fullmatch(name) or (name in ("vorr", "vbic") and not read):
            needed = [*needed, reg]
        beats += [Beat(needed, early=early)] * idle + [Beat(needed, [reg], NEON_LATENCY, early)]
    return Cost(row, beats)


@cache
def cost_of(text: str) -> Cost:
    mnemonic, _, operands = text.partition(" ")
    stem, _, suffix = mnemonic.partition(".")
    for row in ROWS:
        match = re.fullmatch(f"(?P<name>{ROWS[row]})(?P<condition>{CONDITION})?", stem)
        if match and (suffix[:1] not in ("f", "p") or match["name"] == "vmov") and "<" not in text:
            break
    else:
        raise Refusal(f"no cost for '{text}'")
    name = match["name"]
    if row in ("load", "store", "ldm", "vldm", "vld1", "vst1"):
        cost = memory_cost(row, name, operands)
    else:
        cost = (neon_cost if name[0] == "v" else integer_cost)(row, name, operands)
    if match["condition"] and (row == "branch" or "r15" in cost.beats[-1].writes):
        cost.predicted = True
    elif match["condition"]:
        cost.beats[0] = cost.beats[0]._replace(reads=[*cost.beats[0].reads, "flags"])
    return cost


def costs_of(trace: Sequence[int], code: dict[int, Line]) -> dict[int, Cost]:
    costs: dict[int, Cost] = {}
    for pc in dict.fromkeys(trace):
        if pc not in code:
            raise Refusal(f"no code at {pc:#x}; is the program statically linked?")
        try:
            costs[pc] = cost_of(code[pc].text)
        except Refusal as refusal:
            raise Refusal(f"{refusal} at {pc:#x} in {code[pc].symbol}") from None
    return costs


def mispredictions(trace: Sequence[int], costs: dict[int, Cost], code: dict[int, Line]) -> set[int]:
    """Find the positions in trace that a predictor, already trained on it, gets wrong."""
    branches = [
        (i, pc, trace[i + 1] != code[pc].next)
        for i, pc in enumerate(trace[:-1])
        if costs[pc].predicted
    ]
    counters: dict[tuple[int, int], int] = {}
    history = 0
    wrong: set[int] = set()
    for _ in range(3):
        wrong.clear()
        for i, pc, taken in branches:
            counter = counters.get((pc, history), 1 + taken)
            if (counter >= 2) != taken:
                wrong.add(i)
            counters[pc, history] = min(counter + 1, 3) if taken else max(counter - 1, 0)
            history = (history << 1 | taken) & HISTORY_MASK
    return wrong


def estimate(trace: Sequence[int], code: dict[int, Line]) -> Estimate:
    costs = costs_of(trace, code)
    wrong = mispredictions(trace, costs, code)
    result = Estimate()
    ready: dict[str, int] = defaultdict(int)  # the cycle from which each register can be read
    now = 0  # the cycle of the latest beat
    slot_free = False
    for i, pc in enumerate(trace):
        cost, start, stalled, paired = costs[pc], now, 0, False
        results: dict[str, int] = {}
        for beat in cost.beats:
            operands = max(
                [ready[reg] for reg in beat.reads]
                + [ready[reg] + 1 for reg in beat.early]
                + [ready[reg] - MULTIPLY_LATENCY + 1 for reg in beat.late],
                default=0,
            )
            paired = slot_free and cost.follows and operands <= now
            if not paired:
                stalled += max(operands - now - 1, 0)
                now = max(now + 1, operands)
            results.update(dict.fromkeys(beat.writes, now + beat.latency))
        ready.update(results)
        slot_free = cost.leads and not paired
        if i in wrong:
            now, stalled, slot_free = now + MISPREDICT_CYCLES, stalled + MISPREDICT_CYCLES, False
        result.cycles[pc] += now - start
        result.stalls[pc] += stalled
    return result


def model(trace: Sequence[int], code: dict[int, Line]) -> tuple[dict[str, int], Estimate]:
    result = estimate(trace, code)
    assumed = sum(n for pc, n in result.cycles.items() if cost_of(code[pc].text).row in ASSUMED)
    figures = {"cycles": result.cycles.total(), "stalls": result.stalls.total(), "assumed": assumed}
    return figures, result
