# SPDX-License-Identifier: GPL-2.0-only
"""What mystrium-rescue writes to, and what it never does."""

import os
from pathlib import Path

import pytest
from rescue_tool import FAILED, INCOMPLETE, NOBODY, WRONG_KEY
from rescue_volumes import (
    BARE,
    PLAINTEXT,
)

from frozen import FROZEN
from guest.samples import KEY


def test_overwriting(tool):
    tool.put("output", bytes(2**21))
    tool.refuses("-d passphrase luks2 output", "exists; --force")
    tool.refuses("-d wrong --force luks2 output", "wrong passphrase", WRONG_KEY)
    assert tool.run("-d passphrase --force luks2 output")[:2] == (0, b"")
    assert Path("output").read_bytes() == PLAINTEXT


def test_an_overwritten_file_becomes_private(tool):
    tool.put("image", FROZEN[0].image())
    tool.put("output", b"")
    os.chown("output", NOBODY.get("user", -1), -1)
    assert tool.run("--force image output", FROZEN[0].passphrase.encode()) == (0, b"", "")
    assert Path("output").stat().st_mode & 0o777 == 0o600


def test_inputs_are_never_overwritten(tool):
    arguments = "--force -d passphrase --header header detached"
    tool.decrypt(arguments)
    Path("symlink").symlink_to("detached")
    Path("link").hardlink_to("detached")
    for name in "detached", "symlink", "link", "header", "passphrase":
        tool.refuses(f"{arguments} {name}", "would overwrite")
    with Path("detached").open("ab") as source:
        tool.refuses(f"{arguments} -", "would overwrite", stdout=source)


@pytest.mark.parametrize(
    "arguments, name",
    [
        (f"{BARE} --hash sha256 -d - plain", "key"),
        (f"{BARE} -d /dev/stdin plain", "key"),
        ("--volume-key-file - luks2", "key"),
        ("luks2", "passphrase"),
    ],
)
def test_standard_input_is_never_overwritten(tool, arguments, name):
    def shell(script):
        tool.put("script", script.encode())
        return {"wrapper": "sh script"}

    for script in f'"$@" <{name}', f'cat {name} | "$@"':
        tool.refuses(f"--force {arguments} {name}", "would overwrite", **shell(script))
        tool.refuses(f"{arguments} -", "would overwrite", **shell(f"{script} 1<>{name}"))
    tool.refuses(f"--force {arguments} /dev/fd/3", "would overwrite", **shell(f'"$@" <{name} 3<&0'))


def test_a_key_that_a_pipe_cut_from_a_file(tool):
    tool.put("many", bytes(99) + KEY + bytes(9))
    tool.put("script", b'tail -c +100 many | head -c 32 | "$@"')
    arguments = f"--force {BARE} --volume-key-file - plain many"
    tool.refuses(arguments, "holds the key", wrapper="sh script")


def test_messages_go_into_no_input_or_output(tool):
    tool.put("script", b'"$@" 2>>key')
    tool.refuses(f"-d key {BARE} plain output", "", wrapper="sh script")
    tool.put("script", b'"$@" >&- 2>&-')
    tool.put("cut", tool.written.bytes("plain")[:1000])
    assert tool.run(f"-d key {BARE} cut output", wrapper="sh script")[0] == INCOMPLETE
    assert Path("output").read_bytes() == PLAINTEXT[:512]


@pytest.mark.parametrize("name", ["onto-next-partition", "onto-same-file-system"])
def test_output_beside_the_source(written, name):
    assert (int(written.text(f"{name}.status")), written.text(f"{name}.errors")) == (0, "")


def test_no_plaintext_on_a_terminal(tool, terminal):
    tool.refuses("-d passphrase luks2 -", "is a terminal", stdout=terminal[1])


def test_output_to_a_disk(written):
    assert int(written.text("onto-disk.status")) == 0
    assert written.bytes("onto-disk") == PLAINTEXT


@pytest.mark.parametrize(
    "name, cause",
    [
        ("full", "after 65536 bytes: No space left on device"),
        ("onto-backing-file", "would overwrite"),
        ("onto-loop", "would overwrite"),
        ("onto-parent", "would overwrite"),
        ("onto-parent-redirected", "would overwrite"),
        ("onto-parent-of-header", "would overwrite"),
        ("onto-partition-of-key", "would overwrite"),
        ("onto-mapping", "would overwrite"),
        ("onto-file-below-partition", "would overwrite"),
        ("onto-file-below-mapping", "would overwrite"),
        ("onto-file-below-two-loops", "would overwrite"),
        ("onto-file-below-file-system", "would overwrite"),
        ("onto-file-system-of-source", "would overwrite"),
        ("full", "there seems to be no room"),
        ("onto-disk-unasked", "exists; --force"),
        ("onto-small-disk", "too small"),
        ("onto-busy-disk", "busy"),
    ],
)
def test_unfit_disk(written, name, cause):
    assert int(written.text(f"{name}.status")) == FAILED
    assert cause in written.text(f"{name}.errors")
