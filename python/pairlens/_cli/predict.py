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
    reading: options.Reading,
    writing: options.Writing,
    out: options.Out = None,
    precision: Precision = 0.95,
    texts: options.Texts = None,
    metric: options.Metric = "euclidean",
    seed: options.Seed = 0,
    threads: options.Threads = None,
) -> None:
    """Label every row from a few labels, and say which can be accepted unread."""
    import numpy as np

    from .. import _labelling

    outputs = inputs.outputs_of(embeddings, reading, writing, texts, out=out)
    data = inputs.load(
        embeddings,
        reading,
        metric=metric,
        texts=texts or out is not None,
        need_labels=True,
        skip_unreadable=True,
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
            **reading.minus_one,
        )
    outputs.emit(result)
    if out is None:
        output.print_note("To save the labels, add --out FILE.")
    else:
        marks = [result.given, result.safe, result.fits_no_class]
        columns = {
            "label": result.labels,
            "probability": result.probabilities.max(axis=1).round(3),
            "status": np.select(marks, ["given", "safe", "fits no class"], "check"),
            "predicted": result.labels,
        }
        outputs.write(data.naming(np.arange(len(result.labels)), reading.id_column) | columns)
    if data.failures:
        raise typer.Exit(1)
