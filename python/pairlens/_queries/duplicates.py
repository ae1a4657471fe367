"""Groups of near-copies, with their label conflicts and their leaks between splits."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.labels import UNSET, check_labels, encode_labels
from .._base.points import warn_of_lost_distances
from .._base.types import Codes, Integers, Mask, Progress
from .._base.watch import watching
from .._counting import Passes, check_radius, labeled_job, refuse_cuda
from .._counting.scale import joined_labels
from .._stats.copies import Copies, copies_within, find_copies
from .._stats.items import are_items
from .._views.blocks import Block, Cell, Chart, KeyFigures, Meter, Name, Note, Table, Verdict, Words
from .._views.drawing import BLUE, Axes
from .._views.result import Result
from .._views.words import counted, listed, number, percent

_ROWS_SHOWN = 6  # of a group


@dataclass(frozen=True, eq=False, repr=False)
class Duplicates(Result):
    """Rows that a chain of pairs within `radius` joins.

    Attributes
    ----------
    radius : float
        The one given, or one in the gap between copies and ordinary neighbours. 0 without a gap.
    radius_given : bool
    first : int64 (n,)
        For each row, the first row of its group: itself, if it has no earlier copy.
    classes, splits : arrays
        The distinct labels and splits.
    codes, split_codes : int32 (n,)
        Each row's index into those, or -1.
    may_be_values : bool
        The groups look like repeated values or tight classes, and not like items stored twice.
    metric : str
    ids : (n,) or None
        Names of the rows, for the view. The command sets them.
    """

    _derived = ("groups", "conflicts", "leaks")

    radius: float
    radius_given: bool
    first: Integers
    classes: NDArray[Any]
    codes: Codes
    splits: NDArray[Any]
    split_codes: Codes
    may_be_values: bool
    metric: str
    ids: NDArray[Any] | None = None

    @cached_property
    def groups(self) -> list[Integers]:
        """Each group's increasing rows, two or more, in the order of their first rows."""
        return self._groups_of(self._copies.in_a_group())

    @cached_property
    def conflicts(self) -> list[Integers]:
        """The groups with two labels or more."""
        return self._groups_of(self._copies.in_conflict(self.codes))

    @cached_property
    def leaks(self) -> list[Integers]:
        """The groups with rows in two splits or more."""
        return self._groups_of(self._copies.in_conflict(self.split_codes))

    @property
    def distinct(self) -> Integers:
        """The rows to keep: all but the later rows of each group."""
        return np.flatnonzero(self.first == np.arange(len(self.first)))

    @property
    def verdict(self) -> str:
        extra = len(self.first) - len(self.distinct)
        if not extra:
            within = f"lie within {number(self.radius)}" if self.radius else "are equal"
            return f"No copies: no two of the {len(self.first):,} rows {within}."
        verb = "repeats" if extra == 1 else "repeat"
        text = f"{counted(extra, 'row')} of {len(self.first):,} {verb} an earlier one, "
        text += f"in {counted(len(self.groups), 'group')}."
        if self.leaks:
            text += f" Move each group into one split: {len(self.leaks):,} would change."
        if self.conflicts:
            text += f" Settle the label of {counted(len(self.conflicts), 'group')} with several."
        if self.leaks or self.conflicts or self.may_be_values:
            return text
        return f"{text} Keep one row of each, or keep each group in one split."

    @property
    def _copies(self) -> Copies:
        return Copies(self.first, self.radius)

    def _groups_of(self, chosen: Mask) -> list[Integers]:
        rows, starts = self._copies.by_group(chosen)
        return np.split(rows, starts)[1:]

    def _view(self) -> Iterator[Block]:
        n = len(self.first)
        yield Verdict("Duplicates", self.verdict, [counted(n, "row"), f"{self.metric} distance"])
        if not self.radius_given:
            yield Note(
                f"The radius {number(self.radius)} was chosen in the gap between copies and "
                "ordinary neighbours."
                if self.radius
                else "There is no gap between near-copies and ordinary neighbours, so only equal "
                "rows are grouped. Give a radius to group looser copies."
            )
        if self.may_be_values:
            yield Note(
                "These groups may be repeated values or tight classes, and not items that were "
                "stored twice. Look at a few before you drop any."
            )
        if not self.groups:
            return
        extra = n - len(self.distinct)
        figures = [
            ("Groups", f"{len(self.groups):,}", f"within {number(self.radius)}"),
            ("Extra rows", f"{extra:,}", f"{percent(extra / n, 1)} of all"),
        ]
        figures += [
            ("Label conflicts", f"{len(self.conflicts):,}", "groups with two labels")
        ] * bool(len(self.classes))
        figures += [("Leaks", f"{len(self.leaks):,}", "groups in two splits")] * bool(
            len(self.splits)
        )
        yield KeyFigures(figures)
        reading = "Very large groups may be a placeholder, or a chain through different items."
        yield Chart("Sizes of the groups", reading, self._draw_sizes)
        if self.leaks:
            yield self._splits_table()
            yield self._table("Leaks", "A model is tested on a row that it has seen.", self.leaks)
        if self.conflicts:
            yield self._table("Label conflicts", "One item has several labels.", self.conflicts)
        yield self._table("Groups", "The largest come first.", self.groups)

    def _draw_sizes(self, axes: Axes) -> None:
        sizes, groups = np.unique([len(rows) for rows in self.groups], return_counts=True)
        axes.vlines(sizes, 0.5, groups, color=BLUE)
        axes.plot(sizes, groups, "o", color=BLUE)
        axes.set(xscale="log", yscale="log", xlabel="Rows in a group", ylabel="Groups")
        axes.set(xlim=(1, max(10, 2 * sizes[-1])), ylim=(0.5, max(10, 2 * groups.max())))
        for axis in axes.xaxis, axes.yaxis:
            axis.set_major_formatter(lambda value, _: f"{value:,.0f}")
            axis.set_minor_formatter("")

    def _splits_table(self) -> Table:
        leaked = self._copies.in_conflict(self.split_codes)
        sizes, shared = (
            np.bincount(self.split_codes + 1, weights)[1:] for weights in (None, leaked)
        )
        return Table(
            "Splits",
            "The rows of each split that have a copy in another.",
            ["Split", "Rows", "With a copy elsewhere", "Share"],
            range(len(self.splits)),
            lambda s: [
                Name(self.splits[s]),
                f"{sizes[s]:,}",
                f"{shared[s]:,.0f}",
                Meter(shared[s] / sizes[s], None, 1),
            ],
        )

    def _table(self, title: str, reading: str, groups: list[Integers]) -> Table:
        columns = {"Labels": (self.classes, self.codes), "Splits": (self.splits, self.split_codes)}
        columns = {heading: column for heading, column in columns.items() if len(column[0])}

        def cells(rows: Integers) -> list[Cell]:
            shown = rows if self.ids is None else self.ids[rows]
            found = (
                names[np.unique(codes[rows][codes[rows] >= 0])] for names, codes in columns.values()
            )
            return [
                f"{len(rows):,}",
                Words(listed(shown.tolist(), _ROWS_SHOWN)),
                *(Words(listed(names.tolist(), 3)) for names in found),
            ]

        headings = ["Size", "Rows, from 0" if self.ids is None else "Ids", *columns]
        return Table(
            title, reading, headings, sorted(groups, key=len, reverse=True), cells, wide=True
        )

    def __repr__(self) -> str:
        return (
            f"Duplicates({len(self.groups):,} groups within {self.radius:.3g} among "
            f"{len(self.first):,} rows, {len(self.conflicts):,} conflicts, "
            f"{len(self.leaks):,} leaks)"
        )


