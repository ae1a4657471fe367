"""What the pairs within a radius say of each row, in memory linear in the rows.

As a rule one search lists them all. Where they are too many, each question searches again, among
the rows that it concerns and in parts whose pairs fit.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from .._base.types import Codes, Floats, Indices, Mask
from .._counting import (
    Job,
    Pairs,
    Passes,
    count_pairs,
    joined,
    labeled_job,
    listed_within,
    search,
)
from .._counting.scale import selected
from .._stats.copies import Copies, copies_within, equal_rows

_PAIRS_A_ROW, _SPARE_PAIRS = 4, 2**21  # listed at once: real corpora have one or two a row
_PEAK_BYTES_A_PAIR = 64
_SAMPLED_ROWS = 1024  # show a mass of equal rows, which would fill a list for nothing


def most_pairs(n_rows: int) -> int:
    return _PAIRS_A_ROW * n_rows + _SPARE_PAIRS


def near_pairs(job: Job, radius: float, passes: Passes, share: float = 1) -> Pairs | None:
    """In no order. None if they are too many; one row's always fit."""
    n = sum(len(rows.codes) for rows in job.sets)
    most = max(n, passes.room(0.3, _PEAK_BYTES_A_PAIR, most_pairs(n)))
    pairs = listed_within(job, np.full(job.n_rows, radius), min(most, job.n_pairs), passes, share)
    return None if pairs is None else Pairs(pairs["i"], pairs["j"], pairs["distance"])


def distances_to_second_set(job: Job, radius: float, passes: Passes, share: float = 1) -> Floats:
    """For each row, that of its nearest row there; beyond the radius it may be NaN."""
    # A list that overflows would leave a checkpoint with a pass that never ends.
    if passes.checkpoint or (pairs := near_pairs(job, radius, passes, share)) is None:
        passes.check(job)
        mine, theirs = (rows.matrix for rows in job.sets)
        theirs = selected(theirs, np.unique(equal_rows(theirs)), lazily=True)  # ties are slow
        job = labeled_job(mine, None, theirs, job.metric, None)[0]
        (nearest,) = search(job, 1, ("any",), passes, share)
        return np.where(nearest.rows < 0, np.nan, nearest.distances)[:, 0]
    distances = np.full(job.n_rows, np.nan)
    np.fmin.at(distances, pairs.i, pairs.distance)
    return distances


class Keeper:
    """Visits rows by increasing `turns`, and drops each that has an earlier kept row near it."""

    def __init__(self, turns: Indices, is_known: Mask) -> None:
        self.turns, self.is_kept = turns, ~is_known
        self.copy_of = np.where(is_known, -1, np.arange(len(turns)))
        self.distances = np.zeros(len(turns))  # to `copy_of`

    def drop(self, pairs: Pairs) -> None:
        """Given all the near pairs among some rows."""
        early, late, _ = self._in_turn(pairs)
        is_sure = self.is_kept.copy()  # with no earlier near row; they settle most others at once
        is_sure[late] = False
        self.is_kept[late[is_sure[early]]] = False
        left = np.flatnonzero(self.is_kept[early] & self.is_kept[late])
        left = left[np.argsort(self.turns[early[left]])]
        early, late = early[left], late[left]
        starts = np.flatnonzero(np.diff(early, prepend=-1))
        runs = pairwise([*starts.tolist(), len(early)])
        for row, (start, stop) in zip(early[starts].tolist(), runs, strict=True):
            if self.is_kept[row]:
                self.is_kept[late[start:stop]] = False

    def assign(self, pairs: Pairs) -> None:
        """Given all the near pairs between some dropped rows and the kept ones."""
        early, late, distance = self._in_turn(pairs)
        usable = np.flatnonzero(self.is_kept[early] & (self.copy_of[late] >= 0))
        usable = usable[np.lexsort((self.turns[early[usable]], distance[usable], late[usable]))]
        best = usable[np.diff(late[usable], prepend=-1) > 0]
        self.copy_of[late[best]], self.distances[late[best]] = early[best], distance[best]

    def _in_turn(self, pairs: Pairs) -> Pairs:
        i, j = pairs.i.astype(np.intp), pairs.j.astype(np.intp)
        is_swapped = self.turns[i] > self.turns[j]
        return Pairs(np.where(is_swapped, j, i), np.where(is_swapped, i, j), pairs.distance)


