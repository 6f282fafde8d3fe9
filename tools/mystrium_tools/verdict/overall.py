# SPDX-License-Identifier: GPL-2.0-or-later
"""The whole check of a system, and its verdict."""

import codecs
from collections.abc import Iterator
from pathlib import Path

from .. import loaders
from ..base.errors import CannotTell
from ..base.findings import FAIL, NOTE, OK, UNKNOWN, Finding, finding, has
from ..host import CONVERSION_PLAN, crypttab
from ..host.system import System
from ..host.tree import read_bytes
from ..luks.info import PLAINTEXT
from . import boots, crypttab_lines, kernels, parameters, roles, standby
from .volumes import Survey, Volume


def examine(system: System, survey: Survey, thorough: bool) -> Iterator[Finding]:
    """Unless thorough, it reads no initramfs that no volume depends on."""
    loader, level = None, UNKNOWN if survey.ours else NOTE
    try:
        loader = loaders.find(system)
    except loaders.NotMounted as error:
        yield finding(level, str(error), system.sudo(f"mount {error.place}"))
    except CannotTell as error:
        yield finding(level, str(error))
    if any(volume.entry for volume in survey.ours):
        yield from _byte_order_marks(system, FAIL, [system.path(crypttab.PATH)])
    yield from _byte_order_marks(system, level, loader.settings() if loader else [])
    roles.assign(system, survey, loader.arguments if loader else "")
    if system.has(CONVERSION_PLAN):
        yield finding(NOTE, "the root is being converted, which goes on at the next boot")
    for volume in survey.ours:
        yield finding(OK, _describe(volume))
        yield from crypttab_lines.check(system, survey, volume)
        faults = *parameters.check(system, volume), *roles.check(system, survey, volume, loader)
        yield from (fault.about(f"{volume.name}:") for fault in faults)
    if loader:
        yield from boots.check_loader(loader, survey.ours, thorough)
    if system.running_release:
        if now := standby.notice(system):
            yield finding(NOTE, f"{', '.join(now.volumes)}: in standby now, as {now.reason}")
        yield from kernels.check_running(system)


def conclude(survey: Survey, findings: list[Finding]) -> tuple[int, str, list[Finding]]:
    """The exit status, the verdict, and all the findings."""
    if has(FAIL, findings):
        status, verdict = 1, "A disk will NOT open after the next reboot."
    elif has(UNKNOWN, findings):
        status, verdict = 2, "Cannot tell whether every disk will open."
    elif any(found.in_standby for found in findings):
        status, verdict = 0, "A disk will open only in standby, which is slower."
    elif absent := " ".join(survey.absent):
        status, verdict = 0, f"Every disk that is attached will open. Not attached: {absent}."
    elif survey.ours:
        status, verdict = 0, "Every disk will open."
    else:
        status, verdict = 0, "No volume in crypttab, and none that is open, needs these modules."
    if garbling := [found for volume in survey.ours for found in parameters.garbling(volume)]:
        verdict = "A disk does NOT read back what is written to it." + f" {verdict}" * bool(status)
    return 1 if garbling else status, verdict, list(dict.fromkeys(findings + garbling))


def _describe(volume: Volume) -> str:
    text = f"{volume.name}: {volume.algorithms[0]} on {volume.place}"
    if volume.header and volume.header.cipher_spec == PLAINTEXT:
        text += ", being decrypted"
    elif old := volume.header and volume.header.old_cipher_spec:
        text += f", being converted from {'plaintext' if old == PLAINTEXT else old}"
    return text + (", opened by the initramfs" if volume.is_early else "")


def _byte_order_marks(system: System, level: str, paths: list[Path]) -> Iterator[Finding]:
    for name in (system.name_of(p) for p in paths if read_bytes(p).startswith(codecs.BOM_UTF8)):
        text = f"{name} starts with a byte order mark, which the boot takes for part of a word"
        yield finding(level, text, system.sed(name, r"1s/^\xef\xbb\xbf//"))
