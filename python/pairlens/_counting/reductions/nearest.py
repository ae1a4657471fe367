"""Each row's k nearest rows, in one list for each kind of neighbour."""

from dataclasses import dataclass
from typing import Any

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

    k: int
    among: tuple[str, ...] = ("any",)

    def outputs(self, n_rows: int) -> dict[str, Output]:
        shape = len(self.among), n_rows, self.k
        return {"nearest": Output(NEIGHBOR, shape, row_axis=1, merge=_nearer, blank=(np.inf, -1))}

    def settings(self) -> dict[str, tuple[Any, str]]:
        return {"k": (self.k, "another k"), "among": (self.among, "another choice of among")}

    def scratch(self, width: int) -> tuple[int, int]:
        return len(self.among) * (96 * self.k + 224), 0  # candidates, then a merge

    def run(self, job: Job, threads: int | None = None, report: Report | None = None) -> Arrays:
        found, lists = self.empty(job.n_rows), [AMONG[kind] for kind in self.among]
        call_core(_core.nearest, job, threads, report, found, lists, self.k)
        if first_row := job.sets[-1].first_row:
            rows = found["nearest"]["row"]
            rows[rows >= 0] += first_row
        return found


def _nearer(first: NDArray[Any], second: NDArray[Any]) -> NDArray[Any]:
    both = np.concatenate([first, second], axis=-1)
    order = np.lexsort((both["row"].view(np.uint64), both["distance"]))  # -1 comes last
    return np.take_along_axis(both, order[..., : first.shape[-1]], axis=-1)
