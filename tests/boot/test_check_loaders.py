# SPDX-License-Identifier: GPL-2.0-only
"""mystrium-check judges the files that the boot loader will load, and no others."""

import gzip
import lzma
import os

import pytest
from made_up import MODULES, NEW, OLD, PACK, WIDE, cpio

from common.host import pipe

CONFIG = "boot/firmware/config.txt"
V7, V7L, V8, LATER = (
    f"6.12.{n}" for n in ("25+rpt-rpi-v7", "25+rpt-rpi-v7l", "25+rpt-rpi-v8", "47+rpt-rpi-v8")
)


def loaded(system):
    return system.run().stdout.partition(" loads /boot/")[2].partition(",")[0]


@pytest.mark.parametrize(
    "board, config, kernel",
    [
        ("4 Model B", "", "kernel8.img"),
        ("4 Model B", "arm_64bit=0\r\n", "kernel7l.img"),
        ("400", "[pi4]\narm_64bit=0\n[pi3]\narm_64bit=1", "kernel7l.img"),
        ("3 Model B Plus", "", "kernel7.img"),
        ("Zero 2 W", "[pi02]\narm_64bit=1", "kernel8.img"),
        ("3 Model B", "[none]\narm_64bit=1\n[all]\n[tryboot]\nkernel=kernel8.img", "kernel7.img"),
        ("3 Model B", "include more.txt", "kernel8.img"),
        ("4 Model B", "kernel=KERNEL7L.img", "kernel7l.img"),
        ("4 Model B", "os_prefix=absent/", "kernel8.img"),
        ("5 Model B", "arm_64bit=0", "kernel8.img"),
    ],
)
def test_config_txt_picks_the_kernel(pi, board, config, kernel):
    for release in (V7, V7L):
        pi.upgrade(release)
    pi.board(board)
    pi.write("boot/firmware/more.txt", "arm_64bit=1")
    pi.write(CONFIG, f"auto_initramfs=1\n{config}")
    assert loaded(pi) == f"firmware/{kernel}"
    pi.expect_silence()


@pytest.mark.parametrize(
    "config, cause",
    [
        ("\ufeffauto_initramfs=1", "byte order mark"),
        ("auto_initramfs=1\n[gpio4=1]\nkernel=other", "[gpio4=1]"),
        ("Auto_Initramfs = 1", "capitals"),
        ("include config.txt", "files are included"),
        pytest.param("\n" * 20_000, "over 10000 lines", id="long"),
    ],
)
def test_config_txt_that_leaves_doubt(pi, config, cause):
    pi.write(CONFIG, config)
    pi.expect(2, "UNKNOWN", cause)


def test_a_kernel_that_the_board_does_not_boot_is_a_note(pi):
    pi.upgrade(V7L)
    pi.upgrade(V8, ())
    pi.write("usr/lib/arm-linux-gnueabihf/libc.so.6")
    pi.expect(1, "FAIL", "apt has no headers", "arm_64bit=0")
    pi.write(CONFIG, "auto_initramfs=1\narm_64bit=0\n")
    pi.expect(0, "note", f"Linux {V8} lacks the modules")
    pi.expect_silence()
    pi.write(CONFIG, "auto_initramfs=1\n")
    pi.remove("boot/firmware/kernel7l.img")
    pi.expect(1, "FAIL", "apt has no headers", "needs the 64-bit system")


def test_a_pis_images(pi):
    pi.write(CONFIG, "#auto_initramfs=1\n")
    pi.expect(1, "FAIL", "without an initramfs", "auto_initramfs=1")
    pi.write(CONFIG, "auto_initramfs=1\ninitramfs mine.gz,extra.gz followkernel\n")
    pi.write("boot/firmware/extra.gz", cpio({"etc/extra": ""})[:-4] + bytes(4))
    pi.pack("boot/firmware/mine.gz", release=V8)
    pi.expect_silence()
    pi.upgrade(LATER)
    pi.expect(1, "FAIL", f"was made for Linux {V8}", "mkinitramfs -o /boot/firmware/")
    pi.pack("boot/firmware/mine.gz", release=LATER)
    pi.pack("boot/firmware/initramfs8", (), release=LATER)
    pi.expect(1, "FAIL", "initramfs8 lacks", f"update-initramfs -u -k {LATER}")


