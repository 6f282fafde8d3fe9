# SPDX-License-Identifier: GPL-2.0-only
"""mystrium-check: which kernel and initramfs will boot, and can that pair open these volumes?"""
