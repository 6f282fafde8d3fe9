# SPDX-License-Identifier: GPL-2.0-or-later
"""Talking to the user from the initramfs: on the console, and through remote.py over ssh."""

import os
import subprocess
import termios
import time
from contextlib import suppress
from pathlib import Path

from ...base import programs
from ...base.errors import Failure
from ...base.user import User

ASKPASS = Path("/lib/cryptsetup/askpass")
FIFO = Path("/lib/cryptsetup/passfifo")  # askpass reads it as well as the console
SHARED = Path("/run/mystrium-convert-root")  # with the script convert-boot too
TRANSCRIPT, QUESTION = SHARED / "transcript", SHARED / "question"
LOG = SHARED / "log"  # which the running system adds to its own
DONE = SHARED / "done"  # cryptsetup's own script takes over
HOLD = SHARED / "hold"  # the root may be unsound; the file says why


class Unanswered(Failure):
    """A question got an empty answer, or none in time."""


class Console(User):
    def __init__(self) -> None:
        super().__init__()
        SHARED.mkdir(mode=0o700, exist_ok=True)
        self.patience: float | None = None  # in seconds

    def write(self, text: str) -> None:
        super().write(text)
        with suppress(OSError), TRANSCRIPT.open("ab") as transcript:
            transcript.write(os.fsencode(text))

    def secret(self, prompt: str) -> bytes:
        if not (answer := self._ask(prompt)):
            raise Unanswered("no passphrase was given")
        return answer

    def _ask(self, prompt: str) -> bytes:
        settings = termios.tcgetattr(0) if os.isatty(0) else None
        QUESTION.write_text(f"{time.monotonic_ns()}\n{prompt}\n")
        try:
            with programs.started(ASKPASS, prompt, stdout=subprocess.PIPE) as askpass:
                return askpass.communicate(timeout=self.patience)[0]
        except subprocess.TimeoutExpired:
            if settings:  # askpass was killed with the echo off
                termios.tcsetattr(0, termios.TCSAFLUSH, settings)
            self.say("")
            return b""
        finally:
            QUESTION.unlink()
