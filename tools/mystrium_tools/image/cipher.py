# SPDX-License-Identifier: GPL-2.0-or-later
"""Mystrium without the kernel, from libmystrium."""

import ctypes
import os
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_size_t, c_uint64, c_void_p
from functools import cache
from pathlib import Path

from ..base.errors import Failure
from ..luks.disk import SECTOR
from ..luks.library import Key
from ..luks.states import Recrypt

NAME = "libmystrium.so.1"
IN_A_CHECKOUT = Path(__file__).parents[3] / "build/user" / NAME


@cache
def library() -> ctypes.CDLL:
    try:
        return ctypes.CDLL(str(IN_A_CHECKOUT) if IN_A_CHECKOUT.exists() else NAME)
    except OSError as error:
        raise Failure(f"{NAME} is missing: install libmystrium1, or run make tools") from error


def _check(status: int) -> None:
    if status:
        raise Failure(f"libmystrium has failed: {os.strerror(abs(status))}")


@contextmanager
def encrypter(key: Key) -> Iterator[Recrypt]:
    """As dm-crypt encrypts 512-byte sectors, which is all that a card writes whole."""
    handle, secret = c_void_p(), (ctypes.c_char * len(key)).from_buffer(key)
    _check(library().mystrium_key_new(byref(handle), secret, c_size_t(len(key))))

    def encrypt(position: int, content: bytes) -> bytes:
        result, sizes = ctypes.create_string_buffer(len(content)), (len(content), SECTOR)
        layout = *map(c_size_t, sizes), c_uint64(position // SECTOR), 0
        _check(library().mystrium_encrypt_sectors(handle, result, content, *layout))
        return result.raw

    try:
        yield encrypt
    finally:
        library().mystrium_key_free(handle)
