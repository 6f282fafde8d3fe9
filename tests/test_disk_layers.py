# SPDX-License-Identifier: GPL-2.0-only
"""The modules of tools/disk, each an x.c with its x.h, include each other in one direction."""

import re
import shutil
from graphlib import CycleError, TopologicalSorter

import pytest

from common.host import TOP

DISK = TOP / "tools/disk"


def includes(folder):
    """Return the modules that each one includes, by names such as volume/tags."""

    def module(path):
        return str(path.relative_to(folder).with_suffix(""))

    graph = {}
    for source in folder.rglob("*.[ch]"):
        names = re.findall(r'(?m)^#\s*include "(.*)"', source.read_text())
        headers = ((source.parent / name).resolve() for name in names)
        used = {module(header) for header in headers if header.is_relative_to(folder)}
        graph.setdefault(module(source), set()).update(used - {module(source)})
    return graph


def circle(folder):
    try:
        TopologicalSorter(includes(folder)).prepare()
    except CycleError as error:
        return error.args[1]
    return []


def test_there_is_no_circle():
    assert "volume/tags" in includes(DISK)["volume/volume"]
    assert circle(DISK) == []


@pytest.mark.parametrize(
    "file, header", [("tags.c", "volume"), ("luks1.h", "unlock"), ("parse.h", "volume")]
)
def test_a_planted_circle_is_found(tmp_path, file, header):
    copy = shutil.copytree(DISK, tmp_path.resolve() / "disk")
    source = copy / "volume" / file
    source.write_text(f'#include "{header}.h"\n{source.read_text()}')
    assert {f"volume/{source.stem}", f"volume/{header}"} <= set(circle(copy))


def test_folders_include_only_those_below_them():
    below = {"volume": [], "cli": ["volume"], "serve": ["cli", "volume"]}
    below["rescue"] = below["serve"]
    below["mount"] = below["open"] = ["serve", *below["serve"]]
    for module, used in includes(DISK).items():
        folder = module.split("/")[0]
        assert {name.split("/")[0] for name in used} <= {folder, *below[folder]}, module
