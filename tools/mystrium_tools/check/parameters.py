# SPDX-License-Identifier: GPL-2.0-only
"""Whether dm-crypt will take a volume's cipher, key and size, and whether they are sound."""

import re
import shlex
from pathlib import Path

from ..system import block
from .report import FAIL, WARNING, Report
from .system import System
from .volumes import Volume

RECOMMENDED = "xymmer-mystrium-plain64"
IV_MODES = "plain|plain64|plain64be|essiv:.+|benbi|null|lmk|tcw"
KEYS = r"(?::[1-9]\d*)?"
SPELLING = re.compile(
    rf"(?:(?:xymmer{KEYS}-mystrium|mystrium{KEYS}-cbc|capi:mystrium\S*?)-(?:{IV_MODES})(?::.*)?"
    r"|(?:xymmer-)?mystrium|mystrium-plain)"
)
MEANT_FOR_MYSTRIUM = re.compile(r"mystrium|^xymmer(?!(:\d+)?-sanse)", re.IGNORECASE)
KEY_BITS = range(256, 512, 8)
SECTOR_SIZES = ("512", "1024", "2048", "4096")


def garbles(volume: Volume) -> bool:
    return any(_iv_mode(spelling) in ("lmk", "tcw") for spelling in _spellings(volume))


def check(system: System, volume: Volume, report: Report) -> None:
    copy = f"a new volume with --cipher {RECOMMENDED}"
    for spelling in _spellings(volume):
        if _iv_mode(spelling) == "null":
            text = f"{spelling} gives every sector the same tweak, so equal sectors show"
            report.add(WARNING, f"{volume.name}: {text}", f"# copy its data to {copy}")
    options = volume.entry.options if volume.entry and not volume.dump else {}
    if MEANT_FOR_MYSTRIUM.search(options.get("cipher", "")):
        _check_plain_line(system, volume.name, options, report)
    if options.get("sector-size", "512").lstrip("0") not in SECTOR_SIZES:
        text = f"dm-crypt refuses sector-size={options['sector-size']}; write sector-size=512"
        report.add(FAIL, f"{volume.name}: {text}", system.edit("/etc/crypttab"))
    if volume.device:
        _check_size(system, volume, volume.device, report)


def report_garbling(volume: Volume, report: Report) -> None:
    for spelling in _spellings(volume):
        if _iv_mode(spelling) in ("lmk", "tcw"):
            fix = f"# stop writing to it, and restore its data to a volume with {RECOMMENDED}"
            report.add(
                FAIL, f"{volume.name}: {spelling} reads back other data than was written", fix
            )


def _spellings(volume: Volume) -> list[str]:
    """The open mapping's may differ from the table's."""
    both = volume.algorithms + ((volume.opened and volume.opened.algorithms) or [])
    return [spelling for spelling in dict.fromkeys(both) if "mystrium" in spelling.lower()]


def _iv_mode(spelling: str) -> str:
    return spelling.rpartition("-")[2].partition(":")[0]


def _check_plain_line(system: System, name: str, options: dict[str, str], report: Report) -> None:
    cipher, size, edit = options["cipher"], options.get("size", "256"), system.edit("/etc/crypttab")
    count = re.search(r":(\d+)-", cipher)
    if not SPELLING.fullmatch(cipher) or cipher == "xymmer-mystrium":
        report.add(FAIL, f"{name}: dm-crypt refuses cipher={cipher}; write {RECOMMENDED}", edit)
    elif _iv_mode(cipher) not in ("lmk", "tcw") and (
        not size.isdecimal() or int(size[:9]) / int(count[1][:9] if count else 1) not in KEY_BITS
    ):
        report.add(FAIL, f"{name}: Mystrium takes no key of size={size}; write size=256", edit)


def _check_size(system: System, volume: Volume, path: Path, report: Report) -> None:
    device = block.at(path, system.machine)
    size = path.stat().st_size if path.is_file() else 0
    size = max(size, device.size if device else 0)
    options = volume.entry.options if volume.entry else {}
    stated = options.get("sector-size", "")
    sector = _number(r"sector:\s*(\d+)", volume.dump or f"sector: {stated}") or 512
    offset = _number(r"offset:\s*(\d+) \[bytes", volume.dump)
    if size and not path.is_file() and (excess := (size - offset) % sector):
        number = device.attribute("partition") if device else ""
        trim = f"# shorten it by {excess} bytes, which nothing in it can have used"
        if device and number:
            disk = shlex.quote(str(list(device.stack())[1].path))
            trim = f"echo ,{(size - excess) // 512} | sudo sfdisk --no-reread -N {number} {disk}"
        text = (
            f"the size of {path} is no multiple of its {sector}-byte sectors, so it will not open"
        )
        report.add(FAIL, f"{volume.name}: {text}", trim)

    cipher = volume.algorithms[0]
    if size > 2 << 40 and (cipher == "mystrium" or cipher.endswith("-plain")):
        wide = RECOMMENDED if "mystrium" in cipher else f"{cipher}64"
        fix = f"# copy its data to a new volume with --cipher {wide}"
        if (
            volume.dump
            and wide == RECOMMENDED
            and "header" not in options
            and "capi:" not in cipher
        ):
            fix = f"sudo mystrium-convert {'--root' if volume.is_root else shlex.quote(str(path))}"
        text = "over 2 TiB with 32-bit sector numbers, so tweaks repeat"
        report.add(WARNING, f"{volume.name}: {text}", fix)


def _number(pattern: str, text: str) -> int:
    return int(match[1][:20]) if (match := re.search(pattern, text)) else 0
