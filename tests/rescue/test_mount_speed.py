# SPDX-License-Identifier: GPL-2.0-only
"""mystrium-mount's sequential reads, timed on this machine. It needs the host's FUSE."""

import ctypes
import os
import time
from pathlib import Path

import pytest

from common.host import TOP, need, output
from lib_build import Fault, copy_sources

SIZE, PIECE, RUNS = 512 << 20, 1 << 20, 5
NO_CIPHER = Fault("tools/disk/volume/sector_format.c", "!format->is_plaintext", "false")


def best_speed(work):
    def seconds():
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return SIZE / min(seconds() for _ in range(RUNS)) / 1e6


def reading(program, directory):
    """Each open empties the file's cache."""
    path, room = directory / "plain", bytearray(PIECE)

    def read():
        with path.open("rb", buffering=0) as file:
            while file.readinto(room):
                pass

    options = "-c", "xymmer-mystrium-plain64", "--sector-size", "4096", "-d", directory / "image"
    output(program, *options, directory / "image", path)
    try:
        return best_speed(read)
    finally:
        output("fusermount3", "-u", path)


def decrypting(path):
    library, key = ctypes.CDLL(path), ctypes.c_void_p()
    assert not library.mystrium_key_new(ctypes.byref(key), bytes(32), ctypes.c_size_t(32))
    room, sizes = ctypes.create_string_buffer(PIECE), map(ctypes.c_uint64, (PIECE, 4096, 0))
    arguments = key, room, room, *sizes, 0
    return best_speed(
        lambda: [library.mystrium_decrypt_sectors(*arguments) for _ in range(SIZE // PIECE)]
    )


@pytest.mark.deep
@pytest.mark.skipif("fuse" not in Path("/proc/filesystems").read_text(), reason="no FUSE is loaded")
def test_half_of_what_bounds_it(tmp_path):
    need("fuse3")
    (tmp_path / "image").write_bytes(os.urandom(PIECE) * (SIZE // PIECE))
    copy_sources(tmp_path / "copy", [NO_CIPHER])
    for source, name in (TOP, "ours"), (tmp_path / "copy", "bare"):
        output("make", "-j2", "-f", source / "tools/disk/tools.mk", f"O={tmp_path / name}", "tools")
    output("make", "-f", TOP / "userspace/lib.mk", f"O={tmp_path / 'ours'}")

    ours, bare = (reading(tmp_path / n / "mystrium-mount", tmp_path) for n in ("ours", "bare"))
    library = decrypting(tmp_path / "ours/libmystrium.so.1")
    print(f"MB/s: {ours:.0f}; without the cipher {bare:.0f}; libmystrium alone {library:.0f}")
    assert ours >= min(bare, library) / 2
