"""`pairlens rank`."""

from typing import Annotated

import typer

from . import inputs, options, output

Method = Annotated[
    str,
    typer.Option(
        "--method",
        metavar="NAME",
        help="auto, or a published score: paper, logme, knn, h_score, regularized_h_score, "
        "transrate. The last three also take _pool, as in transrate_pool.",
    ),
]
MaxRows = Annotated[
    int,
    typer.Option(
        "--max-rows", min=1, metavar="N", help="Sample N labelled and N unlabelled rows at most."
    ),
]


def rank(
    embeddings: options.Encoders,
    reading: options.Reading,
    writing: options.Writing,
    method: Method = "auto",
    metric: options.Metric = "euclidean",
    max_rows: MaxRows = 5000,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    device: options.Device = "cpu",
) -> None:
    """Say which encoder will classify best, from a few labels and many unlabelled rows."""
    from .. import _rank

    outputs = inputs.outputs_of(embeddings, reading, writing)
    data = inputs.load(embeddings, reading, metric=metric, need_labels=True, skip_unreadable=True)
    with output.progress_bar("Ranking") as progress:
        ranking = _rank.rank(
            data.encoders,
            data.labels,
            method,
            metric=metric,
            max_rows=max_rows,
            seed=seed,
            threads=threads,
            device=device,
            progress=progress,
            **reading.minus_one,
        )
    outputs.emit(ranking)
    if data.failures:
        raise typer.Exit(1)
