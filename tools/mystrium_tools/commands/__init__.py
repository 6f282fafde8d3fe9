# SPDX-License-Identifier: GPL-2.0-or-later
"""The command line. Each module here is one command: its summary, add_arguments() and run().

A module may also have exit_status(error); or, in the place of those two, a PROGRAM in C.
"""

import argparse
import importlib
import pkgutil
import shlex
import shutil
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

from .. import VERSION
from ..base import log, programs
from ..base.errors import Failure, explain

NAMES = [module.name for module in pkgutil.iter_modules(__path__)]


def is_standalone(parser: argparse.ArgumentParser) -> bool:
    """mystrium-COMMAND also has flags that mean something else in another command."""
    return parser.prog.startswith("mystrium-")


def add_sysroot(parser: argparse.ArgumentParser) -> None:
    def system_folder(text: str) -> Path:
        if not text or not Path(text, "etc").is_dir():
            raise argparse.ArgumentTypeError(f"no system is mounted at '{text}': it has no etc")
        return Path(text).resolve()

    flags = "--sysroot", *(("-r", "--root") if is_standalone(parser) else ())
    summary = "use the system that is mounted at DIR"
    parser.add_argument(*flags, type=system_folder, default="/", metavar="DIR", help=summary)


def add_key_files(parser: argparse.ArgumentParser, summary: str) -> None:
    parser.add_argument(
        "-d", "--key-file", action="append", default=[], metavar="FILE", help=summary
    )


def main(argv: list[str]) -> int:
    sys.stdout.reconfigure(errors="surrogateescape")  # type: ignore[union-attr]
    launcher, words = Path(argv[0]), argv[1:]
    if (name := launcher.name.removeprefix("mystrium-")) in NAMES:
        return _run(launcher, launcher.name, _load(name), words)
    if not words or words[0] not in NAMES:
        words = _parse_without_command(words)
    return _run(launcher, f"mystrium {words[0]}", _load(words[0]), words[1:])


def _load(name: str) -> ModuleType:
    return importlib.import_module(f"{__name__}.{name}")


class _Parser(argparse.ArgumentParser):
    """argparse makes those of a command's actions from this class too."""

    def __init__(self, **options: Any) -> None:
        options.update(formatter_class=argparse.RawTextHelpFormatter, allow_abbrev=False)
        super().__init__(**options)
        self.add_argument("--version", action="version", version=f"mystrium {VERSION}")
        # An action's default would overrule a --debug that stands before the action.
        summary = "show programs and tracebacks"
        self.add_argument("--debug", action="store_true", default=argparse.SUPPRESS, help=summary)


def _parse_without_command(words: list[str]) -> list[str]:
    """Return the words with the command first, or exit with the help or an error."""
    summaries = (f"{name:9} {(_load(name).__doc__ or '').splitlines()[0]}" for name in NAMES)
    parser = _Parser(
        prog="mystrium", description="Disk encryption for CPUs without AES instructions."
    )
    parser.add_argument("command", choices=NAMES, metavar="COMMAND", help="\n".join(summaries))
    parser.add_argument("rest", nargs=argparse.REMAINDER, help="see mystrium COMMAND --help")
    options = parser.parse_args(words or ["--help"])
    return [options.command, *["--debug"] * ("debug" in options), *options.rest]


def _run(launcher: Path, prog: str, command: ModuleType, words: list[str]) -> int:
    if program := getattr(command, "PROGRAM", None):
        folder = launcher.resolve().parent  # a checkout has the programs in build/
        if path := shutil.which(program, path=f"{folder}:{folder.parent / 'build'}"):
            programs.become(Path(path), *("--help" if word == "-h" else word for word in words))
        sys.exit(f"{prog}: {program} was not built: see what `make tools` says, and install again")
    command.add_arguments(parser := _Parser(prog=prog, description=command.__doc__))
    options = parser.parse_args(words, argparse.Namespace(parser=parser))
    log.start("debug" in options)
    log.record("%s %s: %s", prog, VERSION, shlex.join(words))
    try:
        return int(command.run(options) or 0)
    except (Failure, OSError, KeyboardInterrupt) as error:
        log.record_error(error)
        print(f"{prog}: {explain(error) or 'interrupted'}", file=sys.stderr)
        return int(getattr(command, "exit_status", lambda _: 1)(error))
    except Exception as error:
        log.record_error(error)
        print(f"{traceback.format_exc()}{prog}: please report this bug", file=sys.stderr)
        return int(getattr(command, "exit_status", lambda _: 1)(error))
