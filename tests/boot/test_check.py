# SPDX-License-Identifier: GPL-2.0-only
"""tools/mystrium-check on made-up systems: volumes, kernels and the command line."""

import lzma
import os
import re

import pytest
from made_up import BUILD, MODULES, NEW, OLD, PACK, SERIAL, SIGNER, UUID, WIDE, luks2_header

from common.host import TOP

NARROW = "mystrium-cbc-plain"
ENROL = "mokutil --import /var/lib/dkms/mok.pub"


@pytest.mark.parametrize("suffixes", [(".ko", ".ko.xz"), (".ko.zst", ".ko.gz")])
def test_sound_system(system, suffixes):
    system.use("/")
    for release, suffix in zip((OLD, NEW), suffixes, strict=True):
        system.install(release, suffix=suffix)
        system.pack(f"boot/initrd.img-{release}")
    system.write("lib/modules/5.10.0-stale/modules.dep")
    system.write("boot/vmlinuz-0-rescue-0123")
    system.expect(0, "ok", f"Linux {NEW} has mystrium mystrium_selftest")
    system.expect_silence()


def test_built_in(system):
    system.use("/")
    system.install(NEW, ())
    system.pack(f"boot/initrd.img-{NEW}", ())
    system.write(f"lib/modules/{NEW}/modules.builtin", "".join(f"a/{m}.ko\n" for m in MODULES))
    system.expect_silence()


def test_missing_module_is_fatal_only_when_needed(system):
    system.install(NEW, ())
    finding = f"Linux {NEW}: mystrium is not built"
    system.expect(0, "WARNING", finding, BUILD)
    system.use()
    system.expect(1, "FAIL", finding, f"apt install linux-headers-{NEW}", BUILD)
    quiet = system.run("--quiet")
    assert quiet.returncode == 1
    assert "BEFORE YOU REBOOT" in quiet.stdout and finding in quiet.stdout
    assert OLD not in quiet.stdout


def test_without_the_source_the_mend_installs_into_the_checked_system(system):
    system.use()
    system.install(NEW, ())
    system.remove("usr/src")
    system.expect(1, "FAIL", "is not built", f"chroot '{system.root}' make -C SOURCE install")


def test_empty_or_unindexed_module(system):
    system.use()
    system.install(NEW, content="")
    system.expect(1, "FAIL", "mystrium is not built", BUILD)
    system.write(f"lib/modules/{NEW}/modules.dep")
    system.expect(1, "FAIL", "mystrium is not in modules.dep", f"depmod {NEW}")


@pytest.mark.parametrize(
    "cipher, installed, missing",
    [
        (WIDE, ["mystrium"], "mystrium_selftest"),
        ("gimli-random", MODULES, "gimli"),
        ("xymmer-sanse-plain64", MODULES, "xymmer_sanse"),
        ("capi:sanse(xymmer)-plain64", MODULES, "xymmer_sanse"),
        ("mysterion-xts-plain64", MODULES, "mysterion_cipher"),
        ("aes-xts-plain64 chaskey12", MODULES, "chaskey_mac"),
        (f"{WIDE} xymmer", MODULES, "xymmer"),
    ],
)
def test_each_module_that_a_volume_needs(system, cipher, installed, missing):
    system.use()
    system.partition("sda2", cipher)
    system.install(NEW, installed)
    system.expect(1, "FAIL", f"Linux {NEW}: {missing} is not built", BUILD)


def test_a_root_with_tags_needs_dm_integrity(system):
    modules = [*MODULES, "xymmer_sanse", "dm-integrity"]
    system.use("/")
    system.partition("sda2", "xymmer-sanse-plain64 aead")
    for release in (OLD, NEW):
        system.install(release, modules)
        system.pack(f"boot/initrd.img-{release}", modules)
    system.expect_silence()
    system.pack(f"boot/initrd.img-{NEW}", modules[:-1])
    system.expect(1, "FAIL", "lacks dm_integrity", PACK)


