# SPDX-License-Identifier: GPL-2.0-only
"""The sector size. tests/guest has the devices whose physical sectors are larger."""

from workbench import MIB, run


def sector_size(bench):
    bench.assert_converted()
    return bench.metadata()["segments"]["0"]["sector_size"]


def test_an_image_gets_512_byte_sectors(bench):
    bench.make_plain()
    assert bench.convert("-y") == 0
    assert sector_size(bench) == 512


def test_a_volume_keeps_its_sectors_until_it_is_asked(bench):
    bench.make_luks()
    for options, size in (((), 512), (("--sector-size=4096",), 4096), ((), 4096)):
        assert bench.convert("-y", *options) == 0, bench.said
        assert sector_size(bench) == size
    assert bench.convert("-y", "--sector-size=512") == 0
    assert sector_size(bench) == 512


def test_sectors_that_the_content_cannot_take_are_refused(bench):
    bench.make_luks(block_size=1024)
    assert bench.convert("-y", "--sector-size=4096") == 1
    assert "cannot use 4096-byte sectors: its ext4 has 1024-byte blocks" in bench.said
    run("truncate", "-s", 12 * MIB + 512, bench.image)
    assert bench.convert("-y", "--sector-size=4096") == 1
    assert "no multiple of 4096" in bench.said
