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
from . import standby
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
        yield from _check_end(system, volume, volume.device)
        yield from _check_size(system, volume, volume.device)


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


def _size(system: System, path: Path) -> int:
    device = block.at(path, system.machine)
    return max(path.stat().st_size, device.size if device else 0)


def excess(system: System, volume: Volume) -> int:
    """The bytes after its device's last whole sector. A loop device drops those of a file."""
    if not volume.device or volume.device.is_file() or not (size := _size(system, volume.device)):
        return 0
    if volume.header:
        return (size - volume.header.data_offset) % volume.header.sector_size
    sector = volume.entry.options.get("sector-size", "") if volume.entry else ""
    return size % int(sector) if sector.lstrip("0") in SECTOR_SIZES else 0


def _check_end(system: System, volume: Volume, path: Path) -> Iterator[Finding]:
    if not (extra := excess(system, volume)):
        return
    device, level, outcome = block.at(path, system.machine), FAIL, "so it will not open"
    trim = f"# shorten it by {extra} bytes, which nothing in it can have used"
    if device and (number := device.attribute("partition")):
        disk, units = shlex.quote(str(device.disk.path)), (device.size - extra) // 512
        trim = f"echo ,{units} | sudo sfdisk --no-reread --no-tell-kernel -N {number} {disk}"
        trim += f" && sudo partx -u -n {number} {disk}"
        if standby.fits_partitions(system):  # images.py asks the same of the initramfs
            level, outcome = WARNING, "which only our boot script makes up for"
    yield finding(
        level, f"the size of {path} is no whole number of the volume's sectors, {outcome}", trim
    )


def _check_size(system: System, volume: Volume, path: Path) -> Iterator[Finding]:
    spec = volume.algorithms[0]
    if _size(system, path) > 2 << 40 and (spec == "mystrium" or spec.endswith("-plain")):
        wide = RECOMMENDED if "mystrium" in spec else f"{spec}64"
        fix = f"# copy its data to a new volume with --cipher {wide}"
        is_attached = volume.header and volume.entry and not volume.entry.has("header")
        if is_attached and wide == RECOMMENDED and "capi:" not in spec:
            fix = f"sudo mystrium convert {'--root' if volume.is_root else shlex.quote(str(path))}"
        yield finding(WARNING, "over 2 TiB with 32-bit sector numbers, so tweaks repeat", fix)
