# SPDX-License-Identifier: GPL-2.0-or-later
"""The one place that starts programs, so that the log and --debug show them all."""

import os
import shlex
import signal
import subprocess
from collections.abc import Container, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

from . import log
from .errors import CannotTell, Failure

Word = str | Path
ANY_STATUS = range(-64, 256)


def search_path() -> str:
    """With the folders that a user's PATH lacks."""
    return f"{os.environ.get('PATH', os.defpath)}:/usr/local/sbin:/usr/sbin:/sbin"


@contextmanager
def started(*command: Word, **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
    """The options are Popen's, and `unlogged`. An exception kills the program."""
    if not options.pop("unlogged", False):
        log.record("running %s", shlex.join(map(str, command)))
    environment = os.environ | {"LC_ALL": "C", "PATH": search_path()}
    try:
        process = subprocess.Popen(command, env=environment, **options)
    except FileNotFoundError:
        raise CannotTell(f"the program {command[0]} is missing: install it") from None
    with process:
        try:
            yield process
        except BaseException:
            process.kill()
            raise


def run(
    *command: Word,
    stdin: str = "",
    good: Container[int] = (0,),
    unlogged: bool = False,
    seconds: float | None = None,
) -> str:
    """Return the program's output. That and stdin, which may hold a key, are never logged."""
    with started(
        *command,
        **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE),
        unlogged=unlogged,
        close_fds=False,  # should we be killed, the program holds our lock until it ends
        start_new_session=True,  # we answer Ctrl-C ourselves, between steps
    ) as process:
        try:
            output, errors = map(os.fsdecode, process.communicate(os.fsencode(stdin), seconds))
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise Failure(f"{command[0]} got no answer in {seconds} seconds") from None
    if process.returncode not in good:
        error = Failure(f"{command[0]} failed, with status {process.returncode}:")
        error.add_note((output + errors).strip())
        raise error
    return output


def run_visibly(*command: Word) -> int:
    """The program has our standard streams. Return its status."""
    with started(*command) as process:
        return process.wait()


def become(program: Path, *arguments: str) -> NoReturn:
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # which Python ignores
        signal.signal(number, signal.SIG_DFL)
    os.execv(program, [program.name, *arguments])
