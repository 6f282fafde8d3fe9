# SPDX-License-Identifier: GPL-2.0-only
"""Facts about a system, running or mounted. Nothing here changes it."""


class CannotTell(Exception):
    """A fact cannot be established. The message says why, for the user."""
