# SPDX-License-Identifier: GPL-2.0-only
"""mystrium-convert --root on an emulated Pi, with modules that the host has built."""

import pytest
from card import Card
from firmware import PI2
from pi_system import System

CHEAP = "--pbkdf-memory 32 --pbkdf-force-iterations 4"
MYSTRIUM = "xymmer-mystrium-plain64"


def new_card(directory, board, *packages):
    system = System(directory / "root", board, "cryptsetup-initramfs", *packages)
    system.install_prebuilt()
    return Card.write(directory / "card", system)


def test_a_pi_goes_to_an_encrypted_root(tmp_path):
    card = new_card(tmp_path, PI2)
    card.boot(f"sudo mystrium-convert --root {CHEAP}").passed()
    boot = card.boot("cryptsetup status root; mystrium-fallback status; predict").passed()
    assert MYSTRIUM in boot.console and boot.field("check") == "0"
    assert card.boot("").passed().field("running").endswith(" /dev/mapper/root")
