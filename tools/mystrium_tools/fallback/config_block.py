# SPDX-License-Identifier: GPL-2.0-or-later
"""Our block of config.txt.

People edit it in a hurry on another computer, so each of our lines is known by its own text and
not by lying between the markers. A lost marker then costs nobody a line of theirs.
"""

import re
from enum import Enum, auto

from ..loaders.pi import KEPT_FOLDER as FOLDER

BEGIN, END = "# BEGIN mystrium-fallback", "# END mystrium-fallback"
SWITCH = f"os_prefix={FOLDER}/"
ADVICE = "# To start the kept kernel, remove the # from the next line."
NOTICE = "# mystrium-fallback undoes the next line once the new kernel can open the root."
ANY_SWITCH = re.compile(rf"(#*)\s*os_prefix\s*=\s*/?{FOLDER}/?", re.IGNORECASE)


class State(Enum):
    ABSENT = auto()
    OFF = auto()
    ON = auto()  # by us, until the usual files will do
    HELD = auto()  # by the user, who may know of a fault that we cannot see


BODIES = {
    State.OFF: (ADVICE, f"#{SWITCH}"),
    State.ON: (NOTICE, SWITCH),
    State.HELD: (ADVICE, SWITCH),
}


def state(config: str) -> State:
    lines = [line.strip() for line in config.split("\n")]
    switches = [match for line in lines if (match := ANY_SWITCH.fullmatch(line))]
    if all(match[1] for match in switches):
        return State.OFF if switches else State.ABSENT
    return State.ON if NOTICE in lines else State.HELD


def edit(config: str, wanted: State) -> str:
    """The last os_prefix counts, so the block goes to the end unless it is whole and unopposed."""
    newline = "\r\n" if "\r\n" in config else "\n"
    if State.ABSENT not in (wanted, present := state(config)):
        before, found, after = config.partition(_text(present, newline))
        opposed = re.search("os_prefix|include", after)
        if found and not opposed and state(before + after) is State.ABSENT:
            return before + _text(wanted, newline) + after
    rest = _strip(config)
    if wanted is not State.ABSENT and rest and not rest.endswith("\n"):
        rest += newline
    return rest + _text(wanted, newline)


def _text(wanted: State, newline: str) -> str:
    lines = (BEGIN, "[all]", *BODIES[wanted], END) if wanted in BODIES else ()
    return "".join(line + newline for line in lines)


def _strip(config: str) -> str:
    """Our [all] stays if it ends a filter for settings that somebody has added below it."""
    lines: list[str] = []
    filtered, previous, reset = False, "", ""
    for line in re.findall(r"[^\n]*\n|[^\n]+", config):
        text = line.strip().lstrip("\ufeff")
        if text == "[all]" and previous == BEGIN:
            reset = line if filtered else ""
        elif text not in (BEGIN, END, ADVICE, NOTICE) and not ANY_SWITCH.fullmatch(text):
            if text and not text.startswith("#"):
                if reset and not text.startswith("[all]"):
                    lines.append(reset)
                    filtered = False
                reset = ""
            if text.startswith(("[", "include")):
                filtered = not text.startswith("[all]")
            lines.append(line)
        previous = text or previous
    return "".join(lines)
