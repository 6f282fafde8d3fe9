# SPDX-License-Identifier: GPL-2.0-only
"""Jobs that libcryptsetup has had a hand in: under an earlier release, or in cryptsetup."""

import itertools
import os
from unittest import mock

import pytest
from faulty_disk import FaultyDisk, apply
from workbench import CHEAP_KDF, MIB, run

from mystrium_tools.luks import disk, header
from mystrium_tools.luks.disk import Disk

AES = "aes-xts-plain64"
RESUME = "reencrypt", "--resume-only", "--force-offline-reencrypt"


def killed_at(bench, flush, *action):
    """Was cryptsetup killed as it entered that fsync()?"""
    strace = "strace", "-o/dev/null", "-P", bench.image, "-etrace=fsync"
    kill = f"-einject=fsync:signal=KILL:when={flush}"
    command = "cryptsetup", "-q", "-d", bench.key, *action, bench.image
    return run(*strace, kill, *command, good=(0, -9, 137)).returncode != 0


def begin_with_cryptsetup(bench, kind):
    if kind == "encrypt":
        bench.make_ext4(bench.image, 12 * MIB, (MIB, 6 * MIB, MIB), "-O^has_journal")
        os.truncate(bench.image, 28 * MIB)
        options = "--encrypt", "--reduce-device-size=16M", "--sector-size=512"
    else:
        bench.make_luks(size=4 * MIB)
        options = "--resilience=journal", *(["--keep-key", "--sector-size=4096"] * (kind == "keep"))
    command = "cryptsetup", "-q", "-d", bench.key, "reencrypt", "--init-only", *CHEAP_KDF
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(bench.folder)  # where it drafts a new header
        run(*command, "--force-offline-reencrypt", *options, bench.image)


@pytest.mark.parametrize("stride", [4, pytest.param(1, marks=pytest.mark.deep)])
@pytest.mark.parametrize("kind", ["encrypt", "reencrypt", "keep"])
def test_its_job_is_finished_from_any_flush(bench, kind, stride):
    begin_with_cryptsetup(bench, kind)
    begun = bench.image.read_bytes()
    for flush in itertools.count(1, stride):
        bench.restore(begun, {})
        if not killed_at(bench, flush, *RESUME) or "requirements" not in bench.metadata()["config"]:
            break
        assert bench.convert("--to=aes") == 0, bench.said
        bench.assert_converted(AES)
    assert flush > 8


@pytest.mark.parametrize("is_healed", [False, True])
def test_a_hotzone_that_reached_the_disk_before_its_journal(bench, is_healed):
    """Any crypt_load() copies the newer header over the older one, which hides the sign of it."""
    begin_with_cryptsetup(bench, "reencrypt")
    before = bench.image.read_bytes()
    assert killed_at(bench, 1, *RESUME)
    first_copy = bench.image.read_bytes()[:16384]
    assert b"in-reencryption" in first_copy
    bench.image.write_bytes(first_copy + before[16384:])
    if is_healed:
        bench.metadata()
    assert bench.convert("--to=aes") == 0, bench.said
    bench.assert_converted(AES)


def test_a_cut_in_its_recovery_of_our_last_step_leaves_a_way_in(bench):
    bench.make_luks(size=4 * MIB)
    before, record = bench.image.read_bytes(), FaultyDisk(bench.image, dict)
    with mock.patch.object(disk, "os", record):
        assert bench.convert("-y", "--to=aes", "--sector-size=4096") == 0
    writes = [write for epoch in record.epochs for write in epoch.writes]
    last = max(n for n, (_, content) in enumerate(writes) if b"in-reencryption" in content)
    bench.restore(before, {})
    apply(bench.image, writes[: last + 1])
    hot = bench.image.read_bytes()
    for flush in itertools.count(1):
        bench.restore(hot, {})
        if not killed_at(bench, flush, "repair"):
            break
        # What it wiped is on the disk, and the header that says so may not be.
        if flush == 1:
            apply(bench.image, [(0, hot[:32768])])
        assert bench.convert("--to=aes") == 0, bench.said
        bench.assert_rescue_reads()
    assert flush > 2


def test_a_record_that_was_altered_without_a_key_is_refused(bench):
    begin_with_cryptsetup(bench, "reencrypt")
    with Disk(bench.image, os.O_RDWR) as image:
        loaded = header.load(image)
        for segment in loaded.metadata["segments"].values():
            if "backup-final" in segment.get("flags", ()):
                segment["sector_size"] = 4096
        loaded.commit(loaded.metadata)
    assert bench.convert("--to=aes") == 1 and "does not match its digest" in bench.said


def test_its_other_kinds_of_job_are_left_to_it(bench):
    bench.make_luks()
    bench.cryptsetup("reencrypt", *CHEAP_KDF, "--init-only", "--resilience=checksum")
    assert bench.convert("--to=aes") == 1 and "reencrypt --resume-only" in bench.said
