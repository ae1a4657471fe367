"""A profile's figures, classes and rows, as blocks."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._views.blocks import Block, Cell, KeyFigures, Meter, Name, Table, Words
from .._views.words import counted, fixed, listed, percent, share_of_pairs, shortened
from .mixing import mixing_map
from .parts import ClassTable, Duplicates, Headline, Suspects

Ids = NDArray[Any] | None


def key_figures(
    headline: Headline, suspects: Suspects, duplicates: Duplicates, confidence: float
) -> KeyFigures:
    interval = f"{' to '.join(map(fixed, headline.interval))}, at {percent(confidence)}"
    alignment, chance = map(share_of_pairs, (headline.alignment, headline.chance))
    conflicts = f"{duplicates.conflicting.sum():,} with conflicting labels"
    return KeyFigures(
        [
            ("Alignment score", fixed(headline.score), interval),
            ("Nearest pairs that agree", alignment, f"{chance} by chance"),
            ("Suspect rows", f"{len(suspects.rows):,}", "more likely wrong than right"),
            ("Groups of duplicates", f"{duplicates.n_groups:,}", conflicts),
        ]
    )


def class_blocks(classes: ClassTable, radius: float) -> Iterator[Block]:
    def cells(c: int) -> list[Cell]:
        pairs = zip(classes.mixes_with[c], classes.mixing[c], strict=True)
        partners = [f"{shortened(classes.labels[k])} ({x:.0%})" for k, x in pairs if x >= 0.005]
        alignment = Meter(classes.alignment[c], classes.chance[c], 1)
        figures = f"{classes.sizes[c]:,}", alignment, percent(classes.chance[c], 1)
        return [Name(classes.labels[c]), *figures, Words(", ".join(partners) or "none")]

    yield mixing_map(classes)
    with np.errstate(invalid="ignore", divide="ignore"):
        beyond_chance = (classes.alignment - classes.chance) / (1 - classes.chance)
    yield Table(
        "Classes, weakest first",
        f"Alignment is the share of the pairs within {radius:.4g} of a class's rows that stay in "
        "the class. The last column gives other classes' shares of those rows' nearest neighbours.",
        ["Class", "Rows", "Alignment", "By chance", "Mixes with"],
        np.argsort(beyond_chance, kind="stable").tolist(),
        cells,
        range(20),
        wide=True,
    )


def suspects_table(suspects: Suspects, classes: ClassTable, ids: Ids) -> Table:
    def cells(k: int) -> list[Cell]:
        names = classes.labels[suspects.given[k]], classes.labels[suspects.suggested[k]]
        chance = percent(min(suspects.scores[k], 0.99))
        return [Name(_row(suspects.rows[k], ids)), *map(Name, names), chance]

    reading = "No label looks more likely wrong than right. The more classes mix, the less shows."
    if len(suspects.rows):
        reading = (
            f"{counted(len(suspects.rows), 'row')} among another class: mislabelled, or just hard "
            "for this encoder. Trust the order more than the figures. Rows count from 0."
        )
    if alone := list(classes.labels[classes.sizes == 1]):
        reading += f" Not judged, since only one row has the label: {listed(alone)}."
    headings = ["Row", "Label", "Looks like", "Chance wrong"]
    return Table("Suspect labels", reading, headings, range(len(suspects.rows)), cells)


def duplicates_table(found: Duplicates, has_labels: bool, ids: Ids) -> Table:
    def cells(group: int) -> list[Cell]:
        rows, conflict = found.group(group), bool(found.conflicting[group])
        names = ", ".join(_row(row, ids) for row in rows[:8]) + ", …" * (len(rows) > 8)
        return [f"{len(rows):,}", Words(names), Words("conflicting labels" * conflict, conflict)]

    reading = "No two rows coincide."
    if found.n_groups:
        groups = counted(found.n_groups, "group")
        reading = (
            f"{len(found.rows):,} rows coincide with another, in {groups}. "
            + f"Labels conflict in {found.conflicting.sum():,}. " * has_labels
            + "Keep each group on one side of a train and test split. Rows count from 0."
        )
    order = np.argsort(~found.conflicting, kind="stable").tolist()
    return Table("Duplicates", reading, ["Copies", "Rows", ""], order, cells)


def _row(row: int, ids: Ids) -> str:
    return str(row) if ids is None else f"{row} ({shortened(ids[row], 60)})"
