# SPDX-License-Identifier: GPL-2.0-or-later
"""The command `mystrium`. Documentation/architecture.md has the layers. None is a public API."""

VERSION = "1.2"
