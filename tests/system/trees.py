# SPDX-License-Identifier: GPL-2.0-only
"""Copies of the source tree, and the packages that they build."""

import re

from common.host import TOP, output

OBJECTS = re.findall(r"(?m)^obj-\$\(call wanted,(\w+)\) \+= (\w+)\.o", (TOP / "Kbuild").read_text())
SWITCHES = {module: f"CONFIG_CRYPTO_{switch}" for switch, module in OBJECTS}
ALL_MODULES = set(SWITCHES)
MODULES = ALL_MODULES - {"mystrium_test"}  # those that DKMS builds


def copy_tree(tree):
    tree.mkdir()
    output("cp", "-r", *(p for p in TOP.iterdir() if p.name not in (".git", "build")), tree)
    return tree


def substitute(path, pattern, replacement):
    text, count = re.subn(pattern, replacement, path.read_text(), count=1)
    assert count
    path.write_text(text)


def later_tree(tree, version):
    """A later release. It has Mystrium alone, which builds sooner, and its modules differ."""
    copy_tree(tree)
    substitute(tree / "debian/changelog", r"\(.*?\)", f"({version})")
    substitute(tree / "dkms.conf", r"(?<=PACKAGE_VERSION=).*", version)
    substitute(tree / "Kbuild", r"(?s)\nobj-\S+ \S+ \+= xymmer\.o.*", "")
    substitute(tree / "mystrium_glue.c", r"\Z", f'MODULE_INFO(release, "{version}");\n')
    return tree


def make_debs(tree, options=""):
    output("make", "deb", cwd=tree, DEB_BUILD_OPTIONS=options)
    return sorted(tree.glob("build/mystrium-*.deb")) + sorted(tree.glob("build/lib*.deb"))
