# SPDX-License-Identifier: GPL-2.0-or-later
"""Will this system open its volumes? Each part yields findings, and changes nothing."""
