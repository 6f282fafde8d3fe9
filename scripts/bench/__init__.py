# SPDX-License-Identifier: GPL-2.0-only
"""The benchmarks. Documentation/performance.md describes their methods."""
