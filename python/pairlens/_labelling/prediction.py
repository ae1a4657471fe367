"""What `predict` returns."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.text import plain
from .._base.types import Floats, Integers, Mask
from .._views.blocks import Block, Cell, Chart, Heading, Name, Note, Table, Verdict
from .._views.captions import Captioned
from .._views.drawing import BLUE, ORANGE, Axes, percent_tick, share_axis
from .._views.words import counted, labeled_in_classes, percent
from .guarantee import AUDIT_ROWS
from .weights_view import weights_table

_LISTED = 30  # rows in a table
_ODD_SHARE = 0.02  # of the rows of labelled classes, about this many look like none


@dataclass(frozen=True, eq=False)
class AuditFindings:
    rows: Integers
    answered: Mask  # These two are for each of `rows`.
    wrong: Mask  # The model's label is not the answer, or there is no answer.
    n_added: int  # The last rows of the pool, which came after the draw.
    fewest: int | None  # The smallest audit that could prove the precision.
    safe_with_larger_audit: int  # Forecasts, for as many more answers as the audit has.
    safe_with_more_labels: int


@dataclass(frozen=True, eq=False, repr=False)
class Prediction(Captioned):
    """A label for every row, and how far to trust it.

    Attributes
    ----------
    labels : (n,) ndarray
        The given label or the audit's answer, or else the likeliest of `classes`.
    probabilities : float64 (n, classes)
        The model's own estimates, which an audit does not change. A given label has 1.
    classes : ndarray
    given : bool (n,)
        The rows that came with a label.
    safe : bool (n,)
        Rows to accept unread: at the level `confidence`, at least a share `precision` of them are
        right. None are without an audit.
    fits_no_class : bool (n,)
        Rows unlike the labelled ones, as are one or two in a hundred of any class. They have a
        label too, and are never safe.
    accuracy : float or None
        The share of the model's labels that are right, by the audit. Without one it is estimated
        only from labels that seem drawn at random, few of which are alone in their class.
    interval : (float, float) or None
        Around `accuracy`, at the level `confidence`.
    audit : AuditFindings or None
        Its `rows`, and for each whether it was `answered`, and whether the model was `wrong`.
    n_to_audit : int or None
        Without an audit, a size for one. None if the model seems too weak for any to free a row.
    weights : dict of str to float
        Each encoder's share in the distances, largest first. One matrix is named "X".
    precision, confidence, metric
        As given to `predict`.
    notes : tuple of str
    """

    labels: NDArray[Any]
    probabilities: Floats
    classes: NDArray[Any]
    given: Mask
    safe: Mask
    fits_no_class: Mask
    accuracy: float | None
    interval: tuple[float, float] | None
    weights: dict[str, float]
    precision: float
    confidence: float
    metric: str
    notes: tuple[str, ...] = ()
    audit: AuditFindings | None = None
    n_to_audit: int | None = None

    _derived = ("n_safe",)

    @property
    def n_safe(self) -> int:
        """How many rows can be accepted unread."""
        return int(self.safe.sum())

    @property
    def verdict(self) -> str:
        """How many of the new labels are right, and what to do about the others."""
        new, share = int(self._is_new.sum()), ""
        if self.accuracy is not None and self.interval is not None:
            share = "{} ({} to {})".format(*map(percent, (self.accuracy, *self.interval)))
        if not new:
            return (
                "Every row has a label."
                + f" Of new rows like these, {share} would be right." * bool(share)
            )
        labels = counted(new, "new label")
        words = f"About {share} of the {labels} are right." if share else f"There are {labels}."
        words += f" {self._advice(new)}"
        if misfits := int((self.fits_no_class & self._is_new).sum()):
            words += f" Look at the {counted(misfits, 'row')} unlike any class"
            words += ": one may be missing." if misfits > _ODD_SHARE * new else "."
        return words

    def _advice(self, new: int) -> str:
        level, audit = f"{100 * self.precision:g}%", self.audit
        if audit is None and self.n_safe:  # A stored result, from before there were audits.
            return f"{self.n_safe:,} were marked safe at {level} precision, without an audit."
        if audit is None:
            draw = f"pairlens suggest --random -n {self._size_to_audit}"
            if self.n_to_audit is None:
                return (
                    f"No row is safe, and too few seem sure for an audit to prove {level} "
                    f"precision: label what suggest picks. To measure the accuracy, audit: {draw}."
                )
            return f"No row is safe until an audit has tested them. Draw one: {draw}."
        if audit.fewest is None or len(audit.rows) < audit.fewest:
            needed = f"at least {audit.fewest:,} rows" if audit.fewest else "a larger pool"
            return f"No row is safe: the audit is too small. To prove {level} takes {needed}."
        words = f"No row is safe at {level} precision."
        if self.n_safe:
            safe = "all" if self.n_safe == new else f"the {self.n_safe:,} safe ones"
            sure = f"{100 * self.confidence:g}% confidence"
            words = f"Accept {safe} unread: with {sure}, at least {level} of them are right."
        more, larger = audit.safe_with_more_labels, audit.safe_with_larger_audit
        if max(more, larger) <= self.n_safe + len(audit.rows):  # Neither would repay its work.
            if self.n_safe:
                return words + " Review the rest, the least sure first." * (self.n_safe < new)
            return f"{words} That would take many more labels, or a lower precision."
        if more >= larger:
            return f"{words} More labels from suggest would free more rows than a larger audit."
        return f"{words} An audit of {2 * len(audit.rows):,} rows would free more than more labels."

    @property
    def _size_to_audit(self) -> int:
        return self.n_to_audit or min(AUDIT_ROWS, int(self._is_new.sum()) // 2 + 1)

    @property
    def _is_new(self) -> Mask:
        """The rows whose label is the model's."""
        is_new = ~self.given
        if self.audit is not None:
            is_new[self.audit.rows[self.audit.answered]] = False
        return is_new

    def _lists(self) -> dict[tuple[str, str], list[int]]:
        """The rows worth a look, under a title and a reading."""
        by_doubt = np.argsort(self.probabilities.max(axis=1), kind="stable")
        new = by_doubt[self._is_new[by_doubt] & ~self.safe[by_doubt]]
        is_odd = self.fits_no_class[new]
        missed = self.audit.rows[self.audit.wrong & self.audit.answered] if self.audit else new[:0]
        lists = {
            ("Mistakes in the audit", "The person's answer, and the model's label."): missed,
            ("Unlike any class", "They are odd rows, or a class is missing."): new[is_odd],
            ("Least sure", "Review these first."): new[~is_odd],
        }
        return {about: rows[:_LISTED].tolist() for about, rows in lists.items() if len(rows)}

    def _listed_rows(self) -> list[int]:
        return [row for rows in self._lists().values() for row in rows]

    def _row_table(self, title: str, reading: str, rows: list[int]) -> Table:
        is_answered = not self._is_new[rows[0]]

        def cells(row: int) -> list[Cell]:
            chances = self.probabilities[row]
            guess: list[Cell] = [Name(self.classes[chances.argmax()]), percent(chances.max())]
            return [*self._caption(row), *[Name(self.labels[row])] * is_answered, *guess]

        headings = [*self._caption_headings(), *["Answer"] * is_answered, "Label", "Probability"]
        return Table(title, reading, headings, rows, cells, range(5), wide=True)

    def _view(self) -> Iterator[Block]:
        facts = [
            counted(len(self.weights), "encoder"),
            counted(len(self.labels), "row"),
            labeled_in_classes(int(self.given.sum()), len(self.classes)),
            f"{self.metric} distance",
        ]
        if self.audit is not None:
            facts.insert(-1, f"{len(self.audit.rows):,} audited")
        yield Verdict("Prediction", self.verdict, facts)
        if self.audit is not None and self.audit.n_added:
            added = counted(self.audit.n_added, "row")
            yield Note(f"The audit says nothing of the last {added}, added since; none is safe.")
        yield from map(Note, self.notes)
        yield self._class_table()
        if self.audit is not None:
            reading = "Of the audited rows among the surest. Orange marks the rows that are safe."
            yield Chart("Share right, against rows accepted", reading, self._draw_precision)
        if lists := self._lists():
            yield Heading("Rows to look at")
            yield from (self._row_table(*about, rows) for about, rows in lists.items())
        if len(self.weights) > 1:
            yield Heading("Behind the labels")
            yield weights_table(self.weights)

    def _class_table(self) -> Table:
        codes, audit = self.probabilities.argmax(axis=1), self.audit
        counts = {"Given": self.given, "New": self._is_new}
        reading = "The rows that each class was given, and those that the model gave it."
        if audit is not None:
            rows = np.arange(len(codes))
            counts |= {
                "Safe": self.safe,
                "Audited": np.isin(rows, audit.rows),
                "Wrong": np.isin(rows, audit.rows[audit.wrong]),
            }
        sums = {name: np.bincount(codes, mask, len(self.classes)) for name, mask in counts.items()}
        return Table(
            "Classes",
            reading,
            ["Class", *sums],
            np.argsort(-sums["New"], kind="stable").tolist(),
            lambda c: [Name(self.classes[c]), *(f"{column[c]:,.0f}" for column in sums.values())],
        )

    def _draw_precision(self, axes: Axes) -> None:
        assert self.audit is not None
        order = np.argsort(-self.probabilities.max(axis=1)[self.audit.rows], kind="stable")
        counts = np.arange(1, len(order) + 1)
        axes.plot(counts / len(order), (~self.audit.wrong[order]).cumsum() / counts, color=BLUE)
        axes.axhline(self.precision, color=ORANGE, linewidth=1)
        axes.axvspan(
            0, self.n_safe / max(self._is_new.sum(), 1), color=ORANGE, alpha=0.15, linewidth=0
        )
        share_axis(axes)
        axes.xaxis.set_major_formatter(percent_tick)
        axes.set(xlabel="new labels accepted", ylabel="right in the audit", xlim=(0, 1))

    def __repr__(self) -> str:
        return "\n".join(map(plain, [self.verdict, *self.notes]))
