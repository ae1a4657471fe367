"""Labels and ids as they compare: 3, 3.0 and "3" are one value, whichever format held them."""

import re
import unicodedata
from decimal import Decimal
from typing import Any

import numpy as np

from ..errors import InputError, blaming
from ..formats.cells import is_blank
from ..formats.table import Table

Values = list[str | None]

# Not 007, which is a code. The exponent is np.savetxt's.
_WHOLE = re.compile(r"-?(0|[1-9]\d*)(\.0*)?|-?\d\.\d+[eE]\+\d\d", re.ASCII)
_ITEM = r"""\s*(?:np\.\w+\()?(?:"([^"]*)"|'([^']*)'|(-?[\d.]+))\)?\s*,?\s*"""
_PRINTED_LIST, _PRINTED_OBJECT = re.compile(rf"\[({_ITEM})*\s*\]"), re.compile(r"""\[?\{\s*["'}]""")


def canonical(value: Any) -> str | None:
    """A value as text, or None if there is none."""
    if is_blank(value):
        return None
    text = str(value).strip().rstrip("\0")
    if not text.isascii():
        spaced = text.replace("\N{NO-BREAK SPACE}", " ").strip("\u200b\ufeff ")
        return unicodedata.normalize("NFC", spaced) or None
    if "." in text and _WHOLE.fullmatch(text) and (number := Decimal(text)) == int(number):
        return str(int(number))
    return text


def cells_of(table: Table, name: str) -> list[Any]:
    with blaming(table.path):
        values = table.values(name)
    return (values.ravel() if values.size and values.size in values.shape else values).tolist()


def plain_values(table: Table, name: str) -> Values:
    """One value a row. A list of one is that value, and a one-hot row its place."""
    cells = cells_of(table, name)
    keys = list(map(repr, cells)) if {list, dict, np.ndarray} & set(map(type, cells)) else cells
    known = dict(zip(keys, cells, strict=True))
    for key, cell in known.items():
        try:
            known[key] = canonical(_unwrapped(cell))
        except ValueError as error:
            place = table.place(keys.index(key))
            raise InputError(f"{table.path}: {place}, column {name!r}: {error}") from None
    return list(map(known.get, keys))


def _unwrapped(cell: Any) -> Any:
    if isinstance(cell, str) and _PRINTED_LIST.fullmatch(cell.strip()):
        cell = ["".join(parts) for parts in re.findall(_ITEM, cell)]
    if isinstance(cell, dict) or (isinstance(cell, str) and _PRINTED_OBJECT.match(cell)):
        raise ValueError(f"{cell!r:.60} is an object; give one plain value a row")
    if not isinstance(cell, list | np.ndarray):
        return cell
    if len(cell) < 2:
        return _unwrapped(cell[0]) if len(cell) else None
    flags = [FLAGS.get(canonical(item)) for item in cell]
    if None in flags or sum(map(bool, flags)) > 1:
        raise ValueError(f"{cell!r:.60} is a list of several values; give one a row")
    return flags.index(True) if True in flags else None


FLAGS: dict[str | None, bool] = {
    **dict.fromkeys(("1", "1,0", "True", "TRUE", "true"), True),
    **dict.fromkeys(("0", "0,0", "False", "FALSE", "false", None), False),
}
