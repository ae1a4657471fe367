"""Lining up the rows of two files: by id where both have ids, else by position."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from . import names as roles
from .cells import Kind, objects
from .columns import is_distinct
from .labels import canonical, read_column
from .source import Array, InputError, Source, blaming, listing, warn

Order = NDArray[np.intp]


@dataclass
class Key:
    """A column that may identify the rows."""

    source: Source
    name: str
    is_firm: bool  # It is named `id`, or by --id; others count only if their values agree.

    @cached_property
    def ids(self) -> list[str | None]:
        with blaming(self.source.path):
            ids = list(map(canonical, read_column(self.source, self.name)))
        return list(filter(None, ids)) if self.source.is_list else ids

    @cached_property
    def rows(self) -> dict[str | None, int]:
        return {value: row for row, value in enumerate(self.ids)}

    @property
    def is_unique(self) -> bool:
        return len(self.rows) == len(self.ids) and None not in self.rows

    @property
    def is_text(self) -> bool:
        return self.source.fields[self.name].kind is Kind.TEXT

    @property
    def is_row_number(self) -> bool:
        return not self.is_firm and not self.is_text and roles.is_index(self.name)

    def require_unique(self) -> None:
        for row, value in enumerate(self.ids):
            if value is None:
                where = self.source.place(row)
                raise InputError(f"{self.source.path}: {where} has no id in {self.name!r}")
            if self.rows[value] != row:
                places = " and ".join(map(self.source.place, (row, self.rows[value])))
                raise InputError(f"{self.source.path}: {places} have the same id, {value!r:.60}")


@dataclass
class Encoder:
    source: Source
    matrix: Array
    keys: list[Key]
    part: str | None = None  # Its name within the file, if the user chose it.
    origin: int = 0
    order: Order | None = None

    def ids(self) -> Array | None:
        """The ids to show the user, from a column whose name says that it holds them."""
        for key in self.keys:
            if key.is_firm or roles.is_id(key.name) or (key.is_text and roles.is_index(key.name)):
                return objects(key.ids)
        return None

    def in_order(self, values: list[object]) -> list[object]:
        """A column of its own file, in the order of the matched matrix."""
        return values if self.order is None else [values[row] for row in self.order]

    def match(self, first: "Encoder") -> None:
        if self.source is not first.source and (keys := shared_key(first.keys, self.keys)):
            self.order = order_of_encoder(*keys)
        if len(self.matrix) != len(first.matrix):
            raise InputError(
                f"{self.source.path} has {len(self.matrix):,} rows, but {first.source.path} has "
                f"{len(first.matrix):,}; every encoder must have the same rows"
            )
        if self.order is not None:
            self.matrix = self.matrix[self.order]


def find_keys(source: Source, id_column: str | None, used: Collection[str]) -> list[Key]:
    """The possible ids of a source, best first. `used` are its dimensions and labels."""
    if id_column is not None and (name := source.find(id_column)):
        return [Key(source, name, True)]
    names = [
        name
        for name, field in source.fields.items()
        if name not in used and field.kind is not Kind.VECTOR
    ]
    if plain := [name for name in names if roles.is_plain_id(name)]:
        return [Key(source, min(plain, key=len), True)]
    names = [
        name for name in names if is_distinct(source.fields[name]) and not roles.is_label(name)
    ]
    names.sort(key=lambda name: not roles.is_id(name))
    return [Key(source, name, False) for name in names[:8]]


def shared_key(ours: list[Key], theirs: list[Key]) -> tuple[Key, Key] | None:
    """The columns by which two files' rows match, if there are any."""
    doubts = []
    for a in ours:
        for b in theirs:
            if a.is_firm and b.is_firm:
                return a, b
            same_name = a.name.casefold() == b.name.casefold()
            # pandas renumbers rows at will, so its index is no proof that two rows are one item.
            if a.is_row_number or b.is_row_number:
                if a.is_row_number and b.is_row_number and a.ids != b.ids:
                    doubts.append(b)
                continue
            is_named = all(k.is_firm or roles.is_id(k.name) or k.name == "column1" for k in (a, b))
            if not (same_name or is_named or (a.is_text and b.is_text)):
                continue
            common = len(a.rows.keys() & b.rows.keys())
            if a.is_unique and b.is_unique and common == min(len(a.rows), len(b.rows)):
                if not (same_name or b.is_text or a.ids == b.ids):
                    warn(b.source.path, f"its {b.name!r} is taken for the ids in {a.source.path}")
                return a, b
            if same_name and a.ids != b.ids:
                doubts.append(b)
    if doubts and len(doubts[0].ids) == len(ours[0].ids):
        name = doubts[0].name
        warn(
            doubts[0].source.path,
            f"its {name!r} differs from that of {ours[0].source.path}, and rows are matched by "
            f"position; to match by that column, give --id {name}",
        )
    return None


def order_of_encoder(ours: Key, theirs: Key) -> Order | None:
    """Their row for each of ours; None if the order is the same."""
    if ours.ids == theirs.ids:
        return None
    ours.require_unique()
    theirs.require_unique()
    for has, lacks in ((ours, theirs), (theirs, ours)):
        if absent := [value for value in has.ids if value not in lacks.rows]:
            raise InputError(
                f"{lacks.source.path} lacks {len(absent):,} of the ids in {has.source.path}: "
                f"{listing(absent, 4)}; every encoder must have the same rows"
            )
    return np.array([theirs.rows[value] for value in ours.ids])


def labels_by_id(
    rows: dict[str | None, int], path: Path, key: Key, labels: list[object]
) -> list[object]:
    """Place labels, which may cover only some rows, at the `rows` of the file at `path`."""
    placed: list[object] = [None] * len(rows)
    unknown = []
    for row, (value, label) in enumerate(zip(key.ids, labels, strict=True)):
        if canonical(label) is None:
            continue
        where = f"{key.source.path}: {key.source.place(row)}"
        if value is None:
            raise InputError(f"{where} has a label and no id in {key.name!r}")
        if value not in rows:
            unknown.append(value)
        elif (earlier := canonical(placed[rows[value]])) in (None, canonical(label)):
            placed[rows[value]] = label
        else:
            raise InputError(
                f"{where} gives the id {value!r:.60} the label {label!r:.60}, "
                f"but an earlier row gives it {earlier!r:.60}"
            )
    if unknown and all(label is None for label in placed):
        raise InputError(
            f"{key.source.path}: none of its ids ({listing(unknown, 4)}) is among those of {path} "
            f"({listing(rows, 4)})"
        )
    if unknown:
        warn(
            key.source.path,
            f"{len(unknown):,} of its ids are not in {path}, and their labels are not used: "
            f"{listing(unknown, 4)}",
        )
    return placed
