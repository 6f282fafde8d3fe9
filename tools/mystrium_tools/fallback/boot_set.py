# SPDX-License-Identifier: GPL-2.0-or-later
"""The files that the firmware loads when it is left alone."""

import re
from pathlib import Path

from ..base.errors import Failure
from ..host.tree import read_text
from ..loaders.pi import KEPT_FOLDER as FOLDER
from ..loaders.pi_firmware import BootFiles

ROOT_PARAMETER = re.compile(r"(?:root|cryptdevice|cryptopts|rd\.luks[.\w]*)=")
MAX_SET = 512 << 20


def root_parameters(cmdline: Path) -> list[str]:
    return [word for word in read_text(cmdline).split() if ROOT_PARAMETER.match(word)]


def read(firmware: Path, boot: BootFiles, settings: dict[str, str]) -> dict[str, bytes]:
    """All that os_prefix applies to, by the names that the firmware will look for below it."""
    for key in ("kernel", "initramfs", "cmdline", "device_tree", "overlay_prefix"):
        if any(name.startswith("/") for name in settings.get(key, "").split(",")):
            raise Failure(f"os_prefix does not apply to config.txt's {key}: drop its leading /")
    prefix = boot.os_prefix.lstrip("/").lower()
    paths = {boot.kernel, boot.cmdline, *(path for choice in boot.initramfs for path in choice)}
    paths.update(boot.device_tree_folder.glob("*.dtb"), filter(None, [boot.device_tree]))
    sources = {
        name[len(prefix) :]: path
        for path in paths
        if (name := str(path.relative_to(firmware))).lower().startswith(prefix) and path.is_file()
    }
    overlays = settings.get("overlay_prefix", "overlays/")
    for path in boot.overlays.glob("*.dtb*"):
        sources[str(Path(overlays + "README").with_name(path.name))] = path
    if any(".." in Path(name).parts for name in (*sources, overlays)):
        raise Failure(f"config.txt names files that would lie outside {FOLDER}")
    if sum(path.stat().st_size for path in sources.values()) > MAX_SET:
        raise Failure(f"the boot files have over {MAX_SET >> 20} MiB")
    contents = {name: path.read_bytes() for name, path in sorted(sources.items())}
    contents[overlays + "README"] = b"The firmware uses these overlays only if this file exists.\n"
    return contents
