"""Split the pairs into tiles, count a tile, and add the counts."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..._base.types import Progress
from ..job import Counts, Job, Rows, Tally
from ..native import core_dtype

Backend = Callable[[Job, int | None, Progress | None], Tally]


class Tile(NamedTuple):
    """The pairs of a row from `top` to `bottom` with a row from `left` to `right`.

    Within one set a tile is a triangle, whose two ranges are the same, or lies above the diagonal.
    """

    top: int
    bottom: int
    left: int
    right: int


class Todo:
    """The pairs still to count, as a few large tiles that are halved when their turn comes.

    So the list stays short, tiles that follow one another share rows, and a saved list can be
    taken up again with blocks of another size.
    """

    def __init__(self, job: Job, block_rows: int, tiles: Iterable[Tile] | None = None) -> None:
        self._job, self._block_rows, self._within = job, block_rows, job.second is None
        whole = Tile(0, len(job.first.codes), 0, len(job.sets[-1].codes))
        self._waiting = [whole] if tiles is None else list(tiles)
        self._taken: set[Tile] = set()

    @property
    def tiles(self) -> list[Tile]:
        return [*self._waiting, *self._taken]

    @property
    def n_pairs(self) -> int:
        return sum(map(self._pairs_in, self.tiles))

    def take(self) -> Tile | None:
        """The next tile of at most a block each way. It stays to do until `finish`."""
        while self._waiting:
            tile = self._waiting.pop()
            if parts := self._halves(tile):
                self._waiting += reversed(parts)
            elif self._pairs_in(tile):
                self._taken.add(tile)
                return tile
        return None

    def finish(self, tiles: Iterable[Tile]) -> None:
        self._taken.difference_update(tiles)

    def rows_of(self, tile: Tile) -> list[Rows]:
        """One set for a triangle, else two."""
        rows = self._job.first.part(tile.top, tile.bottom)
        if self._is_triangle(tile):
            return [rows]
        return [rows, self._job.sets[-1].part(tile.left, tile.right)]

    def _is_triangle(self, tile: Tile) -> bool:
        return self._within and tile.top == tile.left

    def _pairs_in(self, tile: Tile) -> int:
        height, breadth = tile.bottom - tile.top, tile.right - tile.left
        return height * (height - 1) // 2 if self._is_triangle(tile) else height * breadth

    def _halves(self, tile: Tile) -> list[Tile]:
        top, bottom, left, right = tile
        down, across = self._middle(top, bottom), self._middle(left, right)
        if down and self._is_triangle(tile):
            upper, lower = (top, down), (down, bottom)
            return [Tile(*upper, *upper), Tile(*upper, *lower), Tile(*lower, *lower)]
        if down and (not across or bottom - top > right - left):
            return [tile._replace(bottom=down), tile._replace(top=down)]
        return [tile._replace(right=across), tile._replace(left=across)] if across else []

    def _middle(self, start: int, stop: int) -> int | None:
        """The central one of the block edges that lie between two rows."""
        first, last = start // self._block_rows, (stop - 1) // self._block_rows
        return (first + last + 1) // 2 * self._block_rows if last > first else None


@dataclass
class Subtotal:
    """The counts of some tiles."""

    tiles: list[Tile]
    counts: Counts
    points: dict[tuple[int, int], Counts]  # for each range of rows that the tiles touch
    by_class: Counts | None

    def add_to(self, tally: Tally) -> None:
        tally.counts[...] += self.counts
        if tally.by_class is not None and self.by_class is not None:
            tally.by_class[...] += self.by_class
        if tally.points is not None:
            for (start, stop), points in self.points.items():
                tally.points[:, start:stop] += points


def add_up(*parts: Subtotal) -> Subtotal:
    """Changes none of the parts: a cluster may need them again."""
    points: dict[tuple[int, int], Counts] = {}
    for part in parts:
        for rows, counts in part.points.items():
            points[rows] = points[rows] + counts if rows in points else counts
    by_class = [part.by_class for part in parts if part.by_class is not None]
    return Subtotal(
        [tile for part in parts for tile in part.tiles],
        sum((part.counts for part in parts[1:]), parts[0].counts),
        points,
        sum(by_class[1:], by_class[0]) if by_class else None,
    )


class TileCounter:
    """All of a job but its rows, so that it is cheap to send to a worker."""

    def __init__(self, job: Job, backend: Backend, threads: int | None) -> None:
        self._asked = job._replace(first=None, second=None)  # type: ignore[arg-type]
        self._within = job.second is None
        self._backend, self._threads = backend, threads

    def __call__(self, tile: Tile, *sets: Rows, progress: Progress | None = None) -> Subtotal:
        dtype = core_dtype(*(rows.matrix for rows in sets))
        first, *others = (rows._replace(matrix=np.asarray(rows.matrix, dtype)) for rows in sets)
        job = self._asked._replace(first=first, second=others[0] if others else None)
        # Above the diagonal a tile also stands for its mirror image. The core counts around the
        # rows of the first set only, so the other rows need a second pass.
        mirrored = self._within and bool(others)
        passes = 2 if mirrored and job.per_point else 1

        def count(job: Job, passes_done: int) -> Tally:
            def report(done: int, total: int) -> None:
                if progress:
                    progress((passes_done * total + done) // passes, total)

            return self._backend(job, self._threads, report)

        counts, around_first, by_class = count(job, 0)
        points = {} if around_first is None else {(tile.top, tile.bottom): around_first}
        if passes == 2:
            swapped = job._replace(first=others[0], second=first, by_class=False)
            points[tile.left, tile.right] = count(swapped, 1).points  # type: ignore[assignment]
        if mirrored and by_class is not None:
            _make_symmetric(by_class)
        return Subtotal([tile], counts, points, by_class)


def _make_symmetric(by_class: Counts) -> None:
    for a in range(len(by_class)):  # a row at a time, since the whole may be large
        by_class[a, a + 1 :] += by_class[a + 1 :, a]
        by_class[a + 1 :, a] = by_class[a, a + 1 :]
