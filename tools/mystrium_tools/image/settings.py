# SPDX-License-Identifier: GPL-2.0-or-later
"""The files of an image that say where its root is, and what its first boot is to do."""

import re
from collections.abc import Iterator

from .. import builders, keys, loaders
from ..base.errors import Failure
from ..base.findings import Finding
from ..base.user import User
from ..convert import enrolment
from ..convert.request import ConvertOptions
from ..convert.root import arming, prepare, rebuild, tables
from ..convert.root import plan as plans
from ..convert.root.plan import Plan
from ..host import CONVERSION_PLAN, crypttab, dpkg
from ..host.initramfs import Initramfs
from ..host.system import System
from ..host.tree import edit, shell_settings
from ..keys import Unlocking
from ..loaders import Boot
from ..loaders.loader import packaged_kernels
from ..luks.metadata import Json
from .guest import FIRMWARE
from .parts import Parts

MAPPING, ROOT = "root", "/dev/mapper/root"
# The stock scripts that grow the root and change the disk ID, and that die on a mapping
STOCK_FIRST_BOOT = re.compile(r"[ \t]+(resize|init=\S*/(firstboot|init_resize\.sh))(?!\S)")
WITHOUT_MODULES = """\
WARNING: Linux {} has no headers, and so no module. A board that starts it opens the root in
standby, and KEEPS THE IMAGE'S VOLUME KEY. For a Pi 4 or 5, use a 64-bit image."""
LAYOUT = """\
The boot reads the passphrase with the image's keyboard layout, "{}", until that is changed."""


def check(system: System) -> None:
    has_tables = all(map(system.planned_mount, ("/", FIRMWARE)))
    if not has_tables or not system.has(f"{FIRMWARE}/cmdline.txt"):
        raise Failure("the image lacks cmdline.txt, or its lines of fstab: use Raspberry Pi OS")
    if "initramfs-tools" not in dpkg.installed(system):
        raise Failure("the image lacks initramfs-tools: boot it, and use mystrium convert --root")


def for_any_board(system: System) -> None:
    """Left alone, the builder would take the drivers of this PC's disk, and its swap."""
    lines = "# From mystrium image.", "MODULES=most", "RESUME=none"
    builders.find(system).add_settings("/etc/initramfs-tools/conf.d/zz-mystrium-image", *lines)


def for_first_boot(
    system: System, parts: Parts, volume: Unlocking, options: ConvertOptions, allows_discards: bool
) -> None:
    fields = enrolment.fields(system, volume, prepare.new_fields(system, allows_discards))
    volume = Unlocking(crypttab.entry_for(MAPPING, fields), volume.tokens)
    plan = Plan(
        device=f"UUID={options.uuid}",
        mapping=MAPPING,
        was_plain=False,
        opens_unasked=keys.opens_unasked(system, volume),
        boot_device=f"UUID={parts.boot_tags['UUID']}",
        boot_type="vfat",
        boot_folder=FIRMWARE,
        options=options,
        swap_uuids=[],
        key_fields=str(fields),
        needs_network=keys.need_network(system, volume),
        image_disk_id=parts.disk_id,
    )
    plan.save(system.path(CONVERSION_PLAN))

    def with_sources(text: str) -> str:
        text = tables.fstab_with_source(text, FIRMWARE, plan.boot_device)
        return tables.fstab_with_option(
            tables.fstab_with_source(text, "/", ROOT), "x-systemd.growfs"
        )

    line = MAPPING, plan.device, plan.key_fields
    edit(system.path(crypttab.PATH), lambda text: tables.crypttab_with(text, *line))
    edit(system.path("/etc/fstab"), with_sources)
    edit(system.path(f"{FIRMWARE}/cmdline.txt"), lambda text: STOCK_FIRST_BOOT.sub("", text))


def warnings(system: System) -> list[str]:
    layout = shell_settings(system.path("/etc/default/keyboard")).get("XKBLAYOUT", "us")
    return [LAYOUT.format(layout), *map(WITHOUT_MODULES.format, _without_modules(system))]


def _without_modules(system: System) -> list[str]:
    releases = (path.name.partition("-")[2] for path in packaged_kernels(system))
    return [release for release in releases if not system.modules(release).has("mystrium")]


def arm(tokens: list[Json], user: User) -> None:
    """This runs inside the image, where no board is known, and so serves each."""
    plan, system = plans.load(), System()
    loaders.find(system).set_root(ROOT)
    loader = loaders.find(system)
    bare = _without_modules(system)
    if all(boot.release in bare for boot in loader.boots):
        raise Failure("the image has the headers of none of its kernels, so no module was built")

    def judge(boot: Boot, image: Initramfs) -> Iterator[Finding]:
        if not boot.initramfs:
            raise Failure(
                f"the image loads no initramfs for {boot.kernel.name}: see its config.txt"
            )
        yield from () if boot.release in bare else arming.faults(plan, tokens, boot, image)

    rebuild.all_images(loader, user, judge)
