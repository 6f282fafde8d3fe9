# SPDX-License-Identifier: GPL-2.0-only
"""What gets linked with OpenSSL must be available under GPL 3."""

from pathlib import Path

import pytest

from common.host import TOP, output
from common.targets import Target

OR_LATER = "SPDX-License-Identifier: GPL-2.0-or-later"


def sources(directory, makefile, *settings):
    """Build, and return the files of ours that the compiler's dependency files name."""
    output("make", "-sj2", "-f", TOP / makefile, f"O={directory}", "CFLAGS=-O0", *settings)
    words = (word for file in directory.rglob("*.d") for word in file.read_text().split())
    paths = {Path(word).resolve() for word in words if word != "\\" and not word.endswith(":")}
    return {path for path in paths if path.is_relative_to(TOP)}


def not_or_later(paths):
    return sorted(path for path in paths if OR_LATER not in "".join(path.open().readlines()[:2]))


def test_the_two_programs(tmp_path):
    found = sources(tmp_path, "tools/disk/tools.mk")
    assert found >= {*TOP.glob("tools/disk/*/*.c"), TOP / "port/user/base.h"}
    assert not_or_later(found) == []


@pytest.mark.parametrize("arch, simd", [("armhf", 1), ("arm64", 1), ("amd64", 1), ("amd64", 0)])
def test_the_library(tmp_path, arch, simd):
    settings = f"CROSS_COMPILE={Target(arch).tool('')}", f"SIMD={simd}"
    found = sources(tmp_path, "userspace/lib.mk", *settings)
    assert found >= set(TOP.glob("userspace/*.c"))
    assert any(path.suffix == ".S" for path in found) == bool(simd)
    assert not_or_later(found) == []


def test_the_files_that_build_them():
    patterns = "arch/*/*.mk", "lib/*.mk", "tools/disk/*.mk", "userspace/*", "packaging/kit/*"
    found = {path for pattern in patterns for path in TOP.glob(pattern)}
    assert not_or_later(found) == [TOP / "packaging/kit/README.txt"]
