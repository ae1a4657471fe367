"""The result of `duplicates`, and its view."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.types import Codes, Integers
from .._stats.copies import Copies
from .._views.blocks import Block, Cell, Chart, KeyFigures, Meter, Name, Note, Table, Verdict, Words
from .._views.captions import Captioned
from .._views.drawing import BLUE, Axes
from .._views.words import counted, listed, number, percent
from .levels import Level

_ROWS_SHOWN = 6  # of a group
_GROUPS_CAPTIONED = 50  # in each table
_NOT_STORED: Any = None  # by pairlens 0.2, which judged whole chains


@dataclass(frozen=True, eq=False, repr=False)
class Duplicates(Captioned):
    """The rows that lie within `radius` of each other, or of a row of `against`.

    Attributes
    ----------
    radius : float
        The one given, or one in the gap between copies and ordinary neighbours. 0 without a gap.
    radius_given : bool
    copy_of : int64 (n,)
        For each row, the nearest earlier kept row; itself if it is kept; -1 if `against` has it.
    first : int64 (n,)
        For each row, the first row of its group: the rows that a chain of near pairs joins.
    across_labels, across_splits : int64
        The rows that have a near row with another label, or of another split.
    classes, splits : arrays
        The distinct labels and splits.
    codes, split_codes : int32 (n,)
        Each row's index into those, or -1.
    may_be_values : bool
        The groups look like repeated values or tight classes, and not like items stored twice.
    levels : list
        If no radius was given, looser ones: each has a `radius`, a `similarity` or None,
        `n_dropped`, and `examples` of a dropped row and its stand-in.
    n_against : int or None
    metric : str
    ids : (n,) or None
        Names of the rows, for the view. The command sets them.
    """

    _derived = ("groups", "conflicts", "leaks", "distinct", "leaked")

    radius: float
    radius_given: bool
    first: Integers
    classes: NDArray[Any]
    codes: Codes
    splits: NDArray[Any]
    split_codes: Codes
    may_be_values: bool
    metric: str
    ids: NDArray[Any] | None = field(default=None, kw_only=True)  # type: ignore[assignment]
    copy_of: Integers = _NOT_STORED
    across_labels: Integers = _NOT_STORED
    across_splits: Integers = _NOT_STORED
    n_against: int | None = None
    levels: list[Level] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.copy_of is _NOT_STORED:
            vars(self).update(
                copy_of=self.first,
                across_labels=np.flatnonzero(self._chains.in_conflict(self.codes)),
                across_splits=np.flatnonzero(self._chains.in_conflict(self.split_codes)),
            )

    @property
    def distinct(self) -> Integers:
        """The rows to keep, increasing."""
        return np.flatnonzero(self.copy_of == np.arange(len(self.copy_of)))

    @property
    def leaked(self) -> Integers:
        """The rows, increasing, that have a near row in another split or in `against`."""
        return np.union1d(self.across_splits, np.flatnonzero(self.copy_of < 0))

    @cached_property
    def groups(self) -> list[Integers]:
        """Each group's increasing rows, two or more, in the order of their first rows."""
        return self._by_group(np.flatnonzero(self._chains.in_a_group()))

    @cached_property
    def conflicts(self) -> list[Integers]:
        """`across_labels`, with an array for each group."""
        return self._by_group(self.across_labels)

    @cached_property
    def leaks(self) -> list[Integers]:
        """`across_splits`, with an array for each group."""
        return self._by_group(self.across_splits)

    @property
    def verdict(self) -> str:
        n, n_kept, n_known = len(self.first), len(self.distinct), int((self.copy_of < 0).sum())
        if n_kept == n:
            return f"No copies: no row of the {n:,} has another {self._nearness}."
        verb = "repeats" if n - n_kept == 1 else "repeat"
        text = f"{counted(n - n_kept, 'row')} of {n:,} {verb} another {self._nearness}."
        if self.n_against is not None:
            text += f" The other set already has {n_known:,} of them."
        if self.leaks:
            text += f" {len(self.across_splits):,} rows have a copy in another split."
        if self.conflicts:
            text += f" Settle the label of {counted(len(self.conflicts), 'group')} with several."
        return text if self.may_be_values else f"{text} Keep the {n_kept:,} that are distinct."

    @property
    def _nearness(self) -> str:
        if self.metric == "cosine" and self.radius_given:
            return f"at a similarity of {1 - self.radius:.10g} or more"
        return f"within {number(self.radius)}" if self.radius else "at distance 0"

    @property
    def _chains(self) -> Copies:
        return Copies(self.first, self.radius)

    def _by_group(self, rows: Integers) -> list[Integers]:
        rows, starts = self._chains.by_group(rows)
        return np.split(rows, starts)[1:]

    def _view(self) -> Iterator[Block]:
        n, n_kept = len(self.first), len(self.distinct)
        against = "" if self.n_against is None else f" against {self.n_against:,}"
        facts = [counted(n, "row") + against, f"{self.metric} distance"]
        yield Verdict("Duplicates", self.verdict, facts)
        yield from self._notes()
        if n_kept < n:
            figures = [
                ("Dropped", f"{n - n_kept:,}", f"{percent(1 - n_kept / n, 1)} of the rows"),
                ("Groups", f"{len(self.groups):,}", "chains of near rows"),
            ]
            if len(self.classes):
                figures += [("Label conflicts", f"{len(self.across_labels):,}", "rows")]
            if len(self.splits) or against:
                figures += [("Leaked", f"{len(self.leaked):,}", "rows with a copy elsewhere")]
            yield KeyFigures(figures)
        if self.levels:
            yield from self._levels_blocks()
        if self.groups:
            reading = "Very large groups may be a placeholder, or a chain through different items."
            yield Chart("Sizes of the groups", reading, self._draw_sizes)
        if len(self.splits) and len(self.leaked):
            yield self._splits_table()
        yield from (self._table(*parts) for parts in self._lists())

    def _lists(self) -> Iterator[tuple[str, str, list[Integers]]]:
        for title, reading, groups in (
            ("In the other set", "It has these.", self._by_group(np.flatnonzero(self.copy_of < 0))),
            ("Leaks", "A model is tested on a row that it has seen.", self.leaks),
            ("Label conflicts", "One item has several labels.", self.conflicts),
            ("Groups", "The largest come first. A long chain keeps several rows.", self.groups),
        ):
            if groups:
                yield title, reading, sorted(groups, key=len, reverse=True)

    def _listed_rows(self) -> list[int]:
        firsts = [rows[0] for *_, groups in self._lists() for rows in groups[:_GROUPS_CAPTIONED]]
        return sorted(map(int, set(firsts).union(*(level.examples.flat for level in self.levels))))

    def _notes(self) -> Iterator[Note]:
        if not self.radius_given:
            yield Note(
                f"The radius {number(self.radius)} was chosen in the gap between copies and "
                "ordinary neighbours."
                if self.radius
                else "There is no gap between near-copies and ordinary neighbours, so only equal "
                "rows are dropped. Give a similarity or a radius to drop looser copies."
            )
        if self.may_be_values:
            yield Note(
                "These groups may be repeated values or tight classes, and not items that were "
                "stored twice. Look at a few before you drop any."
            )

    def _levels_blocks(self) -> Iterator[Block]:
        n, name = len(self.first), "Radius" if self.levels[0].similarity is None else "Similarity"
        values = [level.similarity or level.radius for level in self.levels]
        dropped = [level.n_dropped for level in self.levels]
        examples = [
            (f"{value:g}", fate, row, place)
            for value, level in zip(values, self.levels, strict=True)
            for place, pair in enumerate(level.examples.tolist())
            for fate, row in zip(("drop", "for"), pair, strict=True)
        ]

        def draw(axes: Axes) -> None:
            axes.plot(values, dropped, "o-", color=BLUE)
            axes.set(xlabel=name, ylabel="Rows dropped", ylim=(0, 1 + 1.1 * max(dropped)))

        reading = f"The rows that another {name.lower()} would drop."
        yield Chart("Looser copies", reading, draw)
        yield Table(
            "Levels",
            reading,
            [name, "Dropped", "Share"],
            range(len(values)),
            lambda k: [f"{values[k]:g}", f"{dropped[k]:,}", Meter(dropped[k] / n, None, 1)],
        )
        if examples:
            yield Table(
                "The least alike at each level",
                "Choose the last level whose pairs you would still call copies.",
                [name, "", *self._captions._caption_headings()],
                examples,
                lambda item: [*item[:2], *self._captions._caption(item[2])],
                [line for line, (*_, place) in enumerate(examples) if not place],
                wide=True,
            )

    @cached_property
    def _captions(self) -> Captioned:
        ids = None if self.ids is None else {row: self.ids[row] for row in self._listed_rows()}
        return Captioned(ids=ids, texts=self.texts, pictures=self.pictures)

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
        sizes, shared, kept = (
            np.bincount(self.split_codes[rows] + 1, minlength=len(self.splits) + 1)[1:]
            for rows in (slice(None), self.leaked, self.distinct)
        )
        return Table(
            "Splits",
            "The rows of each split that have a copy in another.",
            ["Split", "Rows", "Kept", "With a copy elsewhere", "Share"],
            range(len(self.splits)),
            lambda s: [
                Name(self.splits[s]),
                *(f"{counts[s]:,}" for counts in (sizes, kept, shared)),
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
                *of_first._caption(int(rows[0]))[1:],
            ]

        of_first = Captioned(texts=self.texts, pictures=self.pictures)
        headings = ["Size", "Rows, from 0" if self.ids is None else "Ids", *columns]
        headings += of_first._caption_headings()[1:]
        return Table(title, reading, headings, groups, cells, wide=True)

    def __repr__(self) -> str:
        return (
            f"Duplicates({len(self.distinct):,} of {len(self.first):,} rows kept at radius "
            f"{self.radius:.3g}, {len(self.conflicts):,} conflicts, {len(self.leaked):,} leaked)"
        )
