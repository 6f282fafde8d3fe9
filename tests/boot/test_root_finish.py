# SPDX-License-Identifier: GPL-2.0-only
"""mystrium-convert --root once the system is up again."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from running_pi import CARD, COPY, FIRMWARE, HEADER_SIZE, HIBERNATION, PASSPHRASE, PLAN, SIZE

from common.host import TOP, output

ON_BOOT, IN_ROOT = f"{FIRMWARE}/mystrium-backup", "var/backups/mystrium"
VERSION_1 = Path(__file__).with_name("convert-root-version-1.json")  # as that release wrote it


def is_armed(pi):
    return pi.has(PLAN) or "mystrium-convert-root" in pi.read(f"{FIRMWARE}/initramfs8")


def assert_finished(pi, folder=IN_ROOT):
    uuid = pi.content(tag="UUID")
    assert not is_armed(pi) and not pi.has(HIBERNATION)
    assert f"root UUID={uuid} " in pi.read("etc/crypttab")
    assert "root=/dev/mapper/root" in pi.read(f"{FIRMWARE}/cmdline.txt")
    backups = [path for top in ("boot", "etc", "var") for path in pi.root.glob(f"{top}/**/{uuid}*")]
    assert backups == [pi.root / folder / f"{uuid}.header"]
    key = f"--key-file={pi.write('tmp/key', PASSPHRASE)}"
    output("/sbin/cryptsetup", "open", "--test-passphrase", "--disable-locks", key, backups[0])


def leave_on_boot(pi, *names):
    """Return a second name for each file, which shows whether it was overwritten."""
    witnesses = [pi.root / "tmp" / name for name in names]
    for name, witness in zip(names, witnesses, strict=True):
        witness.hardlink_to(pi.write(f"{ON_BOOT}/{name}", "keyslots"))
    return witnesses


def test_the_only_backup_ends_inside_the_root_across_power_cuts(running_pi):
    pi = running_pi("converted")
    uuid = pi.content(tag="UUID")
    suffixes = "header", "header.mystrium-new", "redo", "unfinished"
    witnesses = leave_on_boot(
        pi, "draft", "given-up.redo", *(f"{uuid}.{suffix}" for suffix in suffixes)
    )
    other = pi.write(f"{ON_BOOT}/another-volume.header", "keyslots")
    for moment in (".redo", "convert-root"):
        assert pi.finish(faults=[f"kill-machine {moment}"]).status == 99
        assert pi.has(f"{IN_ROOT}/{uuid}.header") and pi.has(PLAN)
    assert f"Copy /{IN_ROOT}/{uuid}.header" in pi.finish().passed().text
    assert_finished(pi)
    assert {witness.read_bytes() for witness in witnesses} == {bytes(8)}
    assert list((pi.root / ON_BOOT).iterdir()) == [other] and other.read_text() == "keyslots"


def test_calling_off_disarms_the_images_of_other_kernels_too(running_pi):
    pi, other = running_pi("armed"), "6.12.47+rpt-rpi-2712"
    pi.write(f"usr/lib/modules/{other}/modules.dep")
    pi.write(f"boot/vmlinuz-{other}", f"\0Linux version {other} (builder)\n")
    pi.run("mkinitramfs", "-o", f"/boot/initrd.img-{other}", other).passed()
    pi.program("usr/sbin/update-initramfs", "exit 1")
    pi.finish().refused("update-initramfs failed")
    assert pi.has(PLAN)
    pi.program("usr/sbin/update-initramfs", 'mkinitramfs -o "/boot/initrd.img-$3" "$3"')
    pi.finish().passed()
    assert not is_armed(pi) and "convert-root" not in pi.read(f"boot/initrd.img-{other}")


@pytest.mark.parametrize(
    "wanted, folder",
    [
        ("/var/mine", "var/mine"),
        (f"/{ON_BOOT}", ON_BOOT),
        ("/etc/fstab/folder", IN_ROOT),
    ],
)
def test_the_backup_goes_where_the_user_asked_if_it_can(running_pi, wanted, folder):
    pi = running_pi("converted")
    pi.write(PLAN, json.dumps(json.loads(pi.read(PLAN)) | {"backup_dir": wanted}))
    pi.finish().passed()
    assert_finished(pi, folder)


def test_the_backup_avoids_a_var_that_is_not_encrypted(running_pi):
    pi = running_pi("converted")
    pi.write("proc/mounts", pi.read("proc/mounts") + "/dev/sdb1 /var ext4 rw 0 0\n")
    pi.finish().passed()
    assert_finished(pi, "etc/mystrium/header-backups")


def test_the_boot_stays_armed_until_the_secrets_and_the_swap_are_dealt_with(running_pi):
    pi = running_pi("converted")
    pi.write(f"{FIRMWARE}/network-config", "password: made-up")
    record = pi.write("etc/mystrium/swap/swap_1.json", "damaged")
    pi.finish().refused("half-encrypted swap")
    assert "mystrium-convert-root" in pi.read(f"{FIRMWARE}/initramfs8")
    assert not pi.has(f"{FIRMWARE}/network-config")
    record.unlink()
    pi.finish().passed()
    assert_finished(pi)


def test_a_plan_of_version_1_is_carried_out(running_pi):
    pi = running_pi("armed")
    pi.write(PLAN, VERSION_1.read_text())
    pi.run_hook().passed()
    assert pi.boot(PASSPHRASE, PASSPHRASE).checked == "/dev/mapper/root"
    pi.run_from()
    pi.finish().passed()
    assert_finished(pi)
    assert pi.content(tag="UUID") == json.loads(VERSION_1.read_text())["wishes"]["uuid"]


def test_a_backup_that_a_finished_conversion_left_on_the_boot_partition_is_moved(running_pi):
    pi = running_pi("luks")
    (witness,) = leave_on_boot(pi, f"{pi.content(tag='UUID')}.header")
    pi.prepare("--sector-size=4096", "--dry-run").passed()
    assert witness.read_text() == "keyslots"
    pi.prepare("--sector-size=4096").passed()
    assert_finished(pi)
    assert witness.read_bytes() == bytes(8)


def test_a_root_can_change_only_its_sector_size(running_pi):
    pi = running_pi("armed luks")
    pi.finish().refused("only half converted")
    assert is_armed(pi) and pi.has(HIBERNATION)
    assert pi.boot(PASSPHRASE).checked
    pi.run_from()
    assert "The root is on aes-xts-plain64" in pi.finish().passed().text
    assert_finished(pi)
    assert "sector: 512" in output("/sbin/cryptsetup", "luksDump", pi.partition())


def test_a_root_that_boots_halfway_is_named_as_a_volume_and_stays_armed(running_pi):
    pi = running_pi("halfway")
    assert pi.boot("").checked == "/dev/mapper/root"
    pi.run_from()
    pi.write("sys/class/block/dm-0/size", str((SIZE - 2 * HEADER_SIZE) // 512))
    pi.finish().refused("only half converted")
    assert is_armed(pi) and pi.has(HIBERNATION) and pi.has(ON_BOOT)
    assert "root=/dev/mapper/root" in pi.read(f"{FIRMWARE}/cmdline.txt")


def test_uninstalling_waits_for_the_finish(tmp_path):
    (tmp_path / PLAN).parent.mkdir(parents=True)
    (tmp_path / PLAN).touch()
    places = {"DESTDIR": tmp_path, "PREFIX": "/usr/local", "PATH": os.defpath}
    command = [TOP / "packaging/installer", "uninstall"]
    result = subprocess.run(command, env=places, capture_output=True, text=True)
    assert result.returncode == 1 and "conversion is not finished" in result.stderr


def test_a_conversion_that_is_called_off_leaves_no_header(running_pi):
    pi = running_pi("stamped")
    assert pi.has(ON_BOOT) and pi.boot("").checked
    pi.write(f"{FIRMWARE}/network-config")
    assert "was not converted" in pi.finish().passed().text
    assert pi.has(f"{FIRMWARE}/network-config")
    assert not is_armed(pi) and not pi.has(ON_BOOT) and not pi.read("etc/crypttab")


@pytest.mark.parametrize("stage, before", [("armed", "plain"), ("armed luks", "luks")])
def test_a_prepared_conversion_is_shown_and_can_be_cancelled(running_pi, stages, stage, before):
    pi, cancel = running_pi(stage), ("mystrium", "convert", "--root", "--cancel")
    (job,) = json.loads(pi.run("mystrium", "status", "--json").text)["jobs"]
    assert (job["device"], job["next"]) == (f"/dev/{CARD}2", "sudo reboot")
    assert "is cancelled" in pi.run(*cancel).passed().text
    assert not is_armed(pi) and not pi.has(HIBERNATION) and not pi.has(ON_BOOT)
    if before == "luks":
        dump = "/sbin/cryptsetup", "luksDump", "--dump-json-metadata"
        now, then = (json.loads(output(*dump, p.partition())) for p in (pi, stages(before)))
        assert now == then
    assert "No conversion" in pi.run(*cancel).passed().text


def test_a_converted_root_cannot_be_cancelled(running_pi):
    pi = running_pi("converted")
    pi.run("mystrium", "convert", "--root", "--cancel").refused("cannot cancel")
    assert is_armed(pi)
    pi.finish().passed()
    assert "The root is converted. Unlock it" in pi.read("tmp/log")


def copy_attached(pi):
    pi.attach(COPY)
    output("/sbin/mkfs.ext4", "-qF", pi.partition(COPY))  # from before the conversion


def running_from_a_clone(pi):
    pi.attach(COPY, "99999999")
    pi.remove("sys/class/block/dm-0")
    pi.run_from(COPY)


def another_boot_partition(pi):
    pi.attach(COPY, "99999999")
    pi.run_from(CARD, boot_disk=COPY)


def a_copy_under_the_originals_boot_partition(pi):
    copy_attached(pi)
    pi.remove(f"partuuids/{CARD}2", f"partuuids/{COPY}1")
    pi.run_from(COPY, boot_disk=CARD)


@pytest.mark.parametrize(
    "change, cause",
    [
        (copy_attached, "unplug the copy"),
        (running_from_a_clone, f"the system runs from /dev/{COPY}2"),
        (another_boot_partition, "is not the boot partition of the plan"),
        (a_copy_under_the_originals_boot_partition, "may be half converted"),
        (lambda pi: pi.write(PLAN, '{"version": 3}'), "has version 3"),
    ],
)
def test_in_doubt_the_finish_changes_nothing(running_pi, change, cause):
    change(pi := running_pi("converted"))
    before = pi.files() | {HIBERNATION: True}
    pi.finish().refused(cause)
    assert pi.files() == before
