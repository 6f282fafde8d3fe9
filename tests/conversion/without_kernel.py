# SPDX-License-Identifier: GPL-2.0-only
"""Stand-ins for what mystrium-convert asks of the device mapper, so that it runs on the host.

They only compute. Every write to the image is the product's own; tests/guest has the real ones.
"""

import ctypes
import shutil
import tempfile
from contextlib import contextmanager
from ctypes import byref, c_size_t, c_uint64, c_void_p
from pathlib import Path

from mystrium_tools.base import log
from mystrium_tools.convert import backups, dm_crypt, snapshot
from mystrium_tools.host import block, mapper
from mystrium_tools.luks import locks
from mystrium_tools.luks import metadata as md

OPENSSL = ctypes.CDLL("libcrypto.so.3")
for function in (OPENSSL.EVP_CIPHER_CTX_new, OPENSSL.EVP_aes_128_xts, OPENSSL.EVP_aes_256_xts):
    function.restype = c_void_p


def aes_xts(key, sector_size, first, content, encrypts):
    context, length = c_void_p(OPENSSL.EVP_CIPHER_CTX_new()), ctypes.c_int()
    cipher = c_void_p(getattr(OPENSSL, f"EVP_aes_{len(key) * 4}_xts")())
    assert OPENSSL.EVP_CipherInit_ex(context, cipher, None, key, None, encrypts)
    result = ctypes.create_string_buffer(content, len(content))
    for start in range(0, len(content), sector_size):
        tweak, sector = (first + start // 512).to_bytes(16, "little"), byref(result, start)
        OPENSSL.EVP_CipherInit_ex(context, None, None, None, tweak, -1)
        assert OPENSSL.EVP_CipherUpdate(context, sector, byref(length), sector, sector_size)
    OPENSSL.EVP_CIPHER_CTX_free(context)
    return result.raw


class SectorCipher:
    libmystrium = None

    def __init__(self, segment, key):
        self.segment, self.key = segment, bytes(key)

    def encrypt(self, position, content):
        return self.run(position, content, True)

    def decrypt(self, position, content):
        return self.run(position, content, False)

    def run(self, position, content, encrypts):
        size, first = self.segment["sector_size"], int(self.segment["iv_tweak"]) + position // 512
        if self.segment["encryption"] == "aes-xts-plain64":
            return aes_xts(self.key, size, first, content, encrypts)
        assert self.segment["encryption"] == "xymmer-mystrium-plain64"
        library, key = self.libmystrium, c_void_p()
        assert not library.mystrium_key_new(byref(key), self.key, c_size_t(len(self.key)))
        crypt = library.mystrium_encrypt_sectors if encrypts else library.mystrium_decrypt_sectors
        result, length = ctypes.create_string_buffer(len(content)), c_size_t(len(content))
        assert not crypt(key, result, content, length, c_size_t(size), c_uint64(first), 0)
        library.mystrium_key_free(key)
        return result.raw


class Copy:
    """In the place of a snapshot."""

    def __init__(self, origin, path):
        self.before, self.path = origin.read_bytes(), Path(shutil.copy(origin, path))

    def written(self):
        after, size = self.path.read_bytes(), snapshot.CHUNK
        starts = range(0, len(after), size)
        return [n for n in starts if after[n : n + size] != self.before[n : n + size]]


def install(monkeypatch, libmystrium, scratch):
    @contextmanager
    def sector_cipher(segment, key, size):
        yield SectorCipher(segment, key)

    @contextmanager
    def copy_of(disk, cipher):
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            yield Copy(disk.path, Path(folder, "copy"))

    @contextmanager
    def opened(file, segment, key, size, *options):
        content = file.read_bytes()[int(segment["offset"]) :]
        with tempfile.NamedTemporaryFile(dir=scratch) as plain:
            Path(plain.name).write_bytes(SectorCipher(segment, key).decrypt(0, content))
            yield block.ImageFile(Path("/"), plain.name)

    @contextmanager
    def halfway(file, metadata, keys, size):
        image, content = file.read_bytes(), b""
        for number in md.data_segments(metadata):
            segment = metadata["segments"][number]
            length = size - len(content) if segment["size"] == "dynamic" else int(segment["size"])
            part = image[int(segment["offset"]) :][:length]
            digest = md.digest_of(metadata, "segments", number)
            content += SectorCipher(segment, keys[digest]).decrypt(0, part) if digest else part
        with tempfile.NamedTemporaryFile(dir=scratch) as plain:
            Path(plain.name).write_bytes(content)
            yield block.ImageFile(Path("/"), plain.name)

    SectorCipher.libmystrium = ctypes.CDLL(libmystrium)
    monkeypatch.setattr(dm_crypt, "sector_cipher", sector_cipher)
    monkeypatch.setattr(dm_crypt, "opened", opened)
    monkeypatch.setattr(dm_crypt, "halfway", halfway)
    monkeypatch.setattr(dm_crypt, "lacks", lambda cipher: False)
    monkeypatch.setattr(snapshot, "of", copy_of)
    monkeypatch.setattr(mapper, "sweep", lambda: None)
    monkeypatch.setattr(locks, "FOLDER", scratch / "locks")
    monkeypatch.setattr(log, "PATH", scratch / "log")
    monkeypatch.setattr(backups, "VOLATILE", ())
