# SPDX-License-Identifier: GPL-2.0-only
"""Running other programs, and failing in words."""

import shlex
import subprocess
import sys
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
TOP = PACKAGE.parent.parent


class BenchError(Exception):
    """A benchmark could not give a figure that can be trusted."""


def say(message: str) -> None:
    print(f"bench: {message}", file=sys.stderr, flush=True)


def pipe(*command: str | Path, stdin: bytes = b"") -> bytes:
    """Return the standard output of a command that must succeed."""
    words = [str(word) for word in command]
    try:
        done = subprocess.run(words, input=stdin, stdout=subprocess.PIPE, check=False)
    except OSError as error:
        raise BenchError(f"cannot run {words[0]}: {error.strerror}") from error
    if done.returncode:
        sys.stderr.write(done.stdout.decode(errors="replace"))
        raise BenchError(f"{shlex.join(words[:5])} ended with status {done.returncode}")
    return done.stdout


def output(*command: str | Path) -> str:
    return pipe(*command).decode()


def need(*packages: str) -> None:
    """Install the Debian packages that are missing."""
    output(PACKAGE / "prepare", "packages", *packages)
