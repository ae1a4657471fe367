"""Split the pairs into tiles, reduce a tile, and merge the results."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..job import Arrays, Job, Output, Reduction, Report, Rows
from ..native import core_dtype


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

    def __init__(
        self, job: Job, block_rows: int, tiles: Iterable[Tile] | None = None, across: bool = True
    ) -> None:
        self._job, self.block_rows, self._within = job, block_rows, len(job.sets) == 1
        whole = Tile(0, job.n_rows, 0, len(job.sets[-1].codes))
        self._waiting = [whole] if tiles is None else list(tiles)
        self._across = across  # whether columns are split too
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
        rows = self._job.sets[0].part(tile.top, tile.bottom)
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
        down, across = self._middle(top, bottom), self._across and self._middle(left, right)
        if down and self._is_triangle(tile):
            upper, lower = (top, down), (down, bottom)
            return [Tile(*upper, *upper), Tile(*upper, *lower), Tile(*lower, *lower)]
        if down and (not across or bottom - top > right - left):
            return [tile._replace(bottom=down), tile._replace(top=down)]
        return [tile._replace(right=across), tile._replace(left=across)] if across else []

    def _middle(self, start: int, stop: int) -> int | None:
        """The central one of the block edges that lie between two rows."""
        first, last = start // self.block_rows, (stop - 1) // self.block_rows
        return (first + last + 1) // 2 * self.block_rows if last > first else None


class Subtotal(NamedTuple):
    """The outputs of some tiles."""

    tiles: list[Tile]
    # By name and, for an output with a row axis, by the range of rows.
    parts: dict[tuple[str, int, int], NDArray[Any]]

    def merge_into(self, whole: Arrays, outputs: dict[str, Output]) -> None:
        for (name, start, stop), part in self.parts.items():
            output = outputs[name]
            if output.row_axis is None:
                whole[name] = output.merge(whole[name], part)
            else:
                rows = (slice(None),) * output.row_axis + (slice(start, stop),)
                whole[name][rows] = output.merge(whole[name][rows], part)


class TileReducer(NamedTuple):
    """All of a job but its rows, so that it is cheap to send to a worker."""

    reduction: Reduction
    metric: str
    within: bool
    threads: int | None

    def reduce(self, tile: Tile, *sets: Rows, report: Report | None = None) -> Subtotal:
        dtype = core_dtype(*(rows.matrix for rows in sets))
        job = Job(sets, self.metric)
        if self.reduction.splits_second_set:
            job = job.with_matrices(lambda rows: np.asarray(rows.matrix, dtype))
        outputs = self.reduction.outputs(0)
        around = [name for name, output in outputs.items() if output.row_axis is not None]
        # Above the diagonal a tile also stands for its mirror image. A reduction looks around the
        # rows of the first set only, so the other rows need a second pass.
        mirrored = self.within and len(sets) == 2
        passes = 2 if mirrored and around else 1
        parts = {}
        found = self.reduction.run(job, self.threads, job.pass_of(report, 0, passes))
        for name, part in found.items():
            if mirrored and (mirror := outputs[name].mirror):
                mirror(part)
            parts[(name, tile.top, tile.bottom) if name in around else (name, 0, 0)] = part
        if passes == 2:
            swapped, report = Job(job.sets[::-1], self.metric), job.pass_of(report, 1, 2)
            found = self.reduction.around_rows().run(swapped, self.threads, report)
            parts.update({(name, tile.left, tile.right): found[name] for name in around})
        return Subtotal([tile], parts)

    def merge(self, *subtotals: Subtotal) -> Subtotal:
        """Changes none of them: a cluster may need them again."""
        outputs, merged = self.reduction.outputs(0), Subtotal([], {})
        for tiles, parts in subtotals:
            merged.tiles.extend(tiles)
            for key, part in parts.items():
                held = merged.parts.get(key)
                merge = outputs[key[0]].merge
                merged.parts[key] = part if held is None else merge(held.copy(), part)
        return merged
