"""Drive a pass block by block."""

import math
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import cached_property, partial, reduce
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..._base.matrix import row_blocks
from ..._base.types import Floats, Matrix
from ..._base.watch import InputChanged, Watch
from ..job import Arrays, Job, Reduction, Report, Rows
from ..native import default_threads, measure_natively
from ..radii import default_radii, gathered_distances
from .budget import check_memory_limit, rows_unasked, rows_within
from .checkpoint import Checkpoint, check_checkpoint, digest_rows
from .cluster import Cluster
from .shards import Shard, Shards
from .tiles import TileReducer, Todo

_Found = TypeVar("_Found")

_SMALL = 2**19  # values that cost little however they are stored
# With a checkpoint: enough blocks that a kill loses little, of enough rows to run at full speed.
_BLOCKS_TO_SAVE_BETWEEN = 32
_ROWS_FOR_FULL_SPEED = 4096
_SECONDS_FOR_A_TILE = 0.5  # after a quicker one blocks double: large ones have better cells
_SECONDS_BETWEEN_LOOKS = 1  # at the input files, which may be many and remote


class Scale(NamedTuple):
    """What a caller has asked of a large job."""

    limit: int | None
    path: Path | None
    cluster: Cluster | None

    @classmethod
    def checked(cls, memory_limit: Any, checkpoint: Any, client: Any) -> "Scale":
        cluster = None if client is None else Cluster(client)
        return cls(check_memory_limit(memory_limit), check_checkpoint(checkpoint), cluster)

    def block_rows(
        self, reduction: Reduction, job: Job, threads: int | None, held: int
    ) -> int | None:
        """The size of a block, or None if the core should take the job whole.

        `held` bytes are spoken for: the result, and the caller's copies of it.
        """
        limit, path, cluster = self
        asked = limit is not None or path or cluster
        if not asked and all(type(m) is np.ndarray and m.size <= _SMALL for m, *_ in job.sets):
            return None
        longest = max(len(rows.codes) for rows in job.sets)
        if cluster:
            most = cluster.block_rows(reduction, job, limit)
        elif limit is not None:
            held += sum(a.nbytes for rows in job.sets for a in (rows.codes, *rows.tags.values()))
            most = rows_within(limit, reduction, job, threads or default_threads(), held)
        elif (unasked := rows_unasked(reduction, job)) is not None or path:
            most = unasked or longest
        else:
            return None
        return math.ceil(longest / math.ceil(longest / most)) if longest else 1

    def blocks(self, job: Job, block_rows: int, threads: int | None) -> "Blocks":
        return Blocks(job, block_rows, 1 if self.cluster else threads, self.path, self.cluster)


