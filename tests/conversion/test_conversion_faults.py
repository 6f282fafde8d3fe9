# SPDX-License-Identifier: GPL-2.0-only
"""Power cuts and I/O errors at every flush of every kind of conversion.

In each state that they leave, mystrium-rescue reads every file, e2fsck leaves the device alone
unless it is a sound ext4, and running again finishes the job.
"""

import errno
import os
import random
import shutil
from dataclasses import dataclass
from unittest import mock

import pytest
from faulty_disk import Fault, FaultyDisk, apply, some_sectors
from without_kernel import SectorCipher
from workbench import MARKER, MIB, run

from mystrium_tools.base import files
from mystrium_tools.luks import disk, states

MYSTRIUM, AES = "xymmer-mystrium-plain64", "aes-xts-plain64"
SEED = int(os.environ.get("MYSTRIUM_SEED", "1"))


@dataclass
class Kind:
    make: object
    options: tuple = ()
    cipher: str = MYSTRIUM


KINDS = {
    "plain": Kind(lambda bench: bench.make_plain()),
    "plain-ext2": Kind(
        lambda bench: bench.make_plain(40 * MIB + 1024, "-text2", "-b1024"), ("--to=aes",), AES
    ),
    "luks1": Kind(lambda bench: bench.make_luks("--type=luks1", header_size=2 * MIB, size=3 * MIB)),
    "luks2": Kind(lambda bench: bench.make_luks(), ("--sector-size=4096",)),
    "luks2-smaller-sectors": Kind(
        lambda bench: bench.make_luks("--sector-size=4096"), ("--to=aes", "--sector-size=512"), AES
    ),
    "plain-sparse": Kind(
        lambda bench: bench.make_sparse(bench.image, 64 * MIB), ("--to=aes",), AES
    ),
    "rekey-sparse": Kind(
        lambda bench: bench.make_luks(size=16 * MIB, fill=bench.make_sparse), ("--rekey",), AES
    ),
    "decrypt": Kind(
        lambda bench: bench.make_luks("--sector-size=4096", header_size=MIB, size=7 * MIB),
        ("--to=none",),
        "none",
    ),
    "decrypt-sparse": Kind(
        lambda bench: bench.make_luks(header_size=2 * MIB, size=17 * MIB, fill=bench.make_sparse),
        ("--to=none",),
        "none",
    ),
}
# At how many of the flushes, and how often at each
DEPTHS = [
    pytest.param(3, 1, id="sample"),
    pytest.param(None, 8, id="all", marks=pytest.mark.deep),
]


@pytest.fixture(autouse=True)
def skipping_if_sparse(request):
    if "sparse" in request.node.name:
        request.getfixturevalue("skipping")


