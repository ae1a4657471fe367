"""What commands read."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .options import Labelled, Reading, Writing
from .output import Outputs, print_error

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from .._io import Options
    from .._io.formats.table import Table
    from .._io.worksheets import Rounds


@dataclass(frozen=True)
class Inputs:
    encoders: dict[str, NDArray[Any]]  # By name, in the order given; finite, with rows joined.
    labels: NDArray[Any] | None  # None stands for no label: --unlabeled is already applied.
    ids: NDArray[Any] | None  # The id of each row, if the files have ids.
    texts: NDArray[Any] | None  # The text of each row, if they were asked for and found.
    groups: NDArray[Any] | None  # Each row's group or split, if asked for.
    origins: dict[str, int]  # For each encoder, the index of the source that it came from.
    rounds: Rounds
    failures: tuple[Exception, ...]  # Of the files that were skipped; already printed.
    table: Table | None = None  # That holds the embeddings, if it was asked for.

    @property
    def matrix(self) -> NDArray[Any]:
        """The first encoder's rows."""
        return next(iter(self.encoders.values()))

    def naming(self, rows: NDArray[Any], id_column: str | None) -> dict[str, Any]:
        """The first columns of a table that comes back as labels: which rows these are."""
        table = {"row": rows}
        if self.ids is not None:
            table["id" if id_column in (None, "none") else str(id_column)] = self.ids[rows]
        if self.texts is not None and any(self.texts[rows]):
            table["text"] = self.texts[rows]
        return table


def outputs_of(
    sources: str | Sequence[str],
    reading: Labelled,
    writing: Writing,
    *others: str | None,
    out: Path | None = None,
    also: str = "",
) -> Outputs:
    """`others` are more names that the command reads, and `also` a suffix that `out` may have."""
    names = [sources] if isinstance(sources, str) else sources
    title = os.path.basename(os.path.commonpath(list(map(os.path.abspath, names))))
    inputs = filter(None, [*names, *(reading.labels or ()), reading.classes, *others])
    return Outputs(writing, list(inputs), title, out, also)


def options_of(reading: Labelled, **more: Any) -> Options:
    from .._io import Options

    given: dict[str, Any] = asdict(reading) | {"labels": reading.labels or ()}
    return Options(**given, **more)


def load(
    sources: str | Sequence[str],
    reading: Reading,
    *,
    metric: str = "euclidean",
    texts: str | bool = False,
    groups: str | None = None,
    audit: str | None = None,
    need_labels: bool = False,
    skip_unreadable: bool = False,
    table: bool = False,
) -> Inputs:
    """Read embeddings and labels, with their rows joined.

    One string must hold one encoder. In a list, a folder is a set of encoders; with
    `skip_unreadable`, a file that fails is reported and left out, and the command should end with
    `typer.Exit(1)` if there are `failures`. So is one with a row that has no distance by `metric`.
    """
    from .._base.arguments import check_metric
    from .._base.labels import encode_labels, require_two_classes
    from .._base.points import require_countable
    from .._io import read_dataset

    names = [sources] if isinstance(sources, str) else sources
    check_metric(metric)
    failures = []

    def skip(error: Exception) -> None:
        print_error(error)
        failures.append(error)

    options = options_of(reading, texts=texts, groups=groups, audit=audit)
    data, origins, rounds, source = read_dataset(
        names, options, skip if skip_unreadable else None, sort=skip_unreadable
    )
    if isinstance(sources, str):
        _ = data.matrix  # Refuses several.
    if need_labels:
        if data.labels is None:
            raise ValueError("no labels: give --labels FILE_OR_COLUMN")
        place = " and ".join(reading.labels or names[:1])
        require_two_classes(encode_labels(data.labels, len(data.labels)), place)
    encoders = dict(data.encoders)
    for name, matrix in data.encoders.items() if metric == "cosine" else ():
        place = names[origins[name]]
        try:
            require_countable(matrix, metric, place if name in place else f"{name!r} in {place}")
        except ValueError as error:
            if not skip_unreadable or len(encoders) == 1:
                raise
            skip(error)
            del encoders[name]
    about = data.labels, data.ids, data.texts, data.groups
    return Inputs(encoders, *about, origins, rounds, tuple(failures), source if table else None)


def with_listed_labels(words: list[str]) -> list[str]:
    """Give each file its own flag, where a shell has expanded `--labels round*.csv`."""
    done: list[str] = []
    while words:
        flag, *words = words
        done.append(flag)
        if flag in ("--labels", "--against-labels") and len(files := _label_files(words)) > 1:
            done += [word for file in files for word in (flag, file)][1:]
            words = words[len(files) :]
    return done


def _label_files(words: list[str]) -> list[str]:
    """Those after the first may also be embeddings, which options are free to precede."""
    if len(files := list(map(Path, takewhile(os.path.isfile, words)))) < 2:
        return []
    from .._io.files import Files, Options
    from .._io.folders import in_order, series_of
    from .._io.roles.embeddings import may_hold_embeddings
    from .._io.roles.names import is_label

    def is_labels(path: Path) -> bool:
        if series_of(path) == series_of(files[0]):
            return True
        with suppress(ValueError, OSError, ImportError):  # The command reports it.
            table = Files((), Options()).open(path)
            return any(map(is_label, table.columns)) and not may_hold_embeddings(table)
        return False

    return list(map(str, in_order(takewhile(is_labels, files))))