class _Survey(NamedTuple):
    """Of one block."""

    n_rows: int
    digest: int  # for the checkpoint: slow, but the same however the rows are split or stored
    checksum: int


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
        matrices = [rows.matrix for rows in self._job.sets]
        self._watch = Watch(*matrices)
        # No file's date shows a change to a Zarr or Dask array, and a checkpoint must be sure.
        self._reads_again = bool(checkpoint) or any(
            hasattr(store, "chunks") for matrix in matrices for store in Shards.of(matrix).stores()
        )

    def default_radii(self, n_radii: int) -> Floats:
        """What `default_radii` gives for the whole matrix."""
        sets, metric = self._job
        first, second = sets[0].matrix, sets[1].matrix if len(sets) == 2 else None
        with self._picking_rows() as piece:
            return default_radii(
                first, n_radii, metric, second, self._threads, scan=self._scan, piece=piece
            )

    def measure(self, i: NDArray[Any], j: NDArray[Any]) -> Floats:
        """The distance of each (row of the first set, row of the last)."""
        sets, metric = self._job
        with self._picking_rows() as piece:
            ends = sets[0].matrix, i.astype(np.intp), sets[-1].matrix, j.astype(np.intp)
            return gathered_distances(*ends, metric, self._threads, piece)

    @contextmanager
    def _picking_rows(self) -> Iterator[int]:
        """Yields how many values to read at a time."""
        _ = self._surveys  # so that a bad row is named with its shard
        block = self.block_rows * self._job.sets[0].matrix.shape[1]
        with self._cluster.as_default() if self._cluster else nullcontext():
            yield 2**23 if self._cluster else min(max(2**15, block // 2), 2**21)

    def run(self, reduction: Reduction, report: Report, number: int = 0) -> Arrays:
        """`number` counts the earlier passes that share the checkpoint."""
        job = self._job
        digests = [sum(block.digest for block in blocks) for blocks in self._surveys]
        self._watch.check()
        checkpoint = Checkpoint(self._path, reduction, job, digests, number) if self._path else None
        saved = checkpoint.load() if checkpoint else None
        found, left = saved or (reduction.empty(job.n_rows), None)
        longest = max(len(rows.codes) for rows in job.sets)
        saved_between = max(_ROWS_FOR_FULL_SPEED, math.ceil(longest / _BLOCKS_TO_SAVE_BETWEEN))
        size = min(self.block_rows, saved_between) if checkpoint else self.block_rows
        todo = Todo(job, size, left, reduction.splits_second_set)
        if checkpoint and not saved:
            checkpoint.save(found, todo.tiles)  # a disk that is full already should stop us now

        def advance(of_this_tile: int = 0) -> None:
            report(job.n_pairs - todo.n_pairs + of_this_tile)

        advance()
        reducer = TileReducer(reduction, job.metric, len(job.sets) == 1, self._threads)
        tiles = iter(todo.take, None)
        here = (reducer.reduce(tile, *todo.rows_of(tile), report=advance) for tile in tiles)
        looked = began = time.monotonic()
        for subtotal in self._cluster.reduce(reducer, todo) if self._cluster else here:
            subtotal.merge_into(found, reduction.outputs(job.n_rows))
            todo.finish(subtotal.tiles)
            del subtotal  # before the next is made
            if not self._cluster and time.monotonic() < began + _SECONDS_FOR_A_TILE:
                todo.block_rows = min(2 * todo.block_rows, self.block_rows)
            is_last = not todo.n_pairs
            is_due = is_last or (checkpoint and checkpoint.is_due)
            if is_due or time.monotonic() > looked + _SECONDS_BETWEEN_LOOKS:
                self._watch.check()  # before a save, so that none holds a changed row's pairs
                looked = time.monotonic()
            if is_last and self._reads_again:
                self._require_same_rows()
            if checkpoint and is_due:
                checkpoint.update(found, todo.tiles)
            advance()
            began = time.monotonic()
        return found

    @cached_property
    def _surveys(self) -> list[list[_Survey]]:
        """Read every row once before the pairs, so that a bad one cannot end a long run late."""
        survey = partial(
            _survey,
            metric=self._job.metric,
            threads=self._threads,
            digest=bool(self._path),
            checksum=self._reads_again,
        )
        return [list(self._scan(survey, rows)) for rows in self._job.sets]

    def _require_same_rows(self) -> None:
        for rows, surveys in zip(self._job.sets, self._surveys, strict=True):
            blocks = rows.blocks(surveys[0].n_rows)  # `block_rows` may have changed since
            if list(self._map(_checksum, blocks)) != [survey.checksum for survey in surveys]:
                if self._path:  # There is no telling which of its tiles saw the change.
                    self._path.unlink(missing_ok=True)
                raise InputChanged(rows.name)

    def _scan(self, function: Callable[[Rows], _Found], rows: Rows) -> Iterator[_Found]:
        return self._map(function, rows.blocks(self.block_rows))

    def _map(self, function: Callable[[Rows], _Found], blocks: Iterator[Rows]) -> Iterator[_Found]:
        return self._cluster.map(function, blocks) if self._cluster else map(function, blocks)


def _survey(block: Rows, metric: str, threads: int | None, digest: bool, checksum: bool) -> _Survey:
    """Check a block's rows, naming a bad one by its shard."""
    total = crc = 0
    # A block that reached a worker as an array no longer knows where it began.
    offset = block.first_row if type(block.matrix) is np.ndarray else 0
    for part, start, matrix in _parts(block):
        codes = block.codes[start : start + len(matrix)]
        rows = Rows(matrix, codes, part.name, part.start + offset)
        measure_natively(Job((rows,), metric), np.empty((0, 2)), threads)
        total += digest_rows(matrix, block.first_row + start) if digest else 0
        crc = _crc(matrix, crc) if checksum else 0
    return _Survey(len(block.codes), total, crc)


def _checksum(block: Rows) -> int:
    return reduce(lambda crc, part: _crc(part[2], crc), _parts(block), 0)


def _crc(matrix: Matrix, crc: int) -> int:
    for _, rows in row_blocks(matrix, 2**16):
        crc = zlib.crc32(np.ascontiguousarray(rows).data, crc)
    return crc


def _parts(block: Rows) -> Iterator[tuple[Shard, int, Matrix]]:
    """Each shard's share of a block: the shard, its first row in the block, and the rows."""
    shards = Shards.of(block.matrix, block.name)
    for part, start, stop in zip(shards.parts, shards.edges, shards.edges[1:], strict=False):
        yield part, start, np.asarray(shards[start:stop])
