"""Pairs within each radius: in all, around each row, and for each two classes."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from ... import _core
from ..._base.points import require_countable
from ..._base.types import Floats
from ..job import Arrays, Counts, Job, Output, Reduction, Report
from ..native import call_core, float_bytes
from .nearest import Nearest


@dataclass
class Histogram(Reduction):
    name = "count"
    tally: ClassVar[_core.Tally] = _core.Tally.automatic

    radii: Floats  # never decreasing
    n_classes: int
    per_point: bool = False
    by_class: bool = False

    def outputs(self, n_rows: int) -> dict[str, Output]:
        """An axis of 3 is total, same, different."""
        n_radii = len(self.radii)
        outputs = {"counts": Output(np.int64, (3, n_radii))}
        if self.per_point:
            outputs["points"] = Output(np.int64, (3, n_rows, n_radii), row_axis=1)
        if self.by_class:
            shape = self.n_classes, self.n_classes, n_radii
            outputs["by_class"] = Output(np.int64, shape, mirror=_make_symmetric)
        return outputs

    def settings(self) -> dict[str, tuple[Any, str]]:
        flags = [self.per_point, self.by_class], "another choice of per_point and by_class"
        return {"radii": (self.radii, "other radii"), "outputs": flags}

    def scratch(self, width: int) -> tuple[int, int]:
        copied = len(self.radii) if len(self.radii) > _core.MOST_RADII else 0
        a_row = 24 * (1 + copied) * self.per_point + float_bytes(len(self.radii), width)
        return a_row, 256 * len(self.radii)

    def around_rows(self) -> Reduction:
        return replace(self, by_class=False)

    def run(self, job: Job, threads: int | None = None, report: Report | None = None) -> Arrays:
        if 0 < len(self.radii) <= _core.MOST_RADII:
            return self.run_once(job, threads, report)[0]
        for rows in job.sets:  # with no radii the core never sees them
            require_countable(rows.matrix, job.metric, rows.name, rows.first_row)
        found, starts = self.empty(job.n_rows), range(0, len(self.radii), _core.MOST_RADII)
        for done, start in enumerate(starts):
            chosen = slice(start, start + _core.MOST_RADII)
            share = job.pass_of(report, done, len(starts))
            part = replace(self, radii=self.radii[chosen]).run(job, threads, share)
            for name, counts in part.items():
                found[name][..., chosen] = counts
        return found

    def run_once(
        self,
        job: Job,
        threads: int | None = None,
        report: Report | None = None,
        nearest: Nearest | None = None,
    ) -> tuple[Arrays, _core.Effort]:
        """One pass over the pairs, for 1 to `_core.MOST_RADII` radii. It can search as it goes."""
        found = self.empty(0) | (nearest.fields(job.n_rows) if nearest else {})
        if self.per_point:  # row by row, with a column for pairs beyond the last radius
            found["points"] = np.zeros((job.n_rows, 3, len(self.radii) + 1), np.int64)
        search = nearest.request if nearest else None
        arguments = found, self.radii, self.n_classes, self.plan, self.tally, search
        effort = call_core(_core.count, job, threads, report, *arguments)
        if self.per_point:
            found["points"] = found["points"].transpose(1, 0, 2)[..., :-1]
        return found, effort


def _make_symmetric(by_class: Counts) -> None:
    for a in range(len(by_class)):  # a row at a time, since the whole may be large
        by_class[a, a + 1 :] += by_class[a + 1 :, a]
        by_class[a + 1 :, a] = by_class[a, a + 1 :]
