"""Time `rank` beside LogME, and at scale; and measure what sampling the pool changes.

    python -m bench.ranking ZOO [--large EMBEDDINGS.npy LABELS.npy] [--scale] [--many-classes]

LogME reads every row of the zoo with its label, and `rank` five labels a class.
"""

import argparse
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import pairlens as pl

from .papers.selection.tasks import true_accuracy
from .papers.zoo import load_zoo
from .timing import describe_machine, race, with_peak_memory


def few_labels(labels: NDArray[Any], seed: int = 0) -> NDArray[Any]:
    random, codes = np.random.default_rng(seed), np.full(len(labels), -1)
    for code, name in enumerate(np.unique(labels)):
        codes[random.choice(np.flatnonzero(labels == name), 5, replace=False)] = code
    return codes


def against_logme(folder: Path) -> None:
    zoo = load_zoo(folder)
    encoders = {name: np.array(rows, np.float32) for name, rows in zoo.encoders.items()}
    runs = {
        "rank": partial(pl.rank, encoders, few_labels(zoo.labels), unlabeled=-1),
        "LogME": lambda: [pl.scores.log_maximum_evidence(X, zoo.labels) for X in encoders.values()],
    }
    ours, theirs = (timing.seconds for timing in race(runs, patience=8).values())
    print(f"{len(encoders)} encoders × {len(zoo.labels):,} rows:", end=" ")
    print(f"rank {ours:.2f} s, LogME {theirs:.2f} s, ratio {ours / theirs:.2f}")


def at_scale(n: int = 100_000, width: int = 768) -> None:
    random = np.random.default_rng(0)
    labels, noise = random.integers(10, size=n), random.standard_normal((n, width), np.float32)
    encoders = {}
    for index, distance in enumerate(np.linspace(0.1, 0.3, 10).tolist()):
        centers = distance * random.standard_normal((10, width), np.float32)
        encoders[f"encoder {index}"] = centers[labels] + np.roll(noise, index, axis=0)
    for name, y in {"50 labeled": few_labels(labels), "all labeled": labels}.items():
        run = partial(with_peak_memory, partial(pl.rank, encoders, y, unlabeled=-1))
        seconds, (_, megabytes) = race({name: run}, rounds=1)[name]
        print(f"10 × {n:,} × {width}, {name}: {seconds:.1f} s, {megabytes:.0f} MB beyond the input")


def many_classes(n_classes: int = 5000) -> None:
    random, y = np.random.default_rng(0), np.arange(2 * n_classes) // 2
    encoders = {
        f"{noise}": random.normal(size=(n_classes, 64))[y] + random.normal(0, noise, (len(y), 64))
        for noise in (0.8, 1, 1.2, 1.4)
    }
    runs = {
        "rank": partial(pl.rank, encoders, y),
        "signal": partial(pl.signal, encoders["1"], y, encoders["1.4"]),
    }
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that the classes are small
        for name, timing in race(runs, rounds=1).items():
            print(f"{name}, {n_classes:,} classes of two rows: {timing.seconds:.1f} s")


def cost_of_sampling(embeddings: Path, labels: Path) -> None:
    """The encoders are disjoint slices of one file's columns, so that they are closely matched."""
    slices = np.array_split(np.load(embeddings), 8, axis=1)
    encoders, truth = {f"slice {i}": rows for i, rows in enumerate(slices)}, np.load(labels)
    lost: dict[int, list[float]] = {5000: [], len(truth): []}
    for seed in range(20):
        y = few_labels(truth, seed)
        true = {name: true_accuracy(rows, truth, y >= 0) for name, rows in encoders.items()}
        for max_rows, drops in lost.items():
            best = pl.rank(encoders, y, unlabeled=-1, max_rows=max_rows).best
            drops.append(max(true.values()) - true[best])
    for max_rows, drops in lost.items():
        error = np.std(drops, ddof=1) / np.sqrt(len(drops))
        print(f"max_rows={max_rows} loses {np.mean(drops):.2f} ± {error:.2f} points")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m bench.ranking", description=__doc__)
    parser.add_argument("zoo", type=Path)
    parser.add_argument("--large", type=Path, nargs=2, help="embeddings and labels of many rows")
    parser.add_argument("--scale", action="store_true", help="needs 4 GB of memory")
    parser.add_argument("--many-classes", action="store_true")
    options = parser.parse_args()
    describe_machine()
    against_logme(options.zoo)
    if options.scale:
        at_scale()
    if options.many_classes:
        many_classes()
    if options.large:
        cost_of_sampling(*options.large)
