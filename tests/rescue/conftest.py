# SPDX-License-Identifier: GPL-2.0-only
"""Two builds of mystrium-rescue, and the one boot in which a guest writes volumes for them."""

import os
import pty
import shutil
import tempfile
from pathlib import Path

import pytest
from rescue_tool import Tool
from rescue_volumes import (
    DISKS,
    FILES,
    KEYS,
    VOLUMES,
)

from common.host import TOP, output
from guest.check import Check, Result
from guest.machines import STOCK
from guest.plugin import boot

BUILDS = {
    "release": "-O2",
    "sanitizers": "-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all",
}


@pytest.fixture(scope="session")
def top():
    """A directory that, unlike pytest's own, another user can enter."""
    with tempfile.TemporaryDirectory(prefix="mystrium-") as name:
        Path(name).chmod(0o755)
        yield Path(name)


@pytest.fixture(scope="session")
def programs(top):
    """The builds share the first one's library; tests/lib/ has that under sanitizers."""
    build = top / "build"
    for name, flags in BUILDS.items():
        make = ["make", "-j2", "-f", TOP / "tools/disk/tools.mk"]
        output(*make, f"O={build}", f"CFLAGS={flags} -Werror", build / "mystrium-rescue")
        (build / "mystrium-rescue").rename(top / name).chmod(0o755)
        shutil.rmtree(build / "tools")
    return {name: top / name for name in BUILDS}


@pytest.fixture(scope="session")
def written(top, programs):
    """The Result of the one guest script."""
    guest = next(guest for guest in STOCK if guest.target.arch == "amd64")
    result = Result(top / "guest/share/checks/rescue")
    files = FILES | {"mystrium-rescue": programs["release"].read_bytes()}
    Check(VOLUMES + DISKS, files, seconds=900).write(result.directory)
    process = boot(guest, top / "guest")
    assert result.status == 0, process.stdout + result.log[-3000:]
    return result


@pytest.fixture
def workplace(top, monkeypatch):
    directory = Path(tempfile.mkdtemp(dir=top))
    directory.chmod(0o777)
    monkeypatch.chdir(directory)
    yield
    shutil.rmtree(directory)


@pytest.fixture
def host_tool(programs, workplace):
    """For volumes that the test makes without a guest."""
    tool = Tool(programs["sanitizers"], None)
    tool.put("passphrase", b"secret")
    return tool


@pytest.fixture(params=BUILDS)
def tool(request, programs, written, workplace):
    tool = Tool(programs[request.param], written)
    secrets = {
        "passphrase": b"secret",
        "key": FILES["key"],
        "keys": KEYS,
        "second": FILES["second"],
    }
    for name, data in (secrets | {"wrong": bytes(32)}).items():
        tool.put(name, data)
    return tool


@pytest.fixture
def terminal():
    ends = pty.openpty()
    yield ends
    for end in ends:
        os.close(end)
