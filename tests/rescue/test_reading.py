# SPDX-License-Identifier: GPL-2.0-only
"""mystrium-rescue reads what a guest's kernel wrote, or says why not."""

import hashlib
import os
import re
import select
import signal
import termios
from pathlib import Path

import pytest
from rescue_tool import DATA, FAILED, INCOMPLETE, WRONG_KEY
from rescue_volumes import (
    BAD_SECTORS,
    BARE,
    FILES,
    IMPOSSIBLE,
    LUKS,
    LUKS2_OFFSET,
    LUKS_TEXT,
    PLAIN,
    PLAIN_TEXT,
    PLAINTEXT,
    RECOMMENDED,
    TEXT,
)

from frozen import FROZEN, each_frozen_volume

release_only = pytest.mark.parametrize("tool", ["release"], indirect=True)


def read_until(master, text):
    screen = b""
    while text not in screen:
        assert select.select([master], [], [], 60)[0], screen
        screen += os.read(master, 4096)
    return screen


def echoes(slave):
    return bool(termios.tcgetattr(slave)[3] & termios.ECHO)


# Ways in


@pytest.mark.parametrize(
    "arguments",
    [
        *(f"--key-file passphrase {name}" for name in LUKS),
        "-d second luks2",
        "-d second luks1",
        "-d passphrase --header header detached",
        "--volume-key-file key luks2",
        "--volume-key-file key luks1",
        "--volume-key-file key erased",
        f"--volume-key-file key {BARE} plain",
        f"--volume-key-file key {RECOMMENDED} --offset {LUKS2_OFFSET} --sector-size 4096 luks2",
    ],
)
def test_key_in_a_file(tool, arguments):
    assert tool.decrypt(arguments) == PLAINTEXT


@pytest.mark.parametrize("name", PLAIN)
def test_plain(tool, name):
    assert tool.decrypt(f"{PLAIN[name][1]} {name}", FILES["second"]) == PLAINTEXT


@pytest.mark.parametrize("name", PLAIN_TEXT)
def test_plain_spellings_and_keys(tool, name):
    options, stdin = PLAIN_TEXT[name]
    assert tool.decrypt(f"{options} {name}", FILES[stdin]) == TEXT


@pytest.mark.parametrize("name", LUKS_TEXT)
def test_luks_spellings(tool, name):
    assert tool.decrypt(f"-d passphrase {name}") == TEXT


@pytest.mark.parametrize("driver", ["mystrium-ssse3", "mystrium(xymmer-sse2)", "cbc(mystrium-a-b)"])
def test_any_driver(tool, driver):
    assert tool.decrypt(f"-c capi:{driver}-plain64 -d key driver") == TEXT


def test_typed_key_file(tool, terminal):
    master, slave = terminal
    process = tool.start(f"{BARE} --hash plain -d - padded output", stdin=slave, stderr=slave)
    read_until(master, b"Enter passphrase: ")
    os.write(master, b"another\n")
    assert process.wait(60) == 0
    assert Path("output").read_bytes() == TEXT


