"""What commands read."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._base.atomic import check_output
from .output import print_error

if TYPE_CHECKING:
    from numpy.typing import NDArray


@dataclass(frozen=True)
class Inputs:
    encoders: dict[str, NDArray[Any]]  # By name, in the order given; finite, with rows matched.
    labels: NDArray[Any] | None  # None stands for no label: --unlabeled is already applied.
    ids: NDArray[Any] | None  # The id of each row, if the files have ids.
    texts: NDArray[Any] | None  # The text of each row, if they were asked for and found.
    origins: dict[str, int]  # For each encoder, the index of the source that it came from.
    failures: tuple[Exception, ...]  # Of the files that were skipped; already printed.
    title: str  # For a report: the name of the file or folder, or of the folder they share.
    latest: NDArray[Any] | None  # The rows that the last of several --labels gave a label.
    groups: NDArray[Any] | None = None  # Each row's group or split, if asked for.

    @property
    def matrix(self) -> NDArray[Any]:
        """The first encoder's rows."""
        return next(iter(self.encoders.values()))


def load(
    sources: str | Sequence[str],
    labels: Sequence[str] | None,
    *,
    id_column: str | None = None,
    unlabeled: str | None = None,
    metric: str = "euclidean",
    texts: str | bool = False,
    groups: str | None = None,
    html: Path | None = None,
    out: Path | None = None,
    need_labels: bool = False,
    skip_unreadable: bool = False,
) -> Inputs:
    """Read embeddings and labels, with their rows matched.

    One string must hold one encoder. In a list, a folder is a set of encoders; with
    `skip_unreadable`, a file that fails is reported and left out, and the command should end with
    `typer.Exit(1)` if there are `failures`. So is one with a row that has no distance by `metric`.
    `html` and `out` are checked now, before any work is done. `texts` is as in `pairlens.read`.
    """
    from .._base.arguments import check_metric
    from .._base.labels import encode_labels, require_two_classes
    from .._base.points import require_countable
    from .._io import read_dataset
    from .._io.writing import check_table

    names = [sources] if isinstance(sources, str) else sources
    labels = labels or []
    check_metric(metric)
    if html is not None:
        check_report(html, [*names, *labels, groups or ""])
    if out is not None:
        check_table(out, [*names, *labels, groups, texts if isinstance(texts, str) else None])
    failures = []

    def skip(error: Exception) -> None:
        print_error(error)
        failures.append(error)

    data, origins, latest = read_dataset(
        names,
        labels,
        id_column=id_column,
        unlabeled=unlabeled,
        texts=texts,
        groups=groups,
        sift=skip_unreadable,
        on_failure=skip if skip_unreadable else None,
    )
    if isinstance(sources, str):
        _ = data.matrix  # Refuses several.
    if need_labels:
        if data.labels is None:
            raise ValueError("no labels: give --labels FILE_OR_COLUMN")
        place = " and ".join(labels) or names[0]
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
    title = title_of(names)
    return Inputs(
        encoders,
        data.labels,
        data.ids,
        data.texts,
        origins,
        tuple(failures),
        title,
        latest,
        data.groups,
    )


def load_to_label(
    sources: Sequence[str],
    labels: Sequence[str] | None,
    id_column: str | None,
    unlabeled: str | None,
    metric: str,
    texts: str | None,
    html: Path | None,
    out: Path | None,
    *,
    need_labels: bool,
) -> Inputs:
    """`load`, for a command whose `out` is a table that a person may have filled in."""
    from .._io.worksheets import refuse_typed_labels

    if out is not None:
        refuse_typed_labels(out, id_column)
    return load(
        sources,
        labels,
        id_column=id_column,
        unlabeled=unlabeled,
        metric=metric,
        texts=texts or out is not None,
        html=html,
        out=out,
        need_labels=need_labels,
        skip_unreadable=True,
    )


def title_of(names: Sequence[str]) -> str:
    return os.path.basename(os.path.commonpath(list(map(os.path.abspath, names))))


def check_report(html: Path, inputs: Sequence[str]) -> None:
    from .._base.extras import require
    from .._io.formats import SUFFIXES, suffix_of

    check_output(html, map(Path, inputs))
    # This covers the files of a folder, and `--html *.npy`, which hands the option a data file.
    if html.exists() and {suffix_of(html), suffix_of(html.resolve())} & set(SUFFIXES):
        raise ValueError(f"cannot write {html}: it is a data file; choose a name ending in .html")
    for module in ("matplotlib", "jinja2"):
        require(module, "report")
