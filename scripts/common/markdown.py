# SPDX-License-Identifier: GPL-2.0-only
"""The parts of the manual that programs write."""

from collections.abc import Iterable, Sequence

from .host import Failure


def table(caption: str, heading: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [heading, ["---"] * len(heading), *rows]
    return f"{caption}\n\n" + "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def replace_block(document: str, marker: str, content: str) -> str:
    """Replace a block whose marker, TARGET:NAME, has the make target that writes it."""
    begin, end = f"<!-- {marker} -->", f"<!-- /{marker} -->"
    before, _, rest = document.partition(begin)
    _, found, after = rest.partition(end)
    if not found:
        raise Failure(f"found no {begin} followed by {end}")
    return f"{before}{begin}\n{content}\n{end}{after}"
