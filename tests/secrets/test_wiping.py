# SPDX-License-Identifier: GPL-2.0-only
"""The calls of lib/ leave no secret in a finished context, nor a whole one on the stack.

Registers that the compiler spills do stay on the stack, so there a limit tells them from a
context. The portable inner loops spill the most. All other code also runs with a SIMD key.
"""

from pathlib import Path

import pytest

from common.host import output
from lib_build import Fault

HERE = Path(__file__).resolve().parent


def too_long_for_spills(scenario, implementation):
    """Return the size of the smallest key, or of G512's state or Gimli's.

    G512 spills 40 bytes on 32-bit ARM, and SANSE calls it from frames of different depths.
    """
    if implementation != "generic":
        return 16
    return 64 if scenario.startswith("sanse") else 48


def scenarios_that_leave_secrets(library, planted=()):
    program = library.directory / "residue"
    library.cc("-O2", "-static", HERE / "residue.c", *planted, library.archive, f"-o{program}")
    lines = output(*library.target.emulator, program).splitlines()
    assert lines
    return {
        f"{scenario} {implementation}"
        for scenario, implementation, in_contexts, on_stack in map(str.split, lines)
        if int(in_contexts) or int(on_stack) >= too_long_for_spills(scenario, implementation)
    }


def test_no_secret_is_left(library):
    assert scenarios_that_leave_secrets(library) == set()


# By a scenario that must miss each one
WIPES = {
    "new_keys generic": (
        "lib/cryptmt3/cryptmt3.c",
        "memset(key->bytes + size, 0, sizeof(key->bytes) - size);",
    ),
    "sanse_key generic": ("lib/sanse/sanse.c", "memzero_explicit(&hash, sizeof(hash));"),
    "chaskey_tag generic": ("lib/chaskey/chaskey.c", "memzero_explicit(state, sizeof(*state));"),
    "mystrium_encrypt_sector sse2": ("arch/x86/mystrium.S", "_move\t\tTMP0, .Loffset(%rsp)"),
    "xymmer_input generic": (
        "lib/xymmer/loops_generic.c",
        "memzero_explicit(&stored, sizeof(stored));",
    ),
    "xymmer_whole_blocks avx2": ("arch/x86/g512-core.S", "vmovdqa\t\tTMP0, .Loffset(%rsp)"),
    "mysterion_key avx2": ("lib/mysterion/ecb.c", "memzero_explicit(block, sizeof(block));"),
}
ARMHF_WIPES = {
    "mystrium_decrypt_sector neon": ("arch/arm/mystrium-neon.S", "_in_waits\t18, _wipe, \\offset"),
    "xymmer_whole_blocks armv6": ("arch/armv6/xymmer.S", "_wipe\t\tWRITE, CHAIN_SIZE"),
}


@pytest.mark.parametrize(
    "library, wipes",
    [("amd64", WIPES), ("armhf", ARMHF_WIPES)],
    indirect=["library"],
    ids=["amd64", "armhf"],
)
def test_missing_wipes_are_found(library, wipes, tmp_path):
    planted = library.plant([Fault(file, wipe, "") for file, wipe in wipes.values()], tmp_path)
    assert scenarios_that_leave_secrets(library, planted) >= set(wipes)
