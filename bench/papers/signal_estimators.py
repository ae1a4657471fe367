"""How right, how well covered and how costly the estimates of `pairlens.signal` are.

python -m bench.papers.signal_estimators truth | coverage | cost | zoo FOLDER GIVEN NEW
python -m bench.papers.signal_estimators gains FOLDER...
"""

import argparse
import time
from functools import partial

import numpy as np
from scipy.stats import entropy, spearmanr

import pairlens as pl

from ..timing import with_peak_memory
from .selection.tasks import true_accuracy, unit_scale
from .tables import markdown
from .zoo import load_zoo

SECOND_GAUSSIAN = 0.2355
METHODS = ("auto", "neighbors", "ross", "probe")


def cases(n, rng):
    """Name -> (true bits, new, y, given)."""
    y, other = rng.integers(2, size=(2, n))
    old, new = 2 * y - 1 + rng.normal(size=(2, n))
    a, b = np.array([y, other]) + 0.1 * rng.normal(size=(2, n))
    noise = rng.normal(size=(n, 200))
    flipped = y ^ other ^ (rng.random(n) < 0.25)
    return {
        "a second N(±1, 1) feature": (SECOND_GAUSSIAN, new, y, old),
        "the other half of an xor": (1, b, y ^ other, a),
        "20 columns of noise": (0, noise[:, :20], y, old),
        "a copy of the given feature": (0, old, y, old),
        "a discrete xor, a quarter flipped": (1 - entropy([1, 3], base=2), other, flipped, y),
        "the second feature among 200 of noise": (SECOND_GAUSSIAN, np.c_[new, noise], y, old),
        "xor, the given half among 200 of noise": (1, b, y ^ other, np.c_[a, noise]),
    }


def truth(_):
    rows = [
        [name, f"{bits:.4g}", *(f"{pl.signal(*data, method=m).bits:.3f}" for m in METHODS)]
        for name, (bits, *data) in cases(4000, np.random.default_rng(0)).items()
    ]
    return markdown(["bits, at 4,000 rows", "truth", *METHODS], rows)


def coverage(options):
    found = {}
    for seed in range(options.trials):
        for name, (bits, *data) in cases(options.rows, np.random.default_rng(seed)).items():
            if bits < 1 and "copy" not in name:
                result = pl.signal(*data, seed=seed)
                low, high = result.interval
                found.setdefault(name, []).append((low <= bits <= high, result.bits - bits))
    rows = [
        [name, f"{covered.mean():.0%}", f"{errors.mean():+.3f}", f"{errors.std():.3f}"]
        for name, trials in found.items()
        for covered, errors in [np.transpose(trials)]
    ]
    return markdown([f"{options.rows} rows", "covered", "mean error", "standard deviation"], rows)


def cost(_):
    rows, rng = [], np.random.default_rng(0)
    for n, width, n_classes in (
        (4000, 384, 10),
        (40000, 384, 10),
        (4000, 3840, 10),
        (4000, 384, 100),
    ):
        y = np.arange(n) % n_classes
        new, old = (
            rng.standard_normal((n, width), np.float32) + np.float32(2 / width**0.5) * centers[y]
            for centers in rng.standard_normal((2, n_classes, width), np.float32)
        )
        pl.signal(new[:500], y[:500], threads=1)  # imports and first calls
        start = time.process_time()
        _, peak = with_peak_memory(partial(pl.signal, new, y, old, threads=1))
        seconds = time.process_time() - start
        rows.append([f"{value:,.0f}" for value in (n, width, n_classes, seconds, peak)])
    return markdown(["rows", "width of each", "classes", "CPU seconds", "peak MiB"], rows)


def zoo(options):
    data, rows, rng = load_zoo(options.folder), [], np.random.default_rng(0)
    members = [rng.permutation(np.flatnonzero(data.labels == c)) for c in np.unique(data.labels)]
    for shots in (5, 20, None):
        chosen = np.concatenate([rows_of_class[:shots] for rows_of_class in members])
        y = data.labels[chosen]
        old, new = (
            data.encoders[name][chosen].astype(float) for name in (options.given, options.new)
        )
        results = [pl.signal(new, y, old, method=method) for method in ("auto", "probe")]
        noise = rng.normal(size=old.shape)
        nulls = [pl.signal(X, y, old).bits for X in (noise, old + 0.1 * old.std(axis=0) * noise)]
        entropies = [f"{result.headroom:.2f} → {result.remaining:.2f}" for result in results]
        rows.append([f"{len(y):,}", *entropies, *map("{:.3f}".format, nulls)])
    return markdown(["labels", "auto", "probe", "signal of noise", "of a blurred copy"], rows)


def gains(options):
    """From a quarter of the labels, against what a probe on both encoders gains on the rest."""
    rows, rng = [], np.random.default_rng(0)
    for data in map(load_zoo, options.folders):
        found = []
        for _ in range(options.pairs):
            names = rng.choice(sorted(data.encoders), 2, replace=False)
            old, new = (unit_scale(data.encoders[name]) for name in names)
            known = rng.permutation(len(old)) < len(old) // 4
            result = pl.signal(new[known], data.labels[known], old[known])
            before, after = (true_accuracy(X, data.labels, known) for X in (old, np.c_[old, new]))
            found.append((after - before, result.bits, result.accuracy.points))
        real, bits, points = np.transpose(found)
        figures = spearmanr(real, bits)[0], spearmanr(real, points)[0], np.abs(points - real).mean()
        rows.append([data.name, *map("{:.2f}".format, figures)])
    return markdown(["", "Spearman of bits", "of points", "mean error in points"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    parsers = {
        run: commands.add_parser(run.__name__) for run in (truth, coverage, cost, zoo, gains)
    }
    for run, command in parsers.items():
        command.set_defaults(run=run)
    parsers[coverage].add_argument("--rows", type=int, default=500)
    parsers[coverage].add_argument("--trials", type=int, default=60)
    for name in ("folder", "given", "new"):
        parsers[zoo].add_argument(name)
    parsers[gains].add_argument("folders", nargs="+")
    parsers[gains].add_argument("--pairs", type=int, default=15)
    options = parser.parse_args()
    print(options.run(options))


if __name__ == "__main__":
    main()
