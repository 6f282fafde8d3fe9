# SPDX-License-Identifier: GPL-2.0-or-later
"""Putting a plan and the converter in the images that boot, and telling whether they are there."""

from collections.abc import Iterator
from contextlib import suppress

from ... import builders
from ...base import MIB
from ...base.errors import CannotTell
from ...base.findings import FAIL, Finding, finding
from ...base.user import User
from ...ciphers import TARGETS
from ...host import CONVERSION_PLAN, crypttab
from ...host.crypttab import KeyFields
from ...host.initramfs import Initramfs
from ...keys import Unlocking
from ...loaders import Boot, Loader
from ...luks.metadata import Json
from ...verdict import images
from ...verdict.volumes import Volume
from . import hibernation, rebuild
from . import plan as plans
from .plan import Plan
from .rollback import Rollback

SPARE = 56 * MIB  # on the boot partition, for the header's backups


def faults(plan: Plan, tokens: list[Json], boot: Boot, image: Initramfs) -> Iterator[Finding]:
    root, builder = Volume(plan.mapping, None, is_root=True), builders.find(boot.system)
    wanted = "dm_crypt", "dm_snapshot", "loop", *TARGETS[plan.options.to].modules[:1]
    found = images.faults(boot.system, image, boot.release, wanted, [root])
    yield from (fault for fault in found if fault.level == FAIL)
    has_programs = all(map(image.has_program, ("askpass", "mystrium-convert-root")))
    has_plan = image.contents.get(CONVERSION_PLAN) == plans.PATH.read_bytes()
    if not (builder.starts_converter(image) and has_programs and has_plan):
        yield finding(FAIL, "lacks part of the converter", "Install Mystrium's tools again.")
    names = (entry.name for entry in crypttab.parse(image.text("cryptroot/crypttab")))
    if builder.copies_crypttab and not plan.was_plain and plan.mapping not in names:
        yield finding(FAIL, f"lacks the crypttab line of {plan.mapping}", "sudo mystrium check")
    entry = crypttab.entry_for(plan.mapping, KeyFields.parse(plan.key_fields))
    yield from rebuild.key_faults(boot, image, Unlocking(entry, tokens))


def is_armed(plan: Plan, loader: Loader) -> bool:
    """A power cut may have left the plan without the images."""
    with suppress(CannotTell):
        return not any(
            any(faults(plan, [], boot, images.read(loader.system, choice)))
            for boot in loader.coming_boots
            for choice in boot.initramfs
        )
    return False


def arm(plan: Plan, tokens: list[Json], loader: Loader, user: User, undo: Rollback) -> None:
    def judge(boot: Boot, image: Initramfs) -> Iterator[Finding]:
        undo.stop_if_interrupted()
        return faults(plan, tokens, boot, image)

    undo.keep(hibernation.WHILE_ARMED)
    hibernation.forbid()
    undo.keep(plans.PATH)
    plan.save()
    targets = map(rebuild.targets, loader.coming_boots)
    undo.keep(*dict.fromkeys(path for paths in targets for path in paths))
    undo.stop_if_interrupted()
    rebuild.all_images(loader, user, judge, SPARE)
    undo.stop_if_interrupted()
