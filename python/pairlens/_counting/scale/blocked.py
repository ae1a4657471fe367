"""Drive a pass block by block."""

import math
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ..._base.types import Floats
from ..job import Arrays, Job, Reduction, Report, Rows
from ..native import default_threads, measure_natively
from ..radii import default_radii
from .budget import check_memory_limit, rows_unasked, rows_within
from .checkpoint import Checkpoint, check_checkpoint, digest_rows
from .cluster import Cluster
from .shards import Shards
from .tiles import TileReducer, Todo

_Found = TypeVar("_Found")

_SMALL = 2**19  # values that cost little however they are stored
# With a checkpoint: enough blocks that a kill loses little, of enough rows to run at full speed.
_BLOCKS_TO_SAVE_BETWEEN = 32
_ROWS_FOR_FULL_SPEED = 4096


def in_blocks(
    reduction: Reduction, job: Job, threads: int | None, copies: int, *scale: Any
) -> "Blocks | None":
    """How to reduce `job` in blocks, or None if the core should take it whole.

    The caller will make `copies` of the result. `scale` is its memory_limit, checkpoint and client.
    """
    memory_limit, checkpoint, client = scale
    asked = memory_limit is not None or checkpoint is not None or client is not None
    if not asked and all(type(m) is np.ndarray and m.size <= _SMALL for m, *_ in job.sets):
        return None
    limit, path = check_memory_limit(memory_limit), check_checkpoint(checkpoint)
    cluster = None if client is None else Cluster(client)
    longest = max(len(rows.codes) for rows in job.sets)
    if cluster:
        threads = 1
        block_rows = cluster.block_rows(reduction, job, limit)
    elif limit is not None:
        held = copies * reduction.nbytes(job.n_rows) + sum(rows.codes.nbytes for rows in job.sets)
        block_rows = rows_within(limit, reduction, job, threads or default_threads(), held)
    elif (unasked := rows_unasked(reduction, job)) is not None or path:
        block_rows = unasked or longest
    else:
        return None
    if path:
        block_rows = min(block_rows, max(_ROWS_FOR_FULL_SPEED, longest // _BLOCKS_TO_SAVE_BETWEEN))
    even = math.ceil(longest / math.ceil(longest / block_rows)) if longest else 1
    return Blocks(job, even, threads, path, cluster)


class Blocks:
    """The pairs of a job, in tiles of at most `block_rows` rows each way."""

    def __init__(
        self,
        job: Job,
        block_rows: int,
        threads: int | None = None,
        checkpoint: Path | None = None,
        cluster: Cluster | None = None,
    ) -> None:
        self.block_rows = block_rows
        self._threads, self._path, self._cluster = threads, checkpoint, cluster
        self._job = job.with_matrices(lambda rows: Shards.of(rows.matrix, rows.name))

    def default_radii(self, n_radii: int) -> Floats:
        """What `default_radii` gives for the whole matrix."""
        (sets, metric), _ = self._job, self._digests  # so that a bad row is named with its shard
        first, second = sets[0].matrix, sets[1].matrix if len(sets) == 2 else None
        block = self.block_rows * first.shape[1]
        piece = 2**23 if self._cluster else min(max(2**15, block // 2), 2**21)
        with self._cluster.as_default() if self._cluster else nullcontext():
            return default_radii(
                first, n_radii, metric, second, self._threads, scan=self._scan, piece=piece
            )

    def run(self, reduction: Reduction, report: Report) -> Arrays:
        job, digests = self._job, self._digests
        checkpoint = Checkpoint(self._path, reduction, job, digests) if self._path else None
        saved = checkpoint.load() if checkpoint else None
        found, left = saved or (reduction.empty(job.n_rows), None)
        todo = Todo(job, self.block_rows, left)
        if checkpoint and not saved:
            checkpoint.save(found, todo.tiles)  # a disk that is full already should stop us now

        def advance(of_this_tile: int = 0) -> None:
            report(job.n_pairs - todo.n_pairs + of_this_tile)

        advance()
        reducer = TileReducer(reduction, job.metric, len(job.sets) == 1, self._threads)
        tiles = iter(todo.take, None)
        here = (reducer.reduce(tile, *todo.rows_of(tile), report=advance) for tile in tiles)
        for subtotal in self._cluster.reduce(reducer, todo) if self._cluster else here:
            subtotal.merge_into(found, reduction.outputs(job.n_rows))
            todo.finish(subtotal.tiles)
            del subtotal  # before the next is made
            if checkpoint:
                checkpoint.save_if_due(found, todo.tiles)
            advance()
        return found

    @cached_property
    def _digests(self) -> list[int]:
        """Read every row once before the pairs, so that a bad one cannot end a long run late."""
        survey = partial(
            _survey, metric=self._job.metric, threads=self._threads, digest=bool(self._path)
        )
        return [sum(self._scan(survey, rows)) for rows in self._job.sets]

    def _scan(self, function: Callable[[Rows], _Found], rows: Rows) -> Iterator[_Found]:
        blocks = rows.blocks(self.block_rows)
        return self._cluster.map(function, blocks) if self._cluster else map(function, blocks)


def _survey(block: Rows, metric: str, threads: int | None, digest: bool) -> int:
    """Check a block's rows, naming a bad one by its shard, and return their digest if asked."""
    shards, total = Shards.of(block.matrix, block.name), 0
    # A block that reached a worker as an array no longer knows where it began.
    offset = block.first_row if type(block.matrix) is np.ndarray else 0
    for part, start, stop in zip(shards.parts, shards.edges, shards.edges[1:], strict=False):
        matrix = np.asarray(shards[start:stop])
        rows = Rows(matrix, block.codes[start:stop], part.name, part.start + offset)
        measure_natively(Job((rows,), metric), np.empty((0, 2)), threads)
        total += digest_rows(matrix, block.first_row + start) if digest else 0
    return total
