# SPDX-License-Identifier: GPL-2.0-only
"""The command line that the models of 32-bit code share."""

import argparse
import sys
from collections import Counter
from collections.abc import Callable, Sequence

from .arm_trace import Estimate, Line, Refusal, disassemble, traces_of

# Gives the figures to print, by name, and where the cycles go on the first core
Model = Callable[[Sequence[int], dict[int, Line]], tuple[dict[str, int], Estimate]]


def print_profile(result: Estimate, trace: Sequence[int], code: dict[int, Line]) -> None:
    cycles: Counter[str] = Counter()
    stalls: Counter[str] = Counter()
    for pc, spent in result.cycles.items():
        cycles[code[pc].symbol] += spent
        stalls[code[pc].symbol] += result.stalls[pc]
    print("\n   cycles   stalls  symbol")
    for symbol, spent in cycles.most_common():
        print(f"{spent:9}{stalls[symbol]:9}  {symbol}")
    runs = Counter(trace)
    for title, ranking in (("hottest", result.cycles), ("most stalled", +result.stalls)):
        print(f"\n   cycles   stalls     runs  {title} instructions")
        for pc, _ in ranking.most_common(15):
            where = f"{pc:x} {code[pc].symbol}: {code[pc].text}"
            print(f"{result.cycles[pc]:9}{result.stalls[pc]:9}{runs[pc]:9}  {where}")
    print()


def run(cores: str, cpu: str, model: Model) -> None:
    parser = argparse.ArgumentParser(
        description=f"Estimate the {cores} cycles of each call of a function in a static program."
    )
    parser.add_argument("--function", required=True, help="the symbol whose calls are costed")
    parser.add_argument("--bytes", type=int, help="bytes per call, to print cycles per byte")
    parser.add_argument("--profile", action="store_true", help="show where the cycles go")
    parser.add_argument("command", nargs="+", help="the program and its arguments, after --")
    args = parser.parse_args()
    if args.bytes is not None and args.bytes <= 0:
        parser.error("--bytes must be positive")
    try:
        code = disassemble(args.command[0])
        for trace, calls in traces_of(args.function, cpu, args.command, code).items():
            figures, result = model(trace, code)
            words = [f"{name}={figure}" for name, figure in figures.items()]
            if args.bytes:
                words.append(f"cycles_per_byte={result.cycles.total() / args.bytes:.3f}")
            print(f"{args.function}: calls={calls} instructions={len(trace)}", *words)
            if args.profile:
                print_profile(result, trace, code)
    except (Refusal, OSError) as error:
        sys.exit(f"{parser.prog}: {error}")
