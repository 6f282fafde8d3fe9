# SPDX-License-Identifier: GPL-2.0-only
"""Every cipher reads each byte of its source once, as the kernel's flags compile it.

No race is involved: the emulator itself changes each byte after each read.
"""

from pathlib import Path

import pytest

from common.host import output
from lib_build import Fault

SOURCE = Path(__file__).with_name("changing_source.c")


def failed_runs(library, plugin, directory, planted=()):
    program = directory / "changing_source"
    flags = "-O2", "-static", "-Wl,--wrap=memcpy"
    library.cc(*flags, SOURCE, *planted, library.archive, f"-o{program}")
    emulator = library.target.emulator
    *failed, runs = output(*emulator, "-plugin", plugin, program, cwd=directory).splitlines()
    assert int(runs) > 0
    return failed


def test_each_byte_is_read_once(library, qemu_plugin, tmp_path):
    assert failed_runs(library, qemu_plugin("changer"), tmp_path) == []


@pytest.mark.parametrize("library", ["armhf"], indirect=True)
def test_a_second_read_is_found(library, qemu_plugin, tmp_path):
    body = "dst + HEAD_SIZE, dst + HEAD_SIZE,"
    faults = [
        Fault("lib/mystrium/mystrium.c", body, "dst + HEAD_SIZE, src + HEAD_SIZE,"),
        Fault("lib/sanse/sanse.c", "stream, dst, dst, blocks", "stream, dst, src, blocks"),
        Fault("lib/gimli/gimli.c", "rate[i] = decrypt ? in :", "rate[i] = decrypt ? src[i] :"),
    ]
    failed = failed_runs(library, qemu_plugin("changer"), tmp_path, library.plant(faults, tmp_path))
    assert {"mystrium encrypt armv6 4096", "gimli decrypt generic 129"} <= set(failed)
    assert {run.split()[0] for run in failed} == {"mystrium", "sanse", "gimli"}
