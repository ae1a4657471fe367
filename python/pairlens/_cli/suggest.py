"""`pairlens suggest`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from . import inputs, options, output

Count = Annotated[int, typer.Option("-n", min=1, metavar="N", help="How many rows to pick.")]


def suggest(
    embeddings: options.Encoders,
    reading: options.Reading,
    writing: options.Writing,
    n: Count = 20,
    out: options.Out = None,
    texts: options.Texts = None,
    metric: options.Metric = "euclidean",
    seed: options.Seed = 0,
    threads: options.Threads = None,
) -> None:
    """Pick the rows that are most worth labelling next, as a table to fill in."""
    from .. import _labelling

    outputs = inputs.outputs_of(embeddings, reading, writing, texts, out=out)
    data = inputs.load(
        embeddings, reading, metric=metric, texts=texts or out is not None, skip_unreadable=True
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
            **reading.minus_one,
        )
    outputs.emit(result)
    if out is not None:
        columns = {"label": [""] * len(result.rows), "why": result.reasons}
        # Any --labels replaces those that come with the embeddings, unless they are named too.
        known = reading.labels or ["label"] * (result.n_labeled > 0)
        advice = f". Fill in its labels, then give {_flags(known, out)}"
        outputs.write(data.naming(result.rows, reading.id_column) | columns, advice)
    if data.failures:
        raise typer.Exit(1)


def _flags(known: list[str], out: Path) -> str:
    return shlex.join(word for name in [*known, str(out)] for word in ("--labels", name))
