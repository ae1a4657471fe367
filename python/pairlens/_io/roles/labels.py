"""Which columns hold the labels, and which of their cells a person gave."""

from fnmatch import fnmatchcase

from ..errors import InputError, listing
from ..formats.cells import Kind
from ..formats.table import Column, Table
from . import names as roles
from .values import FLAGS, Values, canonical, plain_values

# A tool's column, and its whole vocabulary, in which the first word keeps an answer.
_VERDICTS = {
    "answer": ("accept", "reject", "ignore"),  # Prodigy
    "status": ("submitted", "discarded", "draft"),  # Argilla
}


def named_labels(table: Table, wanted: str) -> list[str]:
    """A column; or one-hot columns, by a list of names, a pattern, or the stem of their names."""
    if name := table.find(wanted):
        return [name]
    patterns = [*wanted.split(","), f"{wanted}_*"]
    names = [name for name in table.columns if any(fnmatchcase(name, p) for p in patterns)]
    names = [name for name in names if _is_flags(table.columns[name])]
    return names if table.is_flat and len(names) >= max(2, len(patterns) - 1) else []


def label_columns(table: Table, id_column: str | None) -> list[str]:
    """In a file that was given for its labels."""
    names = [name for name in table.columns if name != id_column]
    if len(table.columns) == 1 and not roles.is_plain_id(*table.columns):
        return list(table.columns)
    if plain := list(filter(roles.is_plain_label, names)):
        return [roles.only(table, plain, "labels")]
    flags = [name for name in names if table.is_flat and _is_flags(table.columns[name])]
    likely = list(filter(roles.is_label, names))
    rest = [
        name
        for name in names
        if table.columns[name].kind in (Kind.TEXT, Kind.WHOLE) and name != roles.WHY
        if not (roles.is_plain_id(name) or roles.is_index(name) or roles.is_text(name))
        if not (roles.is_annotator(name) or (name == "column1" and not flags))
    ]
    rest = [name for name in rest if not roles.is_id(name)] or rest
    others = [name for name in rest if name not in flags and table.columns[name].variety < 1]
    # `target` and `control` are a label and its opposite.
    if len(flags) > 1 + (len(likely) == 1) and set(likely) <= set(flags):
        if not others:
            return flags
        rest = [",".join(flags), *others]
    return [roles.only(table, likely or rest, "labels")]


def group_columns(table: Table, id_column: str | None) -> list[str]:
    """In a file that was given for its groups or splits."""
    named = list(filter(roles.is_group, table.columns))
    return named if len(named) == 1 else label_columns(table, id_column)


def given_labels(table: Table, names: list[str]) -> Values:
    """A label for each line, or None where there is none, it was set aside, or it is our own."""
    labels = _from_flags(table, names) if len(names) > 1 else plain_values(table, names[0])
    for name, column in table.columns.items():
        vocabulary = _VERDICTS.get(roles.words(name).rpartition("_")[2], ())
        if vocabulary and name not in names and any(w in str(column.sample) for w in vocabulary):
            verdicts = plain_values(table, name)
            if {*verdicts} <= {*vocabulary, None}:
                kept = (verdict not in vocabulary[1:] for verdict in verdicts)
                labels = [y if is_kept else None for y, is_kept in zip(labels, kept, strict=True)]
    if roles.PREDICTED not in map(str.lower, names) and _is_from_predict(table):
        marks = (plain_values(table, table.require(n)) for n in (roles.STATUS, roles.PREDICTED))
        labels = [
            y if status == roles.STATUSES[0] or y != guess else None
            for y, status, guess in zip(labels, *marks, strict=True)
        ]
    return labels


def _is_from_predict(table: Table) -> bool:
    marks = [table.find(name) for name in (roles.STATUS, roles.PREDICTED, roles.ROW, "probability")]
    if marks[0] and not {*roles.STATUSES} & {*map(canonical, table.values(marks[0]).tolist())}:
        return False
    if marks.count(None) == 1 and None in marks[:2]:
        raise InputError(
            f"{table.path} is a table of predict that lacks 'status' or 'predicted', so your "
            "labels cannot be told from its guesses; if all are yours, delete 'probability' too"
        )
    return None not in marks[:2]


def _is_flags(column: Column) -> bool:
    """By most of its values, so that one bad cell is reported and does not hide a class."""
    cells = list(filter(None, map(canonical, column.sample)))
    return 4 * sum(cell in FLAGS for cell in cells) > 3 * len(cells)


def _from_flags(table: Table, names: list[str]) -> Values:
    """The class of the one column that is set in each row."""
    stems = (names[0][: end + 1] for end, letter in enumerate(names[0]) if letter == "_")
    stem = max((s for s in stems if all(name.startswith(s) for name in names)), default="")
    classes = [name.removeprefix(stem) for name in names]
    if all(name.startswith("column") for name in names):
        classes = list(map(str, range(len(names))))
    labels: Values = []
    for row, flags in enumerate(zip(*(plain_values(table, n) for n in names), strict=True)):
        where = f"{table.path}: {table.place(row)}"
        if odd := set(flags) - FLAGS.keys():
            raise InputError(f"{where} has {listing(odd)} among its one-hot columns")
        found = [label for label, flag in zip(classes, flags, strict=True) if FLAGS[flag]]
        if len(found) > 1:
            raise InputError(
                f"{where} is in several classes, {listing(found)}; give one label a row, or "
                f"choose one column, as in {roles.address(table, names[0])}"
            )
        labels.append(found[0] if found else None)
    return labels


def text_columns(table: Table, *taken: str | None) -> list[str]:
    """In a file that was given for its texts."""
    names = [name for name, c in table.columns.items() if c.kind is Kind.TEXT and name not in taken]
    names = [name for name in names if not roles.has_role(name) and name != roles.WHY]
    if len(table.columns) == 1:
        names = list(table.columns)
    return [roles.only(table, list(filter(roles.is_text, names)) or names, "texts")]