class NearRows:
    """Within one set. `first` has the first row of each row's chain."""

    def __init__(self, job: Job, radius: float, passes: Passes, share: float) -> None:
        self._matrix, self._metric, self._radius = job.sets[0].matrix, job.metric, radius
        self._passes = Passes(passes.threads, None, passes.memory_limit)
        n, step = job.n_rows, 1 + job.n_rows // _SAMPLED_ROWS
        sizes = np.bincount(equal_rows(self._matrix[::step]))
        is_hopeless = step**2 * (sizes @ (sizes - 1)) > 2 * most_pairs(n)
        self._pairs = None
        if not (is_hopeless or passes.checkpoint):
            self._pairs = near_pairs(job, radius, passes, share)
        if self._pairs is None:
            passes.check(job)
            self._equal = equal_rows(self._matrix)
            self.first = copies_within(self._matrix, radius, job.metric, passes, self._equal).first
        else:
            self.first = joined(n, self._pairs.i, self._pairs.j)

    def crossing(self, codes: Codes) -> Indices:
        """The rows that have a near row with another code. -1 is none."""
        if self._pairs is not None:
            ends = np.array(self._pairs[:2])
            mine, theirs = codes[ends]
            return np.unique(ends[:, (mine != theirs) & (mine >= 0) & (theirs >= 0)]).astype(int)
        rows = np.flatnonzero(Copies(self.first, self._radius).in_conflict(codes) & (codes >= 0))
        keys = self._equal[rows] << 32 | codes[rows]
        asked = np.sort(np.unique(keys, return_index=True)[1])
        around = count_pairs(
            selected(self._matrix, rows[asked], lazily=True),
            codes[rows[asked]],
            self._radius,
            per_point=True,
            metric=self._metric,
            threads=self._passes.threads,
            memory_limit=self._passes.memory_limit,
        ).point_different
        assert around is not None
        return rows[np.isin(keys, keys[asked][around[:, 0] > 0])]

    def copy_of(self, keeper: Keeper) -> Indices:
        if self._pairs is not None:
            keeper.drop(self._pairs)
            keeper.assign(self._pairs)
            return keeper.copy_of
        rows = np.flatnonzero(Copies(self.first, self._radius).in_a_group() & keeper.is_kept)
        rows = rows[np.argsort(keeper.turns[rows])]
        _, places, kinds = np.unique(self._equal[rows], return_index=True, return_inverse=True)
        leaders = rows[places][kinds]  # of equal rows, the first to be visited
        keeper.is_kept[rows] = rows == leaders
        self._drop_among(rows[rows == leaders], keeper)
        keeper.copy_of[rows] = leaders
        dropped, kept = rows[~keeper.is_kept[leaders]], rows[keeper.is_kept[rows]]
        for pairs in self._pairs_between(np.sort(dropped), np.sort(kept)):
            keeper.assign(pairs)
        return keeper.copy_of

    def _drop_among(self, visited: Indices, keeper: Keeper) -> None:
        rows = np.sort(visited)
        if (pairs := near_pairs(self._job(rows), self._radius, self._passes)) is not None:
            return keeper.drop(Pairs(rows[pairs.i], rows[pairs.j], pairs.distance))
        head, tail = np.array_split(visited, 2)
        self._drop_among(head, keeper)
        job = self._job(rows := np.sort(tail), np.sort(head[keeper.is_kept[head]]))
        is_near = distances_to_second_set(job, self._radius, self._passes) <= self._radius
        keeper.is_kept[rows[is_near]] = False
        return self._drop_among(tail[keeper.is_kept[tail]], keeper)

    def _pairs_between(self, rows: Indices, others: Indices) -> Iterator[Pairs]:
        if (pairs := near_pairs(self._job(rows, others), self._radius, self._passes)) is not None:
            yield Pairs(rows[pairs.i], others[pairs.j], pairs.distance)
            return
        for half in np.array_split(rows, 2):
            yield from self._pairs_between(half, others)

    def _job(self, rows: Indices, others: Indices | None = None) -> Job:
        against = None if others is None else selected(self._matrix, others, lazily=True)
        matrix = selected(self._matrix, rows, lazily=True)
        return labeled_job(matrix, None, against, self._metric, None)[0]
