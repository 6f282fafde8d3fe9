# SPDX-License-Identifier: GPL-2.0-only
"""mystrium-convert: changes a volume's cipher in place, or encrypts a file system.

luks/conversion.py has the writes. This package checks, asks, and brings what those need from the
running system: dm-crypt for the ciphers, and resize2fs.
"""

from ..base import MIB
from ..base.errors import Refusal
from ..ciphers import CIPHERS, Cipher

__all__ = ["CIPHERS", "MIB", "Cipher", "Refusal"]
