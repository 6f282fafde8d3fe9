# SPDX-License-Identifier: GPL-2.0-or-later
"""Which modules DKMS is to leave out: the settings of /etc/mystrium.conf and of `make install`."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from .. import ciphers
from ..base.errors import Failure
from ..host.tree import read_text
from ..verdict.volumes import Volume

OPTIONAL = {ciphers.switch_of(module) or "": module for module in ciphers.OPTIONAL_MODULES.values()}
# Settings that a kernel's builder may have, and that change nothing here
NO_MATTER = re.compile(r"|CONFIG_CRYPTO_MYSTRIUM=[MY]|CONFIG_CRYPTO_MYSTRIUM_TEST=[MNY]")


def left_out(file: Path, arguments: Iterable[str]) -> list[str]:
    """The switches that are off. The arguments overrule the file."""
    lines = (line.partition("#")[0] for line in read_text(file).splitlines())
    chosen = dict([*_parse(lines, str(file)), *_parse(arguments, "make")])
    return [switch for switch in OPTIONAL if chosen.get(switch) == "N"]


def refuse_if_needed(switch: str, volumes: Iterable[Volume]) -> None:
    for volume in (volume for volume in volumes if OPTIONAL[switch] in volume.modules):
        uses = f"the volume {volume.name} needs {' and '.join(volume.algorithms)}"
        raise Failure(f"{uses}, and would not open with {switch}=n")


def _parse(settings: Iterable[str], origin: str) -> Iterator[tuple[str, str]]:
    for written in settings:
        setting = re.sub(r"[\s\"']", "", written).upper()
        switch, _, value = setting.partition("=")
        if switch in OPTIONAL and value in ("M", "N", "Y"):
            yield switch, value
        elif not NO_MATTER.fullmatch(setting):
            error = Failure(f"{origin}: cannot install with '{written.strip()}'")
            error.add_note(f"Write =n or =m after one of: {' '.join(OPTIONAL)}")
            raise error