def test_fedora(system):
    system.use("/")
    for path in ("etc/debian_version", "usr/sbin/update-initramfs", f"boot/initrd.img-{NEW}"):
        system.remove(path)
    system.pack(f"boot/initramfs-{NEW}.img", (), "usr/lib/systemd/systemd-cryptsetup")
    system.install(NEW, ())
    system.expect(1, "FAIL", "is not built", f"dnf install kernel-devel-{NEW}", BUILD)
    system.expect(1, "FAIL", f"initramfs-{NEW}.img lacks", f"--force --kver {NEW}")


@pytest.mark.parametrize(
    "mount_point, options, files",
    [
        ("/", "luks", {}),
        ("/usr", "luks", {}),
        ("/data", "luks,initramfs", {}),
        ("/data", "x-initrd.attach", {}),
        ("none", "luks", {"etc/initramfs-tools/conf.d/resume": "RESUME=/dev/mapper/vault"}),
        ("none", "luks", {"etc/default/grub": 'GRUB_CMDLINE_LINUX="resume=/dev/mapper/vault"'}),
        ("none", "luks", {"proc/swaps": "/dev/mapper/vault partition 1 0 -2"}),
    ],
)
def test_volume_that_the_initramfs_opens(system, mount_point, options, files):
    system.use(mount_point, options)
    for path, content in files.items():
        system.write(path, content)
    system.pack(f"boot/initrd.img-{NEW}", ["mystrium"])
    system.expect(1, "FAIL", f"initrd.img-{NEW} lacks mystrium_selftest", PACK)


@pytest.mark.parametrize(
    "other, settings", [("/dev/zram0 partition 10 0 5", ""), ("", "RESUME=none")]
)
def test_swap_that_is_not_resumed_from(system, other, settings):
    system.use("none")
    system.pack(f"boot/initrd.img-{NEW}", crypttab="")
    system.write("proc/swaps", f"/dev/mapper/vault partition 9 0 -2\n{other}")
    system.write("etc/initramfs-tools/initramfs.conf", settings)
    system.expect_silence()


def test_a_data_disk_beside_a_root_on_zfs(system):
    system.use()
    system.pack(f"boot/initrd.img-{NEW}", crypttab="")
    system.write("etc/fstab", "rpool/root / zfs\n")
    system.expect(2, "UNKNOWN", "whether the root lies on vault")
    system.write("etc/fstab", "rpool/root / zfs\n/dev/mapper/vault /data ext4\n")
    system.expect_silence()


def test_a_rescue_machine_does_not_choose_the_drivers(system):
    system.use("/")
    system.pack(f"boot/initrd.img-{NEW}", ())
    system.write("etc/initramfs-tools/conf.d/pi", "MODULES=dep")
    system.expect(1, "FAIL", "lacks mystrium", "MODULES=most", PACK)


def test_data_disk_needs_no_initramfs(system):
    system.use()
    system.pack(f"boot/initrd.img-{NEW}", ())
    system.expect(0, "note", "lacks mystrium mystrium_selftest", PACK)
    system.expect_silence()


def test_root_on_lvm_on_raid_opened_under_another_name(system):
    system.use()
    system.map("dm-0", "rescued", "sda2", WIDE)
    system.link("sys/class/block/md0/slaves/dm-0", "sys/class/block/dm-0")
    system.write("sys/class/block/md0/md0p1/partition")
    system.link("sys/class/block/md0p1", "sys/class/block/md0/md0p1")
    system.map("dm-1", "vg-root", "md0p1")
    system.link("dev/disk/by-label/root", "dev/dm-1")
    system.write("etc/fstab", "LABEL=root / ext4\n")
    system.pack(f"boot/initrd.img-{NEW}", ())
    system.expect(1, "FAIL", "lacks mystrium", PACK)
    listed = system.run("--list-volumes").stdout
    assert listed == f"vault\t{system.root}/dev/sda2\t{WIDE} aes-xts-plain64\n"


def test_root_that_is_not_in_crypttab(system):
    system.map("dm-0", "vault", "sda2", WIDE)
    system.write("proc/swaps", "/dev/mapper/vault partition 1 0 -2")
    system.expect_silence()
    system.write("etc/fstab", "/dev/mapper/vault / ext4\n")
    system.expect(1, "FAIL", "vault: the system is on it", "tee -a /etc/crypttab")
    system.write("proc/cmdline", "cryptopts=target=vault,source=/dev/sda2")
    system.expect_silence()


