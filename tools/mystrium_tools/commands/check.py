# SPDX-License-Identifier: GPL-2.0-or-later
"""Tell whether the disks will open after the next reboot, and how to fix what is wrong.

It changes nothing. Run it as root. The exit status is 0 if every disk will open,
1 if one will not or garbles its data, and 2 if it cannot tell.
"""

import argparse
import json
import os
import sys

from ..base.errors import Failure, explain
from ..base.findings import UNKNOWN, finding, has
from ..host.system import System
from ..verdict import overall, volumes
from . import add_sysroot, is_standalone


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, short = parser.add_argument, ["-l"] * is_standalone(parser)
    add("-q", "--quiet", action="store_true", help="print only problems")
    add(*short, "--list-volumes", action="store_true", help="only list those that need a module")
    add("--json", action="store_true", help="print the findings and the verdict as JSON")
    add_sysroot(parser)


def exit_status(error: BaseException) -> int:
    return 2


def run(options: argparse.Namespace) -> int:
    if options.json and (options.quiet or options.list_volumes):
        options.parser.error("--json goes with neither --quiet nor --list-volumes")
    system, survey, findings = System(options.sysroot), volumes.Survey(), []
    if options.list_volumes:
        return list_volumes(volumes.survey(system))
    try:
        findings += (survey := volumes.survey(system)).findings
        findings.extend(overall.examine(system, survey, thorough=not options.quiet))
    except (Failure, OSError) as error:
        advice = "# some files take sudo to read" if os.geteuid() else ""
        findings.append(finding(UNKNOWN, explain(error), advice))
    status, verdict, findings = overall.conclude(survey, findings)
    if options.json:
        rows = [vars(found) | {"level": found.level.lower()} for found in findings]
        print(json.dumps({"status": status, "verdict": verdict, "findings": rows}, indent=1))
    elif not options.quiet:
        print(*findings, "", verdict, sep="\n")
    elif problems := [found for found in findings if found.is_problem]:
        banner = "\n********** {} **********\n".format
        print(banner("Mystrium: READ THIS BEFORE YOU REBOOT"), *problems, banner(verdict), sep="\n")
    return status


def list_volumes(survey: volumes.Survey) -> int:
    for volume in survey.ours:
        print(volume.name, volume.place, " ".join(volume.algorithms), sep="\t")
    for found in (found for found in survey.findings if found.level == UNKNOWN):
        print(f"mystrium check: {found.text}", file=sys.stderr)
    if survey.absent:
        print("mystrium check: not attached, so not read:", *survey.absent, file=sys.stderr)
    return 2 if has(UNKNOWN, survey.findings) else 0
