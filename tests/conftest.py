# SPDX-License-Identifier: GPL-2.0-only
from parts import PARTS, part_of

pytest_plugins = ["guest.plugin", "public_vectors"]


def pytest_addoption(parser):
    parser.addoption("--part", choices=PARTS, help="run only this part of tests/parts.py")


def pytest_collection_modifyitems(config, items):
    if part := config.getoption("part"):
        items[:] = [item for item in items if part_of(item.nodeid) == part]
