# SPDX-License-Identifier: GPL-2.0-only
"""Volumes that releases wrote still open."""

import pytest

from common.host import output
from common.targets import GUEST, Target
from frozen import FROZEN, each_frozen_volume
from guest.machines import STOCK, on


@on(STOCK)
@each_frozen_volume
async def test_frozen_volume(guest, frozen):
    result = await guest.run(
        """
        cryptsetup open --readonly -d passphrase image volume
        sha256sum </dev/mapper/volume >out/plaintext
        mount -r /dev/mapper/volume /mnt
        (cd /mnt && sha256sum *) >out/files
        """,
        {"image": frozen.image(), "passphrase": frozen.passphrase.encode()},
    )
    rows = map(str.split, result.text("files").splitlines())
    assert result.text("plaintext").split()[0] == frozen.plaintext_sha256
    assert {name: digest for digest, name in rows} == frozen.files_sha256


@pytest.mark.deep
@pytest.mark.parametrize(
    "target, driver, page_kib",
    [
        (Target("armel", "6.1"), "armv6", 4),
        (Target("riscv64"), "generic", 4),
        (Target("arm64", "6.12+16k"), "neon", 16),
    ],
    ids=str,
)
def test_on_rarer_kernels(target, driver, page_kib, tmp_path):
    """A Pi Zero has no way to share files with the host, so the console has the results."""
    script = ["set -e", "grep -m1 KernelPageSize /proc/self/smaps | tr -s ' '"]
    for frozen in FROZEN:
        (tmp_path / f"{frozen.name}.img").write_bytes(frozen.image())
        script += [
            f"printf %s '{frozen.passphrase}' | cryptsetup open -rd- {frozen.name}.img volume",
            f"echo {frozen.name} $(sha256sum </dev/mapper/volume)",
            "cryptsetup close volume",
        ]
    script += ["modprobe mystrium_test check=mystrium cases=64", "dmesg | grep agrees"]
    (tmp_path / "script").write_text("\n".join(script))
    target.build(tmp_path)
    files = tmp_path / "script", *tmp_path.glob("*.img")
    console = output(GUEST, "run", target.arch, target.kernel, tmp_path, *files)
    assert f"KernelPageSize: {page_kib} kB" in console and f"mystrium-{driver}: agrees" in console
    for frozen in FROZEN:
        assert f"{frozen.name} {frozen.plaintext_sha256}" in console
