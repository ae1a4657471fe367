"""`pairlens demo`."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from .._base.atomic import write_text
from . import options, output

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from .._views.result import Result

_ROUNDS, _BATCH = 2, 25


def demo(
    html: Annotated[Path, Option("--html", metavar="FILE", help="Where the report goes.")] = Path(
        "pairlens-demo.html"
    ),
    seed: options.Seed = 0,
    threads: options.Threads = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Pick, rank and predict on handwritten digits. Needs no download."""
    import numpy as np
    from sklearn.datasets import load_digits

    from .._io.writing import check_target
    from .._labelling import predict, suggest
    from .._profile import profile
    from .._rank import rank
    from .._stats.classifier import Probe
    from .._views import terminal

    check_target(html, (), overwrite=overwrite)
    data, screen = load_digits(), terminal.console()
    encoders, digits = _encoders(data.images), data.target

    screen.print("1. Embed", style="bold")
    screen.print(f"{len(encoders)} encoders describe {len(digits):,} handwritten digits.")

    screen.print("\n2. Suggest: which rows are worth labelling?", style="bold")
    y, rows = np.full(len(digits), None), None
    for _ in range(_ROUNDS):
        suggestion = suggest(encoders, y, _BATCH, last=rows, seed=seed, threads=threads)
        rows = suggestion.rows
        y[rows] = digits[rows]
        screen.print(suggestion.verdict)

    screen.print("\n3. Rank: which encoder is best?", style="bold")
    screen.print("The last column reveals each one's accuracy on the labels that are still hidden.")
    ranking = rank(encoders, y, seed=seed, threads=threads)
    drawn = suggest(encoders, y, random=True, seed=seed).rows
    audit = dict(zip(drawn.tolist(), digits[drawn].tolist(), strict=True))
    prediction = predict(encoders, y, audit=audit, seed=seed, threads=threads)
    hidden = ~prediction.given
    truth = {
        name: Probe().fit(matrix, y).score(matrix[hidden], digits[hidden])
        for name, matrix in encoders.items()
    }
    scores = ranking._standings().table()
    revealed = replace(
        scores,
        headings=[*scores.headings, "true accuracy"],
        cells=lambda name: [*scores.cells(name), f"{truth[name]:.1%}"],
    )
    screen.print(terminal.as_grid(revealed, range(len(truth)), screen.width))
    screen.print(ranking.verdict, *ranking.notes)

    screen.print(
        "\n4. Predict: what are the other labels? A random audit tests them.", style="bold"
    )
    screen.print(prediction.verdict)
    is_right = prediction.labels == digits
    fact = f"In fact {is_right[prediction._is_new].mean():.0%} are right"
    screen.print(
        f"{fact}, and {is_right[prediction.safe].mean():.0%} of the safe."
        if prediction.n_safe
        else f"{fact}."
    )

    screen.print("\n5. Profile: how good are the raw pixels, given every label?", style="bold")
    pixels = profile(encoders["pixels"], digits, seed=seed, threads=threads)
    screen.print(f"{pixels.verdict}\n")
    _write_report(html, ranking, prediction, pixels)
    screen.print("Next, on your own files: pairlens suggest a.npy b.npy --out round1.html")


def _encoders(images: NDArray[Any]) -> dict[str, NDArray[Any]]:
    """Classic features of the 8 × 8 images, none of which has seen a label."""
    import numpy as np
    from scipy.ndimage import gaussian_filter

    n, pixels = len(images), images.reshape(len(images), -1)
    down, across = np.gradient(images, axis=(1, 2))
    angles = np.arange(8)[:, None, None, None] * np.pi / 4
    edges = np.maximum(np.sin(angles) * down + np.cos(angles) * across, 0) ** 2
    by_patch = edges.reshape(8, n, 4, 2, 4, 2).sum(axis=(3, 5)).swapaxes(0, 1)
    centered = pixels - pixels.mean(axis=0)
    return {
        "pixels": pixels,
        "edge directions": np.sqrt(by_patch).reshape(n, -1),
        "blurred": gaussian_filter(images, (0, 1.5, 1.5)).reshape(n, -1),
        "line sums": np.hstack([images.sum(axis=1), images.sum(axis=2)]),
        "3 components": centered @ np.linalg.eigh(centered.T @ centered)[1][:, -3:],
        "sorted pixels": np.sort(pixels, axis=1),
    }


def _write_report(path: Path, *results: Result) -> None:
    try:
        from .._views.pages import page
    except ImportError as error:
        output.print_note(f"No report was written. {error}")
        return
    write_text(path, page(*(result._view() for result in results), title="Handwritten digits"))
    output.print_note(f"Wrote {path}")
