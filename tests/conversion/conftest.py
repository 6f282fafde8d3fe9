# SPDX-License-Identifier: GPL-2.0-only
import os
import tempfile
from pathlib import Path

import pytest
import without_kernel
from workbench import Workbench

from common.host import TOP, output


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("conversion")
    make = "make", "-sj2", "-f", TOP / "tools/disk/tools.mk", f"O={folder}"
    output(*make, folder / "mystrium-rescue", folder / "libmystrium.so.1")
    return folder


@pytest.fixture
def bench(built, monkeypatch):
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:/usr/sbin:/sbin")
    monkeypatch.setenv("LC_ALL", "C")
    with tempfile.TemporaryDirectory(prefix="mystrium-") as name:
        without_kernel.install(monkeypatch, built / "libmystrium.so.1", Path(name))
        yield Workbench(Path(name), built / "mystrium-rescue")
