# SPDX-License-Identifier: GPL-2.0-only
"""Whether a line of crypttab is read at all, whether its key can come, and for which kernels."""

import gzip

import pytest
from made_up import LINE, MODULES, NEW, UUID, cpio

OTHER = "11111111-aaaa-4bbb-8ccc-0123456789ef"
SYSTEMD = (
    "usr/lib/systemd/systemd",
    "usr/lib/systemd/system-generators/systemd-cryptsetup-generator",
)


@pytest.fixture
def with_systemd(system):
    for name in SYSTEMD:
        system.write(name)
    system.use()
    return system


@pytest.mark.parametrize(
    "words, is_read",
    [
        ("luks=no", False),
        ("luks.crypttab=0", False),
        (f"luks.uuid={OTHER}", False),
        (f"luks.name={OTHER}=other", False),
        (f"luks.uuid={OTHER} luks.uuid=luks-{UUID}", True),
        (f"rd.luks=0 rd.luks.uuid={OTHER}", True),
        ("luks=no luks=yes", True),
    ],
)
def test_arguments_that_switch_crypttab_off(with_systemd, words, is_read):
    with_systemd.write("proc/cmdline", words)
    if is_read:
        with_systemd.expect_silence()
    else:
        with_systemd.expect(1, "FAIL", "keeps systemd from its line", "update-grub")


def test_initramfs_tools_heeds_none_of_them(with_systemd):
    with_systemd.use("/")
    with_systemd.write("proc/cmdline", "root=/dev/mapper/vault luks=no")
    with_systemd.expect_silence()


def test_systemds_key_on_a_stick(with_systemd):
    system, line = with_systemd, f"vault UUID={UUID} /key:LABEL=KEYS luks"
    system.write("etc/crypttab", f"{line}\n")
    system.expect(1, "FAIL", "LABEL=KEYS, which has its key, is absent", "keyfile-timeout")
    system.write("etc/crypttab", f"{line},keyfile-timeout=10s\n")
    system.expect_silence()
    system.write("etc/crypttab", f"{line}\n")
    system.write("dev/disk/by-label/KEYS")
    system.expect_silence()


@pytest.mark.parametrize("script, status, level", [("passdev", 1, "FAIL"), ("own", 2, "UNKNOWN")])
def test_a_keyscripts_stick(system, script, status, level):
    system.use("/")
    line = f"vault UUID={UUID} /dev/disk/by-label/KEYS:/key:5 luks,keyscript={script}\n"
    system.write("etc/crypttab", line)
    system.write(f"lib/cryptsetup/scripts/{script}").chmod(0o755)
    system.expect(status, level, "which has its key, is absent", "attach it")
    system.write("dev/disk/by-label/KEYS")
    system.expect_silence()


def test_dropbear_without_a_key(system):
    system.use("/")
    files = {f"usr/lib/modules/{NEW}/{name}.ko": "code" for name in MODULES}
    files |= {f"usr/sbin/{name}": "code" for name in ("cryptsetup", "dropbear")}
    system.write(
        f"boot/initrd.img-{NEW}", gzip.compress(cpio(files | {"cryptroot/crypttab": LINE}))
    )
    system.expect(2, "UNKNOWN", "and no keyboard is attached", "authorized_keys", "-u -k")
    system.write("sys/class/input/input0/capabilities/ev", "120013\n")
    system.write("sys/class/input/input0/capabilities/key", "0 fffffffffffffffe\n")
    system.expect(0, "WARNING", "ssh cannot unlock it")


def test_the_headers_metapackage(system):
    def install(*names):
        entry = "Package: {}\nStatus: install ok installed\nDepends: linux-image-{} (= 1)\n\n"
        system.write("var/lib/dpkg/status", "".join(entry.format(name, NEW) for name in names))

    system.use()
    install("linux-image-amd64")
    system.expect(0, "WARNING", "the next kernel will come without", "install linux-headers-amd64")
    system.install(NEW, ())
    system.expect(1, "FAIL", "is not built", f"linux-headers-{NEW} linux-headers-amd64")
    system.install(NEW)
    install("linux-image-amd64", "linux-headers-amd64")
    system.expect_silence()


def test_the_kernel_that_a_tryboot_will_start(pi):
    pi.write("boot/firmware/config.txt", "auto_initramfs=1\n[tryboot]\nos_prefix=new/\n[all]\n")
    pi.install(later := "6.12.30+rpt-rpi-v8", ())
    pi.kernel(later, "boot/firmware/new/kernel8.img")
    pi.pack("boot/firmware/new/initramfs8", (), release=later)
    pi.write("boot/firmware/new/bcm2711-rpi-4-b.dtb", b"\xd0\x0d\xfe\xed\0\0\0\x0cdata")
    pi.write("boot/firmware/new/cmdline.txt", "root=/dev/mapper/vault\n")
    pi.write("boot/firmware/new/state", "bad\n")
    pi.expect_silence()
    for state in "unknown", "trying":
        pi.write("boot/firmware/new/state", f"{state}\n")
        pi.expect(1, "FAIL", f"Linux {later}: mystrium is not built")


def test_grubs_fallback(system):
    system.use()
    entry = f"linux /boot/vmlinuz-{NEW} ro\ninitrd /boot/initrd.img-{NEW}\n"
    system.write("boot/grub/grub.cfg", entry)
    system.install("6.1.0-9-amd64", ())
    system.expect_silence()
    system.write("boot/grub/grub.cfg", f"set fallback=1\n{entry}")
    system.expect(1, "FAIL", "Linux 6.1.0-9-amd64: mystrium is not built")
