# SPDX-License-Identifier: GPL-2.0-only
from ..luks.draft import TargetFormat as Goal

__all__ = ["Goal"]
