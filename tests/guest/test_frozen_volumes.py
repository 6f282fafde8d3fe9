# SPDX-License-Identifier: GPL-2.0-only
"""Volumes that the first release wrote still open."""

from frozen import each_frozen_volume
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
