"""`pairlens duplicates`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import BadParameter, Option

from . import inputs, options, output
from .forecast import forecasting

if TYPE_CHECKING:
    from .._queries import Duplicates

Radius = Annotated[
    float | None,
    Option("--radius", metavar="R", help="Rows within R are copies.  [default: from the data]"),
]
Similarity = Annotated[
    float | None,
    Option("--similarity", metavar="S", help="Or those with a cosine similarity of S or more."),
]
Against = Annotated[
    str | None, Option("--against", metavar="FILE", help="Also drop the rows that this set has.")
]
Split = Annotated[
    str | None,
    Option("--split", metavar="FILE_OR_COLUMN", help="Each row's split, such as train or test."),
]
Keep = Annotated[
    str | None, Option("--keep", metavar="SPLIT", help="The split whose rows are kept first.")
]
Clean = Annotated[
    Path | None,
    Option("--clean", metavar="FILE", help="Write the kept rows, in the input's format."),
]


def duplicates(
    embeddings: options.Embeddings,
    reading: options.Reading,
    writing: options.Writing,
    radius: Radius = None,
    similarity: Similarity = None,
    against: Against = None,
    split: Split = None,
    keep: Keep = None,
    clean: Clean = None,
    out: options.Out = None,
    texts: options.Texts = None,
    metric: options.Metric = "euclidean",
    threads: options.Threads = None,
) -> None:
    """Drop near-copies, and find their label conflicts and leaks between splits."""
    import numpy as np

    from .. import _io, _queries
    from .showing import emit_captioned

    if clean and split and keep is None:
        raise BadParameter(
            "--clean with --split needs the split whose rows stay, such as --keep test",
            param_hint="--keep",
        )
    outputs = inputs.outputs_of(embeddings, reading, writing, texts, split, against, out=out)
    outputs = replace(outputs, clean=clean)
    data = inputs.load(
        embeddings, reading, metric=metric, texts=texts or True, groups=split, table=bool(clean)
    )
    write_kept = _io.cleaner(data.table, clean) if clean and data.table else None
    of_other = options.Reading(shards=reading.shards, packed_bits=reading.packed_bits)
    other = inputs.load(against, of_other).matrix if against else None
    with output.progress_bar("Looking for copies") as bar:
        found = _queries.duplicates(
            data.matrix,
            data.labels,
            radius=radius,
            similarity=similarity,
            against=other,
            split=data.groups,
            keep=keep,
            metric=metric,
            threads=threads,
            progress=forecasting(bar, "A high --similarity is far quicker."),
            **reading.minus_one,
        )
    emit_captioned(replace(found, ids=data.ids), data, outputs)
    if out is not None:
        outputs.write(_listed_rows(found, data))
    if clean and write_kept:
        outputs.check(clean)
        write_kept(found.copy_of == np.arange(len(found.copy_of)))
        output.print_note(f"Wrote {clean}, with {len(found.distinct):,} rows")


def _listed_rows(found: "Duplicates", data: inputs.Inputs) -> dict[str, Any]:
    """A line for each row that is in a group, or that the other set has."""
    import numpy as np

    is_listed = (np.bincount(found.first)[found.first] > 1) | (found.copy_of < 0)
    rows = np.flatnonzero(is_listed)[np.argsort(found.first[is_listed], kind="stable")]
    groups = np.unique(found.first[rows], return_inverse=True)[1]
    table: dict[str, Any] = {"group": groups, "row": rows}
    given = {"id": data.ids, "label": data.labels, "split": data.groups, "text": data.texts}
    table |= {name: values[rows] for name, values in given.items() if values is not None}
    table["is_first"] = found.first[rows] == rows
    if data.labels is not None:
        table["conflict"] = np.isin(rows, found.across_labels)
    if data.groups is not None or found.n_against is not None:
        table["leak"] = np.isin(rows, found.leaked)
    return table | {"kept": found.copy_of[rows] == rows, "copy_of": found.copy_of[rows]}
