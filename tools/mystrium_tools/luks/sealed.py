# SPDX-License-Identifier: GPL-2.0-or-later
"""The secrets of an image's keyslots, in a token that only the volume key can read.

A card's first boot gives it a new volume key, which takes the secret of every keyslot, and it is
given only one. The token goes with the commit that brings the new key.
"""

import base64
import hashlib
import json
import os

from ..base.errors import Failure
from .library import Key
from .metadata import Json

TOKEN_TYPE, VERSION = "mystrium-first-boot", 1
PADDING, MAX_SIZE = 512, 2048  # the padding hides the length of a passphrase


def token(secrets: list[bytes], key: Key) -> Json:
    text = json.dumps([secret.hex() for secret in secrets]).encode()
    if len(text) > MAX_SIZE:
        raise Failure(f"an image's keys can have about {MAX_SIZE // 2} bytes in all: use fewer")
    salt, padded = os.urandom(32), text + b" " * (-len(text) % PADDING)
    sealed = base64.b64encode(salt + _masked(padded, key, salt)).decode()
    return {"type": TOKEN_TYPE, "keyslots": [], "version": VERSION, "sealed": sealed}


def secrets(entry: Json, key: Key) -> list[bytes]:
    """Each is then tried on the keyslots, so an altered token does no harm."""
    try:
        content = base64.b64decode(entry["sealed"])
        return list(map(bytes.fromhex, json.loads(_masked(content[32:], key, content[:32]))))
    except (ValueError, LookupError, TypeError) as error:
        raise Failure(f"the token {TOKEN_TYPE} is damaged: write the card again") from error


def _masked(content: bytes, key: Key, salt: bytes) -> bytes:
    stream = hashlib.shake_256(TOKEN_TYPE.encode() + salt)
    stream.update(key)
    return bytes(a ^ b for a, b in zip(content, stream.digest(len(content)), strict=True))
