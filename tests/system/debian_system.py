# SPDX-License-Identifier: GPL-2.0-only
"""A Debian system that is administered in a sandbox, and boots in QEMU from a Mystrium root."""

import hashlib
import lzma
import re
import shutil
import subprocess
import time

from common.host import TOP, output, run
from common.targets import GUEST, Target

SANDBOX = TOP / "tests/system/sandbox"
PASSPHRASE = "correct horse"
UUID = "6d797374-7269-456d-8000-726f6f740001"
PROMPT = re.compile(r"Please unlock disk root|Please enter passphrase for disk")

UNPACK = "zstdcat /boot/initrd.img-%s | cpio -id --quiet 'usr/lib/modules/*'"

FILES = {
    "etc/crypttab": "root /dev/vda none luks,initramfs\n",
    "etc/fstab": "/dev/mapper/root / ext4 defaults 0 0\n/dev/vdb /boot ext4 defaults 0 0\n",
    "etc/initramfs-tools/conf.d/quick": "COMPRESSLEVEL=1\nRESUME=none\n",
    "etc/kernel/cmdline": f"root=/dev/mapper/root rd.luks.name={UUID}=root\n",
    "etc/dracut.conf.d/quick.conf": 'compress="zstd -1"\n',
}

# What only building needs stays off the encrypted disk, since a guest has to write all of that.
LEFT_OUT = """
    boot/* dev/* root/* usr/include usr/lib/gcc usr/lib/git-core usr/lib/*/*.a usr/lib/*/gconv
    usr/lib/*/lib*san.* usr/lib/*/perl usr/share/doc usr/share/man usr/share/perl usr/src/linux-*/*
    var/cache/* var/lib/apt/lists/* usr/bin/git* usr/bin/*lto-dump*
"""

QEMU = """
    timeout 900 qemu-system-x86_64 -M q35 -accel tcg -cpu max -m 1024
    -nodefaults -nic none -display none -no-reboot -snapshot -serial stdio
"""

ENCRYPT = f"""
    set -eux
    printf '{PASSPHRASE}' >key
    cryptsetup luksFormat -q -d key --type luks2 --cipher xymmer-mystrium-plain64 --uuid {UUID} \\
        --sector-size 4096 --offset 2048 --pbkdf pbkdf2 --pbkdf-force-iterations 1000 /dev/vda
    cryptsetup open -d key /dev/vda root
    dd if=/share/root.ext4 of=/dev/mapper/root bs=4M oflag=direct
    cryptsetup close root
"""


def make_ext4(directory, image):
    """An image with this directory in it, and a little room."""
    used = int(output("du", "-sm", directory).split()[0])
    image.unlink(missing_ok=True)
    options = ["-q", "-b4096", "-O^has_journal", "-d", directory]
    output("/sbin/mkfs.ext4", *options, image, f"{used * 11 // 10 + 24}M")


class System:
    def __init__(self, directory):
        self.directory = directory
        self.root = directory / "root"
        self.disk = directory / "disk"
        output("cp", "-a", output(SANDBOX, "base").splitlines()[-1], self.root)
        for name, text in FILES.items():
            (self.root / name).parent.mkdir(exist_ok=True)
            (self.root / name).write_text(text)

    def run(self, script):
        process = run(SANDBOX, "enter", self.root, "sh", "-ec", script)
        print(f"# {script}\n{process.stdout}")
        return process

    def output(self, script):
        process = self.run(script)
        assert process.returncode == 0
        return process.stdout

    def kernel(self, series):
        """The release of the installed kernel of this series."""
        (image,) = self.root.glob(f"boot/vmlinuz-{series}.*")
        return image.name.removeprefix("vmlinuz-")

    def installed_modules(self, kernel):
        """The hash of each module that is not the kernel's own, by name."""
        directory = self.root / "usr/lib/modules" / kernel
        return module_hashes(directory)

    def initramfs_modules(self, kernel):
        """The same for its initramfs, counting only modules that modprobe could find there."""
        self.output(f"rm -rf /root/initrd; mkdir /root/initrd; cd /root/initrd; {UNPACK % kernel}")
        directory = self.root / "root/initrd/usr/lib/modules" / kernel
        known = (directory / "modules.dep").read_text()
        return {name: h for name, h in module_hashes(directory).items() if f"/{name}.ko" in known}

    def encrypt_root(self):
        """Have a guest format the disk, and copy the system onto it."""
        share, files, modules = (self.directory / name for name in ("share", "files", "modules"))
        share.mkdir(exist_ok=True)
        output("cp", "-al", self.root, files)
        output("sh", "-c", f"rm -rf {' '.join(LEFT_OUT.split())}", cwd=files)
        make_ext4(files, share / "root.ext4")
        shutil.rmtree(files)
        output("truncate", "-s", "2G", self.disk)
        (share / "script").write_text(ENCRYPT)
        if not modules.exists():
            Target("amd64", "6.1").build(modules)
        guest = {"GUEST_DISK": str(self.disk), "GUEST_SHARE": str(share)}
        output(GUEST, "run", "amd64", "6.1", modules, share / "script", **guest)
        # In the sandbox, a file with the volume's header stands in for the device.
        with self.disk.open("rb") as disk:
            (self.root / "dev/vda").write_bytes(disk.read(2 << 20))
        self.output(f"mkdir -p /dev/disk/by-uuid; ln -sf ../../vda /dev/disk/by-uuid/{UUID}")

    def boot(self, kernel, script):
        """Boot, type the passphrase, and return what the script prints under systemd."""
        boot, image = self.root / "boot", self.directory / "boot.ext4"
        (boot / "script").write_text(f"exec >/dev/ttyS1 2>&1\nset -eux\n{script}\necho finished\n")
        make_ext4(boot, image)
        report = self.directory / "report"
        append = (
            f"console=ttyS0 quiet panic=-1 norandmaps root=/dev/mapper/root rw "
            f'rd.luks.name={UUID}=root systemd.run="/bin/sh /boot/script" '
            "systemd.run_success_action=poweroff-immediate systemd.default_timeout_start_sec=900 "
            "systemd.run_failure_action=poweroff-immediate"
        )
        command = [
            *QEMU.split(),
            *("-serial", f"file:{report}", "-append", append),
            *("-kernel", boot / f"vmlinuz-{kernel}", "-initrd", boot / f"initrd.img-{kernel}"),
            *(f for d in (self.disk, image) for f in ("-drive", f"if=virtio,format=raw,file={d}")),
        ]
        console, typed = "", False
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as qemu:
            while data := qemu.stdout.read1():
                console += data.decode(errors="replace")
                if not typed and PROMPT.search(console):
                    time.sleep(3)  # the prompt may yet discard what was typed ahead
                    qemu.stdin.write(f"{PASSPHRASE}\n".encode())
                    qemu.stdin.flush()
                    typed = True
                if re.search(r"cryptsetup failed|\(initramfs\)|[Ee]mergency mode", console):
                    qemu.terminate()
        text = report.read_text(errors="replace")
        print(console, text)
        assert typed and text.endswith("\nfinished\n")
        return text


def module_hash(path):
    """initramfs-tools unpacks a compressed module, and dracut does not."""
    data = path.read_bytes()
    return hashlib.sha256(lzma.decompress(data) if path.suffix == ".xz" else data).hexdigest()


def module_hashes(directory):
    return {
        path.name.split(".")[0]: module_hash(path)
        for path in directory.rglob("*.ko*")
        if path.relative_to(directory).parts[0] != "kernel"
    }
