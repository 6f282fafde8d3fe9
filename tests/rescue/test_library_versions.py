# SPDX-License-Identifier: GPL-2.0-only
"""The build names the library that is missing or too old."""

import os
import subprocess

import pytest

from common.host import TOP

ENOUGH = {"libcryptsetup": "2.4.0", "libcrypto": "3.0.0", "json-c": "0.13"}


@pytest.mark.parametrize(
    "package, version",
    [("libcryptsetup", "2.3.7"), ("libcrypto", "1.1.1w"), ("json-c", "0.12"), ("libcrypto", None)],
)
def test_unfit_library(tmp_path, package, version):
    for name, found in (ENOUGH | {package: version}).items():
        if found:
            (tmp_path / f"{name}.pc").write_text(f"Name: x\nDescription: x\nVersion: {found}\n")
    make = subprocess.run(
        ["make", "-n", "-f", TOP / "tools/disk/tools.mk", f"O={tmp_path}"],
        env=os.environ | {"PKG_CONFIG_LIBDIR": str(tmp_path), "PKG_CONFIG_PATH": ""},
        capture_output=True,
        text=True,
    )
    assert make.returncode
    *from_pkg_config, advice = make.stderr.splitlines()
    assert package in "".join(from_pkg_config)
    assert f"{package} >= " in advice and "apt install pkgconf libcryptsetup-dev" in advice
