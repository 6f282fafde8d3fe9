# SPDX-License-Identifier: GPL-2.0-only
"""Slow, plain models of the algorithms. They share no code with the C."""
