# SPDX-License-Identifier: GPL-2.0-or-later
"""Changing a volume's cipher in place, or encrypting a file system.

luks/states.py has the writes. This package checks, asks, and brings what those need from the
running system: dm-crypt for the ciphers, and resize2fs.
"""
