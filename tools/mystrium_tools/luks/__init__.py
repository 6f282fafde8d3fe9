# SPDX-License-Identifier: GPL-2.0-or-later
"""LUKS on the disk, and its conversion. states.py is the place to start reading.

Nothing here starts a program or needs the kernel's device mapper. libcryptsetup derives keys and
makes keyslots, but only ever on a copy of the header in memory: it repairs a header as it loads
it, and ignores a failed flush.
"""
