# SPDX-License-Identifier: GPL-2.0-only
"""As much of libcryptsetup as we use. The names and the numbers are those of libcryptsetup.h."""

import ctypes
import errno
import os
from collections.abc import Callable, Iterator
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
from enum import IntEnum
from functools import cache
from pathlib import Path

from . import KEYSLOT_CIPHER, Refusal

ANY_SLOT = -1
LOG_ERROR = 1
ACTIVATE_READONLY, ACTIVATE_PRIVATE, ACTIVATE_KEYRING_KEY = 1 << 0, 1 << 4, 1 << 11
VOLUME_KEY_NO_SEGMENT, VOLUME_KEY_DIGEST_REUSE = 1 << 0, 1 << 2
PBKDF_NO_BENCHMARK = 1 << 1
INITIALIZE_ONLY, MOVE_FIRST_SEGMENT, RESUME_ONLY, RECOVERY, REPAIR_NEEDED = (
    1 << n for n in range(5)
)
MODE_ENCRYPT, DIRECTION_BACKWARD = 1, 1
SLOT_ACTIVE, SLOT_ACTIVE_LAST = 2, 3

Key = ctypes.Array[ctypes.c_char]
Log = ctypes.CFUNCTYPE(None, c_int, c_char_p, c_void_p)
Progress = ctypes.CFUNCTYPE(c_int, c_uint64, c_uint64, c_void_p)


class Reencryption(IntEnum):
    NONE = 0
    CLEAN = 1
    CRASH = 2
    INVALID = 3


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


class ParamsReencrypt(Structure):
    _fields_ = (
        *(("mode", c_int), ("direction", c_int), ("resilience", c_char_p), ("hash", c_char_p)),
        *(("data_shift", c_uint64), ("max_hotzone_size", c_uint64), ("device_size", c_uint64)),
        *(("luks2", POINTER(ParamsLuks2)), ("flags", c_uint32)),
    )


class ActiveDevice(Structure):
    _fields_ = (
        *(("offset", c_uint64), ("iv_offset", c_uint64), ("size", c_uint64), ("flags", c_uint32)),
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


def _split(spelling: str) -> list[bytes]:
    return spelling.encode().split(b"-", 1)


@contextmanager
def key_buffer(size: int) -> Iterator[Key]:
    key = ctypes.create_string_buffer(size)
    try:
        yield key
    finally:
        ctypes.memset(key, 0, size)


class Volume:
    """A crypt_device. Offsets and sizes are in bytes."""

    def __init__(self, header: Path, data: Path | None = None) -> None:
        self._handle, self._errors = c_void_p(), list[str]()
        self._log = Log(self._note_error)
        paths = os.fsencode(header), data and os.fsencode(data)
        if status := _library().crypt_init_data_device(byref(self._handle), *paths):
            raise Refusal(f"cannot open {header}: {os.strerror(-status)}")
        _library().crypt_set_log_callback(self._handle, self._log, None)

    def __enter__(self) -> "Volume":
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
            raise Refusal(f"cryptsetup: {' '.join(self._errors) or os.strerror(-status)}")
        return status

    def _call(self, function: str, *arguments: object) -> int:
        return self._check(self._try(function, *arguments))

    def text(self, field: str) -> str:
        """The type, the uuid, the cipher or the cipher_mode."""
        return os.fsdecode(getattr(_library(), f"crypt_get_{field}")(self._handle) or b"")

    def load(self) -> "Volume":
        self._call("load", None, None)
        return self

    def data_offset(self) -> int:
        return self._try("get_data_offset") * 512

    def key_size(self) -> int:
        return self._call("get_volume_key_size")

    def sector_size(self) -> int:
        return self._call("get_sector_size")

    def reencryption(self) -> Reencryption:
        if self.text("type") != "LUKS2":
            return Reencryption.NONE
        return Reencryption(self._call("reencrypt_status", None))

    def slots(self) -> list[int]:
        """Those that open the data."""
        active = (SLOT_ACTIVE, SLOT_ACTIVE_LAST)
        return [slot for slot in range(32) if self._try("keyslot_status", slot) in active]

    def unlocks(self, passphrase: bytes, slot: int = ANY_SLOT) -> bool:
        size = c_size_t(len(passphrase))
        status = self._try("activate_by_passphrase", None, slot, passphrase, size, 0)
        return status != -errno.EPERM and self._check(status) >= 0

    def read_key(self, key: Key, slot: int, passphrase: bytes) -> None:
        size = byref(c_size_t(len(key)))
        self._call("volume_key_get", slot, key, size, passphrase, c_size_t(len(passphrase)))

    def format(
        self, spelling: str, key: Key | int, uuid: str, offset: int, sector_size: int, cost: Argon2
    ) -> None:
        """LUKS2, with this key or a new one of this size."""
        self._call("set_data_offset", c_uint64(offset // 512))
        size, given = (key, None) if isinstance(key, int) else (len(key), key)
        parameters = ParamsLuks2(ctypes.pointer(cost.struct()), sector_size=sector_size)
        arguments = *_split(spelling), uuid.encode(), given, c_size_t(size), byref(parameters)
        self._call("format", b"LUKS2", *arguments)

    def set_cost(self, cost: Argon2) -> None:
        """For new keyslots. It also decides whether the digests of new keys are timed."""
        self._call("set_pbkdf_type", byref(cost.struct()))

    def add_slot(
        self, slot: int, key: Key | None, passphrase: bytes, cost: Argon2, flags: int = 0
    ) -> int:
        """Without a key it takes the one that format() made."""
        self.set_cost(cost)
        cipher = KEYSLOT_CIPHER.spelling.encode(), c_size_t(KEYSLOT_CIPHER.key_size)
        self._call("keyslot_set_encryption", *cipher)
        secrets = key, c_size_t(len(key or b"")), passphrase, c_size_t(len(passphrase))
        return self._call("keyslot_add_by_key", slot, *secrets, flags)

    def reencrypt_init(
        self,
        parameters: ParamsReencrypt,
        passphrase: bytes,
        slots: tuple[int, int] = (ANY_SLOT, ANY_SLOT),
        spelling: str | None = None,
        mapping: str | None = None,
    ) -> None:
        """The slots are those of the old key and the new."""
        secret = passphrase, c_size_t(len(passphrase))
        cipher = _split(spelling) if spelling else (None, None)
        arguments = mapping and mapping.encode(), *secret, *slots, *cipher, byref(parameters)
        self._call("reencrypt_init_by_passphrase", *arguments)

    def reencrypt_run(self, go_on: Callable[[int, int], bool]) -> None:
        """go_on is asked between steps, with the bytes that are done and all the bytes."""
        self._call("reencrypt_run", Progress(lambda size, done, _: not go_on(done, size)), None)

    def keep_keys_in_tables(self) -> None:
        """So that a mapping's table can be copied."""
        self._call("volume_key_keyring", 0)

    def activate(self, mapping: str, passphrase: bytes, flags: int) -> None:
        secret = passphrase, c_size_t(len(passphrase))
        self._call("activate_by_passphrase", mapping.encode(), ANY_SLOT, *secret, flags)

    def active_flags(self, mapping: str) -> int:
        device = ActiveDevice()
        self._call("get_active_device", mapping.encode(), byref(device))
        return int(device.flags)
