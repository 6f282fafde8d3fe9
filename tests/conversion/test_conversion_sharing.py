# SPDX-License-Identifier: GPL-2.0-only
"""Other programs at the same image."""

import fcntl
import os
import subprocess
import threading

import pytest
from workbench import CHEAP_KDF

from mystrium_tools.base.user import User
from mystrium_tools.convert import claim
from mystrium_tools.luks import header, locks
from mystrium_tools.luks.disk import Disk


@pytest.mark.parametrize("options", [("-y",), ("-n",)])
def test_an_image_that_another_program_has_open_is_refused(bench, options):
    bench.make_luks()
    before = bench.image.read_bytes()
    (link := bench.folder / "link").hardlink_to(bench.image)
    with link.open("r+b") as file, subprocess.Popen(["sleep", "60"], stdin=file) as user:
        status = bench.convert(*options)
        user.kill()
    assert status == 1 and f"is in use by sleep (process {user.pid})" in bench.said
    assert bench.image.read_bytes() == before


def test_qemus_kind_of_lock_is_respected_and_held(bench, monkeypatch):
    def is_locked(*_):
        with bench.image.open("r+b") as file, pytest.raises(BlockingIOError):
            fcntl.fcntl(file, fcntl.F_OFD_SETLK, claim.WHOLE_FILE)
        seen.append(True)

    bench.make_luks()
    with bench.image.open("r+b") as file:
        fcntl.fcntl(file, fcntl.F_OFD_SETLK, claim.WHOLE_FILE)
        assert bench.convert("-y") == 1 and "another program has locked it" in bench.said
    seen = []
    monkeypatch.setattr(User, "progress", is_locked)
    assert bench.convert("-y") == 0 and seen


def test_a_commit_waits_for_libcryptsetups_lock(bench):
    bench.make_luks()
    with Disk(bench.image, os.O_RDWR) as disk, bench.image.open("rb") as reader:
        loaded = header.load(disk)
        fcntl.flock(reader, fcntl.LOCK_SH)
        commit = threading.Thread(target=loaded.commit, args=[loaded.metadata])
        commit.start()
        commit.join(0.3)
        commits_meanwhile = loaded.commits_begun
        fcntl.flock(reader, fcntl.LOCK_UN)
        commit.join()
        assert (commits_meanwhile, loaded.commits_begun) == (0, 1)


def test_a_keyslot_that_is_added_while_the_plan_is_shown_survives(bench, monkeypatch):
    bench.make_luks()
    (key := bench.folder / "new").write_bytes(b"new")
    monkeypatch.setattr(User, "confirm", lambda _: bench.cryptsetup("luksAddKey", *CHEAP_KDF, key))
    assert bench.convert() == 1 and "has changed since the plan" in bench.said
    bench.cryptsetup("open --test-passphrase", key=key)


def test_a_file_system_that_is_swapped_while_the_plan_is_shown_is_left_alone(bench, monkeypatch):
    bench.make_plain()
    smaller = bench.image.read_bytes()
    bench.make_plain(60 << 20)
    monkeypatch.setattr(User, "confirm", lambda _: bench.image.write_bytes(smaller))
    assert bench.convert() == 1 and "has changed since the plan" in bench.said
    is_unchanged = bench.image.read_bytes() == smaller
    assert is_unchanged


def test_a_reencryption_that_cryptsetup_is_running_is_left_alone(bench):
    bench.make_luks()
    bench.cryptsetup("reencrypt", *CHEAP_KDF, "--init-only", "--resilience=journal")
    with Disk(bench.image) as disk, locks.reencryption(disk, header.load(disk).uuid):
        assert bench.convert("--to=aes") == 1 and "cryptsetup is reencrypting" in bench.said