def test_what_a_power_cut_leaves(pi):
    for name, size, cause in (
        ("initramfs8", 100, "cut short"),
        ("kernel8.img", 5000, "kernel8.img is cut short"),
        ("bcm2711-rpi-4-b.dtb", 9, "dtb is cut short"),
    ):
        pi.upgrade(V8)
        os.truncate(pi.root / "boot/firmware" / name, size)
        pi.expect(1, "FAIL", cause)


@pytest.mark.parametrize(
    "cmdline, status, cause",
    [
        ("root=PARTUUID=1234-02", 1, "does not lie in the volume"),
        ("root=/dev/mapper/cryptroot", 1, "write root=/dev/mapper/vault"),
        ("rootwait\nroot=/dev/mapper/vault", 1, "the first line"),
        ("\ufeffroot=/dev/mapper/vault", 1, "the first line"),
        ("root=UUID=1234", 2, "cannot find root=UUID=1234"),
    ],
)
def test_the_root_argument(pi, cmdline, status, cause):
    pi.write("boot/firmware/cmdline.txt", cmdline)
    pi.expect(status, {1: "FAIL", 2: "UNKNOWN"}[status], cause, "cmdline.txt")


def test_the_root_argument_is_judged_although_fstab_is_stale(pi):
    pi.map("dm-0", "vault", "sda2", WIDE)
    pi.mount_root("/dev/mapper/vault")
    pi.write("etc/fstab", "PARTUUID=1234-02 / ext4\n")
    pi.expect_silence()
    pi.write("boot/firmware/cmdline.txt", "root=PARTUUID=1234-02")
    pi.expect(1, "FAIL", "write root=/dev/mapper/vault")


def test_the_root_argument_names_the_logical_volume(pi):
    pi.map("dm-0", "vault", "sda2", WIDE)
    pi.map("dm-1", "vg-root", "dm-0")
    pi.write("etc/fstab", "/dev/mapper/vg-root / ext4\n")
    pi.expect(1, "FAIL", "is not the root file system: write root=/dev/mapper/vg-root")
    pi.write("boot/firmware/cmdline.txt", "root=/dev/dm-1")
    pi.expect_silence()
    pi.write("etc/fstab", "/dev/mapper/vg-root /ro ext4 ro\n/ro/ / overlay lowerdir=/ro\n")
    pi.expect_silence()


def test_no_image_is_made_for_a_kernel_that_must_go(pi):
    pi.install("6.12.41-v8+", ())
    pi.kernel("6.12.41-v8+", "boot/firmware/kernel8.img")
    pi.expect(1, "FAIL", "apt has no headers", "from rpi-update")
    assert "initramfs -" not in pi.run().stdout


def test_a_kernel_of_another_name_needs_its_image_named(pi):
    pi.kernel(V8, "boot/firmware/vmlinuz")
    (pi.root / CONFIG).unlink()
    pi.write("boot/firmware/CONFIG.TXT", "auto_initramfs=1\nkernel=vmlinuz\n")
    fixes = "-o /boot/firmware/initramfs.new", "initramfs initramfs followkernel", "CONFIG.TXT"
    pi.expect(1, "FAIL", "without an initramfs", *fixes)


def test_an_image_of_countless_parts(pi):
    pi.write("boot/firmware/initramfs8", gzip.compress(b"") * 20_000)
    pi.expect(2, "UNKNOWN", "over 32 compressed parts")


def test_a_firmware_partition_that_is_not_mounted(pi):
    pi.remove("boot/firmware")
    pi.write("etc/fstab", "/dev/mapper/vault / ext4\n/dev/sda1 /boot/firmware vfat\n")
    pi.expect(2, "UNKNOWN", "is not mounted", "mount /boot/firmware")


def test_a_card_in_another_computer_may_go_into_any_board(pi):
    pi.upgrade(V7, ())
    pi.expect_silence()
    pi.remove("proc/device-tree")
    pi.expect(2, "UNKNOWN", f"Linux {V7}: mystrium is not built")
    pi.upgrade(V8, ())
    pi.expect(1, "FAIL", f"Linux {V8}: mystrium is not built")


