# SPDX-License-Identifier: GPL-2.0-only
"""mystrium-check reads crypttab as the boot does."""

import shlex
import subprocess

import pytest
from made_up import LINE, NEW, PACK, UUID, WIDE, luks2_header

SOURCE = f"vault UUID={UUID}"
PLAIN = f"vault /dev/sda2 /dev/urandom plain,swap,cipher={WIDE}"


def apply_fix(system):
    """Run the sed command that the check prints."""
    line = next(line for line in system.run().stdout.splitlines() if " sed -i " in line)
    subprocess.run([*shlex.split(line)[3:-1], system.root / "etc/crypttab"], check=True)


@pytest.mark.parametrize(
    "place, crypttab, cause",
    [
        ("/data", f"\ufeff{LINE}", "byte order mark"),
        ("/data", f"\ufeff# name device\n{LINE}", "byte order mark"),
        ("/data", f"vault uuid={UUID} none luks\n", f"write UUID={UUID}"),
        ("/data", f'vault UUID="{UUID.upper()}" none luks\n', "will not find"),
        ("/", LINE.strip(), "no final newline"),
        ("/", f"{SOURCE}\n", "no third field"),
        ("/", f"{SOURCE} none\r\n", "CRLF"),
        ("/", f"{SOURCE} none luks,tries=3\r\n", "CRLF"),
        ("/data", f"{SOURCE} none luks,initramfs\r\n", "CRLF"),
    ],
)
def test_a_misread_line_fails_until_its_fix_is_run(system, place, crypttab, cause):
    system.use(place)
    system.write("etc/crypttab", crypttab)
    system.expect(1, "FAIL", cause)
    apply_fix(system)
    system.expect_silence()


@pytest.mark.parametrize(
    "place, crypttab, cause",
    [
        ("/", f"{SOURCE} - luks", "takes - for a key file"),
        ("/", f"{SOURCE} none luks,tries=3 # why", "tries='3 # why'"),
        ("/", f"{SOURCE} none luks,keyscript=/gone", "keyscript /gone is missing"),
        ("/", f"{SOURCE} /key:LABEL=usb luks", "knows no key file on another device"),
        ("/", f"{SOURCE} /etc/fstab luks", "KEYFILE_PATTERN"),
        ("/data", f"{SOURCE} none initramfs # why", "'initramfs # why'"),
        ("/data", f"{SOURCE} /gone luks", "key file /gone is missing"),
        ("/data", f"{SOURCE} luks", "neither none nor"),
        ("/data", f"{SOURCE} /dev/urandom luks", "cannot be the key"),
        ("/data", LINE + LINE, "several lines"),
        ("none", f"{PLAIN},size=512", "no key of size=512"),
        ("none", f"{PLAIN},size=128", "no key of size=128"),
        ("none", PLAIN.replace("xymmer-", ""), "refuses cipher=mystrium-plain64"),
        ("none", PLAIN.replace(WIDE, WIDE.title()), "refuses cipher=Xymmer-Mystrium-Plain64"),
        ("none", PLAIN.replace("mystrium", "mystrim"), "refuses cipher=xymmer-mystrim-plain64"),
        ("none", PLAIN.replace("xymmer", "xymmer:0"), "refuses cipher=xymmer:0-"),
        ("none", f"{PLAIN},sector-size=8192", "refuses sector-size=8192"),
    ],
)
def test_a_line_that_cannot_open(system, place, crypttab, cause):
    system.use(place)
    system.write("etc/crypttab", crypttab + "\n")
    system.expect(1, "FAIL", cause, "/etc/crypt")


@pytest.mark.parametrize(
    "place, crypttab",
    [
        ("/", f"# comment\n\n\t{SOURCE}\tnone  \n"),
        ("/", f"{SOURCE} none luks\r\n"),  # the hook ignores luks<CR>, and finds out for itself
        ("/", f"{SOURCE} none luks,discard # why\n"),
        ("/", f'vault UUID="{UUID}" none luks,size=512,cipher=aes-xts-plain64\n'),
        ("/data", SOURCE),
        ("/data", f"{SOURCE} -\r\n\r\n"),
        ("/data", f"{SOURCE} /etc/fstab luks,tries=3 # why"),
        ("none", f"{PLAIN},size=384"),
        ("none", PLAIN.replace(WIDE, "mystrium")),
        ("none", PLAIN.replace(WIDE, "capi:mystrium(xymmer-neon)-plain64")),
    ],
)
def test_what_the_boot_accepts_passes(system, place, crypttab):
    system.use(place)
    system.write("etc/crypttab", crypttab)
    system.expect_silence()


def test_what_systemd_cannot_do(system):
    system.use(options="luks,keyscript=/etc/script")
    system.write("usr/lib/systemd/systemd")
    system.expect(1, "FAIL", "nothing reads crypttab", "apt install systemd-cryptsetup")
    system.use(options="luks,keyscript=/etc/script,x-initrd.attach")
    system.expect(1, "FAIL", "nothing reads crypttab")
    system.use(options="luks,keyscript=/etc/script")
    system.write("usr/lib/systemd/system-generators/systemd-cryptsetup-generator")
    system.expect(1, "FAIL", "systemd ignores keyscript=")
    system.use("none", "luks,keyscript=/etc/script,x-initrd.attach")
    system.write("etc/script").chmod(0o755)
    system.write("etc/initramfs-tools/conf.d/resume", "RESUME=/dev/mapper/vault")
    system.expect_silence()


@pytest.mark.parametrize(
    "line, cause",
    [
        ("swap /dev/sda3 none luks\n", "has no line for vault"),
        ("vault UUID=1234 none luks\n", "looks for vault on UUID=1234"),
        (f"{SOURCE} none luks,keyscript=/gone\n", "lacks the keyscript"),
        (f"{SOURCE} /cryptroot/keyfiles/vault.key luks\n", "lacks the key file"),
    ],
)
def test_the_images_own_line(system, line, cause):
    system.use("/")
    system.pack(f"boot/initrd.img-{NEW}", crypttab=line)
    system.expect(1, "FAIL", cause, PACK)


def test_a_detached_header_that_the_image_lacks(system):
    system.use("/", "header=/etc/header")
    system.write("etc/header", luks2_header(WIDE))
    system.pack(f"boot/initrd.img-{NEW}", crypttab=f"{SOURCE} none header=/etc/header\n")
    system.expect(2, "UNKNOWN", "lacks /etc/header", PACK)
