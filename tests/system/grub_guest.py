# SPDX-License-Identifier: GPL-2.0-only
"""A plain Debian system on partitioned disks, which keep what each boot writes."""

import copy
import re
import shutil
import subprocess
import time

from debian_system import LEFT_OUT, PASSPHRASE, System
from trees import later_tree

from common.host import output, pipe

MIB = 1 << 20
ROOT_UUID = "6d797374-7269-456d-8000-726f6f740002"
BOOT_MIB, SWAP_MIB, FREE_MIB = 160, 48, 280
QUESTION = re.compile(r"(New passphrase|Repeat the passphrase|Please unlock disk root): $")
STUCK = re.compile(r"\(initramfs\)|[Ee]mergency mode|grub( rescue)?>|Please enter passphrase")
CUT = "cut-the-power"

QEMU = """
    timeout 2400 qemu-system-x86_64 -M q35 -accel tcg -cpu max -m 1024
    -nodefaults -nic none -display none -no-reboot -serial stdio
"""

# The script comes from QEMU's firmware interface, so it lies on no disk of the guest.
SERVICE = """[Unit]
After=multi-user.target mystrium-convert.service
SuccessAction=poweroff
FailureAction=poweroff
[Service]
Type=oneshot
OOMPolicy=continue
ExecStart=/bin/sh -c 'modprobe qemu_fw_cfg; . /sys/firmware/qemu_fw_cfg/by_name/opt/script/raw'
[Install]
WantedBy=multi-user.target
"""
ARGUMENTS = "console=ttyS0 quiet panic=-1 norandmaps mitigations=off"
FILES = {
    "etc/crypttab": "",
    "etc/fstab": f"UUID={ROOT_UUID} / ext4 defaults 0 1\n",
    "etc/default/grub": f'GRUB_TIMEOUT=0\nGRUB_TERMINAL=serial\nGRUB_CMDLINE_LINUX="{ARGUMENTS}"\n',
    "etc/initramfs-tools/conf.d/quick": "MODULES=list\nCOMPRESS=gzip\nCOMPRESSLEVEL=1\n",
    "etc/initramfs-tools/modules": "virtio_pci\nvirtio_blk\next4\n",
    "etc/systemd/system/script.service": SERVICE,
}

# /boot is FAT, as the partition that Raspberry Pi Imager writes to is.
INSTALL_GRUB = """
    mkfs.vfat -n BOOT /dev/vda2
    echo LABEL=BOOT /boot vfat defaults 0 2 >>/etc/fstab
    mount /dev/vda2 /boot; mv /kernel/* /boot
    grub-install --target=i386-pc /dev/vda; update-grub
"""


class GrubGuest:
    """vda has GRUB, /boot, the root and a partition of the swap type. vdb has 4096-byte sectors."""

    def __init__(self, directory, prepare=None, free_mib=FREE_MIB):
        self.directory, self.has_grub = directory, False
        self.disks = [directory / "vda", directory / "vdb"]
        system = System(directory)
        for name, text in FILES.items():
            (system.root / name).write_text(text)
        if prepare:
            prepare(system)
        later_tree(system.root / "root/tree", "99")
        system.output("""
            apt-get -qy --no-install-recommends install dosfstools grub-pc-bin grub2-common
            make -C /root/tree install
            systemctl enable script.service
            systemctl mask serial-getty@.service getty-static.service getty@.service
            systemctl mask apt-daily.timer fstrim.timer
            mkdir /kernel; mv /boot/vmlinuz-* /boot/initrd.img-* /boot/config-* /kernel
        """)
        for name in "vmlinuz", "initrd.img":
            shutil.copy(next(system.root.glob(f"kernel/{name}-*")), directory / name)
        output("sh", "-c", f"rm -rf {' '.join(LEFT_OUT.split())}", cwd=system.root)
        self._make_disks(system.root, free_mib)
        shutil.rmtree(system.root)

    def _make_disks(self, root, free_mib):
        root_mib = int(output("du", "-sm", root).split()[0]) * 11 // 10 + free_mib
        self.swap_offset = (2 + BOOT_MIB + root_mib) * MIB
        table = (
            "label: gpt\nstart=1MiB,size=1MiB,type=21686148-6449-6E6F-744E-656564454649\n"
            f"size={BOOT_MIB}MiB\nsize={root_mib}MiB\nsize={SWAP_MIB}MiB,type=S\n"
        )
        output("truncate", f"-s{self.swap_offset + (SWAP_MIB + 1) * MIB}", self.disks[0])
        output("truncate", f"-s{SWAP_MIB}M", self.disks[1])
        pipe("/sbin/sfdisk", "-q", self.disks[0], stdin=table.encode())
        place = f"-Eoffset={(2 + BOOT_MIB) * MIB}", self.disks[0], f"{root_mib}M"
        output("/sbin/mkfs.ext4", "-qF", "-b4096", f"-U{ROOT_UUID}", "-d", root, *place)

    def clone(self, directory):
        twin = copy.copy(self)
        twin.directory, twin.disks = directory, [directory / disk.name for disk in self.disks]
        output("cp", "--sparse=always", *self.disks, directory)
        return twin

    def boot(self, script, *options, answers=True, cuts_power=False):
        """Answer each question for the passphrase, and return what the script prints."""
        source, report = self.directory / "script", self.directory / "report"
        command = [
            *QEMU.split(),
            *options,
            "-serial",
            f"file:{report}",
            "-fw_cfg",
            f"opt/script,file={source}",
        ]
        for disk, sector in zip(self.disks, (512, 4096), strict=True):
            command += "-drive", f"if=none,id={disk.name},format=raw,cache=unsafe,file={disk}"
            command += "-device", f"virtio-blk-pci,drive={disk.name},physical_block_size={sector}"
        if not self.has_grub:
            command += (
                "-kernel",
                self.directory / "vmlinuz",
                "-initrd",
                self.directory / "initrd.img",
            )
            command += "-append", f"{ARGUMENTS} root=UUID={ROOT_UUID}"
            script, self.has_grub = INSTALL_GRUB + script, True
        script += "\necho finished\n" + f"echo {CUT} >/dev/console; sleep 99\n" * cuts_power
        source.write_text(f"exec >/dev/ttyS1 2>&1\nset -eux\n{script}")
        console = self._converse(command, answers)
        text = report.read_text(errors="replace")
        print(console, text)
        assert "\nfinished\n" in text and cuts_power == (CUT in console)
        return text

    def _converse(self, command, answers):
        console, answered = "", 0
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as qemu:
            while data := qemu.stdout.read1():
                console += data.decode(errors="replace")
                (self.directory / "console").write_text(console)
                if answers and QUESTION.search(console, answered):
                    time.sleep(3)  # the prompt may yet discard what was typed ahead
                    qemu.stdin.write(f"{PASSPHRASE}\n".encode())
                    qemu.stdin.flush()
                    answered = len(console)
                if STUCK.search(console) or CUT in console:
                    qemu.terminate()
        return console
