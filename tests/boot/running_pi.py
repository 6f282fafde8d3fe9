# SPDX-License-Identifier: GPL-2.0-only
"""A made-up Pi 4 in a chroot, on which mystrium-convert --root runs through all its stages.

Its partitions are files, and the programs that would touch a kernel are stand-ins. Each command
has mount and process namespaces of its own. on_running_pi.py starts the converter in there.
"""

import hashlib
import json
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from common.host import TOP, output

RELEASE, DISK_ID = "6.12.47+rpt-rpi-v8", "1a2b3c4d"
CARD, COPY = "mmcblk0p", "sda"
SIZE, HEADER_SIZE = 48 << 20, 8 << 20
PASSPHRASE = "correct horse"
PLAN, FIRMWARE = "etc/mystrium/convert-root", "boot/firmware"
HIBERNATION = "run/systemd/sleep.conf.d/zz-mystrium-convert.conf"
OPTIONS = "--console --yes --to aes --pbkdf-memory 32 --pbkdf-force-iterations 4"
BOOT_SCRIPT = "scripts/local-top/mystrium-convert"

ENTER = """
    cd "$1"; shared=$2; shift 2
    mount --rbind /usr host; mount -o remount,bind,ro host; mount --bind "$shared" shared
    for node in null random urandom; do mount --bind /dev/$node dev/$node; done
    mount -t proc proc realproc
    trap 'exit 99' TERM
    /usr/sbin/chroot . env -i PATH=/usr/sbin:/usr/bin "$@" & wait $!
"""
# As in initramfs-tools: a script's status is ignored, and param.conf is read after each.
INIT = f"""
    export ROOT=$(sed 's/.*root=\\([^ ]*\\).*/\\1/' /{FIRMWARE}/cmdline.txt)
    export resume=/dev/swap
    env --default-signal /{BOOT_SCRIPT}
    [ -e /conf/param.conf ] && . /conf/param.conf
    [ -e /conf/param.conf ] && . /conf/param.conf
    [ -z "$resume" ] || echo "@@resume"
    echo "@@fsck $ROOT"
"""
HOST_PROGRAMS = "cat chmod cp env grep head ln mkdir mv python3 rm rmdir sed seq sh tr"
PYTHON = "exec python3 /shared/on_running_pi.py"
PROGRAMS = {
    "mystrium": f'{PYTHON} mystrium "$@"',
    "update-initramfs": 'mkinitramfs -o "/boot/initrd.img-$3" "$3"',
    "mystrium-convert-root": f"{PYTHON} root.at_boot",
    "dmsetup": ":",
    "losetup": ":",
    "modprobe": ":",
    "sleep": ":",
    "mount": f'echo "$3" >>/mounted; rmdir "$4"; ln -s /{FIRMWARE} "$4"',
    "umount": 'rm "$1"',
    "blkid": """for last; do :; done
        case $last in
        PARTUUID=*) grep -l "${last#*=}" /partuuids/* | sed s/partuuids/dev/ ;;
        *) /host/sbin/blkid "$@"; status=$?
           case $* in *export*) echo "PART_ENTRY_UUID=$(cat "/partuuids/${last##*/}")" ;; esac
           exit $status ;;
        esac""",
    "mkinitramfs": """[ ! -e /during-mkinitramfs ] || . /during-mkinitramfs
        exec python3 /shared/on_running_pi.py mkinitramfs "$2" "$3" """,
    # With no answer left, the user switches the machine off.
    "../lib/cryptsetup/askpass": """echo "$1" >&2
        [ -s /answers ] || { kill 1; exec /host/bin/sleep 60; }
        head -n 1 /answers | tr -d '\\n'; sed -i 1d /answers""",
}


@dataclass(frozen=True)
class Result:
    status: int
    text: str

    @property
    def checked(self):
        """The root that the boot went on to give to fsck, if it did."""
        return self.text.partition("@@fsck ")[2].strip() or None

    def passed(self):
        assert self.status == 0, self.text
        return self

    def refused(self, *causes):
        assert self.status == 1 and "Traceback" not in self.text, self.text
        assert all(cause in self.text for cause in causes), self.text
        return self


def share(folder):
    """Put the code that all the Pis run in this folder."""
    shutil.copytree(TOP / "tools/mystrium_tools", folder / "share/mystrium/mystrium_tools")
    for name in ("boot/on_running_pi.py", "boot/made_up.py", "conversion/without_kernel.py"):
        shutil.copy(TOP / "tests" / name, folder)
    shutil.copytree(TOP / "scripts/common", folder / "common")
    output("/usr/bin/python3", "-m", "compileall", "-q", folder)
    return folder


