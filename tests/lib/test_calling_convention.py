# SPDX-License-Identifier: GPL-2.0-only
"""What a program that links the assembly relies on: its registers, and its CET or BTI."""

import re

import pytest
from test_mystrium_lib import at_random

from lib_build import ARM64, Fault, Library, Target, output_of

ENTRY = "SYM_FUNC_START(multimix_add_simd)"
CLOBBERS = {
    "arm": [
        Fault("multimix-neon.S", ENTRY, f"{ENTRY}\nmov r10, #0"),
        Fault("port/user/simd.c", '"vldmia %0, {d8-d15}"', '""'),
    ],
    "aarch64": [
        Fault("arch/arm64/multimix-neon.S", ENTRY, f"{ENTRY}\nmov x28, #0"),
        Fault("port/user/simd.c", '"ld1 {v12.1d-v15.1d}, [%0]"', '""'),
    ],
    "x86_64": [Fault("arch/x86/multimix-avx2.S", ENTRY, f"{ENTRY}\nmov $0, %r15")],
}


@pytest.mark.parametrize("build", ["sanitizers", "armhf", "arm64"], indirect=True)
def test_the_harness_sees_a_changed_register(build, tmp_path):
    """Every other test of this directory then shows that none is changed."""
    for number, fault in enumerate(CLOBBERS[build.target.cpu]):
        planted = build.plant([fault], tmp_path / str(number))
        result = build.run("mystrium", "crypt", [at_random(512)], planted)
        assert b"expected call_keeps_" in result.stderr, fault


@pytest.mark.parametrize(
    "target, features, landing_pad",
    [
        (Target("x86_64", "-O1 -fcf-protection=full"), "IBT, SHSTK", "endbr64"),
        (Target("aarch64", "-O1 -mbranch-protection=standard", *ARM64), "BTI, PAC", "bti"),
    ],
    ids=["CET", "BTI"],
)
def test_branch_protection_stays_on(target, features, landing_pad, tmp_path):
    archive = Library(target, tmp_path).archive
    tool = target.cross_compile.__add__
    # The linker keeps a feature only if every object has it.
    output_of(tool("ld"), "-r", "--whole-archive", archive, "-o", tmp_path / "all.o")
    assert f"feature: {features}" in output_of(tool("readelf"), "--notes", tmp_path / "all.o")
    listing = output_of(tool("objdump"), "--disassemble", "--no-show-raw-insn", archive)
    first = re.findall(r"_simd>:\n\s+\w+:\s+(\w+)", listing)
    assert first and set(first) <= {landing_pad, "paciasp"}
