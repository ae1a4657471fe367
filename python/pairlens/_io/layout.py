"""How a table in text is laid out: its separator, its quotes and its header."""

import re
from collections import Counter
from contextlib import suppress
from itertools import islice
from pathlib import Path

from . import names as roles
from .cells import Field, Kind, kind_of
from .records import TextTable, map_blocks
from .source import listing, open_text, warn


def text_table(path: Path, suffix: str) -> TextTable:
    """The separator is one that most of the first lines hold; else each line is one value."""
    with open_text(path) as file:
        head = "".join(islice(filter(str.strip, file), 50))
    # Without the quoted cells; a quote within a cell, as in 5" disk, opens nothing.
    unquoted = re.sub(r'"(?<![^\t;, \r\n]")[^"]*(""[^"]*)*("|$)', "_", head)
    lines = re.split(r"[\r\n]+", unquoted.strip("\r\n"))
    for mark in "\t;, ":
        cells = lines[0].split(None if mark == " " else mark)
        if 2 * sum(mark in line.strip(" ") for line in lines) < len(lines):
            continue
        if mark == "\t" and (len(cells) > 1 or suffix == ".tsv"):
            return _tab_table(path)
        # A label or a text may hold these, so it takes numbers or a header to make a table.
        numbers = sum(kind_of(cell) in (Kind.FRACTION, Kind.WHOLE) for cell in cells)
        is_named = any(roles.is_plain_id(cell) or roles.is_plain_label(cell) for cell in cells)
        is_table = numbers > max(1, len(cells) / 2) or (
            mark != " " and (is_named or suffix == ".csv")
        )
        if len(cells) > 1 and is_table and not lines[0].startswith(("[", "{")):
            return TextTable(path, mark, mark != " ", is_padded=f"{mark} " in lines[0])
    return TextTable(path, ",", has_quotes=True) if suffix == ".csv" else TextTable(path)


def _tab_table(path: Path) -> TextTable:
    """pandas and Excel quote TSV as they do CSV. Most other writers leave quotes as they are."""
    table = TextTable(path, "\t", has_quotes=True)
    with suppress(ValueError):
        # The first record, and those whose width depends on how quotes are read.
        records = (record for record in table.records() if record[1].strip())
        doubtful = (record for i, record in enumerate(records) if not i or b'"' in record[1])
        list(map_blocks(lambda block: len(table.parse(block, {})), doubtful))
        return TextTable(path, "\t", has_quotes=True)
    return TextTable(path, "\t")


def is_header(path: Path, first: list[str], below: list[Field]) -> bool:
    titles = [cell.strip() for cell in first]
    over_numbers = [
        title
        for title, field in zip(titles, below, strict=True)
        if field.is_number or field.kind is Kind.VECTOR
    ]
    if not over_numbers:
        recurs = any(cell in field.sample for cell, field in zip(first, below, strict=True))
        is_named = any(roles.has_role(title) or roles.is_text(title) for title in titles)
        if len(titles) == 1:
            return is_named and not recurs and " " not in titles[0].replace("class ", "")
        # A name with digits above values with digits, as in img1.png, is one of those values.
        is_serial = all(re.search(r"\d", cell) for cell in (titles[0], *below[0].sample))
        return is_named or not (recurs or is_serial)
    values = [title for title in over_numbers if kind_of(title) not in (Kind.TEXT, Kind.EMPTY)]
    if values and all(kind_of(value) is Kind.WHOLE for value in values):
        if any(roles.is_plain_id(title) or roles.is_plain_label(title) for title in titles):
            return True
        return _counts_columns(path, titles, values, below)
    return not values


def _counts_columns(path: Path, titles: list[str], values: list[str], below: list[Field]) -> bool:
    """Whether a first line of whole numbers is the 0, 1, 2 that pandas gives unnamed columns."""
    bases = (0, 1) if len(values) > 3 else (0,)
    if values not in ([str(base + i) for i in range(len(values))] for base in bases):
        return False
    has_fractions = any(field.kind is Kind.FRACTION for field in below)
    if not titles[0] or any(map(roles.has_role, titles)) or (has_fractions and len(values) > 2):
        return True
    if has_fractions or len(values) > 2:
        warn(path, f"its first line, {listing(titles, 4)}, counts the columns: read as a header")
        return True
    return False


def column_names(titles: list[str], fields: list[Field]) -> list[str]:
    """Names for the columns; '' for those that only a stray separator made."""
    names = [titles[0].removeprefix("# "), *titles[1:]]  # np.savetxt makes its header a comment.
    if not names[0] and fields[0].kind is not Kind.EMPTY:
        names[0] = "Unnamed: 0" if "index" in names else "index"
    for number, (name, field) in enumerate(zip(names, fields, strict=True), 1):
        if not name and field.kind is not Kind.EMPTY:
            raise ValueError(
                f"column {number} has no name on the first line; remove any title above the header"
            )
    for name, count in Counter(filter(None, names)).most_common(1):
        if count > 1:
            raise ValueError(f"{count} columns are named {name!r}; the header must be one line")
    return names
