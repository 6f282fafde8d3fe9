# SPDX-License-Identifier: GPL-2.0-only
"""The files of Linux's source that Adiantum is built from, and its test vectors."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from common.host import PREPARE, Failure, pipe

LINKED = {
    "armhf": [
        "arch/arm/crypto/aes-cipher-core.S",
        "arch/arm/crypto/chacha-neon-core.S",
        "arch/arm/crypto/chacha-scalar-core.S",
        "arch/arm/crypto/nh-neon-core.S",
        "arch/arm/lib/memcpy.S",
        "arch/arm/lib/memset.S",
        "crypto/aes_generic.c",
        "lib/crypto/aes.c",
        "lib/crypto/poly1305-donna32.c",
    ],
    "armel": [
        "arch/arm/crypto/aes-cipher-core.S",
        "arch/arm/crypto/chacha-scalar-core.S",
        "arch/arm/lib/memcpy.S",
        "arch/arm/lib/memset.S",
        "crypto/aes_generic.c",
        "crypto/nhpoly1305.c",
        "lib/crypto/aes.c",
        "lib/crypto/poly1305-donna32.c",
    ],
    "arm64": [
        "arch/arm64/crypto/aes-cipher-core.S",
        "arch/arm64/crypto/chacha-neon-core.S",
        "arch/arm64/crypto/nh-neon-core.S",
        "crypto/aes_generic.c",
        "lib/crypto/aes.c",
        "lib/crypto/poly1305-donna64.c",
    ],
    "amd64": [
        "arch/x86/crypto/aesni-intel_asm.S",
        "arch/x86/crypto/chacha-avx2-x86_64.S",
        "arch/x86/crypto/chacha-avx512vl-x86_64.S",
        "arch/x86/crypto/chacha-ssse3-x86_64.S",
        "arch/x86/crypto/nh-avx2-x86_64.S",
        "arch/x86/crypto/nh-sse2-x86_64.S",
        "crypto/aes_generic.c",
        "lib/crypto/aes.c",
        "lib/crypto/poly1305-donna64.c",
    ],
}
INCLUDED = [
    "arch/arm/lib/copy_template.S",
    "include/crypto/aes.h",
    "include/crypto/internal/poly1305.h",
    "include/crypto/poly1305.h",
]
# With a published figure for the ARM1176, against which the tests check our model
POLY1305 = "arch/arm/crypto/poly1305-armv4.pl"
TESTMGR = "crypto/testmgr.h"
TEMPLATE = "adiantum_xchacha12_aes_tv_template"
SECTOR = 512


class Vector(NamedTuple):
    key: bytes
    iv: bytes
    ptext: bytes
    ctext: bytes


@cache
def source() -> Path:
    files = sorted({POLY1305, TESTMGR, *INCLUDED}.union(*LINKED.values()))
    return Path(pipe(PREPARE, "source", *files).decode().strip())


def parse_vectors(testmgr: str) -> list[Vector]:
    """Return Adiantum's vectors that are whole sectors, from the text of testmgr.h."""
    body = testmgr.partition(f" {TEMPLATE}[] = {{")[2].partition("\n};")[0]
    columns = [
        [
            bytes.fromhex("".join(re.findall(r"\\x(\w\w)", literal)))
            for literal in re.findall(rf"\.{field}\s*=([^,]*),", body)
        ]
        for field in Vector._fields
    ]
    vectors = [Vector(*fields) for fields in zip(*columns, strict=True)]
    sectors = [vector for vector in vectors if vector.ptext and len(vector.ptext) % SECTOR == 0]
    if not sectors:
        raise Failure(f"{TESTMGR} has no whole sector in {TEMPLATE}")
    return sectors


@cache
def vectors() -> list[Vector]:
    return parse_vectors((source() / TESTMGR).read_text())
