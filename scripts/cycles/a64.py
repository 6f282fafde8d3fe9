# SPDX-License-Identifier: GPL-2.0-only
"""Estimate Cortex-A53 and Cortex-A72 cycles of one function of a static arm64 program.

    a64-cycles [--function F] [--profile] -- PROGRAM ARGS...

The program runs under qemu-aarch64, and the last call of F is costed. All accesses hit L1 and
all branches are predicted. Documentation/cycle-models.md has the sources of the timings, and
the model's errors.
"""

import argparse
import os
import re
import subprocess
import sys
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import cycle
from typing import NamedTuple

# kind: (A53 issue cycles, A53 latency, A72 pipes, A72 issue cycles, A72 latency)
# A72 pipes: I, J integer; M multiply and shifted; B branch; L load; S store; 0, 1 vector.
TIMING = {
    "branch": (1, 1, "B", 1, 1),
    "alu": (1, 1, "IJ", 1, 1),
    "shift": (1, 2, "IJ", 1, 1),
    "shifted": (1, 2, "M", 1, 2),
    "mul32": (1, 3, "M", 1, 3),
    "mul64": (2, 4, "M", 3, 5),
    "mulh": (4, 6, "M", 4, 6),
    "load": (1, 3, "L", 1, 4),
    "store": (1, 1, "S", 1, 1),
    "vload": (1, 3, "L", 1, 5),
    "vstore": (1, 1, "S", 1, 1),
    "vlogic": (1, 1, "01", 1, 3),
    "valu": (1, 2, "01", 1, 3),
    "vwide": (1, 3, "01", 1, 3),
    "vshift": (1, 2, "1", 1, 3),
    "vinsert": (1, 2, "1", 2, 4),
    "vsra": (1, 3, "1", 1, 4),
    "vmull": (1, 4, "0", 1, 4),
    "vmul": (1, 4, "0", 2, 5),
    "tbl": (1, 2, "01", 1, 3),  # three micro-operations on the A72
    "vtbl2": (2, 3, "01", 3, 6),  # of two registers; assumed
    "to_core": (1, 3, "L", 1, 6),
    "from_core": (1, 2, "L", 1, 8),
}
SCALAR = {
    "branch": r"b|b\.\w+|bl|blr|br|ret|[ct]bn?z",
    "alu": r"(add|adc|sub|sbc|and|bic|neg|ngc)s?|or[rn]|eo[rn]|mvn|mov[kzn]?|cm[pn]|tst|adrp?"
    r"|ccm[pn]|cs(el|inc|inv|neg|etm?)|cin[cv]|cneg|nop|mrs|paciasp|autiasp|bti|prfm",
    "shift": r"lsl|lsr|asr|ror|extr|rev(16|32)?|rbit|clz|[su]bfx|[su]bfiz|[su]xt[bhw]",
    "shifted": r"bfi|bfxil",
    "mul32": r"[su]m(ull|addl|subl)",
    "mul64": r"mul|madd|msub|mneg",
    "mulh": r"[su]mulh",
}
VECTOR = {
    "vlogic": r"and|bic|or[rn]|eor|mvn|not|movi|mvni",
    "valu": r"add|sub|neg|rev(16|32|64)|ext|(zip|uzp|trn)[12]|dup|mov|fmov|fcsel|xtn2?"
    r"|bsl|bi[tf]|cm\w\w",
    "vwide": r"addp|[su](add|sub)[lw]2?",
    "vshift": r"shl|[su]shr|shrn2?|[su]shll2?|[su]xtl2?|srshr",
    "vinsert": r"s[lr]i",
    "vsra": r"[su]sra",
    "vmull": r"[su]m(ull|lal|lsl)2?",
    "vmul": r"mul|ml[as]|sqr?dmulh",
    "tbl": r"tbl",
}
NO_RESULT = re.compile(
    r"st\w+|b|b\.\w+|blr?|br|ret|[ct]bn?z|cm[pn]|tst|ccm[pn]|nop|bti|prfm|\w+asp"
)
KEEPS_RESULT = re.compile(
    r"movk|bfi|bfxil|s[lr]i|[su]sra|[su]ml[as]l2?|ml[as]|bsl|bi[tf]|xtn2|shrn2"
)
SETS_FLAGS = re.compile(r"(add|adc|sub|sbc|and|bic|neg|ngc)s|c?cm[pn]|tst")
USES_FLAGS = re.compile(r"b\.\w+|(adc|sbc|ngc)s?|ccm[pn]|f?cs\w+|cin[cv]|cneg")
REGISTER = re.compile(r"\b(?:([xw])(\d+)|[vqdsbh](\d+)|(sp))\b")
SIZE = {"b": 1, "h": 2, "s": 4, "w": 4, "d": 8, "x": 8, "q": 16}
SP, V0, FLAGS, NO_BASE = 31, 32, 64, -1

