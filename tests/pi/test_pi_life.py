# SPDX-License-Identifier: GPL-2.0-only
"""The life of a Pi, with DKMS compiling in the guest.

Before each reboot, mystrium-check says whether the disks will open. The next boot must agree.
"""

import re
from dataclasses import dataclass

import pytest
from card import Card
from firmware import PI2, PI3
from pi_system import CLONE, DEBIAN_12, System, manual

from story import Story

pytestmark = pytest.mark.deep
story = Story()

APT = "apt-get -qy"
SWITCH = manual("config.txt").strip()
KEPT_STARTS = "THE NEXT BOOT STARTS THE KEPT LINUX"
HASH = "find /usr/bin /usr/sbin -type f -exec md5sum {} + >/boot/firmware/test/hashes"

# A key in the encrypted root opens the data disk.
MORE_DISKS = f"""
head -c 32 /dev/urandom >/etc/data.key
cryptsetup luksFormat -q -d /etc/data.key --cipher xymmer-mystrium-plain64 \\
    --offset 4096 --pbkdf pbkdf2 --pbkdf-force-iterations 1000 /dev/mmcblk0p3
cryptsetup open -d /etc/data.key /dev/mmcblk0p3 data
mkfs.ext4 -q -d /usr/local/share/man /dev/mapper/data
echo "data UUID=$(cryptsetup luksUUID /dev/mmcblk0p3) /etc/data.key luks" >>/etc/crypttab
echo "/dev/mapper/data /srv/data ext4 defaults 0 2" >>/etc/fstab
{manual("swap").replace("/dev/sdX1", "/dev/mmcblk0p4")}
"""
MORE_DISKS_ARE_OPEN = """
systemctl start dev-mapper-swap.swap
grep ^/dev/dm- /proc/swaps
mystrium status | grep '^swap .* xymmer-mystrium-plain64'
diff -r -x lost+found /srv/data /usr/local/share/man
"""


@dataclass
class Pi:
    card: Card
    prediction: str | None = None

    def reboot(self, script, series, flavour="arm"):
        """Into a kernel of this series, with the root open, as the check has promised."""
        assert self.prediction == "0"
        boot = self.card.boot(f"{script}\npredict", seconds=3600).passed()
        assert re.fullmatch(
            rf"{series}\.\d+[-+]\w+-{flavour}\w+ /dev/mapper/root", boot.field("running")
        )
        self.prediction = boot.field("check")
        return boot.console

    def config(self):
        return (self.card.firmware_partition() / "config.txt").read_text()


def new_pi(directory, board):
    flavour = {"armhf": "armmp", "arm64": "arm64"}[board.arch]
    wanted = re.search("apt install (.*)", manual("install"))[1].split()
    wanted += ["gcc", "pahole"]  # the first for DKMS, and the second for Linux 6.12
    system = System(
        directory / "root", board, f"linux-headers-{flavour}", *wanted, debian=DEBIAN_12
    )
    system.add_clone()
    for folder, kind in ("good", flavour), ("bad", f"rt-{flavour}"):
        system.offer(folder, f"linux-image-6.12-{kind}", f"linux-headers-6.12-{kind}")
    return Pi(Card.write(directory / "card", system, spare_mib=300))


@pytest.fixture(scope="module", params=[PI2, PI3], ids=str)
def pi(request, tmp_path_factory):
    return new_pi(tmp_path_factory.mktemp("pi"), request.param)


@story.step
def the_quick_start(pi):
    script = f"{HASH}\ncd /{CLONE}\n{manual('install')}\npredict"
    boot = pi.card.boot(script, seconds=3600).passed()
    assert "Ready. To convert the root" in boot.console
    pi.prediction = boot.field("check")


@story.step
def the_conversion_and_a_kernel_upgrade(pi):
    script = f"""
        md5sum --quiet -c /boot/firmware/test/hashes
        cryptsetup status root; grep mystrium-neon /proc/crypto
        {manual("status")}
        {MORE_DISKS}
        {APT} install /root/good/*.deb
    """
    console = pi.reboot(script, "6.1")
    assert "xymmer-mystrium-plain64" in console and "Kept kernel:  Linux 6.1." in console
    assert KEPT_STARTS not in console and f"\n{SWITCH}\n" in pi.config()


@story.step
def a_kernel_whose_build_fails(pi):
    """Its image comes before its headers, so the firmware's files are already overwritten."""
    script = f"""
        {MORE_DISKS_ARE_OPEN}
        rm -r /root/good; apt-get clean
        sed -i '1i #error planted' /usr/src/mystrium-*/*.c
        {APT} install /root/bad/linux-image-*.deb
        {APT} install /root/bad/linux-headers-*rt*.deb || true
        grep -m1 planted /var/lib/dkms/mystrium/*/build/make.log
    """
    console = pi.reboot(script, "6.12")
    assert f"{KEPT_STARTS} 6.12." in console and f"\n{SWITCH[1:]}\n" in pi.config()


@story.step
def the_kept_kernel_boots(pi):
    script = f"""
        {MORE_DISKS_ARE_OPEN}
        sed -i '/^os_prefix/s/^/#/' /boot/firmware/config.txt
        predict
        mystrium check | grep 'only in standby'
        echo "@@usual $status"
        sync /boot/firmware/config.txt
    """
    assert pi.prediction == "0"
    boot = pi.card.boot(script, cut_at=r"@@usual \d\n[^@]*@@exit")
    assert re.fullmatch(r"6\.12\.\d+\+\w+-arm\w+ /dev/mapper/root", boot.field("running"))
    pi.prediction = boot.field("usual")


@story.step
def the_broken_kernel_boots_in_standby_and_is_mended_there(pi):
    script = f"""
        {MORE_DISKS_ARE_OPEN}
        md5sum --quiet -c /boot/firmware/test/hashes
        cat /run/motd.d/mystrium
        sed -i 1d /usr/src/mystrium-*/*.c
        eval "$(grep 'sudo dkms' /run/motd.d/mystrium)"
    """
    console = pi.reboot(script, "6.12", flavour="rt-arm")
    assert "Mystrium is in STANDBY" in console


@story.step
def it_boots_with_the_module_again(pi):
    script = f"""
        {MORE_DISKS_ARE_OPEN}
        md5sum --quiet -c /boot/firmware/test/hashes
        mystrium status
    """
    console = pi.reboot(script, "6.12", flavour="rt-arm")
    assert "mystrium(xymmer-neon)" in console and "STANDBY" not in console


@story.step
def one_edited_line_starts_the_kept_kernel(pi, tmp_path):
    edited = pi.config().replace(SWITCH, SWITCH[1:]).replace("\n", "\r\n")
    (tmp_path / "config.txt").write_text(edited)
    pi.card.put("", tmp_path / "config.txt")
    assert "Next boot:    the kept" in pi.card.boot("mystrium fallback status").passed().console


@story.each_step()
def test_life(pi, step, tmp_path_factory):
    story.play(step, pi, tmp_path_factory)
