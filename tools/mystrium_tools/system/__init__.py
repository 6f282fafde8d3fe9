# SPDX-License-Identifier: GPL-2.0-only
"""Facts about a system, running or mounted. Nothing here changes it."""


class CannotTell(Exception):
    """A fact cannot be established. The message says why, for the user."""


class NotMounted(CannotTell):
    def __init__(self, message: str, place: str) -> None:
        super().__init__(message)
        self.place = place


# While this exists, mystrium-convert is at work on the root.
CONVERSION_PLAN = "etc/mystrium/convert-root"
KEPT_FOLDER = "mystrium-kept"  # mystrium-fallback's, in the firmware partition
