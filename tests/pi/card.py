# SPDX-License-Identifier: GPL-2.0-only
"""An SD card with the partitions of Raspberry Pi OS, and an emulated Pi that boots it."""

import re
import shutil
import subprocess
import threading
import time
from dataclasses import dataclass

import firmware
from pi_system import DISK_ID

from common.host import output, pipe

MIB = 1 << 20
FIRMWARE_START, ROOT_START, SPARE_SIZE = 4, 516, 32  # in MiB
SIZE = 2048  # QEMU wants a power of two
PASSPHRASE = "correct horse"
PROMPTS = (
    r"(Please unlock disk \S+|(New|the) passphrase|(enter p|P)assphrase for [^:]*):"
    r"(\x1b\S*m| |\(.*\))* (\x1b\S*m)*$"  # systemd adds colours and a hint
)
HELD = "Press Enter to try again"
STUCK = rf"{HELD}|cryptsetup failed|\(initramfs\)|[Ee]mergency mode|Kernel panic"

# These only suit the kernel to QEMU, which has no power domains, and make it boot sooner.
ARGUMENTS = (
    "initcall_blacklist=bcm2835_power_driver_init quiet panic=-1 norandmaps nr_cpus=1 apparmor=0 "
    "cryptomgr.notests mitigations=off init_on_alloc=0 audit=0 cgroup_disable=memory"
)
# QEMU insists on four CPUs, and unused ones spin. This is "wait for an interrupt, and repeat".
SLEEP = {"armhf": 0xEAFFFFFD_E320F003, "arm64": 0x17FFFFFF_D503207F}
SLEEP_ADDRESS = 0x800  # in the page that the device tree reserves for the firmware

# The script is root already, and reboots at its end. Its user sits at the serial port.
PRELUDE = """
sudo() {
    case $* in
    reboot) ;;
    mystrium?convert*) echo yes | "$@" --console ;;
    *) "$@" ;;
    esac
}
predict() { status=0; mystrium-check || status=$?; echo "@@check $status"; }
echo  # systemd 257 leaves escape sequences on the line
echo "@@running $(uname -r) $(findmnt -no SOURCE /)"
set -x
"""


@dataclass(frozen=True)
class Boot:
    console: str

    def field(self, name):
        """What the script last printed after @@NAME, if it came that far."""
        return [None, *re.findall(rf"(?m)^@@{name} (.*)", self.console)][-1]

    def passed(self):
        assert self.field("exit") == "0", self.console[-4000:]
        return self


class Card:
    """Partition 1 is the firmware's and 2 the root; 3 and 4 are small and empty."""

    def __init__(self, image, board, loader=firmware.choose):
        self.image, self.board, self.loader = image, board, loader
        self.fat = ("-i", f"{image}@@{FIRMWARE_START}M")

    @classmethod
    def write(cls, image, system, spare_mib=80, uuid="random", label="rootfs"):
        boot_files = system.root / "boot/firmware"
        moved = boot_files.rename(image.with_name("boot-files"))
        boot_files.mkdir()
        root_size = int(output("du", "-sm", system.root).split()[0]) * 103 // 100 + spare_mib
        output("truncate", "-s", f"{SIZE}M", image)
        table = f"""label-id: 0x{DISK_ID}
            {FIRMWARE_START}M,{ROOT_START - FIRMWARE_START}M,c
            {ROOT_START}M,{root_size}M,L
            {ROOT_START + root_size}M,{SPARE_SIZE}M,L
            {ROOT_START + root_size + SPARE_SIZE}M,{SPARE_SIZE}M,L"""
        pipe("/sbin/sfdisk", "-q", image, stdin=table.encode())
        fat = ("-F32", f"--offset={FIRMWARE_START * MIB // 512}", "-nbootfs")
        output("/sbin/mkfs.vfat", *fat, image, str((ROOT_START - FIRMWARE_START) * 1024))
        ext4 = (
            "-qF",
            "-b4096",
            f"-U{uuid}",
            f"-L{label}",
            f"-Eoffset={ROOT_START * MIB},nodiscard",
        )
        ext4 += ("-Jsize=4", "-i8192", "-m0")  # an emulated card moves 2 MB a second
        output("/sbin/mkfs.ext4", *ext4, "-d", system.root, image, f"{root_size}M")

        card = cls(image, system.board)
        card.put("", *moved.iterdir())
        output("mmd", *card.fat, "::test")
        return card

    def copy(self, image):
        output("cp", "--sparse=always", self.image, image)
        return type(self)(image, self.board, self.loader)

    def read(self, start_mib, end_mib):
        with self.image.open("rb") as image:
            image.seek(start_mib * MIB)
            return image.read((end_mib - start_mib) * MIB)

    def put(self, folder, *paths):
        """Copy files to the firmware partition, as another computer would."""
        output("mcopy", "-som", *self.fat, *paths, f"::{folder}/")

    def firmware_partition(self):
        """Return a copy of it."""
        copy = self.image.with_suffix(".firmware")
        shutil.rmtree(copy, ignore_errors=True)
        copy.mkdir()
        output("mcopy", "-sm", *self.fat, "::*", copy)
        return copy

    def leave_script(self, script):
        path = self.image.with_name("script")
        path.write_text(PRELUDE + script)
        self.put("test", path)

    def machine(self, arguments):
        """The start of QEMU's command."""
        files = self.loader(self.firmware_partition(), self.board)
        return [
            {"armhf": "qemu-system-arm", "arm64": "qemu-system-aarch64"}[self.board.arch],
            *("-M", self.board.machine, "-accel", "tcg,thread=single"),
            *("-device", f"loader,addr={SLEEP_ADDRESS},data={SLEEP[self.board.arch]},data-len=8"),
            *(w for n in "123" for w in ("-device", f"loader,addr={SLEEP_ADDRESS},cpu-num={n}")),
            *(word for port in self.board.serial_ports for word in ("-serial", port)),
            *("-drive", f"if=sd,format=raw,cache=unsafe,file={self.image}"),
            *("-kernel", files.kernel, "-initrd", files.initramfs, "-dtb", files.device_tree),
            *("-append", f"{arguments} {files.arguments}"),
        ]

    def boot(self, script, *, type_at=PROMPTS, cut_at=None, options=(), seconds=1800):
        """Boot, and run the script as root once the system is up. Then it shuts down.

        The passphrase is typed at each prompt. QEMU is killed once the console matches cut_at.
        """
        self.leave_script(script)
        clock = f"systemd.clock-usec={time.time_ns() // 1000}"  # a Pi has none of its own
        command = self.machine(f"{ARGUMENTS} {clock}")
        command += "-display", "none", "-monitor", "none", "-no-reboot", *options
        console, answered = "", 0
        with (
            subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as qemu,
            self.image.with_suffix(".console").open("a", buffering=1) as log,
        ):
            (deadline := threading.Timer(seconds, qemu.kill)).start()
            try:
                while text := qemu.stdout.read1().decode(errors="replace"):
                    console += text.replace("\r\n", "\n").replace("\r", "")
                    log.write(text.replace("\n", time.strftime("\n%T ")))
                    if re.search(f"{STUCK}|{cut_at}" if cut_at else STUCK, console[-1000:]):
                        break
                    if type_at and re.search(type_at, console[answered:][-300:]):
                        time.sleep(1)  # the prompt may yet discard what was typed ahead
                        qemu.stdin.write(f"{PASSPHRASE}\n".encode())
                        qemu.stdin.flush()
                        answered = len(console)
            finally:
                deadline.cancel()
                qemu.kill()
        print(console)
        assert not cut_at or re.search(cut_at, console), console[-4000:]
        return Boot(console)
