# SPDX-License-Identifier: GPL-2.0-only
"""Models of ARM cores. Documentation/cycle-models.md has their sources and their errors."""
