# SPDX-License-Identifier: GPL-2.0-or-later
"""Whether a kernel demands signed modules, and trusts the key that signed ours."""

import os
import re
from contextlib import suppress
from pathlib import Path

from ..base import programs
from ..base.errors import Failure
from ..base.findings import FAIL, UNKNOWN, Finding, finding
from ..host.modules import Modules
from ..host.system import System
from ..host.tree import read_bytes, read_text
from . import fixes

EFI = "sys/firmware/efi"


def enforcer(system: System, modules: Modules, arguments: str) -> str | None:
    """What makes this kernel insist on signatures."""

    def efi_flag(name: str) -> bool:  # four bytes of attributes come first
        variables = system.machine.glob(f"{EFI}/efivars/{name}-*")
        return any(read_bytes(variable)[4:5] == b"\1" for variable in variables)

    def now(name: str) -> str:
        return read_text(system.machine / name) if system.running_release else ""

    if modules.is_set("MODULES") and not modules.is_set("MODULE_SIG"):
        return None
    if modules.is_set("MODULE_SIG_FORCE|LOCK_DOWN_KERNEL_FORCE_(INTEGRITY|CONFIDENTIALITY)"):
        return "the kernel's configuration"
    heeds = not modules.is_set("MODULES") or modules.is_set(
        "LOCK_DOWN_IN_.*SECURE_BOOT|IMA_ARCH_POLICY"
    )
    if heeds and efi_flag("SecureBoot") and not efi_flag("MokSBStateRT"):
        return "Secure Boot"
    if re.search(r"(?<!\S)module\.sig_enforce(=[1yY])?(?!\S)", arguments) or "Y" in now(
        "sys/module/module/parameters/sig_enforce"
    ):
        return "module.sig_enforce"
    if re.search(
        r"(?<!\S)lockdown=[ic]|\[[ic]", f"{arguments} {now('sys/kernel/security/lockdown')}"
    ):
        return "lockdown"
    return None


def field(module: Path, name: str) -> str | None:
    with suppress(Failure):
        return programs.run("modinfo", "-F", name, module).replace("\n", "")
    return None


def fault(system: System, modules: Modules, module: Path, enforced: str) -> Finding | None:
    """Why the kernel may refuse this module, as a predicate."""
    release = modules.release
    rebuild = fixes.install_headers(system, release), fixes.build_modules(system, release, True)
    keys = ("/var/lib/shim-signed/mok/MOK.der", "/var/lib/dkms/mok.pub")
    key = next(filter(system.has, keys), keys[1])
    enrol = system.sudo(f"mokutil --import {key}  # confirm it at the next boot")
    if not (system.machine / EFI).is_dir():
        enrol = f"# without UEFI no key can be enrolled: lift {enforced}, or build {key} into Linux"
    if (serial := field(module, "sig_key")) is None:
        return finding(UNKNOWN, "cannot be read by modinfo", *rebuild)
    if not serial:
        return finding(FAIL, f"is not signed, which {enforced} demands", *rebuild, enrol)
    signer = field(module, "signer") or ""
    if _is_trusted(system, modules, serial, signer):
        return None
    if system.running_release and "asymmetri" in read_text(system.machine / "proc/keys"):
        return finding(FAIL, f"is signed by '{signer}', a key that is not enrolled", enrol)
    return finding(UNKNOWN, f"is signed by '{signer}', which may not be enrolled", enrol)


def _is_trusted(system: System, modules: Modules, serial: str, signer: str) -> bool:
    """All of DKMS's keys have one name, so in the firmware only the serial number counts."""
    own = next((path for path in modules.loadable.values() if path.startswith("kernel/")), None)
    if own and field(modules.path(own), "sig_key") == serial:
        return True
    patterns = ("mok-variables/MokListRT", "efivars/MokListRT-*", "efivars/db-*")
    lists = (path for pattern in patterns for path in system.machine.glob(f"{EFI}/{pattern}"))
    enrolled = b"".join(map(read_bytes, lists))
    if re.sub(r"[\s:]", "", serial).lower() in enrolled.hex():
        return True
    loaded = re.search(
        rf"asymmetri.* {re.escape(signer)}: ", read_text(system.machine / "proc/keys")
    )
    return os.fsencode(signer) not in enrolled and bool(loaded)
