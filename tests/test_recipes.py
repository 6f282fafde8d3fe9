# SPDX-License-Identifier: GPL-2.0-only
"""No recipe that we publish makes sectors larger than its device promises to write whole."""

import re

import pytest

from common.host import TOP

PAGES = [
    TOP / "README.md",
    TOP / "scripts/demo-guest.sh",
    *sorted(TOP.glob("Documentation/*.md")),
    *sorted(TOP.glob("tools/man/*.8")),
]
EXAMPLES = {".md": r"(?s)```\w*\n(.*?)```", ".8": r"(?s)\.EX\n(.*?)\.EE", ".sh": r"(?s).+"}


def commands(page):
    """Those of its examples, each on one line and without roff's escapes."""
    text = "".join(re.findall(EXAMPLES[page.suffix], page.read_text()))
    return text.replace("\\-", "-").replace("\\e\n", "").replace("\\\n", "").splitlines()


def can_tear(command):
    stated = re.search(r"sector-size[ =]+(\d+)", command)
    if re.search(r"mystrium[- ](rescue|mount|open) ", command):  # they are told what a volume has
        return False
    if "--integrity " in command and not re.search("no-journal|bitmap-mode", command):
        return False
    if stated:
        return stated[1] != "512"
    return "luksFormat" in command and "/dev/" not in command  # a file would get 4096


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_recipe_has_sectors_that_can_tear(page):
    assert [command for command in commands(page) if can_tear(command)] == []


@pytest.mark.parametrize(
    "name, text",
    [
        ("page.md", "```sh\ncryptsetup luksFormat \\\n    --sector-size 4096 /dev/sdX1\n```"),
        ("page.md", "```sh\ncryptsetup luksFormat disk.img\n```"),
        ("page.md", "```\noptions=plain,size=256,sector-size=4096\n```"),
        ("demo.sh", "cryptsetup luksFormat --integrity aead --integrity-no-journal disk.img"),
        ("tool.8", ".EX\nmystrium\\-convert \\-\\-sector\\-size \\e\n  4096 /dev/sdb1\n.EE"),
    ],
)
def test_a_planted_recipe_is_found(tmp_path, name, text):
    (page := tmp_path / name).write_text(text)
    assert any(map(can_tear, commands(page)))
