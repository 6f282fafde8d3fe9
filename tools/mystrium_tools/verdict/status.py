# SPDX-License-Identifier: GPL-2.0-or-later
"""Every volume, whatever its cipher, and every unfinished conversion."""

import shlex
from contextlib import suppress
from dataclasses import dataclass, field

from .. import ciphers
from ..base.errors import Failure, explain
from ..base.findings import UNKNOWN
from ..host import block, drivers
from ..host.block import Device
from ..host.system import System
from ..luks import free_space, info, stamp
from ..luks import header as headers
from ..luks.disk import Disk
from ..luks.info import HeaderInfo
from .standby import Notice, notice
from .volumes import Volume, survey

Row = dict[str, str | int | None]


@dataclass
class Status:
    volumes: list[Row] = field(default_factory=list)
    jobs: list[Row] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)
    standby: Notice | None = None


def of(system: System) -> Status:
    found = survey(system)
    status = Status(unknown=[f.text for f in found.findings if f.level == UNKNOWN])
    status.standby = notice(system)
    for volume in found.volumes:
        if volume.device and not volume.entry:
            with suppress(Failure, OSError):  # its mapping tells the cipher
                volume.header = info.read(volume.device)
    listed = {volume.device for volume in found.volumes}
    for device in block.readable(system.machine):
        if device.attribute("dm/uuid").startswith("CRYPT-"):  # unwritten sectors fail their tags
            continue
        try:
            found.volumes += _unlisted(device, device.path in listed, status)
        except (Failure, OSError) as error:
            status.unknown.append(f"cannot read {device}: {explain(error)}")
    for volume in found.volumes:
        status.volumes.append(_row(system, volume))
        if volume.header and volume.header.is_unfinished:
            status.jobs.append(_job(volume.place, volume.header))
        elif volume.header and free_space.skipped(volume.header.metadata):
            status.jobs.append(_clearing(system, volume.place, volume.header))
    return status


def _unlisted(device: Device, is_listed: bool, status: Status) -> list[Volume]:
    with Disk(device.path) as disk:
        if found := stamp.find(disk):
            resume = _resume(str(device), ciphers.NONE.spec if found.kind == "volume" else None)
            if found.kind != "volume":  # a decryption's last stamp is like an encryption's first
                resume += "  # with the --to of the first run, if that had one"
            status.jobs.append(job(str(device), "stamped", resume))
            return [] if is_listed else [Volume("", device.path)]
        if is_listed or not (headers.is_luks1(disk) or headers.is_luks2(disk)):
            return []
    header = info.read(device.path)
    return [Volume("", device.path, header.algorithms, header=header)]


def _row(system: System, volume: Volume) -> Row:
    header, mapping, driver = volume.header, volume.mapping, None
    spec = header.cipher_spec if header else next(iter(volume.algorithms), None)
    if mapping and mapping.is_in_standby:
        driver = "standby"
    elif mapping and spec:
        used = (d.name for d in drivers.of(ciphers.kernel_names(spec), system.machine) if d.users)
        driver = ", ".join(used) or None
    sector_size = header.sector_size if header else mapping.sector_size if mapping else None
    row: Row = {"name": volume.name or None, "device": volume.place, "cipher": spec}
    return row | {"sector_size": sector_size, "is_open": bool(mapping), "driver": driver}


def job(device: str, state: str, resume: str, to: str | None = None) -> Row:
    return {
        "device": device,
        "state": state,
        "from": None,
        "to": to,
        "percent": None,
        "next": resume,
    }


def _job(device: str, header: HeaderInfo) -> Row:
    state = "moving" if header.old_cipher_spec else "finishing"
    row = job(device, state, _resume(device, header.cipher_spec), header.cipher_spec)
    return row | {"from": header.old_cipher_spec, "percent": header.percent}


def _clearing(system: System, device: str, header: HeaderInfo) -> Row:
    size = free_space.skipped(header.metadata).size
    left = free_space.Progress.load(header.metadata, system.path(free_space.FOLDER)).left.size
    resume = f"keep it mounted; or, to do it now: sudo mystrium clear {shlex.quote(device)}"
    row = job(device, "clearing", resume, header.cipher_spec)
    return row | {"percent": min(99, 100 * (size - left) // size)}


def _resume(device: str, spec: str | None) -> str:
    if spec and not ciphers.name_of(spec):
        return f"sudo cryptsetup reencrypt --resume-only {shlex.quote(device)}"
    target = f"--to {ciphers.name_of(spec)} " if spec and spec != ciphers.MYSTRIUM.spec else ""
    return f"sudo mystrium convert {target}{shlex.quote(device)}"
