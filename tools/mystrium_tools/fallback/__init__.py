# SPDX-License-Identifier: GPL-2.0-or-later
"""A previous kernel for the Raspberry Pi, whose firmware keeps none."""
