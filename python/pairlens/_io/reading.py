"""Where the labels, texts and groups of some rows are, from what the user said."""

import os
from collections.abc import Callable
from pathlib import Path

import numpy as np

from . import folders
from .errors import InputError, blaming, listing
from .files import Files, Name, expanded, find_file, locate
from .formats import SUFFIXES, suffix_of
from .formats.cells import Array, Kind, objects
from .formats.table import Table, open_text
from .join.joined import Joined
from .join.keys import NO_ID, Rows
from .join.lines import split_lines, unquoted
from .roles import names as roles
from .roles.classes import as_labels, settle
from .roles.labels import given_labels, group_columns, label_columns, named_labels, text_columns
from .roles.values import Cells, Values, canonical, plain_values, texts_of
from .worksheets import Rounds, asked_in, without_skips

Source = tuple[Table, list[str]]  # A table, and the columns in it that have some role.


class Reading:
    def __init__(self, files: Files, first: Rows):
        self._files, self._options = files, files.options
        self._beside = beside = files.beside.get(first.table.path, {})
        self._metadata = list(map(files.open, beside.get("metadata", ())))
        parallel = beside.get("metadata", []) + (
            beside.get("labels", []) if "ids" in beside else []
        )
        self.joined = Joined(first, files.options.id_column, parallel)

    def _tables(self) -> list[Table]:
        return list(dict.fromkeys([*self.joined.places, *self._metadata]))

    def _find(self, wanted: Name, pick: Callable[[Table, str | None], list[str]]) -> list[Source]:
        """A column of the tables so far, or else a file, of which `pick` takes the columns."""
        text, tables = os.fspath(wanted), self._tables()
        if found := [(table, names) for table in tables if (names := named_labels(table, text))]:
            return found
        if (address := find_file(text)) is None:
            raise InputError(
                f"{text!r} is neither a file nor a column of {tables[0].path}, "
                f"which has {listing(tables[0].columns)}"
            )
        table, name = self._files.open(address[0]), address[1]
        if name:
            return [(table, named_labels(table, name) or [table.require(name)])]
        table, key = self.joined.with_key(table)
        return [(table, pick(table, key))]

    def _usual_labels(self) -> list[Source]:
        """Those of the folder, or else of the tables of embeddings or their metadata."""
        if len(paths := self._beside.get("labels") or self._beside.get("y", [])) > 1:
            raise InputError(f"{listing(map(str, paths))} may each hold the labels; give --labels")
        found = [(t, list(filter(roles.is_plain_label, t.columns))) for t in self._tables()]
        if not paths and (found := [(table, names) for table, names in found if len(names) == 1]):
            return found
        paths = paths or [table.path for table in self._metadata if table.is_typed]  # Projector's
        return self._find(paths[0], label_columns) if paths else []

    def _label_sources(self) -> list[list[Source]]:
        """For each --labels."""
        names = [path for name in self._options.labels for path in expanded(name)]
        paths = [Path(name) for name in names if os.path.isfile(name)]
        if len(paths) == len(names) > 1 and len(series := {*map(folders.series_of, paths)}) == 1:
            whole = self._files.open(self._files.stack(series.pop(), folders.in_order(paths)))
            if whole.count_rows() == self.joined.rows.length:  # They are shards.
                return [[(whole, label_columns(*self.joined.with_key(whole)))]]
        found = []
        for name in names:  # `label` also names those that would be found without it.
            is_usual = name == roles.LABEL and not any(t.find(roles.LABEL) for t in self._tables())
            found.append((is_usual and self._usual_labels()) or self._find(name, label_columns))
        return found or [self._usual_labels()]

    def _cells(self, table: Table, names: list[str], values: Values) -> Cells:
        if table.is_list and (split := split_lines(table, values, self.joined.rows.keys)):
            return Cells(split, [roles.LABEL], plain_values(split, [roles.LABEL]))
        return Cells(table, names, list(map(unquoted, values)) if table.is_list else values)

    def labels(self) -> tuple[Array | None, Rounds]:
        """Each row's label, and what else the tables say that a person filled in."""
        batches, classes = self._label_sources(), self.classes()
        sources = [source for sources in batches for source in sources]
        audit = self._find(self._options.audit, label_columns)[:1] if self._options.audit else []
        if audit and audit[0][0] in dict(sources):
            raise InputError(f"{audit[0][0].path} is the audit, so it cannot be among the labels")
        if not (written := [self._cells(*s, given_labels(*s)) for s in sources + audit]):
            return None, Rounds(classes)
        columns = [without_skips(cells, classes) for cells in written]
        columns = settle(columns, classes, canonical(self._options.unlabeled))
        merged, latest = self.joined.merged(columns[: len(sources)]), None
        if len(batches) > 1:
            earlier = self.joined.merged(columns[: len(sources) - len(batches[-1])])
            latest = np.flatnonzero(objects(merged) != objects(earlier))
        asked = [[row for _, row in self.joined.pairs(asked_in(cells))] for cells in written]
        skipped = [row for rows in asked[: len(sources)] for row in rows if merged[row] is None]
        if not audit:
            return as_labels(merged), Rounds(classes, latest, skipped)
        answers, (table, _) = self.joined.merged(columns[-1:]), audit[0]
        reasons = texts_of(table, name) if (name := table.find(roles.WHY)) else []
        # As one, so that 7 is the same kind of value in both.
        labels, answered = np.split(
            as_labels(merged + [answers[r] for r in asked[-1]]), [len(merged)]
        )
        audited = dict(zip(asked[-1], answered.tolist(), strict=True))
        return labels, Rounds(classes, latest, skipped, audited, list(map(str, reasons)))

    def classes(self) -> list[str] | None:
        if (given := self._options.classes) is None:
            return None
        if isinstance(given, str | os.PathLike):
            path = locate(given)[0]
            if suffix_of(path) == ".txt" or suffix_of(path) not in SUFFIXES:
                with blaming(path), open_text(path) as lines:  # Each is a class, whatever it holds.
                    given = list(lines)
            else:
                given = plain_values(*self._find(given, label_columns)[0])
        if not (classes := list(dict.fromkeys(filter(None, map(canonical, given))))):
            raise InputError(f"there is no class in {self._options.classes}")
        return classes

    def groups(self) -> Array | None:
        if self._options.groups is None:
            return None
        table, names = self._find(self._options.groups, group_columns)[0]
        cells = self._cells(table, names, plain_values(table, names))
        return as_labels(self.joined.merged(settle([cells], None, None, are_classes=False)))

    def texts(self) -> Array | None:
        """As asked for, or from any table with a column that is named for them."""
        if (wanted := self._options.texts) is False:
            return None
        sources = [
            (table, [name])
            for table in self._tables()
            for name, column in table.columns.items()
            if roles.is_text(name) and column.kind is Kind.TEXT
        ]
        sources = sources if wanted is True else self._find(wanted, text_columns)
        texts: Values = [None] * self.joined.rows.length
        for table, names in sources[::-1]:  # A table of labels may cover only some rows.
            values = texts_of(table, names[0])
            for line, row in self.joined.pairs(Cells(table, names, values)):
                texts[row] = values[line]
        return objects(texts) if sources else None

    def finish(self) -> None:
        name, rows = self._options.id_column, self.joined.rows
        is_found = any(key.is_chosen for key in rows.keys) or name == NO_ID
        if name and not (is_found or any(table.find(name) for table in self._tables())):
            rows.table.require(name)
        self._files.watch.check()
