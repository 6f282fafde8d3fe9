# SPDX-License-Identifier: GPL-2.0-or-later
"""A system, running or mounted in a folder: its block devices, tables, kernels and images."""

CONVERSION_PLAN = "etc/mystrium/convert-root"  # exists while the root is being converted
