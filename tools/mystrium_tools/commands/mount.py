# SPDX-License-Identifier: GPL-2.0-or-later
"""Open a volume through FUSE, without the kernel module."""

PROGRAM = "mystrium-mount"
