# SPDX-License-Identifier: GPL-2.0-only
"""mystrium convert --root from a program, to a new key, and back to no encryption."""

import json

import pytest
from running_pi import DISK_ID, FIRMWARE, PASSPHRASE, PLAN

from common.host import output
from mystrium_tools.convert.root import handover

KEY = "--key-file=/tmp/key"


def changed(pi, *options):
    (line,) = (t for t in pi.prepare("--json", *options).passed().text.splitlines() if "{" in t)
    return json.loads(line)["changed"]


@pytest.fixture
def pi(running_pi):
    pi = running_pi("plain")
    pi.write("tmp/key", PASSPHRASE)
    return pi


def test_only_a_run_that_differs_changes_anything(pi):
    assert changed(pi, KEY)
    before = pi.files()
    assert not changed(pi, KEY) and pi.files() == before
    assert not any(
        PASSPHRASE.encode() in file[0] for file in before.values() if type(file) is tuple
    )
    assert changed(pi, KEY, "--no-discard")
    pi.write(f"{FIRMWARE}/initramfs8", "as after a power cut")
    assert changed(pi, KEY, "--no-discard")
    pi.write("tmp/key", "another")
    assert changed(pi, KEY, "--no-discard")
    assert len(list(pi.root.glob(f"{FIRMWARE}/mystrium-backup/*"))) == 1


@pytest.mark.parametrize("options, fields", [([], ",discard"), (["--no-discard"], "")])
def test_the_boot_takes_the_header_that_was_prepared(pi, options, fields):
    assert ("Let TRIM through" in pi.prepare(KEY, *options).passed().text) == bool(fields)
    pi.run_hook().passed()
    assert pi.boot("wrong", PASSPHRASE).checked == "/dev/mapper/root"
    pi.run_from()
    pi.finish().passed()
    assert pi.read("etc/crypttab").endswith(f" none luks,initramfs{fields}\n")
    assert not pi.has(f"{FIRMWARE}/mystrium-backup") and not changed(pi, KEY, *options)


def test_a_damaged_header_is_not_used(pi):
    pi.prepare(KEY).passed()
    pi.run_hook().passed()
    (header,), before = pi.root.glob(f"{FIRMWARE}/mystrium-backup/*"), pi.digest()
    header.write_bytes(header.read_bytes()[:-1] + b"x")
    result = pi.boot(PASSPHRASE)
    assert "is damaged" in result.text and result.checked and pi.digest() == before


def test_a_key_that_cannot_be_typed_is_refused(pi):
    pi.write("tmp/key", f"{PASSPHRASE}\r\n")
    before = pi.files()
    pi.prepare(KEY).refused("without a line ending")
    assert pi.files() == before


@pytest.fixture
def encrypted(running_pi):
    pi = running_pi("converted")
    pi.finish().passed()
    pi.write("tmp/key", PASSPHRASE)
    return pi


def test_a_new_key(encrypted):
    pi, before = encrypted, encrypted.partition().read_bytes()[8 << 20 :][:4096]
    assert changed(pi, KEY, "--rekey") and not changed(pi, KEY, "--rekey")
    pi.run_hook().passed()
    assert "getting a new key" in pi.boot(PASSPHRASE).text
    pi.run_from()
    assert "The root is on aes" in pi.finish().passed().text
    assert before not in pi.partition().read_bytes()
    assert len(list(pi.root.glob("var/backups/mystrium/*"))) == 1  # none has the old key


@pytest.mark.parametrize("moment", ["halfway", "stamped"])
def test_decrypting_across_a_power_cut(encrypted, moment):
    pi = encrypted
    output("/sbin/mkfs.ext4", "-qF", pi.root / "dev/dm-0", "32M")  # as the open root looks
    assert changed(pi, "--to=none") and not changed(pi, "--to=none")
    pi.run_hook().passed()
    assert not pi.boot(PASSPHRASE, faults=[f"kill-machine {moment}"]).checked
    assert pi.boot(PASSPHRASE).checked == "/dev/mmcblk0p2" and "root" not in pi.read(
        "cryptroot/crypttab"
    )
    assert "Nothing to unlock" in pi.read("run/systemd/system/systemd-cryptsetup@root.service")
    pi.run_from()
    pi.run("mystrium", "convert", "--root", "--cancel").refused("cannot cancel")
    assert "is decrypted" in pi.finish().passed().text
    assert pi.content() == "ext4" and not pi.has(PLAN) and not pi.read("etc/crypttab")
    for name in "etc/fstab", f"{FIRMWARE}/cmdline.txt":
        assert f"PARTUUID={DISK_ID}-02 " in pi.read(name)
    assert not changed(pi, "--to=none")


@pytest.mark.parametrize(
    "mapping, instance",  # as systemd-escape gives them
    [("luks-1f", r"luks\x2d1f"), ("my_root", "my_root"), (".é:a.b", r"\x2e\xc3\xa9:a.b")],
)
def test_the_unit_of_a_decrypted_root_has_systemds_name(tmp_path, monkeypatch, mapping, instance):
    monkeypatch.setattr(handover, "BOOTS_UNITS", tmp_path)
    handover._forestall_unlocking(mapping)
    assert [unit.name for unit in tmp_path.iterdir()] == [f"systemd-cryptsetup@{instance}.service"]
