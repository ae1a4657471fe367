"""JSON Lines, or one JSON document."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from . import names as roles
from .cells import SAMPLE_ROWS, Kind, describe, objects, stack_numbers, stack_vectors
from .source import Array, Source, listing, open_text, warn


class JsonRecords(Source):
    def __init__(self, path: Path, suffix: str):
        self.path = path
        self._places: list[str] = []
        # Only the cells that are there, by row: any record may lack a key or bring a new one.
        self._columns: dict[str, dict[int, Any]] = {}
        for row, (place, record) in enumerate(_records(path, suffix)):
            self._places.append(place)
            for name, cell in _flatten("", record):
                if cell is not None:
                    self._columns.setdefault(name or "value", {})[row] = cell
        if not self._columns:
            raise ValueError("it is empty")
        self.fields = {
            name: describe(list(islice(cells.values(), SAMPLE_ROWS)))
            for name, cells in self._columns.items()
        }

    def values(self, name: str) -> Array:
        return objects(list(map(self._columns[name].get, range(len(self._places)))))

    def matrix(self, names: list[str]) -> Array:
        if self.fields[names[0]].kind is Kind.VECTOR:
            return stack_vectors(self.values(names[0]), names[0], self.place)
        return stack_numbers(zip(*map(self.values, names), strict=True), names, self.place)

    def place(self, row: int) -> str:
        return self._places[row]


def _records(path: Path, suffix: str) -> Iterator[tuple[str, Any]]:
    with open_text(path) as file:
        first, *second = [line.strip() for line in islice(filter(str.strip, file), 2)] or [""]
        file.seek(0)
        # A document is on one line, or else its first line is not a whole value.
        is_open = first == "{" or (first.startswith("[") and not first.endswith("]"))
        if is_open or (not second and (suffix == ".json" or first.startswith("[{"))):
            for row, record in enumerate(_rows_of(path, _parse(file.read(), 1))):
                yield f"record {row}", record
        else:
            for line, text in enumerate(file, 1):
                if text.strip():
                    yield f"line {line}", _parse(text.rstrip(), line)


def _rows_of(path: Path, document: Any) -> list[Any]:
    """An array of records, or an object: around that array, of columns, or from id to value."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    lists = {key: value for key, value in document.items() if isinstance(value, list) and value}
    for value in lists.values():
        if isinstance(value[0], dict) and len(lists) == 1:
            return value
    if any(isinstance(value[0], list) or roles.has_role(key) for key, value in lists.items()):
        rows = max(map(len, lists.values()))
        columns = {key: value for key, value in lists.items() if len(value) == rows}
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    if any(isinstance(value, dict) for value in document.values()):
        raise ValueError('its rows are unclear; save a list of records, as orient="records" does')
    if lists:
        warn(path, f"its keys, {listing(document, 4)}, are read as the ids of rows")
    return [{"id": key, "value": value} for key, value in document.items()]


def _parse(text: str, line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise ValueError(
            f"line {line + error.lineno - 1} is not valid JSON at {text[error.pos :][:20]!r} "
            f"({error.msg}); the file must hold one record a line, or one array of records"
        ) from None


def _flatten(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _flatten(f"{name}.{key}" if name else key, item)
    elif isinstance(value, list) and set(map(type, value)) <= {float, int}:
        yield name, np.array(value, np.float64)  # A quarter of the list's memory.
    else:
        yield name, value
