# SPDX-License-Identifier: GPL-2.0-only
"""Devices that bear mystrium-convert's stamp, made here from the format's description."""

import hashlib
import random
import struct
from pathlib import Path

import pytest
from stock_cryptsetup import CHEAP_KDF, MIB, REENCRYPT, cryptsetup, make_luks2, numbered, overwrite

DEVICE = numbered(MIB)
DIGEST = "0f" * 32
INDEX = 900 * 1024  # where the index blocks start
VERSION_1 = "mystrium-convert was interrupted here. Run it again, with the backup folder that has\n"
V1_STAMP = f"{VERSION_1}1234-abcd.redo {DIGEST}\n".encode().ljust(512, b"\0")


def stamp(text):
    text = f"mystrium-convert was interrupted: run it again\n{text}\n"
    return (bytes(0x68) + text.encode()).ljust(512, b"\0")


def write_log(tool, entries, last_next=0):
    """The entries are targets, sources and lengths."""
    tool.put("image", DEVICE)
    groups, digest = [entries[n : n + 42] for n in range(0, len(entries), 42)], hashlib.sha256()
    offsets = [INDEX + 2048 * n for n in reversed(range(len(groups)))]
    for offset, following, group in zip(offsets, [*offsets[1:], last_next], groups, strict=True):
        block = struct.pack(">Q", following) + b"".join(struct.pack(">3Q", *e) for e in group)
        overwrite("image", offset, block := block.ljust(1024, b"\0"))
        digest.update(block + b"".join(DEVICE[start : start + n] for _, start, n in group))
    overwrite("image", 1024, stamp(f"version 2\nlog {offsets[0]} {digest.hexdigest()}"))


@pytest.mark.parametrize("count", [1, 42, 100])
def test_a_log_is_laid_over_the_device(host_tool, count):
    entries = [(2048 * n, MIB // 2 + 2048 * n, 512 * (4 - n % 4)) for n in range(count)]
    random.Random(1).shuffle(entries)
    write_log(host_tool, entries)
    image = Path("image").read_bytes()
    expected = bytearray(image)
    for target, source, length in entries:
        expected[target : target + length] = DEVICE[source : source + length]
    assert host_tool.run("image -") == (0, expected, "")
    assert Path("image").read_bytes() == image


def test_a_log_wins_over_a_header(host_tool):
    make_luks2(DEVICE)
    header = Path("image").read_bytes()[: MIB // 4]
    write_log(host_tool, [(0, MIB // 2, MIB // 4)])
    overwrite("image", 0, header[:1024] + Path("image").read_bytes()[1024:1536] + header[1536:])
    status, stdout, _ = host_tool.run("image -")
    assert (status, stdout[: MIB // 4]) == (0, DEVICE[MIB // 2 :][: MIB // 4])
    host_tool.refuses("--header image image output", "leave out --header")


@pytest.mark.parametrize(
    "entries, last_next",
    [
        ([(0, 8192, 4096), (2048, 16384, 512)], 0),
        ([(1024, MIB - 512, 1024)], 0),
        ([(1024, 8192, 512), (2**64 - 512, 8192, 1024)], 0),
        ([(1024, 8192, 513)], 0),
        ([(1024, 8192, 512)], INDEX),
        ([(1024, 8192, 0)], INDEX),
        ([(1024, 8192, 512)], 2**64 - 512),
    ],
    ids=["overlap", "past-the-end", "wraps", "unaligned", "loop", "empty-loop", "next-is-outside"],
)
def test_a_log_that_breaks_the_rules(host_tool, entries, last_next):
    write_log(host_tool, entries, last_next)
    host_tool.refuses("image output", "its redo log is damaged")


def test_a_log_that_does_not_match_its_digest(host_tool):
    write_log(host_tool, [(1024, 8192, 512)])
    overwrite("image", 8192, b"x")
    host_tool.refuses("image output", "its redo log is damaged")


@pytest.mark.parametrize(
    "sector",
    [stamp(f"version 2\nheader 1234-abcd.unfinished {DIGEST}"), V1_STAMP],
    ids=["version-2", "version-1"],
)
def test_the_header_that_a_stamp_names_reads_the_volume(host_tool, sector):
    """The second copy of the new header is on the device already, but none of its keyslots."""
    make_luks2(DEVICE, "-c aes-cbc-essiv:sha256 -s 256")
    cryptsetup(f"{REENCRYPT} --init-only {CHEAP_KDF} -c aes-xts-plain64 -s 512 image")
    image = Path("image").read_bytes()
    host_tool.put("1234-abcd.unfinished", image[: 2 * MIB])
    host_tool.put("image", (sector + image[512:32768]).ljust(2 * MIB, b"\0") + image[2 * MIB :])
    host_tool.refuses("-d passphrase image output", "give --header 1234-abcd.unfinished,")
    assert host_tool.run("-d passphrase --header 1234-abcd.unfinished image -") == (0, DEVICE, "")


@pytest.mark.parametrize(
    "sector, cause",
    [
        (V1_STAMP, "copy it with ddrescue, and run mystrium-convert on the copy"),
        (stamp("version 3\nanything"), "another version of mystrium-convert"),
        (stamp(f"version 2\nlog {2**64} {DIGEST}"), "its stamp is damaged"),
        (stamp(f"version 2\nlog 4096 {DIGEST[1:]}"), "its stamp is damaged"),
        (stamp(f"version 2\nheader ../\033 {DIGEST}"), "its stamp is damaged"),
    ],
    ids=["version-1", "version-3", "offset", "digest", "name"],
)
def test_a_stamp_that_cannot_be_followed(host_tool, sector, cause):
    host_tool.put("image", DEVICE[:1024] + sector + DEVICE[1536:])
    host_tool.refuses("image output", cause)
