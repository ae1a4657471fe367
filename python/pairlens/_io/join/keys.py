"""The columns that may tell which item a row is."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, takewhile
from typing import NamedTuple

from ..formats.cells import Array, Kind, most, variety
from ..formats.table import INDEX, Table
from ..roles import names as roles
from ..roles.values import Values, canonical, cells_of

NO_ID = "none"  # --id none: rows match by position.
_MOST_KEYS = 16
_MOSTLY_DISTINCT = 0.75  # A key with a few repeats is a key with a fault, and no other column.
_NUMBERED = re.compile(r"(.*?)(\d{1,18})(\D*)")
_WORD = re.compile(r"[^\W\d_]+|[^\D0]\d*|0(?!\d)")
_FILE = re.compile(r"(?:.*[/\\])?(?:[0-9a-f]{8}-(?![0-9a-f]{4}-))?(.*?)(?:\.\w+)?(?:\?.*)?", re.S)


@dataclass(eq=False)
class Key:
    table: Table
    name: str
    is_chosen: bool = False  # By --id, which settles every doubt.
    order: Array | None = None  # Its table's line for each row, if those differ.
    is_assumed: bool = False  # Its table was joined by position, to rows without ids.

    def __post_init__(self) -> None:
        name, column = self.name, self.table.columns[self.name]
        self.is_text = column.kind is Kind.TEXT
        self.is_prose = most(str(cell).count(" ") > 1 for cell in column.sample)
        self.is_index = roles.is_index(name) and not (self.is_text or self.is_chosen)
        is_first = name == "column1" and not self.is_prose
        is_id = self.is_chosen or is_first or roles.is_id(name) or roles.is_index(name)
        self.is_named = is_id and not self.is_index
        # With a line for each annotator, an id is distinct among the lines of one.
        samples = (self.table.columns[other].sample for other in roles.annotators(self.table))
        within = min((variety(zip(column.sample, s, strict=False)) for s in samples), default=0)
        is_firm = self.is_chosen or roles.is_plain_id(name) or name == "custom_id"
        self.is_varied = is_firm or max(variety(column.sample), within) >= _MOSTLY_DISTINCT

    def __str__(self) -> str:
        return f"{self.name!r} of {self.table.path}"

    @property
    def is_writers_index(self) -> bool:
        return (self.table.has_index and self.name == INDEX) or self.name.startswith("Unnamed")

    @cached_property
    def values(self) -> Values:
        values = list(map(canonical, cells_of(self.table, self.name)))
        return values if self.order is None else [values[line] for line in self.order]

    @cached_property
    def rows(self) -> dict[str | None, int]:
        return {value: row for row, value in enumerate(self.values) if value is not None}

    @property
    def is_unique(self) -> bool:
        return len(self.rows) == len(self.values)

    @cached_property
    def stems(self) -> Values:
        """Its values without folders, suffixes, letter case, or what Label Studio puts first."""
        if self.is_prose or not self.is_text:
            return self.values
        return [value and spelling(_FILE.sub(r"\1", value, 1)) for value in self.values]

    @cached_property
    def numbers(self) -> list[int]:
        """The number in each value, if all are like 7, or all like request-7."""
        matches = (_NUMBERED.fullmatch(value or "") for value in self.values)
        found = list(filter(None, takewhile(bool, matches)))
        are_alike = len(found) == len(self.values) and len({f.group(1, 3) for f in found}) == 1
        return [int(each[2]) for each in found] if are_alike else []

    @cached_property
    def is_numbering(self) -> bool:
        """Whether it gives rows, or runs of rows, consecutive numbers in some order."""
        runs = sorted(number for number, _ in groupby(self.numbers))
        return len(runs) > 1 and runs == list(range(runs[0], runs[0] + len(runs)))

    @property
    def is_counter(self) -> bool:
        return self.is_numbering and self.numbers == sorted(self.numbers)

    def place(self, row: int) -> str:
        return self.table.place(row if self.order is None else self.order[row])


class Rows(NamedTuple):
    """One side of a join."""

    table: Table
    length: int
    keys: list[Key]
    is_encoder: bool = True  # Other tables may leave rows out, repeat them, or be about others.

    @property
    def has_ids(self) -> bool:
        return any(key.is_varied and not key.is_index for key in self.keys)


def find_keys(table: Table, id_column: str | None, used: Collection[str]) -> list[Key]:
    """Those that may be ids or show a wrong order, best first. `used` are dimensions or labels."""
    if id_column != NO_ID and (name := table.find(id_column)):
        return [Key(table, name, is_chosen=True)]
    names = [
        name
        for name, column in table.columns.items()
        if name not in used or roles.is_text(name)
        if not (table.is_list or roles.is_annotator(name) or roles.is_label(name))
        if column.kind in (Kind.TEXT, Kind.WHOLE) or (column.is_number and roles.is_id(name))
    ]
    names.sort(key=lambda name: (not roles.is_plain_id(name), not roles.is_known(name)))
    return [Key(table, name) for name in names[:_MOST_KEYS]]


def spelling(value: str | None) -> str:
    """Words and numbers only, without leading zeros, each between spaces."""
    return f" {' '.join(_WORD.findall((value or '').casefold()))} "
