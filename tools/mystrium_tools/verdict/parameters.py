# SPDX-License-Identifier: GPL-2.0-or-later
"""Whether dm-crypt will take a volume's cipher, key and size, and whether they are sound."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from .. import ciphers
from ..base.findings import FAIL, WARNING, Finding, finding
from ..host import block, crypttab
from ..host.system import System
from .volumes import Volume

RECOMMENDED = ciphers.MYSTRIUM.spec
GARBLING_IV_MODES = ("lmk", "tcw")
SECTOR_SIZES = ("512", "1024", "2048", "4096")


def check(system: System, volume: Volume) -> Iterator[Finding]:
    for spec in _mystrium_specs(volume, "null"):
        text = f"{spec} gives every sector the same tweak, so equal sectors show"
        yield finding(WARNING, text, f"# copy its data to a new volume with --cipher {RECOMMENDED}")
    options = volume.entry.options if volume.entry and not volume.header else {}
    if fault := _fault_of_plain_line(options):
        yield finding(FAIL, fault, system.edit(crypttab.PATH))
    elif volume.device:
        yield from _check_size(system, volume, volume.device, int(options.get("sector-size", 512)))


def garbling(volume: Volume) -> Iterator[Finding]:
    """Such a volume opens all the same."""
    for spec in _mystrium_specs(volume, *GARBLING_IV_MODES):
        fix = f"# stop writing to it, and restore its data to a volume with {RECOMMENDED}"
        yield finding(FAIL, f"{volume.name}: {spec} reads back other data than was written", fix)


def _mystrium_specs(volume: Volume, *iv_modes: str) -> list[str]:
    """The open mapping's cipher may differ from the table's."""
    specs = dict.fromkeys(volume.algorithms + (volume.mapping.algorithms if volume.mapping else []))
    return [s for s in specs if "mystrium" in s.lower() and ciphers.iv_mode(s) in iv_modes]


def _fault_of_plain_line(options: dict[str, str]) -> str | None:
    spec, size = options.get("cipher", ""), options.get("size", "256")
    if options.get("sector-size", "512").lstrip("0") not in SECTOR_SIZES:
        return f"dm-crypt refuses sector-size={options['sector-size']}; write sector-size=512"
    if not ciphers.MEANT_FOR_MYSTRIUM.search(spec):
        return None
    if not ciphers.MYSTRIUM_SPEC.fullmatch(spec):
        return f"dm-crypt refuses cipher={spec}; write {RECOMMENDED}"
    keys = int(count[1][:9]) if (count := re.search(r":([1-9]\d*)-", spec)) else 1
    fits = size.isdecimal() and int(size[:9]) / keys in ciphers.MYSTRIUM_KEY_BITS
    if not fits and ciphers.iv_mode(spec) not in GARBLING_IV_MODES:
        return f"Mystrium takes no key of size={size}; write size=256"
    return None


def _check_size(system: System, volume: Volume, path: Path, sector: int) -> Iterator[Finding]:
    device, offset = block.at(path, system.machine), 0
    size = max(path.stat().st_size, device.size if device else 0)
    if volume.header:
        sector, offset = volume.header.sector_size, volume.header.data_offset
    if size and not path.is_file() and (excess := (size - offset) % sector):
        trim = f"# shorten it by {excess} bytes, which nothing in it can have used"
        if device and (number := device.attribute("partition")):
            disk = shlex.quote(str(device.disk.path))
            trim = f"echo ,{(size - excess) // 512} | sudo sfdisk --no-reread -N {number} {disk}"
        text = (
            f"the size of {path} is no multiple of its {sector}-byte sectors, so it will not open"
        )
        yield finding(FAIL, text, trim)

    spec = volume.algorithms[0]
    if size > 2 << 40 and (spec == "mystrium" or spec.endswith("-plain")):
        wide = RECOMMENDED if "mystrium" in spec else f"{spec}64"
        fix = f"# copy its data to a new volume with --cipher {wide}"
        is_attached = volume.header and volume.entry and not volume.entry.has("header")
        if is_attached and wide == RECOMMENDED and "capi:" not in spec:
            fix = f"sudo mystrium convert {'--root' if volume.is_root else shlex.quote(str(path))}"
        yield finding(WARNING, "over 2 TiB with 32-bit sector numbers, so tweaks repeat", fix)