@pytest.mark.parametrize("name", ["luks2", "luks1"])
class TestLuks:
    def test_piped_passphrase(self, tool, name):
        assert tool.decrypt(name, b"secret\nmore") == PLAINTEXT
        assert tool.decrypt(f"-d - {name}", FILES["second"]) == PLAINTEXT

    def test_part_of_a_key_file(self, tool, name):
        tool.put("padded-key", b"123secret\n456")
        assert tool.decrypt(f"-d padded-key --keyfile-offset 3 -l 6 {name}") == PLAINTEXT
        assert tool.decrypt(f"--keyfile-offset 3 {name}", b"123secret\n456") == PLAINTEXT
        tool.refuses(f"-d padded-key --keyfile-size 99 {name} output", "cannot read the key")

    def test_volume_key_with_a_newline(self, tool, name):
        assert tool.decrypt(f"--volume-key-file - {name}", FILES["key"] + b"\n") == PLAINTEXT

    def test_key_slot(self, tool, name):
        assert tool.decrypt(f"-d passphrase --key-slot 0 {name}") == PLAINTEXT
        tool.refuses(f"-d second -S 0 {name} output", "wrong passphrase", WRONG_KEY)
        tool.refuses(f"-d passphrase -S 6 {name} output", "keyslot 6 does not hold")

    def test_typed_passphrase_and_progress(self, tool, terminal, name):
        master, slave = terminal
        process = tool.start(f"{name} output", stdin=slave, stdout=slave, stderr=slave)
        read_until(master, b"Enter passphrase: ")
        os.write(master, b"secret\n")
        assert b"secret" not in read_until(master, b" of 1 MiB")
        assert process.wait(60) == 0
        assert echoes(slave)
        assert Path("output").read_bytes() == PLAINTEXT
        assert Path("output").stat().st_mode & 0o777 == 0o600

    def test_header_backup(self, tool, name):
        size = LUKS[name][0] * 512
        tool.put("wiped", bytes(size) + tool.written.bytes(name)[size:])
        tool.refuses("-d passphrase wiped output", "no LUKS header")
        assert tool.decrypt(f"-d passphrase --header {name}-backup wiped") == PLAINTEXT

    def test_wrong_secret(self, tool, name):
        tool.refuses(f"-d wrong {name} output", "wrong passphrase", WRONG_KEY)
        tool.refuses(f"--volume-key-file wrong {name} output", "wrong volume key", WRONG_KEY)
        tool.refuses(f"--volume-key-file second {name} output", "wrong volume key", WRONG_KEY)

    @pytest.mark.parametrize("size", [0, 300, 8192, 100_000, DATA])
    def test_cut_off_before_the_data(self, tool, name, size):
        tool.put("cut", tool.written.bytes(name)[:size])
        tool.refuses("-d passphrase cut output", "cut off")

    def test_cut_off_within_a_sector(self, tool, name):
        tool.put("cut", tool.written.bytes(name)[: LUKS[name][0] * 512 + 8192 + 100])
        status, stdout, stderr = tool.run("-d passphrase cut -")
        assert (status, stdout) == (INCOMPLETE, PLAINTEXT[:8192])
        assert "cut off: it ends within a sector" in stderr


def test_interrupted_prompt(tool, terminal):
    master, slave = terminal
    process = tool.start("luks2 output", stdin=slave, stderr=slave)
    read_until(master, b"Enter passphrase: ")
    assert not echoes(slave)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == -signal.SIGINT
    assert echoes(slave)


@each_frozen_volume
def test_frozen_volume(tool, frozen):
    tool.put("image", frozen.image())
    plaintext = tool.decrypt("image", frozen.passphrase.encode())
    assert hashlib.sha256(plaintext).hexdigest() == frozen.plaintext_sha256


# Refusals and damage


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("-d key -c serpent-xts-plain64 plain", "serpent-xts-plain64, which this tool lacks"),
        ("-d key -c aes-cbc-essiv:sha1 plain", "none of the IV modes"),
        ("-d keys -c aes-xts-plain64 -s 384 plain", "takes 32 to 64, in steps of 32"),
        *((f"-d key -c {cipher} plain", f"the cipher is {cipher}, wh") for cipher in IMPOSSIBLE),
        ("-d passphrase lmk", "dm-crypt itself reads back wrong data"),
        ("-d key -c capi:mystrium-tcw plain", "dm-crypt itself reads back wrong data"),
        ("-d keys -c mystrium:2 plain", "mystrium:2 takes 64 to 126"),
        (f"-d keys {BARE} -s 512 plain", "takes 32 to 63"),
        ("-d second -S 3 --header unbound-header detached", "keyslot 3 does not hold"),
        ("--volume-key-file key -l 32 luks2", "do not apply"),
        ("-d passphrase erased", "no keyslot is left"),
        ("-d passphrase header", "detached header"),
        ("-d passphrase missing", "No such file"),
        ("-d missing luks2", "missing: cannot read the key"),
        ("luks2", "no passphrase"),
        (f"-d key {BARE} luks2", "has a LUKS header"),
        (f"-d passphrase {BARE} plain", "cannot read the key"),
        (f"--volume-key-file passphrase {BARE} plain", "has 6 bytes"),
        (f"{BARE} plain", "give --hash"),
        (f"-d key {BARE} --offset 1M plain", "whole number"),
        (f"-d key {BARE} --sector-size 8192 plain", "--sector-size is"),
        ("-d key --skip 8 plain", "need --cipher"),
    ],
)
def test_refusal(tool, arguments, cause):
    tool.refuses(f"{arguments} output", cause)


