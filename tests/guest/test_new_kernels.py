# SPDX-License-Identifier: GPL-2.0-only
"""What works under the default crypto.af_alg_restrict of Linux 7.3, and what needs it lifted."""

import pytest

from guest.machines import RESTRICTED, on
from guest.samples import IV, KEY, message

RECOMMENDED = "xymmer-mystrium-plain64"
SPELLINGS = ["mystrium", RECOMMENDED]
FILES = {"key": KEY, "plaintext": message(16384), "second": b"another passphrase"}

PRELUDE = """
restrict=/proc/sys/crypto/af_alg_restrict
modprobe af_alg
grep -x 1 $restrict
trap 'echo 1 >$restrict' EXIT
scratch_loop 12M
"""
FORMAT = "luks_format --offset 16384 -s 256"
QUICKLY = "--pbkdf pbkdf2 --pbkdf-force-iterations 1000"
OPEN = "cryptsetup open -d passphrase $disk volume"
XYMMER = "--integrity xymmer --integrity-key-file key --integrity-key-size 32"


def run(guest, *lines, **options):
    return guest.run("\n".join((PRELUDE, *lines)), FILES, **options)


async def assert_data_survives(guest, *, create, attach=OPEN, change="", reattach=None):
    """Write to a new volume, close and change it, and read it back. Return the Result."""
    result = await run(
        guest,
        create,
        attach,
        "dd if=plaintext of=/dev/mapper/volume bs=16k conv=fsync",
        "cryptsetup close volume",
        change,
        reattach or attach,
        "dmsetup table volume >out/table",
        "dd if=/dev/mapper/volume of=out/plaintext bs=16k count=1",
    )
    assert result.bytes("plaintext") == FILES["plaintext"]
    return result


@on(RESTRICTED)
@pytest.mark.parametrize("kind", ["luks2", "luks1"])
@pytest.mark.parametrize("cipher", [*SPELLINGS, "mysterion-xts-plain64"])
async def test_format_open_and_add_a_key(guest, cipher, kind):
    result = await assert_data_survives(
        guest,
        create=f"{FORMAT} --type {kind} -c {cipher} $disk",
        change=f"cryptsetup luksAddKey -d passphrase {QUICKLY} $disk second",
        reattach="cryptsetup open -d second $disk volume",
    )
    assert f" crypt {cipher}" in result.text("table")


@on([guest for guest in RESTRICTED if guest.suite])
@pytest.mark.parametrize(
    "old, new", [*(("aes-xts-plain64", new) for new in SPELLINGS), (RECOMMENDED, "aes-xts-plain64")]
)
async def test_reencrypt(guest, old, new):
    result = await assert_data_survives(
        guest,
        create=f"{FORMAT} -c {old} $disk",
        change=f"cryptsetup reencrypt -q -d passphrase {QUICKLY} -c {new} -s 256 $disk",
    )
    assert f" crypt {new}" in result.text("table")


@on(RESTRICTED)
@pytest.mark.parametrize(
    "create, attach",
    [
        ("", f"cryptsetup open --type plain -c {RECOMMENDED} -s 256 -d key $disk volume"),
        (f"{FORMAT} -c {RECOMMENDED} --integrity hmac-sha256 $disk", OPEN),
        (
            f"integritysetup format -q {XYMMER} --tag-size 16 $disk",
            f"integritysetup open {XYMMER} $disk volume",
        ),
    ],
    ids=["plain", "hmac", "integritysetup"],
)
async def test_other_volumes(guest, create, attach):
    await assert_data_survives(guest, create=create, attach=attach)


@on(RESTRICTED)
async def test_gimli_needs_it_lifted_only_to_format(guest):
    command = f"{FORMAT} -c gimli-random --integrity aead $disk"
    result = await assert_data_survives(
        guest,
        create=f"errors {command} >out/error; echo 0 >$restrict; {command}; echo 1 >$restrict",
    )
    assert "Cipher gimli-random (key size 256 bits) is not available" in result.text("error")


# Each command, and what it says when refused
NEED_IT_LIFTED = {
    "benchmark": (f"cryptsetup benchmark -c {RECOMMENDED}", "is not available"),
    "kcapi-enc": (
        f"kcapi-enc -e -c mystrium --iv {IV.hex()} --keyfd 3 -i plaintext -o ciphertext 3<key",
        "bind failed",
    ),
    "kcapi-dgst": ("kcapi-dgst -c gimli-256 -i plaintext --hex", "bind failed"),
}


@on(RESTRICTED)
@pytest.mark.parametrize("name", NEED_IT_LIFTED)
async def test_needs_it_lifted(guest, name):
    command, complaint = NEED_IT_LIFTED[name]
    result = await run(guest, f"errors {command} >out/error", "echo 0 >$restrict", command)
    assert complaint in result.text("error")
