"""The rows of a first table, to which encoders and columns of other tables are joined."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError, listing, warn
from ..formats.cells import Array, most, objects, variety
from ..formats.table import Table
from ..roles import names as roles
from ..roles.values import Cells, Values, canonical
from .keys import NO_ID, Key, Rows, find_keys
from .lines import fit_lines
from .match import match
from .pairs import Places


class Joined:
    def __init__(self, first: Rows, id_column: str | None, parallel: Collection[Path]):
        """Tables that are `parallel` are in the order of the first, unless they have keys."""
        self.rows = first._replace(keys=[*first.keys])
        self._id, self._parallel = id_column, parallel
        self.places: dict[Table, Places] = {first.table: range(first.length)}

    def add_encoder(self, encoder: Rows) -> Array | None:
        """Its row for each of ours, unless the order is the same."""
        found = None if encoder.table is self.rows.table else match(self.rows, encoder, self._id)
        places, key = found or (range(encoder.length), encoder.table.path)
        if not len({*places} - {None}) == len(places) == self.rows.length:
            raise InputError(
                f"{key} does not have each row of {self.rows.table.path} just once; "
                "every encoder must have the same rows, and shards need --shards"
            )
        self.places[encoder.table] = places
        order = np.argsort(np.array(places)) if found else None
        self._adopt(encoder.keys, order=order)
        return order

    def _adopt(self, keys: list[Key], **changes: Any) -> None:
        """A later table may be joined by a key that only an earlier one has."""
        known = {key.name for key in self.rows.keys}
        self.rows.keys.extend(replace(key, **changes) for key in keys if key.name not in known)

    def with_key(self, table: Table) -> tuple[Table, str | None]:
        """The table, with its first line as a row if that has one of our ids; and that column."""
        if (chosen := table.find(self._id)) or any(map(roles.is_label, table.columns)):
            return table, chosen
        keys = [key for key in self.rows.keys if key.is_text and key.is_varied]
        for number, (name, column) in enumerate(table.columns.items(), 1):
            cells = list(map(canonical, column.sample))
            ids = next((k.rows for k in keys if most(c in k.rows for c in cells)), None)
            if ids is None or table.is_list or variety(cells) < 0.5:
                continue
            if name not in ids:
                return table, name
            if name.isalpha():  # As `word` is among the words of a vocabulary.
                raise InputError(
                    f"{table.path}: its first line may be a header, or a row with the id {name!r}; "
                    "give it the header id,label"
                )
            return table.without_header(), f"column{number}"
        return table, None

    def ids(self) -> Array | None:
        """From a column whose name says that it holds them."""
        keys = [key for key in self.rows.keys if key.is_named and key.is_varied]
        return objects(max(keys, key=lambda key: key.is_chosen).values) if keys else None

    def pairs(self, cells: Cells) -> Iterator[tuple[int, int]]:
        """Each line that has a value and is one of our rows, and that row."""
        table, names, values = cells
        if table not in self.places:
            self.places[table] = self._join(cells)
        if len(places := self.places[table]) != len(values):
            raise InputError(
                f"{table.path} has {len(places):,} rows, and {len(values):,} in {names[0]!r}"
            )
        return ((line, row) for line, row in enumerate(places) if values[line] and row is not None)

    def merged(self, columns: Sequence[Cells]) -> Values:
        """One value a row, from lines and tables that must agree."""
        merged: Values = [None] * self.rows.length
        for cells in columns:
            pairs = self.pairs(cells)
            if cells is columns[0] and self.places[cells.table] == range(len(merged)):
                merged = list(cells.values)  # The usual case, at a tenth of the cost.
                continue
            for line, row in pairs:
                if merged[row] not in (None, cells.values[line]):
                    raise InputError(self._dispute(columns, row))
                merged[row] = cells.values[line]
        return merged

    def _dispute(self, columns: Sequence[Cells], row: int) -> str:
        answers = {
            cells.values[line]: f"{cells.table.place(line)} of {cells.table.path}"
            for cells in columns
            for line, own in self.pairs(cells)
            if own == row
        }
        item = "" if (ids := self.ids()) is None else f", the id {ids[row]!r:.60},"
        given = " but ".join(f"{value!r:.60} in {place}" for value, place in answers.items())
        return f"row {row}{item} is {given}; correct one, or empty its cell"

    def _join(self, cells: Cells) -> Places:
        table, names, values = cells
        lines = fit_lines(table, values, self.rows.length) if table.is_list else range(len(values))
        theirs = Rows(table, len(lines), find_keys(table, self._id, names), is_encoder=False)
        is_parallel = table.path in self._parallel and not theirs.keys
        if (found := match(self.rows, theirs, NO_ID if is_parallel else self._id)) is None:
            self._adopt(theirs.keys, is_assumed=not self.rows.has_ids)
            if lines == range(len(values)):
                return lines
            return list(map({line: row for row, line in enumerate(lines)}.get, range(len(values))))
        places, key = found
        strangers = [line for line, row in enumerate(places) if row is None and values[line]]
        if strangers and key.table is table:
            if None in (ids := [key.values[line] for line in strangers]):
                place = table.place(strangers[ids.index(None)])
                raise InputError(f"{table.path}: {place} has a label and no id in {key.name!r}")
            other = self.rows.table.path
            warn(table.path, f"{len(ids):,} of its ids are not in {other}: {listing(ids, 4)}")
        return [*[None] * (len(values) - len(places)), *places]  # A header was no row.
