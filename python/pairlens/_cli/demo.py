"""`pairlens demo`."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from .._base.atomic import check_output, write_text
from . import options, output

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from .._profile.results import Profile
    from .._rank import Ranking

_SHOTS = 5


def demo(
    html: Annotated[Path, Option("--html", metavar="FILE", help="Where the report goes.")] = Path(
        "pairlens-demo.html"
    ),
    seed: options.Seed = 0,
    threads: options.Threads = None,
) -> None:
    """Profile and rank a few encoders of handwritten digits. Needs no download."""
    import numpy as np
    from sklearn.datasets import load_digits

    from .._profile import profile
    from .._rank import rank
    from .._views import terminal

    check_output(html)
    data, random, screen = load_digits(), np.random.default_rng(seed), terminal.console()
    encoders, digits = _encoders(data.images), data.target

    screen.print("1. How good is one encoder?", style="bold")
    screen.print(f"The raw pixels of {len(digits):,} handwritten digits, with all their labels:")
    pixels = profile(encoders["pixels"], digits, seed=seed, threads=threads)
    screen.print(pixels.verdict)

    known = np.zeros(len(digits), bool)
    for digit in np.unique(digits):
        known[random.choice(np.flatnonzero(digits == digit), _SHOTS, replace=False)] = True
    screen.print(f"\n2. Which of {len(encoders)} encoders is best?", style="bold")
    screen.print(f"Now with {_SHOTS} labels a digit, and the other {(~known).sum():,} hidden:")
    ranking = rank(encoders, np.where(known, digits, -1), unlabeled=-1, seed=seed, threads=threads)
    truth = {name: _true_accuracy(rows, digits, known) for name, rows in encoders.items()}
    scores = ranking._standings().table()
    revealed = replace(
        scores,
        headings=[*scores.headings, "true accuracy"],
        cells=lambda name: [*scores.cells(name), f"{truth[name]:.1%}"],
    )
    screen.print(terminal.as_grid(revealed, range(len(truth)), screen.width))
    screen.print(ranking.verdict)

    screen.print("\n3. Was that right?", style="bold")
    best = max(truth, key=truth.__getitem__)
    lost = 100 * (truth[best] - truth[ranking.best])
    outcome = f"is {lost:.1f} points behind the best, {best}" if lost else "is the best"
    screen.print(
        f"The last column reveals the hidden labels: it is the accuracy on them of a logistic "
        f"regression trained on the {known.sum()} known ones. The leader {outcome}.\n"
    )
    _write_report(html, ranking, pixels)
    screen.print("Next, on your own files: pairlens rank a.npy b.npy --labels labels.csv")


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


def _true_accuracy(rows: NDArray[Any], digits: NDArray[Any], known: NDArray[Any]) -> float:
    from sklearn.linear_model import LogisticRegression

    rows = (rows - rows.mean(axis=0)) / rows.var(axis=0).sum() ** 0.5
    probe = LogisticRegression(C=10, max_iter=500).fit(rows[known], digits[known])
    return float(probe.score(rows[~known], digits[~known]))


def _write_report(path: Path, ranking: Ranking, pixels: Profile) -> None:
    try:
        from .._views.pages import page
    except ImportError as error:
        output.print_note(f"No report was written. {error}")
        return
    write_text(path, page(ranking._view(), pixels._view(), title="Handwritten digits"))
    output.print_note(f"Wrote {path}")
