"""`pairlens predict`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from . import inputs, options, output

Precision = Annotated[
    float,
    typer.Option("--precision", metavar="SHARE", help="How many of the safe rows must be right."),
]
Audit = Annotated[
    str | None,
    typer.Option("--audit", metavar="FILE", help="The table of suggest --random, filled in."),
]


def predict(
    embeddings: options.Encoders,
    reading: options.Reading,
    writing: options.Writing,
    audit: Audit = None,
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
    from .._io import blaming
    from .showing import emit_captioned

    outputs = inputs.outputs_of(embeddings, reading, writing, texts, audit, out=out)
    data = inputs.load(
        embeddings,
        reading,
        metric=metric,
        texts=texts or True,
        audit=audit,
        need_labels=True,
        skip_unreadable=True,
    )
    answers = None
    if audit is not None:
        with blaming(Path(audit)):
            answers = _labelling.DrawnAudit(
                data.rounds.audit or {}, data.rounds.reasons, data.labels, len(data.matrix)
            )
    with output.progress_bar("Predicting") as progress:
        result = _labelling.predict(
            data.encoders,
            data.labels,
            audit=answers,
            precision=precision,
            metric=metric,
            seed=seed,
            threads=threads,
            progress=progress,
            **reading.minus_one,
        )
    emit_captioned(result, data, outputs)
    if audit is None and not result.given.all():
        again = [*embeddings, *reading.flags(), *["--texts", str(texts)] * bool(texts), "--random"]
        again += ["-n", str(result._size_to_audit), "--out", "audit.html"]
        output.print_note(f"To draw an audit: pairlens suggest {shlex.join(again)}")
    if out is None:
        output.print_note("To save the labels, add --out FILE.")
    else:
        marks = [~result._is_new, result.safe, result.fits_no_class]
        columns = {
            "label": result.labels,
            "probability": np.where(marks[0], 1, result.probabilities.max(axis=1)).round(4),
            "status": np.select(marks, ["given", "safe", "fits no class"], "check"),
            "predicted": result.labels,
        }
        outputs.write(data.naming(np.arange(len(result.labels)), reading.id_column) | columns)
    if data.failures:
        raise typer.Exit(1)