# The A72 gives 1.5 full vectors a cycle, as if each took two of its three dispatch slots.
A72_Q_SLOTS, A72_QUEUE, A72_WINDOW = 2, 8, 128


class Insn(NamedTuple):
    kind: str
    writes: tuple[int, ...]
    reads: tuple[int, ...]
    accumulator: int | None
    early: tuple[int, ...]  # operands that the A53 wants a cycle sooner than an addition's
    full: bool  # a 128-bit result
    size: int  # bytes of memory
    base: int  # NO_BASE without memory
    offset: int
    writeback: bool
    text: str


# An instruction that ran, the address that it accessed, and whether it jumped
Step = tuple[Insn, int, bool]
# A register, or a name for a value that passes between micro-operations
Value = int | str


class Operation(NamedTuple):
    pipes: str
    cycles: int
    latency: int
    reads: Sequence[Value]
    writes: Sequence[Value]
    slots: int  # of dispatch


def groups(pattern: str, text: str) -> tuple[str, ...]:
    match = re.search(pattern, text)
    if not match:
        sys.exit(f"cannot take apart: {text}")
    return match.groups()


def registers(text: str) -> list[int]:
    text = re.sub(
        r"v(\d+)\.\w+-v(\d+)\.\w+",
        lambda m: " ".join(
            f"v{(int(m[1]) + i) % 32}" for i in range((int(m[2]) - int(m[1])) % 32 + 1)
        ),
        text,
    )
    return [SP if sp else int(x) if x else V0 + int(v) for _, x, v, sp in REGISTER.findall(text)]


def decode_memory(op: str, args: str, text: str) -> Insn:
    data, address, after = groups(r"^(.*?), \[([a-z][^\]]*)\](.*)", args)
    regs, index = registers(data), registers(address + after)
    vector = bool(regs) and regs[0] >= V0
    count = data.count(",") + 1
    if data[0] != "{":
        size = count * SIZE[op[-1] if op[-1] in "bhw" else data[0]]
    elif op.endswith("r") or data.endswith("]"):
        size = len(regs) * SIZE[groups(r"\.\d*(\w)", data)[0]]
        index += regs if op[0] == "l" and data.endswith("]") else []
    else:
        size = len(regs) * (16 if re.search(r"\.(16b|8h|4s|2d)", data) else 8)
    offset = re.search(r", #(-?\w+)$", address)
    load = op[0] == "l"
    return Insn(
        "v" * vector + ("load" if load else "store"),
        tuple(regs if load else ()),
        tuple(index if load else index + regs),
        None,
        (),
        vector and data[0] in "{q",
        size,
        index[0],
        int(offset[1], 0) if offset else 0,
        bool(after),
        text,
    )


