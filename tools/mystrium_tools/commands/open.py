# SPDX-License-Identifier: GPL-2.0-or-later
"""Open a volume as a block device, without the kernel module."""

PROGRAM = "mystrium-open"
