# SPDX-License-Identifier: GPL-2.0-only
"""Having libcryptsetup move the data of a header that is in reencryption.

It would not take an open LUKS1 mapping, nor one that it was killed in the middle of. So while a
volume is open, the user's mapping is a mere pointer to one of ours, which can be replaced:

    the user's -> ours -> libcryptsetup's overlay -> its hotzone -> an alias -> the device

The alias is there because libcryptsetup insists on a device that nothing else has claimed.
"""

from collections.abc import Callable
from pathlib import Path

from ..system.block import Device
from . import Refusal, devices, header, library
from .library import ParamsReencrypt, Reencryption, Volume

GoOn = Callable[[int, int], bool]


def closed(device: Device, passphrase: bytes, go_on: GoOn) -> None:
    if _recover(device.path, None, passphrase):
        _run(device.path, None, passphrase, go_on)


def opened(device: Device, top: Device, passphrase: bytes, go_on: GoOn) -> None:
    """Afterwards the user's mapping is an ordinary one again, even if go_on said stop."""
    unfinished = _release_hotzone(device, top, passphrase)
    with Volume(device.path).load() as volume:
        flags = volume.active_flags(top.mapping) & ~library.ACTIVATE_KEYRING_KEY
    if unfinished:
        alias, ours = _open_another(device, passphrase, flags)
        devices.replace_table(top, devices.whole(ours))
        devices.sweep(device)
        _run(device.path, alias.path, passphrase, go_on, ours.mapping)
    alias, ours = _open_another(device, passphrase, flags)
    table = devices.run("dmsetup", "table", "--showkeys", ours.mapping)
    aliased, direct = (f" {end.attribute('dev')} " for end in (alias, device))
    devices.replace_table(top, table.replace(aliased, direct))
    devices.sweep(device)


def _open_another(device: Device, passphrase: bytes, flags: int) -> tuple[Device, Device]:
    alias = devices.create(devices.whole(device))
    with Volume(device.path, alias.path).load() as volume:
        volume.keep_keys_in_tables()
        volume.activate(name := devices.new_name(), passphrase, flags | library.ACTIVATE_PRIVATE)
    return alias, devices.mapping(name)


def _release_hotzone(device: Device, top: Device, passphrase: bytes) -> bool:
    """Let through the requests that a killed run has held back. Is there more data to move?

    They are already under the new key, so the step that it was about to take must come first.
    """
    stack = [layer for layer in top.stack() if devices.is_temporary(layer)]
    with devices.temporary(devices.whole(device)) as alias:
        unfinished = _recover(device.path, alias.path, passphrase)
        for overlay in (layer for layer in stack if layer.mapping.endswith("-overlay")):
            if unfinished and (step := _lead_of(overlay, device)):
                _run(device.path, alias.path, passphrase, _one_step(), step=step)
                if _lead_of(overlay, device):
                    raise Refusal(
                        "cannot catch up with the open volume: reboot, and run this again"
                    )
                unfinished = _recover(device.path, alias.path, passphrase)
    for layer in (*reversed(stack), top):
        if layer.attribute("dm/suspended") == "1":
            devices.run("dmsetup", "clear", layer.mapping)  # a table for a step that never began
            devices.run("dmsetup", "resume", layer.mapping)
    return unfinished


def _lead_of(overlay: Device, device: Device) -> int:
    """How many more bytes the overlay takes to be under the new key than the header does."""
    metadata = header.read(device.path)
    if "requirements" not in metadata["config"]:
        return 0
    final = header.segment(metadata, "backup-final")["encryption"]
    rows = [line.split() for line in devices.run("dmsetup", "table", overlay.mapping).splitlines()]
    mapped = sum(int(row[1]) * 512 for row in rows if row[3] == final)
    segments = header.data_segments(metadata)
    return mapped - sum(int(s["size"]) for s in segments if s.get("encryption") == final)


def _one_step() -> GoOn:
    answers = iter([True])  # it also asks before the first
    return lambda done, size: next(answers, False)


def _recover(path: Path, data: Path | None, passphrase: bytes) -> bool:
    """Redo a step that was cut short. Is there more data to move?"""
    with Volume(path, data).load() as volume:
        if volume.reencryption() is Reencryption.CRASH:
            volume.reencrypt_init(ParamsReencrypt(flags=library.RECOVERY), passphrase)
        return volume.load().reencryption() is not Reencryption.NONE


def _run(
    path: Path,
    data: Path | None,
    passphrase: bytes,
    go_on: GoOn,
    mapping: str | None = None,
    step: int = 0,
) -> None:
    with Volume(path, data).load() as volume:
        volume.keep_keys_in_tables()
        parameters = ParamsReencrypt(max_hotzone_size=step // 512, flags=library.RESUME_ONLY)
        volume.reencrypt_init(parameters, passphrase, mapping=mapping)
        volume.reencrypt_run(go_on)
