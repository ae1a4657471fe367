"""The result of `verification`, and its view."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from .._base.types import Floats, Integers
from .._views.blocks import Block, Cell, Chart, KeyFigures, Note, Table, Verdict, Words
from .._views.drawing import BLUE, GREEN, INK, MUTED, ORANGE, SKY, Axes, legend_below, percent_tick
from .._views.result import Result
from .._views.words import counted, fixed, number, percent, share_of_pairs, shortened

# The "rule of 30" of biometric testing (Doddington): fewer errors give only a rough rate.
ERRORS_TO_TRUST = 30
_COLORS = BLUE, ORANGE, GREEN, SKY, INK, MUTED


@dataclass(frozen=True, eq=False, repr=False)
class Verification(Result):
    """How well a threshold on the distance tells same-label pairs from different-label ones.

    Attributes
    ----------
    tar, threshold : dict by false accept rate
        The highest true accept rate at that rate or less, and the largest same-label distance
        accepted there; NaN if there is none.
    eer, eer_threshold : float
        Where the two error rates cross, and the threshold at which the larger is least.
    min_dcf, min_dcf_threshold : float
        The least detection cost, and its threshold: NaN where accepting nothing is best.
    tar_interval : dict of (low, high)
        NaN for a rate in `unresolved`.
    eer_interval, min_dcf_interval : (low, high)
    radii, same, different : (R,)
        Exact points of the curve: increasing thresholds, and the pairs that each accepts.
    n, n_against, n_classes : int
    prior, confidence : float
    resample : {"classes", "rows"}
        What the intervals take as drawn at random.
    metric : str
    """

    _derived = ("n_same", "n_different", "unresolved")

    tar: dict[float, float]
    threshold: dict[float, float]
    eer: float
    min_dcf: float
    tar_interval: dict[float, tuple[float, float]]
    eer_interval: tuple[float, float]
    min_dcf_interval: tuple[float, float]
    eer_threshold: float
    min_dcf_threshold: float
    radii: Floats
    same: Integers
    different: Integers
    n: int
    n_against: int | None
    n_classes: int
    prior: float
    confidence: float
    resample: str
    metric: str

    @property
    def n_same(self) -> int:
        """The same-label pairs, without those that `groups` dropped."""
        return int(self.same[-1])

    @property
    def n_different(self) -> int:
        return int(self.different[-1])

    @property
    def unresolved(self) -> list[float]:
        """The rates that allow not one false accept, so that the data cannot resolve them."""
        return [rate for rate, (low, _) in self.tar_interval.items() if math.isnan(low)]

    @property
    def verdict(self) -> str:
        text = f"The equal error rate is {share_of_pairs(self.eer, self.eer_interval)}."
        if self.eer_interval[1] >= 0.5:
            return f"{text} These pairs do not show that distance tells labels apart."
        sound = [
            rate for rate in self.tar if rate * self.n_different >= ERRORS_TO_TRUST and rate < 1
        ]
        if not sound:
            return (
                f"{text} It is reached by accepting pairs within {number(self.eer_threshold, 4)}."
            )
        rate = min([rate for rate in sound if self.tar[rate]] or [max(sound)])
        if not self.tar[rate]:
            return f"{text} A false accept rate of {rate_name(rate)} accepts no same-label pair."
        return (
            f"{text} For a false accept rate of {rate_name(rate)}, accept pairs within "
            f"{number(self.threshold[rate], 4)}: that takes in "
            f"{share_of_pairs(self.tar[rate], self.tar_interval[rate])} of the same-label pairs."
        )

    def _facts(self) -> list[str]:
        against = "" if self.n_against is None else f" against {self.n_against:,}"
        return [
            counted(self.n, "row") + against,
            counted(self.n_classes, "class"),
            f"{self.metric} distance",
        ]

    def _notes(self) -> Iterator[Note]:
        if self.unresolved:
            yield Note(
                f"{counted(self.n_different, 'different-label pair')} cannot resolve a false "
                f"accept rate of {', '.join(map(rate_name, self.unresolved))}. The figure shown is "
                "that with no false accept here, and new pairs may give a far lower one."
            )
        drawn = (
            "new classes like these" if self.resample == "classes" else "new rows of these classes"
        )
        yield Note(
            f"The figures are exact for these pairs. The {100 * self.confidence:g}% "
            f"intervals are for {drawn}."
        )

    def _view(self) -> Iterator[Block]:
        yield Verdict("Verification", self.verdict, self._facts())
        yield from self._notes()
        eer, cost = self.eer_interval, self.min_dcf_interval
        yield KeyFigures(
            [
                (
                    "Equal error rate",
                    share_of_pairs(self.eer),
                    " to ".join(map(share_of_pairs, eer)),
                ),
                (
                    "minDCF",
                    fixed(self.min_dcf, 3),
                    f"{fixed(cost[0], 3)} to {fixed(cost[1], 3)}, at a prior of {self.prior:g}",
                ),
                (
                    "Same-label pairs",
                    f"{self.n_same:,}",
                    f"and {self.n_different:,} with two labels",
                ),
            ]
        )
        yield det_chart({"": self})
        if self.tar:
            yield Table(
                "True accepts at each false accept rate",
                "Accept a pair if its distance is at most the threshold.",
                ["False accept rate", "True accept rate", "Interval", "Threshold"],
                list(self.tar),
                self._cells,
            )

    def _cells(self, rate: float) -> list[Cell]:
        tar, (low, high) = self.tar[rate], self.tar_interval[rate]
        unresolved = math.isnan(low)
        return [
            rate_name(rate),
            percent(tar, 2),
            Words("too few pairs", True)
            if unresolved
            else f"{percent(low, 1)} to {percent(high, 1)}",
            number(self.threshold[rate], 6),
        ]

    def __repr__(self) -> str:
        return (
            f"Verification({self.n_same:,} same and {self.n_different:,} different pairs, "
            f"EER {share_of_pairs(self.eer)}, minDCF {self.min_dcf:.3f})"
        )


def rate_name(rate: float) -> str:
    return (
        f"{rate:g}"
        if rate >= 1e-3 or not rate
        else np.format_float_scientific(rate, 3, trim="-", exp_digits=1)
    )


def det_chart(results: Mapping[str, Verification]) -> Chart:
    reading = (
        "Lower and further left is better. The left edge is one false accept among all the pairs. "
        "A dot marks the equal error rate."
    )
    return Chart("Detection error trade-off", reading, partial(_draw_det, results))


def _draw_det(results: Mapping[str, Verification], axes: Axes) -> None:
    floor = 0.1
    for place, (name, result) in enumerate(results.items()):
        far = np.maximum(result.different, 1) / result.n_different
        misses = np.maximum(result.n_same - result.same, 0.3) / result.n_same
        # From the best point with at most one false accept.
        shown = slice(max(result.different.searchsorted(1, "right") - 1, 0), None)
        color, style = _COLORS[place % len(_COLORS)], ("-", "--", ":")[place // len(_COLORS) % 3]
        axes.plot(
            far[shown],
            misses[shown],
            style,
            color=color,
            label=f" {shortened(name, 16)}".replace("$", r"\$"),
        )
        axes.plot(result.eer, result.eer, "o", color=color)
        floor = min(floor, max(result.eer / 30, 0.5 / result.n_same))
    left = min(1 / max(result.n_different for result in results.values()), 0.1)
    axes.set(xscale="log", yscale="log", xlim=(left, 1), ylim=(floor, 1.2))
    axes.set(xlabel="False accept rate", ylabel="False reject rate")
    axes.yaxis.set_major_formatter(percent_tick)
    if len(results) > 1:
        legend_below(axes)
