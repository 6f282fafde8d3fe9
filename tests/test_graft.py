# SPDX-License-Identifier: GPL-2.0-only
"""scripts/graft on a made-up kernel tree. test_testmgr.py builds a real one."""

import re
import shutil

import pytest

from common.host import TOP, output, run
from guest.algorithms import ALGORITHMS

GRAFT = TOP / "scripts/graft"

# The kernel's way with conditional entries: #if and #endif each follow a separator.
TESTMGR = """
#include "testmgr.h"

static const struct alg_test_desc alg_test_descs[] = {
\t{
\t\t.alg = "aaa",
\t}, {
#if BEFORE_CHASKEY
\t\t.alg = "cc",
\t}, {
#endif
#if AFTER_CHASKEY
\t\t.alg = "cm",
\t}, {
#endif
\t\t.alg = "mz",
\t}, {
\t\t.alg = "zzz",
\t}
};
"""


@pytest.fixture
def linux(tmp_path):
    crypto = tmp_path / "linux/crypto"
    crypto.mkdir(parents=True)
    (crypto / "Kconfig").write_text('if CRYPTO\nsource "drivers/crypto/Kconfig"\nendif\n')
    (crypto / "Makefile").write_text("obj-$(CONFIG_CRYPTO) += crypto.o\n")
    (crypto / "testmgr.c").write_text(TESTMGR)
    return crypto.parent


def snapshot(top):
    return {
        str(path.relative_to(top)): (path.read_bytes(), path.stat().st_mtime_ns)
        for path in top.rglob("*")
        if path.is_file()
    }


def test_every_algorithm_gets_an_entry_in_order_and_outside_any_if(linux):
    output(GRAFT, linux)
    text = (linux / "crypto/testmgr.c").read_text()
    # testmgr looks for a single-block cipher under ecb().
    ours = [algorithm.name for algorithm in ALGORITHMS if algorithm.type != "cipher"]
    unconditional = re.sub(r"(?s)#if.*?#endif", "", text)
    assert re.findall(r'\.alg = "(.*)"', text) == sorted(["aaa", "cc", "cm", "mz", "zzz", *ours])
    assert re.findall(r'\.alg = "(.*)"', unconditional) == sorted(["aaa", "mz", "zzz", *ours])


def test_a_second_run_writes_nothing(linux):
    output(GRAFT, linux)
    before = snapshot(linux)
    output(GRAFT, linux)
    assert snapshot(linux) == before


def test_an_update_touches_only_what_changed(linux, tmp_path):
    old = tmp_path / "old"
    shutil.copytree(TOP, old, ignore=shutil.ignore_patterns(".git", "build", "tests"))
    (old / "lib/gone.c").touch()
    (old / "lib/xymmer/g512.c").write_text("old")
    (old / "mystrium.mod.c").touch()
    script = old / "scripts/graft"
    script.write_text(script.read_text().replace('Test("chaskey16"', 'Test("gone"'))
    fresh = shutil.copytree(linux, tmp_path / "fresh")
    output(GRAFT, fresh)
    output(script, linux)
    for top in (linux, fresh):
        (top / "crypto/mystrium/lib/g512.o").touch()

    before = snapshot(linux)
    output(GRAFT, linux)
    changed = {name for name, _ in before.items() ^ snapshot(linux).items()}
    assert changed == {
        "crypto/mystrium/lib/gone.c",
        "crypto/mystrium/lib/xymmer/g512.c",
        "crypto/testmgr.c",
    }
    output("diff", "-r", fresh, linux)


@pytest.mark.parametrize(
    "file, text, complaint",
    [
        ("testmgr.c", None, "not a kernel's source tree"),  # as in a kernel's headers
        ("Kconfig", "", "crypto/Kconfig has no line"),
        ("testmgr.c", "", "crypto/testmgr.c has no line"),
        ("testmgr.c", TESTMGR.replace("mz", "mystrium"), "has its own mystrium"),
        ("testmgr.c", TESTMGR.replace("#endif\n#if AFTER_CHASKEY\n", ""), "no place for chaskey"),
    ],
    ids=["no-testmgr", "strange-kconfig", "strange-testmgr", "name-taken", "inside-an-if"],
)
def test_a_refusal_changes_nothing(linux, file, text, complaint):
    path = linux / "crypto" / file
    if text is None:
        path.unlink()
    else:
        path.write_text(text)
    before = snapshot(linux)
    process = run(GRAFT, linux)
    assert process.returncode == 1
    assert complaint in process.stdout
    assert snapshot(linux) == before
    assert not (linux / "crypto/mystrium").exists()


def test_a_missing_directory_is_not_made(tmp_path):
    assert "not a kernel's source tree" in run(GRAFT, tmp_path / "absent").stdout
    assert not any(tmp_path.iterdir())