@cache
def decode(text: str) -> Insn:
    op, _, args = text.partition(" ")
    if text.startswith("dc zva"):  # in the C library's memset
        return decode_memory("st1", f"{{v0.2d-v3.2d}}, [{text[8:]}]", text)
    if op[:2] in ("ld", "st"):
        if "[" not in args:  # a literal
            args += ", [sp]"
        return decode_memory(op, args, text)
    first, _, rest = args.partition(", ")
    target, sources = registers(first), registers(rest)
    if NO_RESULT.fullmatch(op):
        target, sources = [], target + sources
    vector = [r >= V0 for r in target + sources]
    kind: str | None
    if any(vector) and not all(vector):
        kind = "from_core" if vector[0] else "to_core"
    else:
        table = VECTOR if any(vector) else SCALAR
        kind = next((k for k, names in table.items() if re.fullmatch(names, op)), None)
    if kind == "tbl" and len(sources) > 2:
        kind = "vtbl2" if len(sources) == 3 else None
    if kind is None:
        sys.exit(f"no cost for: {text}")
    early: tuple[int, ...] = ()
    accumulator = None
    if kind == "alu" and op[:3] != "mov" and re.search(r"[xw]\w+, (lsl|lsr|asr|ror|[su]xt)", rest):
        kind, early = "shifted", (sources[-1],)
    elif kind in ("shift", "shifted"):
        early = tuple(sources)
    if kind == "mul64" and first[0] == "w":
        kind = "mul32"
    if kind in ("mul32", "mul64") and rest.count(",") == 2 and len(sources) == 3:
        accumulator = sources.pop()
    if KEEPS_RESULT.fullmatch(op) or "[" in first:
        if kind in ("vmull", "vmul", "vsra"):
            accumulator = target[0]
        else:
            sources += target
    target += [FLAGS] * bool(SETS_FLAGS.fullmatch(op)) + [30] * (op in ("bl", "blr"))
    sources += [FLAGS] * bool(USES_FLAGS.fullmatch(op))
    full = bool(re.search(r"\.(16b|8h|4s|2d)", first))
    return Insn(
        kind, tuple(target), tuple(sources), accumulator, early, full, 0, NO_BASE, 0, False, text
    )


