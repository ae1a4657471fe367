"""Writing a table of findings."""

import csv
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from .._base.atomic import atomic_path, check_output
from .cells import is_blank
from .formats import locate

_SUFFIXES = (".csv", ".tsv", ".jsonl", ".parquet")
# What a spreadsheet would run, in its full-width forms too. A plain number such as -1 is safe.
_FORMULA = re.compile(r"(?![-+]?[0-9]*\.?[0-9]+\Z)\s*[-=+@－＝＋＠]|[\t\r]")


def check_table(path: Path, inputs: Iterable[str | None]) -> None:
    """Refuse, before any work, a name that is no table's or that is among the user's `inputs`."""
    if path.suffix.lower() not in _SUFFIXES:
        raise ValueError(f"cannot write {path}: a table's name must end in {' '.join(_SUFFIXES)}")
    files: list[Path] = []
    for name in filter(None, inputs):
        with suppress(FileNotFoundError):  # A column, or a fault that its reader will report.
            found = locate(name).path
            files += found.iterdir() if found.is_dir() else [found]
    check_output(path, files)


def write_table(path: Path, columns: Mapping[str, Sequence[Any]]) -> None:
    """Write the columns, whole or not at all. None and NaN are empty cells."""
    table = {name: _plain(cells) for name, cells in columns.items()}
    rows, suffix = zip(*table.values(), strict=True), path.suffix.lower()
    with atomic_path(path) as draft:
        if suffix == ".parquet":
            import pyarrow as pa
            from pyarrow import parquet

            parquet.write_table(pa.table(table), draft)
            return
        with draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
            if suffix == ".jsonl":
                records = (dict(zip(table, row, strict=True)) for row in rows)
                file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
            else:
                writer = csv.writer(file, delimiter="\t" if suffix == ".tsv" else ",")
                writer.writerow(map(_inert, table))
                writer.writerows(map(_inert, row) for row in rows)


def _plain(cells: Any) -> list[Any]:
    """Python's own numbers, or else text: one kind a column."""
    values = [cell.item() if hasattr(cell, "item") else cell for cell in cells]
    if all(value is None or isinstance(value, int | float) for value in values):
        return [None if is_blank(value) else value for value in values]
    return [None if value is None else str(value) for value in values]


def _inert(cell: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from taking text for a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
