# SPDX-License-Identifier: GPL-2.0-only
"""Debian 13, laid out as Ubuntu for the Pi is with dracut, and as Armbian is with a real U-Boot."""

import shutil
from dataclasses import replace

import firmware
import peripherals
import pytest
from card import ARGUMENTS, Card
from firmware import PI3
from peripherals import STICK, TANG, WAIT_FOR_CABLE, WAIT_FOR_STICK
from pi_system import DISK_ID, System
from root_conversion import CHEAP, CHECK_HASHES, CONVERT, HASH, STATUS, assert_converted, new_system

from common.host import need, output

pytestmark = pytest.mark.deep

UBUNTU_CONFIG = """[all]
arm_64bit=1
kernel=vmlinuz
initramfs initrd.img followkernel
os_prefix=current/
[tryboot]
os_prefix=new/
[all]
"""
DRACUT_SETTINGS = """hostonly=yes compress="zstd -1" do_strip=no
omit_dracutmodules+=" i18n terminfo shutdown "
force_drivers+=" bcm2835-dma bcm2835 bcm2835_wdt phy-generic dwc2 "
"""


def from_folder(name):
    def load(partition, board):
        *files, cmdline = (
            partition / name / n
            for n in ("vmlinuz", "initrd.img", board.device_tree, "cmdline.txt")
        )
        return firmware.BootFiles(*files, cmdline.read_text().strip())

    return load


def as_ubuntu(directory):
    """A new kernel waits in new/, for the restart that piboot-try makes."""
    system = System(
        directory / "root",
        PI3,
        "cryptsetup",
        "systemd-cryptsetup",
        "clevis-dracut",
        "dracut",
        "iproute2",
    )
    system.install_prebuilt()
    system.write("etc/dracut.conf.d/test.conf", DRACUT_SETTINGS)
    output("sed", "-i", f"s/^PARTUUID={DISK_ID}-02/LABEL=writable/", system.root / "etc/fstab")
    (current := (files := system.root / "boot/firmware") / "current").mkdir()
    names = {"kernel8.img": "vmlinuz", "initramfs8": "initrd.img"}
    for old in *names, PI3.device_tree, "cmdline.txt":
        (files / old).rename(current / names.get(old, old))
    (current / "cmdline.txt").write_text(f"console={PI3.serial0} root=LABEL=writable rootwait\n")
    shutil.copytree(current, files / "new")
    for name, text in {"config.txt": UBUNTU_CONFIG, "new/state": "unknown"}.items():
        (files / name).write_text(text)
    card = Card.write(directory / "card", system, spare_mib=160, label="writable")
    card.loader = from_folder("current")
    return card


def test_ubuntu_with_dracut_there_and_back(tmp_path):
    card, stick = as_ubuntu(tmp_path), peripherals.stick(tmp_path)
    cable = peripherals.cable(tang=peripherals.Tang(tmp_path))
    script = f"""ldconfig; systemd-sysusers; {HASH}; {WAIT_FOR_STICK}; {WAIT_FOR_CABLE}
        printf 'correct horse' |
            mystrium convert --root -y {CHEAP} -d - --unlock usb={STICK} --unlock tang={TANG}"""
    card.boot(script, options=stick + cable, seconds=3000).passed()
    card.boot("", type_at=None, options=stick, cut_at=r"MiB, [1-9]\d%")
    boot = card.boot(f"{CHECK_HASHES}; {STATUS}", type_at=None, options=cable, seconds=3000)
    assert_converted(boot)
    script = f"mystrium key remove tang; {STATUS}"
    assert_converted(card.boot(script, type_at=None, options=stick, seconds=3000))

    card.loader = from_folder("new")
    boot = card.boot(f"{STATUS}; mystrium convert --root -y --to none", seconds=3000)
    assert_converted(boot)
    assert "passphrase for disk" in boot.console and "mystrium-convert:" not in boot.console

    card.loader = from_folder("current")
    for _ in "decrypting", "afterwards":
        boot = card.boot(f"{CHECK_HASHES}; predict", seconds=3000).passed()
        assert boot.field("running").endswith(" /dev/mmcblk0p2") and boot.field("check") == "0"
    assert "mystrium-convert:" not in boot.console


# The part of Armbian's boot.cmd that chooses the files and the root
BOOT_SCRIPT = """
load ${devtype} ${devnum} ${ramdisk_addr_r} ${prefix}armbianEnv.txt
env import -t ${ramdisk_addr_r} ${filesize}
setenv bootargs "root=${rootdev} rootwait rootfstype=ext4 console=ttyAMA0 ${extraargs}"
load ${devtype} ${devnum} ${ramdisk_addr_r} ${prefix}uInitrd
load ${devtype} ${devnum} ${kernel_addr_r} ${prefix}Image
booti ${kernel_addr_r} ${ramdisk_addr_r} ${fdt_addr}
"""


class UBootCard(Card):
    def machine(self, arguments):
        return [
            *("qemu-system-aarch64", "-M", "virt", "-cpu", "cortex-a53", "-m", "1024"),
            *("-bios", "/usr/lib/u-boot/qemu_arm64/u-boot.bin", "-serial", "stdio", "-nic", "none"),
            *("-drive", f"if=none,id=card,format=raw,cache=unsafe,file={self.image}"),
            *("-device", "virtio-blk-device,drive=card"),
        ]


def as_armbian(directory):
    """Partition 1 is /boot."""
    need("u-boot-qemu", "u-boot-tools")
    system = new_system(directory, replace(PI3, machine="virt"), "u-boot-tools")
    files, mkimage = system.root / "boot/firmware", ("mkimage", "-Aarm64", "-Olinux")
    system.write("etc/armbian-release", "INITRD_ARCH=arm64\n")
    system.write("etc/initramfs-tools/modules", "virtio_mmio\n")
    system.write("boot/firmware/boot.cmd", BOOT_SCRIPT)
    settings = f"rootdev=PARTUUID={DISK_ID}-02\nextraargs={ARGUMENTS}\n"
    system.write("boot/firmware/armbianEnv.txt", settings)
    output(*mkimage, "-Tscript", "-Cnone", "-d", files / "boot.cmd", files / "boot.scr")
    output(*mkimage, "-Tramdisk", "-Cgzip", "-d", files / "initramfs8", files / "uInitrd")
    (files / "kernel8.img").rename(files / "Image")
    for name in "config.txt", "cmdline.txt", "initramfs8":
        (files / name).unlink()
    for path in system.root.glob(f"boot/*-{system.release}"):
        shutil.move(path, files)
    for name in "etc/fstab", "etc/systemd/system/test.service":
        output("sed", "-i", "s#/boot/firmware#/boot#", system.root / name)
    return UBootCard.write(directory / "card", system)


def test_armbian(tmp_path):
    card = as_armbian(tmp_path)
    assert "Put rootdev=/dev/mapper/root in" in card.boot(f"{HASH}; {CONVERT}").passed().console
    for _ in "converting", "afterwards":
        boot = card.boot(f"{CHECK_HASHES}; {STATUS}; cat /proc/cmdline")
        assert_converted(boot)
    assert "U-Boot 20" in boot.console and "root=/dev/mapper/root rootwait" in boot.console
    assert "mystrium-convert:" not in boot.console
