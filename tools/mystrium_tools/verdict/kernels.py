# SPDX-License-Identifier: GPL-2.0-or-later
"""Whether a kernel has the modules, and will load them."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from .. import ciphers
from ..base.findings import FAIL, NOTE, OK, WARNING, Finding, finding
from ..host import compression, dpkg, drivers, kernel_image
from ..host.modules import Modules
from ..host.system import System
from ..host.tree import read_text
from ..loaders import Boot
from . import fixes, signatures


def check(system: System, boot: Boot, wanted: list[str], rebuild: str) -> Finding:
    """Only the first module that will not load is reported: the same commands fix them all."""
    modules, signer = system.modules(boot.release), None
    enforcer = signatures.enforcer(system, modules, boot.arguments)
    for module in (module for module in wanted if module not in modules.built_in):
        subject = f"Linux {boot.release}: {module}"
        if not (file := modules.file(module)):
            return _not_built(system, modules, module, rebuild).about(subject)
        with file.open("rb") as content:
            if why := will_not_unpack(system, modules, file.name, content.read(8)):
                build = fixes.build_modules(system, boot.release, again=True)
                return finding(FAIL, f"{subject} {why}", build, rebuild)
        if enforcer and (fault := signatures.fault(system, modules, file, enforcer)):
            return fault.about(subject, rebuild)
        signer = enforcer and signatures.field(file, "signer")
    signed = f", signed by '{signer}'" if signer else ""
    return finding(OK, f"Linux {boot.release} has {' '.join(wanted)}{signed}")


def check_future_headers(system: System, release: str) -> Iterator[Finding]:
    missing = fixes.missing_header_metapackages(system, release)
    is_built_in = "mystrium" in system.modules(release).built_in
    if missing and not is_built_in and not fixes.without_headers(system, release):
        text = "the next kernel will come without headers, and so without the modules"
        yield finding(WARNING, text, system.sudo(f"apt install {' '.join(missing)}"))


def will_not_unpack(system: System, modules: Modules, name: str, head: bytes) -> str | None:
    """From version 31 on, kmod leaves a compressed module to a kernel that can unpack it."""
    if not (name.endswith(".xz") and compression.kernel_refuses(head)):
        return None
    kmod = re.match(r"(\d+)", dpkg.installed(system).get("kmod", {}).get("Version", ""))
    if modules.is_set("MODULE_DECOMPRESS") and modules.is_set("MODULE_COMPRESS_XZ"):
        return None if kmod and int(kmod[1]) < 31 else "is xz with a checksum that Linux refuses"
    return None


def _not_built(system: System, modules: Modules, module: str, rebuild: str) -> Finding:
    """Building does not help a kernel that is too old or has no headers, or a module left out."""
    release, switch = modules.release, ciphers.switch_of(module)
    if module not in modules.loadable and any(modules.path().glob(f"[!kb]*/**/{module}.ko*")):
        depmod = system.sudo(f"depmod {shlex.quote(release)}")
        return finding(FAIL, "is not in modules.dep", depmod, rebuild)
    if re.match(r"[0-5]\.|6\.0\.", release):
        fix = "# install a later kernel, and once that has booted, remove this one"
        return finding(FAIL, "is not built, and needs Linux 6.1 or later", fix)
    if any(f"{switch}=n" in read_text(f) for f in system.root.glob("usr/src/mystrium-*/left-out")):
        allow = system.sed("/etc/mystrium.conf", f"/{switch}/Id")
        install = system.sudo("dpkg-reconfigure mystrium-dkms  # without the package: make install")
        return finding(FAIL, f"is left out by {switch}=n", allow, install)
    if way_out := fixes.without_headers(system, release):
        return finding(FAIL, "is not built, and apt has no headers for it", *way_out)
    build = fixes.install_headers(system, release), fixes.build_modules(system, release)
    return finding(FAIL, "is not built", *build, rebuild)


def torn_file(system: System, boot: Boot) -> Path | None:
    """A copy that a power cut has stopped. Half a kernel still tells its release."""
    original = system.path(f"/boot/vmlinuz-{boot.release}")
    if original.is_file() and boot.kernel.stat().st_size < original.stat().st_size:
        with original.open("rb") as whole, boot.kernel.open("rb") as copy:
            if whole.read(4096) == copy.read(4096):
                return boot.kernel
    is_torn = boot.device_tree and kernel_image.is_torn_device_tree(boot.device_tree)
    return boot.device_tree if is_torn else None


def check_running(system: System) -> Iterator[Finding]:
    proc, subject = system.machine / "proc", f"running Linux {system.running_release}"
    driver = next((driver.name for driver in drivers.of({"mystrium"}, system.machine)), None)
    simd = re.search(r"\b(sse2|neon|asimd)\b", read_text(proc / "cpuinfo"))
    if not driver:
        yield finding(OK, f"{subject}: mystrium is not loaded, so no driver is in use")
    elif driver in ("mystrium-generic", "mystrium-armv6") and simd:
        yield finding(
            WARNING,
            f"{subject}: the driver is {driver}, though the CPU has {simd[0]}",
            "# SIMD takes a kernel with CONFIG_X86_64 or CONFIG_KERNEL_MODE_NEON; on one, run",
            fixes.build_modules(system, system.running_release, again=True),
        )
    else:
        yield finding(OK, f"{subject}: the driver is {driver}")
    if (limit := read_text(proc / "sys/crypto/af_alg_restrict").strip()) not in ("", "0"):
        yield finding(
            NOTE,
            f"crypto.af_alg_restrict={limit} blocks AF_ALG for these ciphers; disks still open",
            "sudo sysctl crypto.af_alg_restrict=0  # for kcapi-enc and the like, and all users",
        )
