# SPDX-License-Identifier: GPL-2.0-or-later
"""As much of libcryptsetup as we use. The names and the numbers are those of libcryptsetup.h."""

import ctypes
import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import (
    POINTER,
    Structure,
    byref,
    c_char_p,
    c_int,
    c_size_t,
    c_uint32,
    c_uint64,
    c_void_p,
)
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

from ..base.errors import Failure
from ..ciphers import KEYSLOT_CIPHER

LOG_ERROR = 1
VOLUME_KEY_NO_SEGMENT, VOLUME_KEY_DIGEST_REUSE = 1 << 0, 1 << 2
PBKDF_NO_BENCHMARK = 1 << 1
SLOT_ACTIVE, SLOT_ACTIVE_LAST = 2, 3

Key = bytearray  # which, unlike bytes, can be wiped
Log = ctypes.CFUNCTYPE(None, c_int, c_char_p, c_void_p)


class PbkdfType(Structure):
    _fields_ = (
        *(("type", c_char_p), ("hash", c_char_p), ("time_ms", c_uint32), ("iterations", c_uint32)),
        *(("max_memory_kb", c_uint32), ("parallel_threads", c_uint32), ("flags", c_uint32)),
    )


class ParamsLuks2(Structure):
    _fields_ = (
        *(("pbkdf", POINTER(PbkdfType)), ("integrity", c_char_p), ("integrity_params", c_void_p)),
        *(("data_alignment", c_size_t), ("data_device", c_char_p), ("sector_size", c_uint32)),
        *(("label", c_char_p), ("subsystem", c_char_p)),
    )


@dataclass(frozen=True)
class Argon2:
    memory: int  # the most that it may take, in KiB
    iterations: int | None = None  # without this, as many as take two seconds here

    def struct(self) -> PbkdfType:
        time, flags = (0, PBKDF_NO_BENCHMARK) if self.iterations else (2000, 0)
        return PbkdfType(b"argon2id", b"sha256", time, self.iterations or 0, self.memory, 4, flags)


@cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL("libcryptsetup.so.12")
    library.crypt_get_data_offset.restype = c_uint64
    for name in ("type", "uuid", "cipher", "cipher_mode"):
        getattr(library, f"crypt_get_{name}").restype = c_char_p
    return library


def _pointer(key: Key) -> "ctypes.Array[ctypes.c_char]":
    return (ctypes.c_char * len(key)).from_buffer(key)


@contextmanager
def key_buffer(size: int) -> Iterator[Key]:
    key = Key(size)
    try:
        yield key
    finally:
        key[:] = bytes(size)


@contextmanager
def random_key(size: int) -> Iterator[Key]:
    with key_buffer(size) as key:
        if ctypes.CDLL(None).getrandom(_pointer(key), c_size_t(size), 0) != size:
            raise Failure("the kernel gave no random bytes for a new key")
        yield key


class Volume:
    """A crypt_device. Offsets and sizes are in bytes."""

    def __init__(self, path: Path) -> None:
        self._handle, self._errors = c_void_p(), list[str]()
        self._log = Log(self._note_error)
        if status := _library().crypt_init(byref(self._handle), os.fsencode(path)):
            raise Failure(f"cannot open {path}: {os.strerror(-status)}")
        _library().crypt_set_log_callback(self._handle, self._log, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        _library().crypt_free(self._handle)

    def _note_error(self, level: int, message: bytes, _: object) -> None:
        if level == LOG_ERROR:
            self._errors.append(os.fsdecode(message).strip())

    def _try(self, function: str, *arguments: object) -> int:
        self._errors.clear()
        return int(getattr(_library(), f"crypt_{function}")(self._handle, *arguments))

    def _check(self, status: int) -> int:
        if status < 0:
            raise Failure(f"cryptsetup: {' '.join(self._errors) or os.strerror(-status)}")
        return status

    def _call(self, function: str, *arguments: object) -> int:
        return self._check(self._try(function, *arguments))

    def text(self, field: str) -> str:
        """The type, the uuid, the cipher or the cipher_mode."""
        return os.fsdecode(getattr(_library(), f"crypt_get_{field}")(self._handle) or b"")

    def load(self) -> Self:
        self._call("load", None, None)
        return self

    def cipher_spec(self) -> str:
        return f"{self.text('cipher')}-{self.text('cipher_mode')}"

    def data_offset(self) -> int:
        return self._try("get_data_offset") * 512

    def key_size(self, slot: int) -> int:
        return self._call("keyslot_get_key_size", slot)

    def slots(self) -> list[int]:
        """Those that open the data."""
        active = (SLOT_ACTIVE, SLOT_ACTIVE_LAST)
        return [slot for slot in range(32) if self._try("keyslot_status", slot) in active]

    def read_key(self, key: Key, slot: int, passphrase: bytes) -> bool:
        """Does the passphrase open this keyslot? By number, its priority does not matter."""
        size, secret = byref(c_size_t(len(key))), (passphrase, c_size_t(len(passphrase)))
        status = self._try("volume_key_get", slot, _pointer(key), size, *secret)
        return status != -errno.EPERM and self._check(status) >= 0

    def unlocks(self, passphrase: bytes, slot: int) -> bool:
        with key_buffer(self.key_size(slot)) as key:
            return self.read_key(key, slot, passphrase)

    def format(self, cipher_spec: str, key: Key, uuid: str, offset: int, cost: Argon2) -> None:
        """LUKS2, with 512-byte sectors."""
        self._call("set_data_offset", c_uint64(offset // 512))
        parameters = ParamsLuks2(ctypes.pointer(cost.struct()), sector_size=512)
        cipher, secret = cipher_spec.encode().split(b"-", 1), (_pointer(key), c_size_t(len(key)))
        self._call("format", b"LUKS2", *cipher, uuid.encode(), *secret, byref(parameters))

    def add_slot(
        self, slot: int, key: Key, passphrase: bytes, cost: Argon2, flags: int = 0
    ) -> None:
        self._call("set_pbkdf_type", byref(cost.struct()))
        cipher = KEYSLOT_CIPHER.spec.encode(), c_size_t(KEYSLOT_CIPHER.key_size)
        self._call("keyslot_set_encryption", *cipher)
        secrets = _pointer(key), c_size_t(len(key)), passphrase, c_size_t(len(passphrase))
        self._call("keyslot_add_by_key", slot, *secrets, flags)
