# SPDX-License-Identifier: GPL-2.0-only
"""Whether a kernel demands signed modules, and trusts the key that signed ours."""

import os
import re
from pathlib import Path

from ..system.modules import Tree
from ..system.tree import read_bytes, read_text
from .report import FAIL, UNKNOWN
from .system import System, output

EFI = "sys/firmware/efi"


def enforcer(system: System, tree: Tree, arguments: str) -> str | None:
    """What makes this kernel insist on signatures."""

    def efi_flag(name: str) -> bool:  # four bytes of attributes come first
        variables = system.machine.glob(f"{EFI}/efivars/{name}-*")
        return any(read_bytes(variable)[4:5] == b"\1" for variable in variables)

    def now(name: str) -> str:
        return read_text(system.machine / name) if system.running else ""

    if tree.is_set("MODULES") and not tree.is_set("MODULE_SIG"):
        return None
    if tree.is_set("MODULE_SIG_FORCE|LOCK_DOWN_KERNEL_FORCE_(INTEGRITY|CONFIDENTIALITY)"):
        return "the kernel's configuration"
    heeds = not tree.is_set("MODULES") or tree.is_set("LOCK_DOWN_IN_.*SECURE_BOOT|IMA_ARCH_POLICY")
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
    text = output("modinfo", "-F", name, module)
    return None if text is None else "".join(text.split("\n"))


def fault(system: System, tree: Tree, module: Path, enforced: str) -> tuple[str, ...] | None:
    """The level, the text and the fixes, if the kernel may refuse this module."""
    rebuild = system.headers(tree.release), system.build(tree.release, again=True)
    keys = ("/var/lib/shim-signed/mok/MOK.der", "/var/lib/dkms/mok.pub")
    key = next(filter(system.has, keys), keys[1])
    enrol = system.sudo(f"mokutil --import {key}  # confirm it at the next boot")
    if not (system.machine / EFI).is_dir():
        enrol = f"# without UEFI no key can be enrolled: lift {enforced}, or build {key} into Linux"
    if (serial := field(module, "sig_key")) is None:
        return UNKNOWN, "cannot be read by modinfo", *rebuild
    if not serial:
        return FAIL, f"is not signed, which {enforced} demands", *rebuild, enrol
    signer = field(module, "signer") or ""
    if _is_trusted(system, tree, serial, signer):
        return None
    if system.running and "asymmetri" in read_text(system.machine / "proc/keys"):
        return FAIL, f"is signed by '{signer}', a key that is not enrolled", enrol
    return UNKNOWN, f"is signed by '{signer}', which may not be enrolled", enrol


def _is_trusted(system: System, tree: Tree, serial: str, signer: str) -> bool:
    """All of DKMS's keys have one name, so in the firmware only the serial number counts."""
    own = next((path for path in tree.loadable.values() if path.startswith("kernel/")), None)
    if own and field(tree.path(own), "sig_key") == serial:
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
