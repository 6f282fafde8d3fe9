# SPDX-License-Identifier: GPL-2.0-only
"""Volumes with integrity tags."""

import struct
from pathlib import Path

import pytest
from rescue_tool import DATA, INCOMPLETE
from rescue_volumes import TAGGED, TAGGED_SIZE, TEXT

each_volume = pytest.mark.parametrize("name", TAGGED)


def plaintext(written, name):
    """As the kernel reads it."""
    content = written.bytes(f"{name}.plain")
    assert content.startswith(TEXT)
    return content


@each_volume
def test_reads_what_the_kernel_reads(tool, written, name):
    assert tool.run(f"-d passphrase {name} -") == (0, plaintext(written, name), "")


@each_volume
def test_an_altered_sector_is_named(tool, written, name):
    """The data comes last, and the journal no longer has the sectors at its start."""
    expected, image = bytearray(plaintext(written, name)), bytearray(written.bytes(name))
    size = 512 << image[DATA + 28]
    image[TAGGED_SIZE - len(expected) + 3 * size] ^= 1
    tool.put("altered", image)
    status, _, errors = tool.run("-d passphrase altered -")
    assert status == 1 and "sector 3 " in errors and "does not match its tag" in errors

    status, found, errors = tool.run("-d passphrase --skip-unreadable altered -")
    expected[3 * size : 4 * size] = bytes(size)
    assert (status, found) == (INCOMPLETE, expected)
    assert "wrong tag: sectors 3-3," in errors


def test_an_image_that_is_cut_off(tool, written):
    tool.put("short", written.bytes("sanse")[:-8192])
    status, found, errors = tool.run("-d passphrase short -")
    assert (status, found) == (INCOMPLETE, plaintext(written, "sanse")[:-8192])
    assert "cut off" in errors


@pytest.mark.parametrize(
    "offset, field, cause",
    [
        (0, b"other", "is missing"),
        (8, b"\x09", "a version or a feature"),
        (9, b"\x40", "is damaged"),
        (10, struct.pack("<H", 32), "disagrees with the header"),
        (12, struct.pack("<I", 2**32 - 1), "over 1 GiB"),
        (16, struct.pack("<Q", 2**63), "is damaged"),
        (24, b"\x09", "a version or a feature"),
    ],
)
def test_a_bad_superblock(tool, written, offset, field, cause):
    image = bytearray(written.bytes("sanse"))
    image[DATA + offset : DATA + offset + len(field)] = field
    Path("bad").write_bytes(image)
    tool.refuses("-d passphrase bad output", cause)


def test_a_plain_volume_has_no_tags(tool):
    tool.refuses("-d key -c xymmer-sanse-plain64 plain output", "needs integrity tags")
