"""Labels and ids as they compare: 3, 3.0 and "3" are one value, whichever format held them."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError, blaming, listing
from ..formats.cells import is_blank
from ..formats.table import Table

Values = list[str | None]

FLAGS: dict[str | None, bool] = {
    **dict.fromkeys(("1", "1,0", "True", "TRUE", "true"), True),
    **dict.fromkeys(("0", "0,0", "False", "FALSE", "false", None), False),
}
# Not 007, which is a code. The exponent is np.savetxt's.
_WHOLE = re.compile(r"-?(0|[1-9]\d*)(\.0*)?|-?\d\.\d+[eE]\+\d\d", re.ASCII)
_ITEM = r"""\s*(?:np\.\w+\()?(?:"([^"]*)"|'([^']*)'|(-?[\d.]+))\)?\s*,?\s*"""
_PRINTED_LIST, _PRINTED_OBJECT = re.compile(rf"\[({_ITEM})*\s*\]"), re.compile(r"""\[?\{\s*["'}]""")


class Cells(NamedTuple):
    """A value for each line of a table, and the columns that gave it."""

    table: Table
    names: list[str]
    values: Values


def canonical(value: Any) -> str | None:
    """A value as text, or None if there is none."""
    if type(value) is not str and is_blank(value):
        return None
    text = str(value).strip().rstrip("\0")
    if not text.isascii():
        spaced = text.replace("\N{NO-BREAK SPACE}", " ").strip("\u200b\ufeff ")
        return unicodedata.normalize("NFC", spaced) or None
    if "." in text and _WHOLE.fullmatch(text) and (number := Decimal(text)) == int(number):
        return str(int(number))
    return text or None


def cells_of(table: Table, name: str) -> list[Any]:
    with blaming(table.path):
        values = table.values(name)
    return (values.ravel() if values.size and values.size in values.shape else values).tolist()


def texts_of(table: Table, name: str) -> Values:
    return [None if is_blank(cell) else str(cell) for cell in cells_of(table, name)]


def plain_values(table: Table, names: list[str]) -> Values:
    """One value a row. A list of one is that value, and one-hot cells are the class that is set."""
    columns = [cells_of(table, name) for name in names]
    cells = columns[0] if len(names) == 1 else list(zip(*columns, strict=True))
    keys: list[Any] = cells
    if {list, dict, np.ndarray} & set(map(type, columns[0])):
        keys = list(map(repr, cells))
    known, classes = dict(zip(keys, cells, strict=True)), _class_names(names)
    for key, cell in known.items():
        try:
            known[key] = canonical(_one_hot(cell, classes) if names[1:] else _unwrapped(cell))
        except ValueError as error:
            place = table.place(keys.index(key))
            raise InputError(f"{table.path}: {place}, column {listing(names)}: {error}") from None
    return list(map(known.get, keys))


def _unwrapped(cell: Any) -> Any:
    if isinstance(cell, str) and _PRINTED_LIST.fullmatch(cell.strip()):
        cell = ["".join(parts) for parts in re.findall(_ITEM, cell)]
    if isinstance(cell, dict) or (isinstance(cell, str) and _PRINTED_OBJECT.match(cell)):
        raise ValueError(f"{cell!r:.60} is an object; give one plain value a row, as CSV has")
    if not isinstance(cell, list | np.ndarray):
        return cell
    if len(cell) > 1:
        return _one_hot(cell, range(len(cell)))
    return _unwrapped(cell[0]) if len(cell) else None


def _one_hot(cells: Any, classes: Iterable[object]) -> object:
    flags = [FLAGS.get(canonical(cell)) for cell in cells]
    if None in flags or flags.count(True) > 1:
        raise ValueError(f"{cells!r:.60} is a list of several values, and not one-hot; give one")
    return next((label for label, flag in zip(classes, flags, strict=True) if flag), None)


def _class_names(names: list[str]) -> list[str]:
    """Of one-hot columns: without the stem that they share, or their places if they have none."""
    if all(name.startswith("column") for name in names):
        return list(map(str, range(len(names))))
    stems = (names[0][: end + 1] for end, letter in enumerate(names[0]) if letter == "_")
    stem = max((s for s in stems if all(name.startswith(s) for name in names)), default="")
    return [name.removeprefix(stem) for name in names]
