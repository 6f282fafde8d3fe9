# SPDX-License-Identifier: GPL-2.0-or-later
"""Does this initramfs open the root? The check, the converter, the fallback and DKMS ask."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from .. import builders, keys
from ..base.findings import FAIL, UNKNOWN, Finding, finding
from ..host import CONVERSION_PLAN, crypttab, initramfs
from ..host.initramfs import Initramfs
from ..host.modules import Modules, listed
from ..host.system import System
from . import kernels, parameters, standby
from .volumes import Volume

KEPT = re.compile(
    rf"{CONVERSION_PLAN}|etc/cmdline\.d/.*|.*/(modules\.dep|mystrium(_selftest)?\.ko\.xz)"
)
OTHER_WAYS = re.compile(r"(?<!\S)((rd\.)?luks\.(uuid|name)=|rd\.auto|cryptdevice=)")
# What makes a volume without a header read as it does
PLAIN_OPTIONS = ("cipher", "size", "hash", "sector-size", "offset", "skip")


def read(system: System, paths: Iterable[Path]) -> Initramfs:
    """With the content of the files that faults(), the sources of keys and the builders read."""
    endings = tuple(name for source in keys.sources(system) for name in source.image_files)
    names = {name for builder in builders.every(system) for name in builder.image_files}
    return initramfs.read(
        paths, lambda p: bool(KEPT.fullmatch(p) or p.endswith(endings) or p in names)
    )


def all_arguments(image: Initramfs, arguments: str) -> str:
    """With those that dracut keeps in its images."""
    settings = (image.text(path) for path in image.contents if path.startswith("etc/cmdline.d/"))
    return " ".join((arguments, *settings))


def faults(
    system: System,
    image: Initramfs,
    release: str,
    wanted: Iterable[str],
    volumes: Iterable[Volume] = (),
    arguments: str = "",
    allows_standby: bool = False,
) -> Iterator[Finding]:
    """Why it would not load the wanted modules, or open these volumes. The texts are predicates.

    The first fault is the one to report: the others may follow from it.
    """
    modules, volumes = system.modules(release), list(volumes)
    for method in sorted(image.compressions):
        if modules.is_set("BLK_DEV_INITRD") and not modules.is_set(f"RD_{method.upper()}"):
            fix = "# choose another compression in the builder's settings, and then:"
            yield finding(
                FAIL, f"is compressed with {method}, which this kernel cannot unpack", fix
            )
    has_tags = any(volume.header and volume.header.integrity for volume in volumes)
    targets = ["dm_crypt"] * bool(volumes) + ["dm_integrity"] * has_tags
    has_standby = standby.is_in_image(system, image, release)
    stands_by = allows_standby and has_standby and all(map(standby.can_write, volumes))
    ours = _module_faults(system, modules, image, wanted)
    yield from map(standby.instead, ours) if stands_by and volumes else ours
    yield from _module_faults(system, modules, image, filter(modules.loadable.get, targets))
    fits_partitions = standby.SCRIPT[1:] in image.sizes and image.has_program("resizepart")
    for volume in volumes:
        if parameters.excess(system, volume) and not fits_partitions:
            yield finding(FAIL, f"cannot open {volume.name}, which ends within a sector")
    if volumes and not image.has_program("cryptsetup", "systemd-cryptsetup", "integritysetup"):
        fix = system.install("cryptsetup-initramfs", "cryptsetup", "cryptsetup")
        yield finding(FAIL, "lacks cryptsetup", fix)
    table = crypttab.parse("".join(map(image.text, initramfs.CRYPTTABS)))
    arguments = all_arguments(image, arguments)
    for volume in volumes:
        entry = next((entry for entry in table if entry.name == volume.name), None)
        # The converter gives a root that was plain its line, during the boot.
        if not (volume.is_root and CONVERSION_PLAN in image.sizes and not entry):
            yield from _line_faults(system, image, arguments, volume, entry)
        yield from keys.image_faults(system, volume.unlocking(entry), image, arguments)


def _module_faults(
    system: System, modules: Modules, image: Initramfs, wanted: Iterable[str]
) -> Iterator[Finding]:
    present = image.modules(modules.release)
    for index in image.contents:
        if index.endswith(f"/{modules.release}/modules.dep"):
            known = listed(image.text(index))
            present = {name: path for name, path in present.items() if name in known}
    if missing := " ".join(n for n in wanted if n not in present and n not in modules.built_in):
        if not present and (others := image.releases() - {modules.release}):
            yield finding(FAIL, f"was made for Linux {min(others)}, and so lacks {missing}")
        yield finding(FAIL, f"lacks {missing}")
    for path in image.contents.keys() & present.values():
        if why := kernels.will_not_unpack(system, modules, path, image.contents[path][:8]):
            yield finding(FAIL, f"has {Path(path).name}, which {why}")


def _line_faults(
    system: System, image: Initramfs, arguments: str, volume: Volume, entry: crypttab.Entry | None
) -> Iterator[Finding]:
    builder, name = builders.maker_of(system, image) or builders.find(system), volume.name
    if builder.copies_crypttab and "cryptopts=" in arguments:  # which replace the table
        sources = re.findall(r"(?<!\S)cryptopts=(?:\S*,)?source=([^,\s]*)", arguments)
        if volume.is_root and volume.device not in map(system.find, sources):
            yield finding(FAIL, f"goes by cryptopts=, which does not name {volume.place}")
    elif not entry and builder.copies_crypttab:
        # systemd opens later what is merely marked for a builder that ignores the mark.
        if volume.is_root or not (volume.entry and volume.entry.has("x-initrd.attach")):
            yield finding(FAIL, f"has no line for {name} in its crypttab, and will not unlock it")
    elif not entry:
        if volume.is_root and not OTHER_WAYS.search(arguments):
            fix = "# add rd.luks.uuid= (dracut) or cryptdevice= (mkinitcpio) to the command line"
            yield finding(UNKNOWN, f"may not unlock {name}, which nothing tells it of", fix)
    elif volume.device and system.find(entry.source) != volume.device:
        yield finding(FAIL, f"looks for {name} on {entry.source}, and not on {volume.device}")
    elif (
        volume.entry
        and not volume.header
        and any(entry.options.get(n) != volume.entry.options.get(n) for n in PLAIN_OPTIONS)
    ):
        yield finding(FAIL, f"has other options for {name} than {crypttab.PATH} has")
    elif (header := entry.options.get("header")) and not (
        header.startswith("/dev/") or ":" in header or header.lstrip("/") in image.sizes
    ):
        fix = "# unless a script of yours mounts it, add a hook that copies it, and then:"
        yield finding(UNKNOWN, f"lacks {header}, the header of {name}", fix)
