# SPDX-License-Identifier: GPL-2.0-only
from .subject import is_stamped as pending

__all__ = ["pending"]
