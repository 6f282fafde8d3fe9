# SPDX-License-Identifier: GPL-2.0-only
"""The paper's Figures 2 and 3."""

import struct
import zlib
from bisect import bisect
from collections.abc import Callable, Sequence

from .sampler import Matrix
from .stats import entries, fair_coin

# An odd number, so that noise around 1/2 stays within one grey and the file small
GREYS = 201
FRAME, FRAME_WIDTH = GREYS, 8

# Mid-tones on no background, to suit light and dark pages alike
INK = "#777e87"
COLOURS = ("#2f81f7", "#d4801c")
WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 680, 320, 56, 640, 44, 268
DEVIATIONS = 4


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


def png_chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png(rows: Sequence[bytes], palette: bytes) -> bytes:
    header = struct.pack(">IIBBBBB", len(rows[0]), len(rows), 8, 3, 0, 0, 0)
    pixels = zlib.compress(b"".join(b"\0" + row for row in rows), 9)
    chunks = {b"IHDR": header, b"PLTE": palette, b"IDAT": pixels, b"IEND": b""}
    return b"\x89PNG\r\n\x1a\n" + b"".join(png_chunk(*chunk) for chunk in chunks.items())


def draw_matrices(matrices: Sequence[Matrix]) -> bytes:
    """Return a PNG of the matrices side by side, with a pixel for each entry."""
    panels = [
        [bytes(round(count / samples * (GREYS - 1)) for count in row) for row in flips]
        for flips, samples in matrices
    ]
    post = bytes([FRAME] * FRAME_WIDTH)
    rows = [post + post.join(parts) + post for parts in zip(*panels, strict=True)]
    rail = [bytes([FRAME] * len(rows[0]))] * FRAME_WIDTH
    greys = b"".join(bytes([255 - 255 * level // (GREYS - 1)] * 3) for level in range(GREYS))
    return png(rail + rows + rail, greys + bytes.fromhex(COLOURS[0][1:]))


def draw_distributions(matrices: dict[int, Matrix]) -> str:
    """Return an SVG of two matrices' cumulative distributions, and a random one's."""
    title = "Share of the entries that are at most p"
    coin = fair_coin(next(iter(matrices.values())).samples)

    def probability(x: int) -> float:
        return coin.mean + coin.stdev * DEVIATIONS * (2 * (x - LEFT) / (RIGHT - LEFT) - 1)

    def level(share: float) -> float:
        return BOTTOM - share * (BOTTOM - TOP)

    def curve(row: int, name: str, cdf: Callable[[float], float], stroke: str) -> list[str]:
        xs = range(LEFT, RIGHT + 1, 4)
        points = " ".join(f"{x},{level(cdf(probability(x))):.1f}" for x in xs)
        y = TOP + 18 + 20 * row
        path = f'<path d="M{points} M{LEFT + 16},{y} h30" fill="none" {stroke}/>'
        return [path, text(LEFT + 54, y + 4, name)]

    def measured(matrix: Matrix) -> Callable[[float], float]:
        values = entries(matrix)
        return lambda p: bisect(values, p) / len(values)

    parts = [bar(LEFT, TOP, 1, BOTTOM - TOP, INK), bar(LEFT, BOTTOM, RIGHT - LEFT, 1, INK)]
    for quarter in range(5):
        x, share = LEFT + (RIGHT - LEFT) * quarter // 4, quarter / 4
        parts += [text(x, BOTTOM + 20, f"{probability(x):.4f}", 'text-anchor="middle"')]
        parts += [text(LEFT - 8, level(share) + 4, f"{share:.0%}", 'text-anchor="end"')]
    parts += [text((LEFT + RIGHT) / 2, BOTTOM + 42, "p", 'text-anchor="middle"')]
    parts += curve(0, "random", coin.cdf, f'stroke="{INK}" stroke-width="9" opacity="0.4"')
    for row, (rounds, colour) in enumerate(zip(matrices, COLOURS, strict=True), 1):
        stroke = f'stroke="{colour}" stroke-width="2"'
        parts += curve(row, f"{rounds} rounds", measured(matrices[rounds]), stroke)
    return svg(title, HEIGHT, parts)
