# SPDX-License-Identifier: GPL-2.0-only
"""Could anyone type a passphrase while this machine boots?"""

import os
import re
from pathlib import Path

from ...system.initramfs import Initramfs
from ...system.loaders import Boot
from ...system.tree import read_text
from .. import Refusal

DROPBEAR_HOOK = Path("/usr/share/initramfs-tools/hooks/dropbear")
DROPBEAR_KEYS = Path("/etc/dropbear/initramfs/authorized_keys")
PUBLIC_KEY = re.compile(r"^(?:[^#\n]* )?(?:ssh-rsa|ssh-ed25519|ecdsa-sha2-nistp\d+) AAAA", re.M)
EV_KEY, EV_REP = 1 << 1, 1 << 20
LETTER_KEYS = 0x3FF << 16  # Q to P

HEADLESS = f"""\
nobody could type the passphrase at boot: {{}}.
For a machine without a screen, install dropbear-initramfs, and put your public ssh key in
{DROPBEAR_KEYS}. If you can type at that console, add --console."""


def has_ssh() -> bool:
    return DROPBEAR_HOOK.exists() and bool(PUBLIC_KEY.search(read_text(DROPBEAR_KEYS)))


def _has_keyboard() -> bool:
    """A power button has keys too, and so has a television's remote control."""
    for capabilities in Path("/sys/class/input").glob("input*/capabilities"):
        events, keys = (int(read_text(capabilities / n).split()[-1], 16) for n in ("ev", "key"))
        if events & EV_KEY and events & EV_REP and keys & LETTER_KEYS == LETTER_KEYS:
            return True
    return False


def _is_our_terminal(console: str) -> bool:
    ours = os.environ.get("SUDO_TTY") or (os.ttyname(0) if os.isatty(0) else "")
    return bool(ours) and Path(ours).resolve() == Path("/dev", console).resolve()


def ways(boot: Boot, trust_console: bool) -> list[str]:
    """How the passphrase will be asked. The question goes to the last console that is named."""
    console = ["tty0", *re.findall(r"(?<!\S)console=([^,\s]+)", boot.arguments)][-1]
    found = []
    if re.fullmatch(r"tty\d+", console):
        why_not = "no keyboard is attached"
        if trust_console or _has_keyboard():
            found.append("on the screen, with the keyboard")
    else:
        why_not = f"it will be asked for on the serial port {console}"
        if trust_console or _is_our_terminal(console):
            found.append(f"on the serial port {console}")
    if has_ssh():
        found.append("over ssh: log in as root by cable, not Wi-Fi, and run cryptroot-unlock")
    if not found:
        raise Refusal(HEADLESS.format(why_not))
    return found


def check_image(image: Initramfs) -> None:
    keys = (image.text(path) for path in image.contents if path.endswith("/authorized_keys"))
    if has_ssh() and not (image.has_program("dropbear") and any(map(PUBLIC_KEY.search, keys))):
        raise Refusal("the new initramfs lacks dropbear, or your ssh key")
