"""From the names of embeddings to matrices, each with the keys of its rows."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from . import folders
from .errors import InputError, blaming
from .files import Address, Files, Name, find_file, locate
from .formats import SUFFIXES
from .formats.cells import Array
from .formats.table import Records, Table
from .join.keys import NO_ID, Rows, find_keys
from .reading import Options
from .roles.embeddings import embedding_columns, may_hold_embeddings
from .roles.labels import named_labels
from .roles.matrices import finite_matrix, unpacked
from .roles.values import plain_values

OnFailure = Callable[[Exception], None] | None


@dataclass
class Encoder:
    rows: Rows
    matrix: Array
    part: str | None  # Its name within the file, if the user chose it.
    origin: int  # The index of the name that led to it.


@contextmanager
def skipping(on_failure: OnFailure) -> Iterator[None]:
    try:
        yield
    except (ValueError, OSError, ImportError) as error:
        if on_failure is None:
            raise
        on_failure(error)


def read_encoders(
    files: Files, names: Sequence[Name], options: Options, on_failure: OnFailure, *, sort: bool
) -> list[Encoder]:
    """With `sort`, listed files are taken as a folder's are, since a shell may have listed them."""
    listed = [Path(name) for name in names if os.path.isfile(name)] * (sort and len(names) > 1)
    origins = {Path(name): origin for origin, name in enumerate(names)}
    found = [
        (Address(path), origins.get(path, 0), True) for path in files.sort([*dict.fromkeys(listed)])
    ]
    for origin, name in enumerate(names):
        with skipping(on_failure):
            if (address := locate(name)).path.is_dir():
                if not (paths := files.encoders_in(address.path)):
                    raise InputError(f"{name} has no embedding files: {' '.join(SUFFIXES)}")
                found += [(Address(p, address.name), origin, p != address.path) for p in paths]
            elif Path(name) not in listed:
                if (address.path.parent / folders.MANIFEST).exists():
                    files.encoders_in(address.path.parent)  # Which notes its ids and labels.
                found.append((address, origin, False))
    encoders: list[Encoder] = []
    for address, origin, is_among_others in sorted(found, key=lambda entry: entry[1]):
        with skipping(on_failure):
            if not (is_among_others and _is_about_something_else(files, address, options)):
                encoders += _read(files, address, origin, options, is_alone=len(found) == 1)
    return encoders


def _is_about_something_else(files: Files, address: Address, options: Options) -> bool:
    try:
        if address.name or may_hold_embeddings(files.open(address.path)):
            return False
        cause = f"{address.path} holds no embeddings"
    except InputError as error:
        if address.path.suffix not in (".txt", ".json"):  # Notes and settings fail in many ways.
            raise
        cause = str(error)
    if address.path.resolve() not in [Path(text).resolve() for text in options.said()]:
        warnings.warn(f"{cause}; it is passed over", stacklevel=2)
    return True


def _read(
    files: Files, address: Address, origin: int, options: Options, *, is_alone: bool
) -> Iterator[Encoder]:
    table = files.open(address.path)
    with blaming(table.path):
        taken = taken_columns(table, options)
        groups = embedding_columns(table, address.name, taken)
        for names in groups:
            matrix = finite_matrix(table, names)
            matrix = unpacked(
                matrix, names[0], options.packed_bits, is_alone=is_alone and len(groups) == 1
            )
            used = taken.union(*groups)
            part = address.name and (names[0] if len(names) == 1 else address.name)
            rows = rows_of(files, table, len(matrix), used, options)
            yield Encoder(rows, matrix, None if part == "*" else part, origin)


def taken_columns(table: Table, options: Options) -> set[str]:
    """Those that the user gave another role, here or, under the same name, in another file."""
    said = [address.name or "" if (address := find_file(text)) else text for text in options.said()]
    names = {name for wanted in said for name in named_labels(table, wanted)}
    return names if len(table.columns) > 1 else set()


def rows_of(files: Files, table: Table, length: int, used: set[str], options: Options) -> Rows:
    """With its own keys, or else those of the files that describe its folder's rows."""
    keys, beside = find_keys(table, options.id_column, used), files.beside.get(table.path, {})
    if any(key.is_named and key.is_varied for key in keys):
        return Rows(table, length, keys)
    for path in (*beside.get("ids", ())[:1], *beside.get("metadata", ())):
        other = files.open(path)
        if path in beside.get("ids", ()):
            ids = filter(None, plain_values(other, list(other.columns)[-1]))
            other = Records(
                path,
                [
                    {"id" if options.id_column in (None, NO_ID) else options.id_column: value}
                    for value in ids
                ],
            )
        if (theirs := find_keys(other, options.id_column, ())) and other.count_rows() != length:
            raise ValueError(f"it has {length:,} rows, but {path} has {other.count_rows():,}")
        keys += theirs
    return Rows(table, length, keys)


def short_names(encoders: list[Encoder]) -> list[str]:
    """Each encoder's shortest name that tells it from the rest."""

    def choices(encoder: Encoder, number: int) -> list[str]:
        path, part = encoder.rows.table.path, f":{encoder.part}" if encoder.part else ""
        stem = folders.stem_of(path)
        paths = (stem, f"{path.parent.name}/{stem}", path.name, str(path))
        return [*(f"{text}{part}" for text in paths), f"{path}{part} ({number})"]

    options = [choices(encoder, number) for number, encoder in enumerate(encoders, 1)]
    counts = [Counter(level) for level in zip(*options, strict=True)]
    return [
        next(name for name, count in zip(names, counts, strict=True) if count[name] == 1)
        for names in options
    ]
