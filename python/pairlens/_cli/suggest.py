"""`pairlens suggest`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from . import inputs, options, output

Count = Annotated[int, typer.Option("-n", min=1, metavar="N", help="How many rows to pick.")]


def suggest(
    embeddings: options.Encoders,
    labels: options.Labels = None,
    n: Count = 20,
    out: options.Out = None,
    texts: options.Texts = None,
    id_column: options.IdColumn = None,
    unlabeled: options.Unlabeled = None,
    metric: options.Metric = "euclidean",
    seed: options.Seed = 0,
    threads: options.Threads = None,
    as_json: options.Json = False,
    html: options.Html = None,
) -> None:
    """Pick the rows that are most worth labelling next, as a table to fill in."""
    from .. import _labelling
    from .._io import names, worksheets

    data = inputs.load_to_label(
        embeddings, labels, id_column, unlabeled, metric, texts, html, out, need_labels=False
    )
    with output.progress_bar("Picking") as progress:
        result = _labelling.suggest(
            data.encoders,
            data.labels,
            n,
            last=data.latest,
            metric=metric,
            seed=seed,
            threads=threads,
            progress=progress,
        )
    output.emit(result, as_json, html, data.title)
    if out is not None:
        columns = {worksheets.LABEL: [""] * len(result.rows), names.WHY: result.reasons}
        worksheets.write_worksheet(out, result.rows, data.ids, data.texts, id_column, columns)
        # Any --labels replaces those that come with the embeddings, unless they are named too.
        known = labels or [worksheets.LABEL] * (result.n_labeled > 0)
        output.print_note(f"Wrote {out}. Fill in its labels, then give {_flags(known, out)}")
    if data.failures:
        raise typer.Exit(1)


def _flags(known: list[str], out: Path) -> str:
    return shlex.join(word for name in [*known, str(out)] for word in ("--labels", name))
