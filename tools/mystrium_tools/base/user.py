# SPDX-License-Identifier: GPL-2.0-or-later
"""Talking to the user: messages, questions, passphrases and progress."""

import contextlib
import getpass
import os
import sys
import time

from . import MIB, log
from .errors import Failure


class User:
    """A person at a terminal, or a script that has our standard input."""

    def __init__(self, is_program: bool = False) -> None:
        """For a program, standard output is left to the result."""
        self._output = 2 if is_program else 1
        self._first: tuple[float, int] | None = None
        self._shown = 0.0

    def write(self, text: str) -> None:
        with contextlib.suppress(OSError):  # a terminal that is gone must not stop a step halfway
            os.write(self._output, os.fsencode(text))

    def say(self, *lines: str) -> None:
        self.write("".join(f"{line}\n" for line in lines))
        log.record("%s", "\n".join(lines))

    def secret(self, prompt: str) -> bytes:
        """Empty if there is no answer."""
        if not sys.stdin.isatty():
            return sys.stdin.buffer.readline(1 << 16).rstrip(b"\r\n")
        with contextlib.suppress(EOFError):
            return os.fsencode(getpass.getpass(prompt))
        return b""

    def agrees(self, prompt: str) -> bool:
        self.write(prompt)
        return sys.stdin.buffer.readline(1 << 16).strip().lower() == b"yes"

    def confirm(self) -> None:
        if not self.agrees("Type yes to go on: "):
            raise Failure("the answer was not yes, so nothing was changed")

    def progress(self, done: int, size: int) -> None:
        """A terminal gets one line that changes, and a log a line in ten seconds."""
        now, redraw = time.monotonic(), os.isatty(self._output)
        began, had = self._first = self._first or (now, done)
        if done < size and now - self._shown < (1 if redraw else 10):
            return
        self._shown, text = now, f"{done // MIB} of {size // MIB} MiB, {100 * done // size}%"
        if done > had:
            left = round((size - done) * (now - began) / (done - had))
            text += f", {left // 3600}:{left // 60 % 60:02}:{left % 60:02} left"
        self.write(f"\r{text:60}" if redraw else f"{text}\n")

    def end_progress(self) -> None:
        if self._first and os.isatty(self._output):
            self.say("")
        self._first = None
