"""The one writer of commands: it replaces nothing unasked, and its tables read back the same."""

import csv
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from .._base.atomic import atomic_path, check_output
from .files import expanded, find_file
from .formats.cells import FORMULA, is_blank, is_fragile, unguarded
from .roles import names as roles

TABLES = (".csv", ".tsv", ".jsonl", ".parquet")
_REPORT_END = b"<footer>Made with pairlens "


def check_target(path: Path, inputs: Iterable[str], *, overwrite: bool) -> None:
    """`inputs` are what the user gave to read: files, folders, patterns or columns."""
    found = filter(None, (find_file(name) for text in inputs for name in expanded(text)))
    read = (file for given, _ in found for file in (given, *given.rglob("*.*")))
    check_output(path, (file for file in read if file.suffix != ".html"))
    if overwrite or not path.exists() or not (size := path.stat().st_size):
        return
    with path.open("rb") as file:
        file.seek(max(0, size - 100))
        if _REPORT_END in file.read():
            return
    raise FileExistsError(
        f"cannot write {path}: it exists; choose another name, or give --overwrite"
    )


def write_table(path: Path, columns: Mapping[str, Sequence[Any]]) -> None:
    """Write the columns, whole or not at all. None and NaN are empty cells."""
    table, suffix = {name: _plain(cells) for name, cells in columns.items()}, path.suffix.lower()
    with atomic_path(path) as draft:
        if suffix == ".parquet":
            import pyarrow as pa
            from pyarrow import parquet

            parquet.write_table(pa.table(table), draft)
        elif suffix == ".jsonl":
            rows = (dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True))
            with draft.open("w", encoding="utf-8", errors="backslashreplace") as file:
                file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
        else:
            lines = as_lines(table)
            # Without the mark, Excel takes UTF-8 for the system's own encoding.
            is_ascii = all(cell.isascii() for cells in lines for cell in cells)
            encoding, mark = "utf-8" if is_ascii else "utf-8-sig", "\t" if suffix == ".tsv" else ","
            with draft.open("w", encoding=encoding, errors="backslashreplace", newline="") as file:
                csv.writer(file, delimiter=mark).writerows(lines)


def as_lines(columns: Mapping[str, Sequence[Any]]) -> list[tuple[str, ...]]:
    """The header and the rows, as the text that a spreadsheet leaves as it is."""
    guarded = (
        [_guarded(cell, name) for cell in (name, *_plain(columns[name]))] for name in columns
    )
    return list(zip(*guarded, strict=True))


def _plain(cells: Any) -> list[Any]:
    """Python's own numbers, or else text: one kind a column."""
    values = [cell.item() if hasattr(cell, "item") else cell for cell in cells]
    if all(value is None or isinstance(value, int | float) for value in values):
        return [None if is_blank(value) else value for value in values]
    return [None if value is None else str(value) for value in values]


def _guarded(cell: Any, column: str) -> str:
    """An apostrophe keeps a formula from running, and a label as it is. `row` mends an id."""
    is_label = roles.is_label(column) or column == roles.PREDICTED
    if not isinstance(cell, str | int):
        return "" if cell is None else str(cell)
    text = str(cell)
    is_changed = is_fragile(text) if is_label else FORMULA.match(text)
    return f"'{text}" if is_changed or unguarded(text) != text else text
