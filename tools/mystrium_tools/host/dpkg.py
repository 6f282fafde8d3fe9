# SPDX-License-Identifier: GPL-2.0-or-later
"""The packages that dpkg has installed."""

import re

from .system import System


def installed(system: System) -> dict[str, dict[str, str]]:
    """The one-line fields of each, by its name. Empty on other distributions."""
    paragraphs = system.text("/var/lib/dpkg/status").split("\n\n")
    packages = (dict(re.findall(r"(?m)^([\w-]+): (.*)", text)) for text in paragraphs)
    return {p["Package"]: p for p in packages if "Package" in p and not _is_removed(p)}


def _is_removed(package: dict[str, str]) -> bool:
    return package.get("Status", "").endswith(("config-files", "not-installed"))