def test_rebuilding_under_another_name_would_lock_the_root_out(system):
    system.use("/")
    system.map("dm-0", "rescued", "sda2", WIDE)
    system.expect(0, "WARNING", "vault: open as rescued", "close rescued", "sda2' vault")
    system.use("/", "luks,initramfs")
    system.expect_silence()


def test_initramfs_that_unlocks_nothing(system):
    system.use()
    system.pack(f"boot/initrd.img-{NEW}", crypttab="")
    system.expect_silence()
    system.use("/")
    system.expect(1, "FAIL", f"initrd.img-{NEW} has no line for vault", PACK)


def test_bad_initramfs(system):
    system.use("/")
    image = f"boot/initrd.img-{NEW}"
    system.pack(image, program="bin/sh")
    system.expect(1, "FAIL", "lacks cryptsetup", "apt install cryptsetup-initramfs", PACK)
    system.write(image, "damaged")
    system.expect(2, "UNKNOWN", "cannot be read", PACK)
    system.remove(image)
    system.expect(1, "FAIL", f"{image} is missing", f"update-initramfs -c -k {NEW}")


def test_unmounted_boot(system):
    system.use()
    system.remove("boot")
    system.expect(2, "UNKNOWN", "there is no kernel", "mount /boot")


@pytest.mark.parametrize(
    "path, content, enforcer",
    [
        (f"boot/config-{NEW}", "CONFIG_MODULE_SIG_FORCE=y", "the kernel's configuration"),
        ("proc/cmdline", "ro module.sig_enforce=1", "module.sig_enforce"),
        ("sys/module/module/parameters/sig_enforce", "Y", "module.sig_enforce"),
        ("etc/kernel/cmdline", "lockdown=integrity", "lockdown"),
        ("sys/kernel/security/lockdown", "none [integrity] confidentiality", "lockdown"),
        ("sys/firmware/efi/efivars/SecureBoot-8be4", "\6\0\0\0\1", "Secure Boot"),
    ],
)
def test_unsigned_module(system, path, content, enforcer):
    system.use()
    system.write("sys/firmware/efi/fw_platform_size")
    system.write(path, content)
    finding = f"Linux {NEW}: mystrium is not signed, which {enforcer} demands"
    system.expect(1, "FAIL", finding, "dkms build --force", BUILD, ENROL)


def test_secure_boot_that_the_kernels_ignore(system):
    system.use()
    system.secure_boot()
    for release in (OLD, NEW):
        system.write(f"boot/config-{release}", "CONFIG_MODULES=y\nCONFIG_MODULE_SIG=y\n")
    system.expect_silence()


def test_enrolment(system):
    system.use()
    for release in (OLD, NEW):
        system.install(release, content=f"signer={SIGNER}\nsig_key={SERIAL}\n")
    system.secure_boot(bytes.fromhex(SERIAL.replace(":", "")) + SIGNER.encode())
    system.expect(0, "ok", f"signed by '{SIGNER}'")
    system.secure_boot(b"an older key of the same name: " + SIGNER.encode())
    system.expect(1, "FAIL", "a key that is not enrolled", ENROL)
    system.remove("proc/keys")
    system.expect(2, "UNKNOWN", "may not be enrolled", ENROL)


def test_fips(system):
    system.use()
    system.write("etc/default/grub", '#GRUB_CMDLINE_LINUX="fips=1"\n')
    system.expect_silence()
    system.write("etc/default/grub", 'GRUB_CMDLINE_LINUX="fips=1"\n')
    system.expect(1, "FAIL", "refuse to load with fips=1", "update-grub")


def test_over_2_tib(system):
    system.use()
    for cipher, size in ((NARROW, 2**41), (WIDE, 2**42), (NARROW, 2**41 + 512)):
        system.expect_silence()
        system.partition("sda2", cipher)
        os.truncate(system.root / "dev/sda2", size)
    system.expect(0, "WARNING", "vault: over 2 TiB", "mystrium convert")


