# SPDX-License-Identifier: GPL-2.0-only
"""Conversions that a released version began, which every later one must finish."""

import tarfile
from pathlib import Path

import pytest

ARCHIVES = sorted(Path(__file__).with_name("frozen").glob("*.tar.xz"))


def unpack(bench, path):
    with tarfile.open(path) as archive:
        members = {member.name: archive.extractfile(member).read() for member in archive}
    bench.restore(members.pop("image"), members)
    bench.files = {"numbers": "".join(f"{n}\n" for n in range(1, 20001)).encode()[:30000]}


@pytest.mark.parametrize("path", ARCHIVES, ids=lambda path: path.name)
def test_it_is_finished(bench, path):
    unpack(bench, path)
    is_decryption = "decrypt" in path.name
    assert bench.convert("-y", *["--to=none"] * is_decryption) == 0, bench.said
    bench.assert_converted("none" if is_decryption else "xymmer-mystrium-plain64")
    assert not list(bench.backups.glob("*.redo"))
    if "skipped" in path.name:
        assert bench.skipped()


def test_a_damaged_redo_file_is_not_replayed(bench):
    unpack(bench, Path(__file__).with_name("frozen") / "v1-plain-stamped.tar.xz")
    (redo,), before = bench.backups.glob("*.redo"), bench.image.read_bytes()
    redo.write_bytes(redo.read_bytes()[:-1])
    assert bench.convert("-y") == 1 and f"{redo.name}, which is damaged" in bench.said
    assert bench.image.read_bytes() == before
