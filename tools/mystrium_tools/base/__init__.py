# SPDX-License-Identifier: GPL-2.0-only
"""What every other layer of the tools may use."""

MIB = 1 << 20