@pytest.mark.parametrize("on_fat", [False, True])
def test_armbian(system, on_fat):
    def point(release):
        image = (system.root / f"boot/initrd.img-{release}").read_bytes()
        system.write("boot/uInitrd", b"\x27\x05\x19\x56".ljust(64, b"\0") + image)

    system.use("/")
    system.write("boot/armbianEnv.txt", "rootdev=/dev/mapper/vault\n")
    if on_fat:
        (system.root / f"boot/vmlinuz-{NEW}").rename(system.root / "boot/Image")
    else:
        system.link("boot/Image", f"boot/vmlinuz-{NEW}")
    point(NEW)
    system.mount_root("/dev/mapper/vault")
    system.expect(1, "FAIL", "U-Boot cannot read an encrypted partition")
    system.write("etc/fstab", "/dev/mapper/vault / ext4\n/dev/sda1 /boot ext4\n")
    system.expect_silence()
    point(OLD)
    system.expect(1, "FAIL", f"uInitrd was made for Linux {OLD}", PACK)
    system.pack("boot/uInitrd", release=NEW)
    system.expect(1, "FAIL", "lacks the header that U-Boot needs", PACK)
    point(NEW)
    for settings, cause in (
        ("", "has no rootdev="),
        ("\ufeffrootdev=/dev/mapper/vault", "byte order mark"),
    ):
        system.write("boot/armbianEnv.txt", settings)
        system.expect(2, "UNKNOWN", cause)


def test_grub_boots_its_first_entry_unless_told_otherwise(system):
    entry = (
        "menuentry x {{\n\tlinux\t/vmlinuz-{0} root={1}\n\techo x\n\tinitrd\t/initrd.img-{0}\n}}\n"
    )
    menu = "".join(entry.format(release, "/dev/mapper/vault") for release in (NEW, OLD))
    system.use("/")
    system.write("etc/fstab", "/dev/mapper/vault / ext4\n/dev/sda1 /boot ext4\n")
    system.install(OLD, ())
    system.write("boot/grub/grub.cfg", f'set default="${{next_entry}}"\nset default="0"\n{menu}')
    system.expect_silence()
    system.write("boot/grub/grubenv", "next_entry=1\n")
    system.expect(1, "FAIL", f"Linux {OLD}: mystrium is not built")
    system.remove("boot/grub/grubenv")
    system.write("boot/grub/grub.cfg", entry.format(NEW, "/dev/sda2"))
    system.expect(1, "FAIL", "root=/dev/sda2 does not lie in the volume", "update-grub")


def test_arch_names_its_files_after_the_package(system):
    system.use("/")
    for path in ("boot", "etc/debian_version", "usr/sbin/update-initramfs"):
        system.remove(path)
    system.write("etc/mkinitcpio.conf")
    system.write("proc/cmdline", "cryptdevice=/dev/sda2:vault root=/dev/mapper/vault")
    system.kernel(NEW, "boot/vmlinuz-linux")
    system.pack("boot/initramfs-linux.img", crypttab="", release=NEW)
    system.expect_silence()
    system.pack("boot/initramfs-linux.img", (), release=NEW)
    system.expect(1, "FAIL", "initramfs-linux.img lacks", "mkinitcpio -P")


COMPRESSORS = {
    "GZIP": gzip.compress,
    "XZ": lambda data: lzma.compress(data, check=lzma.CHECK_CRC32),
    "ZSTD": lambda data: pipe("zstd", stdin=data),
}


@pytest.mark.parametrize("method", COMPRESSORS)
def test_compressed_kernels_and_images(system, method):
    system.use("/")
    compress, image = COMPRESSORS[method], system.pack(f"boot/initrd.img-{NEW}", MODULES)
    kernel = system.root / f"boot/vmlinuz-{NEW}"
    system.write("boot/vmlinuz-misnamed", b"a stub" + compress(kernel.read_bytes()) + b"size")
    kernel.unlink()
    microcode = cpio({"kernel/x86/microcode/x": "y"})
    system.write(
        "boot/initrd.img-misnamed", microcode + compress(gzip.decompress(image.read_bytes()))
    )
    system.write(f"boot/config-{NEW}", f"CONFIG_BLK_DEV_INITRD=y\nCONFIG_RD_{method}=y\n")
    system.expect(0, "ok", f"vmlinuz-misnamed, which is Linux {NEW}")
    system.write(f"boot/config-{NEW}", "CONFIG_BLK_DEV_INITRD=y\n")
    system.expect(1, "FAIL", "which this kernel cannot unpack")
