# SPDX-License-Identifier: GPL-2.0-only
"""What a program that links the assembly relies on: its registers, and its CET or BTI."""

import re

import pytest
from test_mystrium_lib import at_random

from common.backends import backends
from common.host import output
from common.targets import Target
from lib_build import Fault, Library, on_entry

NO_RESTORE = Fault("port/user/simd.c", "asm volatile(RESTORE", 'asm volatile(""')
CLOBBERS = {
    "armhf": [
        on_entry("arch/arm/mystrium-neon.S", "mystrium_encrypt_sector", "neon", "mov r10, #0"),
        Fault("arch/armv6/xymmer.S", "pop\t\t{r4-r11, ip, pc}", "pop {r3-r10, ip, pc}"),
        NO_RESTORE,
    ],
    "arm64": [
        on_entry("arch/arm64/mystrium-neon.S", "mystrium_encrypt_sector", "neon", "mov x28, #0"),
        NO_RESTORE,
    ],
    "amd64": [on_entry("arch/x86/multimix.S", "multimix_add", "avx2", "mov $0, %r15")],
}


@pytest.mark.parametrize("build", ["sanitizers", "armhf", "arm64"], indirect=True)
def test_the_harness_sees_a_changed_register(build, tmp_path):
    """Every other test of this directory then shows that none is changed."""
    for number, fault in enumerate(CLOBBERS[build.target.arch]):
        planted = build.plant([fault], tmp_path / str(number))
        result = build.run("mystrium", "crypt", [at_random(512)], planted)
        assert b"expected call_keeps_" in result.stderr, fault


@pytest.mark.parametrize(
    "target, flag, features, landing_pad",
    [
        (Target("amd64"), "-fcf-protection=full", "IBT, SHSTK", "endbr64"),
        (Target("arm64"), "-mbranch-protection=standard", "BTI, PAC", "bti"),
    ],
    ids=["CET", "BTI"],
)
def test_branch_protection_stays_on(target, flag, features, landing_pad, tmp_path):
    archive = Library(target, f"-O1 {flag}", tmp_path).archive
    tool = target.tool
    # The linker keeps a feature only if every object has it.
    output(tool("ld"), "-r", "--whole-archive", archive, "-o", tmp_path / "all.o")
    assert f"feature: {features}" in output(tool("readelf"), "--notes", tmp_path / "all.o")
    listing = output(tool("objdump"), "--disassemble", "--no-show-raw-insn", archive)
    first = re.findall(rf"_(?:{'|'.join(backends(target.folder))})>:\n\s+\w+:\s+(\w+)", listing)
    assert first and set(first) <= {landing_pad, "paciasp"}


@pytest.mark.parametrize("build", ["arm64"], indirect=True)
def test_arm64_keeps_off_x18_and_erratum_835769(build):
    objects = build.directory.glob("arch/arm64/*.o")
    listing = output(build.target.tool("objdump"), "-d", "--no-show-raw-insn", *objects)
    mnemonics = " ".join(re.findall(r"(?m)^ +\w+:\t(\w+)", listing))
    assert "umaddl" in mnemonics
    assert not re.search(r"\b(ld|st|prf)\w* [su]?m(add|sub)l?\b", mnemonics)
    assert not re.search(r"\b[xw]18\b", listing)
