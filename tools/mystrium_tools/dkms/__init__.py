# SPDX-License-Identifier: GPL-2.0-or-later
"""What the installation of the modules asks of the tools. packaging/lifecycle is the caller."""
