# SPDX-License-Identifier: GPL-2.0-only
"""Whether an initramfs can open the early volumes, under the kernel that it is loaded with."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from ..system import CONVERSION_PLAN, CannotTell, crypttab, initramfs, modules, pi_firmware
from ..system.compression import Damaged
from ..system.initramfs import Initramfs
from ..system.loaders import Boot
from ..system.modules import Tree
from . import kernels
from .report import FAIL, OK, UNKNOWN, WARNING, Report
from .system import INITRAMFS_TOOLS, System
from .volumes import Volume

KEPT = re.compile(r"etc/cmdline\.d/.*|.*/(modules\.dep|(mystrium|mystrium_selftest)\.ko\.xz)")
OTHER_WAYS = re.compile(r"(?<!\S)((rd\.)?luks\.(uuid|name)=|rd\.auto|cryptdevice=)")
# What makes a volume without a header read as it does
PLAIN_OPTIONS = ("cipher", "size", "hash", "sector-size", "offset", "skip")


def check(
    system: System, boot: Boot, tree: Tree, early: list[Volume], wanted: list[str], report: Report
) -> None:
    subject = f"Linux {boot.release}"
    if not boot.initramfs and not boot.auto_initramfs:
        text = f"{subject} is loaded without an initramfs"
        return report.add(FAIL, text, *_load_an_initramfs(system, boot))
    # An image for a kernel that is to be given up would replace that of its successor.
    is_kept = not kernels.is_beyond_help(system, tree, wanted)
    for choice in boot.initramfs or [tuple(filter(None, [boot.auto_initramfs]))]:
        name = f"{subject}: {','.join(map(system.name_of, choice))}"
        paths = [system.path(system.name_of(path)) for path in choice]
        sizes = {
            path: file.stat().st_size if file.is_file() else 0
            for path, file in zip(choice, paths, strict=True)
        }
        if not all(sizes.values()):
            lost = min(sizes, key=lambda path: sizes[path])
            pack = system.pack(boot, lost) if is_kept else ""
            report.add(FAIL, f"{subject}: {system.name_of(lost)} is missing", pack)
            continue
        pack = system.pack(boot, max(sizes, key=lambda path: sizes[path])) if is_kept else ""
        if choice[0].name == "uInitrd" and not initramfs.is_for_u_boot(paths[0]):
            report.add(FAIL, f"{name} lacks the header that U-Boot needs", pack)
            continue
        try:
            image = initramfs.read(paths, lambda path: bool(KEPT.fullmatch(path)))
        except CannotTell as error:
            level = FAIL if isinstance(error, Damaged) else UNKNOWN
            report.add(level, f"{name} cannot be read: {error}", pack)
            continue
        level, text, *fixes = next(_faults(system, boot, tree, image, early, wanted), (OK, ""))
        if level != OK:
            report.add(level, f"{name} {text}", *fixes, pack)
        elif early and not boot.cmdline and _is_older(paths, tree.file("mystrium")):
            report.add(
                WARNING, f"{name} is older than the modules, so it has an earlier build", pack
            )
        else:
            report.add(OK, f"{name} has the modules")
    return None


def _load_an_initramfs(system: System, boot: Boot) -> tuple[str, str]:
    if not (boot.cmdline and (folder := pi_firmware.find(system.root))):
        return system.pack(boot), system.sudo("update-grub")
    image, line = None, "auto_initramfs=1"
    if not boot.kernel.name.lower().startswith("kernel"):  # auto_initramfs knows no other name
        image, line = boot.kernel.with_name("initramfs"), "initramfs initramfs followkernel"
    config = shlex.quote(system.name_of(pi_firmware.lookup(folder, "config.txt")))
    append = rf"printf '\n[all]\n{line}\n' | " + system.sudo(f"tee -a {config}")
    return system.pack(boot, image), append


def _is_older(paths: list[Path], module: Path | None) -> bool:
    """Not for a Pi's copy: FAT keeps local time, and the board has no clock."""
    return bool(module and max(path.stat().st_mtime for path in paths) < module.stat().st_mtime)


