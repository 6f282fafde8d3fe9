# SPDX-License-Identifier: GPL-2.0-or-later
"""apt spares only the running kernel and the newest ones. The kept one may be neither."""

import re
from pathlib import Path

from ..base import files
from ..host.tree import read_bytes

RULE = "etc/apt/apt.conf.d/99mystrium-kept"


def protect(root: Path, *releases: str) -> None:
    """Spare the packages of just these kernels, with the headers that DKMS builds against."""
    path = root / RULE
    if not releases:
        path.unlink(missing_ok=True)
    elif path.parent.is_dir():
        # Whatever else a release holds could not be in a package's name, or in apt's syntax.
        patterns = (re.sub(r"[^a-z0-9-]", ".", release) for release in sorted(set(releases)))
        rules = (f'APT::NeverAutoRemove:: "^linux-.*-{name}(-unsigned)?$";\n' for name in patterns)
        content = (
            f"// Written by mystrium-fallback, for the kernel that it keeps.\n{''.join(rules)}"
        )
        if read_bytes(path) != content.encode():
            files.replace(path, content.encode())
