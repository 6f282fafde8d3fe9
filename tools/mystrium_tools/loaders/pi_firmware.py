# SPDX-License-Identifier: GPL-2.0-or-later
"""Which files a Raspberry Pi's firmware loads. The rules are from its manual's "config.txt"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..base.errors import CannotTell
from ..host.tree import read_text
from .pi_board import MODEL_FILTERS, Board

FOLDERS = ("boot/firmware", "boot")
MAX_LINE = 98  # the firmware drops the rest
MAX_INCLUDES, MAX_LINES = 64, 10_000
SETTINGS = (
    *("arm_64bit", "auto_initramfs", "boot_ramdisk", "cmdline", "device_tree", "include"),
    *("initramfs", "kernel", "os_prefix", "overlay_prefix", "ramfsfile", "upstream_kernel"),
)


@dataclass(frozen=True)
class BootFiles:
    """A file that config.txt names, or that the firmware looks for, need not exist."""

    kernel: Path
    # Each choice is a list of files that are loaded together. There are two if auto_initramfs
    # finds an image and another is named too: which wins is not documented, so both must be sound.
    initramfs: tuple[tuple[Path, ...], ...]
    auto_initramfs: Path | None  # where auto_initramfs=1 looks, if it is set
    cmdline: Path
    device_tree: Path | None  # None if there is none for this board
    device_tree_folder: Path
    overlays: Path
    os_prefix: str  # the one in effect


def find(root: Path) -> Path | None:
    """Where the firmware partition is mounted. None if it is not, or if this is no Pi's system."""
    for folder in (root / name for name in FOLDERS):
        # Since bookworm, /boot/config.txt is a stub with no kernel or firmware beside it.
        if lookup(folder, "config.txt").is_file() and (
            folder.name == "firmware"
            or any(folder.glob("kernel*.img"))
            or any(folder.glob("*.elf"))
        ):
            return folder
    return None


def lookup(folder: Path, name: str) -> Path:
    """A file of the firmware partition, where letter case does not count."""
    for part in name.split("/"):
        if part not in ("", ".", ".."):
            there = folder.iterdir() if folder.is_dir() and not (folder / part).exists() else ()
            folder = next((p for p in there if p.name.lower() == part.lower()), folder / part)
    return folder


def settings(
    folder: Path, board: Board, config: str | None = None, tryboot: bool = False
) -> dict[str, str]:
    """Those of SETTINGS that apply to this board. config stands in for config.txt's text."""
    found: dict[str, str] = {}
    filters: dict[str, tuple[str, bool | None]] = {}
    includes = 0

    def lines(name: str, text: str) -> Iterator[tuple[str, str]]:
        if text.count("\n") > MAX_LINES:
            raise CannotTell(f"{name} has over {MAX_LINES} lines")
        for number, line in reversed(list(enumerate(text.split("\n"), 1))):
            yield f"{name}, line {number}", line[:MAX_LINE].strip()

    if config is None:
        config = read_text(lookup(folder, "config.txt"))
    pending = list(lines("config.txt", config))
    while pending:
        place, line = pending.pop()
        if section := re.match(r"\[(.*?)\]", line):
            kind, passes = _filter(section[1].lower(), board, tryboot)
            filters = {} if kind == "all" else {**filters, kind: (section[0], passes)}
            continue
        match = re.match(r"(\w+)(\s*=\s*|\s+)(\S*)", line)
        if not match or (name := match[1].lower()) not in SETTINGS:
            continue
        if any(passes is False for _, passes in filters.values()):
            continue
        for text, passes in filters.values():
            if passes is None:
                raise CannotTell(f"{place}: cannot tell whether {text} applies to this board")
        if match[1] != name or ("=" in match[2] and match[2] != "=" and match[3]):
            raise CannotTell(f"{place}: the firmware may not take capitals, or blanks around =")
        if name != "include":
            found["initramfs" if name == "ramfsfile" else name] = match[3]
        elif (includes := includes + 1) > MAX_INCLUDES:
            raise CannotTell(f"{place}: over {MAX_INCLUDES} files are included")
        else:
            pending += lines(match[3], read_text(lookup(folder, match[3])))
    return found


