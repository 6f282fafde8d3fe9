# SPDX-License-Identifier: GPL-2.0-or-later
"""Rebuilding the initramfs images that boot.

The builder's usual update would have a Raspberry Pi's hook overwrite its only image, which a power
cut can leave in half. So we build each image aside, look into it, and rename it into place.
"""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from ... import builders, keys
from ...base import MIB, files, programs
from ...base.errors import Failure
from ...base.findings import Finding
from ...base.user import User
from ...host import kernel_image
from ...host.initramfs import Initramfs
from ...keys import Unlocking
from ...loaders import Boot, Loader
from ...verdict import images

WITHOUT_CONVERTER = "MYSTRIUM_CONVERT_DONE"  # tells our hook, while the plan is still there

Judge = Callable[[Boot, Initramfs], Iterable[Finding]]


def targets(boot: Boot) -> dict[Path, bool]:
    """Each with whether the loader reads it. Of several files that are loaded together, the others
    may be microcode or the user's."""
    packaged = builders.find(boot.system).images(boot.release)[0]
    loaded = (
        max(choice, key=lambda path: path.stat().st_size if path.exists() else 0)
        for choice in boot.initramfs
    )
    return {packaged.resolve(): False} | {path.resolve(): True for path in loaded}


def key_faults(boot: Boot, image: Initramfs, volume: Unlocking) -> Iterator[Finding]:
    """For a key that the volume does not have, the advice to add one is no fault."""
    arguments = images.all_arguments(image, boot.arguments)
    for source in keys.by_name(boot.system).values():
        found = source.image_faults(volume, image, arguments)
        yield from (fault for fault in found if source.enrolled(volume) or not fault.fixes)


def check_room(folder: Path, size: int) -> None:
    if (lacking := size - shutil.disk_usage(folder).free) > 0:
        raise Failure(f"{folder} needs {lacking // MIB + 1} MiB more room")


def all_images(loader: Loader, user: User, judge: Judge, spare: int = 0) -> None:
    """Nothing is replaced unless all are sound, and leave this much room in the loader's folder."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        drafts = [(Path(folder, boot.release), boot) for boot in loader.coming_boots]
        for draft, boot in drafts:
            if not draft.exists():
                user.say(f"Building the initramfs of Linux {boot.release}.")
                programs.run(*builders.find(loader.system).build(boot.release, str(draft)))
            for fault in judge(boot, images.read(loader.system, [draft])):
                text = f"the old initramfs stays, since the new one {fault.text}"
                raise Failure("\n".join((text, *fault.fixes)))
            for target in targets(boot):
                check_room(target.parent, draft.stat().st_size)
        check_room(loader.folder, sum(draft.stat().st_size for draft, _ in drafts) + spare)
        os.sync()
        for draft, boot in drafts:
            if kernel_image.release(boot.kernel, loader.system.root) != boot.release:
                raise Failure(f"another program has replaced {boot.kernel} meanwhile: try again")
            for target, is_loaded in targets(boot).items():
                files.replace(
                    target, (loader.as_loaded if is_loaded else Path.read_bytes)(draft), 0o600
                )


def other_image(loader: Loader, release: str) -> None:
    """Of a kernel that does not boot. No hook may put it in the place of one that does."""
    builder = builders.find(system := loader.system)
    if loader.is_upset_by_update(system, release):
        builders.build_without_hooks(builder, release, image := builder.images(release)[0])
        loader.note_image(system, image, release)
    else:
        programs.run(*builder.update(release, ""))
