# SPDX-License-Identifier: GPL-2.0-only
"""The block cipher Mysterion-128, with the constants of Sprenkels and Riemens.

The state is four sub-blocks of eight columns, and a column is an element of
GF(16). The model looks columns up in tables and multiplies them by the matrix,
where the C code does neither.
"""

from collections.abc import Callable, Sequence

KEY_SIZE = 16
BLOCK_SIZE = 16
ROUNDS = 12

State = list[list[int]]


def _nibbles(digits: str) -> list[int]:
    return [int(digit, 16) for digit in digits]


SBOX = _nibbles("02a964ed17f8bc35")
INVERSE_SBOX = [SBOX.index(column) for column in range(16)]
MATRIX = [
    _nibbles("183f5f38"),
    _nibbles("8d32144f"),
    _nibbles("f9f94b65"),
    _nibbles("5169b248"),
    _nibbles("89a77a98"),
    _nibbles("842b9615"),
    _nibbles("56b49f9f"),
    _nibbles("f44123d8"),
]
INVERSE_MATRIX = [row[::-1] for row in MATRIX[::-1]]


def multiply(a: int, b: int) -> int:
    """Return a * b modulo x^4 + x + 1."""
    product = 0
    for bit in range(4):
        product ^= a * (b >> bit & 1)
        a = a << 1 ^ (0b10011 if a & 8 else 0)
    return product


PRODUCTS = [[multiply(a, b) for b in range(16)] for a in range(16)]


def load(block: bytes) -> State:
    """Column c has bit 7 - c of each of its sub-block's bytes, the first one on top."""
    return [
        [sum((block[4 * b + i] >> (7 - c) & 1) << (3 - i) for i in range(4)) for c in range(8)]
        for b in range(4)
    ]


def store(state: State) -> bytes:
    return bytes(
        sum((column >> (3 - i) & 1) << (7 - c) for c, column in enumerate(columns))
        for columns in state
        for i in range(4)
    )


def substitute(state: State, table: Sequence[int]) -> State:
    return [[table[column] for column in columns] for columns in state]


def _dot(row: Sequence[int], columns: Sequence[int]) -> int:
    total = 0
    for factor, column in zip(row, columns, strict=True):
        total ^= PRODUCTS[factor][column]
    return total


def lbox(state: State, matrix: Sequence[Sequence[int]]) -> State:
    return [[_dot(row, columns) for row in matrix] for columns in state]


def shift_columns(state: State, direction: int) -> State:
    return [[state[(b - direction * (c // 2)) % 4][c] for c in range(8)] for b in range(4)]


def add(state: State, key: State) -> State:
    return [[state[b][c] ^ key[b][c] for c in range(8)] for b in range(4)]


def round_constant(r: int) -> State:
    block = bytearray(BLOCK_SIZE)
    for b in range(4):
        block[4 * b] = multiply(MATRIX[0][2 * b + 1], r) << 4 | multiply(MATRIX[1][2 * b + 1], r)
    return load(bytes(block))


def _encrypt_block(keys: Sequence[State], state: State) -> State:
    state = add(state, keys[0])
    for key in keys[1:]:
        state = add(shift_columns(lbox(substitute(state, SBOX), MATRIX), 1), key)
    return state


def _decrypt_block(keys: Sequence[State], state: State) -> State:
    for key in reversed(keys[1:]):
        state = substitute(lbox(shift_columns(add(state, key), -1), INVERSE_MATRIX), INVERSE_SBOX)
    return add(state, keys[0])


def _each_block(crypt: Callable[[Sequence[State], State], State], key: bytes, data: bytes) -> bytes:
    if len(key) != KEY_SIZE:
        raise ValueError(f"the key must have {KEY_SIZE} bytes")
    if len(data) % BLOCK_SIZE:
        raise ValueError(f"the data must be whole blocks of {BLOCK_SIZE} bytes")
    # The constant of round 0 is zero.
    keys = [add(load(key), round_constant(r)) for r in range(ROUNDS + 1)]
    blocks = (data[start : start + BLOCK_SIZE] for start in range(0, len(data), BLOCK_SIZE))
    return b"".join(store(crypt(keys, load(block))) for block in blocks)


def encrypt(key: bytes, data: bytes) -> bytes:
    """Encrypt each block of data by itself."""
    return _each_block(_encrypt_block, key, data)


def decrypt(key: bytes, data: bytes) -> bytes:
    return _each_block(_decrypt_block, key, data)
