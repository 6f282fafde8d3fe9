# SPDX-License-Identifier: GPL-2.0-only
"""Made-up systems, each with a /dev, /proc and /sys of its own."""

import functools
import gzip
import hashlib
import json
import os
import re
import shutil
import subprocess
import tempfile

from common.host import TOP, pipe

OLD, NEW = "6.1.0-9-amd64", "6.12.3-amd64"
UUID = "0a1b2c3d-aaaa-4bbb-8ccc-0123456789ef"
WIDE = "xymmer-mystrium-plain64"
MODULES = ("mystrium", "mystrium_selftest")
SIGNER, SERIAL = "DKMS module signing key", "5A:0B:1C:2D:3E:4F"
BUILD = f"dkms install --force mystrium/1.0 -k {NEW}"
PACK = f"update-initramfs -u -k {NEW}"
LINE = f"vault UUID={UUID} none luks\n"

# Mappings and modules hold the text that the real programs would print about them.
PROGRAMS = {
    "cryptsetup": 'exec cat "$SYSTEM/status/$2"',
    "modinfo": 'sed -n "s/^$2=//p" "$3"',
}


@functools.cache
def formatted():
    with tempfile.NamedTemporaryFile() as file:
        file.truncate(1 << 20)
        options = "--pbkdf=pbkdf2 --pbkdf-force-iterations=1000 --offset=576 --sector-size=512"
        pipe("/sbin/cryptsetup", "luksFormat", "-q", *options.split(), file.name, stdin=b"secret")
        return file.read()


def luks2_header(cipher):
    """cryptsetup would try the cipher, so it is put in afterwards. Any tags follow a blank."""
    image, (cipher, _, tags) = bytearray(formatted()), cipher.partition(" ")
    metadata = json.loads(image[4096:16384].rstrip(b"\0"))
    metadata["segments"]["0"]["encryption"] = cipher
    if tags:
        journal = {"journal_encryption": "none", "journal_integrity": "none"}
        metadata["segments"]["0"]["integrity"] = {"type": tags} | journal
    for start in (0, 16384):
        image[start + 4096 : start + 16384] = json.dumps(metadata).encode().ljust(12288, b"\0")
        image[start + 448 : start + 512] = bytes(64)
        image[start + 448 : start + 480] = hashlib.sha256(image[start : start + 16384]).digest()
    return bytes(image)


def cpio(files):
    archive = b""
    for name, text in (*files.items(), ("TRAILER!!!", "")):
        content = text if isinstance(text, bytes) else text.encode()
        fields = (0, 0o100644, 0, 0, 1, 0, len(content), 0, 0, 0, 0, len(name) + 1, 0)
        for part in (b"070701" + b"%08x" * 13 % fields + name.encode() + b"\0", content):
            archive += part + bytes(-(len(archive) + len(part)) % 4)
    return archive


