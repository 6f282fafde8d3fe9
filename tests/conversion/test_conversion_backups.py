# SPDX-License-Identifier: GPL-2.0-only
"""What a conversion leaves in the backup folder."""

from unittest import mock

from workbench import MIB

from mystrium_tools.base.errors import Failure
from mystrium_tools.convert.key_change import KeyChange
from mystrium_tools.luks import redo_log


def convert_a_copy_too(bench, *options):
    """Return the backup of the disk that was converted first."""
    bench.make_luks(header_size=MIB)
    copy = bench.image.read_bytes()
    assert bench.convert("-y") == 0
    (first,) = bench.read_backups().values()
    bench.image.write_bytes(copy)
    assert bench.convert("-y", *options) == 0, bench.said
    return first


def test_converting_a_copy_keeps_the_other_disks_backup(bench):
    first = convert_a_copy_too(bench)
    names = {content: name for name, content in bench.read_backups().items()}
    assert f"is now {bench.backups / names.pop(first)}" in bench.said
    (own,) = names.values()
    bench.assert_rescue_reads("--header", bench.backups / own)


def test_decrypting_a_copy_keeps_the_other_disks_backup(bench):
    first = convert_a_copy_too(bench, "--to=none")
    is_kept = list(bench.read_backups().values()) == [first]
    assert is_kept


def test_a_decryption_that_is_cut_at_its_stamp_leaves_no_backup(bench):
    bench.make_plain()
    assert bench.convert("-y") == 0
    replay = redo_log.from_device

    def cut_the_last(disk, stamp):
        if stamp.kind == "log":
            raise KeyboardInterrupt
        return replay(disk, stamp)

    with mock.patch.object(redo_log, "from_device", cut_the_last):
        assert bench.convert("-y", "--to=none") == 1
    assert bench.convert("-y", "--to=none") == 0 and not bench.read_backups()
    bench.assert_converted("none")


def test_the_backup_is_made_though_a_key_cannot_be_added(bench):
    bench.make_luks()
    with (
        mock.patch("mystrium_tools.convert.enrolment.new_keys", return_value=[]),
        mock.patch.object(KeyChange, "add", side_effect=Failure("the stick has gone")),
    ):
        assert bench.convert("-y", "--unlock=usb=/dev/stick") == 1
    assert "the stick has gone" in bench.said
    bench.assert_converted()
