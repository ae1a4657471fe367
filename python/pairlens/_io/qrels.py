"""Judgments of relevance, as TREC and BEIR publish them, joined to rows by id."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from .errors import InputError, blaming, listing
from .files import Name, locate
from .formats import ARROW, open_table, suffix_of
from .formats.layout import find_layout
from .roles.names import words
from .roles.values import canonical, cells_of

_TITLES = (
    "q_?id|query_?id|topic(_?id)?",
    "[dp]_?id|docno|(corpus|doc|document|passage)_?id",
    "score|rel|relevance|grade|label",
)
_FORM = "expected a query's id, a document's id and a grade; TREC's files have 0 after the first"

Line = tuple[str, Sequence[Any]]  # Its place, and its cells.


def read_qrels(name: Name, query_ids: Any, gallery_ids: Any) -> tuple[Any, int]:
    """(Rows of the queries, rows of the gallery, grades), and how many queries have no row."""
    path = locate(name)[0]
    if query_ids is None or gallery_ids is None:
        lacking = "queries have" if query_ids is None else "gallery has"
        raise InputError(f"{path} joins by id, and the {lacking} none; add them, or give --id")
    queries, gallery = _rows_by_id(query_ids), _rows_by_id(gallery_ids)
    grades, absent = dict[tuple[int, int], float](), dict[str, None]()
    with blaming(path):
        for place, query, item, grade in _judgments(path):
            if query not in queries and (item in gallery or grade <= 0):
                absent[str(query)] = None  # trec_eval too passes over a query that was not run.
            elif item in gallery or grade > 0:
                for key, rows, side in (query, queries, "queries"), (item, gallery, "gallery"):
                    if rows.get(key, -1) < 0:
                        count = "several rows" if key in rows else "no row"
                        raise ValueError(f"{place}: {key!r:.60} is the id of {count} of the {side}")
                if grades.setdefault((queries[query], gallery[item]), grade) != grade:
                    raise ValueError(f"{place} gives {query!r:.60} and {item!r:.60} another grade")
    if not grades:
        raise InputError(f"{path} judges none of the queries; it has {listing(absent)}")
    return (*map(list, zip(*grades, strict=True)), list(grades.values())), len(absent)


def _rows_by_id(ids: Any) -> dict[str | None, int]:
    """-1 for an id that repeats."""
    counts = Counter(keys := list(map(canonical, ids.tolist())))
    return {key: row if counts[key] == 1 else -1 for row, key in enumerate(keys) if key}


def _judgments(path: Path) -> Iterator[tuple[str, str | None, str | None, float]]:
    columns: list[int] = []
    for place, cells in _lines(path):
        if not columns:
            if columns := _titled(cells):
                widths = range(max(columns) + 1, len(cells) + 1)
                continue
            columns, widths = [0, -2, -1], range(max(len(cells), 3), min(len(cells), 4) + 1)
        grade = math.nan
        with suppress(ValueError, TypeError):
            if len(cells) in widths:
                grade = float(cells[columns[2]]) if columns[2:] else 1
        if not math.isfinite(grade):
            raise ValueError(f"{place} is {list(cells)!r:.80}; {_FORM}")
        yield place, canonical(cells[columns[0]]), canonical(cells[columns[1]]), grade


def _matches(cells: Sequence[Any]) -> list[list[bool]]:
    return [[bool(re.fullmatch(title, words(str(cell)))) for cell in cells] for title in _TITLES]


def _titled(cells: Sequence[Any]) -> list[int]:
    """Where a header has the query, the row and the grade. Two columns need no grade."""
    found = [own.index(True) if any(own) else -1 for own in _matches(cells)][: max(len(cells), 2)]
    return [] if -1 in found else found


def _lines(path: Path) -> Iterator[Line]:
    if suffix_of(path) in (*ARROW, ".jsonl", ".ndjson"):
        table = open_table(path, lambda _: False)
        yield "its header", list(table.columns)
        rows = zip(*(cells_of(table, name) for name in table.columns), strict=True)
        yield from ((table.place(row), cells) for row, cells in enumerate(rows))
        return
    layout = find_layout(path, suffix_of(path), lambda title: any(map(any, _matches([title]))))
    if not any(_titled(layout.cells(top)) for top in islice(layout.filled(path), 1)):
        layout = layout._replace(skipped=0)  # Only a header shows that lines above it are a title.
    for line, text in layout.filled(path):
        is_spaced = layout.separator == " " or text.count(layout.separator) < 2  # As in TREC.
        cells = layout.cells((line, text.rstrip(",;\t ")))
        cells = " ".join(cells).split() if is_spaced else cells
        yield f"line {line}", cells
