"""The rows that a profile lists: as blocks, and as one table that joins back to the input."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._views.blocks import Cell, Name, Table, Words
from .._views.words import counted, listed, number, percent, shortened
from .parts import Accuracy, ClassTable, Duplicates, Outliers, PerRow, Suspects, Swaps

_TEXT_COLUMNS = 120
_FROM_ZERO = " Rows count from 0."


def swaps_table(swaps: Swaps, classes: ClassTable) -> Table:
    def cells(k: int) -> list[Cell]:
        return [*map(Name, classes.labels[swaps.classes[k]]), *map(percent, swaps.shares[k])]

    return Table(
        "Swapped labels",
        "The encoder finds two groups in each of these pairs of classes, and both labels in a "
        "group. Check the rule that tells them apart.",
        ["Class A", "Class B", "Labelled A, but B", "Labelled B, but A"],
        range(len(swaps.classes)),
        cells,
    )


def suspects_table(
    suspects: Suspects, classes: ClassTable, accuracy: Accuracy | None, ids: PerRow
) -> Table:
    def cells(k: int) -> list[Cell]:
        names = classes.labels[suspects.given[k]], classes.labels[suspects.suggested[k]]
        chance = percent(min(suspects.scores[k], 0.99))
        return [Name(_row(suspects.rows[k], ids)), *map(Name, names), chance, *_text(suspects, k)]

    reading = "No label looks more likely wrong than right."
    if len(suspects.rows):
        reading = (
            f"{counted(len(suspects.rows), 'row')} among another class: mislabelled, or just hard "
            "for this encoder. Trust the order more than the figures." + _FROM_ZERO
        )
    elif accuracy and accuracy.value < 1:
        reading += (
            f" That is no all-clear: the classifier disagrees with {percent(1 - accuracy.value)} "
            "of the labels, and where classes overlap it cannot tell its mistakes from theirs."
        )
    if alone := list(classes.labels[classes.sizes == 1]):
        reading += f" Not judged, since only one row has the label: {listed(alone)}."
    headings = ["Row", "Label", "Looks like", "Chance wrong"]
    return _table("Suspect labels", reading, headings, range(len(suspects.rows)), cells, suspects)


def outliers_table(outliers: Outliers, ids: PerRow) -> Table:
    def cells(k: int) -> list[Cell]:
        label = "" if outliers.labels is None else outliers.labels[k]
        row, score = Name(_row(outliers.rows[k], ids)), number(outliers.scores[k], 2)
        return [row, Name(label), score, *_text(outliers, k)]

    reading = "No row stands out from every class."
    if len(outliers.rows):
        reading = (
            f"{counted(len(outliers.rows), 'row')} unlike every class: off the topic, damaged, or "
            "just rare. How far out is in standard deviations." + _FROM_ZERO
        )
    headings = ["Row", "Label", "How far out"]
    return _table("Outliers", reading, headings, range(len(outliers.rows)), cells, outliers)


def duplicates_table(found: Duplicates, has_labels: bool, ids: PerRow) -> Table:
    def cells(group: int) -> list[Cell]:
        rows, start = found.group(group), int(found.groups.searchsorted(group))
        names = ", ".join(_row(row, ids) for row in rows[:8]) + ", …" * (len(rows) > 8)
        conflict = "conflicting labels" if found.conflicting[group] else ""
        if conflict and found.labels is not None:
            labels = dict.fromkeys(found.labels[start : start + len(rows)])
            conflict += f": {listed([label for label in labels if label is not None], 3)}"
        return [
            f"{len(rows):,}",
            Words(names),
            Words(conflict, bool(conflict)),
            *_text(found, start),
        ]

    reading = "No two rows coincide, or nearly do."
    if found.n_groups:
        how = f"lie within {number(found.radius, 2)} of" if found.radius else "coincide with"
        reading = (
            f"{len(found.rows):,} rows {how} another, in {counted(found.n_groups, 'group')}. "
            + f"Labels conflict in {found.conflicting.sum():,}. " * has_labels
            + "Keep each group on one side of a train and test split."
            + _FROM_ZERO
        )
    order = np.argsort(~found.conflicting, kind="stable").tolist()
    return _table("Duplicates", reading, ["Copies", "Rows", ""], order, cells, found)


def as_columns(
    suspects: Suspects | None,
    outliers: Outliers | None,
    duplicates: Duplicates,
    classes: ClassTable | None,
    ids: PerRow,
) -> dict[str, list[Any]]:
    """One line for each row that is listed anywhere, so that a join adds no rows."""
    lines: dict[int, dict[str, Any]] = {}

    def add(found: Suspects | Outliers | Duplicates, finding: Any, **columns: PerRow) -> None:
        columns |= {"label": columns.get("label", found.labels), "text": found.texts}
        cells = {name: values.tolist() for name, values in columns.items() if values is not None}
        findings = np.broadcast_to(finding, found.rows.shape).tolist()
        for k, row in enumerate(found.rows.tolist()):
            line = lines.setdefault(row, {"row": row, "id": None if ids is None else ids[row]})
            line["finding"] = (
                f"{line['finding']}, {findings[k]}" if "finding" in line else findings[k]
            )
            line |= {name: values[k] for name, values in cells.items()}

    if suspects and classes:
        given, suggested = classes.labels[suspects.given], classes.labels[suspects.suggested]
        add(
            suspects,
            "suspect",
            label=given,
            suggested_label=suggested,
            chance_wrong=np.minimum(suspects.scores, 0.99),  # as shown: the model is never certain
        )
    if outliers:
        add(outliers, "outlier", outlier_score=outliers.scores)
    kinds = np.where(
        duplicates.conflicting[duplicates.groups], "conflicting duplicate", "duplicate"
    )
    add(duplicates, kinds, duplicate_group=duplicates.groups)
    names = ["row", *["id"] * (ids is not None), "finding", "label", "suggested_label"]
    names += ["chance_wrong", "outlier_score", "duplicate_group"]
    names += ["text"] * (duplicates.texts is not None)
    return {name: [line.get(name) for line in lines.values()] for name in names}


def _table(
    title: str,
    reading: str,
    headings: list[str],
    items: Sequence[int],
    cells: Callable[[int], list[Cell]],
    found: Suspects | Outliers | Duplicates,
) -> Table:
    has_texts = found.texts is not None
    return Table(title, reading, headings + ["Text"] * has_texts, items, cells, wide=has_texts)


def _text(found: Suspects | Outliers | Duplicates, k: int) -> list[Cell]:
    if found.texts is None:
        return []
    text = "" if found.texts[k] is None else " ".join(str(found.texts[k]).split())
    return [Words(shortened(text, _TEXT_COLUMNS))]


def _row(row: int, ids: PerRow) -> str:
    return str(row) if ids is None or ids[row] is None else f"{row} ({shortened(ids[row], 60)})"
