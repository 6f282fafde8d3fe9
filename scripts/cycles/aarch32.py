# SPDX-License-Identifier: GPL-2.0-only
"""32-bit code on the Cortex-A53 and A72, put through their models for 64-bit code.

This is rough. No published figure checks it, and it sees no dependency through memory.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cache

from . import a64
from .a7 import cost_of, costs_of
from .arm_trace import Estimate, Line, Refusal

# The kinds of a64.TIMING, by mnemonic or else by the row of a7.ROWS
BY_MNEMONIC = {"v(and|bic|or[rn]|eor|mvn|mov)": "vlogic", "vs[lr]i": "vinsert", "vsra": "vsra"}
BY_MNEMONIC["vsh[lr]"] = "vshift"
BY_ROW = {
    **{row: row for row in ("branch", "alu", "shift", "vmull", "vmul")},
    **dict.fromkeys(("neon", "widen", "narrow", "vext", "vtbl"), "valu"),
    "multiply": "mul32",
    "vpadd": "vwide",
    "vzip": "vtbl2",
    "vmov-core": "to_core",
}


def numbers(names: Iterable[str]) -> tuple[int, ...]:
    """Each D register counts as a vector register of its own."""
    first = {"r": 0, "d": a64.V0}
    return tuple(
        a64.FLAGS if n == "flags" else first[n[0]] + int(n[1:]) for n in dict.fromkeys(names)
    )


@cache
def translate(text: str) -> a64.Insn:
    cost, name = cost_of(text), re.split(r"[. ]", text)[0]
    reads = numbers(r for beat in cost.beats for r in (*beat.reads, *beat.late))
    early = numbers(r for beat in cost.beats for r in beat.early)
    writes = numbers(r for beat in cost.beats for r in beat.writes)
    vector = name[0] == "v"
    if re.match("v?(ld|st|push|pop)|pld", name):
        kind = "v" * vector + ("store" if re.match("v?(st|push)", name) else "load")
        size = max(len(writes or reads), 1) * (8 if vector else 4)
        wide, writeback = vector and size > 8, "!" in text
        return a64.Insn(
            kind,
            writes,
            reads + early,
            None,
            (),
            wide,
            size,
            early[0],
            0,
            writeback,
            text[vector:].replace(".", " "),
        )
    if cost.row not in BY_ROW:
        raise Refusal(f"no cost for '{text}'")
    named = (kind for pattern, kind in BY_MNEMONIC.items() if re.fullmatch(pattern, name))
    kind = next(named, BY_ROW[cost.row]) if cost.row == "neon" else BY_ROW[cost.row]
    accumulator = None
    if kind == "alu" and early:
        kind, reads = "shifted", reads + early
    elif re.match("[vu]ml[as]l", name):
        accumulator, reads = writes[0], tuple(r for r in reads if r not in writes)
    early = early if kind == "shifted" else ()
    wide = vector and len(writes) > 1
    return a64.Insn(kind, writes, reads, accumulator, early, wide, 0, a64.NO_BASE, 0, False, text)


def model(trace: Sequence[int], code: dict[int, Line]) -> tuple[dict[str, int], Estimate]:
    costs_of(trace, code)  # which names the place of any unknown instruction
    steps = [
        (translate(code[pc].text), 256 * i, after != code[pc].next)
        for i, (pc, after) in enumerate(zip(trace, [*trace[1:], 0], strict=True))
    ]
    result, issued = Estimate(), list(a64.a53(steps))
    for pc, start, end in zip(trace, [0, *issued], issued, strict=False):
        result.cycles[pc] += end - start
    return {"a53": issued[-1], "a72": max(a64.a72(steps))}, result
