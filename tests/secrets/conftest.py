# SPDX-License-Identifier: GPL-2.0-only
"""Builds lib/ with the flags that shape a module's code, since a compiler can add a leak."""

from functools import cache
from pathlib import Path

import pytest

from common.host import output
from common.targets import Target, kernel_flags
from lib_build import Library

TARGETS = {
    "amd64": (Target("amd64"), ""),
    "armhf": (Target("armhf"), ""),
    "thumb2": (Target("armhf"), " -mthumb"),
    "arm64": (Target("arm64"), ""),
}


@pytest.fixture(scope="session")
def libraries(tmp_path_factory):
    @cache
    def build(name):
        target, more = TARGETS[name]
        return Library(target, kernel_flags(target) + more, tmp_path_factory.mktemp(name))

    return build


@pytest.fixture(params=TARGETS)
def library(request, libraries):
    return libraries(request.param)


@pytest.fixture(scope="session")
def qemu_plugin(tmp_path_factory):
    @cache
    def build(name):
        plugin = tmp_path_factory.mktemp(name) / f"{name}.so"
        source = Path(__file__).with_name(f"{name}.c")
        output("gcc", "-O2", "-Wall", "-shared", "-fPIC", source, f"-o{plugin}")
        return plugin

    return build
