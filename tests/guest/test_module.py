# SPDX-License-Identifier: GPL-2.0-only
"""Loading and unloading mystrium.ko."""

import ast
import re

import pytest

from guest.machines import FIPS, LOADABLE, STOCK, on, on_each_implementation
from guest.samples import IV, KEY, NAMES, afalg, message
from model import mystrium
from rig import TOP


async def assert_first_use_loads(guest, name):
    result = await guest.run(
        f"""
        unload
        fails grep mystrium /proc/modules /proc/crypto
        {afalg(name, "512@0", "512@0")} >out/ciphertext
        grep '^mystrium ' /proc/modules
        """,
        {"message": message(512)},
    )
    assert result.bytes("ciphertext") == mystrium.encrypt(KEY, IV, message(512))


@on(STOCK)
@pytest.mark.parametrize("name", NAMES)
async def test_name_autoloads(guest, name):
    await assert_first_use_loads(guest, name)


@on_each_implementation(STOCK)
@pytest.mark.parametrize("name", NAMES)
async def test_driver_autoloads(guest, implementation, name):
    await assert_first_use_loads(guest, NAMES[name].format(implementation))


@on(LOADABLE)
async def test_registers_the_drivers_that_the_cpu_can_run(guest):
    result = await guest.run("modprobe mystrium; drivers mystrium >out/drivers")
    assert sorted(result.text("drivers").splitlines()) == sorted(
        f"{name} {driver.format(implementation)} 0"
        for name, driver in NAMES.items()
        for implementation in guest.implementations
    )


@on(LOADABLE)
async def test_unloads_only_when_unused(guest):
    result = await guest.run(f"""
        unload
        dmsetup create volume --table '0 8 crypt xymmer-mystrium-plain64 {KEY.hex()} 0 /dev/vda 0'
        errors rmmod mystrium >out/error
        dmsetup remove volume
        modprobe -r mystrium
        cat /proc/modules /proc/crypto >out/left
    """)
    assert "is in use" in result.text("error")
    assert "mystrium" not in result.text("left")


def load_time_ciphertexts():
    header = (TOP / "testmgr_vectors.h").read_text()
    table = re.search(r"\bmystrium_tv_template\[\].*?^};", header, re.DOTALL | re.MULTILINE)
    literals = re.findall(r'\.ctext\s*=((?:\s*"[^"]*")+)', table[0])
    return [ast.literal_eval(f"({literal})").encode("latin-1") for literal in literals]


@on(STOCK)
@pytest.mark.parametrize("vector", [0, -1], ids=["first", "last"])
async def test_a_corrupted_vector_fails_the_load(guest, vector):
    ciphertext = load_time_ciphertexts()[vector]
    module = guest.module("mystrium")
    assert module.count(ciphertext) == 1
    corrupted = module.replace(ciphertext, ciphertext[:-1] + bytes([ciphertext[-1] ^ 1]))
    complaint = r"mystrium_selftest: \S*mystrium\S*: "
    result = await guest.run(
        """
        modprobe mystrium
        rmmod mystrium # leaves the modules that it needs
        fails insmod corrupted.ko
        fails grep '^mystrium ' /proc/modules
        cp /proc/crypto out
        """,
        {"corrupted.ko": corrupted},
        expected_warnings=[complaint],
    )
    assert re.search(complaint, result.dmesg)
    assert "mystrium" not in result.text("crypto")


@on(FIPS)
async def test_fips_mode_refuses_the_load(guest):
    result = await guest.run(
        """
        grep -x 1 /proc/sys/crypto/fips_enabled
        fails modprobe mystrium
        cp /proc/crypto out
        """,
        expected_warnings=["mystrium_selftest: "],
    )
    assert re.search("mystrium.*FIPS", result.dmesg)
    assert "mystrium" not in result.text("crypto")
