"""Which row each label belongs to."""

import numpy as np

from . import names as roles
from .labels import canonical, fit_lines, read_column
from .matching import Encoder, Key, find_keys, labels_by_id, shared_key
from .source import InputError, Source, blaming, warn


def place_labels(
    source: Source, name: str, first: Encoder, encoders: list[Encoder], id_column: str | None
) -> list[object]:
    """One label, or None, for each row of `first`."""
    with blaming(source.path):
        values = read_column(source, name)
    rows = len(first.matrix)
    own = next((encoder for encoder in encoders if encoder.source is source), None)
    if own and len(values) == rows:
        placed = own.in_order(values)
        for other in encoders:
            fields = other.source.fields  # A lone field is the embeddings, whatever its name.
            if other.source is not source and name in fields and len(fields) > 1:
                _compare_labels(placed, own, other, name)
        return placed

    keys = [] if own or source.is_list else find_keys(source, id_column, [name])
    keys = [key for key in keys if len(key.ids) == len(values)]
    if (shared := shared_key(first.keys, keys)) and shared[0].ids != shared[1].ids:
        shared[0].require_unique()
        return labels_by_id(shared[0].rows, first.source.path, shared[1], values)
    if not shared and keys and id_column and source.find(id_column):
        numbers: dict[str | None, int] = {str(row): row for row in range(rows)}
        if keys[0].rows.keys() - {None} <= numbers.keys():
            return labels_by_id(numbers, first.source.path, keys[0], values)
        raise InputError(
            f"{first.source.path} has no {id_column!r} to match with that of {source.path}, "
            f"whose values are not row numbers from 0 to {rows - 1:,}"
        )

    if source.is_list:
        values = fit_lines(source, values, rows)
    if len(values) != rows:
        wish = "to label only some rows" if len(values) < rows else "if rows were dropped"
        advice = f"{wish}, give both files an id column"
        if keys and not keys[0].is_text:
            advice = f"if its {keys[0].name!r} holds ids or rows from 0, give --id {keys[0].name}"
        elif source.is_list and len(values) == rows + 1 and values[0] == "0":
            advice = f"if its first line is the header that pandas writes, give {source.path}:0"
        elif source.is_list and len(values) > rows and source.n_written < len(values):
            advice = f"remove any header, title or note (the first line is {values[0]!r:.40})"
        raise InputError(
            f"{source.path} has {len(values):,} labels, but {first.source.path} has {rows:,} rows; "
            + advice
        )
    if keys and not shared and keys[0].is_firm and not _is_ascending(keys[0]):
        warn(
            source.path,
            f"its ids are not in order, but {first.source.path} has none, so rows are matched by "
            f"position; if they are rows from 0, give --id {keys[0].name}",
        )
    elif keys and not shared and roles.is_id(keys[0].name) and first.ids() is not None:
        warn(
            source.path,
            f"its {keys[0].name!r} does not hold the ids of {first.source.path}, "
            "so rows are matched by position",
        )
    return values


def _compare_labels(labels: list[object], own: Encoder, other: Encoder, name: str) -> None:
    """Two files that disagree about a row's label are most likely in different orders."""
    with blaming(other.source.path):
        theirs = other.in_order(read_column(other.source, name))
    for row, (a, b) in enumerate(zip(map(canonical, labels), map(canonical, theirs), strict=False)):
        if a and b and a != b:
            warn(
                other.source.path,
                f"row {row} has the label {b!r:.40}, but {a!r:.40} in {own.source.path}; "
                "if their rows are in different orders, give both an id column",
            )
            return


def _is_ascending(key: Key) -> bool:
    """False only for a shuffle of consecutive numbers, the mark of a table that was reordered."""
    if not all(value and value.isdecimal() for value in key.ids):
        return True
    numbers = np.array([int(value or 0) for value in key.ids])
    return bool(np.ptp(numbers) != len(numbers) - 1 or (np.diff(numbers) > 0).all())
