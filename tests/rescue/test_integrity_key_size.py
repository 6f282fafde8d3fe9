# SPDX-License-Identifier: GPL-2.0-only
"""cryptsetup 2.8's --integrity-key-size, which an older libcryptsetup ignores in a header."""

import pytest
from rescue_volumes import TAGGED, TEXT
from stock_cryptsetup import metadata, write_metadata

from guest.check import Check
from guest.machines import NEW_CRYPTSETUP
from guest.own_boot import run_alone

pytestmark = pytest.mark.deep

KEY_BITS = 128, 384, 1024


@pytest.fixture(scope="module")
def volumes(tmp_path_factory):
    script = f"""
        for bits in {" ".join(map(str, KEY_BITS))}; do
            truncate -s 3M out/$bits
            luks_format --offset 4096 {TAGGED["hmac"]} --integrity-key-size $bits out/$bits
            cryptsetup open -d passphrase --integrity-no-journal out/$bits volume
            dd if=text of=/dev/mapper/volume bs=1M conv=fsync
            cat /dev/mapper/volume >out/$bits.plain
            cryptsetup close volume
        done
    """
    check = Check(script, {"text": TEXT})
    return run_alone(NEW_CRYPTSETUP[0], tmp_path_factory.mktemp("forky"), check)


@pytest.mark.parametrize("bits", KEY_BITS)
def test_reads_what_the_kernel_reads(host_tool, volumes, bits):
    host_tool.put("image", volumes.bytes(str(bits)))
    assert metadata("image")["segments"]["0"]["integrity"]["key_size"] == bits // 8
    plaintext = volumes.bytes(f"{bits}.plain")
    assert plaintext.startswith(TEXT)
    assert host_tool.run("-d passphrase image -") == (0, plaintext, "")


@pytest.mark.parametrize(
    "size, cause",
    [
        *((size, "integrity key size of") for size in (-48, 48.5, "many", [48], 2**32 + 48)),
        (49, "the volume key has 31 bytes"),
        (4000, "the volume key has 0 bytes"),
    ],
)
def test_a_bad_size_is_refused(host_tool, volumes, size, cause):
    host_tool.put("image", volumes.bytes("384"))
    fields = metadata("image")
    fields["segments"]["0"]["integrity"]["key_size"] = size
    write_metadata("image", fields)
    host_tool.refuses("-d passphrase image output", cause)
