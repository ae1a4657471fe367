"""The result of counting, and the two curves that follow from it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.types import Floats
from .._results import Result
from .job import Counts


def ratio(numerator: Any, denominator: Any) -> Floats:
    """NaN where the denominator is 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.true_divide(numerator, denominator, dtype=np.float64)


@dataclass(frozen=True, eq=False, repr=False)
class PairCounts(Result):
    """How many pairs of rows lie within each radius.

    Attributes
    ----------
    radii : float64 (R,)
        In the order given.
    total, same, different : int64 (R,)
        Pairs at distance <= radius: all of them, those with equal labels, and those with two
        different labels. A pair with an unlabelled row is in `total` alone.
    n : int
        Rows of X.
    classes, class_sizes : (C,)
        The distinct labels, and how many rows of X have each.
    codes : int32 (n,)
        Each row's index into `classes`, or -1 for no label.
    metric : str
    n_against : int or None
        Rows of the second set; None for counts within one set.
    point_total, point_same, point_different : int64 (n, R) or None
        The same counts around each row of X, with ``per_point=True``.
    by_class : int64 (C, C, R) or None
        Pairs with one row in each of two classes, with ``by_class=True``.
    """

    radii: Floats
    total: Counts
    same: Counts
    different: Counts
    n: int
    classes: NDArray[Any]
    class_sizes: Counts
    codes: NDArray[np.int32]
    metric: str = "euclidean"
    n_against: int | None = None
    point_total: Counts | None = None
    point_same: Counts | None = None
    point_different: Counts | None = None
    by_class: Counts | None = None

    @property
    def n_pairs(self) -> int:
        """The number of pairs at any distance."""
        return self.n * (self.n - 1) // 2 if self.n_against is None else self.n * self.n_against

    @property
    def n_labeled(self) -> int:
        """The number of rows of X that have a label."""
        return int(self.class_sizes.sum())

    @property
    def congregation(self) -> Floats:
        """The share of all pairs that lie within each radius."""
        return ratio(self.total, self.n_pairs)

    @property
    def alignment(self) -> Floats:
        """The share of labelled pairs within each radius that share a label; NaN without any."""
        return ratio(self.same, self.same + self.different)

    @property
    def congregation_se(self) -> Floats:
        """The jackknife standard error of `congregation`. Needs ``per_point=True``."""
        total, _, _ = self._around_points("congregation_se")
        n = self.n
        if n < 3:
            return np.full(len(self.radii), np.nan)
        return 2 * total.std(axis=0) / ((n - 2) * np.sqrt(n - 1))

    @property
    def alignment_se(self) -> Floats:
        """The jackknife standard error of `alignment`. Needs ``per_point=True``.

        NaN where leaving out one row would leave no labelled pair within the radius.
        """
        _, same, different = self._around_points("alignment_se")
        m = self.n_labeled
        if m < 3:
            return np.full(len(self.radii), np.nan)
        if m < self.n:
            same, different = same[self.codes >= 0], different[self.codes >= 0]
        same_left = self.same - same
        left_out = ratio(same_left, same_left + self.different - different)
        return left_out.std(axis=0) * np.sqrt(m - 1)

    def _around_points(self, wanted: str) -> tuple[Counts, Counts, Counts]:
        if self.n_against is not None:
            raise ValueError(f"{wanted} is defined within one set; count without against=")
        if self.point_total is None or self.point_same is None or self.point_different is None:
            raise ValueError(f"{wanted} needs the counts around each row; pass per_point=True")
        return self.point_total, self.point_same, self.point_different

    def __repr__(self) -> str:
        against = "" if self.n_against is None else f" against {self.n_against:,}"
        extras = ", per point" * (self.point_total is not None)
        extras += ", by class" * (self.by_class is not None)
        return (
            f"PairCounts({self.n:,} rows{against}, {len(self.classes):,} classes, "
            f"{len(self.radii):,} {self.metric} radii{extras})"
        )
