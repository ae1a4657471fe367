"""The pairs within a radius, or just enough of them to connect the same rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ..job import Arrays, Job, Output, Reduction, Report, extended
from ..native import call_core

CLOSE_PAIR = np.dtype([("i", np.int32), ("j", np.int32), ("distance", np.float64)])


class TooManyPairs(ValueError):
    pass


@dataclass
class Within(Reduction):
    """Each row of the first set has the tag "radius"."""

    name = "within"

    most: int  # one more pair raises TooManyPairs

    def outputs(self, n_rows: int) -> dict[str, Output]:
        return {"pairs": Output(CLOSE_PAIR, (self.most + 1,), merge=self._merge, grows=True)}

    def settings(self) -> dict[str, tuple[Any, str]]:
        return {}

    def run(self, job: Job, threads: int | None = None, report: Report | None = None) -> Arrays:
        pairs = _list(job, threads, report, min(self.most + 1, job.n_pairs), False, self.plan)
        if len(pairs) > self.most:
            raise TooManyPairs
        return {"pairs": pairs}

    def _merge(self, first: NDArray[Any], second: NDArray[Any]) -> NDArray[Any]:
        if len(first) + len(second) > self.most:
            raise TooManyPairs
        return extended(first, second)


@dataclass
class Spanning(Reduction):
    """Within one set of `n` rows, fewer than n pairs that make the same groups as all would."""

    name = "spanning"

    n: int

    def outputs(self, n_rows: int) -> dict[str, Output]:
        return {"pairs": Output(CLOSE_PAIR, (3 * self.n,), merge=self._merge, grows=True)}

    def settings(self) -> dict[str, tuple[Any, str]]:
        return {}

    def run(self, job: Job, threads: int | None = None, report: Report | None = None) -> Arrays:
        room = sum(len(rows.codes) for rows in job.sets)
        return {"pairs": _list(job, threads, report, room, True, self.plan)}

    def _merge(self, first: NDArray[Any], second: NDArray[Any]) -> NDArray[Any]:
        pairs = extended(first, second)
        if len(pairs) < 2 * self.n:
            return pairs
        leaders = joined(self.n, pairs["i"], pairs["j"])
        rows = np.flatnonzero(leaders != np.arange(self.n))
        pairs = np.zeros(len(rows), CLOSE_PAIR)
        pairs["i"], pairs["j"] = leaders[rows], rows
        return pairs


def joined(n: int, i: NDArray[Any], j: NDArray[Any]) -> NDArray[np.intp]:
    """For each of n rows, the first row that the pairs (i, j) connect it to."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(i), bool), (i.astype(np.int32), j.astype(np.int32))), (n, n))
    component = connected_components(graph, directed=False)[1]
    return np.unique(component, return_index=True)[1][component]


def _list(
    job: Job, threads: int | None, report: Report | None, room: int, *how: Any
) -> NDArray[Any]:
    pairs, radii = np.empty(room, CLOSE_PAIR), job.tags("radius")[0]
    count = call_core(_core.within, job, threads, report, {"pairs": pairs}, radii, *how)
    return job.renumbered(pairs, count)