def _faults(
    system: System, boot: Boot, tree: Tree, image: Initramfs, early: list[Volume], wanted: list[str]
) -> Iterator[tuple[str, ...]]:
    for method in sorted(image.compressions):
        if tree.is_set("BLK_DEV_INITRD") and not tree.is_set(f"RD_{method.upper()}"):
            fix = "# choose another compression in the builder's settings, and then:"
            yield FAIL, f"is compressed with {method}, which this kernel cannot unpack", fix
    present = image.modules(boot.release)
    for index in (path for path in image.contents if path.endswith(f"/{boot.release}/modules.dep")):
        known = modules.listed(image.text(index))
        present = {name: path for name, path in present.items() if name in known}
    targets = {"dm_crypt": bool(early), "dm_integrity": any(volume.has_tags for volume in early)}
    wanted = wanted + [name for name, used in targets.items() if used and name in tree.loadable]
    if missing := [name for name in wanted if name not in present and name not in tree.built_in]:
        others = image.releases() - {boot.release}
        if others and not present:
            yield FAIL, f"was made for Linux {min(others)}, and so lacks {' '.join(missing)}"
        yield (
            FAIL,
            f"lacks {' '.join(missing)}" + ", so the passphrase will seem wrong" * bool(early),
        )
    for path in image.contents.keys() & present.values():
        if why := kernels.will_not_unpack(system, tree, path, image.contents[path][:8]):
            yield FAIL, f"has {Path(path).name}, which {why}"
    if early and not image.has_program("cryptsetup", "systemd-cryptsetup", "integritysetup"):
        yield FAIL, "lacks cryptsetup", system.install("cryptsetup-initramfs", *["cryptsetup"] * 2)
    for volume in early:
        if not (volume.is_root and CONVERSION_PLAN in image.sizes):  # the converter opens it
            yield from _faults_of_line(system, boot, image, volume)


def _faults_of_line(
    system: System, boot: Boot, image: Initramfs, volume: Volume
) -> Iterator[tuple[str, ...]]:
    table = crypttab.parse("".join(map(image.text, initramfs.CRYPTTABS)))
    entry = next((entry for entry in table if entry.name == volume.name), None)
    settings = (image.text(path) for path in image.contents if path.startswith("etc/cmdline.d/"))
    arguments = " ".join((boot.arguments, *settings))
    is_debians = system.builder == INITRAMFS_TOOLS and not image.has_program("dracut-lib.sh")
    if is_debians and "cryptopts=" in arguments:  # they replace the table
        sources = re.findall(r"(?<!\S)cryptopts=(?:\S*,)?source=([^,\s]*)", arguments)
        if volume.is_root and volume.device not in map(system.find, sources):
            yield FAIL, f"goes by cryptopts=, which does not name {volume.place}"
    elif not entry:
        if is_debians:
            # systemd opens later what is merely marked for a builder that ignores the mark.
            if volume.is_root or not (volume.entry and volume.entry.has("x-initrd.attach")):
                yield FAIL, f"has no line for {volume.name} in its crypttab, and will not unlock it"
        elif volume.is_root and not OTHER_WAYS.search(arguments):
            fix = "# add rd.luks.uuid= (dracut) or cryptdevice= (mkinitcpio) to the command line"
            yield UNKNOWN, f"may not unlock {volume.name}, which nothing tells it of", fix
    elif volume.device and system.find(entry.source) != volume.device:
        yield FAIL, f"looks for {volume.name} on {entry.source}, and not on {volume.device}"
    elif (
        volume.entry
        and not volume.dump
        and any(entry.options.get(name) != volume.entry.options.get(name) for name in PLAIN_OPTIONS)
    ):
        yield FAIL, f"has other options for {volume.name} than /etc/crypttab has"
    elif (script := entry.options.get("keyscript")) and not image.has_program(Path(script).name):
        yield FAIL, f"lacks the keyscript {script}"
    elif entry.key.startswith("/cryptroot/") and not image.sizes.get(entry.key[1:]):
        yield FAIL, f"lacks the key file of {volume.name}"
    elif (header := entry.options.get("header")) and not (
        header.startswith("/dev/") or ":" in header or header.lstrip("/") in image.sizes
    ):
        fix = "# unless a script of yours mounts it, add a hook that copies it, and then:"
        yield UNKNOWN, f"lacks {header}, the header of {volume.name}", fix
