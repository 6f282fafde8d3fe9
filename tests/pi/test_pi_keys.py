# SPDX-License-Identifier: GPL-2.0-only
"""A Pi without a keyboard: encrypted with nobody there, given each kind of key, and decrypted."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import peripherals
import pytest
from card import PASSPHRASE, Card
from firmware import PI3
from peripherals import STICK, TANG, WAIT_FOR_CABLE, WAIT_FOR_STICK, Tang
from pi_system import DISK_ID, manual
from root_conversion import CHEAP, CHECK_HASHES, HASH, STATUS, assert_converted, new_system

from story import Story

pytestmark = pytest.mark.deep
story = Story()

MARKER = "LEFT-IN-FREE-SPACE"
# As Ansible runs a command. The script lies on the card, so it has the passphrase backwards.
UNATTENDED = f"""
    set +x; passphrase() {{ echo '{PASSPHRASE[::-1]}' | rev | tr -d '\\n'; }}
    unattended() {{ echo "@@$1 $(shift; passphrase | setsid mystrium "$@" --json -d -)"; }}
    convert="convert --root -y {CHEAP}"
"""
KEY_ID = """cryptsetup luksDump /dev/mmcblk0p2 | sed -n 's/^.Digest: *\\(.*\\)/@@digest \\1/p'"""


@dataclass
class Pi:
    card: Card
    folder: Path
    tang: Tang
    ssh_key: Path
    digest: str = ""

    def boot_alone(self, script, *options):
        """Nobody types. clevis answers the usual question, so a question proves nothing."""
        return self.card.boot(UNATTENDED + script, type_at=None, options=options).passed()

    @property
    def cable(self):
        return peripherals.cable(tang=self.tang)

    @property
    def stick(self):
        return peripherals.stick(self.folder)

    def has(self, text):
        return text.encode() in self.card.image.read_bytes()


def outcome(boot, name):
    result = json.loads(boot.field(name))
    return result["changed"], result["reboot_required"]


@pytest.fixture(scope="module")
def pi(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    system = new_system(folder, PI3, "clevis-initramfs", "dropbear-initramfs")
    key = peripherals.ssh_key(folder)
    system.write("root/.ssh/authorized_keys", key.with_suffix(".pub").read_text())
    return Pi(Card.write(folder / "card", system, spare_mib=260), folder, Tang(folder), key)


@story.step
def a_program_prepares_it_twice(pi):
    boot = pi.boot_alone(
        f"""{HASH}; {WAIT_FOR_CABLE}
        yes $(echo {MARKER[::-1]} | rev) | head -c 100M >/var/gone; sync; rm /var/gone
        dropbearkey -t ed25519 -f /etc/dropbear/initramfs/dropbear_ed25519_host_key
        unattended wrong $convert --unlock 'tang={TANG}#another'
        unattended first $convert --unlock 'tang={TANG}#{pi.tang.thumbprint}'
        unattended second $convert --unlock 'tang={TANG}#{pi.tang.thumbprint}'
        """,
        *pi.cable,
    )
    assert boot.field("wrong") == "" and "is not the one with another" in boot.console
    assert (outcome(boot, "first"), outcome(boot, "second")) == ((True, True), (False, True))
    assert pi.has(MARKER) and not pi.has(PASSPHRASE)


@story.step
def tang_converts_it_and_the_free_space_is_cleared(pi):
    boot = pi.boot_alone(
        f"""{CHECK_HASHES}; {WAIT_FOR_CABLE}; {WAIT_FOR_STICK}
        while mystrium status | grep 'still holds old content'; do sleep 20; done
        journalctl -b -o cat -t mystrium-clear
        unattended again $convert --unlock tang={TANG}
        grep discard /etc/crypttab; dmsetup table root | grep -o allow_discards
        unattended usb key add usb {STICK}
        sudo() {{ [ "$1" = apt ] || "$@"; }}
        {manual("ssh")}
        unattended usb_again key add usb {STICK}
        {STATUS}; {KEY_ID}
        unattended rekey $convert --rekey
        """,
        *pi.cable,
        *pi.stick,
    )
    assert_converted(boot)
    assert "The free space of /dev/mmcblk0p2 is cleared" in boot.console
    changes = [outcome(boot, name)[0] for name in ("again", "usb", "usb_again", "rekey")]
    assert changes == [False, True, False, True]
    assert not pi.has(MARKER) and not pi.has(PASSPHRASE)
    pi.digest = boot.field("digest")


@story.step
def the_stick_gives_it_a_new_key_without_the_server(pi):
    boot = pi.boot_alone(
        f"""{CHECK_HASHES}; {STATUS}; {KEY_ID}
        echo "@@keys $(mystrium key list --json | tr -d '\\n')"
        """,
        *pi.stick,
    )
    assert_converted(boot)
    assert boot.field("digest") not in (None, pi.digest)
    kinds = [key["kind"] for key in json.loads(boot.field("keys"))["keys"]]
    assert sorted(kinds) == ["passphrase", "ssh", "tang", "usb"]


@story.step
def the_server_opens_the_new_key_without_the_stick(pi):
    boot = pi.boot_alone(STATUS, *pi.cable)
    assert_converted(boot)
    assert "is absent, so the boot will ask" in boot.console


@story.step
def the_passphrase_opens_it_without_either(pi):
    script = "mystrium key remove tang; mystrium key remove usb; predict; mystrium key list"
    script += "; mystrium convert --root --to none -y"
    boot = pi.card.boot(script, options=peripherals.cable()).passed()
    assert "Please unlock disk root" in boot.console and boot.field("check") == "0"


@story.step
def it_is_decrypted_over_ssh(pi):
    port, script = peripherals.free_port(), f"{CHECK_HASHES}; cat /etc/crypttab /etc/fstab"
    with ThreadPoolExecutor() as pool:
        seen = pool.submit(peripherals.unlock_over_ssh, port, pi.ssh_key, "root is converted")
        boot = pi.boot_alone(script, *peripherals.cable(ssh_port=port))
    assert "MiB, 100%" in seen.result() and "The root is decrypted" in boot.console
    boot = pi.boot_alone(f"{script}; unattended again $convert --to none; predict")
    assert boot.field("running").endswith(" /dev/mmcblk0p2") and not outcome(boot, "again")[0]
    assert f"PARTUUID={DISK_ID}-02 / " in boot.console and "mystrium-convert:" not in boot.console
    assert not (pi.card.firmware_partition() / "mystrium-kept").exists()


@story.each_step()
def test_life(pi, step, tmp_path_factory):
    story.play(step, pi, tmp_path_factory)
