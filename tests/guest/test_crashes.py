# SPDX-License-Identifier: GPL-2.0-only
"""QEMU is killed while ext4 writes to Mystrium, or to Xymmer-SANSE.

That loses the guest's page cache, its queues and whatever dm-crypt is working on, as a crash does.
It is kinder than a power cut. All that QEMU has handed to the host is kept, flushed or not, so
no write cache is lost and a missing flush would go unnoticed. Nor is a sector torn, as a
4096-byte one can be on a disk with 512-byte ones, which scrambles all of it.
"""

import time
from itertools import cycle
from random import Random

import pytest

from guest.check import Check
from guest.machines import EACH_ARCH
from guest.own_boot import OwnBoot, run_alone
from guest.synced_files import SOURCE, assert_nothing_lost, logged, unfinished
from guest.volumes import (
    SECTOR_SIZES,
    assert_preferred_driver,
    attach,
    attach_with_tags,
    mkfs,
    volume,
)


def on_both_volumes(script):
    return "\n".join(map(script, SECTOR_SIZES))


def with_tags(attach, command):
    return command if attach is attach_with_tags else ""


def prepare(attach):
    def script(size):
        wipe = f"dd if=/dev/zero of={volume(size)} bs=1M count=32 oflag=direct"
        return f"{attach(size)}{with_tags(attach, wipe)}\n{mkfs(size)}"

    return Check(on_both_volumes(script))


def write(attach, name):
    script = on_both_volumes(
        lambda size: (
            f"""
        {attach(size)}
        mkdir {size}
        mount {volume(size)} {size}
        mkdir {size}/{name}
        sync {size}
        """
        )
    )
    script += on_both_volumes(
        lambda size: f"synced_files {size}/{name} <source >>/share/log{size} &"
    )
    return Check(f"{script}\nwait", {"source": SOURCE})


def recover(attach, names):
    """The kernel replays the journal, after which e2fsck must find nothing to fix.

    Reading every sector shows that no tag is bad.
    """
    return Check(
        on_both_volumes(
            lambda size: (
                f"""
            {attach(size)}
            {with_tags(attach, f"dd if={volume(size)} of=/dev/null bs=1M iflag=direct")}
            mount {volume(size)} /mnt
            mkdir out/{size}
            cp -r /mnt/{names} out/{size}
            umount /mnt
            e2fsck -fn {volume(size)}
            """
            )
        )
    )


def read_logs(boot):
    paths = {size: boot.share / f"log{size}" for size in SECTOR_SIZES}
    return {size: path.read_text() if path.exists() else "" for size, path in paths.items()}


def are_writing(logs, synced):
    """Whether each volume has that many synced files, and one that is being written."""
    return all(len(logged("synced", log)) >= synced and unfinished(log) for log in logs.values())


def kill_after(synced, boot):
    """Return the writers' logs."""
    while not are_writing(read_logs(boot), synced):
        assert boot.running(), [result.log for result in boot.results]
        time.sleep(0.1)
    assert boot.results[-1].status is None
    boot.kill()
    return read_logs(boot)


def assert_recovered(guest, result, logs, name):
    """Return how many files are half written on each volume."""
    assert_preferred_driver(guest, result, name)
    assert result.dmesg.count("recovery complete") == len(SECTOR_SIZES)
    return [
        sum(
            assert_nothing_lost(logs[int(directory.name)][size], directory)
            for directory in (result.directory / f"out/{size}").iterdir()
        )
        for size in SECTOR_SIZES
    ]


@pytest.mark.deep
@pytest.mark.parametrize(
    "name, attach, kills",
    [("mystrium(xymmer)", attach, 20), ("sanse(xymmer)", attach_with_tags, 6)],
    ids=["mystrium", "sanse"],
)
def test_synced_files_outlive_kills(tmp_path, name, attach, kills):
    """The architectures take turns, each recovering from the last one's crash."""
    disk, guests, random, logs = tmp_path / "disk", cycle(EACH_ARCH), Random("kills"), []
    # A kill that falls between two files does not count.
    while sum(are_writing(both, 1) for both in logs) < kills:
        kill, guest = len(logs), next(guests)
        checks = recover(attach, kill - 1) if kill else prepare(attach), write(attach, kill)
        options = {"disk": disk, "programs": ["synced_files"]}
        with OwnBoot(guest, tmp_path / str(kill), *checks, **options) as boot:
            logs.append(kill_after(random.randint(2, 12), boot))
        result = boot.passed(0)
        if kill:
            assert_recovered(guest, result, logs, name)

    guest = next(guests)
    result = run_alone(guest, tmp_path / "last", recover(attach, "[0-9]*"), disk=disk)
    for size in SECTOR_SIZES:
        assert len(list((result.directory / f"out/{size}").iterdir())) == len(logs)
    half_written = assert_recovered(guest, result, logs, name)
    synced = sum(len(logged("synced", log)) for both in logs for log in both.values())
    print(f"{len(logs)} kills, {synced} synced files; half written on each volume: {half_written}")
    assert any(half_written)
