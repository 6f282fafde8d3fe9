# SPDX-License-Identifier: GPL-2.0-or-later
"""A passphrase that is typed at the last console of the kernel's arguments."""

import os
import re
from pathlib import Path

from ..host.tree import read_text
from ..loaders.loader import argument
from .source import KeySource

EV_KEY, EV_REP = 1 << 1, 1 << 20
LETTER_KEYS = 0x3FF << 16  # Q to P


class Console(KeySource):
    priority = 10

    def prompt(self, arguments: str, trusts_console: bool) -> str | None:
        console = argument(arguments, "console").partition(",")[0] or "tty0"
        if re.fullmatch(r"tty\d+", console):
            has_user = trusts_console or self._has_keyboard()
            return "on the screen, with the keyboard" if has_user else None
        ours = os.environ.get("SUDO_TTY") or (os.ttyname(0) if os.isatty(0) else "/")
        has_user = trusts_console or Path(ours).resolve() == Path("/dev", console).resolve()
        return f"on the serial port {console}" if has_user else None

    def _has_keyboard(self) -> bool:
        """A power button has keys too, and so has a television's remote control."""
        for folder in self.system.machine.glob("sys/class/input/input*/capabilities"):
            events, keys = (int(read_text(folder / n).split()[-1], 16) for n in ("ev", "key"))
            if events & EV_KEY and events & EV_REP and keys & LETTER_KEYS == LETTER_KEYS:
                return True
        return False
