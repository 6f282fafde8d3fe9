# SPDX-License-Identifier: GPL-2.0-only
"""Every algorithm that the modules register, as users must find it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from random import Random

import pytest

from common.backends import implementations
from guest.afalg import Case, Request
from guest.samples import IV, message
from model import chaskey, cryptmt3, gimli, mysterion, mystrium, sanse, xymmer

# Each module, and the word for it in CONFIG_CRYPTO_*, scripts/testvecs and the manual
MODULES = {
    "mystrium": "mystrium",
    "xymmer": "xymmer",
    "xymmer_sanse": "sanse",
    "gimli": "gimli",
    "chaskey_mac": "chaskey",
    "cryptmt3_stream": "cryptmt3",
    "mysterion_cipher": "mysterion",
}

REFUSED_SIZE = 61440  # by the streams

LENGTHS = (1, 15, 16, 17, 33, 127, 128, 129, 1000, 1249, 2497, 4096, 4097, 8333)
WIDE_LENGTHS = (
    129,
    130,
    191,
    192,
    193,
    512,
    1000,
    2176,
    4095,
    4096,
    4097,
    4224,
    8333,
    65536,
    70001,
)
BLOCK_LENGTHS = tuple(16 * blocks for blocks in (1, 2, 7, 8, 9, 16, 31, 32, 33, 65, 257))


@dataclass(frozen=True)
class Algorithm:
    name: str
    module: str
    type: str
    model: Callable  # takes those of key, IV and associated data that apply, and the message
    key_sizes: Sequence[int] = ()
    iv_size: int = 0
    lengths: Sequence[int] = (0, *LENGTHS)
    backends: str = "XYMMER"  # the name of its list in arch/backends.h
    driver: str = "{name}-{implementation}"

    def __str__(self):
        return self.name

    def drivers(self, guest):
        """Return those that must register in this guest, the preferred one first."""
        return [
            self.driver.format(name=self.name, implementation=implementation)
            for implementation in guest.implementations
            if implementation in implementations(guest.target.folder, self.backends)
        ]

    def request(self, name, data, output_size, **fields):
        if self.type == "cipher":  # which AF_ALG reaches only through a mode
            return Request("skcipher", f"ecb({name})", data, output_size, **fields)
        return Request(self.type, name, data, output_size, **fields)

    def case(self, name, length=None, key_size=None):
        """Return the encryption or hashing of a sample by this name or driver."""
        data = message(self.lengths[5] if length is None else length)
        key_size = key_size or min(self.key_sizes, default=0)
        key = Random(key_size).randbytes(key_size) or None
        iv = IV[: self.iv_size]
        ad = data[: len(data) // 2 % 50] if self.type == "aead" else None
        output = _output(self.model, key, iv, ad, data)
        request = self.request(name, data, len(output), key=key, iv=iv, ad_size=len(ad or b""))
        return Case(request, output)

    def both_ways(self, case):
        return [case] if self.type == "hash" else [case, case.backwards()]


@cache
def _output(model, key, iv, ad, data):
    if ad is None:
        return model(*filter(None, (key, iv)), data)
    return ad + model(key, iv, ad, data[len(ad) :])


MYSTRIUM = Algorithm(
    "mystrium", "mystrium", "skcipher", mystrium.encrypt, range(32, 64), 32, WIDE_LENGTHS
)
STREAMS = [
    Algorithm("xymmer-stream", "xymmer", "skcipher", xymmer.crypt, range(32, 64), 32, LENGTHS),
    Algorithm(
        "cryptmt3",
        "cryptmt3_stream",
        "skcipher",
        cryptmt3.crypt,
        range(16, 257, 16),
        16,
        LENGTHS,
        "CRYPTMT3",
    ),
]
HASHES = [
    Algorithm("xymmer", "xymmer", "hash", xymmer.digest, range(32, 64)),
    Algorithm("gimli-256", "gimli", "hash", gimli.digest, backends="GIMLI"),
    *(
        Algorithm(
            name, "chaskey_mac", "hash", partial(chaskey.mac, rounds=rounds), (16,), backends="NO"
        )
        for name, rounds in (("chaskey", 8), ("chaskey12", 12), ("chaskey16", 16))
    ),
]
GIMLI = Algorithm("gimli", "gimli", "aead", gimli.encrypt, (32,), 16, backends="GIMLI")
SANSE = Algorithm(
    "sanse(xymmer)",
    "xymmer_sanse",
    "aead",
    sanse.encrypt,
    range(32, 64),
    16,
    driver="sanse(xymmer-{implementation})",
)
AEADS = [SANSE, GIMLI]
MYSTERION = Algorithm(
    "mysterion",
    "mysterion_cipher",
    "cipher",
    mysterion.encrypt,
    (16,),
    0,
    BLOCK_LENGTHS,
    backends="NO",
)
MYSTERION_ECB = replace(
    MYSTERION,
    name="ecb(mysterion)",
    type="skcipher",
    backends="MYSTERION",
    driver="ecb-mysterion-{implementation}",
)
CIPHERS = [MYSTRIUM, *STREAMS, *AEADS, MYSTERION, MYSTERION_ECB]
OTHER_SPELLINGS = [
    replace(MYSTRIUM, name="mystrium(xymmer)", driver="mystrium(xymmer-{implementation})"),
    replace(MYSTRIUM, name="cbc(mystrium)", driver="cbc(mystrium-{implementation})"),
]
ALGORITHMS = [*CIPHERS, *HASHES, *OTHER_SPELLINGS]
BY_NAME = {algorithm.name: algorithm for algorithm in ALGORITHMS}

each_module = pytest.mark.parametrize("module", MODULES)


def each(algorithms):
    return pytest.mark.parametrize("algorithm", algorithms, ids=str)


def algorithms_of(module):
    return [algorithm for algorithm in ALGORITHMS if algorithm.module == module]


def drivers_in_use(result):
    """Read out/drivers, which the script wrote with drivers() of helpers.sh."""
    rows = map(str.split, result.text("drivers").splitlines())
    return [driver for _, driver, users in rows if int(users)]
