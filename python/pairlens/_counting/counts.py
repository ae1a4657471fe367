"""The result of counting, and the two curves that follow from it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.intervals import share_interval
from .._base.types import Floats
from .._views.blocks import Block, Verdict
from .._views.result import Result
from .._views.words import counted, labeled_in_classes
from .job import Counts
from .view import RadiusCurves, labeled_pairs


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

    def _intervals(self, confidence: float) -> tuple[Floats, Floats]:
        """Of congregation and of alignment, each (2, R)."""
        _, same, different = self._around_points("an interval")
        # Pairs too rare to be seen are nearly independent, so none found is strong evidence.
        rows = np.where(self.total == 0, np.inf, self.n)
        labeled_rows = np.count_nonzero(np.logical_or(same, different), axis=0)
        labeled = self.same + self.different
        return (
            share_interval(self.congregation, self.congregation_se, self.n_pairs, rows, confidence),
            share_interval(self.alignment, self.alignment_se, labeled, labeled_rows, confidence),
        )

    def _around_points(self, wanted: str) -> tuple[Counts, Counts, Counts]:
        if self.n_against is not None:
            raise ValueError(f"{wanted} is defined within one set; count without against=")
        if self.point_total is None or self.point_same is None or self.point_different is None:
            raise ValueError(f"{wanted} needs the counts around each row; pass per_point=True")
        return self.point_total, self.point_same, self.point_different

    def _view(self) -> Iterator[Block]:
        against = "" if self.n_against is None else f" against {self.n_against:,}"
        facts = [counted(self.n, "row") + against, f"{self.metric} distance"]
        if self.n_labeled:
            facts.append(labeled_in_classes(self.n_labeled, len(self.classes)))
        in_all, bands = labeled_pairs(self.class_sizes), None
        if self.n_against is not None:  # the labelled pairs are known if a radius holds them all
            is_whole = self.total.max(initial=0) == self.n_pairs > 0
            in_all = (int(self.same.max()), int(self.different.max())) if is_whole else (0, 0)
        elif self.point_total is not None and self.n > 2:
            bands = self._intervals(0.95)
        alignment = self.alignment if self.n_labeled else None
        counts = self.total, self.same, self.different
        curves = RadiusCurves(
            self.radii, self.metric, self.congregation, alignment, bands, 0.95, counts, in_all
        )
        yield Verdict("Pair counts", f"Exact counts of all {counted(self.n_pairs, 'pair')}.", facts)
        yield from curves.charts()
        yield curves.table()

    def __repr__(self) -> str:
        against = "" if self.n_against is None else f" against {self.n_against:,}"
        extras = ", per point" * (self.point_total is not None)
        extras += ", by class" * (self.by_class is not None)
        return (
            f"PairCounts({self.n:,} rows{against}, {len(self.classes):,} classes, "
            f"{len(self.radii):,} {self.metric} radii{extras})"
        )
