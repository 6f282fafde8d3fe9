# SPDX-License-Identifier: GPL-2.0-only
"""The ciphers that a volume can be converted to."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Cipher:
    spelling: str
    key_size: int  # in bytes
    modules: tuple[str, ...]  # for an initramfs; a kernel has the first, and some of the others


CIPHERS = {
    "mystrium": Cipher("xymmer-mystrium-plain64", 32, ("mystrium",)),
    "adiantum": Cipher(
        "xchacha12,aes-adiantum-plain64",
        32,
        (
            *("adiantum", "aes", "aes_generic", "chacha", "chacha_generic", "nhpoly1305"),
            *("chacha-neon", "nhpoly1305-neon"),
        ),
    ),
    "aes": Cipher("aes-xts-plain64", 64, ("xts", "aes", "aes_generic", "ecb")),
}
KEYSLOT_CIPHER = CIPHERS["aes"]  # cryptsetup has this one without the kernel's help
