"""`pairlens duplicates`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from . import inputs, options, output

if TYPE_CHECKING:
    from .._queries import Duplicates

Radius = Annotated[
    float | None,
    Option("--radius", metavar="R", help="Join rows within R.  [default: chosen from the data]"),
]
Split = Annotated[
    str | None,
    Option("--split", metavar="FILE_OR_COLUMN", help="Each row's split, such as train or test."),
]


def duplicates(
    embeddings: options.Embeddings,
    reading: options.Reading,
    writing: options.Writing,
    radius: Radius = None,
    split: Split = None,
    out: options.Out = None,
    texts: options.Texts = None,
    metric: options.Metric = "euclidean",
    threads: options.Threads = None,
) -> None:
    """Find near-copies, their label conflicts, and leaks between splits."""
    from .. import _queries

    outputs = inputs.outputs_of(embeddings, reading, writing, texts, split, out=out)
    data = inputs.load(
        embeddings, reading, metric=metric, texts=texts or out is not None, groups=split
    )
    with output.progress_bar("Looking for copies") as bar:
        found = _queries.duplicates(
            data.matrix,
            data.labels,
            radius=radius,
            split=data.groups,
            metric=metric,
            threads=threads,
            progress=bar,
            **reading.minus_one,
        )
    outputs.emit(replace(found, ids=data.ids))
    if out is not None:
        outputs.write(_grouped_rows(found, data))


def _grouped_rows(found: "Duplicates", data: inputs.Inputs) -> dict[str, Any]:
    """A line for each row that is in a group."""
    import numpy as np

    def flat(groups: list[Any]) -> Any:
        return np.concatenate([np.empty(0, np.int64), *groups])

    rows = flat(found.groups)
    table = {"group": np.unique(found.first[rows], return_inverse=True)[1], "row": rows}
    given = {"id": data.ids, "label": data.labels, "split": data.groups, "text": data.texts}
    table |= {name: values[rows] for name, values in given.items() if values is not None}
    table["is_first"] = found.first[rows] == rows
    if data.labels is not None:
        table["conflict"] = np.isin(rows, flat(found.conflicts))
    if data.groups is not None:
        table["leak"] = np.isin(rows, flat(found.leaks))
    return table
