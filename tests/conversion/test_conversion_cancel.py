# SPDX-License-Identifier: GPL-2.0-only
"""Cancelling a conversion that has moved no data, and what the status and the log say of one."""

import random
import signal
from unittest import mock

import pytest
from faulty_disk import FaultyDisk, apply, some_sectors
from test_conversion_keyslots import add_key, stop_halfway
from workbench import MARKER, MIB, run

from mystrium_tools.base import log
from mystrium_tools.base.user import User
from mystrium_tools.luks import disk, info


def stop_before_the_first_step(bench, *options, **settings):
    with mock.patch.object(User, "progress", lambda *_: signal.raise_signal(signal.SIGTERM)):
        assert bench.convert("-y", *options, **settings) == 1


def test_the_header_is_as_before_also_after_a_power_cut(bench):
    bench.make_luks()
    second, _ = add_key(bench, 5), add_key(bench, 7)
    run("cryptsetup", "config", "--priority=ignore", "-S5", bench.image)
    run("cryptsetup", "token", "add", "--key-description=x", "-S5", bench.image)
    metadata, image = bench.metadata(), bench.image.read_bytes()
    stop_before_the_first_step(bench, "--drop-keyslots", keys=[second, bench.key])
    before, faulty = bench.image.read_bytes(), FaultyDisk(bench.image, dict)
    with mock.patch.object(disk, "os", faulty):
        assert bench.convert("--cancel") == 0 and "is cancelled" in bench.said
    assert not bench.read_backups()
    for number, epoch in enumerate(faulty.epochs):
        bench.restore(before, {})
        apply(bench.image, (write for done in faulty.epochs[:number] for write in done.writes))
        apply(bench.image, some_sectors(epoch.writes, random.Random(number)))
        bench.assert_rescue_reads()
        assert bench.convert("--cancel") == 0, bench.said
        assert bench.metadata() == metadata
        areas = (slot["area"] for slot in metadata["keyslots"].values())
        end = max(int(area["offset"]) + int(area["size"]) for area in areas)
        now = bench.image.read_bytes()
        is_as_before = now[32768:end] == image[32768:end] and now[4 * MIB :] == image[4 * MIB :]
        assert is_as_before and not any(now[end : 4 * MIB])
    bench.cryptsetup("open --test-passphrase", "-S5", key=second)


def test_luks1_is_said_to_stay_luks2(bench):
    bench.make_luks("--type=luks1", header_size=2 * MIB, size=3 * MIB)
    stop_before_the_first_step(bench)
    assert bench.convert("--cancel") == 0 and "stays LUKS2" in bench.said
    bench.assert_rescue_reads()
    assert bench.metadata()["segments"]["0"]["encryption"] == "aes-xts-plain64"


def test_it_is_too_late_once_data_has_moved(bench, monkeypatch):
    bench.make_luks()
    assert bench.convert("--cancel") == 0 and "has no conversion" in bench.said
    stop_halfway(bench, monkeypatch)
    header, before = info.read(bench.image), bench.image.read_bytes()
    assert header.old_cipher_spec == "aes-xts-plain64" and 0 < header.percent < 100
    assert bench.convert("--cancel") == 1 and "cannot be cancelled" in bench.said
    assert bench.image.read_bytes() == before


@pytest.mark.parametrize("option, is_kept", [("-n", False), ("-y", True)])
def test_the_log_has_the_steps_and_no_secret(bench, option, is_kept):
    bench.make_plain()
    assert bench.convert(option) == 0
    assert log.PATH.exists() == is_kept
    if is_kept:
        text = log.PATH.read_bytes()
        assert b"The plan:" in text and b"running resize2fs" in text and b" is on " in text
        assert bench.key.read_bytes() not in text and MARKER not in text
