# SPDX-License-Identifier: GPL-2.0-only
"""mystrium-convert --root on the running system: what it refuses, and what it undoes."""

import hashlib
import json

import pytest
from made_up import cpio
from running_pi import DISK_ID, FIRMWARE, HIBERNATION, PLAN, RELEASE

from mystrium_tools.convert.root import kit

UNDONE = "The preparation is undone"
CMDLINE, ROOT = f"{FIRMWARE}/cmdline.txt", f"root=PARTUUID={DISK_ID}-02"


def add_kit(pi):
    for name in kit.PROGRAMS:
        pi.write(f"kit/{kit.own_cpu()}/{name}", "code")
    pi.write(f"kit/{kit.own_cpu()}/SHA256SUMS", hashlib.sha256(b"code").hexdigest())
    pi.write("kit/README.txt", "new")
    return "--kit=/kit"


@pytest.mark.parametrize(
    "files, cause",
    [
        ({"usr/sbin/update-initramfs": "dracut -q --force $1"}, "apt install systemd-cryptsetup"),
        ({"etc/kernel/postinst.d/dracut": "", "usr/bin/dracut": ""}, "for each new kernel"),
        ({f"{FIRMWARE}/initramfs8": cpio({"lib/dracut-lib.sh": "x"}).decode()}, "dracut built"),
        ({CMDLINE: f"overlayroot=tmpfs {ROOT}"}, f"overlayroot=tmpfs in /{CMDLINE}"),
        ({CMDLINE: f"boot=overlay {ROOT}"}, "disable_overlayfs"),
        ({"etc/overlayroot.local.conf": 'overlayroot="tmpfs:swap=1"'}, "overlayroot.local.conf"),
        ({"proc/mounts": "overlayroot / overlay rw 0 0\n"}, "disable_overlayfs"),
        ({"partuuids/sda1": f"{DISK_ID}-01"}, "unplug the copy"),
        ({PLAN: json.dumps({"version": 3})}, "has version 3"),
    ],
)
def test_refusals(running_pi, files, cause):
    pi = running_pi("plain")
    for name, text in files.items():
        pi.write(name, text)
    before = pi.files()
    pi.prepare().refused(cause)
    assert pi.files() == before


def test_the_plan_covers_the_first_boots_secrets_and_the_swap(running_pi):
    pi = running_pi("plain")
    pi.write(f"{FIRMWARE}/user-data", "password: made-up")
    pi.write("etc/fstab", pi.read("etc/fstab") + "/dev/sdb3 none swap sw\n")
    plan = pi.prepare("--dry-run").passed().text
    assert "Move user-data" in plan and "'/dev/sdb3' is no swap" in plan


def test_what_is_left_of_dracut_and_overlayroot_is_no_obstacle(running_pi):
    pi = running_pi("plain")
    pi.write("etc/kernel/postinst.d/dracut")
    pi.write("etc/overlayroot.conf", 'overlayroot_cfgdisk="disabled"\noverlayroot="tmpfs"\n')
    pi.write(CMDLINE, f"{ROOT} overlayroot=disabled\n")
    before = pi.files()
    assert "The plan" in pi.prepare("--dry-run").passed().text and pi.files() == before


@pytest.mark.parametrize(
    "stage, script, cause",
    [
        ("plain", "echo no such module; exit 1", "no such module"),
        ("plain", "kill -TERM $PPID", "interrupted by SIGTERM"),
        ("plain", "kill -HUP $PPID", "interrupted by SIGHUP"),
        ("armed", "kill -INT $PPID", "interrupted by SIGINT"),
    ],
)
def test_a_failure_leaves_the_system_as_it_was(running_pi, stage, script, cause):
    pi = running_pi(stage)
    pi.write("during-mkinitramfs", script)
    pi.write(f"{FIRMWARE}/mystrium-kit/README.txt", "old")
    before = pi.files()
    pi.prepare(add_kit(pi)).refused(cause, UNDONE)
    assert pi.files() == before


def test_an_image_that_was_replaced_comes_back(running_pi):
    pi = running_pi("plain")
    (pi.root / FIRMWARE / "initramfs8.mystrium-new").mkdir()  # so that the second cannot be written
    before = pi.files()
    pi.prepare(add_kit(pi)).refused("initramfs8", "Is a directory", UNDONE)
    assert pi.files() == before


@pytest.mark.parametrize("fault, cause", [("eio", "Input/output error"), ("bug", "ZeroDivision")])
def test_a_header_that_cannot_be_changed_disarms_the_boot(running_pi, fault, cause):
    pi = running_pi("luks")
    before = pi.files(), pi.digest()
    result = pi.prepare(faults=[f"{fault} untouched"])
    assert result.status == 1 and cause in result.text and UNDONE in result.text, result.text
    assert (pi.files(), pi.digest()) == before


def test_ctrl_c_while_the_header_is_drafted_undoes_the_preparation(running_pi):
    pi = running_pi("luks")
    before = pi.files(), pi.digest()
    pi.prepare(faults=["interrupt draft"]).refused("SIGINT", UNDONE)
    assert (pi.files(), pi.digest()) == before


def test_once_the_header_has_changed_the_boot_stays_armed(running_pi):
    pi = running_pi("luks")
    result = pi.prepare(faults=["eio header-flush"]).refused("Input/output error", "Reboot to")
    assert UNDONE not in result.text and pi.has(PLAN) and pi.has(HIBERNATION)
    for image in (f"{FIRMWARE}/initramfs8", f"boot/initrd.img-{RELEASE}"):
        assert "mystrium-convert-root" in pi.read(image)


def test_a_rollback_that_fails_keeps_the_plan_of_an_armed_image(running_pi):
    pi = running_pi("plain")
    (pi.root / FIRMWARE / "initramfs8.mystrium-new").mkdir()
    pi.write("during-mkinitramfs", "rm /var/tmp/*/*")  # the old images' copies
    pi.prepare().refused("Is a directory", "cannot be undone")
    assert "mystrium-convert-root" in pi.read(f"boot/initrd.img-{RELEASE}") and pi.has(PLAN)