def a53(trace: Sequence[Step]) -> Iterator[int]:
    """In order, two a cycle. Yield the cycle in which each instruction issues."""
    ready: dict[int, int] = defaultdict(int)
    issued_at: dict[int, int] = defaultdict(int)
    made_by: dict[int, str] = {}
    busy: dict[str, int] = defaultdict(int)
    used: list[dict[str, int]] = []  # the units of what has issued in this cycle
    now = 0
    for insn, _, _ in trace:
        kind = insn.kind
        cycles, latency, *_ = TIMING[kind]
        vector = kind[0] == "v" or kind in ("tbl", "to_core", "from_core")
        if kind in ("shift", "shifted"):
            latency = 1  # the second cycle shows only to another early operand
        if kind in ("load", "vload"):  # 8 bytes a cycle
            cycles = -(-insn.size // 8)
            latency += cycles - 1 - (kind == "load")
        elif kind in ("store", "vstore"):  # 16 bytes a cycle
            cycles = -(-insn.size // 16)
        # The vector unit is two 64-bit halves, and its loads and stores need one or both.
        units = {"memory": 1} if insn.size else {"multiplier": 1} if kind[:3] == "mul" else {}
        units |= {"branch": 1} if kind == "branch" else {}
        if vector:
            units["half"] = 1 if not insn.full and cycles == 1 else 2
        at = now
        for r in insn.reads:
            sooner = r in insn.early or (r == insn.base and made_by.get(r) != "writeback")
            sooner |= kind[:3] == "mul" and made_by.get(r) not in ("mul32", "mul64", "mulh")
            later = (kind in ("store", "vstore") and r != insn.base) or (
                r == FLAGS and kind == "branch"
            )
            at = max(at, ready[r] + sooner - later)
        if insn.accumulator is not None:
            r = insn.accumulator
            # Vector accumulators are forwarded only to the very next cycle.
            next_free = max(at, now + any("half" in u for u in used))
            forwarded = made_by.get(r) == kind and (not vector or next_free <= issued_at[r] + 1)
            at = max(at, issued_at[r] + 1 if forwarded else ready[r])
        at = max([at] + [busy[u] for u in units if u != "half"])
        if at == now and (len(used) == 2 or sum(u.get("half", 0) for u in [*used, units]) > 2):
            at += 1
        if at > now:
            now, used = at, []
        used.append(units)
        yield now
        for u in units:
            busy[u] = now + cycles
        for r in insn.writes:
            ready[r], issued_at[r], made_by[r] = now + latency, now, kind
        if insn.writeback:
            ready[insn.base], made_by[insn.base] = now + 1, "writeback"
        if (insn.size or kind == "vtbl2") and cycles > 1:  # it holds up everything behind it
            now, used = now + cycles - 1, [units]


def a72_operations(insn: Insn) -> Iterator[Operation]:
    _, _, pipes, cycles, latency = TIMING[insn.kind]
    wide = A72_Q_SLOTS if insn.full else 1
    if insn.kind == "tbl" and insn.full:
        yield Operation(pipes, 1, 3, insn.reads, ("low",), 1)
        yield Operation(pipes, 1, 3, insn.reads, ("high",), 1)
        yield Operation(pipes, 1, 3, ("low", "high"), insn.writes, wide)
    elif insn.kind == "vload" and insn.text[2] in "234" and insn.text[3] == " ":
        for _ in insn.writes:
            yield Operation(pipes, 1, latency, insn.reads, ("raw",), wide)
        for r in insn.writes:
            yield Operation("01", 1, 3, ("raw",), (r,), wide)
    elif insn.kind == "vstore" and insn.text[2] in "234":
        for _ in range(-(-insn.size // 16)):
            yield Operation("01", 1, 3, insn.reads, ("raw",), wide)
            yield Operation(pipes, 2, 1, ("raw",), (), 1)
    elif insn.kind == "vload":
        # 32-bit code names the halves of a vector, which are loaded together.
        step = 2 if "{d" in insn.text else 1
        for i in range(0, len(insn.writes), step):
            yield Operation(pipes, 1, latency, insn.reads, insn.writes[i : i + step], wide)
    elif insn.kind in ("store", "vstore"):
        for _ in range(-(-insn.size // 16)):
            yield Operation(pipes, 1 + (insn.size >= 16), 1, insn.reads, (), 1)
    else:
        if insn.kind in ("vinsert", "vmul") and not insn.full:
            cycles, latency = 1, latency - 1
        yield Operation(pipes, cycles, latency, insn.reads, insn.writes, wide)
    if insn.writeback:
        yield Operation("IJ", 1, 1, (insn.base,), (insn.base,), 1)


def a72(trace: Sequence[Step]) -> Iterator[int]:
    """Out of order, oldest first. Yield the cycle in which each instruction retires."""
    ready: dict[Value, int] = defaultdict(int)
    forward: dict[Value, tuple[str, int]] = {}
    stored: dict[int, int] = defaultdict(int)
    taken: dict[str, set[int]] = defaultdict(set)  # pipe: its busy cycles
    waiting: dict[str, list[int]] = defaultdict(list)  # pipe: when the entries of its queue leave
    window = deque([0] * A72_WINDOW)
    turns = cycle("10")
    slot = retired = 0  # slots are thirds of a cycle
    for insn, address, jumps in trace:
        words = range(address // 4, (address + insn.size + 3) // 4) if insn.size else ()
        done = 0
        for pipes, cycles, latency, reads, writes, slots in a72_operations(insn):
            now = max(slot // 3, window.popleft())
            for p in pipes:
                waiting[p] = sorted(t for t in waiting[p] if t > now)
            # Vector operations that fit either pipe take turns, however busy each is.
            pipe = next(turns) if pipes == "01" else min(pipes, key=lambda p: len(waiting[p]))
            if len(waiting[pipe]) >= A72_QUEUE:
                now = waiting[pipe][-A72_QUEUE]
            slot = max(slot, 3 * now) + slots
            at = max([now + 1] + [ready[r] for r in reads])
            if insn.accumulator is not None:
                kind, early = forward.get(insn.accumulator, ("", 0))
                at = max(at, early if kind == insn.kind else ready[insn.accumulator])
            if pipe == "L":
                at = max([at] + [stored[w] for w in words])
            while any(at + i in taken[pipe] for i in range(cycles)):
                at += 1
            taken[pipe].update(range(at, at + cycles))
            waiting[pipe].append(at)
            for value in writes:
                ready[value], forward[value] = at + latency, (insn.kind, at + cycles)
            if pipe == "S":
                done = max(done, at + cycles)
            retired = max(retired, at + latency)
            window.append(retired)
        if done:
            stored.update((w, done + 1) for w in words)
        if jumps:  # ends the fetch group
            slot = -(-slot // 3) * 3
        yield retired


def disassemble(program: str) -> tuple[dict[int, tuple[str, str]], dict[str, int]]:
    """Return the symbol and text at each address, and the address of each symbol."""
    code, symbol, entries = {}, "?", {}
    command = ["aarch64-linux-gnu-objdump", "-dz", "--no-show-raw-insn", program]
    for line in subprocess.check_output(command, text=True).splitlines():
        if label := re.fullmatch(r"([0-9a-f]+) <(.*)>:", line):
            symbol = label[2]
            entries[symbol] = int(label[1], 16)
        elif match := re.match(r" *([0-9a-f]+):\t([^/]*)", line):
            text = re.sub(r",? [0-9a-f]+ <.*", "", " ".join(match[2].split()))
            code[int(match[1], 16)] = symbol, text
    return code, entries


def traced(command: Sequence[str], function: str) -> tuple[list[Step], list[str]]:
    """Return the steps of the last call, and the symbol of each."""
    code, entries = disassemble(command[0])
    modern = (
        "-one-insn-per-tb"
        in subprocess.run(["qemu-aarch64", "-h"], capture_output=True, text=True).stdout
    )
    reader, writer = os.pipe()
    qemu = ["qemu-aarch64", "-cpu", "cortex-a53", "-one-insn-per-tb" if modern else "-singlestep"]
    qemu += ["-d", "cpu,nochain", "-D", f"/dev/fd/{writer}", *command]
    steps: list[tuple[int, Insn, int]] = []
    end = None
    with subprocess.Popen(qemu, pass_fds=[writer]) as process:
        os.close(writer)
        with os.fdopen(reader, "rb") as log:
            for line in log:
                if not line.startswith(b" PC="):
                    continue
                pc = int(line[4:20], 16)
                if pc == end:
                    end = None
                if end is None and pc != entries[function]:
                    continue
                values = (line + b"".join(next(log) for _ in range(10))).split()[1:]
                if end is None:
                    steps, end = [], int(values[30][-16:], 16)
                insn = decode(code[pc][1])
                address = int(values[insn.base][-16:], 16) + insn.offset if insn.size else 0
                steps.append((pc, insn, address))
    if process.returncode or not steps:
        sys.exit(f"{command[0]} failed, or never called {function}")
    following = [pc for pc, _, _ in steps[1:]] + [0]
    trace = [
        (insn, address, after != pc + 4)
        for (pc, insn, address), after in zip(steps, following, strict=True)
    ]
    return trace, [code[pc][0] for pc, _, _ in steps]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--function", default="traced_run")
    parser.add_argument("--profile", action="store_true")
    parser.add_argument("command", nargs="+")
    args = parser.parse_args()
    trace, symbols = traced(args.command, args.function)
    times = {core.__name__: list(core(trace)) for core in (a53, a72)}
    totals = (f"{core}={ends[-1]}" for core, ends in times.items())
    print(f"{args.function}: calls=1 instructions={len(trace)}", *totals)
    if args.profile:
        print("instructions, A53 cycles, A72 cycles, symbol")
        spent: dict[str, Counter[str]] = {core: Counter() for core in times}
        for core, ends in times.items():
            for symbol, start, end in zip(symbols, [0, *ends], ends, strict=False):
                spent[core][symbol] += end - start
        for symbol, count in Counter(symbols).most_common():
            print(f"{count:8}", *(f"{spent[core][symbol]:8}" for core in times), symbol)
