# SPDX-License-Identifier: GPL-2.0-only
"""Running other programs."""

import os
import subprocess
import sys
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
PREPARE = TOP / "scripts/common/prepare"

Word = str | Path


class Failure(Exception):
    """A program failed, or gave a result that cannot be trusted."""


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def run(
    *command: Word, cwd: Path | None = None, **environment: str
) -> subprocess.CompletedProcess[str]:
    """Run a command, with both of its output streams in .stdout."""
    return subprocess.run(
        command,
        cwd=cwd,
        # The settings of a make that called us are not meant for another.
        env=os.environ | {"MAKEFLAGS": "", "MAKELEVEL": ""} | environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )


def output(*command: Word, cwd: Path | None = None, **environment: str) -> str:
    """Run a command that must succeed, and return all that it printed."""
    process = run(*command, cwd=cwd, **environment)
    if process.returncode:
        raise Failure(f"{command[0]} exited with {process.returncode}:\n{process.stdout}")
    return process.stdout


def pipe(*command: Word, stdin: bytes = b"") -> bytes:
    """The same for a filter of bytes, whose messages go to our standard error."""
    process = subprocess.run(command, input=stdin, stdout=subprocess.PIPE)
    if process.returncode:
        raise Failure(f"{command[0]} exited with {process.returncode}")
    return process.stdout


def need(*packages: str) -> None:
    """Install the Debian packages that are missing."""
    pipe(PREPARE, "packages", *packages)
