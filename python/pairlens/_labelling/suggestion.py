"""What `suggest` returns."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.text import plain
from .._views.blocks import Block, Cell, Chart, Heading, Note, Table, Verdict, Words
from .._views.captions import Captioned
from .._views.drawing import BLUE, SKY, Axes, inches_for, name_lines, percent_tick
from .._views.words import counted, labeled_in_classes, percent
from .weights_view import weights_table

# A batch that moves fewer of the predictions and covers less than this has stopped paying.
_SETTLED, _LITTLE_GAIN = 0.02, 0.05
_LISTED = 1000


@dataclass(frozen=True, eq=False, repr=False)
class Suggestion(Captioned):
    """The rows to label next, and how far the labels so far reach.

    Attributes
    ----------
    rows : int64 ndarray
        Unlabelled rows, best first.
    reasons : tuple of str
        Why each was picked.
    likeliest : tuple of tuples of int
        For each, the model's best guesses, as indices into `classes`. An audit has none.
    is_audit : bool
        The rows were drawn at random, and the coverage is NaN.
    coverage, coverage_after : float
        The share of the pool that lies near a labelled row, now and once `rows` have labels. Near
        is as far as pairs of rows agree on their predicted class.
    last_gain : float or None
        The coverage that the last batch added. None if it has no label.
    last_changed : float or None
        The share of the predicted labels that it changed. None without two classes before it.
    last_size : int
        Its labelled rows.
    last_is_known : bool
        False if labelled rows taken at random stood in for it.
    weights : dict of str to float
        Each encoder's share in the distances, largest first.
    n, n_labeled : int
        The rows given, and those with a label.
    classes : ndarray
    metric : str
    notes : tuple of str
    """

    rows: NDArray[np.int64]
    reasons: tuple[str, ...]
    coverage: float
    coverage_after: float
    last_gain: float | None
    last_changed: float | None
    last_size: int
    last_is_known: bool
    weights: dict[str, float]
    n: int
    n_labeled: int
    classes: NDArray[Any]
    metric: str
    notes: tuple[str, ...] = ()
    likeliest: tuple[tuple[int, ...], ...] = ()
    is_audit: bool = False

    @property
    def verdict(self) -> str:
        """What labelling these rows would gain, and whether the last batch still paid."""
        if not len(self.rows):
            return "No row is left to label."
        if self.is_audit:
            return (
                f"Label all {counted(len(self.rows), 'row')} without looking at a prediction, and "
                "give them to predict as its audit. They test the model, and must not train it."
            )
        # Until two classes are known, near is as narrow as it can be.
        is_floor = len(self.classes) < 2 and self.coverage_after < 1
        words = (
            f"Label {'these' if len(self.rows) > 1 else 'this'} {counted(len(self.rows), 'row')}: "
            f"the share of the pool near a label goes from {percent(self.coverage)} to "
            f"{percent(self.coverage_after)}{' or more' * is_floor}."
        )
        if self.last_gain is None:
            return words
        batch = f"The last {counted(self.last_size, 'label')}"
        if not self.last_is_known and self.last_size < self.n_labeled:
            batch = f"A random {self.last_size:,} of your labels"
        words += f" {batch} covered {percent(self.last_gain)} of the pool"
        if self.last_changed is None:
            return f"{words}."
        words += f" and changed {percent(self.last_changed)} of the predictions"
        gain = max(self.last_gain, self.coverage_after - self.coverage)
        if self.last_changed < _SETTLED and gain < _LITTLE_GAIN:
            return f"{words}, so more may add little: it may be time for an audit."
        return f"{words}."

    def _view(self) -> Iterator[Block]:
        facts = [
            *[counted(len(self.weights), "encoder")] * (not self.is_audit),
            counted(self.n, "row"),
            labeled_in_classes(self.n_labeled, len(self.classes)),
            f"{self.metric} distance",
        ]
        yield Verdict("Suggestion", self.verdict, facts)
        yield from map(Note, self.notes)
        yield Table(
            "Rows to label",
            f"{'In random order' if self.is_audit else 'Best first'}. Rows count from 0.",
            [*self._caption_headings(), *["Why"] * (not self.is_audit)],
            range(min(len(self.rows), _LISTED)),
            self._cells,
            first=range(10 if self.is_audit else 20),
            wide=True,
        )
        if self.is_audit:
            return
        reading = "The share of the rows that lie near a labelled one."
        yield Chart("Coverage", reading, self._draw_coverage, inches_for(3))
        if len(self.weights) > 1:
            yield Heading("Behind the choice")
            yield weights_table(self.weights)

    def _listed_rows(self) -> list[int]:
        return self.rows[:_LISTED].tolist()

    def _cells(self, line: int) -> list[Cell]:
        why = [] if self.is_audit else [Words(self.reasons[line])]
        return [*self._caption(int(self.rows[line])), *why]

    def _draw_coverage(self, axes: Axes) -> None:
        shares = {"now": self.coverage, "with these rows": self.coverage_after}
        if self.last_gain is not None and self.last_is_known:
            shares = {"before the last batch": self.coverage - self.last_gain, **shares}
        colors = [BLUE] * (len(shares) - 1) + [SKY]
        axes.barh(name_lines(axes, shares), list(shares.values()), 0.6, color=colors)
        axes.set_xlim(0, 1)
        axes.xaxis.set_major_formatter(percent_tick)

    def __repr__(self) -> str:
        rows = f"rows: {np.array2string(self.rows, separator=', ')}"
        return "\n".join([*map(plain, [self.verdict, *self.notes]), rows])
