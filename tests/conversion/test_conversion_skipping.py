# SPDX-License-Identifier: GPL-2.0-only
"""Free space is skipped only where the file system is sure to have nothing there."""

import os
import random
from unittest import mock

import pytest
from faulty_disk import FaultyDisk
from without_kernel import SectorCipher
from workbench import MARKER, MIB, run

from mystrium_tools.base.errors import Failure
from mystrium_tools.base.extents import Extents
from mystrium_tools.convert import ext4, move
from mystrium_tools.luks import disk, states

pytestmark = pytest.mark.usefixtures("skipping")
SIZE, OFFSET = 32 * MIB, 4 * MIB


def bytes_written(bench, *options):
    with mock.patch.object(disk, "os", recorder := FaultyDisk(bench.image, dict)):
        assert bench.convert("-y", *options) == 0, bench.said
    return sum(len(content) for epoch in recorder.epochs for _, content in epoch.writes)


def edit_inside(bench, script):
    """Run debugfs on the file system of a volume that still has its first key."""
    segment = {"encryption": "aes-xts-plain64", "sector_size": 512, "iv_tweak": 0}
    run("debugfs", "-w", plain := bench.folder / "plain", stdin=script.encode())
    cipher = SectorCipher(segment, (bench.folder / "volume-key").read_bytes())
    with bench.image.open("r+b") as image:
        image.seek(OFFSET)
        image.write(cipher.encrypt(0, plain.read_bytes()))


def test_only_what_is_used_is_written(bench):
    bench.make_sparse(bench.image, 128 * MIB)
    assert bytes_written(bench) < 64 * MIB
    assert "STILL HOLDS OLD CONTENT" in bench.said and "MiB that are in use, in " in bench.said
    assert MARKER in bench.image.read_bytes()
    bench.assert_converted()


def test_a_flag_moves_all_and_makes_up_for_an_earlier_skip(bench):
    bench.make_sparse(bench.image, 64 * MIB)
    assert bench.convert("-y") == 0 and bench.skipped()
    assert bytes_written(bench, "--rekey", "--whole") > 2 * 56 * MIB
    assert not bench.skipped() and "OLD CONTENT" not in bench.said
    bench.assert_converted()


@pytest.mark.parametrize(
    "script",
    ["freeb {block} 8", "feature needs_recovery", "ssv state 0", "ssv state 3"],
    ids=["a-wrong-bitmap", "a-journal-to-replay", "not-unmounted", "errors-seen"],
)
def test_bitmaps_in_doubt_are_not_trusted(bench, script):
    bench.make_luks(size=SIZE, fill=bench.make_sparse)
    block = int(run("debugfs", "-R", "bmap f1 0", bench.folder / "plain").stdout)
    edit_inside(bench, script.format(block=block))
    assert bytes_written(bench) > 2 * SIZE and "free space is moved too" in bench.said
    assert not bench.skipped()


def test_a_file_that_is_written_between_two_runs_is_moved(bench):
    """As when the half-converted volume is mounted."""
    bench.make_luks(size=SIZE, fill=bench.make_sparse)
    with mock.patch.object(states, "move", side_effect=KeyboardInterrupt):
        assert bench.convert("-y") == 1
    bench.files["late"] = random.Random(1).randbytes(20 * MIB)
    (source := bench.folder / "source").write_bytes(bench.files["late"])
    edit_inside(bench, f"write {source} late")
    assert bench.convert() == 0 and bench.skipped()
    bench.assert_converted()


@pytest.mark.parametrize("options", [["-O^has_journal"], ["-text3"], ["-Obigalloc"]])
def test_what_could_not_be_cleared_later_is_moved_whole(bench, options):
    bench.make_ext4(bench.image, 64 * MIB, (8 * MIB, MIB), *options)
    assert bench.convert("-y") == 0 and not bench.skipped()
    bench.assert_converted()


def test_a_long_list_keeps_its_longest_runs():
    rng = random.Random(1)
    starts = range(0, 4000 << 31, 1 << 31)
    regular = Extents(range(start + 32 * MIB, start + (1 << 31)) for start in starts)
    assert move._listable(regular, Extents()).size == regular.size
    ragged = Extents(range(start, start + 4096 * int(2 ** rng.uniform(8, 18))) for start in starts)
    kept = move._listable(ragged, Extents())
    assert len(kept.pack()) <= move.MAX_LISTED and len(list(kept)) > 100
    assert min(map(len, kept)) >= max(map(len, ragged - kept))


def test_bitmaps_that_cannot_all_be_read_are_no_answer(bench):
    bench.make_ext4(bench.image, 64 * MIB, (MIB,), "-g1024", "-O^flex_bg,^metadata_csum")
    assert ext4.free_space(bench.image).size > 32 * MIB
    os.truncate(bench.image, 32 * MIB)
    with pytest.raises(Failure, match="cannot read all the bitmaps"):
        ext4.free_space(bench.image)


def test_extents_agree_with_sets():
    rng = random.Random(1)

    def both():
        starts = rng.sample(range(60), rng.randrange(8))
        runs = [range(start, start + rng.randrange(9)) for start in starts]
        return Extents(runs), {position for run in runs for position in run}

    def members(runs):
        return [position for run in runs for position in run]

    for _ in range(500):
        (first, of_first), (second, of_second) = both(), both()
        assert members(first & second) == sorted(of_first & of_second)
        assert members(first - second) == sorted(of_first - of_second)
        assert members(first.pieces(3)) == sorted(of_first) == [n for n in range(70) if n in first]
        assert first.size == len(of_first)
        sectors = [range(512 * run.start, 512 * run.stop) for run in first]
        assert list(Extents.unpack(Extents(sectors).pack())) == sectors
