"""From the names that a user gives to encoders and labels whose rows match."""

import os
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from .encoders import OnFailure, read_encoders, rows_of, short_names, skipping, taken_columns
from .errors import InputError, listing
from .files import Files, Name, Options, locate
from .formats import suffix_of
from .formats.cells import Array, objects
from .formats.table import Records, Table
from .reading import Reading
from .roles.labels import text_columns
from .roles.values import texts_of
from .worksheets import Rounds


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Embeddings and labels, with the same item in the same row of each.

    Attributes
    ----------
    encoders : dict of str to ndarray
        Each encoder's matrix, in the file's dtype and memory-mapped where the format allows.
    labels : ndarray or None
        Integers or text, with None for a row that has no label.
    ids, texts, groups : ndarray or None
        Each row's id, if the files have ids; and its text and its group, if they were asked for.
    """

    encoders: dict[str, Array]
    labels: Array | None
    ids: Array | None
    texts: Array | None = None
    groups: Array | None = None

    @property
    def matrix(self) -> Array:
        """The matrix of the only encoder."""
        if len(self.encoders) > 1:
            raise ValueError(
                f"one encoder is needed, and there are {len(self.encoders)}: "
                f"{listing(self.encoders)}; name one file, or FILE:NAME"
            )
        return next(iter(self.encoders.values()))

    def __repr__(self) -> str:
        shapes = {name: matrix.shape for name, matrix in self.encoders.items()}
        labeled = 0 if self.labels is None else sum(label is not None for label in self.labels)
        return f"<Dataset {shapes}, {labeled:,} rows labelled>"


def read(
    embeddings: Name | Sequence[Name],
    labels: Name | Sequence[Name] | None = None,
    *,
    id_column: str | None = None,
    unlabeled: object = None,
    classes: Name | Collection[object] | None = None,
    texts: Name | bool = False,
    groups: Name | None = None,
    shards: bool | None = None,
    packed_bits: bool | None = None,
) -> Dataset:
    """Read embeddings and labels from files, as the command line does.

    A file that is unreadable or ambiguous raises a ValueError that names the place and the cause.

    Parameters
    ----------
    embeddings : path or list of paths
        Files, or folders of them. "FILE:NAME" picks an array or columns in a file.
    labels, texts, groups : str or path
        A column, a file or "FILE:NAME". `labels` may be several, and by default are those named
        `label` or `labels`. With `texts=True`, a column that is named like `text`.
    id_column : str
        The column by which rows join across files; with "none", they join by position.
    unlabeled
        A label that means no label, such as -1.
    classes : path or list
        The classes, or a file of one a line. Any other label is an error.
    shards, packed_bits : bool
        Whether numbered files are shards, and bytes are packed bits, where nothing shows it.
    """
    options = Options(
        _as_list(labels), id_column, unlabeled, classes, texts, groups, shards, packed_bits
    )
    return read_dataset(_as_list(embeddings), options)[0]


def _as_list(names: Name | Sequence[Name] | None) -> Sequence[Name]:
    return [] if names is None else [names] if isinstance(names, str | os.PathLike) else list(names)


def read_dataset(
    names: Sequence[Name], options: Options, on_failure: OnFailure = None, *, sort: bool = True
) -> tuple[Dataset, dict[str, int], Rounds, Table]:
    """`read`, each encoder's index in `names`, what the filled-in tables say, and the table.

    An encoder that fails goes to `on_failure`, if given, and is left out.
    """
    files = Files(names, options)
    if not (encoders := read_encoders(files, names, on_failure, sort=sort)):
        raise InputError(f"no embeddings could be read from {listing(map(os.fspath, names))}")
    # The odd one out is the one that fails, even where it comes first.
    lengths = Counter(encoder.rows.length for encoder in encoders)
    first = max((e.rows for e in encoders), key=lambda rows: (lengths[rows.length], rows.has_ids))
    reading, joined = Reading(files, first), []
    keyless = [encoder.rows.table.path for encoder in encoders if not encoder.rows.has_ids]
    for encoder in encoders:
        with skipping(on_failure):
            if (order := reading.joined.add_encoder(encoder.rows)) is not None:
                if keyless and encoder.rows.has_ids:
                    raise InputError(
                        f"{keyless[0]} has no ids, and {first.table.path} and "
                        f"{encoder.rows.table.path} are in different orders; give it ids"
                    )
                encoder.matrix = encoder.matrix[order]
            joined.append(encoder)
    named = dict(zip(short_names(joined), joined, strict=True))
    dataset, rounds = _described(reading, {name: e.matrix for name, e in named.items()})
    return dataset, {name: encoder.origin for name, encoder in named.items()}, rounds, first.table


def read_about(
    path: Path, length: int, rows: Sequence[Mapping[str, str]], options: Options
) -> Dataset:
    """The labels of rows that stay unread: images, of which `rows` tell, or a folder's shards."""
    files, table = Files((), options), Records(path, rows)
    table.is_settled = True
    if path.is_dir() and not rows:
        table.path = files.encoders_in(path)[0]  # By which its ids and labels are noted.
    return _described(Reading(files, rows_of(files, table, length)), {})[0]


def read_texts(name: Name, options: Options) -> Dataset:
    """A table's texts, with their ids and labels."""
    files, (path, wanted) = Files([name], options), locate(name)
    table = files.open(path)
    taken = taken_columns(files, table)
    column = table.require(wanted) if wanted else text_columns(table, *taken)[0]
    texts = [text or "" for text in texts_of(table, column) if text or not table.is_list]
    is_unnamed = table.is_list and column == "column1" and suffix_of(path) != ".txt"
    if is_unnamed and " " not in texts[0] and all(" " in text for text in texts[1:3]):
        raise InputError(
            f"{path}: is {texts[0]!r:.60} a header? If so, give {path}:{texts[0]:.60}; "
            "if not, add a first line that says: text"
        )
    reading = Reading(files, rows_of(files, table, len(texts)))
    return replace(_described(reading, {})[0], texts=objects(texts))


def _described(reading: Reading, encoders: dict[str, Array]) -> tuple[Dataset, Rounds]:
    labels, rounds = reading.labels()
    texts, groups = reading.texts(), reading.groups()
    reading.finish()
    return Dataset(encoders, labels, reading.joined.ids(), texts, groups), rounds
