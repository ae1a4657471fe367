"""Whether the first line of a table names its columns."""

import re
from collections import Counter

import numpy as np

from ..errors import listing
from .cells import Array, Kind, kind_of, most
from .table import INDEX, Column, IsName

_FAR = 5  # A header's numbers lie so many times its columns' range away from them.
_MANY_COLUMNS = 8  # One random row in 20,000 is in order over so many.


def is_header(titles: list[str], below: list[Column], is_name: IsName) -> bool:
    pairs = list(zip(titles, below, strict=True))
    # pandas' header 0 may stand above a 0.
    recurring = [t for t, column in pairs if t in map(str.strip, column.sample) and t != "0"]
    is_named = any(is_name(title) and title not in recurring for title in titles)
    over_numbers = [(t, c) for t, c in pairs if c.is_number or c.kind is Kind.VECTOR]
    if numbers := [(t, c) for t, c in over_numbers if kind_of(t) not in (Kind.TEXT, Kind.EMPTY)]:
        return _is_header_of_numbers(numbers, is_named=is_named, has_index=not titles[0])
    if over_numbers:
        return True
    if len(titles) == 1:
        return is_named and " " not in titles[0].replace("class ", "")
    # A name with digits above values with digits, as in img1.png, is one of those values.
    is_serial = all(re.search(r"\d", cell) for cell in (titles[0], *below[0].sample))
    return is_named or not (recurring or is_serial or {*below[-1].sample} == {"nan"})


def _is_header_of_numbers(pairs: list[tuple[str, Column]], is_named: bool, has_index: bool) -> bool:
    is_whole = all(title.isdecimal() for title, _ in pairs)
    try:
        numbers = np.array([[title, *column.sample] for title, column in pairs], float).T
    except ValueError:
        return is_named and is_whole
    first, rows = numbers[0], numbers[1:]
    if is_whole and (is_named or _numbers_columns(first, rows, has_index=has_index)):
        return True
    if len(first) < 3 or not _is_ordered(first):
        return False
    if is_named or len(rows) < 2 or not _stands_out(first, rows):
        return is_named
    if has_index:
        return True
    raise ValueError(
        f"its first line, {listing((title for title, _ in pairs), 4)}, may be a row or a header "
        "of numbers; if it is a header, delete it, and if it is a row, add one such as e0,e1,e2"
    )


def _numbers_columns(first: Array, rows: Array, *, has_index: bool) -> bool:
    """As pandas numbers columns that have no names, and those of one-hot classes."""
    is_one_hot = np.isin(rows, (0, 1)).all() and (rows.sum(1) == 1).all()
    if is_one_hot and len(first) > 1 and first.max() > 1:
        return True
    starts = (0, 1) if len(first) > 3 else (0,)
    is_unlikely_row = has_index or len(first) > 2 or (len(first) == 2 and (rows % 1).any())
    return bool(first[0] in starts and (np.diff(first) == 1).all() and is_unlikely_row)


def _is_ordered(row: Array) -> bool:
    return bool((row[1:] > row[:-1]).all() or (row[1:] < row[:-1]).all())


def _stands_out(first: Array, rows: Array) -> bool:
    """Whether a line that rises or falls, as wavelengths do, is unlike the rows below it."""
    with np.errstate(all="ignore"):
        is_even, is_whole = np.ptp(np.diff(first)) == 0, not (first % 1).any()
        return bool(
            (is_even and is_whole and ((rows % 1).any(1).all() or first.min() >= 100))
            or (is_even and not is_whole and len(first) > 3 and not most(map(_is_ordered, rows)))
            or (len(first) >= _MANY_COLUMNS and not any(map(_is_ordered, rows)))
            or np.median(abs(first - np.median(rows, 0))) > _FAR * np.ptp(rows)
        )


def column_names(titles: list[str], columns: list[Column]) -> list[str]:
    """Names for the columns; '' for those that only a stray separator made."""
    names = [titles[0].removeprefix("# "), *titles[1:]]  # np.savetxt makes its header a comment.
    if not names[0] and columns[0].kind is not Kind.EMPTY:
        names[0] = "Unnamed: 0" if INDEX in names else INDEX
    counts = Counter(names)
    for number, (name, column) in enumerate(zip(names, columns, strict=True), 1):
        if not name and column.kind is not Kind.EMPTY:
            raise ValueError(f"column {number} has values, and the header has no name for it")
        if name and counts[name] > 1:
            raise ValueError(f"{counts[name]} columns are named {name!r}; give each its own name")
    return names


def numbered_names(columns: list[Column], first: str) -> list[str]:
    """The same, for a table without a header."""
    end = max((k for k, column in enumerate(columns) if column.kind is not Kind.EMPTY), default=0)
    return [first, *(f"column{k + 1}" if k <= end else "" for k in range(1, len(columns)))]
