# SPDX-License-Identifier: GPL-2.0-only
"""Runs inside running_pi.py's chroot: a part of mystrium-convert, with a fault, or mkinitramfs.

A fault is "WHAT MOMENT". From the first write to a partition in that state on, every write fails;
with "eio-once", only that one.
"""

import errno
import importlib
import json
import os
import signal
import sys
import time
from pathlib import Path
from types import SimpleNamespace

sys.path.append("/shared/share/mystrium")


def mkinitramfs(target, release):
    from made_up import cpio

    modules = ("dm-crypt", "dm-snapshot", "loop", "xts")
    files = {f"usr/lib/modules/{release}/{name}.ko": "code" for name in modules}
    files |= {f"usr/sbin/{name}": "code" for name in ("cryptsetup", "askpass", "my-script")}
    files["scripts/local-top/ORDER"] = "/mystrium-convert x\n/cryptroot x\n"
    files["cryptroot/crypttab"] = Path("/etc/crypttab").read_text()
    plan = Path("/etc/mystrium/convert-root")
    if plan.exists() and not os.environ.get("MYSTRIUM_CONVERT_DONE"):
        files |= {str(plan)[1:]: plan.read_text(), "usr/sbin/mystrium-convert-root": "code"}
    Path(target).write_bytes(cpio(files))


def strike(what):
    if what == "kill-machine":
        os.kill(1, signal.SIGTERM)
        signal.pause()
    if what == "kill-script":
        os.kill(os.getppid(), signal.SIGKILL)
    if what == "interrupt":  # as a terminal would
        os.kill(os.getppid(), signal.SIGINT)
        raise KeyboardInterrupt
    if what.startswith("kill"):
        os.kill(os.getpid(), signal.SIGKILL)
    raise OSError(errno.EIO, os.strerror(errno.EIO)) if "eio" in what else ZeroDivisionError


def state_of(head):
    if b"was interrupted" in head[:2048]:
        return "stamped"
    if b'"in-reencryption"' in head:
        return "hotzone"
    return "halfway" if b"backup-final" in head else "untouched"


def inject(what, moment):
    real_write, real_unlink, struck = os.pwrite, Path.unlink, []

    def write(descriptor, content, offset):
        path = Path(f"/proc/self/fd/{descriptor}").readlink()
        if path.is_relative_to("/dev"):
            # The header's second copy comes just after the change of state, and is let through.
            is_moment = state_of(os.pread(descriptor, 16384, 0)) == moment and offset != 16384
            if (struck or is_moment) and not (struck and what == "eio-once"):
                struck.append(offset)
                strike(what)
        return real_write(descriptor, content, offset)

    def unlink(path, missing_ok=False):
        if path.name.endswith(moment) and path.exists():
            strike(what)
        real_unlink(path, missing_ok)

    def flush(descriptor):
        if state_of(os.pread(descriptor, 16384, 0)) == "halfway":
            strike(what)

    os.pwrite, Path.unlink = write, unlink
    if moment == "draft":  # while the keys are derived
        from mystrium_tools.luks.library import Volume

        add_slot = Volume.add_slot
        Volume.add_slot = lambda *arguments: (
            signal.raise_signal(signal.SIGINT),
            add_slot(*arguments),
        )
    if moment == "header-flush":
        from mystrium_tools.luks.disk import Disk

        Disk.flush = lambda disk: disk.path.is_relative_to("/dev") and flush(disk.descriptor)


def wait(seconds):
    """No time passes, but a slow disk appears."""
    if (slow := Path("/slow-partuuids")).exists():
        for path in slow.iterdir():
            path.rename(Path("/partuuids", path.name))


def convert(module):
    import without_kernel

    from mystrium_tools.convert import backups

    (link := Path(f"/proc/{os.getpid()}")).unlink(missing_ok=True)
    link.symlink_to(f"/realproc/{os.getpid()}")
    volatile, time.sleep = backups.VOLATILE, wait
    without_kernel.install(SimpleNamespace(setattr=setattr), None, Path("/tmp"))
    backups.VOLATILE = volatile
    importlib.import_module("mystrium_tools.convert.root.disks").WAIT_SECONDS = 6
    fault, *later = json.loads(Path("/faults").read_text()) or [None]
    Path("/faults").write_text(json.dumps(later))
    if fault:
        inject(*fault.split())
    if module == "mystrium":
        return importlib.import_module("mystrium_tools.commands").main([module, *sys.argv[1:]])
    return importlib.import_module(f"mystrium_tools.convert.{module}").main()


if __name__ == "__main__":
    part = sys.argv.pop(1)
    sys.exit(mkinitramfs(*sys.argv[1:]) if part == "mkinitramfs" else convert(part))
