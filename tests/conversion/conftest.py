# SPDX-License-Identifier: GPL-2.0-only
import os
import tempfile
from pathlib import Path

import pytest
import without_kernel
from workbench import Workbench

from common.host import TOP, output
from mystrium_tools.convert import ext4
from mystrium_tools.convert.conversion import Conversion


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("conversion")
    make = "make", "-sj2", "-f", TOP / "tools/disk/tools.mk", f"O={folder}"
    output(*make, folder / "mystrium-rescue", folder / "libmystrium.so.1")
    return folder


@pytest.fixture
def skipping(monkeypatch):
    """A small image is treated as a large device is."""
    monkeypatch.setattr(Conversion, "moves_all", property(lambda self: self.options.moves_all))
    monkeypatch.setattr(ext4, "MIN_SKIPPED", 1)


@pytest.fixture
def bench(built, monkeypatch):
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:/usr/sbin:/sbin")
    monkeypatch.setenv("LC_ALL", "C")
    with tempfile.TemporaryDirectory(prefix="mystrium-") as name:
        without_kernel.install(monkeypatch, built / "libmystrium.so.1", Path(name))
        yield Workbench(Path(name), built / "mystrium-rescue")
