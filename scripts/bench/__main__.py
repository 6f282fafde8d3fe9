# SPDX-License-Identifier: GPL-2.0-only
"""Run the benchmarks."""

import argparse
import sys
from collections.abc import Callable, Sequence
from functools import partial

from common.host import TOP, Failure, say

from . import cycles, icount, native, standby
from .report import Report

METHODS: dict[str, Callable[[], Report]] = {
    **{name: partial(cycles.estimate, name) for name in cycles.MODELS},
    "icount": icount.count,
    "standby": standby.count,
    "native": native.time,
}


def update(names: Sequence[str]) -> None:
    if unknown := set(names) - set(METHODS):
        raise Failure(f"no method {min(unknown)}; there are {', '.join(METHODS)}")
    for name in names:
        say(f"bench: method {name}")
        METHODS[name]().write(TOP)


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    for name in cycles.MODELS:
        model = commands.add_parser(name, help="print DRIVER DIRECTION BYTES CYCLES_PER_BYTE...")
        model.add_argument("--profile", action="store_true", help="show where the cycles go")
        model.add_argument("words", nargs="*", help="only the rows that have all of these")
    rerun = commands.add_parser("update", help="run methods, and rewrite the manual's figures")
    rerun.add_argument("methods", nargs="*", help=f"of {', '.join(METHODS)}; all by default")
    args = parser.parse_args()
    if args.command == "update":
        update(args.methods or list(METHODS))
    else:
        for case, costs in cycles.measure(args.command, args.words, args.profile).items():
            print(case, *(f"{cost:.2f}" for cost in costs))


if __name__ == "__main__":
    try:
        main()
    except Failure as error:
        sys.exit(f"bench: {error}")
