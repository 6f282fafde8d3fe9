# SPDX-License-Identifier: GPL-2.0-only
"""mystrium-rescue never writes noise silently, and never doubts a sound volume."""

import os

import pytest
from rescue_tool import DATA, NOISE
from rescue_volumes import (
    BARE,
    LUKS2_OFFSET,
    PLAINTEXT,
    RECOMMENDED,
    TEXT,
)

from frozen import FROZEN

EXT4_AS_PLAIN = f"-d key {RECOMMENDED} --offset {LUKS2_OFFSET}"


def test_noise_draws_a_warning(tool):
    own, other = FROZEN[:2]
    tool.put("image", own.image())
    tool.put("other", other.image())
    assert tool.run("--header image image -", own.passphrase.encode())[::2] == (0, "")
    status, _, stderr = tool.run("--header other image -", other.passphrase.encode())
    assert status == 0 and f"{NOISE}: the header may be outdated" in stderr
    status, _, stderr = tool.run(f"-d wrong {BARE} --offset 320 image -")
    assert status == 0 and f"{NOISE}: the key or an option" in stderr


def warning(tool, arguments):
    status, _, stderr = tool.run(f"{arguments} -")
    assert status == 0, stderr
    return stderr


@pytest.mark.parametrize(
    "arguments, cure",
    [
        (f"{RECOMMENDED} --sector-size 4096 large", "with --iv-large-sectors"),
        (f"{RECOMMENDED} large", "with --sector-size 4096 and with --iv-large-sectors"),
        (f"{RECOMMENDED} --sector-size 4096 driver", "with --sector-size 512"),
        (f"{BARE} --skip {2**32 - 64} past-2-tib", "with a --cipher that ends in -plain64 "),
        (f"{RECOMMENDED} null", "with a --cipher that ends in -null"),
        (f"{RECOMMENDED} --skip 8 driver", "with --skip 0"),
        (f"{RECOMMENDED} --offset 8 driver", "with --skip 8"),
    ],
)
def test_the_wrong_option_is_named_before_writing(tool, arguments, cure):
    tool.refuses(f"-d key {arguments} output", cure)
    assert cure.strip() in warning(tool, f"-d key --accept-noise {arguments}")


def test_parts_that_need_different_options(tool):
    half = len(TEXT) // 2
    tool.put("mixed", tool.written.bytes("driver")[:half] + tool.written.bytes("null")[half:])
    stderr = warning(tool, f"-d key {RECOMMENDED} mixed")
    assert f"part of the output {NOISE}, but decrypts with a --cipher that ends in -null" in stderr


@pytest.mark.parametrize(
    "arguments",
    [
        f"{RECOMMENDED} two-keys",
        "-c xymmer:2-mystrium-plain64 --key-size 512 four-keys",
        f"{RECOMMENDED} --sector-size 4096 sixteen-keys",
    ],
)
def test_a_key_count_that_is_too_low(tool, arguments):
    assert "may lack a key count" in warning(tool, f"-d keys {arguments}")


def test_an_outdated_header_on_the_device(tool):
    own, other = (volume.image() for volume in FROZEN[:2])
    tool.put("image", other[: 320 * 512] + own[320 * 512 :])
    status, _, stderr = tool.run("image -", FROZEN[1].passphrase.encode())
    assert status == 0 and f"{NOISE}: the header may be outdated" in stderr


def test_a_detached_header_cannot_vouch_for_an_end_of_noise(tool):
    image = tool.written.bytes("luks2-driver")
    tool.put("header", image)
    tool.put("device", bytes(DATA) + image[DATA : DATA + len(TEXT)] + PLAINTEXT)
    stderr = warning(tool, "-d passphrase --header header device")
    assert f"cannot tell if the output is right from byte {len(TEXT)} on" in stderr


def test_an_option_that_no_sample_confirms(tool):
    tool.put("sparse", tool.written.bytes("large")[:4096] + bytes(2**16))
    stderr = warning(tool, f"-d key {RECOMMENDED} --sector-size 4096 sparse")
    assert "cannot tell" in stderr and "with --iv-large-sectors" in stderr


@pytest.mark.parametrize("way", ["-d passphrase", "-d passphrase --header ext4", EXT4_AS_PLAIN])
class TestFileSystem:
    """A reencryption under way leaves one end of the volume under another key."""

    def test_unwritten_areas_draw_no_warning(self, tool, way):
        tool.put("ext4", tool.written.bytes("ext4"))
        os.truncate("ext4", 2**24)
        assert warning(tool, f"{way} ext4") == ""

    def test_end_under_another_key(self, tool, way):
        tool.put("ext4", tool.written.bytes("ext4")[: -len(PLAINTEXT)] + PLAINTEXT)
        assert f"superblock at byte {7 * 2**20 + 1024} {NOISE}" in warning(tool, f"{way} ext4")

    def test_start_under_another_key(self, tool, way):
        image = tool.written.bytes("ext4")
        tool.put("ext4", image[:DATA] + PLAINTEXT + image[DATA + len(PLAINTEXT) :])
        assert f"starts with what {NOISE}" in warning(tool, f"{way} ext4")


@pytest.mark.parametrize("way", ["-d passphrase --header luks2-backup", EXT4_AS_PLAIN])
@pytest.mark.parametrize(
    "header, objection", [("reencrypting", "is in mid-reencryption"), ("aes", "has another key")]
)
def test_the_header_on_the_device_objects(tool, way, header, objection):
    tool.put("device", tool.written.bytes(header))
    assert f"the header on device {objection}" in warning(tool, f"{way} device")


def test_luks1_in_mid_reencryption(tool):
    tool.put("device", b"LUKS\xde\xad" + tool.written.bytes("luks1")[6:])
    tool.refuses("-d passphrase device output", "mid-reencryption")
    assert "mid-reencryption" in warning(tool, "-d passphrase --header luks1-backup device")
