# SPDX-License-Identifier: GPL-2.0-only
"""Building the modules, as users and distributions do."""

import re

import pytest

from common.host import TOP, output, run
from common.targets import GUEST, listed_targets
from guest.algorithms import MODULES
from guest.machines import GUESTS

TARGETS = listed_targets("targets") + listed_targets("new-targets")


def each_of(targets, quick):
    marked = [t if str(t) in quick else pytest.param(t, marks=pytest.mark.deep) for t in targets]
    return pytest.mark.parametrize("target", marked, ids=str)


BOOTED = {str(guest.target) for guest in GUESTS if not guest.deep}
EVERY_MODULE = {*MODULES, "mystrium_selftest", "mystrium_test"}

# Debian's headers are configured for GCC 12. This takes back the flags that Clang 14 lacks.
CLANG = [
    "CC=clang",
    "CONFIG_CC_IS_CLANG=y",
    "CONFIG_CC_IS_GCC=",
    "CONFIG_CC_IMPLICIT_FALLTHROUGH=-Wimplicit-fallthrough",
    "CONFIG_CC_NO_STRINGOP_OVERFLOW=",
    "CONFIG_GCC_VERSION=0",
    "CONFIG_FTRACE_MCOUNT_USE_CC=",
    "CONFIG_INIT_STACK_ALL_ZERO=",
    "CONFIG_MITIGATION_RETHUNK=",
    "CONFIG_MITIGATION_SLS=",
    "CONFIG_DEBUG_INFO=",
    "KCFLAGS=-Wno-duplicate-decl-specifier",  # from GCC's form of x86's per-CPU variables
]


def modules_in(directory):
    return {path.name.partition(".")[0] for path in directory.rglob("*.ko*") if path.name[0] != "."}


@each_of(TARGETS, quick=BOOTED)
def test_kbuild_is_silent(target, tmp_path):
    assert not re.findall(r"(?im)^.*\bwarning:.*", target.build(tmp_path))
    assert modules_in(tmp_path) == EVERY_MODULE


@each_of([t for t in listed_targets("targets") if t.kernel == "6.12"], quick=["arm64-6.12"])
def test_clang_is_silent(target, tmp_path):
    log = output(GUEST, "build", target.arch, target.kernel, TOP, tmp_path, *CLANG)
    assert not re.findall(r"(?im)^.*\bwarning:(?! the compiler differs).*", log)
    assert modules_in(tmp_path) == EVERY_MODULE
    assert "clang" in output("readelf", "-p", ".comment", tmp_path / "mystrium.ko")


@pytest.mark.parametrize("mode", ["-marm", "-mthumb", "-mbig-endian"])
def test_clang_assembles_for_32_bit_arm(mode, tmp_path):
    sources = [*TOP.glob("*-neon.S"), *TOP.glob("arch/arm/*.S")]
    flags = "--target=arm-linux-gnueabihf", "-march=armv7-a", f"-I{TOP}/port/user", "-Werror"
    output("clang", *flags, mode, "-c", *sources, cwd=tmp_path)
    assert (tmp_path / "multimix-neon.o").exists()


@each_of(TARGETS, quick=[])  # scripts/lint has three of them
def test_no_frame_over_1024_bytes_and_no_extra_warning(target):
    process = run(GUEST, "check", target.arch, target.kernel, TOP)
    assert process.returncode == 0, process.stdout


@pytest.mark.parametrize(
    "body, complaint",
    [
        ("char big[1100]; get_random_bytes(big, sizeof(big)); return big[0];", "frame size"),
        ("__be32 word = cpu_to_be32(get_random_u32()); return word;", "incorrect type"),
    ],
    ids=["frame", "sparse"],
)
def test_the_check_catches_a_planted_fault(body, complaint, tmp_path):
    (tmp_path / "Kbuild").write_text("obj-m := planted.o\n")
    (tmp_path / "planted.c").write_text(f"""
        #include <linux/module.h>
        #include <linux/random.h>
        static int __init planted(void) {{ {body} }}
        module_init(planted);
        MODULE_DESCRIPTION("planted");
        MODULE_LICENSE("GPL");
    """)
    process = run(GUEST, "check", "amd64", "6.12", tmp_path)
    assert process.returncode == 1
    assert complaint in process.stdout


def test_make_builds_leaves_out_and_cleans(tmp_path):
    """These share one tree, so that the sources are compiled once."""

    def files():
        return {path for path in tmp_path.rglob("*") if path.is_file()}

    headers = output(GUEST, "headers", "amd64", "6.12").splitlines()[-1]
    sources = [path for path in TOP.iterdir() if path.name not in (".git", "build")]
    output("cp", "-r", *sources, tmp_path)
    output("make", "clean", cwd=tmp_path)
    before = files()
    output("make", f"KDIR={headers}", cwd=tmp_path)
    assert modules_in(tmp_path) == EVERY_MODULE
    for module in sorted(EVERY_MODULE - {"mystrium", "mystrium_selftest"}):
        for path in tmp_path.glob("*.ko"):
            path.unlink()
        switch = f"CONFIG_CRYPTO_{MODULES.get(module, module).upper()}=n"
        output("make", f"KDIR={headers}", switch, cwd=tmp_path)
        assert modules_in(tmp_path) == EVERY_MODULE - {module}
    output("make", "clean", cwd=tmp_path)
    assert files() == before


def test_make_names_the_missing_headers():
    process = run("make", "KVER=6.1.0-0-absent", cwd=TOP)
    assert process.returncode
    assert "apt install linux-headers-6.1.0-0-absent" in process.stdout
