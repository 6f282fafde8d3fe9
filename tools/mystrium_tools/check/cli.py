# SPDX-License-Identifier: GPL-2.0-only
"""The command line, and the verdict."""

import argparse
import io
import sys
import traceback
from pathlib import Path
from typing import NoReturn

from ..system import CONVERSION_PLAN, CannotTell, NotMounted, loaders
from . import boots, kernels, lines, parameters, roles
from .report import FAIL, NOTE, OK, UNKNOWN, Report
from .system import System
from .volumes import Volumes, survey


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}; see --help\n")


def parse_arguments() -> argparse.Namespace:
    parser = Parser(
        prog="mystrium-check",
        allow_abbrev=False,
        description="Tell whether the disks that need Mystrium's modules will open after the next "
        "reboot, and how to fix what is wrong. It changes nothing. Run it as root.",
        epilog="Exit status: 0 if every disk will open, 1 if one will not or garbles its data, "
        "2 if it cannot tell.",
    )
    add = parser.add_argument
    add("-q", "--quiet", action="store_true", help="print only problems")
    add(
        "-l", "--list-volumes", action="store_true", help="only list the volumes that need a module"
    )
    add("-r", "--root", default="/", metavar="DIR", help="check the system that is mounted at DIR")
    options = parser.parse_args()
    if not options.root or not Path(options.root).is_dir():
        parser.error(f"--root needs a directory, not '{options.root}'")
    if not Path(options.root, "etc").is_dir():
        parser.error(f"no system is mounted at '{options.root}': it has no etc")
    return options


def list_volumes(volumes: Volumes, report: Report) -> int:
    for volume in volumes.ours:
        print(volume.name, volume.place, " ".join(volume.algorithms), sep="\t")
    for finding in (finding for finding in report.findings if finding.level == UNKNOWN):
        print(f"mystrium-check: {finding.text}", file=sys.stderr)
    if volumes.absent:
        print("mystrium-check: not attached, so not read:", *volumes.absent, file=sys.stderr)
    return 2 if report.has(UNKNOWN) else 0


def examine(system: System, volumes: Volumes, thorough: bool, report: Report) -> None:
    loader = None
    try:
        loader = loaders.find(system.root, system.machine)
    except CannotTell as error:
        fix = system.sudo(f"mount {error.place}") if isinstance(error, NotMounted) else ""
        report.add(UNKNOWN if volumes.ours else NOTE, str(error), fix)
    roles.assign(system, volumes, loader.arguments if loader else "")
    if system.has(CONVERSION_PLAN):
        report.add(NOTE, "mystrium-convert is at work on the root, and goes on at the next boot")
    for volume in volumes.ours:
        when = ", opened by the initramfs" if volume.is_early else ""
        report.add(OK, f"{volume.name}: {' '.join(volume.algorithms)} on {volume.place}{when}")
        lines.check(system, volumes, volume, report)
        parameters.check(system, volume, report)
        roles.check(system, volumes, volume, loader, report)
    if loader:
        boots.check_loader(system, loader, volumes.ours, thorough, report)
    if system.running:
        kernels.check_running(system, report)


def conclude(volumes: Volumes, report: Report) -> tuple[int, str]:
    if report.has(FAIL):
        status, verdict = 1, "A disk will NOT open after the next reboot."
    elif report.has(UNKNOWN):
        status, verdict = 2, "Cannot tell whether every disk will open."
    elif volumes.absent:
        absent = " ".join(volumes.absent)
        status, verdict = 0, f"Every disk that is attached will open. Not attached: {absent}."
    elif volumes.ours:
        status, verdict = 0, "Every disk will open."
    else:
        status, verdict = 0, "No volume in crypttab, and none that is open, needs these modules."
    # Such a volume does open, so it comes after that verdict.
    if garbled := list(filter(parameters.garbles, volumes.ours)):
        for volume in garbled:
            parameters.report_garbling(volume, report)
        return 1, "A disk does NOT read back what is written to it." + f" {verdict}" * bool(status)
    return status, verdict


def main() -> int:
    options = parse_arguments()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="surrogateescape")
    system, volumes, report = System(Path(options.root).resolve()), Volumes(), Report()
    try:
        volumes = survey(system, report)
        if not options.list_volumes:
            examine(system, volumes, not options.quiet, report)
    except (CannotTell, OSError) as error:
        report.add(UNKNOWN, str(error), "# it takes root to read some files")
    except Exception:  # Python's own status would be 1, which means something else
        traceback.print_exc()
        report.add(UNKNOWN, "mystrium-check has a bug; please report the lines above")
    if options.list_volumes:
        return list_volumes(volumes, report)
    status, verdict = conclude(volumes, report)
    if not options.quiet:
        print(*report.findings, "", verdict, sep="\n")
    elif problems := [finding for finding in report.findings if finding.is_problem]:
        banner = "\n********** {} **********\n".format
        print(
            banner("mystrium-check: READ THIS BEFORE YOU REBOOT"),
            *problems,
            banner(verdict),
            sep="\n",
        )
    return status
