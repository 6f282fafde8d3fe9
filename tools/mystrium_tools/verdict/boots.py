# SPDX-License-Identifier: GPL-2.0-or-later
"""Judging what the boot loader loads: a kernel, its arguments and its initramfs."""

import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..base.errors import CannotTell
from ..base.findings import FAIL, LEVELS, NOTE, OK, UNKNOWN, WARNING, Finding, at_most, finding, has
from ..host import CONVERSION_PLAN, block
from ..host.compression import Damaged
from ..host.system import System
from ..loaders import Boot, Loader
from ..loaders.loader import argument
from . import crypttab_lines, fixes, images, kernels, roles, standby
from .volumes import Volume, modules_of


def check_loader(loader: Loader, volumes: list[Volume], thorough: bool) -> Iterator[Finding]:
    system, role = loader.system, f"{loader.name} loads"
    verdicts = [_check_boot(loader, boot, volumes, thorough, role) for boot in loader.boots]
    ceiling = FAIL
    if loader.depends_on_board and len({has(FAIL, findings) for findings in verdicts}) > 1:
        ceiling = UNKNOWN
        yield finding(UNKNOWN, "only some models will boot this card, and its board is not known")
    yield from at_most(ceiling, (found for findings in verdicts for found in findings))
    for boot, when in loader.later_boots:
        yield from _check_boot(loader, boot, volumes, thorough, f"{when}, {loader.name} loads")
    for boot in loader.usual_boots:
        text = "the next boot starts the kept kernel, and not the usual one"
        yield finding(WARNING, text, system.sudo("mystrium fallback status"))
        role = "the usual kernel is"
        yield from at_most(WARNING, _check_boot(loader, boot, volumes, thorough, role))
    with suppress(CannotTell):  # a kernel's release, which has been reported
        for release in loader.other_releases if thorough else ():
            if not all(map(system.modules(release).has, modules_of(volumes))):
                text = (
                    f"Linux {release} lacks the modules, but {loader.name} does not load it unasked"
                )
                yield finding(NOTE, text)


def _check_boot(
    loader: Loader, boot: Boot, volumes: list[Volume], thorough: bool, role: str
) -> list[Finding]:
    try:
        kernel = f"{loader.system.name_of(boot.kernel)}, which is Linux {boot.release}"
    except CannotTell:
        return at_most(FAIL if volumes else NOTE, check_files(loader, boot, volumes))
    rebuild = fixes.rebuild_image(loader, boot) if any(v.is_early for v in volumes) else ""
    allows_standby = boot not in loader.usual_boots
    of_modules = [
        kernels.check(loader.system, boot, modules_of(volumes), rebuild),
        *_check_fips(loader, boot),
    ]
    if allows_standby and has(FAIL, of_modules) and _stands_by(loader, boot, volumes):
        of_modules = list(map(standby.instead, of_modules))
    findings = [finding(OK, f"{role} {kernel}"), *of_modules]
    findings += _check_files(loader, boot, volumes, allows_standby)
    findings += crypttab_lines.check_arguments(loader, boot, volumes)
    findings += kernels.check_future_headers(loader.system, boot.release) if volumes else ()
    if thorough and all(volume.is_early is False for volume in volumes):
        findings += at_most(NOTE, _check_images(loader, boot, [], modules_of(volumes)))
    return at_most(FAIL if volumes else WARNING, findings)


def _stands_by(loader: Loader, boot: Boot, volumes: list[Volume]) -> bool:
    """Would every volume open on this kernel without the modules?"""
    system, early = loader.system, [volume for volume in volumes if volume.is_early is not False]
    try:
        found = [images.read(system, choice) for choice in boot.initramfs if early]
    except CannotTell:  # which is reported with the image
        return False
    in_images = found and all(standby.is_in_image(system, i, boot.release) for i in found)
    serves_early = not early or (in_images and all(map(standby.can_write, early)))
    return bool(volumes and serves_early and standby.serves_late(system, boot.release, volumes))


def _check_fips(loader: Loader, boot: Boot) -> Iterator[Finding]:
    if "fips=1" in boot.arguments.split():
        text = "the modules refuse to load with fips=1 among the kernel's arguments"
        yield finding(FAIL, text, loader.edit_arguments(boot))


def check_files(loader: Loader, boot: Boot, volumes: list[Volume]) -> Iterator[Finding]:
    """All that the loader reads, and that these volumes depend on. Standby does not count."""
    yield from _check_files(loader, boot, volumes, allows_standby=False)
    yield from _check_fips(loader, boot)


