# SPDX-License-Identifier: GPL-2.0-or-later
"""Getting newly built modules into a kernel's initramfs images."""

import shlex
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from .. import builders
from ..base import plugins, programs
from ..base.errors import CannotTell, Failure, explain
from ..base.findings import FAIL, UNKNOWN, Finding, finding
from ..builders import Builder
from ..ciphers import ESSENTIAL_MODULES
from ..host.compression import Damaged
from ..host.system import System
from ..loaders import Loader
from ..verdict import images

CHECK = "sudo mystrium check  # before you reboot"


def rebuild(system: System, release: str) -> Iterator[Finding]:
    """A builder may succeed and do nothing, so this also goes by the images."""
    found = _images(system, release)
    before = {image: _identity(image) for image in found}
    for image, builder in found.items():
        try:
            if _identity(image) == before[image]:  # one run of mkinitcpio makes them all
                yield from _rebuild(builder, release, image)
            if _identity(image) == before[image]:
                raise Failure("the builder did not replace it")
        except (Failure, OSError) as error:
            fault = finding(FAIL, f"was not rebuilt in full: {explain(error)}")
            yield _warning(builder, release, image, fault)


def verify(system: System, release: str) -> Iterator[Finding]:
    module = system.modules(release).file("mystrium")
    for path, builder in _images(system, release).items():
        try:
            image = images.read(system, [path])
            fault = next(images.faults(system, image, release, ESSENTIAL_MODULES), None)
        except CannotTell as error:  # as for a unified kernel image
            level = FAIL if isinstance(error, Damaged) else UNKNOWN
            fault = finding(level, f"cannot be read: {error}")
        if not fault and module and path.stat().st_mtime < module.stat().st_mtime:
            fault = finding(FAIL, "still has the modules of an earlier installation")
        if fault:
            yield _warning(builder, release, path, fault)


def _images(system: System, release: str) -> dict[Path, Builder]:
    """A kernel that is being installed has none yet, and its own hooks will make one."""
    found = reversed(builders.candidates(system))
    return {image: b for b in found for image in b.images(release) if image.exists()}


def _identity(image: Path) -> tuple[int, int]:
    return image.stat().st_ino, image.stat().st_mtime_ns


def _upset_loader(system: System, release: str) -> type[Loader] | None:
    kinds = plugins.kinds(Loader)
    return next((kind for kind in kinds if kind.is_upset_by_update(system, release)), None)


def _rebuild(builder: Builder, release: str, image: Path) -> Iterator[Finding]:
    try:
        if not (loader := _upset_loader(builder.system, release)):
            command = builder.update(release, str(image))
            if programs.run_visibly(*command) and not builder.fails_for_other_kernels:
                raise Failure(f"{command[0]} failed")
            return
    except CannotTell as error:
        loader = Loader
        yield finding(UNKNOWN, f"{error}, so what the loader reads was not rebuilt", CHECK)
    if not builder.updates_are_off():
        builders.build_without_hooks(builder, release, image)
        loader.note_image(builder.system, image, release)


def _warning(builder: Builder, release: str, image: Path, fault: Finding) -> Finding:
    steps = [builder.build(release, f"{image}.new"), ["mv", f"{image}.new", str(image)]]
    with suppress(CannotTell):
        if not _upset_loader(builder.system, release):
            steps = [builder.update(release, str(image), force=True)]
    if not shutil.which(steps[0][0], path=programs.search_path()):
        return finding(UNKNOWN, f"{image} {fault.text}, and no builder that we know makes it")
    fix = builder.system.sudo(*map(shlex.join, steps))
    return fault.about(str(image), f"# {builder.advice}. Then:", fix, CHECK)
