# SPDX-License-Identifier: GPL-2.0-or-later
"""Running the image's own programs, so that its compiler builds for its kernels."""

import ctypes
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from .. import keys
from ..base import programs
from ..base.errors import Failure
from ..host import dpkg
from ..host.system import System
from ..luks.metadata import Json
from .parts import Parts

CLONE_NEWNS = 0x20000
FIRMWARE = "/boot/firmware"
NODES = ("null", "zero", "random", "urandom", "full")  # and so none of the PC's disks
PACKAGES = (
    *("cryptsetup-initramfs", "dkms", "gcc", "make", "pkgconf", "python3", "xz-utils"),
    *("libcryptsetup-dev", "libfuse3-dev", "libjson-c-dev", "libssl-dev"),
)
SOURCE = "source.tar.xz"


def source_archive() -> Path:
    """Installed beside the package, or in a checkout's build/."""
    here = Path(__file__).parents
    if found := next(filter(Path.exists, (here[2] / SOURCE, here[3] / "build" / SOURCE)), None):
        return found
    raise Failure(f"Mystrium's {SOURCE} is missing: run make tools, or install again")


@contextmanager
def mounted(parts: Parts) -> Iterator[System]:
    """The mounts are this process's own, so they end with it."""
    if ctypes.CDLL(None, use_errno=True).unshare(CLONE_NEWNS):
        raise Failure(f"cannot make a mount namespace: {os.strerror(ctypes.get_errno())}")
    programs.run("mount", "--make-rprivate", "/")
    (top := parts.folder / "mounted").mkdir()
    system = System(top)
    programs.run("mount", "-t", "ext4", "-o", "loop", parts.root, top)
    with ExitStack() as stack:
        stack.callback(programs.run, "umount", "--recursive", top)
        if not system.has(FIRMWARE):
            raise Failure(f"the image has no {FIRMWARE}: use Raspberry Pi OS bookworm or later")
        programs.run("mount", "--bind", parts.boot_files, system.path(FIRMWARE))
        for name in ("/dev", "/run", "/tmp"):
            programs.run("mount", "-t", "tmpfs", "none", system.path(name))
        for name in NODES:
            os.mknod(top / "dev" / name, (node := Path("/dev", name).stat()).st_mode, node.st_rdev)
            (top / "dev" / name).chmod(0o666)
        (top / "dev/fd").symlink_to("/proc/self/fd")
        for number, name in enumerate(("stdin", "stdout", "stderr")):
            (top / "dev" / name).symlink_to(f"fd/{number}")
        resolver = system.path("/etc/resolv.conf")
        resolver.parent.mkdir(parents=True, exist_ok=True)
        resolver.touch()
        programs.run("mount", "--bind", "-r", Path("/etc/resolv.conf").resolve(), resolver)
        try:
            programs.run("chroot", top, "/bin/true")
        except Failure as error:
            raise Failure(
                "this computer cannot run the image's programs: sudo apt install qemu-user-static"
            ) from error
        yield system


def _run(system: System, what: str, script: str, *arguments: str) -> None:
    """In namespaces that end whatever it starts. The user sees its output, as progress."""
    confined = "unshare", "--pid", "--fork", "--kill-child", f"--mount-proc={system.root}/proc"
    settings = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin", "HOME=/root", "TMPDIR=/tmp"
    command = (
        "env",
        *settings,
        "DEBIAN_FRONTEND=noninteractive",
        "sh",
        "-ec",
        f"exec </dev/null\n{script}",
    )
    if programs.run_visibly(*confined, "chroot", system.root, *command, "sh", *arguments):
        raise Failure(f"cannot {what} in the image; the cause is above")


def install_packages(system: System, key_sources: list[str]) -> None:
    for_keys = (keys.by_name(system)[name].debian_package for name in key_sources)
    wanted = *PACKAGES, *filter(None, for_keys)
    if missing := [name for name in wanted if name not in dpkg.installed(system)]:
        script = 'apt-get update; apt-get install -y --no-install-recommends "$@"; apt-get clean'
        _run(system, f"install {' '.join(missing)}", script, *missing)


def install_mystrium(system: System, source: Path) -> None:
    shutil.copyfile(source, system.path(f"/tmp/{SOURCE}"))
    script = f"""mkdir /tmp/mystrium; cd /tmp/mystrium; tar -xf ../{SOURCE}
        make -sj"$1" tools; make -s install"""
    _run(system, "install Mystrium", script, str(os.cpu_count() or 1))


def arm(system: System, tokens: list[Json]) -> None:
    system.path("/tmp/tokens").write_text(json.dumps(tokens))
    _run(system, "build the initramfs", "mystrium hook arm-image /tmp/tokens")
