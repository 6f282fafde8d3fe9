# SPDX-License-Identifier: GPL-2.0-only
"""The code of the tools that are written in Python. None of it is a public interface."""
