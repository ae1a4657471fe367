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
    labels: options.Labels = None,
    method: Method = "auto",
    id_column: options.IdColumn = None,
    unlabeled: options.Unlabeled = None,
    metric: options.Metric = "euclidean",
    max_rows: MaxRows = 5000,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    device: options.Device = "cpu",
    as_json: options.Json = False,
    html: options.Html = None,
) -> None:
    """Say which encoder will classify best, from a few labels and many unlabelled rows."""
    from .. import _rank

    data = inputs.load(
        embeddings,
        labels,
        id_column=id_column,
        unlabeled=unlabeled,
        metric=metric,
        html=html,
        need_labels=True,
        skip_unreadable=True,
    )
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
        )
    output.emit(ranking, as_json, html, data.title)
    if data.failures:
        raise typer.Exit(1)
