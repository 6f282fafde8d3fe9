# SPDX-License-Identifier: GPL-2.0-only
"""Builds lib/ with the flags that shape a module's code, since a compiler can add a leak."""

from functools import cache
from pathlib import Path

import pytest

from bench.program import kbuild_log, parse_kbuild
from lib_build import ARM64, ARMHF, Library, Target, output_of


@cache
def kernel_flags(arch):
    return " ".join(parse_kbuild(kbuild_log(arch))[1])


TARGETS = {
    "amd64": lambda: Target("x86_64", kernel_flags("amd64"), emulator="qemu-x86_64 -cpu max"),
    "armhf": lambda: Target("arm", kernel_flags("armhf"), *ARMHF),
    "thumb2": lambda: Target("arm", kernel_flags("armhf") + " -mthumb", *ARMHF),
    "arm64": lambda: Target("aarch64", kernel_flags("arm64"), *ARM64),
}


@pytest.fixture(scope="session")
def libraries(tmp_path_factory):
    return cache(lambda name: Library(TARGETS[name](), tmp_path_factory.mktemp(name)))


@pytest.fixture(params=TARGETS)
def library(request, libraries):
    return libraries(request.param)


@pytest.fixture(scope="session")
def qemu_plugin(tmp_path_factory):
    @cache
    def build(name):
        plugin = tmp_path_factory.mktemp(name) / f"{name}.so"
        source = Path(__file__).with_name(f"{name}.c")
        output_of("gcc", "-O2", "-Wall", "-shared", "-fPIC", source, f"-o{plugin}")
        return plugin

    return build
