"""`pairlens suggest`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from . import inputs, options, output

Count = Annotated[
    int | None,
    typer.Option("-n", min=1, metavar="N", help="How many rows.  [default: 20; for an audit, 300]"),
]
Random = Annotated[
    bool,
    typer.Option(
        "--random", help="Draw an audit, for predict --audit, and not rows to learn from."
    ),
]
Out = Annotated[
    Path | None,
    typer.Option(
        "--out",
        metavar="FILE",
        help="A page to label in (.html), or a table: .csv, .tsv, .jsonl or .parquet.",
    ),
]


def suggest(
    embeddings: options.Encoders,
    reading: options.Reading,
    writing: options.Writing,
    n: Count = None,
    random: Random = False,
    out: Out = None,
    texts: options.Texts = None,
    metric: options.Metric = "euclidean",
    seed: options.Seed = 0,
    threads: options.Threads = None,
) -> None:
    """Pick the rows that are most worth labelling next, as a page or a table to fill in."""
    from .. import _labelling
    from .showing import emit_captioned, labelling_page

    outputs = inputs.outputs_of(embeddings, reading, writing, texts, out=out, also=".html")
    data = inputs.load(
        embeddings, reading, metric=metric, texts=texts or True, skip_unreadable=True
    )
    with output.progress_bar("Picking") as progress:
        result = _labelling.suggest(
            data.encoders,
            data.labels,
            n,
            random=random,
            skip=None if random else data.rounds.skipped,
            last=data.rounds.latest,
            metric=metric,
            seed=seed,
            threads=threads,
            progress=progress,
            **reading.minus_one,
        )
    emit_captioned(result, data, outputs)
    if out is not None:
        table = data.naming(result.rows, reading.id_column)
        table |= {"label": [""] * len(result.rows), "why": result.reasons}
        is_page = out.suffix.lower() == ".html"
        # Any --labels replaces those that come with the embeddings, unless they are named too.
        known = reading.labels or ["label"] * (result.n_labeled > 0)
        flags = _flags(known, out.with_suffix(".csv") if is_page else out, is_audit=random)
        task = "Label its rows in a browser and download them" if is_page else "Fill in its labels"
        content = labelling_page(result, table, data, outputs) if is_page else table
        outputs.write(content, f". {task}, then give {flags}")
    if data.failures:
        raise typer.Exit(1)


def _flags(known: list[str], filled: Path, *, is_audit: bool) -> str:
    words = [word for name in known for word in ("--labels", name)]
    return shlex.join([*words, "--audit" if is_audit else "--labels", str(filled)])
