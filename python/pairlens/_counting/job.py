"""The pairs of a checked request, and how a reduction says what it keeps of them."""

import math
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._base.types import Codes, Matrix, Progress

Counts = NDArray[np.int64]
Arrays = dict[str, NDArray[Any]]  # a reduction's outputs, by name
Report = Callable[[int], object]  # called with the pairs done


class Rows(NamedTuple):
    matrix: Matrix
    codes: Codes
    name: str = "X"  # whose rows these are
    first_row: int = 0  # and where they start in it
    tags: Mapping[str, NDArray[Any]] = {}  # what else a reduction needs to know of each row

    def part(self, start: int, stop: int) -> "Rows":
        rows = slice(start, stop)
        tags = {name: values[rows] for name, values in self.tags.items()}
        return Rows(self.matrix[rows], self.codes[rows], self.name, self.first_row + start, tags)

    def blocks(self, size: int) -> Iterator["Rows"]:
        return (self.part(start, start + size) for start in range(0, len(self.codes), size))


class Job(NamedTuple):
    sets: tuple[Rows, ...]  # the unordered pairs within one set, or the pairs between two
    metric: str

    @property
    def n_rows(self) -> int:
        return len(self.sets[0].codes)

    @property
    def n_pairs(self) -> int:
        n = self.n_rows
        return n * len(self.sets[1].codes) if len(self.sets) == 2 else n * (n - 1) // 2

    def with_matrices(self, matrix_of: Callable[[Rows], Any]) -> "Job":
        return Job(tuple(rows._replace(matrix=matrix_of(rows)) for rows in self.sets), self.metric)

    def tagged(self, name: str, *values: NDArray[Any]) -> "Job":
        """With this tag on as many sets as there are values."""
        sets = [
            rows._replace(tags={**rows.tags, name: v})
            for rows, v in zip(self.sets, values, strict=False)
        ]
        return Job((*sets, *self.sets[len(sets) :]), self.metric)

    def tags(self, name: str) -> list[NDArray[Any]]:
        return [rows.tags[name] for rows in self.sets if name in rows.tags]

    def renumbered(self, pairs: NDArray[Any], count: int) -> NDArray[Any]:
        """Cuts a list of (i, j) that the core has filled, and gives it the caller's rows."""
        pairs.resize(count, refcheck=False)
        for end, rows in ("i", self.sets[0]), ("j", self.sets[-1]):
            if rows.first_row:
                pairs[end] += rows.first_row
        return pairs

    def reporter(self, progress: Progress) -> Report:
        """Tells `progress` of everything but the end, which is for the caller to tell."""
        total = self.n_pairs
        return lambda done: done < total and progress(done, total)

    def pass_of(self, report: Report | None, before: int, passes: int) -> Report | None:
        """The report of one among several passes over these pairs."""
        return report and (lambda done: report((before * self.n_pairs + done) // passes))


class Output(NamedTuple):
    """One array that a reduction fills."""

    dtype: Any
    shape: tuple[int, ...]
    row_axis: int | None = None  # the axis that has a place for each row of the first set
    # From two disjoint parts of the pairs to their union. It may overwrite the first.
    merge: Callable[[Any, Any], NDArray[Any]] = operator.iadd
    blank: Any = None  # each entry before any pair is seen, unless 0
    # Within one set, adds in place the mirror image of a part from above the diagonal.
    mirror: Callable[[Any], None] | None = None
    grows: bool = False  # a list that starts empty; `shape` is the most that it holds

    def empty(self) -> NDArray[Any]:
        if self.grows:
            return np.empty(0, self.dtype)
        if self.blank is None:
            return np.zeros(self.shape, self.dtype)
        return np.full(self.shape, np.array(self.blank, self.dtype))


def extended(items: NDArray[Any], more: NDArray[Any]) -> NDArray[Any]:
    """The merge of two lists. It grows the first in place, so many merges take linear time."""
    items, length = np.require(items, requirements="O"), len(items)
    items.resize(length + len(more), refcheck=False)
    items[length:] = more
    return items


class Reduction(ABC):
    """What a pass keeps of the pairs. Blocks, checkpoints and clusters know only this of it."""

    name: ClassVar[str]  # stored in checkpoints
    splits_second_set: ClassVar[bool] = True  # else a tile has all of it, unread
    is_slow_in_blocks: ClassVar[bool] = False  # enough that a copy of the rows is worth its memory
    plan = _core.Filter.automatic, _core.Walk.automatic, 0, 0, 0  # tests force the others

    @abstractmethod
    def outputs(self, n_rows: int) -> dict[str, Output]:
        """For a first set of this many rows."""

    @abstractmethod
    def run(self, job: Job, threads: int | None = None, report: Report | None = None) -> Arrays:
        """The outputs, for rows that fit in memory."""

    @abstractmethod
    def settings(self) -> dict[str, tuple[Any, str]]:
        """What a checkpoint must agree on: each value, and the words for one that differs."""

    def run_whole(self, job: Job, threads: int | None, report: Report | None) -> Arrays:
        """Like `run`, when nothing will be merged or stored, so that any layout will do."""
        return self.run(job, threads, report)

    def scratch(self, width: int) -> tuple[int, int]:
        """The bytes that `run` needs beside its outputs, for each row and for each thread."""
        return 0, 0

    def around_rows(self) -> "Reduction":
        """The cheapest reduction that has the same outputs with a `row_axis`."""
        return self

    def nbytes(self, n_rows: int) -> int:
        outputs = self.outputs(n_rows).values()
        return sum(math.prod(o.shape) * np.dtype(o.dtype).itemsize for o in outputs)

    def empty(self, n_rows: int) -> Arrays:
        return {name: output.empty() for name, output in self.outputs(n_rows).items()}
