"""What `profile` returns."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.types import Floats, Integers
from .._counting import RadiusCurves, labeled_pairs
from .._stats.sampling import notes_on_rows
from .._views.blocks import Block, Heading, Note, Verdict
from .._views.result import Result
from .._views.words import counted, labeled_in_classes, shortened
from . import accuracy_view, bounds_view, rows_view, view
from .parts import (
    Accuracy,
    ClassTable,
    Duplicates,
    Headline,
    LowerBounds,
    Outliers,
    ShotCurve,
    Suspects,
    Swaps,
)


@dataclass(frozen=True, eq=False, repr=False)
class Profile(Result):
    """What the pairs say about one representation; see `pairlens.profile`.

    Attributes
    ----------
    accuracy : Accuracy or None
        A linear classifier's, with its learning curve. None unless two classes have two rows each.
    n, width, n_labeled, metric, confidence
        The rows, columns and labelled rows of the input, and the settings.
    radii, total, same, different, alignment, congregation : ndarray, shape (R,)
        As in `PairCounts`. Without labels `same` and `different` are 0, and `alignment` is NaN.
    alignment_interval, congregation_interval : ndarray, shape (2, R)
        The lower and upper ends, at each radius alone.
    duplicates : Duplicates
    class_table : ClassTable or None
        None without labels.
    headline : Headline or None
        A measure of raw distances. None unless there are two classes, and one has two rows.
    lower_bounds : LowerBounds or None
        None unless there are two classes.
    shot_curves : tuple of ShotCurve
        At up to three radii, smallest first. Empty if `headline` is None.
    suspicion : ndarray, shape (n,), or None
        The estimated chance that each row's label is wrong.
        NaN for a row without a label, or alone in its class. None if `headline` is None.
    suspects : Suspects or None
        The rows whose suspicion is above 1/2.
    ids : ndarray, shape (n,), or None
        The id of each row, if they were given. The lists of rows have `ids` and `texts` too.
    swaps : Swaps or None
        The pairs of classes whose labels are often swapped. None if `accuracy` is.
    outliers : Outliers or None
        The labelled rows that belong to no class. None if `accuracy` is.
    n_distinct : int or None
        The rows that are left when copies count once, as they do in all but the curves.
    encoder : str or None
        The representation's name, if it was given.
    obstacle : str or None
        Why the labels cannot be taken for classes, if they cannot.
    seems_picked : bool
        The labels look picked for being hard, as by `suggest`, so `accuracy` is None.
    standardized : bool
        Whether the classifier saw standardised columns. Curves and bounds are of the raw ones.
    """

    n: int
    width: int
    n_labeled: int
    metric: str
    confidence: float
    radii: Floats
    total: Integers
    same: Integers
    different: Integers
    alignment: Floats
    alignment_interval: Floats
    congregation: Floats
    congregation_interval: Floats
    duplicates: Duplicates
    class_table: ClassTable | None = None
    headline: Headline | None = None
    lower_bounds: LowerBounds | None = None
    shot_curves: tuple[ShotCurve, ...] = ()
    suspicion: Floats | None = None
    suspects: Suspects | None = None
    ids: NDArray[Any] | None = None
    accuracy: Accuracy | None = None
    swaps: Swaps | None = None
    outliers: Outliers | None = None
    n_distinct: int | None = None
    encoder: str | None = None
    obstacle: str | None = None
    standardized: bool = False
    seems_picked: bool = False

    @property
    def verdict(self) -> str:
        """The accuracy and the alignment score in plain words, or why there are none."""
        if self.class_table is None:
            return "There are no labels, so only congregation and duplicates were measured."
        if len(self.class_table.labels) == 1:
            return "Every labelled row has the same label, so there are no classes to tell apart."
        if self.obstacle:
            return self.obstacle
        if self.headline is None and self.class_table.sizes.max() > 1:
            return "Copies apart, there are too few labelled rows to judge."
        if self.headline is None:
            return (
                "No two rows share a label, so alignment says nothing. Are these ids, not labels?"
            )
        if self.seems_picked:
            return (
                "The labels seem picked for being hard, as by suggest, so they cannot say how well "
                "the pool's classes separate. For an accuracy, label rows drawn at random: "
                "pairlens suggest --random."
            )
        headline = self.headline
        # Adding 0 turns -0.0 into 0.0.
        score, low, high = (round(value, 2) + 0 for value in (headline.score, *headline.interval))
        raw = (
            f"By raw distances, {_judgement(headline)}: the alignment score is {score:.2f} "
            f"({low:.2f} to {high:.2f}), where 0 is random and 1 is perfect."
        )
        raw = "Columns were standardised for it. " * self.standardized + raw
        return f"{accuracy_view.in_words(self.accuracy)} {raw}" if self.accuracy else raw

    def rows_to_check(self) -> dict[str, list[Any]]:
        """The suspects, outliers and duplicates as columns, with one line for each row.

        It is what ``--out`` writes, and `pandas.DataFrame` takes it.
        """
        lists = self.suspects, self.outliers, self.duplicates
        return rows_view.as_columns(*lists, self.class_table, self.ids)

    def _view(self) -> Iterator[Block]:
        classes, headline, accuracy = self.class_table, self.headline, self.accuracy
        facts = [f"{counted(self.n, 'row')} of width {self.width:,}", f"{self.metric} distance"]
        if self.encoder is not None:
            facts.insert(0, f"Encoder {shortened(self.encoder, 80)}")
        if classes:
            facts.append(labeled_in_classes(self.n_labeled, len(classes.labels)))
        yield Verdict("Profile", self.verdict, facts)
        yield from self._notes()
        if headline and self.suspects:
            yield view.key_figures(
                accuracy, headline, self.suspects, self.outliers, self.duplicates
            )
        curves = RadiusCurves(
            self.radii,
            self.metric,
            self.congregation,
            self.alignment if classes else None,
            (self.congregation_interval, self.alignment_interval),
            self.confidence,
            (self.total, self.same, self.different),
            labeled_pairs(classes.sizes) if classes else (0, 0),
            headline.radius if headline else None,
        )
        charts = [*([accuracy_view.curve_chart(accuracy)] if accuracy else []), *curves.charts()]
        yield from charts[:2]
        if classes and headline:
            yield Heading("Classes")
            if accuracy:
                yield accuracy_view.curve_table(accuracy, self.confidence)
            yield from view.class_blocks(classes, accuracy, headline.radius)
        yield Heading("Rows to check")
        if classes and self.swaps and len(self.swaps.classes):
            yield rows_view.swaps_table(self.swaps, classes)
        if classes and self.suspects:
            yield rows_view.suspects_table(self.suspects, classes, accuracy, self.ids)
        if self.outliers:
            yield rows_view.outliers_table(self.outliers, self.ids)
        yield rows_view.duplicates_table(self.duplicates, classes is not None, self.ids)
        yield Heading("Pairs and bounds")
        yield from charts[2:]
        yield curves.table()
        if self.lower_bounds and len(self.lower_bounds.lipschitz):
            yield from bounds_view.lower_bounds(self.lower_bounds, self.confidence)
        if self.shot_curves:
            yield from bounds_view.shots(self.shot_curves)

    def _notes(self) -> Iterator[Note]:
        if self.class_table is None:
            yield Note("Give --labels, or y in Python, to see how well the classes separate.")
        n_copies = self.n - (self.n_distinct or self.n)
        yield from map(Note, notes_on_rows(n_copies, [self.encoder or "X"] * self.standardized))
        if not n_copies and self.accuracy and self.duplicates.n_groups:
            yield Note(
                "Equal rows look like discrete values, or like whole classes, so each one counts. "
                "If they are copies, the accuracy is too high: keep one of each."
            )
        if self.accuracy and (alone := np.isnan(self.accuracy.per_class).sum()):
            yield Note(f"The accuracy leaves out {counted(alone, 'class')} with one distinct row.")
        if self.accuracy and self.swaps and len(self.swaps.classes):
            yield Note(
                f"Labels look swapped in {counted(len(self.swaps.classes), 'pair')} of classes. "
                "Accuracy is against the labels as given, and would rise if they were put right."
            )

    def __repr__(self) -> str:
        return f"<Profile of {self.n:,} rows of width {self.width:,}. {self.verdict}>"


def _judgement(headline: Headline) -> str:
    low, high = headline.interval
    if high - low > 0.5:
        return "there are too few rows a class to judge"
    if low <= 0:
        return "there is no sign that near rows share labels"
    if headline.score < 0.25:
        return "the classes are mostly mixed"
    if headline.score < 0.6:
        return "the classes are partly separated"
    if headline.score < 0.9:
        return "the classes are well separated"
    return "the classes are cleanly separated"
