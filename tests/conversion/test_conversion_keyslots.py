# SPDX-License-Identifier: GPL-2.0-only
"""What becomes of keyslots and tokens, and what the plan says of them."""

import json
import signal

from workbench import CHEAP_KDF, MIB, run

from mystrium_tools.base.user import User
from mystrium_tools.convert import data_disk
from mystrium_tools.host import block, crypttab
from mystrium_tools.luks.luksmeta import CLEVIS


def add_key(bench, slot):
    (key := bench.folder / f"key{slot}").write_bytes(b"other %d" % slot)
    bench.cryptsetup("luksAddKey", *CHEAP_KDF, f"-S{slot}", key)
    return key


def stop_halfway(bench, monkeypatch, *options, **settings):
    def progress(_, done, size):
        if done:
            signal.raise_signal(signal.SIGTERM)

    with monkeypatch.context() as patch:
        patch.setattr(User, "progress", progress)
        assert bench.convert("-y", *options, **settings) == 1
    assert "stopped halfway" in bench.said and len(bench.metadata()["segments"]) == 4


def test_a_keyslot_with_priority_ignore_opens_halfway_and_keeps_its_priority(bench, monkeypatch):
    bench.make_luks()
    other = add_key(bench, 5)
    run("cryptsetup", "config", "--priority=ignore", "-S5", bench.image)
    stop_halfway(bench, monkeypatch, keys=[bench.key, other])
    assert "not by --key-slot or by a token" in bench.said
    bench.cryptsetup("open --test-passphrase", key=other)
    assert bench.convert(keys=[other]) == 0, bench.said
    bench.assert_converted()
    slots = bench.metadata()["keyslots"]
    assert {number: slot.get("priority") for number, slot in slots.items()} == {"0": None, "5": 0}


def test_a_dry_run_names_each_keyslot_that_the_real_run_may_destroy(bench):
    bench.make_luks()
    add_key(bench, 7)
    run("cryptsetup", "token", "add", "--key-description=x", "-S7", bench.image)
    before = bench.image.read_bytes()
    assert bench.convert("-n", keys=[]) == 0
    assert "keyslot 7, of a luks2-keyring token, and without it DESTROY" in bench.said
    assert bench.convert("-n") == 0 and "DESTROY keyslot 7" in bench.said
    assert bench.convert("-n", "-y") == 1 and "keyslot 7 would be lost" in bench.said
    assert bench.convert("-n", "-y", "--drop-keyslots") == 0
    assert bench.image.read_bytes() == before and not bench.backups.exists()


def luks1_with_luksmeta(bench, owner):
    bench.make_luks("--type=luks1", size=3 * MIB)
    key = add_key(bench, 1)
    run("luksmeta", "init", "-f", "-d", bench.image)
    run("luksmeta", "save", "-d", bench.image, "-s1", "-u", owner, stdin=b"cHJv..aXY.Y2lw.dGFn")
    return key


def test_a_binding_of_clevis_to_luks1_becomes_a_token(bench):
    key = luks1_with_luksmeta(bench, CLEVIS)
    assert bench.convert("-n") == 0 and "DESTROY keyslot 1, of a clevis token" in bench.said
    assert bench.convert("-y", keys=[bench.key, key]) == 0, bench.said
    bench.assert_converted()
    jwe = {"protected": "cHJv", "encrypted_key": "", "iv": "aXY", "ciphertext": "Y2lw"}
    token = {"type": "clevis", "keyslots": ["1"], "jwe": jwe | {"tag": "dGFn"}}
    assert list(bench.metadata()["tokens"].values()) == [token]
    bench.cryptsetup("open --test-passphrase", "-S1", key=key)


def test_other_luksmeta_data_is_refused(bench):
    key = luks1_with_luksmeta(bench, "12345678-1234-1234-1234-123456789abc")
    before = bench.image.read_bytes()
    assert bench.convert("-y", keys=[bench.key, key]) == 1 and "luksmeta wipe" in bench.said
    assert bench.image.read_bytes() == before


def test_nothing_of_the_old_key_or_the_journal_is_left(bench):
    bench.make_luks()
    assert bench.convert("-y") == 0
    (slot,) = bench.metadata()["keyslots"].values()
    header = bytearray(bench.image.read_bytes()[: 4 * MIB])
    start = int(slot["area"]["offset"])
    del header[start : start + int(slot["area"]["size"])]
    assert not any(header[32768:])


def test_a_boot_that_needs_a_keyslots_number_is_not_put_at_risk(bench, monkeypatch):
    bench.make_luks()
    monkeypatch.setattr(block, "named", lambda _, *_rest: data_disk.find_device(str(bench.image)))
    for options, status in (("luks,key-slot=0", 1), ("luks,key-slot=0,nofail", 0), ("luks", 0)):
        entries = crypttab.parse(f"data UUID=1 none {options}\n")
        monkeypatch.setattr(crypttab, "read", lambda _, entries=entries: entries)
        assert bench.convert("-n") == status
        assert ("has key-slot=" in bench.said) == bool(status)


def test_a_header_that_would_overflow_halfway_is_refused_at_the_start(bench):
    bench.make_luks(size=4 * MIB)
    before, statuses = bench.image.read_bytes(), set()
    for size in range(9200, 10400, 150):
        bench.restore(before, {})
        token = json.dumps({"type": "large", "keyslots": [], "text": "x" * size}).encode()
        run("cryptsetup", "token", "import", bench.image, stdin=token)
        statuses.add(bench.convert("-y"))
        assert "requirements" not in bench.metadata()["config"]
    assert statuses == {0, 1} and "no room" in bench.said


def test_a_newer_releases_job_is_refused(bench):
    bench.make_luks()
    token = json.dumps({"type": "mystrium-convert", "keyslots": [], "version": 2}).encode()
    run("cryptsetup", "token", "import", bench.image, stdin=token)
    assert bench.convert("-y") == 1 and "a newer mystrium-convert" in bench.said
    with bench.image.open("r+b") as image:
        image.seek(0x68)
        image.write(b"mystrium-convert was interrupted: run it again\nversion 3\nlog 4096 ab\n")
    assert bench.convert("-y") == 1 and "a newer mystrium-convert" in bench.said
