# SPDX-License-Identifier: GPL-2.0-or-later
"""What every other layer of the tools may use."""

MIB = 1 << 20