class RunningPi:
    def __init__(self, root, shared):
        self.root, self.shared = root, shared

    @classmethod
    def new(cls, root, shared):
        pi = cls(root, shared)
        for folder in ("host", "shared", "realproc", "tmp", "var/tmp", "run/systemd/system"):
            (root / folder).mkdir(parents=True)
        for path in Path("/usr/lib").iterdir():
            if path.name not in ("cryptsetup", "modules", "systemd"):
                pi.link(f"usr/lib/{path.name}", f"/host/lib/{path.name}")
        pi.link("usr/lib64", "/host/lib64")
        for name in HOST_PROGRAMS.split():
            pi.link(f"usr/bin/{name}", f"/host/bin/{Path('/usr/bin', name).resolve().name}")
        for name in ("bin", "sbin", "lib", "lib64"):
            pi.link(name, f"usr/{name}")
        for name in ("dumpe2fs", "e2fsck", "resize2fs"):
            pi.link(f"usr/sbin/{name}", f"/host/sbin/{name}")
        pi.link("proc/self", "/realproc/self")
        for name in ("null", "random", "urandom"):
            pi.write(f"dev/{name}")
        for name, script in PROGRAMS.items():
            pi.program(f"usr/sbin/{name}", script)
        for name in ("cryptroot", "mystrium-convert"):
            pi.write(f"usr/share/initramfs-tools/hooks/{name}")
        pi.write(BOOT_SCRIPT, (TOP / "packaging/initramfs-tools/convert-boot").read_text()).chmod(
            0o755
        )

        pi.write("proc/device-tree/model", "Raspberry Pi 4 Model B Rev 1.4\0")
        pi.write("proc/uptime", "1.00 1.00\n")
        pi.write("etc/crypttab")
        pi.write("etc/initramfs-tools/modules")
        pi.write(
            "etc/fstab",
            f"PARTUUID={DISK_ID}-01 /{FIRMWARE} vfat defaults 0 2\n"
            f"PARTUUID={DISK_ID}-02 / ext4 defaults 0 1\n",
        )
        pi.write(f"{FIRMWARE}/cmdline.txt", f"root=PARTUUID={DISK_ID}-02 fsck.repair=yes\n")
        pi.write(f"{FIRMWARE}/config.txt", "auto_initramfs=1\n")
        pi.write(f"{FIRMWARE}/kernel8.img", f"\0Linux version {RELEASE} (builder)\n")
        for name in (f"{FIRMWARE}/initramfs8", f"boot/initrd.img-{RELEASE}"):
            pi.write(name, "the first initramfs")
        pi.write(f"usr/lib/modules/{RELEASE}/modules.dep")
        pi.attach(CARD)
        output("/sbin/mkfs.ext4", "-qF", "-b4096", "-O^has_journal", "-m0", pi.partition())
        pi.run_from(CARD)
        return pi

    def clone(self, root):
        output("cp", "-a", "--sparse=always", self.root, root)
        return RunningPi(root, self.shared)

    def write(self, name, text=""):
        (path := self.root / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def read(self, name):
        return (self.root / name).read_text()

    def has(self, name):
        return (self.root / name).exists()

    def link(self, name, target):
        (path := self.root / name).parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        path.symlink_to(target)

    def program(self, name, script):
        self.write(name, f"#!/bin/sh\n{script}\n").chmod(0o755)

    def remove(self, *patterns):
        for path in [path for pattern in patterns for path in self.root.glob(pattern)]:
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()

    def partition(self, disk=CARD):
        return self.root / f"dev/{disk}2"

    def digest(self, disk=CARD):
        return hashlib.sha1(self.partition(disk).read_bytes()).hexdigest()

    def content(self, disk=CARD, tag="TYPE"):
        blkid = ["/sbin/blkid", "-p", "-ovalue", f"-s{tag}", self.partition(disk)]
        return subprocess.run(blkid, capture_output=True, text=True).stdout.strip()

    def files(self):
        """All that a preparation may change, but for the root's partition."""
        paths = (path for top in ("boot", "etc", "var") for path in self.root.glob(f"{top}/**/*"))
        found = {path: path.is_dir() or (path.read_bytes(), path.stat().st_mode) for path in paths}
        return found | {HIBERNATION: self.has(HIBERNATION)}

    def attach(self, disk, disk_id=DISK_ID):
        """The card or, as a copy of it, another disk, which takes over the links."""
        folder = f"sys/devices/{disk}-port/block/{disk.removesuffix('p')}"
        self.write(f"{folder}/device/cid", f"the serial number of {disk}\n")
        self.link(f"sys/class/block/{disk.removesuffix('p')}", f"/{folder}")
        self.write(f"dev/{disk.removesuffix('p')}")
        for number in (1, 2):
            name, size = f"{disk}{number}", SIZE if number == 2 else 1 << 20
            for attribute, value in {"partition": number, "size": size // 512}.items():
                self.write(f"{folder}/{name}/{attribute}", f"{value}\n")
            self.link(f"sys/class/block/{name}", f"/{folder}/{name}")
            self.link(f"dev/disk/by-partuuid/{disk_id}-0{number}", f"/dev/{name}")
            self.write(f"partuuids/{name}", f"{disk_id}-0{number}\n")
            if disk != CARD:
                output("cp", self.root / f"dev/{CARD}{number}", self.root / f"dev/{name}")
            output("truncate", f"-s{size}", self.root / f"dev/{name}")

    def unplug(self, disk):
        self.remove(f"partuuids/{disk}?")
        for path in self.root.glob("partuuids/*"):
            self.link(f"dev/disk/by-partuuid/{path.read_text().strip()}", f"/dev/{path.name}")

    def run_from(self, disk=CARD, boot_disk=None):
        """Leave the kernel's files as they are once the system is up."""
        source = f"/dev/{disk}2"
        if self.content(disk) == "crypto_LUKS":
            source, size = "/dev/mapper/root", (SIZE - HEADER_SIZE) // 512
            for name, text in {"dm/name": "root", "dm/uuid": "CRYPT-LUKS2-x", "size": size}.items():
                self.write(f"sys/class/block/dm-0/{name}", f"{text}\n")
            self.write(f"sys/class/block/dm-0/slaves/{disk}2")
            self.write(
                f"sys/devices/{disk}-port/block/{disk.removesuffix('p')}/{disk}2/holders/dm-0"
            )
            self.write("dev/dm-0")
            self.link(f"dev/disk/by-uuid/{self.content(disk, 'UUID')}", f"/dev/{disk}2")
            self.link("dev/mapper/root", "/dev/dm-0")
        boot = f"/dev/{boot_disk or disk}1 /{FIRMWARE} vfat rw 0 0"
        self.write("proc/mounts", f"{source} / ext4 rw 0 0\n{boot}\n")

    def encrypt(self, key="none", options="luks"):
        """Make the root a volume of 4096-byte sectors, which prepare() then moves to 512."""
        cheap = "--pbkdf=pbkdf2", "--pbkdf-force-iterations=1000", "--disable-locks"
        layout = f"--offset={HEADER_SIZE // 512}", "--sector-size=4096"
        secret = self.write("root/key", PASSPHRASE)
        output("/sbin/cryptsetup", "luksFormat", "-q", *cheap, *layout, self.partition(), secret)
        self.write("etc/crypttab", f"root UUID={self.content(tag='UUID')} {key} {options}\n")
        self.write(f"{FIRMWARE}/cmdline.txt", "root=/dev/mapper/root\n")
        self.run_from()

    def run(self, *command, faults=()):
        """Each start of the converter takes the next fault; see on_running_pi.py."""
        self.write("faults", json.dumps(faults))
        enter = "unshare", "-rmpf", "--kill-child", "sh", "-ec", ENTER, "-", self.root, self.shared
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        process = subprocess.run([*enter, *command], input="", timeout=120, **options)
        return Result(process.returncode, process.stdout)

    def prepare(self, *options, faults=()):
        if self.has("root/key"):
            options = "--key-file=/root/key", "--sector-size=512", *options
        command = (
            "env",
            "--default-signal",
            "mystrium",
            "convert",
            "--root",
            *OPTIONS.split(),
            *options,
        )
        return self.run(*command, faults=faults)

    def run_hook(self):
        """Keep what the real hook of initramfs-tools leaves for the boot script."""
        hook = (
            (TOP / "packaging/initramfs-tools/convert-hook")
            .read_text()
            .replace("@PREFIX@", "/shared")
        )
        functions = "copy_exec() { :; }\nmanual_add_modules() { :; }\n"
        self.write("usr/share/initramfs-tools/hook-functions", functions)
        for name in ("bin/cryptroot-unlock", "sbin/cryptsetup", "conf/initramfs.conf"):
            self.write(f"image/{name}")
        result = self.run("DESTDIR=/image", "sh", "-c", hook)
        self.remove("conf")
        (self.root / "image/conf").rename(self.root / "conf")
        (self.root / "image/bin/cryptroot-unlock").rename(self.root / "usr/bin/cryptroot-unlock")
        self.remove("image")
        return result

    def boot(self, *answers, faults=()):
        """The initramfs, as far as fsck."""
        self.remove("run/mystrium*", HIBERNATION, "conf/param.conf", "mounted")
        self.remove("sys/class/block/dm-0", "sys/devices/**/holders")
        self.write("cryptroot/crypttab", self.read("etc/crypttab"))
        self.write("answers", "".join(f"{answer}\n" for answer in answers))
        return self.run("sh", "-c", INIT, faults=faults)

    def finish(self, faults=()):
        return self.run("mystrium", "hook", "finish-conversion", faults=faults)
