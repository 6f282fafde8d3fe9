# SPDX-License-Identifier: GPL-2.0-or-later
"""Getting newly built modules into a kernel's initramfs images."""

import shlex
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from .. import builders, loaders
from ..base import files, programs
from ..base.errors import CannotTell, Failure, explain
from ..base.findings import FAIL, UNKNOWN, Finding, finding
from ..builders import Builder
from ..ciphers import ESSENTIAL_MODULES
from ..host.compression import Damaged
from ..host.system import System
from ..loaders import Loader
from ..verdict import images


def rebuild(system: System, release: str) -> Iterator[Finding]:
    """A builder's exit status proves nothing, so this goes by the images."""
    found, loader = _images(system, release), None
    before = {image: _identity(image) for image in found}
    with suppress(CannotTell):
        loader = loaders.find(system)
    for image, builder in found.items():
        try:
            if _identity(image) == before[image]:  # one run of mkinitcpio makes them all
                _rebuild(builder, loader, release, image)
        except (Failure, OSError) as error:
            yield _warning(builder, release, image, finding(FAIL, f"failed: {explain(error)}"))
        if _identity(image) == before[image]:
            yield _warning(builder, release, image, finding(FAIL, "was not rebuilt"))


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


def _rebuild(builder: Builder, loader: Loader | None, release: str, image: Path) -> None:
    # With a loader that cannot be told, a hook may pair the image with another kernel.
    is_risky = loader.is_upset_by_update(release) if loader else builder.system.has("/boot/uInitrd")
    if not is_risky:
        programs.run_visibly(*builder.update(release, str(image)))
    elif not builder.updates_are_off():
        with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
            programs.run(*builder.build(release, f"{folder}/image"))
            files.replace(image, Path(folder, "image").read_bytes())
        if loader:
            loader.note_image(image, release)


def _warning(builder: Builder, release: str, image: Path, fault: Finding) -> Finding:
    command = builder.update(release, str(image), force=True)
    if not shutil.which(command[0], path=programs.search_path()):
        return finding(UNKNOWN, f"{image} {fault.text}, and no builder that we know makes it")
    fixes = f"# {builder.advice}. Then:", f"sudo {shlex.join(command)}", "sudo mystrium check"
    return fault.about(str(image), *fixes)
