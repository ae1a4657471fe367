"""Each row's k nearest rows, in one list for each kind of neighbour."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ..job import Arrays, Job, Output, Reduction, Report
from ..native import call_core

# The kinds of pair that each choice admits: bits for unlabelled, same and different.
AMONG = {"any": 0b111, "same": 0b010, "different": 0b100}
NEIGHBOR = np.dtype([("distance", np.float64), ("row", np.int64)])


@dataclass
class Nearest(Reduction):
    name = "nearest"
    is_slow_in_blocks = True
    route: ClassVar[_core.Route] = _core.Route.automatic

    k: int
    among: tuple[str, ...] = ("any",)

    def outputs(self, n_rows: int) -> dict[str, Output]:
        shape = len(self.among), n_rows, self.k
        return {"nearest": Output(NEIGHBOR, shape, row_axis=1, merge=_nearer, blank=(np.inf, -1))}

    def settings(self) -> dict[str, tuple[Any, str]]:
        return {"k": (self.k, "another k"), "among": (self.among, "another choice of among")}

    def scratch(self, width: int) -> tuple[int, int]:
        # For a row its candidates, then a merge; for a thread a panel's lists, and a band of rows.
        return len(self.among) * (96 * self.k + 320), 2048 * len(self.among) * self.k + 2**19

    def run(self, job: Job, threads: int | None = None, report: Report | None = None) -> Arrays:
        found = {"nearest": np.empty((len(self.among), job.n_rows, self.k), NEIGHBOR)}
        call_core(_core.nearest, job, threads, report, found, self.request)
        if first_row := job.sets[-1].first_row:
            rows = found["nearest"]["row"]
            rows[rows >= 0] += first_row
        return found

    def run_whole(self, job: Job, threads: int | None, report: Report | None) -> Arrays:
        found = self.fields(job.n_rows)
        call_core(_core.nearest, job, threads, report, found, self.request)
        return found

    @property
    def request(self) -> Any:
        return [AMONG[kind] for kind in self.among], self.k, self.plan, self.route

    def fields(self, n_rows: int) -> Arrays:
        """Room for each field of the output apart, which saves the caller a copy."""
        shape = len(self.among), n_rows, self.k
        return {"distance": np.empty(shape), "row": np.empty(shape, np.int64)}


def _nearer(first: NDArray[Any], second: NDArray[Any]) -> NDArray[Any]:
    both = np.concatenate([first, second], axis=-1)
    order = np.lexsort((both["row"].view(np.uint64), both["distance"]))  # -1 comes last
    return np.take_along_axis(both, order[..., : first.shape[-1]], axis=-1)
