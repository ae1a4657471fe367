"""`pairlens predict`."""

from typing import Annotated

import typer

from . import inputs, options, output

Precision = Annotated[
    float,
    typer.Option("--precision", metavar="SHARE", help="How many of the safe rows should be right."),
]


def predict(
    embeddings: options.Encoders,
    labels: options.Labels = None,
    out: options.Out = None,
    precision: Precision = 0.95,
    texts: options.Texts = None,
    id_column: options.IdColumn = None,
    unlabeled: options.Unlabeled = None,
    metric: options.Metric = "euclidean",
    seed: options.Seed = 0,
    threads: options.Threads = None,
    as_json: options.Json = False,
    html: options.Html = None,
) -> None:
    """Label every row from a few labels, and say which can be accepted unread."""
    import numpy as np

    from .. import _labelling
    from .._io import worksheets

    data = inputs.load_to_label(
        embeddings, labels, id_column, unlabeled, metric, texts, html, out, need_labels=True
    )
    with output.progress_bar("Predicting") as progress:
        result = _labelling.predict(
            data.encoders,
            data.labels,
            precision=precision,
            metric=metric,
            seed=seed,
            threads=threads,
            progress=progress,
        )
    output.emit(result, as_json, html, data.title)
    if out is None:
        output.print_note("To save the labels, add --out FILE.")
    else:
        marks = [result.given, result.safe, result.fits_no_class]
        columns = {
            worksheets.LABEL: result.labels,
            "probability": result.probabilities.max(axis=1).round(3),
            "status": np.select(marks, ["given", "safe", "fits no class"], "check"),
            worksheets.PREDICTED: result.labels,
        }
        rows = np.arange(len(result.labels))
        worksheets.write_worksheet(out, rows, data.ids, data.texts, id_column, columns)
        output.print_note(f"Wrote {out}")
    if data.failures:
        raise typer.Exit(1)
