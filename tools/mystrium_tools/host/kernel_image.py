# SPDX-License-Identifier: GPL-2.0-or-later
"""Which Linux a kernel image holds, whatever the file is called."""

import contextlib
import filecmp
import itertools
import re
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

from ..base.errors import CannotTell
from . import compression

BANNER = re.compile(rb"Linux version (\d[!-~]{0,63}) \(")
LONGEST_BANNER = 96
MAX_STUB = 1 << 18  # the code that comes before a compressed kernel
MAX_KERNEL = 256 << 20
MAX_PAYLOADS = 16  # a magic number may also turn up by chance


def release(image: Path, root: Path | None = None) -> str:
    """What `uname -r` will say: of an Image, zImage, bzImage, uImage or EFI zboot file.

    If the image does not tell, a copy of root's /boot/vmlinuz-RELEASE is taken for that release.
    Raises CannotTell.
    """
    try:
        with image.open("rb") as file:
            if found := _search(file):
                return found
        for packaged in sorted(root.glob("boot/vmlinu[xz]-*")) if root else ():
            if packaged.is_file() and filecmp.cmp(image, packaged, shallow=False):
                return packaged.name.partition("-")[2]
    except OSError as error:
        raise CannotTell(f"cannot read {image}: {error.strerror}") from error
    raise CannotTell(f"cannot tell which Linux {image} is")


def version_key(release: str) -> list[tuple[int, str]]:
    """Sorts releases by their numbers: 6.6.9 before 6.12.1."""
    return [(int(number or 0), text) for number, text in re.findall(r"(\d*)(\D*)", release)]


def is_torn_device_tree(path: Path) -> bool:
    """A device tree's header has its size, which shows whether a power cut stopped its copy."""
    with path.open("rb") as file:
        head = file.read(8)
    is_short = path.stat().st_size < int.from_bytes(head[4:])
    return len(head) < 8 or (head[:4] == b"\xd0\x0d\xfe\xed" and is_short)


def _search(file: BinaryIO) -> str | None:
    stub = file.read(MAX_STUB)
    if stub[0x202:0x206] == b"HdrS":  # the x86 boot protocol points at the version
        start = 0x200 + int.from_bytes(stub[0x20E:0x210], "little")
        if match := re.match(rb"\d[!-~]{0,63}", stub[start:]):
            return match[0].decode()
    magics = re.compile(b"|".join(map(re.escape, compression.MAGICS.values())))
    for payload in itertools.islice(magics.finditer(stub), MAX_PAYLOADS):
        file.seek(payload.start())
        chunks = compression.unpack(file, compression.identify(payload[0]) or "")
        with contextlib.suppress(CannotTell), contextlib.closing(chunks):
            if found := _banner(chunks):
                return found
    file.seek(0)
    return _banner(iter(lambda: file.read(compression.CHUNK), b""))


def _banner(chunks: Iterable[bytes]) -> str | None:
    window, total = b"", 0
    for chunk in chunks:
        window, total = window[-LONGEST_BANNER:] + chunk, total + len(chunk)
        if match := BANNER.search(window):
            return match[1].decode()
        if total > MAX_KERNEL:
            break
    return None
