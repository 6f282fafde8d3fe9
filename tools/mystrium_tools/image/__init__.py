# SPDX-License-Identifier: GPL-2.0-or-later
"""`mystrium image`: from a stock Raspberry Pi OS image to one that boots with an encrypted root.

The PC's kernel needs none of our modules: libmystrium encrypts. convert/root/first_boot.py has
what each card then does for itself.
"""

import os
import shutil
import tempfile
import uuid
from dataclasses import dataclass, replace
from pathlib import Path

from ..base import MIB, files
from ..base.errors import Failure
from ..base.user import User
from ..ciphers import MYSTRIUM
from ..convert import enrolment, passphrases
from ..convert.passphrases import KeyFiles
from ..convert.request import ConvertOptions, Unlocks
from ..host.system import System
from ..keys import Unlocking
from ..luks import draft, library, sealed
from ..luks import header as headers
from ..luks import metadata as md
from ..luks.disk import SECTOR
from ..luks.draft import TargetFormat
from ..luks.library import Argon2, Key
from . import cipher, guest, settings
from .parts import Parts

# The least of any Pi is 256 MiB. Timing would measure the PC, so the first boot does that instead.
ANY_BOARD = Argon2(48 * 1024, 4)


@dataclass(frozen=True)
class ImageRequest:
    source: Path
    target: Path
    options: ConvertOptions  # of the conversion that each card makes
    key_files: KeyFiles
    unlocks: Unlocks
    allows_discards: bool


def make(request: ImageRequest, user: User) -> None:
    """The output gets its name only once it is whole."""
    if not request.source.is_file():
        raise Failure(f"{request.source} is no file: give the image as it was downloaded")
    if os.path.lexists(request.target):
        raise Failure(f"{request.target} exists: give the name of a new file")
    if not shutil.which("mcopy"):
        raise Failure("the program mcopy is missing: sudo apt install mtools")
    source, _ = guest.source_archive(), cipher.library()
    target = TargetFormat(MYSTRIUM, SECTOR, ANY_BOARD, passphrases.new(request.key_files, user))
    if not any(map(passphrases.can_be_typed, target.passphrases.values())):
        raise Failure("no key can be typed at the boot: give a key file without a line ending")
    name = f".{request.target.name}-"
    with (
        tempfile.TemporaryDirectory(prefix=name, dir=request.target.parent) as folder,
        library.random_key(MYSTRIUM.key_size) as key,
    ):
        parts = Parts.unpack(request.source, Path(folder).absolute(), user)
        with guest.mounted(parts) as system:
            header = _install(request, parts, system, source, target, key, user)
            warnings = settings.warnings(system)
        user.say("Encrypting the root.")
        with cipher.encrypter(key) as encrypt:
            output = parts.assemble(header, encrypt, user)
        files.sync(output)
        output.rename(request.target)
    files.sync(request.target.parent)
    user.say(
        f"Write {request.target} ({request.target.stat().st_size // MIB} MiB) to a card.",
        "Its first boot gives the card a volume key of its own, and grows the root to its end.",
        *warnings,
    )


def _install(
    request: ImageRequest,
    parts: Parts,
    system: System,
    source: Path,
    target: TargetFormat,
    key: Key,
    user: User,
) -> bytes:
    """Return the root's header."""
    settings.check(system)
    user.say("Installing Mystrium in the image. Under emulation that can take half an hour.")
    settings.for_any_board(system)
    guest.install_packages(system, [name for name, _ in request.unlocks])
    new = enrolment.new_keys(system, request.unlocks, Unlocking())
    guest.install_mystrium(system, source)
    enrolment.install(new, user)
    target = enrolment.into_new_volume(target, new)
    volume = Unlocking(None, target.tokens)
    seal = sealed.token(list(target.passphrases.values()), key)
    target = replace(target, tokens=[*target.tokens, seal])
    with draft.at_rest(64 * MIB, target, key, str(uuid.uuid4())) as header:
        options = replace(request.options, uuid=header.uuid, old_key=md.key_id(header.metadata))
        settings.for_first_boot(system, parts, volume, options, request.allows_discards)
        guest.arm(system, target.tokens)
        return headers.image(header)
