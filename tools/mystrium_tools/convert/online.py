# SPDX-License-Identifier: GPL-2.0-or-later
"""Converting a volume that is open: its mapping is suspended for each step, and then follows."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..base import MIB, programs
from ..base.errors import Failure
from ..host.block import Device
from ..luks.header import Header
from ..luks.reencryption import Keys, Step
from . import dm_crypt

MAX_STEP = 4 * MIB  # the volume's users wait for as long as a step takes
FENCED = """\
{size} MiB of the open volume {name} give I/O errors until this command has run again.
Run it at once, or unmount and close the volume first."""
CRYPT_FLAGS = slice(9, None)  # in a line of a table


def refuse_if_fenced(mapping: Device) -> None:
    """Only a run that has the keys can put back the table that a killed run has fenced."""
    rows = map(str.split, programs.run("dmsetup", "table", mapping.mapping).splitlines())
    if mapping.attribute("dm/suspended") == "1" or any(row[2] == "error" for row in rows):
        raise Failure(f"{mapping.mapping} was left in the middle of a step: finish its conversion")
    programs.run("dmsetup", "clear", mapping.mapping)  # a fence may wait as the inactive table


class OpenVolume:
    def __init__(self, mapping: Device, device: Device, header: Header, keys: Keys) -> None:
        self._name, self._size = mapping.mapping, mapping.size
        self._device, self._header, self._keys = device, header, keys
        rows = map(str.split, programs.run("dmsetup", "table", self._name).splitlines())
        flags = next((row[CRYPT_FLAGS] for row in rows if row[2] == "crypt"), [])
        self._flags = tuple(flag for flag in flags if not flag.startswith("sector_size:"))

    def follow(self) -> None:
        """Map the volume as its header says, and let its requests through."""
        self._load(range(0))
        self._resume()

    @contextmanager
    def suspended(self, step: Step, is_hotzone: bool) -> Iterator[None]:
        """If the step fails, or someone resumes the mapping after we are killed, the step's part
        gives I/O errors until the next run. Either key might be the wrong one for it."""
        commits_before = self._header.commits_begun
        self._load(step.span)
        try:
            self._dmsetup("suspend", "--nolockfs")
            yield
        except BaseException as error:
            if is_hotzone or self._header.commits_begun != commits_before:
                error.add_note(FENCED.format(name=self._name, size=-(-step.length // MIB)))
            else:  # no data has changed
                self._load(range(0))
            self._resume()
            raise
        self.follow()

    def _resume(self) -> None:
        self._dmsetup("resume", "--nolockfs")

    def _dmsetup(self, *action: str, table: str = "") -> None:
        """Not logged: a large volume takes a million of these."""
        programs.run("dmsetup", *action, self._name, stdin=table, unlogged=True)

    def _load(self, fenced: range) -> None:
        """The table takes effect at the next resume."""
        parts = self._header.metadata, self._keys, self._device, self._size
        self._dmsetup("reload", table=dm_crypt.table(*parts, fenced, self._flags))
