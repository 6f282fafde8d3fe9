# SPDX-License-Identifier: GPL-2.0-only
"""Reading, replacing and overwriting files."""

import errno
import os
from contextlib import nullcontext
from pathlib import Path

import pytest

from mystrium_tools.base import files
from mystrium_tools.base.errors import CannotTell
from mystrium_tools.host.block import LIVE, Device


@pytest.fixture
def strict_umask():
    before = os.umask(0o077)
    yield
    os.umask(before)


def test_the_umask_changes_no_mode(tmp_path, strict_umask):
    (old := tmp_path / "fstab").touch()
    old.chmod(0o664)
    for path in (old, new := tmp_path / "crypttab"):
        files.replace(path, b"text")
    assert [path.stat().st_mode & 0o7777 for path in (old, new)] == [0o664, 0o644]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_file_keeps_its_owner(tmp_path):
    (path := tmp_path / "file").touch()
    os.chown(path, 1, 2)
    path.chmod(0o4750)
    files.replace(path, b"text")
    assert (path.stat().st_uid, path.stat().st_gid, path.stat().st_mode & 0o7777) == (1, 2, 0o4750)


def failing(number):
    def fail(*_):
        raise OSError(number, os.strerror(number))

    return fail


def test_fat_may_refuse_modes_and_owners(tmp_path, monkeypatch):
    (path := tmp_path / "cmdline.txt").touch()
    for name in ("fchmod", "fchown"):
        monkeypatch.setattr(os, name, failing(errno.EPERM))
    files.replace(path, b"text")
    assert path.read_bytes() == b"text"


def test_a_failure_names_the_file_and_leaves_it_alone(tmp_path, monkeypatch):
    (path := tmp_path / "file").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", failing(errno.ENOSPC))
    with pytest.raises(OSError, match=f"No space left on device: '{path}'"):
        files.replace(path, b"new")
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == b"old"


def test_shredding_overwrites_each_byte_and_needs_no_room(tmp_path):
    (path := tmp_path / "header").write_bytes(b"k" * 70_001)
    (witness := tmp_path / "witness").hardlink_to(path)
    files.shred(path)
    assert not path.exists() and witness.read_bytes() == bytes(70_001)


def test_a_replaced_secret_and_its_stale_draft_are_overwritten(tmp_path):
    path, draft = tmp_path / "header", tmp_path / f"header{files.DRAFT_SUFFIX}"
    path.write_bytes(b"old keys")
    draft.write_bytes(b"cut short")
    with path.open("rb") as old, draft.open("rb") as stale:
        files.replace_secret(path, b"new keys")
        assert (old.read(), stale.read()) == (bytes(8), bytes(9))
    assert path.read_bytes() == b"new keys" and not draft.exists()


@pytest.mark.parametrize("number, is_gone", [(errno.EINVAL, True), (errno.EIO, False)])
def test_a_mapping_that_is_being_removed_has_no_attributes(monkeypatch, number, is_gone):
    def refuse(*_):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(Path, "open", refuse)
    with nullcontext() if is_gone else pytest.raises(CannotTell):
        assert Device(LIVE, "dm-0").mapping == ""
