"""Drive a count block by block."""

import math
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

from ..._base.types import Floats, Matrix, Progress
from ..job import Job, Rows, Tally, empty_tally
from ..native import default_threads, measure_natively
from ..radii import default_radii
from .budget import check_memory_limit, result_bytes, rows_unasked, rows_within
from .checkpoint import Checkpoint, check_checkpoint, digest_rows
from .cluster import Cluster
from .shards import Shards
from .tiles import Backend, Subtotal, TileCounter, Todo

_Found = TypeVar("_Found")

_SMALL = 2**19  # values that cost little however they are stored
# With a checkpoint: enough blocks that a kill loses little, of enough rows to run at full speed.
_BLOCKS_TO_SAVE_BETWEEN = 32
_ROWS_FOR_FULL_SPEED = 4096


def in_blocks(
    job: Job, threads: int | None, copies: int, memory_limit: Any, checkpoint: Any, client: Any
) -> "BlockedCount | None":
    """How to count `job` in blocks, or None if the core should take it whole.

    The caller will make `copies` of the result.
    """
    asked = memory_limit is not None or checkpoint is not None or client is not None
    if not asked and all(type(m) is np.ndarray and m.size <= _SMALL for m, *_ in job.sets):
        return None
    limit, path = check_memory_limit(memory_limit), check_checkpoint(checkpoint)
    cluster = None if client is None else Cluster(client)
    longest = max(len(rows.codes) for rows in job.sets)
    if cluster:
        threads = 1
        fitting = cluster.rows_that_fit(job) if limit is None else rows_within(limit, job, 1)
        block_rows = min(fitting, cluster.rows_that_keep_it_busy(longest))
    elif limit is not None:
        held = copies * result_bytes(job) + sum(rows.codes.nbytes for rows in job.sets)
        block_rows = rows_within(limit, job, threads or default_threads(), held)
    elif (unasked := rows_unasked(job)) is not None or path:
        block_rows = unasked or longest
    else:
        return None
    if path:
        block_rows = min(block_rows, max(_ROWS_FOR_FULL_SPEED, longest // _BLOCKS_TO_SAVE_BETWEEN))
    even = math.ceil(longest / math.ceil(longest / block_rows)) if longest else 1
    return BlockedCount(job, even, threads, path, cluster)


class BlockedCount:
    """One count, in tiles of at most `block_rows` rows each way."""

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
        first, *others = (
            rows._replace(matrix=cast(Matrix, Shards.of(rows.matrix, rows.name)))
            for rows in job.sets
        )
        self._job = job._replace(first=first, second=others[0] if others else None)

    def default_radii(self) -> Floats:
        """What `default_radii` gives for the whole matrix."""
        job, _ = self._job, self._digests  # so that a bad row is named with its shard
        second = job.second.matrix if job.second else None
        block = self.block_rows * job.first.matrix.shape[1]
        piece = 2**23 if self._cluster else min(max(2**15, block // 2), 2**21)
        with self._cluster.as_default() if self._cluster else nullcontext():
            return default_radii(
                job.first.matrix,
                len(job.radii),
                job.metric,
                second,
                self._threads,
                scan=self._scan,
                piece=piece,
            )

    def tally(self, radii: Floats, backend: Backend, progress: Progress) -> Tally:
        """Count at `radii`. Like a backend, it never tells `progress` that all is done."""
        job, digests = self._job._replace(radii=radii), self._digests
        checkpoint = Checkpoint(self._path, job, digests) if self._path else None
        saved = checkpoint.load() if checkpoint else None
        tally, tiles = saved or (empty_tally(job), None)
        todo = Todo(job, self.block_rows, tiles)
        if checkpoint and not saved:
            checkpoint.save(tally, todo.tiles)  # a disk that is full already should stop us now

        def report(of_this_tile: int = 0, _: int = 0) -> None:
            if (done := job.n_pairs - todo.n_pairs + of_this_tile) < job.n_pairs:
                progress(done, job.n_pairs)

        report()
        for subtotal in self._subtotals(TileCounter(job, backend, self._threads), todo, report):
            subtotal.add_to(tally)
            todo.finish(subtotal.tiles)
            del subtotal  # before the next is made
            if checkpoint:
                checkpoint.save_if_due(tally, todo.tiles)
            report()
        return tally

    def _subtotals(self, counter: TileCounter, todo: Todo, report: Progress) -> Iterator[Subtotal]:
        if self._cluster:
            return self._cluster.count(counter, todo)
        tiles = iter(todo.take, None)
        return (counter(tile, *todo.rows_of(tile), progress=report) for tile in tiles)

    @cached_property
    def _digests(self) -> list[int]:
        """Read every row once before the pairs, so that a bad one cannot end a long run late."""
        survey = partial(
            _survey, metric=self._job.metric, threads=self._threads, digest=bool(self._path)
        )
        return [sum(self._scan(survey, rows)) for rows in self._job.sets]

    def _scan(self, function: Callable[[Rows], _Found], rows: Rows) -> Iterator[_Found]:
        starts = range(0, len(rows.codes), self.block_rows)
        blocks = (rows.part(start, start + self.block_rows) for start in starts)
        return self._cluster.map(function, blocks) if self._cluster else map(function, blocks)


def _survey(block: Rows, metric: str, threads: int | None, digest: bool) -> int:
    """Check a block's rows, naming a bad one by its shard, and return their digest if asked."""
    shards, total = Shards.of(block.matrix, block.name), 0
    # A block that reached a worker as an array no longer knows where it began.
    offset = block.first_row if type(block.matrix) is np.ndarray else 0
    for part, start, stop in zip(shards.parts, shards.edges, shards.edges[1:], strict=False):
        matrix = np.asarray(shards[start:stop])
        rows = Rows(matrix, block.codes[start:stop], part.name, part.start + offset)
        measure_natively([rows], np.empty((0, 2)), metric, threads)
        total += digest_rows(matrix, block.first_row + start) if digest else 0
    return total
