"""How many wrong labels and stray rows do `profile` and cleanlab find?

    python -m bench.wrong_labels ZOO... --encoders NAME... [--noise KIND...] [--cleanlab]
    python -m bench.wrong_labels ZOO --encoders NAME... --strays OTHER_ZOO [--cleanlab]

Similar classes are paired off, nearest means first. The zoos' own labels count as right.
"""

import argparse

import numpy as np
from scipy.spatial.distance import pdist, squareform
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

import pairlens as pl

from .papers.zoo import load_zoo

NOISES = ("none", "two-pairs", "all-pairs", "one-way", "even-5", "even-20")
SWAPPED, STRAYS = 0.25, 20


def similar_pairs(X, y):
    apart = squareform(pdist([X[y == code].mean(axis=0) for code in range(y.max() + 1)]))
    np.fill_diagonal(apart, np.inf)
    while np.isfinite(apart).any():
        pair = list(np.unravel_index(apart.argmin(), apart.shape))
        apart[pair] = apart[:, pair] = np.inf
        yield pair


def spoiled(X, y, noise, rng):
    other, share, n_classes = np.arange(y.max() + 1), SWAPPED, y.max() + 1
    for a, b in list(similar_pairs(X, y))[: 2 if noise == "two-pairs" else None]:
        other[a], other[b] = b, b if noise == "one-way" else a
    wrong = y if noise == "none" else other[y]
    if noise.startswith("even"):
        wrong, share = (y + rng.integers(1, n_classes, len(y))) % n_classes, int(noise[5:]) / 100
    return np.where(rng.random(len(y)) < share, wrong, y)


def our_suspects(X, y):
    return pl.profile(X, y).suspects.rows


def cleanlab_suspects(X, y):
    """From five-fold logistic regression on rows that are scaled as for `rank`'s probe."""
    from cleanlab.filter import find_label_issues

    X = X - X.mean(axis=0)
    X /= np.sqrt(np.square(X).sum(axis=1).mean())
    chances = cross_val_predict(LogisticRegression(C=10, tol=1e-3), X, y, method="predict_proba")
    return np.flatnonzero(find_label_issues(y, chances, n_jobs=1))


def our_outliers(X, y):
    return pl.profile(X, y).outliers.rows


def cleanlab_outliers(X, y):
    """Its neighbour score, cut where its Datalab cuts it by default."""
    from cleanlab.outlier import OutOfDistribution

    distances = -np.log(OutOfDistribution().fit_score(features=X, verbose=False))
    lower, upper = np.quantile(distances, [0.25, 0.75])
    return np.flatnonzero(distances > upper + 1.7 * (upper - lower))


def summary(finder, runs):
    """Precision and recall, pooled over the runs; or what is listed where nothing is wrong."""
    found = [(finder(X, y), is_wrong) for X, y, is_wrong in runs]
    listed, right, wrong = np.sum([(len(r), bad[r].sum(), bad.sum()) for r, bad in found], axis=0)
    if not wrong:
        return f"{listed / len(runs):.0f} listed"
    return f"{right / max(listed, 1):.2f} / {right / wrong:.2f}"


def with_strays(X, y, others, rng):
    rows = others[rng.choice(len(others), STRAYS, replace=False)].astype(np.float32)
    labels = np.r_[y, rng.integers(y.max() + 1, size=STRAYS)]
    return np.r_[X, rows], labels, np.arange(len(labels)) >= len(y)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="+")
    parser.add_argument("--encoders", nargs="+", help="only these; by default all")
    parser.add_argument("--noise", nargs="+", choices=NOISES, default=NOISES)
    parser.add_argument("--strays", help="a zoo of the same encoders, whose rows are planted")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--cleanlab", action="store_true", help="run it too; pip install cleanlab")
    arguments = parser.parse_args()
    finders = [our_suspects, cleanlab_suspects][: 1 + arguments.cleanlab]
    if arguments.strays:
        finders = [our_outliers, cleanlab_outliers][: 1 + arguments.cleanlab]
    kinds = ["none", "strays"] if arguments.strays else arguments.noise

    print("Precision / recall: profile's" + ", and in brackets cleanlab's" * arguments.cleanlab)
    print(f"| zoo | encoder | {' | '.join(kinds)} |\n" + "|---" * (2 + len(kinds)) + "|")
    for zoo in map(load_zoo, arguments.folders):
        y = np.unique(zoo.labels, return_inverse=True)[1]
        for name in (name for name in zoo.encoders if name in (arguments.encoders or [name])):
            X, cells = zoo.encoders[name].astype(np.float32), []
            for kind in kinds:
                rngs = map(np.random.default_rng, range(1 if kind == "none" else arguments.seeds))
                if kind == "strays":
                    others = load_zoo(arguments.strays).encoders[name]
                    runs = [with_strays(X, y, others, rng) for rng in rngs]
                else:
                    runs = [(X, z, z != y) for z in (spoiled(X, y, kind, rng) for rng in rngs)]
                ours, *peer = (summary(finder, runs) for finder in finders)
                cells.append(ours + "".join(f" ({text})" for text in peer))
            print(f"| {zoo.name} | {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
