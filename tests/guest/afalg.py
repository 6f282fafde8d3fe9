# SPDX-License-Identifier: GPL-2.0-only
"""Requests for afalg.c, which explains their fields, and its replies."""

import errno
from dataclasses import dataclass, field, replace
from io import BytesIO
from itertools import pairwise
from typing import NamedTuple

PAGE = 4096
UNTOUCHED = b"\xa5"  # what afalg.c fills the destination with

# AF_ALG charges a request's context and each piece of its destination to this limit. The
# default of a 32-bit Linux 6.1 is too small for CryptMT3 with six pieces. This is 6.12's.
ROOM_FOR_PIECES = "echo 131072 >/proc/sys/net/core/optmem_max"


@dataclass(frozen=True)
class Request:
    type: str
    name: str
    input: bytes = field(repr=False)
    output_size: int
    key: bytes | None = None
    iv: bytes = b""
    ad_size: int = 0
    tag_size: int = -1
    flags: str = ""
    source: str = ""
    destination: str = ""

    def __bytes__(self):
        fields = (
            *(self.type, self.name, self.flags or "-"),
            *(-1 if self.key is None else len(self.key), len(self.iv)),
            *(self.ad_size, self.tag_size, len(self.input), self.output_size),
            self.source or f"{len(self.input)}@0",
            self.destination or f"{self.output_size}@0",
        )
        line = " ".join(map(str, fields)) + "\n"
        return line.encode() + (self.key or b"") + self.iv + self.input


class Case(NamedTuple):
    """A request, and what this part of its outcome must be."""

    request: Request
    expected: bytes | str  # what is read, or the step that fails and why: "setkey: EINVAL"
    part: slice = slice(None)

    def but(self, expected=None, **changes):
        """Return the case with other fields in its request, and perhaps another outcome."""
        return Case(replace(self.request, **changes), expected or self.expected, self.part)

    def backwards(self):
        """Return the decryption that undoes this encryption."""
        plaintext = self.request.input
        # AF_ALG does nothing for a read of no bytes.
        size = max(len(plaintext), 1)
        return Case(
            replace(self.request, input=self.expected, output_size=size, flags="d"), plaintext
        )


def random_shape(random, length):
    """Cut length bytes anywhere and near the start, and put some pieces across page ends."""
    cuts = {random.randint(0, limit) for limit in [length] * 4 + [min(length, 130)] * 3}
    return ",".join(
        f"{end - start}@{random.choice([0, random.randrange(PAGE), PAGE - random.randint(1, 64)])}"
        for start, end in pairwise([0, *sorted(cuts - {0, length}), length])
    )


def encode(cases):
    return b"".join(bytes(case.request) for case in cases)


def check_replies(cases, output):
    """Assert that afalg's output has each case's outcome, and return the destinations."""
    assert cases
    stream, destinations = BytesIO(output), []
    for request, expected, part in cases:
        step, error, size = stream.readline().decode().split()
        destination = stream.read(request.output_size)
        outcome = (
            f"{step}: {errno.errorcode[int(error)]}" if int(error) else destination[: int(size)]
        )
        assert outcome[part] == expected, f"{request} gave {outcome[part][:64]}"
        destinations.append(destination)
    assert not stream.read()
    return destinations


async def assert_cases(guest, cases, first=""):
    """Run the script first, and then all the cases in one process. Return the destinations."""
    script = f"{first}\n{ROOM_FOR_PIECES}\nafalg <requests >out/replies"
    result = await guest.run(script, {"requests": encode(cases)})
    return check_replies(cases, result.bytes("replies"))


async def assert_refused(guest, cases):
    """The cases must fail as they say, and write nothing."""
    for destination in await assert_cases(guest, cases):
        assert not destination.strip(UNTOUCHED)