@watching("X")
def duplicates(
    X: Any,
    y: Any = None,
    *,
    radius: float | None = None,
    split: Any = None,
    metric: str = "euclidean",
    unlabeled: Any = UNSET,
    threads: int | None = None,
    device: str = "cpu",
    progress: Progress | None = None,
    memory_limit: float | str | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    client: Any = None,
) -> Duplicates:
    """Group the rows that are equal or nearly so, and find the groups that cross labels or splits.

    Parameters
    ----------
    X, y, metric, threads, progress, memory_limit, checkpoint, client
        As in `count_pairs`.
    unlabeled
        As in `rank`.
    radius : float, optional
        Pairs within it join their groups. By default it is placed in the gap between copies and
        ordinary neighbours; without a gap it is 0.
    split : (n,) array-like, optional
        Each row's split, such as "train" or "test".
    device : {"cpu"}

    Examples
    --------
    >>> found = duplicates([0, 7, 0.01, 3, 7], list("abacc"), radius=0.1)
    >>> [rows.tolist() for rows in found.groups], [rows.tolist() for rows in found.conflicts]
    ([[0, 2], [1, 4]], [[1, 4]])
    """
    refuse_cuda(device, "duplicates")
    passes = Passes(threads, progress, memory_limit, checkpoint, client)
    radius = None if radius is None else check_radius(radius)
    job, _ = labeled_job(X, None, None, metric, None)
    matrix, n = job.sets[0].matrix, job.n_rows
    labels = check_labels(joined_labels(y, matrix), n, unlabeled)
    splits = encode_labels(joined_labels(split, matrix), n, None, "split")
    passes.check(job)
    warn_of_lost_distances(matrix, metric)
    if radius is None:
        copies = find_copies(matrix, metric, passes.threads, passes=passes, whole_chains=True)
    else:
        copies = copies_within(matrix, radius, metric, passes)
    passes.finish()
    rows = np.arange(n)
    return Duplicates(
        radius=copies.radius,
        radius_given=radius is not None,
        first=copies.first,
        classes=labels.classes,
        codes=labels.codes,
        splits=splits.classes,
        split_codes=splits.codes,
        may_be_values=bool((copies.first != rows).any())
        and not are_items(copies.first, len(labels.classes), [matrix], rows),
        metric=metric,
    )
