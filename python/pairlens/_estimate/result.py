"""What sampling gives: shares with intervals, and never a count."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .._base.types import Floats
from .._counting import RadiusCurves
from .._views.blocks import Block, Verdict
from .._views.result import Result
from .._views.words import counted

# Below this congregation few sampled pairs are near enough to tell of alignment.
LEAST_CONGREGATION = 0.01


@dataclass(frozen=True, eq=False, repr=False)
class PairEstimate(Result):
    """Estimates of the curves that `count_pairs` would give for all the rows.

    Attributes
    ----------
    radii : float64 (R,)
    congregation, alignment : float64 (R,)
        Alignment is NaN where no labelled pair of the sample lay within the radius.
    congregation_interval, alignment_interval : float64 (2, R)
        Lower and upper limits, for each radius by itself.
    margin : float
        The farthest that a limit lies from its estimate, over congregation at every radius and
        alignment wherever congregation may be above 1%. This is what `tolerance` bounds.
    confidence : float
    n : int
        Rows of X.
    n_sampled : int
        Rows read for the estimate; one that was drawn twice counts twice.
    metric : str
    """

    radii: Floats
    congregation: Floats
    congregation_interval: Floats
    alignment: Floats
    alignment_interval: Floats
    margin: float
    confidence: float
    n: int
    n_sampled: int
    metric: str

    @property
    def verdict(self) -> str:
        if not self.margin:
            return f"All {self.n:,} rows were read, as a sample would have saved no time."
        labeled = not np.isnan(self.alignment).all()
        alignment = f", and so is alignment where congregation is above {LEAST_CONGREGATION:.0%}"
        return (
            f"Estimated from {self.n_sampled:,} draws of {self.n:,} rows. With "
            f"{100 * self.confidence:g}% confidence at each radius, congregation is within "
            f"±{self.margin:.2g}{alignment * labeled}."
        )

    def _view(self) -> Iterator[Block]:
        alignment = None if np.isnan(self.alignment).all() else self.alignment
        bands = self.congregation_interval, self.alignment_interval
        curves = RadiusCurves(
            self.radii, self.metric, self.congregation, alignment, bands, self.confidence
        )
        yield Verdict("Estimate", self.verdict, [counted(self.n, "row"), f"{self.metric} distance"])
        yield from curves.charts()
        yield curves.table()

    def __repr__(self) -> str:
        return (
            f"PairEstimate({self.n_sampled:,} draws of {self.n:,} rows, "
            f"{len(self.radii):,} {self.metric} radii, ±{self.margin:.2g})"
        )
