# SPDX-License-Identifier: GPL-2.0-or-later
"""Measuring ciphers with fio, through dm-crypt on a RAM disk."""
