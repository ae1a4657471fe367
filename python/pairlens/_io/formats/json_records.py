"""JSON Lines, or one JSON document."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import NoRows, listing, warn
from .cells import Kind, is_spark_vector
from .table import INDEX, IsName, Records, Table, describe, open_text

Row = dict[str, Any]
_UNCLEAR = 'its rows are unclear; save a list of records, as orient="records" does'
_DIMENSION = re.compile(r"(dim_?|e|feature_?)\d+|[xyz]")  # Other numbered keys are as likely ids.
_REPLY_VECTOR = re.compile(r"(\b|_)(embeddings?(\.values|\.float)?|vector)$")


def read_json(path: Path, suffix: str, is_name: IsName) -> Table:
    rows, places = [], []
    for place, record in _records(path, suffix, is_name):
        for row in _rows_of_record(record):
            rows.append(row)
            places.append(place)
    if not any(cell is not None for row in rows for cell in row.values()):
        raise NoRows(f"{path}: it is empty")
    return Records(path, rows, places)


def _records(path: Path, suffix: str, is_name: IsName) -> Iterator[tuple[str, Any]]:
    with open_text(path) as file:
        first, *second = [line.strip() for line in islice(filter(str.strip, file), 2)] or [""]
        file.seek(0)
        # A document is on one line, or else its first line is not a whole value.
        is_open = first == "{" or (first.startswith("[") and not first.endswith("]"))
        if is_open or (not second and (suffix == ".json" or first.startswith("[{"))):
            for row, record in enumerate(_unfold(path, _parse(file.read(), 1), is_name)):
                yield f"record {row}", record
        else:
            for line, text in enumerate(file, 1):
                if text.strip():
                    yield f"line {line}", _parse(text.rstrip(), line)


def _parse(text: str, line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise ValueError(
            f"line {line + error.lineno - 1} is not valid JSON at {text[error.pos :][:20]!r} "
            f"({error.msg}); the file must hold one record a line, or one array of records"
        ) from None


def _unfold(path: Path, document: Any, is_name: IsName) -> list[Any]:
    """An array of records, or an object: around that array, of columns, or from id to value."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if {"columns", "data"} <= document.keys() <= {"columns", "index", "data"}:  # orient="split"
        cells = zip(map(str, document["columns"]), zip(*document["data"], strict=True), strict=True)
        return _as_rows(dict(cells) | ({INDEX: document["index"]} if "index" in document else {}))
    values = list(document.values())
    if len(values) > 1 and all(isinstance(v, dict) and v.keys() & values[0].keys() for v in values):
        return _unfold_objects(document, is_name)
    inner = [value for value in values if isinstance(value, list | dict)]
    if len(inner) == 1 and isinstance(inner[0], dict):
        return _unfold(path, inner[0], is_name)
    lists = {name: cell for name, cell in _leaves("", document) if isinstance(cell, list) and cell}
    nested = [cell for cell in lists.values() if isinstance(cell[0], list | dict)]
    are_batches_of_one = len(nested) == len(values) > 1 and set(map(len, nested)) == {1}
    if are_batches_of_one or not (nested or _are_columns(path, lists, is_name)):
        return [{"id": key, "value": value} for key, value in document.items()]
    if "schema.fields" in lists:  # orient="table"
        return document["data"]
    if len(lists) == 1 and nested and isinstance(nested[0][0], dict):
        return _in_order(nested[0])
    count = max(map(len, nested or lists.values()))  # A longer list is about the dimensions.
    return _as_rows({name: cell for name, cell in lists.items() if len(cell) == count})


def _as_rows(columns: Row) -> list[Row]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _unfold_objects(document: Row, is_name: IsName) -> list[Row]:
    """From id to record, or from column to index to cell as pandas writes: the names say which."""
    first = next(iter(document.values()))
    is_outside, is_inside = any(map(is_name, document)), any(map(is_name, first))
    if is_inside and not is_outside:
        return [{"id": key} | record for key, record in document.items()]
    if is_outside and not is_inside and all(c.keys() == first.keys() for c in document.values()):
        return [{INDEX: key} | {name: c[key] for name, c in document.items()} for key in first]
    raise ValueError(_UNCLEAR)


def _are_columns(path: Path, lists: dict[str, list[Any]], is_name: IsName) -> bool:
    """Lists of single values, which may also be the vectors of words such as `id`."""
    kinds = {name: describe(cell[:20]).kind for name, cell in lists.items()}
    named = list(filter(is_name, lists))
    if Kind.FRACTION not in kinds.values():
        return bool(named)
    if Kind.TEXT in kinds.values() or any(kinds[name] is Kind.WHOLE for name in named):
        return True
    if all(_DIMENSION.fullmatch(name) or name in named for name in lists):
        return True
    if named and len(lists) < len(lists[named[0]]):
        raise ValueError(f"{listing(named)} may be a column or the id of a row, so {_UNCLEAR}")
    warn(path, f"its keys, {listing(lists, 4)}, are read as the ids of rows")
    return False


def _rows_of_record(record: Any) -> list[Row]:
    """One row of flat cells; or one for each embedding that a service's reply lists."""
    row = {name or "value": _compact(cell) for name, cell in _leaves("", record)}
    lists = {name: cell for name, cell in row.items() if isinstance(cell, list) and cell}
    if not lists or any(_REPLY_VECTOR.search(n) for n in row if isinstance(row[n], np.ndarray)):
        return [row]
    for name, items in lists.items():
        parts = []
        if isinstance(items[0], list) and _REPLY_VECTOR.search(name):
            # A matrix holds the tokens of one text, unless the reply lists texts or is Ollama's.
            if len(lists.get("texts", ())) == len(items):
                parts = _as_rows({name: items, "texts": lists["texts"]})
            elif "total_duration" in row:
                parts = _as_rows({name: items})
        # Several records that no `index` numbers may be the chunks of one text.
        elif len(items) == 1 or _is_numbered(items) or name.endswith("predictions"):
            parts = [{name: item} for item in _in_order(items) if isinstance(item, dict)]
        inner = [cells for part in parts for cells in _rows_of_record(part)]
        if inner and any(isinstance(cell, np.ndarray) for cell in inner[0].values()):
            has_numbers = any(isinstance(cell, np.ndarray | float) for cell in row.values())
            if any(map(_REPLY_VECTOR.search, inner[0])) or not has_numbers:
                del row[name]
                return [row | cells for cells in inner]
    return [row]


def _is_numbered(items: list[Any]) -> bool:
    """Whether these answer the inputs of one request, which they number from 0."""
    if not all(isinstance(i, dict) and i.keys() <= {"object", "index", "embedding"} for i in items):
        return False
    return {str(item.get("index")) for item in items} == set(map(str, range(len(items))))


def _in_order(items: list[Any]) -> list[Any]:
    return sorted(items, key=lambda item: int(item["index"])) if _is_numbered(items) else items


def _leaves(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict) and not is_spark_vector(value):
        for key, item in value.items():
            yield from _leaves(f"{name}.{key}" if name else key, item)
    else:
        yield name, value


def _compact(value: Any) -> Any:
    if isinstance(value, list) and value and set(map(type, value)) <= {float, int}:
        return np.array(value, np.float64)  # A quarter of the list's memory.
    return value
