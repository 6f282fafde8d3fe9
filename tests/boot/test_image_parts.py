# SPDX-License-Identifier: GPL-2.0-only
"""What mystrium image refuses before it mounts anything, and the sums of a card's first boot."""

import json
import lzma

import pytest

from common.host import output, pipe
from mystrium_tools.base.errors import Failure
from mystrium_tools.base.user import User
from mystrium_tools.convert.root import first_boot, tables
from mystrium_tools.image.parts import Parts
from mystrium_tools.luks import sealed

TWO = "1M,1M,c\n2M,1M,L\n"


def partitioned(path, table, size="4M"):
    output("truncate", "-s", size, path)
    pipe("/sbin/sfdisk", "-q", path, stdin=table.encode())
    return path


@pytest.mark.parametrize(
    "table, spoil, cause",
    [
        (TWO, lambda image: image, "is not laid out"),
        (TWO + "3M,1M,L\n", lzma.compress, "is not laid out"),
        ("label: gpt\n", lzma.compress, "is not laid out"),
        (TWO, lambda image: b"", "is not laid out"),
        (TWO, lambda image: image[: 5 << 19], "cut short"),
        (TWO, lambda image: lzma.compress(image)[:-20], "cut short"),
    ],
)
def test_what_is_no_stock_image(tmp_path, table, spoil, cause):
    image = partitioned(tmp_path / "image", table)
    image.write_bytes(spoil(image.read_bytes()))
    with pytest.raises(Failure, match=cause):
        Parts.unpack(image, tmp_path, User())


@pytest.mark.parametrize(
    "table, size, end",
    [
        (TWO, (9 << 20) + 3584, 9 << 20),
        (TWO + "5M,1M,L", 9 << 20, 5 << 20),
        (TWO, 3 << 40, (2 << 40) - 4096),
    ],
)
def test_the_root_grows_by_whole_pages_as_far_as_it_can(tmp_path, table, size, end):
    image = partitioned(tmp_path / "image", table, "9M")
    before = json.loads(output("/sbin/sfdisk", "-J", image))["partitiontable"]
    with image.open("r+b") as file:
        record = first_boot.grown(file.read(512), 2, size)
        file.seek(0)
        file.write(record)
    after = json.loads(output("/sbin/sfdisk", "-J", image))["partitiontable"]
    before["partitions"][1]["size"] = (end - (2 << 20)) // 512
    assert after["partitions"] == before["partitions"] and after["id"] != before["id"]


def test_only_the_volume_key_reads_the_sealed_secrets():
    secrets, key = [b"correct horse", bytes(range(256))], bytearray(range(32))
    token = sealed.token(secrets, key)
    assert sealed.secrets(token, key) == secrets
    assert len(sealed.token([b"a"], key)["sealed"]) == len(sealed.token([b"a" * 99], key)["sealed"])
    with pytest.raises(Failure, match="damaged"):
        sealed.secrets(token, bytearray(32))


@pytest.mark.parametrize(
    "line, edited",
    [
        ("LABEL=a /", "LABEL=a / auto defaults,x"),
        ("LABEL=a /\text4\r", "LABEL=a /\text4 defaults,x\r"),
        ("LABEL=a / ext4  noatime  0 1", "LABEL=a / ext4  noatime,x  0 1"),
    ],
)
def test_the_roots_line_of_fstab_gets_an_option(line, edited):
    assert tables.fstab_with_option(f"# a\n{line}\n", "x") == f"# a\n{edited}\n"