class System:
    """Debian with two sound kernels, and a LUKS partition sda2 that nothing uses yet."""

    def __init__(self, directory):
        self.root = directory / "a system"
        for name, script in PROGRAMS.items():
            self.write(f"programs/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)
        for path in ("etc/debian_version", "usr/sbin/update-initramfs", "usr/src/mystrium-1.0/x"):
            self.write(path)
        self.write("proc/sys/kernel/osrelease", OLD)
        self.write("etc/fstab", "/dev/sda1 / ext4\n")
        self.partition("sda2", WIDE)
        self.link(f"dev/disk/by-uuid/{UUID}", "dev/sda2")
        for release in (OLD, NEW):
            self.kernel(release)
            self.install(release)
            self.pack(f"boot/initrd.img-{release}")

    def write(self, path, content=""):
        path = self.root / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def link(self, path, target):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).symlink_to(self.root / target)

    def remove(self, path):
        path = self.root / path
        shutil.rmtree(path) if path.is_dir() else path.unlink()

    def partition(self, name, cipher):
        self.write(f"dev/{name}", luks2_header(cipher))
        self.write(f"sys/class/block/{name}/size", "2048")

    def map(self, node, name, below, cipher=None):
        """Open a dm-crypt mapping, or without a cipher a logical volume."""
        self.write(f"sys/class/block/{node}/dm/name", f"{name}\n")
        self.write(f"sys/class/block/{node}/dm/uuid", "CRYPT-LUKS2-x" if cipher else "LVM-x")
        self.link(f"sys/class/block/{node}/slaves/{below}", f"sys/class/block/{below}")
        self.write(f"dev/{node}")
        self.link(f"dev/mapper/{name}", f"dev/{node}")
        self.write(f"status/{name}", f"  cipher:  {cipher}\n  device:  /dev/{below}\n")

    def install(self, release, modules=MODULES, suffix=".ko", content="code"):
        shutil.rmtree(self.root / "lib/modules" / release, ignore_errors=True)
        paths = [f"updates/dkms/{module}{suffix}" for module in modules]
        for path in paths:
            self.write(f"lib/modules/{release}/{path}", content)
        self.write(f"lib/modules/{release}/modules.dep", "".join(f"{path}:\n" for path in paths))

    def kernel(self, release, path=None):
        image = b"\0Linux version %s (builder)\n" % release.encode()
        return self.write(path or f"boot/vmlinuz-{release}", image.ljust(8192))

    def pack(
        self, path, modules=MODULES, program="usr/sbin/cryptsetup", crypttab=LINE, release=None
    ):
        release = release or re.sub(r".*?-(.*?)(\.img)?$", r"\1", path)
        files = {f"usr/lib/modules/{release}/updates/{module}.ko": "code" for module in modules}
        files |= {program: "code", "cryptroot/crypttab": crypttab}
        return self.write(path, gzip.compress(cpio(files)))

    def use(self, mount_point="/data", options="luks"):
        self.write("etc/crypttab", f"vault UUID={UUID} none {options}\n")
        self.write("etc/fstab", f"/dev/sda1 / ext4\n/dev/mapper/vault {mount_point} ext4\n")

    def mount_root(self, source):
        target = str(self.root).replace(" ", r"\040")
        self.write("proc/mounts", f"{source} {target} ext4 rw 0 0\n")

    def secure_boot(self, enrolled=b""):
        self.write("sys/firmware/efi/efivars/SecureBoot-8be4", b"\6\0\0\0\1")
        self.write("sys/firmware/efi/mok-variables/MokListRT", enrolled)
        self.write("proc/keys", f"1 I--- 1 perm 0 0 asymmetri {SIGNER}: 77aa: X509.rsa\n")

    def run(self, *options, tool="check"):
        path = f"{self.root}/programs:{os.environ['PATH']}"
        return subprocess.run(
            [TOP / "tools/mystrium", tool, "--sysroot", self.root, *options],
            env={"PATH": path, "SYSTEM": self.root},
            capture_output=True,
            text=True,
        )

    def expect(self, status, level, finding, *fixes):
        """The finding must be there, with the fixes right below it."""
        result = self.run()
        findings = result.stdout.replace("\n           ", "\t").splitlines()
        found = [line for line in findings if line.startswith(level) and finding in line]
        assert found, result.stdout
        assert all(fix in found[-1].partition("\t")[2] for fix in fixes), result.stdout
        assert (result.returncode, result.stderr) == (status, ""), result.stdout

    def expect_silence(self):
        result = self.run("--quiet")
        assert (result.returncode, result.stdout, result.stderr) == (0, "", ""), result


class Pi(System):
    """Raspberry Pi OS on a Pi 4, with its root on the volume."""

    RELEASE = "6.12.25+rpt-rpi-v8"

    def __init__(self, directory):
        super().__init__(directory)
        self.remove("boot")
        self.use("/")
        self.board("4 Model B Rev 1.4")
        self.write("boot/firmware/config.txt", "auto_initramfs=1\n[cm4]\notg_mode=1\n[all]\n")
        for path in ("boot/firmware/cmdline.txt", "proc/cmdline"):
            self.write(path, "console=tty1 root=/dev/mapper/vault rootwait\n")
        for name in ("bcm2711-rpi-4-b.dtb", "overlays/one.dtbo"):
            self.write(f"boot/firmware/{name}", b"\xd0\x0d\xfe\xed\0\0\0\x0cdata")
        self.write("proc/sys/kernel/osrelease", self.RELEASE)
        self.write("etc/apt/apt.conf.d/other")
        self.upgrade(self.RELEASE)

    def board(self, model):
        self.write("proc/device-tree/model", f"Raspberry Pi {model}\0")

    def upgrade(self, release, modules=MODULES):
        """Leave the files as a kernel's package and its hooks do."""
        suffix = release.rpartition("-v")[2]
        self.install(release, modules)
        self.kernel(release)
        self.kernel(release, f"boot/firmware/kernel{suffix}.img")
        for path in (f"boot/initrd.img-{release}", f"boot/firmware/initramfs{suffix}"):
            self.pack(path, modules, release=release)
