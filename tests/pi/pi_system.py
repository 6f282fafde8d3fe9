# SPDX-License-Identifier: GPL-2.0-only
"""A system that is laid out as Raspberry Pi OS is, in a directory."""

import re
import shutil
from pathlib import Path

from common.host import TOP, output
from common.targets import Target

HERE = Path(__file__).parent
DISK_ID = "6d797374"
CLONE = "root/mystrium"
# Each release goes by the rig's name for its kernel.
DEBIAN_12, DEBIAN_13 = "6.1", "6.12+deb13"
ESSENTIAL = ("mystrium", "mystrium_selftest")

CONFIG = "auto_initramfs=1\nenable_uart=1\n{}\n[cm4]\notg_mode=1\n\n[all]\n"
SETTINGS = {
    "boot/firmware/cmdline.txt": f"console=serial0,115200 root=PARTUUID={DISK_ID}-02 "
    "rootfstype=ext4 fsck.repair=yes rootwait\n",
    "etc/fstab": "proc /proc proc defaults 0 0\n"
    f"PARTUUID={DISK_ID}-01 /boot/firmware vfat defaults 0 2\n"
    f"PARTUUID={DISK_ID}-02 / ext4 defaults,noatime 0 1\n"
    "tmpfs /var/tmp tmpfs defaults 0 0\n",
    "etc/crypttab": "# <target name> <source device> <key file> <options>\n",
    "etc/hostname": "raspberrypi\n",
    "etc/initramfs-tools/conf.d/pi": "MODULES=dep\nCOMPRESSLEVEL=1\n",
    "etc/initramfs-tools/modules": "bcm2835-dma\nbcm2835\nbcm2835_wdt\n",
    "etc/dpkg/dpkg.cfg.d/quick": "force-unsafe-io\n",
    "etc/systemd/system.conf.d/slow.conf": "[Manager]\nDefaultTimeoutStartSec=900\n"
    "DefaultDeviceTimeoutSec=900\n",
    # QEMU resets the board as soon as its watchdog is armed.
    "etc/systemd/system.conf.d/watchdog.conf": "[Manager]\nRebootWatchdogSec=off\n",
    "etc/systemd/system/systemd-udev-trigger.service.d/disks.conf": "[Service]\nExecStart=\n"
    "ExecStart=udevadm trigger --action=add --subsystem-match=block\n",
    "etc/systemd/system/test.service": """\
[Unit]
After=multi-user.target
SuccessAction=reboot
[Service]
Environment=HOME=/root DEBIAN_FRONTEND=noninteractive
ExecStart=/bin/sh -c 'sh -eu /boot/firmware/test/script 2>&1; echo "@@exit $$?"'
StandardOutput=file:/dev/console
""",
}
# Each takes an emulated Pi some seconds.
UNUSED_UNITS = """
    dev-hugepages.mount dev-mqueue.mount getty.target ldconfig.service modprobe@.service
    proc-sys-fs-binfmt_misc.automount sys-kernel-debug.mount sys-kernel-tracing.mount timers.target
    systemd-binfmt.service systemd-journal-flush.service systemd-random-seed.service
    systemd-sysctl.service systemd-sysusers.service systemd-tmpfiles-setup.service
    systemd-update-utmp.service systemd-update-utmp-runlevel.service systemd-user-sessions.service
"""
LINKS = dict.fromkeys(UNUSED_UNITS.split(), "/dev/null")
LINKS["multi-user.target.wants/test.service"] = "../test.service"


def packages(*arguments):
    return Path(output(HERE / "packages", *arguments).splitlines()[-1])


def manual(label):
    """The commands of the block that has this label."""
    pages = (TOP / "README.md", *TOP.glob("Documentation/*.md"))
    text = "".join(page.read_text() for page in pages)
    return re.search(rf"(?s)<!-- pi: {label} -->\n```\w*\n(.*?)```", text)[1]


def other_algorithms():
    """Their switches. They are left out, since they only take time to build."""
    rows = re.findall(r"wanted,(\w+)\) \+= (\w+)\.o", (TOP / "Kbuild").read_text())
    return [f"CONFIG_CRYPTO_{name}" for name, module in rows if not module.startswith("mystrium")]


class System:
    def __init__(self, root, board, *extra_packages, debian=DEBIAN_13):
        self.root, self.board, self.target = root, board, Target(board.arch, debian)
        base = packages("system", board.arch, debian, *extra_packages)
        self.compile_python = base / "compile-python"
        output("cp", "-a", base / "root", root)
        output("cp", "-a", f"{HERE}/files/.", root)
        config = CONFIG.format("arm_64bit=1\n" if board.arch == "arm64" else "")
        for name, text in (SETTINGS | {"boot/firmware/config.txt": config}).items():
            self.write(name, text)
        for name, target in LINKS.items():
            (link := root / "etc/systemd/system" / name).parent.mkdir(exist_ok=True)
            link.symlink_to(target)
        (self.release,) = (path.name for path in root.glob("usr/lib/modules/*"))
        firmware = root / "boot/firmware"
        shutil.copy(root / f"boot/vmlinuz-{self.release}", firmware / f"kernel{board.suffix}.img")
        shutil.copy(base / "initramfs", firmware / f"initramfs{board.suffix}")
        (tree,) = root.glob(f"usr/lib/linux-image-*/**/*-{board.device_tree.partition('-')[2]}")
        shutil.copy(tree, firmware / board.device_tree)

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text)

    def install_prebuilt(self):
        """What `make install` would leave, but for DKMS, with the host doing the compiling."""
        output("make", "-C", TOP, "tools")
        for part in ("tools", "dkms"):
            places = {"DESTDIR": str(self.root), "PREFIX": "/usr/local"}
            output(TOP / "packaging/installer", "stage", part, **places)
        output(self.compile_python, "-s", self.root, "-p", "/", self.root / "usr/local/share")
        others = (f"{switch}=n" for switch in other_algorithms())
        self.target.build(built := self.root.with_name("modules"), TOP, *others)
        (updates := self.root / f"usr/lib/modules/{self.release}/updates/dkms").mkdir(parents=True)
        for name in ESSENTIAL:
            strip = self.target.tool("strip")
            output(strip, "-g", built / f"{name}.ko", "-o", updates / f"{name}.ko")
        output("/sbin/depmod", "-b", self.root, self.release)

    def add_clone(self):
        ignored = shutil.ignore_patterns(".git", "build", "__pycache__")
        shutil.copytree(TOP, self.root / CLONE, symlinks=True, ignore=ignored)
        self.write("etc/mystrium.conf", "".join(f"{switch}=n\n" for switch in other_algorithms()))

    def offer(self, folder, *names):
        """Put these packages in /root/FOLDER, in the place of a mirror."""
        debs = packages("debs", self.board.arch, self.target.kernel, *names)
        shutil.copytree(debs, self.root / "root" / folder)
