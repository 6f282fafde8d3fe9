# SPDX-License-Identifier: GPL-2.0-or-later
"""Show each volume, its cipher and driver, and any conversion under way.

It changes nothing. The exit status is 2 if something could not be read, which takes root.
"""

import argparse
import json
from dataclasses import asdict

from ..ciphers import TARGETS
from ..convert.root import plan as plans
from ..host import CONVERSION_PLAN
from ..host.system import System
from ..luks.info import PLAINTEXT
from ..verdict import status as statuses
from ..verdict.status import Row, Status
from . import add_sysroot

STATES = {
    "prepared": "is prepared for its conversion to {to}",
    "stamped": "is half changed, and is no volume until that is finished",
    "moving": "is {percent}% of the way from {from} to {to}",
    "finishing": "is on {to}, but its conversion has yet to clear up",
    "clearing": "is on {to}, but its free space still holds old content: {percent}% is cleared",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print it as JSON")
    add_sysroot(parser)


def exit_status(error: BaseException) -> int:
    return 2


def run(options: argparse.Namespace) -> int:
    status = statuses.of(system := System(options.sysroot))
    if system.has(CONVERSION_PLAN):
        add_root_conversion(system, status)
    print(json.dumps(asdict(status), indent=1) if options.json else "\n".join(as_lines(status)))
    return 2 if status.unknown else 0


def add_root_conversion(system: System, status: Status) -> None:
    """A root's conversion goes on at boot, and has steps of which its header knows nothing."""
    plan = plans.load(system.path(CONVERSION_PLAN))
    device, spec = str(system.find(plan.device) or plan.device), TARGETS[plan.options.to].spec
    has_cipher = any((row["device"], row["cipher"]) == (device, spec) for row in status.volumes)
    if not any(job["device"] == device and job["state"] != "clearing" for job in status.jobs):
        status.jobs.append(
            statuses.job(device, "finishing" if has_cipher else "prepared", "", spec)
        )
    for job in (j for j in status.jobs if j["device"] == device and j["state"] != "clearing"):
        job["next"] = "sudo reboot"


def as_lines(status: Status) -> list[str]:
    table = [["NAME", "DEVICE", "CIPHER", "SECTOR", "DRIVER"], *map(cells, status.volumes)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table]
    lines = [*(lines if status.volumes else ["No encrypted volume was found."]), ""]
    lines += [*status.standby.lines, ""] if status.standby else []
    for job in status.jobs:
        words = {k: {None: "?", PLAINTEXT: "plaintext"}.get(v, v) for k, v in job.items()}  # type: ignore[arg-type]
        state = STATES[str(job["state"])].format_map(words)
        lines += f"{job['device']} {state}.", f"    To go on: {job['next']}"
    lines += [] if status.jobs or status.unknown else ["No conversion is under way."]
    return lines + [f"Unknown: {text}" for text in status.unknown]


def cells(row: Row) -> list[str]:
    driver = (row["driver"] or "unknown") if row["is_open"] else "closed"
    known = (row[name] or "-" for name in ("name", "device", "cipher", "sector_size"))
    return [*map(str, known), str(driver)]
