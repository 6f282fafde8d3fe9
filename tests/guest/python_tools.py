# SPDX-License-Identifier: GPL-2.0-only
"""The tools that are written in Python, for a guest's script."""

import io
import tarfile

from common.host import TOP

# Compiling them takes a guest seconds, so it keeps the result.
INSTALL = """
        if [ ! -e /usr/bin/mystrium-convert ]; then
            tar -xf tools.tar -C /usr/bin
            python3 -m compileall -q /usr/bin/mystrium_tools
        fi
"""


def _archive():
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as archive:
        for name in (
            "mystrium",
            "mystrium-bench",
            "mystrium-check",
            "mystrium-convert",
            "mystrium_tools",
        ):
            archive.add(TOP / "tools" / name, name)
    return content.getvalue()


FILES = {"tools.tar": _archive()}
