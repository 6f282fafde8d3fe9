# SPDX-License-Identifier: GPL-2.0-only
"""The options that every subcommand of mystrium has."""

import re

import pytest
from stock_cryptsetup import CHEAP_KDF, MIB, cryptsetup

from common.host import TOP

PASSPHRASE = b"correct horse battery"
VOLUME_KEY = bytes(range(65, 129))


def test_version(host_tool):
    version = re.search("PACKAGE_VERSION=(.*)", (TOP / "dkms.conf").read_text())[1]
    assert host_tool.run("--version") == (0, f"mystrium {version}\n".encode(), "")


@pytest.mark.parametrize("secret", ["-d passphrase", "--volume-key-file key"])
@pytest.mark.parametrize("luks", ["luks1", "luks2"])
def test_debug_adds_only_messages_and_no_secret(host_tool, luks, secret):
    for name, data in {"passphrase": PASSPHRASE, "key": VOLUME_KEY, "disk": bytes(3 * MIB)}.items():
        host_tool.put(name, data)
    cryptsetup(f"luksFormat --type {luks} {CHEAP_KDF} --offset 4096 --volume-key-file key disk")
    _, plaintext, quiet = host_tool.run(f"{secret} disk -")
    status, found, messages = host_tool.run(f"--debug {secret} disk -")
    assert (status, len(found), found) == (0, MIB, plaintext)
    assert "debug: " in messages and "debug: " not in quiet
    for start in PASSPHRASE[:8], VOLUME_KEY[:8]:
        assert start.decode() not in messages
        assert start.hex() not in messages.lower().replace(" ", "")