class Trial:
    def __init__(self, bench, name):
        self.bench, self.kind, self.rng = bench, KINDS[name], random.Random(f"{SEED} {name}")
        self.kind.make(bench)
        self.states = 0
        self.start = bench.image.read_bytes()

    def convert(self, fault=None):
        """Return the exit status and the disk's record."""
        faulty = FaultyDisk(self.bench.image, self.bench.read_backups, fault, self.rng)
        with mock.patch.object(disk, "os", faulty):
            return self.bench.convert("-y", *self.kind.options), faulty

    def record(self):
        """Run to the end, and return the image before that and the epochs that wrote."""
        before = self.bench.image.read_bytes()
        status, faulty = self.convert()
        assert status == 0, self.bench.said
        assert not faulty.epochs[-1].writes, "the last writes were not flushed"
        self.bench.assert_converted(self.kind.cipher)
        return before, faulty.epochs

    def pick(self, epochs, count):
        numbers = [number for number, epoch in enumerate(epochs) if epoch.writes]
        return self.rng.sample(numbers, min(count or len(numbers), len(numbers)))

    def cut(self, before, epochs, number):
        self.bench.restore(before, epochs[number].backups)
        apply(self.bench.image, (write for epoch in epochs[:number] for write in epoch.writes))
        apply(self.bench.image, some_sectors(epochs[number].writes, self.rng))

    def judge(self):
        """The judges work on the image, and may repair it, so it is put back afterwards."""
        bench, self.states = self.bench, self.states + 1
        image, backups = bench.image.read_bytes(), bench.read_backups()
        assert not any(MARKER in content for content in backups.values())
        if bench.signature().startswith(b"ext"):
            return bench.assert_files_in(bench.image)
        is_stamped = b"mystrium-convert was interrupted" in image[:1536]
        if b"\nheader " in image[:512]:
            bench.assert_rescue_reads("--header", *bench.backups.glob("*.unfinished"))
        else:
            bench.assert_rescue_reads()
        run("e2fsck", "-fy", bench.image, good=(8, 12))
        is_unchanged = bench.image.read_bytes() == image
        assert is_unchanged
        if not is_stamped:
            bench.cryptsetup("open --test-passphrase")
            if self.kind.cipher != MYSTRIUM and "requirements" in bench.metadata()["config"]:
                bench.cryptsetup("repair")  # as opening it would
                if "requirements" in (metadata := bench.metadata())["config"]:
                    # Before a decryption's first step it finds nothing to encrypt, and gives up.
                    has_no_step = "backup-moved-segment" in metadata["segments"]["1"].get(
                        "flags", ()
                    )
                    resume = "reencrypt", "--resume-only", "--force-offline-reencrypt"
                    bench.cryptsetup(
                        *resume, good=(0, 1) if has_no_step and self.kind.cipher == "none" else (0,)
                    )
                bench.assert_rescue_reads()
            bench.image.write_bytes(image)


@pytest.mark.parametrize("flushes, repeats", DEPTHS)
@pytest.mark.parametrize("name", KINDS)
def test_a_power_cut_and_another_in_the_recovery(bench, name, flushes, repeats):
    trial = Trial(bench, name)
    before, epochs = trial.record()
    for number in trial.pick(epochs, flushes) * repeats:
        print("cut at flush", number)
        trial.cut(before, epochs, number)
        trial.judge()
        first_cut, recovery = trial.record()
        early = [n for n, epoch in enumerate(recovery) if epoch.writes][:6]
        for second in trial.rng.sample(early, min(len(early), 1)):
            print("and at flush", second, "of the recovery")
            trial.cut(first_cut, recovery, second)
            trial.judge()
            trial.record()
    print("states:", trial.states)
    assert trial.states >= (flushes or 250)


