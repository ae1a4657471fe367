"""Files of one value a line: which lines are rows, and whether each holds an id too."""

import re
from collections.abc import Sequence

from ..errors import InputError
from ..formats.cells import Kind, kind_of, most
from ..formats.table import Records, Table
from ..roles import names as roles
from ..roles.values import Values, canonical
from .keys import Key

_FEWEST_LINES = 8  # Fewer labels may all start differently by chance.
_FIRST_WORD = re.compile(r"(?P<id>\S+?):?(\s+(?P<label>.*))?")
_ID_AND_LABEL = [
    re.compile(r"(?P<id>.+?)\s*[,;|\t]\s*(?P<label>.*)"),
    re.compile(r'(?P<id>"[^"]+") +(?P<label>.*)'),
    _FIRST_WORD,
    re.compile(r"(?P<id>.+?):?\s+(?P<label>\S+)"),
    re.compile(r"(?P<label>.+)\s+(?P<id>\S+)"),
]


def fit_lines(table: Table, lines: Values, n_rows: int) -> Sequence[int]:
    """The lines that are rows: their number tells a header, and blank lines at the end."""
    end = len(lines)
    while end > table.n_written and lines[end - 1] is None:
        end -= 1
    first, filled = lines[0] or "", list(filter(None, lines))
    has_repeats = len(set(filled)) < len(filled)
    is_odd = lines.count(first) == 1 and kind_of(first) is Kind.TEXT and "column1" in table.columns
    if is_odd and has_repeats and end <= n_rows < len(lines):
        raise InputError(
            f"{table.path} has more lines than there are rows; if {first!r:.60} is a header, give "
            f"{roles.address(table, first)}, and otherwise delete the empty lines at its end"
        )
    if len(filled) == n_rows < end and not table.n_written:
        return [line for line, text in enumerate(lines) if text]
    has_header = is_odd and end == n_rows + 1 and (has_repeats or " " not in first)
    return range(1 if has_header else 0, max(end, min(n_rows, len(lines))))


def unquoted(text: str | None) -> str | None:
    """pandas and R put a value in quotes, even where it has its line to itself."""
    found = re.fullmatch(r'"((?:[^"]|"")+)"', text) if text and text[0] == '"' else None
    return found[1].replace('""', '"') if found else text


def split_lines(table: Table, lines: Values, keys: Sequence[Key]) -> Table | None:
    """A table of ids and labels, if the lines are mostly one of our ids and something else."""
    filled = {line: text for line, text in enumerate(lines) if text}
    if 2 * len(set(filled.values())) <= len(filled):
        return None
    is_suspect = False
    for form in _ID_AND_LABEL:
        found = (form.fullmatch(text) for text in filled.values())
        records = [{part: unquoted(f and f[part]) for part in ("id", "label")} for f in found]
        ids, labels = ({canonical(r[part]) for r in records} - {None} for part in ("id", "label"))
        # The first words of labels repeat, or are all that differs, as in `2 stars`.
        if len(ids) < 0.9 * len(records) or len({str(y).rstrip("s") for y in labels}) < 2:
            continue
        if any(most(i in key.rows for i in ids) for key in keys if key.is_named or key.is_text):
            first_id, first_label = (cell or "" for cell in records[0].values())
            start = 1 if roles.is_plain_id(first_id) or roles.is_label(first_label) else 0
            places = list(map(table.place, filled))
            return Records(table.path, records[start:], places[start:])
        is_suspect |= form is _FIRST_WORD and len(ids) >= max(_FEWEST_LINES, 2 * len(labels))
    if is_suspect:
        raise InputError(
            f"{table.path}: its lines, such as {next(iter(filled.values()))!r:.60}, look like an "
            "id and a label, but the embeddings have no such ids; keep only the label on each line"
        )
    return None
