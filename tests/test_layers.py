# SPDX-License-Identifier: GPL-2.0-only
"""No include, import or call points up, and of the ciphers the tools see only the public header."""

import ast
import importlib.util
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


# The Python package, from the bottom up
PACKAGE_LAYERS = [
    "base",
    "ciphers",
    "host",
    "luks",
    "loaders",
    "builders",
    "keys",
    "verdict",
    "convert",
    "clearing",
    "image",
    "fallback",
    "dkms",
    "bench",
    "commands",
]


def imports_of(source, top):
    """The absolute name of all that a module imports."""
    package = ".".join(source.relative_to(top).parts[:-1])
    for node in ast.walk(ast.parse(source.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{base}.{alias.name}" for alias in node.names)


def upward_imports(top):
    rank, found = {name: n for n, name in enumerate(["VERSION", "__init__", *PACKAGE_LAYERS])}, []
    for source in sorted(top.glob("mystrium_tools/**/*.py")):
        own = source.relative_to(top).parts[1].removesuffix(".py")
        for name in imports_of(source, top):
            package, _, rest = name.partition(".")
            if package == "mystrium_tools" and rank[rest.partition(".")[0]] > rank[own]:
                found.append(f"{source.relative_to(top)} imports {name}")
    return found


def test_no_import_points_up():
    assert upward_imports(TOP / "tools") == []


@pytest.mark.parametrize("line", ["from .. import luks", "import mystrium_tools.luks"])
def test_an_import_that_does_is_found(tmp_path, line):
    (source := tmp_path / "mystrium_tools/host/a.py").parent.mkdir(parents=True)
    source.write_text(f"def f():\n    {line}\n")
    assert upward_imports(tmp_path) == ["mystrium_tools/host/a.py imports mystrium_tools.luks"]


@pytest.mark.parametrize(
    "pattern, place",
    [
        (r"subprocess\.(run|Popen|call|check_)|os\.(system|popen|exec|spawn)", "base/programs.py"),
        (r"-plain64\b", "ciphers.py"),
        (r"ctypes\.CDLL\(.libcryptsetup", "luks/library.py"),
        (r"\bTang\b|clevis-initramfs", "keys/tang.py"),
        (r"\.has_program\(.cryptsetup", "verdict/images.py"),
    ],
)
def test_a_question_is_answered_in_one_place(pattern, place):
    package = TOP / "tools/mystrium_tools"
    found = [path for path in package.rglob("*.py") if re.search(pattern, path.read_text())]
    assert found == [package / place]


def test_the_shell_is_the_top_layer():
    """A stub enters the package by the launcher or by an entry point of the initramfs, and the
    package runs nothing of packaging/. No script judges an image by itself."""
    scripts = [path for path in TOP.glob("packaging/**/*") if path.is_file()]
    text = "".join(path.read_text() for path in scripts if path.parent.name != "kit")
    assert set(re.findall(r"from (mystrium_tools\S*) import", text)) == {
        "mystrium_tools.convert.root.$1",
        "mystrium_tools.convert.root.MODULE",
    }
    assert set(re.findall(r"(?:starter |launcher |MODULE/)([a-z_]+)[ )}]", text)) == {
        "at_boot",
        "image_contents",
        "remote",
    }
    assert not re.search(r"lsinit|plain64", text)
    # These run where there is no Python.
    readers = {path.name for path in scripts if "luksDump" in path.read_text()}
    assert readers == {"standby", "usb-keyscript"}
    for source in TOP.glob("tools/mystrium_tools/**/*.py"):
        strings = (
            n.value for n in ast.walk(ast.parse(source.read_text())) if isinstance(n, ast.Constant)
        )
        assert not [
            s for s in strings if isinstance(s, str) and re.fullmatch(r"\S*packaging/\S*", s)
        ]


def test_only_their_own_test_imports_the_benchmarks():
    tests = [p for p in TOP.glob("tests/**/*.py") if re.search(r"(?m)^from bench", p.read_text())]
    assert [path.name for path in tests] == ["test_bench.py"]
