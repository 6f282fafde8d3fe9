# SPDX-License-Identifier: GPL-2.0-or-later
"""Decrypt a volume into a file, without the kernel module."""

PROGRAM = "mystrium-rescue"
