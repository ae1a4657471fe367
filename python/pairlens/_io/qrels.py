"""Judgments of relevance, as TREC and BEIR publish them, joined to rows by id."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from .errors import InputError, blaming, listing
from .files import Name, locate
from .formats import ARROW, open_table, suffix_of
from .formats.records import Layout
from .formats.table import open_text
from .roles.names import words
from .roles.values import canonical, cells_of

_TITLES = (
    "q_?id|(query|topic)(_?id)?",
    "[dp]_?id|docno|(corpus|doc|document|passage)(_?id)?",
    "score|rel|relevance|grade|label",
)
_FORM = "a line must have a query's id, 0, a row's id and a grade, or else lack the 0"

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
        raise InputError(f"{path} judges none of the queries; it has {listing(absent) or 'none'}")
    return (*map(list, zip(*grades, strict=True)), list(grades.values())), len(absent)


def _rows_by_id(ids: Any) -> dict[str | None, int]:
    """-1 for an id that repeats."""
    counts = Counter(keys := list(map(canonical, ids.tolist())))
    return {key: row if counts[key] == 1 else -1 for row, key in enumerate(keys) if key}


def _judgments(path: Path) -> Iterator[tuple[str, str | None, str | None, float]]:
    columns: list[int] = []
    for place, cells in _lines(path):
        if not columns:
            width, columns = len(cells), _titled(cells)
            if columns:
                continue
            columns = [0, -2, -1] if width in (3, 4) else []
        grade = math.nan
        with suppress(ValueError, TypeError):
            if columns and len(cells) == width:
                grade = float(cells[columns[2]]) if columns[2:] else 1
        if not math.isfinite(grade):
            raise ValueError(f"{place} is {list(cells)!r:.80}; {_FORM}, as BEIR's does")
        yield place, canonical(cells[columns[0]]), canonical(cells[columns[1]]), grade


def _titled(cells: Sequence[Any]) -> list[int]:
    """Where a header has the query, the row and the grade. Two columns need no grade."""
    titles = [words(str(cell)) for cell in cells]
    found = [[k for k, title in enumerate(titles) if re.fullmatch(p, title)] for p in _TITLES]
    found = found[: max(len(cells), 2)]
    return [max(own, key=lambda k: "id" in titles[k]) for own in found] if all(found) else []


def _lines(path: Path) -> Iterator[Line]:
    if suffix_of(path) in (*ARROW, ".jsonl", ".ndjson"):
        table = open_table(path, lambda _: False)
        yield "its header", list(table.columns)
        rows = zip(*(cells_of(table, name) for name in table.columns), strict=True)
        yield from ((table.place(row), cells) for row, cells in enumerate(rows))
        return
    with open_text(path) as file:
        first = next((line.strip() for line in file if line.strip(" \t\r\n,;")), "")
    is_spaced = len(first.split()) > max(2, *(first.count(mark) + 1 for mark in ",;"))
    mark = " " if is_spaced or "\t" in first else max(",;", key=first.count)
    for line, text in Layout(mark, has_quotes=True).filled(path):
        own = "\t" if mark == " " and text.count("\t") > 1 else mark
        text = text.strip(f" \t{own}")
        cells = Layout(own, True).cells((line, text.replace("\t", " ") if own == " " else text))
        yield f"line {line}", cells
