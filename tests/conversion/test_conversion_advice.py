# SPDX-License-Identifier: GPL-2.0-only
"""A message names the cause, and a next step that works."""

from unittest import mock

import pytest
from test_conversion_cancel import stop_before_the_first_step
from workbench import MIB, run

from mystrium_tools.base import log
from mystrium_tools.convert import dm_crypt
from mystrium_tools.luks import info, states
from mystrium_tools.verdict import overall
from mystrium_tools.verdict.volumes import Volume

CRYPTTAB_LINE = "    data UUID="


def refusal(bench, *options):
    before = bench.image.read_bytes()
    assert bench.convert("-y", *options) == 1, bench.said
    is_unchanged = bench.image.read_bytes() == before
    assert is_unchanged
    return bench.said


@pytest.mark.parametrize("table, step", [(b",\n", "name a partition"), (b"", "lsblk -f")])
def test_a_whole_disk_or_a_wrong_one_is_not_to_be_overwritten(bench, table, step):
    bench.image.write_bytes(bytes(4 * MIB))
    if table:
        run("sfdisk", bench.image, stdin=table)
    assert step in (said := refusal(bench)) and "overwrite" not in said


def test_resize2fs_asks_for_no_repair_of_the_snapshot(bench):
    """The inodes of the groups that are cut off fit nowhere else."""
    bench.make_ext4(
        bench.image, 64 * MIB, [4096] * 60, "-g2048", "-O^has_journal", "-I256", "-N128"
    )
    run("debugfs", "-w", bench.image, stdin=b"".join(b"mkdir d%d\n" % n for n in range(55)))
    assert "free blocks or inodes" in (said := refusal(bench)) and "e2fsck" not in said
    assert "No space left" in log.PATH.read_text()


def test_a_file_system_in_a_volume_is_mended_through_its_mapping(bench):
    def damaged(path, size):
        bench.make_ext4(path, size, (4096, 4096), "-O^has_journal")
        run("debugfs", "-wR", "clri <2>", path)

    bench.make_luks(header_size=MIB, fill=damaged)
    assert "e2fsck -f /dev/mapper/" in refusal(bench, "--to=none")


def test_modprobe_is_told_that_each_word_is_a_module(bench):
    bench.make_luks()
    with mock.patch.object(dm_crypt, "lacks", return_value=True):
        assert "modprobe -va dm-crypt mystrium" in refusal(bench)


@pytest.mark.parametrize("options", [["--dry-run"], []])
def test_a_key_that_cannot_be_added_is_refused_before_any_data_moves(bench, options):
    bench.make_luks()
    assert "/dev/gone is no partition" in refusal(bench, "--unlock=usb=/dev/gone", *options)


@pytest.mark.parametrize("step", ["move", "wipe"])
def test_a_resumed_encryption_gives_its_line_of_crypttab(bench, step):
    bench.make_plain()
    with mock.patch.object(states, step, side_effect=KeyboardInterrupt):
        assert bench.convert("-y") == 1
    assert bench.convert("-y") == 0 and CRYPTTAB_LINE in bench.said
    assert bench.convert("-y") == 0 and CRYPTTAB_LINE not in bench.said


def test_the_check_calls_a_decryption_one(bench):
    bench.make_luks(header_size=MIB)
    stop_before_the_first_step(bench, "--to=none")
    header = info.read(bench.image)
    text = overall._describe(Volume("data", bench.image, header.algorithms, header=header))
    assert text == f"data: aes-xts-plain64 on {bench.image}, being decrypted"
