# SPDX-License-Identifier: GPL-2.0-or-later
"""LUKSMETA, with which clevis keeps its data behind a LUKS1 header's keyslots. LUKS2 has tokens."""

import struct
import uuid

from ..base.errors import Failure
from .disk import SECTOR, Disk
from .metadata import Json

CLEVIS = uuid.UUID("cb6e8904-81ff-40da-a84a-07ab9ab5715e")
JWE_FIELDS = ("protected", "encrypted_key", "iv", "ciphertext", "tag")  # RFC 7516, section 7.1
ALIGNMENT = 4096
# The data's sector and the key's size; and for each keyslot its sector and its stripes.
LUKS1 = struct.Struct(">104xII96x" + "40xII" * 8)
# The magic and the version; and for each keyslot its owner, and its data's offset and length.
TABLE = struct.Struct(">8sI4x" + "16sII8x" * 8)


def tokens(disk: Disk) -> list[Json]:
    """What clevis would have stored in LUKS2."""
    data_sector, key_size, *areas = LUKS1.unpack(disk.read(0, LUKS1.size))
    ends = (areas[n] * SECTOR + areas[n + 1] * key_size for n in range(0, len(areas), 2))
    start = -(-max(ends) // ALIGNMENT) * ALIGNMENT
    room = min(data_sector * SECTOR, disk.size) - start
    if room < TABLE.size:
        return []
    magic, version, *slots = TABLE.unpack(disk.read(start, TABLE.size))
    found = []
    for slot in range(8) if magic == b"LUKSMETA" else ():
        owner, offset, length = slots[3 * slot : 3 * slot + 3]
        if not any(owner):
            continue
        is_clevis = version == 1 and owner == CLEVIS.bytes and 0 < length <= room - offset
        jwe = disk.read(start + offset, length).decode("latin-1") if is_clevis else ""
        if len(fields := jwe.strip().split(".")) != len(JWE_FIELDS):
            raise Failure(
                f"keyslot {slot} of {disk} has LUKSMETA data that LUKS2 has no place for.\n"
                f"Save it with luksmeta load, and remove it: luksmeta wipe -d {disk} -s {slot}"
            )
        members = dict(zip(JWE_FIELDS, fields, strict=True))
        found.append({"type": "clevis", "keyslots": [str(slot)], "jwe": members})
    return found
