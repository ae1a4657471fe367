"""Which columns hold the labels, and which of their cells a person gave."""

from fnmatch import fnmatchcase

from ..errors import InputError
from ..formats.cells import Kind, variety
from ..formats.table import Column, Table
from . import names as roles
from .values import FLAGS, Values, canonical, cells_of, plain_values

# A tool's column, and its whole vocabulary, in which the first word keeps an answer.
_VERDICTS = {
    "answer": ("accept", "reject", "ignore"),  # Prodigy
    "status": ("submitted", "discarded", "draft"),  # Argilla
}
_OTHER_ROLES = roles.is_plain_id, roles.is_index, roles.is_text, roles.is_annotator


def named_labels(table: Table, wanted: str) -> list[str]:
    """A column; or one-hot columns, by a list of names, a pattern, or the stem of their names."""
    if name := table.find(wanted):
        return [name]
    patterns = [*wanted.split(","), f"{wanted}_*"]
    names = [name for name in table.columns if any(fnmatchcase(name, p) for p in patterns)]
    names = [name for name in names if _is_flags(table.columns[name])]
    return names if table.is_flat and len(names) >= max(2, len(patterns) - 1) else []


def label_columns(table: Table, key: str | None) -> list[str]:
    """In a file that was given for its labels. Without a header or a `key`, ids come first."""
    if len(table.columns) == 1 and not roles.is_plain_id(*table.columns):
        return list(table.columns)
    columns = {name: c for name, c in table.columns.items() if name not in (key, roles.WHY)}
    if plain := list(filter(roles.is_plain_label, columns)):
        return [roles.only(table, plain, "labels")]
    flags = [name for name, column in columns.items() if table.is_flat and _is_flags(column)]
    likely = list(filter(roles.is_label, columns))
    rest = [
        name
        for name, column in columns.items()
        if column.kind in (Kind.TEXT, Kind.WHOLE) or list in map(type, column.sample)
        if column.kind is not Kind.EMPTY and not any(has(name) for has in _OTHER_ROLES)
        if name != "column1" or key or flags
    ]
    rest = [name for name in rest if not roles.is_id(name)] or rest
    # `target` and `control` are a label and its opposite.
    if len(flags) > (2 if len(likely) == 1 else 1) and set(likely) <= set(flags):
        others = [n for n in rest if n not in flags and variety(columns[n].sample) < 1]
        if not others:
            return flags
        rest = [",".join(flags), *others]
    return [roles.only(table, likely or rest, "labels")]


def group_columns(table: Table, key: str | None) -> list[str]:
    """In a file that was given for its groups or splits."""
    named = list(filter(roles.is_group, table.columns))
    return named if len(named) == 1 else label_columns(table, key)


def text_columns(table: Table, *taken: str | None) -> list[str]:
    """In a file that was given for its texts."""
    if len(table.columns) == 1:
        return list(table.columns)
    names = [name for name, column in table.columns.items() if column.kind is Kind.TEXT]
    rest = [n for n in names if not roles.has_role(n) and n not in (*taken, roles.WHY)]
    return [roles.only(table, list(filter(roles.is_text, names)) or rest, "texts")]


def _is_flags(column: Column) -> bool:
    """By most of its values, so that one bad cell is reported and does not hide a class."""
    cells = list(filter(None, map(canonical, column.sample)))
    return 4 * sum(cell in FLAGS for cell in cells) > 3 * len(cells)


def given_labels(table: Table, names: list[str]) -> Values:
    """A label for each line, or None where there is none, it was set aside, or it is our own."""
    labels = plain_values(table, names)
    for name, column in table.columns.items():
        vocabulary = _VERDICTS.get(roles.words(name).rpartition("_")[2], ())
        if name not in names and any(word in str(column.sample) for word in vocabulary):
            verdicts = plain_values(table, [name])
            if {*verdicts} <= {*vocabulary, None}:
                pairs = zip(labels, verdicts, strict=True)
                labels = [None if verdict in vocabulary[1:] else y for y, verdict in pairs]
    if roles.PREDICTED not in map(str.lower, names) and _is_from_predict(table):
        marks = (plain_values(table, [table.require(n)]) for n in (roles.STATUS, roles.PREDICTED))
        labels = [
            y if status == roles.STATUSES[0] or y != guess else None
            for y, status, guess in zip(labels, *marks, strict=True)
        ]
    return labels


def _is_from_predict(table: Table) -> bool:
    status, predicted = table.find(roles.STATUS), table.find(roles.PREDICTED)
    if status and set(roles.STATUSES).isdisjoint(map(canonical, cells_of(table, status))):
        return False
    if status and predicted:
        return True
    if (status or predicted) and table.find(roles.ROW) and table.find("probability"):
        raise InputError(
            f"{table.path} is a table of predict that lacks 'status' or 'predicted', so your "
            "labels cannot be told from its guesses; if all are yours, delete 'probability' too"
        )
    return False
