"""When does the scaler standardise columns, and what does its choice cost?

    python -m bench.scaling ZOO...

A case labels a few rows of each class, and tests a logistic regression on the others: with the
columns as they are, standardised, and as `Probe` chooses.
"""

import sys

import numpy as np
from sklearn import datasets
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

import pairlens as pl

from .papers.selection.tasks import reveal, true_accuracy
from .papers.tables import markdown
from .papers.zoo import load_zoo

SHOTS, DRAWS = (5, 25), 10


def tables(zoo, random):
    """Name -> (rows, labels). Some are made of the zoo's last encoder."""
    y, labels = np.arange(600) % 2, np.unique(zoo.labels, return_inverse=True)[1]
    good = random.normal(size=(600, 8)) + y[:, None]
    embedding = list(zoo.encoders.values())[-1].astype(float)
    price = 1000 * embedding.std() * random.lognormal(size=len(labels))
    pixels, digits = datasets.load_digits(return_X_y=True)
    found = {"wine": datasets.load_wine(return_X_y=True)}
    for good_columns, count, loudness in (8, 40, 100), (8, 40, 5), (8, 1, 100), (2, 100, 30):
        name = f"{good_columns} columns, and {count} of noise × {loudness}"
        found[name] = np.c_[good[:, :good_columns], loudness * random.normal(size=(600, count))], y
    found |= {
        "digits": (pixels, digits),
        "digits, all components": (PCA().fit_transform(pixels), digits),
    }
    # No constant was set on the rest.
    diabetes, progress = datasets.load_diabetes(return_X_y=True, scaled=False)
    units = 10 ** random.uniform(-2, 2, embedding.shape[1])
    return found | {
        "breast cancer": datasets.load_breast_cancer(return_X_y=True),
        "diabetes, above the median": (diabetes, 1 * (progress > np.median(progress))),
        "iris": datasets.load_iris(return_X_y=True),
        "an embedding and a price": (np.c_[embedding, price], labels),
        "an embedding, in random units": (embedding * units, labels),
    }


def case(X, y, shots, random):
    known = reveal(y, shots, random)
    is_standardized = pl.Probe(unlabeled=-1).fit(X, known).standardized_
    plain, standardized = (true_accuracy(rows, y, known >= 0) for rows in (X, scale(X)))
    return 100 * is_standardized, plain, standardized, standardized if is_standardized else plain


def share_standardized(zoo, shots, random):
    """Over tasks of two or three classes, with each encoder."""
    chosen = []
    for _ in range(DRAWS):
        rows = np.isin(
            zoo.labels, random.permutation(np.unique(zoo.labels))[: random.integers(2, 4)]
        )
        known = reveal(np.unique(zoo.labels[rows], return_inverse=True)[1], shots, random)
        chosen += [
            pl.Probe(unlabeled=-1).fit(X[rows], known).standardized_ for X in zoo.encoders.values()
        ]
    return f"{np.mean(chosen):.1%}"


def main(folders):
    zoos, random = list(map(load_zoo, folders)), np.random.default_rng(0)
    lines = [
        [
            name,
            shots,
            *(f"{x:.0f}" for x in np.mean([case(X, y, shots, random) for _ in range(DRAWS)], 0)),
        ]
        for name, (X, y) in tables(zoos[0], random).items()
        for shots in SHOTS
    ]
    print(
        markdown(
            ["table", "labels a class", "% standardised", "as it is", "standardised", "as chosen"],
            lines,
        )
    )
    lines = [
        [zoo.name, *(share_standardized(zoo, shots, random) for shots in SHOTS)] for zoo in zoos
    ]
    print(
        "\n"
        + markdown(
            ["zoo", *(f"standardised, with {shots} labels a class" for shots in SHOTS)], lines
        )
    )


if __name__ == "__main__":
    main(sys.argv[1:])
