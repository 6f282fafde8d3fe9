# SPDX-License-Identifier: GPL-2.0-or-later
"""The errors that a user is meant to read."""


class Failure(Exception):
    """The work cannot go on. The message names the thing and the cause; notes say what to do."""

    def __str__(self) -> str:
        return "\n".join((super().__str__(), *getattr(self, "__notes__", ())))


class CannotTell(Failure):
    """A fact about the system cannot be established."""


def explain(error: BaseException) -> str:
    """An error's message, without Python's "[Errno 5]"."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)
