# SPDX-License-Identifier: GPL-2.0-only
"""A boot for one test alone, which can keep its disk, go on from another boot, or be killed.

It has one CPU. Two are much slower on a busy host, where each spins while the other is not running.
"""

import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from guest.check import Result


class OwnBoot:
    """Runs the checks in turn. Leaving its `with` block kills what is left of it."""

    def __init__(self, guest, directory, *checks, disk="", programs=()):
        self.share, self.checks = directory / "share", checks
        self.results = [Result(self.share / f"checks/{n}") for n in range(len(checks))]
        for check, result in zip(checks, self.results, strict=True):
            check.write(result.directory)
        command, settings = guest.prepare_boot(directory, programs)
        settings["GUEST_APPEND"] += " panic_on_warn=1"  # the log dies with a killed guest
        settings["GUEST_DISK"] = str(disk)
        settings["GUEST_TIMEOUT"] = str(600 + sum(check.seconds for check in checks))
        self.process = subprocess.Popen(
            command,
            env=os.environ | settings,
            stdin=subprocess.DEVNULL,
            process_group=0,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.running():
            self.kill()

    def running(self):
        return self.process.poll() is None

    def kill(self):
        """Send SIGKILL to this boot's QEMU, and wait for the rig to clear up."""
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(FileNotFoundError, ProcessLookupError):
                ours = os.getpgid(int(process.name)) == self.process.pid
                if ours and (process / "comm").read_text().startswith("qemu-system"):
                    os.kill(int(process.name), signal.SIGKILL)
                    break
        else:  # it has yet to start
            os.killpg(self.process.pid, signal.SIGTERM)
        self.process.wait()

    def passed(self, number):
        """Return the Result of that check, which must have passed."""
        result = self.results[number]
        assert result.status == 0, f"{result.log}\n{result.dmesg}"
        assert not result.warnings(self.checks[number].expected_warnings)
        return result


def run_alone(guest, directory, check, **options):
    """Return the Result of a check, which must pass."""
    with OwnBoot(guest, directory, check, **options) as boot:
        boot.process.wait()
    return boot.passed(0)