@pytest.mark.parametrize(
    "cipher, options",
    [
        ("capi:mystrium-plain", "luks"),
        (NARROW, "header=/dev/sda2"),
        (NARROW, "plain,cipher=mystrium-plain"),
    ],
)
def test_over_2_tib_where_reencrypting_would_fail(system, cipher, options):
    system.use(options=options)
    system.partition("sda2", cipher)
    os.truncate(system.root / "dev/sda2", 2**42)
    system.expect(0, "WARNING", "vault: over 2 TiB", f"a new volume with --cipher {WIDE}")
    assert "convert" not in system.run().stdout.replace(str(system.root), "")


@pytest.mark.parametrize("source", ["header", "crypttab", "mapping", "mapping unlike its line"])
@pytest.mark.parametrize(
    "cipher",
    [
        "xymmer-mystrium-lmk",
        "mystrium:64-cbc-lmk",
        "mystrium-cbc-tcw",
        "capi:mystrium(xymmer-neon)-tcw:x",
        "xymmer-mystrium-null",
        "capi:mystrium-generic-null",
    ],
)
def test_harmful_iv_modes(system, cipher, source):
    if source == "header":
        system.use()
        system.partition("sda2", cipher)
    elif source == "crypttab":
        system.use(options=f"plain,cipher={cipher},size=256")
    else:
        system.map("dm-0", "vault", "sda2", cipher)
        if source != "mapping":
            system.use(options=f"plain,cipher={WIDE}")
    if "null" in cipher:
        system.expect(0, "WARNING", f"vault: {cipher} gives every sector the same tweak", WIDE)
    else:
        system.expect(1, "FAIL", f"vault: {cipher} reads back other data", WIDE)


def test_garbling_has_its_own_verdict(system):
    system.use()
    for cipher in "aes-cbc-lmk", "aes-cbc-null", "mysterion-cbc-tcw":
        system.partition("sda2", cipher)
        assert not re.search("reads back|tweak", system.run().stdout)
    system.partition("sda2", "mystrium-cbc-lmk")
    assert system.run().stdout.endswith("\nA disk does NOT read back what is written to it.\n")
    assert system.run("--list-volumes").returncode == 0
    system.install(NEW, ())
    assert "written to it. A disk will NOT open" in system.run().stdout


def test_module_that_is_left_out(system):
    system.use()
    system.write("usr/src/mystrium-1.0/left-out", "CONFIG_CRYPTO_MYSTERION=n\n")
    system.expect_silence()
    system.partition("sda2", "mysterion-xts-plain64")
    system.expect(1, "FAIL", "mysterion_cipher is left out", "/etc/mystrium.conf", "reconfigure")


def test_kernel_that_is_too_old(system):
    system.use()
    system.kernel("5.10.0-9-amd64")
    system.expect(1, "FAIL", "needs Linux 6.1 or later", "remove this one")


def test_the_mend_is_no_update_that_does_nothing(system):
    system.use("/")
    system.pack(f"boot/initrd.img-{NEW}", ())
    system.write("etc/initramfs-tools/update-initramfs.conf", 'update_initramfs="no"\n')
    system.expect(1, "FAIL", "lacks mystrium", f"update-initramfs -c -k {NEW}")


def test_the_mend_makes_boot_writable(system):
    system.root = system.root.rename(system.root.with_name("blankless"))
    system.write("etc/crypttab", "vault /dev/sda2 none luks,initramfs\n")
    system.pack(f"boot/initrd.img-{NEW}", ())
    system.write("proc/mounts", f"/dev/sda1 {system.root}/boot ext4 ro,relatime 0 0\n")
    system.expect(1, "FAIL", "lacks mystrium", "remount,rw /boot && ", PACK)


def test_the_update_initramfs_of_dracut(system):
    """dracut needs no crypttab in the image, and only its update-initramfs runs the boot hooks."""
    system.use("/")
    system.write("usr/sbin/update-initramfs", 'if dracut ${OPTS} --force "${initramfs}"; then\n')
    system.pack(f"boot/initrd.img-{NEW}", crypttab="")
    system.expect(2, "UNKNOWN", "may not unlock vault", "rd.luks.uuid=")
    system.write("etc/kernel/cmdline", f"root=/dev/mapper/vault rd.luks.uuid={UUID}")
    system.expect_silence()
    system.pack(f"boot/initrd.img-{NEW}", ())
    system.expect(1, "FAIL", "lacks mystrium", PACK)


