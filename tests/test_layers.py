# SPDX-License-Identifier: GPL-2.0-only
"""No include points up, and of the ciphers the tools see only the public header."""

import re
from pathlib import Path

import pytest

TOP = Path(__file__).resolve().parent.parent

# What each layer may include, besides itself
BELOW = {
    "port": set(),
    "include": set(),
    "arch": {"port"},
    "lib": {"arch", "port"},
    "kernel": {"lib", "arch", "port"},
    "userspace": {"include", "lib", "arch", "port"},
    "tools": {"include", "port"},
}


def layer(path):
    """At the top, assembly belongs to arch/, and the glue and its vectors to kernel/."""
    if len(path.parts) > 1:
        return path.parts[0]
    return "arch" if path.suffix == ".S" else "kernel"


def upward_includes(top):
    sources = [*top.glob("*.[chS]"), *(p for name in BELOW for p in top.glob(f"{name}/**/*.[chS]"))]
    assert sources
    found = []
    for source in sources:
        own = layer(source.relative_to(top))
        for name in re.findall(r'(?m)^\s*#\s*include\s+"(.*)"', source.read_text()):
            included = (source.parent / name).resolve().relative_to(top)
            if layer(included) not in {own, *BELOW[own]}:
                found.append(f"{source.relative_to(top)} includes {included}")
    return found


def test_no_include_points_up():
    assert upward_includes(TOP) == []


@pytest.mark.parametrize(
    "source, header",
    [("arch/a.h", "../lib/b.h"), ("a.S", "lib/b.h"), ("tools/c/a.c", "../../lib/b.h")],
)
def test_one_that_does_is_found(tmp_path, source, header):
    (tmp_path / source).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / source).write_text(f'#include "{header}"\n')
    assert upward_includes(tmp_path) == [f"{source} includes lib/b.h"]


def test_only_their_own_test_imports_the_benchmarks():
    tests = [p for p in TOP.glob("tests/**/*.py") if re.search(r"(?m)^from bench", p.read_text())]
    assert [path.name for path in tests] == ["test_bench.py"]
