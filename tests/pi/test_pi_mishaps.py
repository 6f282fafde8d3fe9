# SPDX-License-Identifier: GPL-2.0-only
"""The boot that converts a Pi's root, with a card that fails, and with a copy of it attached."""

import dataclasses
import hashlib
import subprocess

import firmware
import pytest
from card import HELD, ROOT_START, SIZE, Card
from firmware import PI3
from pi_system import HERE
from root_conversion import CHECK_HASHES, CONVERT, HASH, VERIFY, assert_finished, new_system

from common.host import output
from common.targets import Target

pytestmark = pytest.mark.deep


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    directory = tmp_path_factory.mktemp("prepared")
    card = Card.write(directory / "card", new_system(directory, PI3), spare_mib=64)
    usb_disks = "printf '%s\\n' phy-generic dwc2 usb-storage sd_mod >>/etc/initramfs-tools/modules"
    card.boot(f"{usb_disks}; {HASH}; {CONVERT}").passed()
    return card


@pytest.fixture
def card(prepared, tmp_path):
    return prepared.copy(tmp_path / "card")


def boot_failing(card, script, arguments):
    """Boot with failing_card.c in a second archive behind the card's own initramfs."""
    (overlay := card.image.with_name("overlay")).joinpath("etc").mkdir(parents=True)
    compiler = Target(card.board.arch).tool("gcc"), "-O2", "-Wall", "-Werror", "-shared", "-fPIC"
    output(*compiler, "-o", overlay / "failing_card.so", HERE / "failing_card.c")
    (overlay / "etc/ld.so.preload").write_text("/failing_card.so\n")
    archive = subprocess.check_output("find . | cpio -o -H newc --quiet", shell=True, cwd=overlay)

    def loader(partition, board):
        files = firmware.choose(partition, board)
        with files.initramfs.open("ab") as initramfs:
            initramfs.write(bytes(-initramfs.tell() % 4) + archive)
        return dataclasses.replace(files, arguments=f"{files.arguments} {arguments}")

    boot = Card(card.image, card.board, loader).boot(script)
    assert boot.field("failed"), "no write has failed"
    assert not boot.field("misused")
    return boot


@pytest.mark.parametrize("write", ["first", "header"])
def test_one_write_error(card, write):
    boot = boot_failing(card, VERIFY, f"failing_write={write}")
    assert "Input/output error" in boot.console
    assert_finished(card, boot)


def test_write_errors_until_the_power_is_cut(card):
    boot = boot_failing(card, "", "failing_write=header card_stays_broken=1")
    assert HELD in boot.console and "Do not run fsck" in boot.console
    assert_finished(card, card.boot(VERIFY))


def with_time_for_usb(partition, board):
    """The disk that appears last takes over the links in /dev/disk."""
    files = firmware.choose(partition, board)
    return dataclasses.replace(files, arguments=f"{files.arguments} rootdelay=40")


def root_digest(card):
    return hashlib.sha256(card.read(ROOT_START, SIZE)).hexdigest()


def test_a_copy_is_attached_for_the_reboot(card, tmp_path):
    card.leave_script(CHECK_HASHES)  # the system may mount either boot partition
    copy = card.copy(tmp_path / "copy")
    before = root_digest(copy)
    reader = ["-drive", f"if=none,id=copy,format=raw,cache=unsafe,file={copy.image}"]
    reader += ["-device", "usb-storage,drive=copy"]
    boot = Card(card.image, card.board, with_time_for_usb).boot(CHECK_HASHES, options=reader)
    assert root_digest(copy) == before
    assert boot.passed().field("running").endswith(" /dev/mmcblk0p2")
    assert "unplug the copy" in boot.console

    assert_finished(card, card.boot(VERIFY))
