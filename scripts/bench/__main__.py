# SPDX-License-Identifier: GPL-2.0-only
"""Run the benchmarks. Rows go to standard output, and progress to standard error."""

import argparse
import sys
from collections.abc import Iterable, Sequence
from subprocess import CalledProcessError

from . import a7, native, report
from .figures import Case, format_row
from .host import TOP, BenchError, say
from .icount import CountError
from .methods import METHODS


def print_rows(figures: Iterable[tuple[Case, float]]) -> None:
    for case, value in figures:
        print(format_row(case, value), flush=True)


def update(names: Sequence[str]) -> None:
    if unknown := set(names) - set(METHODS):
        raise BenchError(f"no method {min(unknown)}; there are {', '.join(METHODS)}")
    failed = []
    for name in names:
        say(f"method {name}")
        try:
            report.store(TOP, name, METHODS[name].run())
        except (BenchError, CountError, CalledProcessError) as error:
            say(str(error))
            failed.append(name)
    report.write(TOP)
    say(f"wrote {report.PAGE}, its chart, {report.OTHERS_PAGE} and {report.README}")
    if failed:
        raise BenchError(f"these methods failed, and keep their last figures: {', '.join(failed)}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    cycles = commands.add_parser("a7", help="print DRIVER DIRECTION BYTES CYCLES_PER_BYTE")
    cycles.add_argument("--profile", action="store_true", help="show where the cycles go")
    speeds = commands.add_parser("native", help="print DRIVER DIRECTION BYTES MB_PER_SECOND")
    for command in cycles, speeds:
        command.add_argument("words", nargs="*", help="only the rows that have all of these")
    rerun = commands.add_parser("update", help="run methods, and rewrite the documents")
    rerun.add_argument("methods", nargs="*", help=f"of {', '.join(METHODS)}; all by default")
    commands.add_parser("render", help="rewrite the documents from the last results")
    args = parser.parse_args()
    if args.command == "a7":
        print_rows(a7.measure(args.words, args.profile))
    elif args.command == "native":
        print_rows(native.measure(args.words).items())
    else:
        update(args.methods or list(METHODS) if args.command == "update" else [])


if __name__ == "__main__":
    try:
        main()
    except BenchError as error:
        sys.exit(f"bench: {error}")
