# SPDX-License-Identifier: GPL-2.0-only
"""What synced_files.c logged, and what must then be on the disk."""

import re

from guest.samples import message

SOURCE = message(256 * 1024)


def logged(event, log):
    return set(re.findall(rf"{event} (\S+)\n", log))


def unfinished(log):
    return logged("begun", log) - logged("synced", log)


def assert_nothing_lost(log, directory):
    """Check a copy of the writers' directory. Return how many files in it are half written."""
    begun, synced = logged("begun", log), logged("synced", log)
    found = {path.name: path.read_bytes() for path in directory.iterdir()}
    assert synced
    assert synced <= found.keys() <= begun
    half_written = 0
    for name, data in found.items():
        offset, length = map(int, name.split(".")[2:])
        whole = SOURCE[offset : offset + length]
        if name in synced:
            assert data == whole, name
        elif data != whole:
            # ext4 shows zeros where it has no data yet. A scrambled sector is neither.
            assert all(byte in (0, whole[at]) for at, byte in enumerate(data)), name
            half_written += any(data)
    return half_written
