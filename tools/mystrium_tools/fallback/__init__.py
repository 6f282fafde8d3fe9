# SPDX-License-Identifier: GPL-2.0-only
"""mystrium-fallback: a previous kernel for the Raspberry Pi, whose firmware has none."""

from ..system import KEPT_FOLDER

FOLDER = KEPT_FOLDER


class Failure(Exception):
    """Something could not be done. The message says why, for the user."""
