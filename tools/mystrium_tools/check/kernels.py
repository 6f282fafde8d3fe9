# SPDX-License-Identifier: GPL-2.0-only
"""Whether a kernel has the modules, and will load them."""

import re
import shlex
from pathlib import Path

from ..system import compression
from ..system.loaders import Boot
from ..system.modules import Tree
from ..system.tree import read_text
from . import signatures
from .report import FAIL, NOTE, OK, WARNING, Report
from .system import System


def check(
    system: System, tree: Tree, wanted: list[str], arguments: str, repack: str, report: Report
) -> None:
    """Only the first module that will not load is reported: the same commands fix them all."""
    enforced, signer = signatures.enforcer(system, tree, arguments), None
    for module in (module for module in wanted if module not in tree.built_in):
        subject = f"Linux {tree.release}: {module}"
        if not (file := tree.file(module)):
            return _not_built(system, tree, module, repack, report)
        with file.open("rb") as content:
            if why := will_not_unpack(system, tree, file.name, content.read(8)):
                fixes = system.build(tree.release, again=True), repack
                return report.add(FAIL, f"{subject} {why}", *fixes)
        if enforced and (fault := signatures.fault(system, tree, file, enforced)):
            return report.add(fault[0], f"{subject} {fault[1]}", *fault[2:], repack)
        signer = enforced and signatures.field(file, "signer")
    signed = f", signed by '{signer}'" if signer else ""
    return report.add(OK, f"Linux {tree.release} has {' '.join(wanted)}{signed}")


def will_not_unpack(system: System, tree: Tree, name: str, head: bytes) -> str | None:
    """From version 31 on, kmod leaves a compressed module to a kernel that can unpack it."""
    if not (name.endswith(".xz") and compression.kernel_refuses(head)):
        return None
    packages = read_text(system.path("/var/lib/dpkg/status"))
    kmod = re.search(r"(?m)^Package: kmod\n(?:.+\n)*?Version: (\d+)", packages)
    if tree.is_set("MODULE_DECOMPRESS") and tree.is_set("MODULE_COMPRESS_XZ"):
        return None if kmod and int(kmod[1]) < 31 else "is xz with a checksum that Linux refuses"
    return None


def _not_built(system: System, tree: Tree, module: str, repack: str, report: Report) -> None:
    """Building does not help a kernel that is too old or has no headers, or a module left out."""
    subject, release = f"Linux {tree.release}: {module}", tree.release
    switch = f"CONFIG_CRYPTO_{module.partition('_')[0].upper()}"
    if module not in tree.loadable and any(tree.path().glob(f"[!kb]*/**/{module}.ko*")):
        depmod = system.sudo(f"depmod {shlex.quote(release)}")
        report.add(FAIL, f"{subject} is not in modules.dep", depmod, repack)
    elif re.match(r"[0-5]\.|6\.0\.", release):
        fix = "# install a later kernel, and once that has booted, remove this one"
        report.add(FAIL, f"{subject} is not built, and needs Linux 6.1 or later", fix)
    elif any(
        f"{switch}=n" in read_text(f) for f in system.root.glob("usr/src/mystrium-*/left-out")
    ):
        report.add(
            FAIL,
            f"{subject} is left out by {switch}=n",
            system.sudo(f"sed -i '/{switch}/Id' /etc/mystrium.conf"),
            system.sudo("dpkg-reconfigure mystrium-dkms  # without the package: make install"),
        )
    elif (headers := system.headers(release)) and (way_round := _without_headers(system, release)):
        report.add(FAIL, f"{subject} is not built, and apt has no headers for it", *way_round)
    else:
        report.add(FAIL, f"{subject} is not built", headers, system.build(release), repack)


def is_beyond_help(system: System, tree: Tree, wanted: list[str]) -> bool:
    lacks_headers = not all(map(tree.has, wanted)) and system.headers(tree.release)
    return bool(lacks_headers and _without_headers(system, tree.release))


def _without_headers(system: System, release: str) -> list[str]:
    """Two kinds of Raspberry Pi kernel have none."""
    if re.fullmatch(r"[\d.]+(-v\w+(-16k)?)?\+", release):
        packages = system.sudo("dpkg-query -Wf '${Package} ' 'linux-image-*+rpt-*'")
        return [
            "# it is from rpi-update; go back:",
            system.sudo(f"apt reinstall raspi-firmware $({packages})"),
        ]
    if not release.endswith("-rpi-v8") or not system.has("/usr/lib/arm-linux-gnueabihf/libc.so.6"):
        return []
    if system.has("/usr/lib/aarch64-linux-gnu/libc.so.6"):
        return []
    if system.has("/boot/firmware/kernel7l.img"):
        line = r"printf '\n[all]\narm_64bit=0\n' | " + system.sudo(
            "tee -a /boot/firmware/config.txt"
        )
        return ["# boot the 32-bit kernel, and then never upgrade to trixie, which lacks it:", line]
    return ["# this board needs the 64-bit system. Do not set arm_64bit=0: a Pi 4 would not boot"]


def torn_file(system: System, boot: Boot) -> Path | None:
    """A copy that a power cut has stopped. Half a kernel still tells its release."""
    original = system.path(f"/boot/vmlinuz-{boot.release}")
    if original.is_file() and boot.kernel.stat().st_size < original.stat().st_size:
        with original.open("rb") as whole, boot.kernel.open("rb") as copy:
            if whole.read(4096) == copy.read(4096):
                return boot.kernel
    return boot.device_tree if boot.device_tree and is_torn_tree(boot.device_tree) else None


def is_torn_tree(path: Path) -> bool:
    """A device tree's header has its size."""
    with path.open("rb") as file:
        head = file.read(8)
    return len(head) < 8 or (
        head[:4] == b"\xd0\x0d\xfe\xed" and path.stat().st_size < int.from_bytes(head[4:])
    )


def check_running(system: System, report: Report) -> None:
    proc, subject = system.machine / "proc", f"running Linux {system.running}"
    pattern = r"(?m)^name\s*: mystrium\ndriver\s*: (\S+)\n(?:.+\n)*?priority\s*: (\d+)"
    drivers = re.findall(pattern, read_text(proc / "crypto"))
    driver = max(drivers, key=lambda row: int(row[1]), default=[None])[0]
    simd = re.search(r"\b(sse2|neon|asimd)\b", read_text(proc / "cpuinfo"))
    if not driver:
        report.add(OK, f"{subject}: mystrium is not loaded, so no driver is in use")
    elif driver == "mystrium-generic" and simd:
        report.add(
            WARNING,
            f"{subject}: the driver is {driver}, though the CPU has {simd[0]}",
            "# SIMD takes a kernel with CONFIG_X86_64 or CONFIG_KERNEL_MODE_NEON; on one, run",
            system.build(system.running, again=True),
        )
    else:
        report.add(OK, f"{subject}: the driver is {driver}")
    if (limit := read_text(proc / "sys/crypto/af_alg_restrict").strip()) not in ("", "0"):
        report.add(
            NOTE,
            f"crypto.af_alg_restrict={limit} blocks AF_ALG for these ciphers; disks still open",
            "sudo sysctl crypto.af_alg_restrict=0  # for kcapi-enc and the like, and all users",
        )
