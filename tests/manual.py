# SPDX-License-Identifier: GPL-2.0-only
"""The commands of the manual, for the system tests that run them as printed."""

import re

from common.host import TOP

# The sandbox is root already, has nobody to answer apt, and has Debian's cloud kernel.
PRELUDE = """
sudo() { "$@"; }
apt() { apt-get -qy --no-install-recommends $(echo "$*" | sed s/headers-/headers-cloud-/); }
"""


def system_block(name):
    text = "".join(page.read_text() for page in TOP.glob("Documentation/*.md"))
    return re.search(rf"(?s)<!-- system: {name} -->\n```\w*\n(.*?)```", text)[1]
