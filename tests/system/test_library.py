# SPDX-License-Identifier: GPL-2.0-only
"""libmystrium as its users meet it: installed outside the tree, and found by pkg-config."""

import re
import subprocess
from pathlib import Path

import pytest
from trees import copy_tree

from common.backends import backends
from common.host import TOP, output
from common.targets import Target
from model import chaskey, cryptmt3, gimli, mysterion, mystrium, sanse

BYTES = bytes(i % 251 for i in range(8192))
KEY = BYTES[:32]


class Installation:
    def __init__(self, target, directory):
        self.target, self.directory, self.prefix = target, directory, directory / "prefix"
        settings = f"PREFIX={self.prefix}", f"CROSS_COMPILE={target.tool('')}"
        output("make", "-j2", "install-library", *settings, cwd=copy_tree(directory / "tree"))

    def run(self, source, compiler, *flags):
        path = str(self.prefix / "lib/pkgconfig")
        found = output("pkg-config", "--cflags", "--libs", "mystrium", PKG_CONFIG_PATH=path)
        program = self.directory / "program"
        warnings = "-Wall", "-Wextra", "-Werror"
        output(self.target.tool(compiler), *warnings, *flags, source, *found.split(), "-o", program)
        return subprocess.check_output(
            [*self.target.runner, program],
            env={
                "LD_LIBRARY_PATH": self.prefix / "lib",
                "QEMU_LD_PREFIX": f"/usr/{self.target.triplet}",
            },
        )


@pytest.fixture(scope="module", params=["amd64", "armhf", "arm64"])
def installed(request, tmp_path_factory):
    return Installation(Target(request.param), tmp_path_factory.mktemp(request.param))


@pytest.mark.parametrize("compiler, standard", [("gcc", "c99"), ("g++", "c++11")])
def test_the_manual_s_example(installed, compiler, standard):
    page = (installed.prefix / "share/man/man3/libmystrium.3").read_text()
    source = installed.directory / "example.c"
    source.write_text(re.search(r"(?s)\.EX\n(.*)\.EE", page)[1].replace(r"\e", "\\"))
    printed = installed.run(source, compiler, f"-std={standard}", "-pedantic").decode()
    start = mystrium.encrypt(KEY, (8).to_bytes(32, "little"), bytes(4096))[:16]
    assert printed == f"{start.hex()} from {backends(installed.target.folder)[0]}\n"


def sectors(plain, large):
    for at in range(0, len(BYTES), 2048):
        number = (2**34 - 4 + at // 512) // (4 if large else 1) % 2 ** (32 if plain else 64)
        yield mystrium.encrypt(KEY, number.to_bytes(32, "little"), BYTES[at : at + 2048])


def xts(text):
    mask = int.from_bytes(mysterion.encrypt(KEY[16:], BYTES[:16]), "little")
    for at in range(0, len(text), 16):
        block = (int.from_bytes(text[at : at + 16], "little") ^ mask).to_bytes(16, "little")
        block = mysterion.encrypt(KEY[:16], block)
        yield (int.from_bytes(block, "little") ^ mask).to_bytes(16, "little")
        mask = mask << 1 ^ (mask >> 127) * (1 << 128 | 0x87)


@pytest.mark.parametrize("flags", [["-static"], []], ids=["static", "shared"])
def test_every_function(installed, flags):
    source = Path(__file__).with_name("library_user.c")
    stream = mystrium.xymmer(BYTES[:63], [BYTES[:100], b""], 5000 + len(BYTES) - 32)[5000:]
    assert installed.run(source, "gcc", *flags) == b"".join(
        [
            mystrium.encrypt(KEY, BYTES[:7], BYTES) * 4,
            *(sector for flags in range(4) for sector in sectors(flags & 1, flags & 2)),
            mystrium.xymmer(BYTES[:63], [BYTES[:100]], 32),
            bytes(a ^ b for a, b in zip(stream, BYTES, strict=False)),
            *(aead.encrypt(KEY, BYTES[:16], BYTES[:5], BYTES[:1000]) for aead in (sanse, gimli)),
            *xts(BYTES[:1024]),
            mysterion.encrypt(KEY[:16], BYTES[: 37 * 16]),
            *(gimli.digest(BYTES[:n]) for n in range(50)),
            *(
                chaskey.mac(KEY[:16], BYTES[:n], rounds)
                for rounds in (8, 12, 16)
                for n in range(50)
            ),
            cryptmt3.crypt(BYTES[:16], BYTES[1:257], BYTES[:-3]),
            cryptmt3.crypt(BYTES[:256], BYTES[1:17], BYTES[:-3]),
        ]
    )


def test_only_the_header_s_functions_are_exported(installed):
    declared = set(re.findall(r"(mystrium_\w+)\(", (TOP / "include/mystrium.h").read_text()))
    shared, static = (installed.prefix / f"lib/libmystrium.{kind}" for kind in ("so", "a"))
    for arguments in ["--dynamic", shared], [static]:
        symbols = output(installed.target.tool("nm"), "--extern-only", "--defined-only", *arguments)
        assert set(re.findall(r"(?m)^\w+ [^A] (\w+)", symbols)) == declared
    headers = output(installed.target.tool("readelf"), "--dynamic", "--segments", "--wide", shared)
    assert "[libmystrium.so.1]" in headers and "BIND_NOW" in headers
    assert "TEXTREL" not in headers and re.search(r"GNU_STACK .* RW  ", headers)
