# SPDX-License-Identifier: GPL-2.0-only
"""The errors that a user is meant to read."""


class Refusal(Exception):
    """The job cannot go on. The message says why, for the user."""
