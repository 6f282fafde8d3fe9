# SPDX-License-Identifier: GPL-2.0-or-later
"""Sets of positions on a disk."""

import base64
import bisect
import itertools
import zlib
from collections.abc import Iterable, Iterator

from .errors import Failure

UNIT = 512  # packed positions are multiples of this
MAX_UNPACKED = 64 << 20


class Extents:
    """It iterates over its runs, in order. No two of those touch."""

    def __init__(self, runs: Iterable[range] = ()) -> None:
        self._runs: list[range] = []
        for run in sorted(filter(None, runs), key=lambda run: run.start):
            if self._runs and run.start <= (last := self._runs[-1]).stop:
                self._runs[-1] = range(last.start, max(last.stop, run.stop))
            else:
                self._runs.append(run)

    @classmethod
    def unpack(cls, text: str) -> "Extents":
        try:
            steps = zlib.decompressobj().decompress(base64.b64decode(text), MAX_UNPACKED).split()
            edges = list(itertools.accumulate(int(step) * UNIT for step in steps))
        except (ValueError, TypeError, zlib.error) as error:
            raise Failure(f"a list of extents is damaged: {error}") from error
        return cls(map(range, edges[::2], edges[1::2]))

    def pack(self) -> str:
        """Short enough for a LUKS header, since ext4's free space repeats itself."""
        edges = 0, *(edge // UNIT for run in self for edge in (run.start, run.stop))
        steps = " ".join(str(later - earlier) for earlier, later in itertools.pairwise(edges))
        return base64.b64encode(zlib.compress(steps.encode())).decode()

    def __iter__(self) -> Iterator[range]:
        return iter(self._runs)

    def __bool__(self) -> bool:
        return bool(self._runs)

    def __contains__(self, position: int) -> bool:
        return position in self.next_run(position)

    def __and__(self, other: "Extents") -> "Extents":
        return Extents(part for run in other for part in self.within(run))

    def __sub__(self, other: "Extents") -> "Extents":
        edges = [0, *(edge for run in other for edge in (run.start, run.stop)), 1 << 62]
        return self & Extents(map(range, edges[::2], edges[1::2]))

    @property
    def size(self) -> int:
        return sum(run.stop - run.start for run in self)

    def next_run(self, position: int) -> range:
        """The one that has this position, or else the first after it. Empty if there is none."""
        index = self._index(position)
        return self._runs[index] if index < len(self._runs) else range(0)

    def within(self, span: range) -> Iterator[range]:
        for index in range(self._index(span.start), len(self._runs)):
            if (run := self._runs[index]).start >= span.stop:
                return
            yield range(max(run.start, span.start), min(run.stop, span.stop))

    def pieces(self, size: int) -> Iterator[range]:
        """The runs, cut to at most this size."""
        return (range(at, min(at + size, run.stop)) for run in self for at in run[::size])

    def _index(self, position: int) -> int:
        return bisect.bisect(self._runs, position, key=lambda run: run.stop)
