# SPDX-License-Identifier: GPL-2.0-only
"""Judging what the boot loader loads: a kernel, its arguments and its initramfs."""

import shlex

from ..system import CONVERSION_PLAN, CannotTell, block, fstab, modules
from ..system.loaders import PI, Boot, Loader
from ..system.modules import Tree
from . import images, kernels, roles
from .report import FAIL, NOTE, OK, UNKNOWN, WARNING, Report
from .system import System
from .volumes import Volume


def check_loader(
    system: System, loader: Loader, volumes: list[Volume], thorough: bool, report: Report
) -> None:
    trials = [Report() for _ in loader.boots]
    for boot, trial in zip(loader.boots, trials, strict=True):
        check(system, boot, volumes, thorough, trial, f"{loader.kind} loads")
    # Only an unknown board gives a Pi several boots.
    rests_on_board = loader.kind == PI and len({trial.has(FAIL) for trial in trials}) > 1
    if rests_on_board:
        report.add(UNKNOWN, "only some Pi models will boot this card, and its board is not known")
    for finding in (finding for trial in trials for finding in trial.findings):
        level = UNKNOWN if rests_on_board and finding.level == FAIL else finding.level
        report.add(level, finding.text, *finding.fixes)
    if loader.is_fallback:
        text = "the next boot starts the kept kernel, and not the usual one"
        report.add(WARNING, text, system.sudo("mystrium-fallback status"))
    for boot in loader.displaced:
        check(system, boot, volumes, thorough, report.at_most(WARNING), "the usual kernel is")
    try:
        others = loader.other_releases if thorough else []
    except CannotTell:  # as has been reported
        others = []
    for release in others:
        if not all(map(Tree(system.root, release).has, needed(volumes))):
            text = f"Linux {release} lacks the modules, but {loader.kind} does not load it unasked"
            report.add(NOTE, text)


def check(
    system: System, boot: Boot, volumes: list[Volume], thorough: bool, report: Report, role: str
) -> None:
    report = report if volumes else report.at_most(WARNING)
    try:
        report.add(OK, f"{role} {system.name_of(boot.kernel)}, which is Linux {boot.release}")
    except CannotTell:
        return check_files(
            system, boot, volumes, thorough, report if volumes else report.at_most(NOTE)
        )
    repack = system.pack(boot) if any(volume.is_early for volume in volumes) else ""
    tree = Tree(system.root, boot.release)
    kernels.check(system, tree, needed(volumes), boot.arguments, repack, report)
    return check_files(system, boot, volumes, thorough, report)


def check_files(
    system: System, boot: Boot, volumes: list[Volume], thorough: bool, report: Report
) -> None:
    """All that the loader reads. Unless thorough, no initramfs that no volume depends on."""
    try:
        tree = Tree(system.root, boot.release)
    except CannotTell as error:
        level = UNKNOWN if boot.kernel.exists() else FAIL
        report.add(level, str(error), "# reinstall the package of the kernel that it should be")
        return
    if torn := kernels.torn_file(system, boot):
        reinstall = system.sudo(f"apt reinstall {shlex.quote(f'linux-image-{boot.release}')}")
        report.add(FAIL, f"{system.name_of(torn)} is cut short", reinstall)
    if "fips=1" in boot.arguments.split():
        fixes = (
            [system.edit(system.name_of(boot.cmdline))] if boot.cmdline else _without_fips(system)
        )
        report.add(FAIL, "the modules refuse to load with fips=1", *fixes)
    early, unsure = ([v for v in volumes if v.is_early is value] for value in (True, None))
    if early:
        images.check(system, boot, tree, early, needed(early), report)
    if unsure:
        _check_in_case(system, boot, tree, unsure, report)
    if thorough and not early and not unsure:
        images.check(system, boot, tree, [], needed(volumes), report.at_most(NOTE))
    if roots := [volume for volume in volumes if volume.is_root and not volume.is_usr_alone]:
        _check_root_argument(system, boot, roots, report)


def needed(volumes: list[Volume]) -> list[str]:
    wanted = (module for volume in volumes for module in volume.modules)
    return list(dict.fromkeys(wanted)) or list(modules.ESSENTIAL)


def _without_fips(system: System) -> list[str]:
    if system.has("/etc/debian_version"):
        return [system.sudo(r"sed -i 's/\bfips=1\b//' /etc/default/grub", "update-grub")]
    return [system.sudo("grubby --update-kernel=ALL --remove-args=fips=1")]


def _check_in_case(
    system: System, boot: Boot, tree: Tree, unsure: list[Volume], report: Report
) -> None:
    """The root could not be traced. That matters only if the initramfs cannot open them all."""
    trial = Report()
    images.check(system, boot, tree, unsure, needed(unsure), trial)
    for finding in (finding for finding in trial.findings if finding.level in (FAIL, UNKNOWN)):
        names = " or ".join(volume.name for volume in unsure)
        text = f"cannot tell whether the root lies on {names}; if so: {finding.text}"
        report.add(
            UNKNOWN, text, "# open the volumes, and check again; or, to be safe:", *finding.fixes
        )


def _root_device(system: System, roots: list[Volume]) -> str | None:
    """fstab may still name the partition from before it was encrypted."""
    names = {name for volume in roots for name in volume.names}
    planned = fstab.at(fstab.read(system.path("/etc/fstab")), "/")
    for mount in (planned, fstab.at(system.mounts, system.root)):
        if mount and mount.type != "overlay":
            below = roles.mappings_below(system, mount.source)
            if below is None or below & names:
                return mount.source
    return None


def _is_another_device(system: System, source: str, other: str) -> bool:
    first, second = (block.named(name, system.root, system.machine) for name in (source, other))
    return bool(first and second and first not in block.members(second))


def _check_root_argument(system: System, boot: Boot, roots: list[Volume], report: Report) -> None:
    given, names = boot.root_argument, {name for volume in roots for name in volume.names}
    known = _root_device(system, roots)
    wanted = known or f"/dev/mapper/{roots[0].name}"
    fix = "# then have the boot loader take it over, as with: sudo update-grub"
    if settings := boot.cmdline or next(system.root.glob("boot/armbianEnv.txt"), None):
        fix = system.edit(system.name_of(settings))
    below = roles.mappings_below(system, given)
    if system.has(CONVERSION_PLAN):  # the converter overrules it
        return
    if boot.arguments.startswith("\ufeffroot=") and not given:
        report.add(FAIL, "a byte order mark hides root= from the kernel", fix)
    elif not given and settings and not boot.cmdline:
        text = f"{system.name_of(settings)} has no rootdev={wanted}, so boot.scr chooses the root"
        report.add(UNKNOWN, text, fix)
    elif not given and boot.cmdline and (boot.cmdline.exists() or boot.device_tree):
        text = f"the first line of {system.name_of(boot.cmdline)} needs root={wanted}"
        report.add(FAIL, text, fix)
    elif not given:
        report.add(NOTE, "the kernel's arguments were not found, so root= was not checked")
    elif given in (wanted, *(f"/dev/mapper/{v.name}" for v in roots)) and below is None:
        return
    elif below is None and not given.startswith("/dev/mapper/"):
        report.add(UNKNOWN, f"cannot find root={given}, which should be {wanted}", fix)
    elif not (below or set()) & names:
        report.add(FAIL, f"root={given} does not lie in the volume: write root={wanted}", fix)
    elif known and _is_another_device(system, given, known):
        report.add(FAIL, f"root={given} is not the root file system: write root={wanted}", fix)