def _filter(text: str, board: Board, tryboot: bool) -> tuple[str, bool | None]:
    """A filter's kind, and whether it passes. It replaces one of its kind, and adds to others."""
    if text in ("all", "none", "tryboot"):
        return text, text == "all" or (text == "tryboot" and tryboot)
    if text in MODEL_FILTERS:
        return "model", text in board.filters.split()
    if re.fullmatch(r"0x[0-9a-f]+", text):
        return "serial", None if board.serial is None else board.serial == int(text, 16)
    if match := re.fullmatch(r"board-type=(0x[0-9a-f]+|[1-9]\d*)", text):
        return "model", None if board.type is None else board.type == int(match[1], 0)
    return re.split(r"[=:&<>]", text)[0], None  # a monitor, a pin or a boot variable


def _is_on(value: str) -> bool:
    return bool(re.match(r"(0x)?0*[1-9a-f]", value))


def _kernel_names(board: Board, config: dict[str, str]) -> list[str]:
    """In the order in which the firmware tries them."""
    if config.get("kernel"):
        return [config["kernel"]]
    wide = ["kernel8.img"]
    narrow = ["kernel7l.img"] if board.generation == 4 else ["kernel7.img", "kernel.img"]
    if board.generation == 1:
        return ["kernel.img"]
    if board.generation == 5:
        return ["kernel_2712.img", *wide]
    if "arm_64bit" in config:
        return wide if _is_on(config["arm_64bit"]) else narrow
    return {2: narrow, 3: narrow + wide, 4: wide + narrow}[board.generation]


def select(
    folder: Path, board: Board, config: str | None = None, tryboot: bool = False
) -> BootFiles:
    """What the firmware loads. config stands in for config.txt's text.

    Raises CannotTell if the choice rests on something that a running system cannot see.
    """
    chosen = settings(folder, board, config, tryboot)
    if _is_on(chosen.get("boot_ramdisk", "")):
        raise CannotTell("config.txt has boot_ramdisk=1, so the files come from inside boot.img")
    if "boot_partition" in read_text(lookup(folder, "autoboot.txt")):
        raise CannotTell("autoboot.txt may send the firmware to another partition")
    upstream = _is_on(chosen.get("upstream_kernel", ""))
    prefix = chosen.get("os_prefix", "upstream/" if upstream else "")
    files = _select_under(folder, board, chosen, prefix)
    if prefix and not (files.kernel.is_file() and files.device_tree):
        return _select_under(folder, board, chosen, "")
    return files


def _select_under(folder: Path, board: Board, config: dict[str, str], prefix: str) -> BootFiles:
    def file(name: str) -> Path:
        return lookup(folder, name if name.startswith("/") else prefix + name)

    names = _kernel_names(board, config)
    kernel = next((name for name in names if file(name).is_file()), names[0])

    auto = None
    if _is_on(config.get("auto_initramfs", "")):
        auto = file(re.sub(r"kernel([^/.]*)[^/]*$", r"initramfs\1", kernel, flags=re.I))
        auto = auto if auto != file(kernel) else None
    named = tuple(file(name) for name in config.get("initramfs", "").split(",") if name)
    choices = [choice for choice in (named, (auto,) if auto and auto.is_file() else ()) if choice]

    trees = file("bcm").parent
    if config.get("device_tree"):
        candidates = [file(config["device_tree"])]
    else:
        pattern = rf"{re.escape(prefix.rpartition('/')[2])}bcm\w+-rpi-({board.device_tree})\.dtb"
        candidates = sorted(p for p in trees.glob("*") if re.fullmatch(pattern, p.name, re.I))

    # Overlays come from below the prefix only if that has their README.
    overlay_prefix = config.get("overlay_prefix", "overlays/")
    readme = file(overlay_prefix + "README")
    return BootFiles(
        kernel=file(kernel),
        initramfs=tuple(dict.fromkeys(choices)),
        auto_initramfs=auto,
        cmdline=file(config.get("cmdline") or "cmdline.txt"),
        device_tree=next((path for path in candidates if path.is_file()), None),
        device_tree_folder=trees,
        overlays=(readme if readme.is_file() else lookup(folder, overlay_prefix + "README")).parent,
        os_prefix=prefix,
    )
