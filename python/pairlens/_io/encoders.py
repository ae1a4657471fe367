"""From the names of embeddings to matrices, each with the keys of its rows."""

import warnings
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from . import folders
from .errors import InputError, blaming
from .files import Files, Name, find_file, locate
from .formats import SUFFIXES
from .formats.cells import Array
from .formats.table import Records, Table
from .join.keys import NO_ID, Rows, find_keys
from .roles import names as roles
from .roles.embeddings import embedding_columns, may_hold_embeddings
from .roles.labels import named_labels
from .roles.matrices import finite_matrix, unpacked
from .roles.values import plain_values

OnFailure = Callable[[Exception], None] | None


@dataclass
class Encoder:
    rows: Rows
    matrix: Array
    part: str  # ":NAME", if the user chose it within the file.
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
    files: Files, names: Sequence[Name], on_failure: OnFailure, *, sort: bool
) -> list[Encoder]:
    """With `sort`, listed files are taken as a folder's are, since a shell may have listed them."""
    origins = {Path(name): origin for origin, name in enumerate(names)}
    listed = [path for path in origins if path.is_file() and sort and len(names) > 1]
    # Each with whether it was found among others, and so may be about something else.
    found = [(origins.get(path, 0), path, "", True) for path in files.sort(listed)]
    for origin, name in enumerate(names):
        with skipping(on_failure):
            path, part = locate(name)
            if path.is_dir():
                if not (paths := files.encoders_in(path)):
                    raise InputError(f"{name} has no embedding files: {' '.join(SUFFIXES)}")
                found += [(origin, own, part or "", own != path and not part) for own in paths]
            elif Path(name) not in listed:
                if folders.is_from_embed(path):
                    files.encoders_in(path.parent)  # Which notes its ids and labels.
                found.append((origin, path, part or "", False))
    encoders: list[Encoder] = []
    for origin, path, part, is_among_others in sorted(found, key=lambda entry: entry[0]):
        with skipping(on_failure):
            if not (is_among_others and _is_about_something_else(files, path)):
                encoders += _read(files, files.open(path), part, origin, is_alone=len(found) == 1)
    return encoders


def _is_about_something_else(files: Files, path: Path) -> bool:
    try:
        if may_hold_embeddings(files.open(path)):
            return False
        cause = f"{path} holds no embeddings"
    except InputError as error:
        if path.suffix not in (".txt", ".json"):  # Notes and settings fail in many ways.
            raise
        cause = str(error)
    if path.resolve() not in [Path(text).resolve() for text in files.options.said()]:
        warnings.warn(f"{cause}; it is passed over", stacklevel=2)
    return True


def _read(
    files: Files, table: Table, wanted: str, origin: int, is_alone: bool
) -> Iterator[Encoder]:
    with blaming(table.path):
        taken = taken_columns(files, table)
        groups = embedding_columns(table, wanted, taken)
        for names in groups:
            matrix = finite_matrix(table, names)
            matrix = unpacked(matrix, files.options.packed_bits, is_alone and len(groups) == 1)
            part = names[0] if wanted and len(names) == 1 else wanted
            rows = rows_of(files, table, len(matrix), taken.union(*groups))
            yield Encoder(rows, matrix, "" if part in ("", "*") else f":{part}", origin)


def taken_columns(files: Files, table: Table) -> set[str]:
    """Those that the user gave another role, here or, under the same name, in another file."""
    said = [address[1] if (address := find_file(text)) else text for text in files.options.said()]
    names = {name for wanted in filter(None, said) for name in named_labels(table, wanted)}
    return names if len(table.columns) > 1 else set()


def rows_of(files: Files, table: Table, length: int, used: Collection[str] = ()) -> Rows:
    """With its own keys, or else those of the files that describe its folder's rows."""
    id_column, beside = files.options.id_column, files.beside.get(table.path, {})
    keys = find_keys(table, id_column, used)
    if any(key.is_named and key.is_varied for key in keys):
        return Rows(table, length, keys)
    others = [_as_ids(files.open(path), id_column) for path in beside.get("ids", [])[:1]]
    for other in (*others, *map(files.open, beside.get("metadata", ()))):
        if (theirs := find_keys(other, id_column, ())) and other.count_rows() != length:
            raise ValueError(f"it has {length:,} rows, but {other.path} has {other.count_rows():,}")
        keys += theirs
    return Rows(table, length, keys)


def _as_ids(table: Table, id_column: str | None) -> Table:
    """A folder's file of ids, whatever its column is called."""
    ids = plain_values(table, [max(reversed(table.columns), key=roles.is_plain_id)])
    name = id_column if id_column and id_column != NO_ID else "id"
    return Records(table.path, [{name: value} for value in ids if value or not table.is_list])


def short_names(encoders: list[Encoder]) -> list[str]:
    """Each encoder's shortest name that tells it from the rest."""
    choices = []
    for number, encoder in enumerate(encoders, 1):
        path, stem = encoder.rows.table.path, folders.stem_of(encoder.rows.table.path)
        names = [
            f"{n}{encoder.part}" for n in (stem, f"{path.parent.name}/{stem}", path.name, path)
        ]
        choices.append([*names, f"{names[-1]} ({number})"])
    counts = Counter(choice for names in choices for choice in enumerate(names))
    return [next(n for k, n in enumerate(names) if counts[k, n] == 1) for names in choices]
