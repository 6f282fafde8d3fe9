# SPDX-License-Identifier: GPL-2.0-or-later
"""Making this process fit to hold keys and to change disks."""

import ctypes
import fcntl
import os
import resource
import signal
from collections.abc import Iterator
from contextlib import contextmanager

from .errors import Failure
from .user import User

LOCK = "/run/mystrium-convert.lock"
STOP_SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
MCL_CURRENT, MCL_FUTURE, MCL_ONFAULT = 1, 2, 4


@contextmanager
def signals_deferred() -> Iterator[list[int]]:
    """Ctrl-C and the like only add to the list, so that they cannot cut a step short."""
    caught: list[int] = []
    before = {number: signal.getsignal(number) for number in STOP_SIGNALS}
    try:
        for number, handler in before.items():
            if handler != signal.SIG_IGN:  # as under nohup
                signal.signal(number, lambda number, _: caught.append(number))
        yield caught
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def require_root() -> None:
    if os.geteuid():
        raise Failure("this command needs root: run it with sudo")


def unwind_on_signals() -> None:
    """As on Ctrl-C, and so clear up."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)


def protect() -> None:
    """Python cannot wipe a passphrase, so at least keep it off every disk."""
    unwind_on_signals()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    ctypes.CDLL(None).mlockall(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT)


def prepare(user: User) -> None:
    protect()
    lock = os.open(LOCK, os.O_RDWR | os.O_CREAT, 0o600)  # held until we exit
    os.set_inheritable(lock, True)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        user.say("Waiting for another conversion to end.")
        fcntl.flock(lock, fcntl.LOCK_EX)
