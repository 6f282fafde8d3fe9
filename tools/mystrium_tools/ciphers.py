# SPDX-License-Identifier: GPL-2.0-or-later
"""The one table of ciphers: their specs, their key sizes, and the modules that they need."""

import re
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Cipher:
    title: str
    spec: str  # as dm-crypt takes it
    key_size: int  # in bytes
    modules: tuple[str, ...] = ()  # for an initramfs; a kernel has the first, and some others
    tag_size: int = 0


MYSTRIUM = Cipher("Mystrium", "xymmer-mystrium-plain64", 32, ("mystrium",))
ADIANTUM = Cipher(
    "Adiantum",
    "xchacha12,aes-adiantum-plain64",
    32,
    (
        *("adiantum", "aes", "aes_generic", "chacha", "chacha_generic", "nhpoly1305"),
        *("chacha-neon", "nhpoly1305-neon"),
    ),
)
AES = Cipher("AES-256-XTS", "aes-xts-plain64", 64, ("xts", "aes", "aes_generic", "ecb"))
SANSE = Cipher("Xymmer-SANSE", "capi:sanse(xymmer)-plain64", 32, ("xymmer_sanse",), tag_size=16)
NONE = Cipher("no encryption", "none", 0)

CIPHERS = {"mystrium": MYSTRIUM, "adiantum": ADIANTUM, "aes": AES}
TARGETS = CIPHERS | {"none": NONE}  # that a volume can move to
KEYSLOT_CIPHER = AES  # cryptsetup has this one without the kernel's help

ESSENTIAL_MODULES = ("mystrium", "mystrium_selftest")
# By the word that names the algorithm in a cipher spec. Its switch is CONFIG_CRYPTO_ and that word.
OPTIONAL_MODULES = {
    "xymmer": "xymmer",
    "sanse": "xymmer_sanse",
    "gimli": "gimli",
    "chaskey": "chaskey_mac",
    "cryptmt3": "cryptmt3_stream",
    "mysterion": "mysterion_cipher",
}
# This Xymmer is part of mystrium.ko.
XYMMER_INSIDE_A_MODE = re.compile(
    r"xymmer(:\d+)?-(?=mystrium|sanse)|(?:(?<=mystrium)|(?<=sanse))\(xymmer"
)

_KEYS, _IV_MODES = r"(?::[1-9]\d*)?", "plain|plain64|plain64be|essiv:.+|benbi|null|lmk|tcw"
MYSTRIUM_SPEC = re.compile(
    rf"(?:xymmer{_KEYS}-mystrium|mystrium{_KEYS}-cbc|capi:mystrium\S*?)-(?:{_IV_MODES})(?::.*)?"
    r"|mystrium(?:-plain)?"
)
MEANT_FOR_MYSTRIUM = re.compile(r"mystrium|^xymmer(?!(:\d+)?-sanse)", re.IGNORECASE)
MYSTRIUM_KEY_BITS = range(256, 512, 8)


def name_of(spec: str) -> str | None:
    """As --to takes it."""
    return next((name for name, cipher in TARGETS.items() if cipher.spec == spec), None)


def modules_for(algorithms: Iterable[str]) -> list[str]:
    """Which of our modules these need, with the modules that those depend on."""
    text = " ".join(algorithms).lower()
    rest = XYMMER_INSIDE_A_MODE.sub("", text)
    others = [module for word, module in OPTIONAL_MODULES.items() if word in rest]
    if "mystrium" in text or "xymmer" in text:
        return [*ESSENTIAL_MODULES, *others]
    return [*others, ESSENTIAL_MODULES[1]] if others else []


def switch_of(module: str) -> str | None:
    """The setting of /etc/mystrium.conf that can leave a module out."""
    words = (word for word, optional in OPTIONAL_MODULES.items() if optional == module)
    return next((f"CONFIG_CRYPTO_{word.upper()}" for word in words), None)


def iv_mode(spec: str) -> str:
    return spec.rpartition("-")[2].partition(":")[0]


def kernel_names(spec: str) -> set[str]:
    """What dm-crypt may have asked the crypto API for."""
    if spec.startswith("capi:"):
        return {spec.removeprefix("capi:").rpartition("-")[0]}
    cipher, *rest = re.sub(r":\d+", "", spec).split("-")
    return {f"{rest[0]}({cipher})"} if len(rest) > 1 else {cipher, f"cbc({cipher})"}
