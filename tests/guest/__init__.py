# SPDX-License-Identifier: GPL-2.0-only
"""Tests that run on Debian's stock kernels in QEMU; see Documentation/testing.md."""
