# SPDX-License-Identifier: GPL-2.0-or-later
"""cryptroot-unlock, for the boot that converts the root.

Debian's own allows one question and ten seconds. This one passes on every question and shows the
progress. It takes over the name because dropbear is often set up to run nothing else.
"""

import errno
import getpass
import os
import sys
import time

from ...base import programs
from ...host.tree import read_bytes, read_text
from . import dialogue

DEBIANS = "/bin/cryptroot-unlock.debian"
PAUSE = 0.2


def send(secret: bytes, question: str) -> None:
    """Hand a secret to the askpass of this question, and never to that of a later one."""
    while read_text(dialogue.QUESTION) == question:
        try:
            descriptor = os.open(dialogue.FIFO, os.O_WRONLY | os.O_NONBLOCK)
        except OSError as error:
            if error.errno not in (errno.ENOENT, errno.ENXIO):
                raise
            time.sleep(PAUSE)  # askpass is still starting
        else:
            with os.fdopen(descriptor, "wb") as fifo:
                fifo.write(secret)
            return


def main() -> int:
    shown, answered, piped = 0, "", b""
    piped_to: set[str] = set()
    while True:
        done, question = dialogue.DONE.exists(), read_text(dialogue.QUESTION)
        news = read_bytes(dialogue.TRANSCRIPT)[shown:]
        shown += len(news)
        sys.stdout.buffer.write(news)
        sys.stdout.flush()
        if done:
            return 0 if piped else programs.run_visibly(DEBIANS)
        if question.endswith("\n") and question != answered:
            answered, prompt = question, question.split("\n")[1]
            if os.isatty(0):
                send(getpass.getpass(prompt).encode(), question)
                continue
            # A passphrase that ended in a line feed could never be typed.
            piped = piped or sys.stdin.buffer.read().rstrip(b"\r\n")
            if not piped or prompt in piped_to:
                return 1
            piped_to.add(prompt)
            send(piped, question)
        time.sleep(PAUSE)
