"""A checked request for counts, and the integers that answer it. Every backend speaks this."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._base.limits import require_memory
from .._base.types import Matrix

Counts = NDArray[np.int64]


class Rows(NamedTuple):
    matrix: Matrix
    codes: NDArray[np.int32]  # -1 for no label
    # For messages: whose rows these are, and where they start in it.
    name: str = "X"
    first_row: int = 0

    def part(self, start: int, stop: int) -> "Rows":
        rows = slice(start, stop)
        return Rows(self.matrix[rows], self.codes[rows], self.name, self.first_row + start)


def pairs_in(sets: Sequence[Rows]) -> int:
    """Within one set, or between two."""
    n = len(sets[0].codes)
    return n * len(sets[1].codes) if len(sets) == 2 else n * (n - 1) // 2


class Job(NamedTuple):
    first: Rows
    second: Rows | None  # None: the unordered pairs within `first`
    radii: NDArray[np.float64]  # never decreasing
    metric: str
    n_classes: int
    per_point: bool = False
    by_class: bool = False

    @property
    def sets(self) -> tuple[Rows, ...]:
        return (self.first, self.second) if self.second else (self.first,)

    @property
    def n_pairs(self) -> int:
        return pairs_in(self.sets)


class Tally(NamedTuple):
    """Pairs within each radius. The leading axis of 3 is total, same, different."""

    counts: Counts  # (3, R)
    points: Counts | None  # (3, n, R)
    by_class: Counts | None  # (C, C, R)


def require_room(job: Job, copies: int = 1) -> None:
    """Refuse a job whose output cannot fit in memory."""
    n, n_radii, n_classes = len(job.first.codes), len(job.radii), job.n_classes
    if job.per_point or job.by_class:
        asked = [f"per_point counts of {n:,} rows"] * job.per_point
        asked += [f"by_class counts of {n_classes:,} classes"] * job.by_class
        require_memory(
            8 * copies * n_radii * (3 * n * job.per_point + n_classes**2 * job.by_class),
            f"{' and '.join(asked)} at {n_radii:,} radii",
            "ask for fewer radii, or leave that output out",
        )


def empty_tally(job: Job) -> Tally:
    n, n_radii, n_classes = len(job.first.codes), len(job.radii), job.n_classes
    return Tally(
        np.zeros((3, n_radii), np.int64),
        np.zeros((3, n, n_radii), np.int64) if job.per_point else None,
        np.zeros((n_classes, n_classes, n_radii), np.int64) if job.by_class else None,
    )