@pytest.mark.parametrize("flushes, repeats", [pytest.param(1, 1, id="sample"), DEPTHS[1]])
@pytest.mark.parametrize("name", KINDS)
def test_errors(bench, name, flushes, repeats):
    trial = Trial(bench, name)
    rng, (before, epochs) = trial.rng, trial.record()
    errors = (
        *(("read", errno.EIO), ("write", errno.EIO)),
        *(("flush", errno.EIO), ("write", errno.ENOSPC)),
    )
    for number in trial.pick(epochs, flushes) * -(-repeats // 4):
        for call, code in errors:
            if call == "read" and not any(epoch.reads for epoch in epochs[number:]):
                continue  # a decryption reads nothing after its last flush but one
            calls = {"read": epochs[number].reads, "write": len(epochs[number].writes)}.get(call)
            fault = Fault(call, number, rng.randrange(calls or 1), code, lasts=rng.random() < 0.5)
            print(fault)
            bench.restore(before, {})
            status, faulty = trial.convert(fault)
            assert faulty.has_failed
            # An undo reads only to spare itself writes.
            if status or call != "read":
                assert status == 1 and os.strerror(code) in bench.said
            if rng.random() < 0.5:
                faulty.cut_power()
            trial.judge()
            trial.record()
    print("states:", trial.states)
    in_a_sample = 3 if trial.kind.cipher == "none" else 4  # one fewer without the read error
    assert trial.states >= (in_a_sample if flushes else 150)


@pytest.mark.parametrize("name", ["plain", "luks1", "luks2"])
def test_a_full_backup_folder_changes_nothing(bench, name):
    trial = Trial(bench, name)
    with mock.patch.object(files, "replace", side_effect=OSError(errno.ENOSPC, "No space left")):
        status, faulty = trial.convert()
    assert status == 1 and f"cannot write {bench.backups}" in bench.said
    assert not any(epoch.writes for epoch in faulty.epochs)


def test_an_unwritable_page_under_the_new_header_leaves_the_file_system(bench):
    class Worn(FaultyDisk):
        def pwrite(self, descriptor, content, offset):
            if self.is_ours(descriptor) and offset <= 6 * MIB < offset + len(content):
                os.pwrite(descriptor, content[: 6 * MIB - offset], offset)
                raise OSError(errno.EIO, "Input/output error")
            return super().pwrite(descriptor, content, offset)

    bench.make_ext4(bench.image, 16 * MIB, (8 * MIB, MIB))
    os.truncate(bench.image, 32 * MIB)
    with mock.patch.object(disk, "os", Worn(bench.image, dict)):
        assert bench.convert("-y") == 1
    assert "ddrescue" in bench.said and not bench.read_backups()
    assert bench.signature() == b"ext4"
    bench.assert_files_in(bench.image)


def test_a_file_system_that_has_grown_into_the_tail_is_not_wiped(bench):
    """The volume opens at its full size from the last step on."""
    bench.make_ext4(bench.image, 16 * MIB, (MIB, MIB), "-O^has_journal")
    os.truncate(bench.image, 32 * MIB)
    with mock.patch.object(states, "wipe", side_effect=KeyboardInterrupt):
        assert bench.convert("-y") == 1
    key_file, inside = bench.folder / "volume-key", bench.folder / "inside"
    bench.cryptsetup("luksDump", "--dump-volume-key", f"--volume-key-file={key_file}")
    cipher = SectorCipher(bench.metadata()["segments"]["0"], key_file.read_bytes())
    inside.write_bytes(cipher.decrypt(0, bench.image.read_bytes()[8 * MIB :]))
    run("resize2fs", "-f", inside)
    bench.files["late"] = random.Random(1).randbytes(20 * MIB)
    (bench.folder / "source").write_bytes(bench.files["late"])
    run("debugfs", "-wR", f"write {bench.folder / 'source'} late", inside)
    apply(bench.image, [(8 * MIB, cipher.encrypt(0, inside.read_bytes()))])
    assert bench.convert() == 0 and "has grown over them" in bench.said
    bench.assert_converted()


@pytest.mark.parametrize("offset", [8192, 16384])
def test_a_header_copy_that_cannot_be_read_is_written_anew(bench, offset):
    class Unreadable(FaultyDisk):
        def preadv(self, descriptor, buffers, start):
            writes = (write for epoch in self.epochs for write in epoch.writes)
            is_cured = any(at <= offset < at + len(content) for at, content in writes)
            is_hit = start <= offset < start + len(buffers[0]) and self.is_ours(descriptor)
            if is_hit and not is_cured:
                raise OSError(errno.EIO, "Input/output error")
            return super().preadv(descriptor, buffers, start)

    bench.make_luks()
    with mock.patch.object(disk, "os", Unreadable(bench.image, dict)):
        assert bench.convert("-y") == 0, bench.said
    bench.assert_converted()


def test_bigalloc(bench):
    bench.make_plain(48 * MIB, "-Obigalloc")
    assert bench.convert("-y") == 0, bench.said
    bench.assert_converted()


def test_an_encryption_is_finished_without_its_backup_folder(bench):
    """As on another computer."""
    trial = Trial(bench, "plain")
    before, epochs = trial.record()
    stamps = [
        n for n, e in enumerate(epochs) if e.writes and b"interrupted" in e.writes[0][1][:512]
    ]
    assert len(stamps) == 2
    for number in stamps:
        trial.cut(before, epochs, number + 1)
        shutil.rmtree(bench.backups)
        trial.record()
