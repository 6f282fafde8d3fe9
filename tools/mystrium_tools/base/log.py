# SPDX-License-Identifier: GPL-2.0-or-later
"""The log: what was said and which programs ran. No passphrase or key may be given to it.

It waits in memory until keep_in(), so that a run which changes nothing leaves nothing.
"""

import io
import logging
import traceback
from contextlib import suppress
from pathlib import Path

from .errors import explain
from .files import private

PATH = Path("/var/log/mystrium-convert.log")

_logger, _handler = logging.getLogger("mystrium"), logging.StreamHandler(io.StringIO())
record = _logger.info


def start(debug: bool = False) -> None:
    """With debug, standard error gets the log too."""
    logging.raiseExceptions = False  # a full disk must not stop a conversion
    _handler.setStream(io.StringIO())
    _handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    _logger.setLevel(logging.INFO)
    _logger.handlers = [_handler, logging.StreamHandler()] if debug else [_handler]


def keep_in(path: Path) -> None:
    """Append the log to this file, unless it has one."""
    if isinstance(so_far := _handler.stream, io.StringIO):
        with suppress(OSError):
            file = open(path, "a", errors="backslashreplace", opener=private)  # noqa: SIM115
            file.write(so_far.getvalue())
            _handler.setStream(file)  # type: ignore[arg-type]
            _handler.flush()


def record_error(error: BaseException) -> None:
    """Only the message's first line, since e2fsck's further lines can name the user's files."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    record("%s%s: %s", frames, type(error).__name__, explain(error).partition("\n")[0])
