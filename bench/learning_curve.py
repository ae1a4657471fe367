"""How near do `profile`'s accuracy and its forecast come to the real accuracy?

    python -m bench.learning_curve ZOO... [--labels 10] [--times 4] [--draws 5]

Each case profiles `--labels` rows a class of one encoder. The real accuracy is that of a classifier
trained on those rows, or on `--times` as many, and tested on all the other rows of the zoo.
"""

import argparse

import numpy as np
from sklearn.linear_model import LogisticRegression

import pairlens as pl

from .papers.zoo import load_zoo


def discriminant(X, y, unseen):
    """The profile's classifier for even classes, written plainly."""
    means = np.array([X[y == code].mean(axis=0) for code in range(y.max() + 1)])
    rest = X - means[y]
    ridge = 2 * np.square(rest).sum() / len(y) * np.eye(len(y))
    weights = means.T - rest.T @ np.linalg.solve(rest @ rest.T + ridge, rest @ means.T)
    return (unseen @ weights - np.sum(means.T * weights, axis=0) / 2).argmax(axis=1)


def logistic(X, y, unseen):
    """The probe that `rank` scores."""
    return LogisticRegression(C=10, tol=1e-3).fit(X, y).predict(unseen)


def case(X, y, labels, times, rng):
    turn = np.empty(len(y), int)
    for code in range(y.max() + 1):
        turn[y == code] = rng.permutation(np.sum(y == code))

    def real(classifier, count):
        known = turn < count
        return np.mean(classifier(X[known], y[known], X[~known]) == y[~known])

    found = pl.profile(X[turn < labels], y[turn < labels]).accuracy
    curve = found.curve
    k = np.abs(curve.labels_per_class - labels * times).argmin()
    now = found.value, *found.interval
    ahead = curve.accuracy[k], curve.low[k], curve.high[k]
    later = real(discriminant, labels * times)
    return [
        (*now, real(discriminant, labels)),
        (*ahead, later),
        (*ahead, real(logistic, labels * times)),
        (*now, later),
    ]


def line(name, cases):
    value, low, high, real = np.transpose(cases)
    errors, held = 100 * (value - real), np.mean((low <= real) & (real <= high), axis=1)
    width = 100 * np.mean(high - low, axis=1)
    pairs = zip(errors, held, strict=True)
    cells = [f"{np.abs(e).mean():.1f} ({e.mean():+.1f}), {h:.0%}" for e, h in pairs]
    widths = f"{width[0]:.0f}, {width[1]:.0f}"
    print(f"| {name} | {len(cases)} | {' | '.join(cells)} | {widths} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="+")
    parser.add_argument("--labels", type=int, default=10)
    parser.add_argument("--times", type=int, choices=(2, 4, 16), default=4)
    parser.add_argument("--draws", type=int, default=5)
    arguments = parser.parse_args()

    print("Mean error in points (its bias), and how often the 95% interval held.")
    print("| zoo | cases | now | forecast | against logistic | with no forecast | widths |")
    print("|---" * 7 + "|")
    everything = []
    for zoo in map(load_zoo, arguments.folders):
        y, cases = np.unique(zoo.labels, return_inverse=True)[1], []
        rng = np.random.default_rng(0)
        for rows in zoo.encoders.values():
            X = rows.astype(np.float32)
            X -= X.mean(axis=0)
            X /= np.sqrt(np.square(X).sum(axis=1).mean())
            cases += [
                case(X, y, arguments.labels, arguments.times, rng) for _ in range(arguments.draws)
            ]
        line(zoo.name, cases)
        everything += cases
    line("all", everything)


if __name__ == "__main__":
    main()
