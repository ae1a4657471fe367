"""What `profile` returns."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from .._base.types import Floats, Integers
from .._counting import RadiusCurves, labeled_pairs
from .._views.blocks import Block, Heading, Note, Verdict
from .._views.result import Result
from .._views.words import counted, labeled_in_classes
from . import bounds_view, view
from .parts import ClassTable, Duplicates, Headline, LowerBounds, ShotCurve, Suspects


@dataclass(frozen=True, eq=False, repr=False)
class Profile(Result):
    """What the pairs say about one representation; see `pairlens.profile`.

    Attributes
    ----------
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
        None unless there are two classes, and one of them has two rows.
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
        The id of each row, where the command line read them from a file.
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

    @property
    def verdict(self) -> str:
        """The headline in plain words, or why there is none."""
        if self.class_table is None:
            return "There are no labels, so only congregation and duplicates were measured."
        if len(self.class_table.labels) == 1:
            return "Every labelled row has the same label, so there are no classes to tell apart."
        if self.headline is None:
            return (
                "No two rows share a label, so alignment says nothing. Are these ids, not labels?"
            )
        headline = self.headline
        # Adding 0 turns -0.0 into 0.0.
        score, low, high = (round(value, 2) + 0 for value in (headline.score, *headline.interval))
        return (
            f"{_judgement(headline)}: {100 * headline.alignment:.3g}% of the nearest pairs share "
            f"a label, against {100 * headline.chance:.3g}% by chance. The alignment score is "
            f"{score:.2f} ({low:.2f} to {high:.2f}), where 0 is random and 1 is perfect."
        )

    def _view(self) -> Iterator[Block]:
        classes, headline = self.class_table, self.headline
        facts = [f"{counted(self.n, 'row')} of width {self.width:,}", f"{self.metric} distance"]
        if classes:
            facts.append(labeled_in_classes(self.n_labeled, len(classes.labels)))
        yield Verdict("Profile", self.verdict, facts)
        if classes is None:
            yield Note("Give --labels, or y in Python, to see how well the classes separate.")
        if headline and self.suspects:
            yield view.key_figures(headline, self.suspects, self.duplicates, self.confidence)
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
        charts = list(curves.charts())
        yield from charts[:2]
        yield Heading("Pairs and bounds")
        yield from charts[2:]
        yield curves.table()
        if self.lower_bounds and len(self.lower_bounds.lipschitz):
            yield from bounds_view.lower_bounds(self.lower_bounds, self.confidence)
        if self.shot_curves:
            yield from bounds_view.shots(self.shot_curves)
        if classes and headline:
            yield Heading("Classes")
            yield from view.class_blocks(classes, headline.radius)
        yield Heading("Rows to check")
        if classes and self.suspects:
            yield view.suspects_table(self.suspects, classes, self.ids)
        yield view.duplicates_table(self.duplicates, classes is not None, self.ids)

    def __repr__(self) -> str:
        return f"<Profile of {self.n:,} rows of width {self.width:,}. {self.verdict}>"


def _judgement(headline: Headline) -> str:
    low, high = headline.interval
    if high - low > 0.5:
        return "There are too few labelled rows to judge"
    if low <= 0:
        return "No sign that near rows share labels"
    if headline.score < 0.25:
        return "The classes are mostly mixed"
    if headline.score < 0.6:
        return "The classes are partly separated"
    if headline.score < 0.9:
        return "The classes are well separated"
    return "The classes are cleanly separated"