def _check_files(
    loader: Loader, boot: Boot, volumes: list[Volume], allows_standby: bool
) -> Iterator[Finding]:
    system = loader.system
    try:
        package = shlex.quote(f"linux-image-{boot.release}")
    except CannotTell as error:
        fix = "# reinstall the package of the kernel that it should be"
        yield finding(UNKNOWN if boot.kernel.exists() else FAIL, str(error), fix)
        return
    if torn := kernels.torn_file(system, boot):
        text = f"{system.name_of(torn)} is cut short"
        yield finding(FAIL, text, system.sudo(f"apt reinstall {package}"))
    if early := [volume for volume in volumes if volume.is_early]:
        yield from _check_images(loader, boot, early, modules_of(early), allows_standby)
    # A root that could not be traced matters only if the initramfs cannot open every candidate.
    if unsure := [volume for volume in volumes if volume.is_early is None]:
        unknown = f"cannot tell whether the root lies on {' or '.join(v.name for v in unsure)}"
        advice = "# open the volumes, and check again; or, to be safe:"
        for found in _check_images(loader, boot, unsure, modules_of(unsure)):
            if found.level in (FAIL, UNKNOWN):
                yield finding(UNKNOWN, f"{unknown}; if so: {found.text}", advice, *found.fixes)
    roots = [volume for volume in volumes if volume.is_root and not volume.is_usr_alone]
    if roots and not system.has(CONVERSION_PLAN):  # the converter overrules root=
        yield from _check_root_argument(loader, boot, roots)


def _check_images(
    loader: Loader, boot: Boot, early: list[Volume], wanted: list[str], allows_standby: bool = False
) -> Iterator[Finding]:
    system, subject = loader.system, f"Linux {boot.release}"
    if not boot.initramfs and not boot.auto_initramfs:
        image, load = loader.add_initramfs(boot)
        text = f"{subject} is loaded without an initramfs"
        yield finding(FAIL, text, fixes.rebuild_image(loader, boot, image), load)
        return
    # An image for a kernel that is to be given up would replace that of its successor.
    is_built = all(map(system.modules(boot.release).has, wanted))
    is_hopeless = not is_built and fixes.without_headers(system, boot.release)
    for choice in boot.initramfs or [tuple(filter(None, [boot.auto_initramfs]))]:
        files = {path: system.path(system.name_of(path)) for path in choice}  # through any link
        sizes = {path: file.stat().st_size if file.is_file() else 0 for path, file in files.items()}
        if lost := [path for path in choice if not sizes[path]]:
            found, choice = finding(FAIL, "is missing"), (lost[0],)
        else:
            found = _judge_image(loader, boot, list(files.values()), early, wanted, allows_standby)
        largest = max(choice, key=sizes.__getitem__)
        fix = "" if found.level == OK or is_hopeless else fixes.rebuild_image(loader, boot, largest)
        yield found.about(f"{subject}: {','.join(map(system.name_of, choice))}", fix)


def _judge_image(
    loader: Loader,
    boot: Boot,
    files: list[Path],
    early: list[Volume],
    wanted: list[str],
    allows_standby: bool,
) -> Finding:
    system = loader.system
    if fault := loader.image_fault(files[0]):
        return finding(FAIL, fault)
    try:
        image = images.read(system, files)
    except CannotTell as error:
        return finding(FAIL if isinstance(error, Damaged) else UNKNOWN, f"cannot be read: {error}")
    faults = list(
        images.faults(system, image, boot.release, wanted, early, boot.arguments, allows_standby)
    )
    if faults:
        return min(faults, key=lambda fault: (-LEVELS.index(fault.level), not fault.in_standby))
    module, built = system.modules(boot.release).file("mystrium"), files[-1].stat().st_mtime
    if early and loader.has_file_times and module and built < module.stat().st_mtime:
        return finding(WARNING, "is older than the modules, so it has an earlier build")
    return finding(OK, "has the modules")


def _root_source(system: System, names: set[str]) -> str | None:
    """fstab may still name the partition from before it was encrypted."""
    for mount in (system.planned_mount("/"), system.present_mount("/")):
        if mount and mount.type != "overlay":
            below = roles.mappings_below(system, mount.source)
            if below is None or below & names:
                return mount.source
    return None


def _check_root_argument(loader: Loader, boot: Boot, roots: list[Volume]) -> Iterator[Finding]:
    system, given = loader.system, argument(boot.arguments, "root")
    names = {name for volume in roots for name in volume.names}
    known, fix = _root_source(system, names), loader.edit_arguments(boot)
    wanted = known or f"/dev/mapper/{roots[0].name}"
    below, device, root = roles.mappings_below(system, given), *map(system.device, (given, wanted))
    if not given:
        yield loader.without_root_argument(boot, wanted)
    elif below is None and given in (wanted, *(f"/dev/mapper/{volume.name}" for volume in roots)):
        return
    elif below is None and not given.startswith("/dev/mapper/"):
        yield finding(UNKNOWN, f"cannot find root={given}, which should be {wanted}", fix)
    elif not (below or set()) & names:
        yield finding(FAIL, f"root={given} does not lie in the volume: write root={wanted}", fix)
    elif known and device and root and device not in block.members(root):
        yield finding(FAIL, f"root={given} is not the root file system: write root={wanted}", fix)
