# SPDX-License-Identifier: GPL-2.0-or-later
"""Make a Raspberry Pi OS image that boots with an encrypted root.

IN is a stock image, as .img.xz or .img, and is only read. Write OUT to any number of cards.
"""

import argparse
from pathlib import Path

from .. import image
from ..base import process
from ..base.user import User
from ..convert.passphrases import read_key_files
from ..convert.request import ConvertOptions
from . import add_key_files
from .convert import add_new_volume_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", type=Path, metavar="IN")
    parser.add_argument("target", type=Path, metavar="OUT")
    add_key_files(parser, "a passphrase, instead of being asked")
    add_new_volume_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    process.require_root()
    process.protect()
    options = ConvertOptions(
        "mystrium", None, arguments.pbkdf_memory, arguments.pbkdf_force_iterations
    )
    keys = read_key_files(arguments.key_file), arguments.unlock
    request = image.ImageRequest(
        arguments.source, arguments.target, options, *keys, not arguments.no_discard
    )
    image.make(request, User())
