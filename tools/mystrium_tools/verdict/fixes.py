# SPDX-License-Identifier: GPL-2.0-or-later
"""The commands that build our modules for a kernel, and rebuild the image that it boots with."""

import re
import shlex
from pathlib import Path

from .. import builders
from ..host import dpkg, kernel_image
from ..host.block import LIVE
from ..host.system import System
from ..host.tree import read_text
from ..loaders import Boot, Loader
from ..loaders.pi import KEPT_FOLDER


def install_headers(system: System, release: str) -> str:
    """Empty if they are there."""
    modules, quoted = system.modules(release), shlex.quote(release)
    if modules.path("build/Makefile").exists() or system.has(f"/usr/src/linux-headers-{release}"):
        return ""
    package = shlex.quote(read_text(modules.path("pkgbase")).strip() or "linux")
    # Armbian's 6.6.60-current-sunxi64 has linux-headers-current-sunxi64.
    debian = (
        shlex.quote(release.partition("-")[2]) if system.has("/etc/armbian-release") else quoted
    )
    debian = " ".join((f"linux-headers-{debian}", *missing_header_metapackages(system, release)))
    return system.install(debian, f"kernel-devel-{quoted}", f"{package}-headers")


def missing_header_metapackages(system: System, release: str) -> list[str]:
    """Those that would bring headers with each of this kernel's successors."""
    packages = dpkg.installed(system)
    wanted = (
        name.replace("-image-", "-headers-")
        for name, fields in packages.items()
        if name.startswith("linux-image-")
        and (successor := re.search(r"linux-image-\d\S*", fields.get("Depends", "")))
        and _flavour(successor[0].removeprefix("linux-image-")) == _flavour(release)
        and name != f"linux-image-{release}"
    )
    return [shlex.quote(name) for name in wanted if name not in packages]


def _flavour(release: str) -> str:
    """Of 6.1.0-9-rt-amd64 or 6.12.47+rpt-rpi-v8, what stays from one version to the next."""
    return re.sub(r"^[^-]*(-\d+(?=-))?|-unsigned|,$", "", release)


def without_headers(system: System, release: str) -> list[str]:
    """The way out for the two kinds of Raspberry Pi kernel for which apt has no headers."""
    if not install_headers(system, release):
        return []
    if re.fullmatch(r"[\d.]+(-v\w+(-16k)?)?\+", release):
        packages = system.sudo("dpkg-query -Wf '${Package} ' 'linux-image-*+rpt-*'")
        reinstall = system.sudo(f"apt reinstall raspi-firmware $({packages})")
        return ["# this kernel is from rpi-update; go back to the packaged one:", reinstall]
    triplets = "arm-linux-gnueabihf", "aarch64-linux-gnu"
    has_32, has_64 = (system.has(f"/usr/lib/{triplet}/libc.so.6") for triplet in triplets)
    if not release.endswith("-rpi-v8") or has_64 or not has_32:
        return []
    if system.has("/boot/firmware/kernel7l.img"):
        append = system.sudo("tee -a /boot/firmware/config.txt")
        advice = "# boot the 32-bit kernel, and then never upgrade to trixie, which lacks it:"
        return [advice, rf"printf '\n[all]\narm_64bit=0\n' | {append}"]
    return ["# this board needs the 64-bit system. Do not set arm_64bit=0: a Pi 4 would not boot"]


def build_modules(system: System, release: str, again: bool = False) -> str:
    versions = (p.name.partition("-")[2] for p in system.root.glob("usr/src/mystrium-[0-9]*"))
    if not (version := max(versions, key=kernel_image.version_key, default=None)):
        where = "" if system.root == LIVE else ", inside that system"
        return system.sudo(f"make -C SOURCE install  # SOURCE is a clone of Mystrium{where}")
    package = f"--force {shlex.quote(f'mystrium/{version}')} -k {shlex.quote(release)}"
    return system.sudo(*[f"dkms build {package}"] * again, f"dkms install {package}")


def _is_untraced(system: System) -> bool:
    """Then a builder cannot find the root's drivers."""
    mount = system.present_mount("/")
    return bool(mount and (mount.source == "/dev/root" or mount.type == "overlay"))


def rebuild_image(loader: Loader, boot: Boot, image: Path | None = None) -> str:
    """The command that rewrites the very image that is loaded."""
    system, builder = loader.system, builders.find(loader.system)
    image = image or next((choice[-1] for choice in boot.initramfs), boot.auto_initramfs)
    if image and KEPT_FOLDER in image.parts:
        return system.sudo("mystrium fallback off") + "  # once the usual kernel is mended"
    commands = [
        f"mount -o remount,rw {place}"
        for place in ("/boot", "/boot/firmware")
        if (mount := system.present_mount(place)) and "ro" in mount.options
    ]
    commands += builder.before_rescue_build() if system.root != LIVE or _is_untraced(system) else ()
    name = system.name_of(image) if image else ""
    if image and not loader.gets_updates(boot, image):
        steps = builder.build(boot.release, f"{name}.new"), ["mv", f"{name}.new", name]
        return system.sudo(*commands, *map(shlex.join, steps))
    return system.sudo(*commands, shlex.join(builder.update(boot.release, "", force=True)))