@pytest.mark.parametrize("mount_point, grub", [("/", "grub"), ("/boot", "grub2")])
def test_boot_on_the_volume(system, mount_point, grub):
    system.use(mount_point)
    system.expect_silence()
    system.write(f"boot/{grub}/grub.cfg")
    system.expect(1, "FAIL", "vault: holds /boot", "mkfs.ext4", f"{grub}-install")
    system.write("etc/fstab", "/dev/mapper/vault / ext4\n/dev/sda1 /boot ext4\n")
    system.expect_silence()


def test_running_kernel(system):
    def register(*drivers):
        entry = "name : mystrium\ndriver : mystrium-{}\npriority : {}\nrefcnt : 1\n\n"
        system.write("proc/crypto", "".join(entry.format(*driver) for driver in drivers))

    system.write("proc/cpuinfo", "flags : fpu avx\n")
    register(("generic", 100))
    system.expect(0, "ok", "the driver is mystrium-generic")
    system.write("proc/cpuinfo", "flags : fpu sse2 avx2\n")
    system.expect(0, "WARNING", "though the CPU has sse2", f"build --force mystrium/1.0 -k {OLD}")
    system.write("proc/cpuinfo", "Features : half thumb vfp neon\n")
    register(("generic", 100), ("armv6", 200))
    system.expect(0, "WARNING", "the driver is mystrium-armv6, though the CPU has neon")
    register(("generic", 100), ("avx2", 300))
    system.expect(0, "ok", "the driver is mystrium-avx2")
    system.write("proc/sys/crypto/af_alg_restrict", "1\n")
    system.expect(0, "note", "blocks AF_ALG", "sysctl crypto.af_alg_restrict=0")


@pytest.mark.parametrize(
    "crypttab",
    [
        f"# comment\n\n  \t\n  #old /dev/sda9\n\tvault\tUUID={UUID}\tnone\tluks # why\n",
        f"\ufeffvault UUID={UUID} none luks\r\n\r\n",
        f"vault UUID={UUID.upper()}",
        f'vault UUID="{UUID}" -\n',
        "vault PARTUUID=0A1B2C3D-02",
        "vault LABEL=My\\040Disk",
        "vault PARTLABEL=Linux",
        f"vault /dev/disk/by-uuid/{UUID} none cipher=aes-xts-plain64",
        "vault /dev/sdb none header=/etc/header,discard",
        f"vault /dev/sdb /dev/urandom swap,cipher={WIDE},size=256",
        f"vault /dev/sdb none plain,cipher={WIDE}",
        "other /dev/sdb\nswap /dev/sdb /dev/urandom swap\nvault /dev/sda2",
    ],
)
def test_crypttab_as_people_write_it(system, crypttab):
    for link in ("partuuid/0a1b2c3d-02", "label/My\\x20Disk", "partlabel/Linux"):
        system.link(f"dev/disk/by-{link}", "dev/sda2")
    system.partition("sdb", "aes-xts-plain64")
    system.write("etc/header", luks2_header(WIDE))
    system.write("etc/crypttab", crypttab)
    result = system.run("--list-volumes")
    name, _, cipher = result.stdout.split("\t")
    assert (name, cipher.split()[0], result.returncode, result.stderr) == ("vault", WIDE, 0, "")


@pytest.mark.parametrize(
    "line, finding, fix",
    [
        ("vault UUID=1234 none luks", "cannot find UUID=1234", "blkid"),
        ("vault", "cannot find", "/etc/crypttab"),
        ("vault /dev/sda2 none header=/gone", "cannot find /gone", "blkid"),
        ("vault /dev/blank", "no readable LUKS header", "luksDump --debug"),
    ],
)
def test_volume_that_cannot_be_read(system, line, finding, fix):
    system.write("dev/blank")
    system.write("etc/crypttab", line)
    system.expect(2, "UNKNOWN", finding, fix)
    listed = system.run("--list-volumes")
    assert (listed.returncode, listed.stdout) == (2, "") and finding in listed.stderr


