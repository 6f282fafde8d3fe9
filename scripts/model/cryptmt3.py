# SPDX-License-Identifier: GPL-2.0-only
"""The stream cipher CryptMT3, by Matsumoto, Saito, Nishimura and Hagita.

Where their paper and their code differ, this follows the code. A row is four
32-bit lanes in memory order, which is the reverse of the paper's.
"""

import struct
from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice
from operator import add, and_, sub, xor

Row = tuple[int, ...]

ROW = struct.Struct("<4I")
SIZES = range(16, 257, 16)  # of keys and of IVs
IV_SIZE = 16  # the one that the kernel's cryptmt3 takes

STATE_ROWS = 156
MIDDLE_ROW = 108
MASK = (0xFFDFAFDF, 0xF5DABFFF, 0xFFDBFFFF, 0xEF7BFFFF)
PI = (314159, 265358, 979323, 846264)
NONZERO = 0x4D734E48


def lanes(operation: Callable[..., int], *operands: Row) -> Row:
    return tuple(word & 0xFFFFFFFF for word in map(operation, *operands))


def mul(a: int, b: int) -> int:
    return 2 * a * b + a + b


def pick(x: Row, *order: int) -> Row:
    return tuple(x[lane] for lane in order)


def shr(x: Row, bits: int) -> Row:
    return tuple(word >> bits for word in x)


def shr64(x: Row, bits: int) -> Row:
    halves = struct.unpack("<2Q", ROW.pack(*x))
    return ROW.unpack(struct.pack("<2Q", *shr(halves, bits)))


def boot(key: bytes, iv: bytes) -> tuple[Row, list[Row]]:
    """Return the filter's first memory and the mother generator's first state."""
    r = list(ROW.iter_unpack(2 * (iv + key)))
    h = len(r)
    r[-1] = lanes(add, r[-1], PI)
    a = tuple(word | 1 for word in r[len(iv) // 64 * 4])
    outputs = []
    for j in range(h + 2 + STATE_ROWS):
        out, u = lanes(add, r[j], r[-2]), r[-1]
        a = lanes(mul, a, lanes(xor, pick(u, 3, 2, 0, 1), shr(u, 11)))
        r.append(lanes(sub, lanes(xor, pick(out, 3, 0, 1, 2), shr(out, 13)), a))
        outputs.append(out)
    return r[2 * h + 1], outputs[h + 2 :]


def mother(state: list[Row]) -> Iterator[Row]:
    """Yield the rows that the filter consumes."""
    yield from state
    x = deque([(*state[0][:3], NONZERO), *state[1:]], STATE_ROWS)

    def advance() -> Row:
        middle = lanes(xor, pick(x[MIDDLE_ROW], 1, 3, 0, 2), shr64(x[MIDDLE_ROW], 3))
        ends = lanes(xor, pick(x[0], 1, 2, 3, 0), lanes(and_, x[-1], MASK))
        x.append(lanes(xor, middle, ends))
        return x[-1]

    advance()  # X[156] is never filtered.
    while True:
        yield advance()


def filtered(y: Row, rows: Iterator[Row]) -> Iterator[Row]:
    """Yield 16 bits in each lane for each row."""
    for x in rows:
        y = lanes(mul, lanes(xor, y, shr(pick(y, 1, 2, 3, 0), 1)), x)
        yield tuple((word ^ word >> 16) & 0xFFFF for word in y)


def keystream(key: bytes, iv: bytes, length: int) -> bytes:
    if len(key) not in SIZES or len(iv) not in SIZES:
        raise ValueError("the key and the IV must each be 16 to 256 bytes, in steps of 16")
    y, state = boot(key, iv)
    halves = filtered(y, mother(state))
    rows = (lanes(lambda low, high: low | high << 16, half, next(halves)) for half in halves)
    return b"".join(ROW.pack(*row) for row in islice(rows, length // ROW.size + 1))[:length]


def crypt(key: bytes, iv: bytes, data: bytes) -> bytes:
    """Encrypt or decrypt."""
    return bytes(map(xor, data, keystream(key, iv, len(data))))
