"""Labelled pairs counted by bin, and listed in a few bins: the pass behind an exact quantile."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ..._base.types import Floats
from ..job import Arrays, Job, Output, Reduction, Report, extended
from ..native import call_core, float_bytes

BINNED_PAIR = np.dtype([("i", "i4"), ("j", "i4"), ("bin", "u2"), ("is_different", "u2")])


@dataclass
class Sieve(Reduction):
    """Bin k holds the distances above radius k - 1 and within radius k.

    Rows have the tag "unit", and perhaps "group": a same-label pair within a group is dropped.
    """

    name = "sieve"

    radii: Floats  # increasing
    n_units: int
    marks: Sequence[int] = ()  # the pairs in the bins below each are counted around the units
    kept_bins: Sequence[tuple[int, int]] = ()  # disjoint ranges, each without its end
    room: int = 0  # a list of this length may have lost pairs

    def outputs(self, n_rows: int) -> dict[str, Output]:
        """An axis of 2 is same, different."""
        return {
            "counts": Output(np.int64, (2, len(self.radii))),
            "around": Output(np.int64, (len(self.marks), 2, self.n_units)),
            "kept": Output(BINNED_PAIR, (self.room,), merge=self._merge, grows=True),
        }

    def settings(self) -> dict[str, tuple[Any, str]]:
        plan = np.r_[self.room, self.marks, np.ravel(self.kept_bins)]
        return {"radii": (self.radii, "other rates"), "kept_bins": (plan, "another memory_limit")}

    def scratch(self, width: int) -> tuple[int, int]:
        return 8 + float_bytes(len(self.radii), width), 256 * len(self.radii)

    def run(self, job: Job, threads: int | None = None, report: Report | None = None) -> Arrays:
        found = self.empty(0) | {"kept": np.empty(min(self.room, job.n_pairs), BINNED_PAIR)}
        tags = job.tags("group"), job.tags("unit"), self.n_units
        arguments = found, self.radii, *tags, self.marks, self.kept_bins, self.plan
        count = call_core(_core.sieve, job, threads, report, *arguments)
        return found | {"kept": job.renumbered(found["kept"], count)}

    def _merge(self, first: NDArray[Any], second: NDArray[Any]) -> NDArray[Any]:
        return extended(first, second[: self.room - len(first)])
