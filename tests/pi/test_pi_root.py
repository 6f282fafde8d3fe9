# SPDX-License-Identifier: GPL-2.0-only
"""mystrium-convert --root on an emulated Pi, with modules that the host has built."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import firmware
import peripherals
import pytest
from card import PASSPHRASE, Card
from firmware import PI2, PI3
from pi_system import DEBIAN_12, DISK_ID, manual
from root_conversion import (
    ADIANTUM,
    CHEAP,
    CONVERT,
    FINISHED,
    HASH,
    VERIFY,
    assert_converted,
    assert_finished,
    new_system,
)

from common.host import TOP, output


@pytest.mark.background
def test_a_pi_boots_into_an_encrypted_root(tmp_path):
    card = Card.write(tmp_path / "card", new_system(tmp_path, PI3), spare_mib=64)
    card.boot(f"grep -q ^13 /etc/debian_version; {CONVERT}").passed()
    assert_finished(card, card.boot(FINISHED))


@pytest.mark.deep
def test_debian_12(tmp_path):
    card = Card.write(tmp_path / "card", new_system(tmp_path, PI2, debian=DEBIAN_12))
    card.boot(f"grep -q ^12 /etc/debian_version; {HASH}; {CONVERT}").passed()
    assert_finished(card, card.boot(VERIFY))
    assert_finished(card, card.boot(VERIFY))


@pytest.mark.deep
def test_power_cuts_on_the_way(tmp_path):
    system = new_system(tmp_path, PI2)
    output("make", "-C", TOP, "kit", "CPUS=armv6")
    shutil.copytree(TOP / "build/kit", system.root / "usr/local/share/mystrium/kit")
    card = Card.write(tmp_path / "card", system)
    card.boot(f"{HASH}; sync; {CONVERT}", cut_at="Building the initramfs")
    script = f"""printf 'yes\\nyes\\n' | mystrium-convert --root --console {CHEAP}
        cd /boot/firmware/mystrium-kit/armv6; sha256sum -c SHA256SUMS; ./mystrium-mount --help"""
    assert "keep a kit elsewhere too" in card.boot(script).passed().console
    for moment in (
        "Repeat the passphrase",
        "Preparing the new header",
        "Moving the data",
        r"MiB, [3-9]\d%",
        "The root is converted",
        "Building the initramfs",
    ):
        card.boot("", cut_at=moment)
    assert_converted(card.boot(VERIFY))
    boot = card.boot(f"{VERIFY}\nls /boot/firmware/mystrium-kept")
    assert_finished(card, boot)
    assert "mystrium-convert:" not in boot.console


@pytest.mark.deep
def test_without_a_screen_to_adiantum_and_then_to_mystrium(tmp_path):
    key = peripherals.ssh_key(tmp_path)
    system = new_system(tmp_path, PI3, "dropbear-initramfs")
    system.write("root/.ssh/authorized_keys", key.with_suffix(".pub").read_text())
    card = Card.write(tmp_path / "card", system)
    script = f"""
        mystrium-convert --root --dry-run && exit 1
        printf '%s\\n' phy-generic dwc2 cdc_ether >>/etc/initramfs-tools/modules
        dropbearkey -t ed25519 -f /etc/dropbear/initramfs/dropbear_ed25519_host_key
        cp /root/.ssh/authorized_keys /etc/dropbear/initramfs
        {HASH}
        sudo() {{ [ "$1" = reboot ] || "$@" --yes {CHEAP}; }}
        {manual("back")}
    """
    console = card.boot(script).passed().console
    assert "nobody could type the passphrase" in console and "* over ssh" in console

    port = peripherals.free_port()
    with ThreadPoolExecutor() as pool:
        seen = pool.submit(peripherals.unlock_over_ssh, port, key)
        boot = card.boot(
            f"""{VERIFY}
            echo IP=off >/etc/initramfs-tools/conf.d/no-cable
            printf '{PASSPHRASE}' >/run/key; {CONVERT} --key-file /run/key
            """,
            type_at=None,
            options=peripherals.cable(ssh_port=port),
        )
    assert "MiB, 100%" in seen.result()
    assert_converted(boot, ADIANTUM)
    assert_finished(card, card.boot(VERIFY))


def as_grub_would(partition, board):
    _, kernel, *arguments, _, image = (partition / "grub/grub.cfg").read_text().split()
    files = (partition / name.lstrip("/") for name in (kernel, image, board.device_tree))
    return firmware.BootFiles(*files, " ".join(arguments))


@pytest.mark.deep
def test_debian_with_grub(tmp_path):
    """Partition 1 is /boot here. GRUB itself does not run."""
    system, uuid = new_system(tmp_path, PI3), "6d797374-7269-456d-8000-726f6f740002"
    files, release = system.root / "boot/firmware", system.release
    (files / "initramfs8").rename(files / f"initrd.img-{release}")
    for name in ("config.txt", "cmdline.txt", "kernel8.img"):
        (files / name).unlink()
    for path in system.root.glob(f"boot/*-{release}"):
        shutil.move(path, files)
    entry = f"linux /vmlinuz-{release} root=UUID={uuid} ro console={PI3.serial0}"
    system.write("boot/firmware/grub/grub.cfg", f"{entry}\ninitrd /initrd.img-{release}\n")
    output("sed", "-i", f"s/^PARTUUID={DISK_ID}-02/UUID={uuid}/", system.root / "etc/fstab")
    for name in ("etc/fstab", "etc/systemd/system/test.service"):
        output("sed", "-i", "s#/boot/firmware#/boot#", system.root / name)
    card = Card.write(tmp_path / "card", system, uuid=uuid)
    card.loader = as_grub_would
    card.boot(f"{HASH}; {CONVERT}").passed()
    assert_converted(card.boot(VERIFY))
    assert_finished(card, card.boot(VERIFY))
