# SPDX-License-Identifier: GPL-2.0-only
"""The errors that a user is meant to read."""


class Refusal(Exception):
    """The job cannot go on. The message says why, for the user."""

    def __str__(self) -> str:
        """Callers on the way up add what to do, with add_note()."""
        return "\n".join((super().__str__(), *getattr(self, "__notes__", ())))
