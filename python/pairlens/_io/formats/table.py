"""What every format gives: named columns, whose rows are read on demand."""

import gzip
import re
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from ..errors import InputError, listing
from .cells import Array, Kind, kind_of, objects
from .vectors import stack_rows, to_vector

SAMPLE_ROWS = 200
INDEX = "index"  # The column of row names that pandas and R add without a title.

IsName = Callable[[str], bool]  # Whether a word, where it may be data too, names a column.


class Column(NamedTuple):
    kind: Kind
    sample: Sequence[Any] = ()  # The first values, unless they are vectors.
    width: int = 1

    @property
    def is_number(self) -> bool:
        return self.kind in (Kind.FRACTION, Kind.WHOLE)


def describe(sample: Sequence[Any]) -> Column:
    """Go by most of the first values, so that one bad cell does not hide a dimension."""
    if set(map(type, sample)) == {str} and not re.search("_|nan", "".join(sample)):
        with suppress(ValueError):  # The usual case in a wide table, at a tenth of the cost.
            is_whole = all(map(float.is_integer, list(map(float, sample))))
            return Column(Kind.WHOLE if is_whole else Kind.FRACTION, sample)
    known = [cell for cell in sample if not (isinstance(cell, str) and cell.lower() == "nan")]
    counts = Counter(map(kind_of, known))
    del counts[Kind.EMPTY]
    if Kind.FRACTION in counts:
        counts[Kind.FRACTION] += counts.pop(Kind.WHOLE, 0)
    kind = max(Kind, key=counts.__getitem__) if counts else Kind.EMPTY
    if kind is not Kind.VECTOR:
        return Column(kind, sample)
    try:
        return Column(kind, width=len(to_vector(sample[0])))
    except ValueError:  # It is reported, with its place, when the column is read.
        return Column(kind, width=0)


class Table(ABC):
    path: Path
    columns: dict[str, Column]
    is_flat = True  # Not a container of arrays: single numbers may be dimensions of one embedding.
    is_typed = False  # In text, which a person may have typed.
    is_settled = False  # We wrote its labels, after they were checked.
    is_list = False  # One value a line, so a blank or first line may or may not be a row.
    is_partitioned = False  # Its rows were sorted into partitions when it was written.
    has_index = False  # Its writer added the column INDEX.
    n_written = 0  # Of a list that was read: its lines up to the last "", which is surely a row.

    @abstractmethod
    def values(self, name: str) -> Array:
        """One column as it is stored."""

    def matrix(self, names: list[str]) -> Array:
        """One column of vectors, or several of single numbers side by side."""
        if self.holds_vectors(names):
            return stack_rows(self.values(names[0]), names, self.place)
        return stack_rows(map(list, zip(*map(self.values, names), strict=True)), names, self.place)

    def holds_vectors(self, names: list[str]) -> bool:
        return len(names) == 1 and not self.columns[names[0]].is_number

    def count_rows(self) -> int:
        return len(self.values(min(self.columns, key=lambda name: self.columns[name].width)))

    def without_header(self) -> "Table":
        """With the line that was taken for its header, if there is one, as the first row."""
        return self

    def place(self, row: int) -> str:
        """Where the user will find a row that was read."""
        return f"row {row}"

    def lines(self) -> Sequence[int]:
        """Where each row starts, if the file stays whole when some rows' lines are cut out."""
        return ()

    def find(self, name: str | None) -> str | None:
        """The column that a user means: letter case and the enclosing groups may be left out."""
        if not name or name in self.columns:
            return name or None
        wanted = name.strip().lstrip("/").casefold()
        found = [own for own in self.columns if own.casefold() == wanted] or [
            own for own in self.columns if own.casefold().endswith((f"/{wanted}", f".{wanted}"))
        ]
        return found[0] if len(found) == 1 else None

    def require(self, name: str) -> str:
        if (found := self.find(name)) is None:
            raise InputError(f"{self.path} has no {name!r}; it has {listing(self.columns)}")
        return found


class Records(Table):
    """Rows in memory, as they came from text. Any may lack a column, or bring a new one."""

    is_typed = True

    def __init__(self, path: Path, rows: Sequence[Mapping[str, Any]], places: Sequence[str] = ()):
        self.path, self._rows, self._places = path, rows, places
        cells = defaultdict(list)
        for row in rows:
            for name, cell in row.items():
                if cell is not None:
                    cells[name].append(cell)
        self.columns = {name: describe(own[:SAMPLE_ROWS]) for name, own in cells.items()}

    def values(self, name: str) -> Array:
        """A row with `label.choices` in place of `label` has an object there."""
        inner = [own for own in self.columns if own.startswith(f"{name}.")]
        rows = self._rows
        return objects(
            [r[name] if name in r else {n: r[n] for n in inner if n in r} or None for r in rows]
        )

    def place(self, row: int) -> str:
        return self._places[row] if self._places else super().place(row)

    def lines(self) -> Sequence[int]:
        lines = {int(place[5:]): None for place in self._places if place.startswith("line ")}
        return list(lines) if len(lines) == len(self._rows) else ()


def open_text(path: Path, encoding: str = "utf-8-sig") -> IO[str]:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    return opener(path, "rt", encoding=encoding, newline="")
