"""Gaussian classes under several encoders, and the truth about a ranking of them."""

import numpy as np
from sklearn.linear_model import LogisticRegression

import pairlens as pl


def zoo(sizes=(100, 100), shots=5, seed=0, distances=(1.5, 3, 5), width=16):
    """Encoders named by the distance between their class centers, the truth, and a few labels."""
    random = np.random.default_rng(seed)
    truth = np.repeat(np.arange(len(sizes)), sizes)
    centers = np.eye(len(sizes), width)[truth] / np.sqrt(2)
    encoders = {f"{d}": d * centers + random.normal(size=centers.shape) for d in distances}
    return encoders, truth, np.where(np.concatenate([*map(np.arange, sizes)]) < shots, truth, -1)


def rank(encoders, y, **options):
    return pl.rank(encoders, y, unlabeled=-1, threads=1, **options)


def true_accuracy(rows, truth, y):
    rows = (rows - rows.mean(axis=0)) / np.sqrt(rows.var(axis=0).sum())
    return LogisticRegression(C=10).fit(rows[y >= 0], y[y >= 0]).score(rows[y < 0], truth[y < 0])
