# SPDX-License-Identifier: GPL-2.0-only
"""The measurements of G512 that Documentation/security.md shows, and describes."""
