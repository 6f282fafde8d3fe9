# SPDX-License-Identifier: GPL-2.0-only
"""The headlines as an SVG bar chart."""

from collections.abc import Sequence
from math import ceil

from .figures import SECTORS
from .methods import Headline

# Mid-tones on no background, to suit light and dark pages alike
INK = "#777e87"
BAR_COLOURS = ("#2f81f7", "#d4801c")

WIDTH, LEFT, RIGHT, TOP = 680, 250, 50, 84
BAR, GROUP = 18, 54


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{style and " "}{style}>{words}</text>'


def bar(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.0f}" height="{height}" fill="{colour}"/>'


def svg(title: str, height: int, parts: Sequence[str]) -> str:
    heading = [f"<title>{title}</title>", text(8, 22, title, 'font-size="16" font-weight="bold"')]
    return (
        "<!-- SPDX-License-Identifier: GPL-2.0-only -->\n"
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" role="img"'
        f' viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="13" fill="{INK}">\n'
        + "\n".join([*heading, *parts])
        + "\n</svg>\n"
    )


def draw(headlines: Sequence[Headline]) -> str:
    title = "Adiantum's cost divided by Mystrium's (longer is better)"
    largest = max((gain for headline in headlines for gain in headline.gains), default=1)
    unit = (WIDTH - LEFT - RIGHT) / ceil(largest)
    bottom = TOP + GROUP * len(headlines)
    parts = []
    for i, (size, colour) in enumerate(zip(SECTORS, BAR_COLOURS, strict=True)):
        x = 8 + 160 * i
        parts += [bar(x, 37, 12, 12, colour), text(x + 18, 48, f"{size}-byte sectors")]
    for row, (path, cost, kind, gains) in enumerate(headlines):
        top = TOP + GROUP * row
        parts += [text(8, top + 14, f"{path}: {cost}", 'font-weight="bold"')]
        parts += [text(8, top + 32, kind)]
        for i, (gain, colour) in enumerate(zip(gains, BAR_COLOURS, strict=True)):
            y = top + (BAR + 2) * i
            parts += [bar(LEFT, y, gain * unit, BAR, colour)]
            parts += [text(LEFT + gain * unit + 6, y + 14, f"{gain:.2f}")]
    parts += [bar(LEFT + unit, TOP - 8, 2, bottom - TOP, INK)]
    parts += [text(LEFT + unit, TOP - 14, "Adiantum = 1", 'text-anchor="middle"')]
    return svg(title, bottom, parts)