def test_cut_off_between_sectors(tool):
    tool.put("cut", FROZEN[0].image()[:-4096])
    status, stdout, stderr = tool.run("cut -", FROZEN[0].passphrase.encode())
    assert status == INCOMPLETE
    assert f"cut off: it has {len(stdout)} of the file system's {len(stdout) + 4096}" in stderr


def test_a_partition_that_grew_by_part_of_a_sector_is_not_cut_off(tool):
    frozen = next(frozen for frozen in FROZEN if "4096" in frozen.name)
    tool.put("grown", frozen.image() + bytes(1536))
    status, stdout, stderr = tool.run("grown -", frozen.passphrase.encode())
    assert (status, stderr, hashlib.sha256(stdout).hexdigest()) == (0, "", frozen.plaintext_sha256)


def test_size_in_the_header(tool):
    image = bytearray(tool.written.bytes("luks2"))
    for start in 0, 16384:
        header = image[start : start + 16384].replace(b'"dynamic"', b'"1048576"')
        header[448:512] = bytes(64)
        header[448:480] = hashlib.sha256(header).digest()
        image[start : start + 16384] = header
    tool.put("sized", image)
    assert tool.decrypt("-d passphrase sized") == PLAINTEXT[: 2**20]
    tool.put("sized", image[: DATA + 8192])
    status, _, stderr = tool.run("-d passphrase sized -")
    assert status == INCOMPLETE
    assert "cut off: it has 8192 of the volume's 1048576 bytes" in stderr


@pytest.mark.parametrize("start", [0, 16384], ids=["primary", "secondary"])
def test_a_damaged_header_is_not_repaired(tool, start):
    image = bytearray(tool.written.bytes("luks2"))
    image[start : start + 8192] = bytes(8192)
    tool.put("damaged", image)
    assert tool.decrypt("-d passphrase damaged") == PLAINTEXT
    assert Path("damaged").read_bytes() == image


@pytest.mark.parametrize("name, size", [("luks2", 4096), ("luks2-512", 512)])
def test_unreadable_sectors(written, name, size):
    runs = [(bad[0] * 512 // size, bad[-1] * 512 // size) for bad in BAD_SECTORS]
    expected = bytearray(PLAINTEXT)
    for first, last in runs:
        expected[first * size : (last + 1) * size] = bytes((last + 1 - first) * size)
    listed = re.findall(r"sectors (\d+)-(\d+)", written.text(f"{name}-skipped.errors"))

    assert int(written.text(f"{name}-refused.status")) == FAILED
    assert f"cannot read sector {runs[0][0]} " in written.text(f"{name}-refused.errors")
    assert int(written.text(f"{name}-skipped.status")) == INCOMPLETE
    assert [(int(first), int(last)) for first, last in listed] == runs
    assert written.bytes(f"{name}-skipped") == expected


def test_disk_with_larger_sectors(written):
    assert written.bytes("large-sectors")[: len(PLAINTEXT)] == PLAINTEXT


# Resources


@release_only
def test_a_large_volume_fits_in_64_mib(tool):
    tool.put("large", tool.written.bytes("luks2"))
    os.truncate("large", 2**30)
    limit = f"prlimit --as={64 * 2**20}"
    assert tool.run("-d passphrase large /dev/null", wrapper=limit)[:2] == (0, b"")


@release_only
@pytest.mark.parametrize(
    "cpu, level", [("max", "avx2"), ("core2duo", "ssse3"), ("Opteron_G3", "sse2")]
)
def test_the_best_back_end_runs(tool, cpu, level):
    emulator = f"qemu-x86_64 -cpu {cpu} -d in_asm -D trace"
    status, stdout, _ = tool.run(f"-d key {BARE} plain -", wrapper=emulator)
    assert (status, stdout) == (0, PLAINTEXT)
    assert set(re.findall(r"IN: xymmer_xor_blocks_(\w+)", Path("trace").read_text())) == {level}