@pytest.mark.parametrize("options", [f"plain,cipher={WIDE}", "header=/dev/sda2"])
def test_known_cipher_on_a_missing_device(system, options):
    system.write("etc/crypttab", f"vault /dev/sdz none {options}")
    system.expect(2, "UNKNOWN", "cannot find /dev/sdz", "blkid")


def test_being_open_does_not_prove_that_it_opens_again(system):
    system.map("dm-0", "vault", "sda2", WIDE)
    system.write("etc/crypttab", "vault UUID=1234 none luks,nofail")
    system.expect(2, "UNKNOWN", "cannot find UUID=1234", "still open", "/etc/crypttab")
    system.use()
    system.write("dev/sda2", "wiped")
    system.expect(2, "UNKNOWN", "no readable LUKS header", "copy its data off")
    for options in "header=/unplugged", f"cipher={WIDE}":
        system.use(options=options)
        system.expect_silence()


def test_absent_disks_are_not_vouched_for(system):
    system.write("etc/crypttab", "away UUID=1234 none noauto\ngone /dev/sdz none luks,nofail")
    system.expect_silence()
    assert system.run().stdout.endswith("is attached will open. Not attached: away gone.\n")
    listed = system.run("--list-volumes")
    assert (listed.returncode, listed.stdout) == (0, "") and "not read: away gone" in listed.stderr


def test_failure_outranks_doubt(system):
    system.write("etc/crypttab", "vault /dev/sda2\ngone /dev/sdz\n")
    system.install(NEW, ())
    system.expect(1, "UNKNOWN", "cannot find /dev/sdz", "blkid")


@pytest.mark.parametrize(
    "options, message",
    [
        (["--loud"], "unrecognized arguments: --loud"),
        (["--sysroot="], "no system is mounted"),
        (["--root=/"], "unrecognized arguments"),
        (["--json", "-q"], "--json goes with neither"),
        ([f"--sysroot={TOP}/tools"], "no system is mounted"),
    ],
)
def test_bad_usage(system, options, message):
    result = system.run(*options)
    assert (result.returncode, result.stdout) == (2, "") and message in result.stderr


def test_help(system):
    result = system.run("--help")
    assert result.returncode == 0 and "--list-volumes" in result.stdout


def test_an_initramfs_from_before_an_upgrade(system):
    system.use("/")
    os.utime(system.root / f"boot/initrd.img-{NEW}", (0, 0))
    system.expect(0, "WARNING", "older than the modules", PACK)


def test_it_is_quick_when_no_image_must_be_read(system):
    system.use()
    system.write(f"boot/initrd.img-{NEW}", "never opened")
    before = os.times()
    system.expect_silence()
    assert sum(os.times()[2:4]) - sum(before[2:4]) < 0.7  # CPU time, so a busy host does not count


def test_a_table_of_absurd_size_is_refused(system):
    os.truncate(system.write("etc/crypttab"), 17 << 20)
    system.expect(2, "UNKNOWN", "is over 16 MiB")


@pytest.mark.parametrize("kmod, status", [(30, 0), (34, 1)])
def test_xz_that_the_kernel_refuses(system, kmod, status):
    system.use()
    system.install(NEW, suffix=".ko.xz", content=lzma.compress(b"code"))
    system.write(f"boot/config-{NEW}", "CONFIG_MODULE_COMPRESS_XZ=y\nCONFIG_MODULE_DECOMPRESS=y\n")
    system.write("var/lib/dpkg/status", f"Package: kmod\nSection: admin\nVersion: {kmod}-1\n")
    assert system.run().returncode == status
    system.install(NEW, suffix=".ko.xz", content=lzma.compress(b"code", check=lzma.CHECK_CRC32))
    system.expect_silence()


def test_an_untraced_root_may_lie_on_any_volume(system):
    system.use()
    system.pack(f"boot/initrd.img-{NEW}", ())
    system.write("etc/fstab", "/dev/mapper/vg-root / ext4\n")
    system.expect(2, "UNKNOWN", "whether the root lies on vault", PACK)
    system.map("dm-0", "vault", "sda2", WIDE)
    system.write("etc/fstab", "/dev/mapper/vault /ro ext4 ro\n/ro/ / overlay lowerdir=/ro\n")
    system.expect(1, "FAIL", "lacks mystrium", PACK)
