"""Were the labelled rows drawn at random within their classes, or picked as `suggest` picks them?

Picked rows lie between the classes, and far from each other. Held out, they are predicted worse
than the pool is, and say little about its easy rows. A row drawn at random is just another row of
the pool, so it is as likely to lead a pool row in doubt or loneliness as to trail it.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit

from .._base.types import Codes, Floats, Indices, Singles
from .distances import squared_distances
from .sampling import stratified_folds

SEEMS_PICKED = 0.75  # about one set of random labels in a hundred passes this chance
_LABELS, POOL_ROWS = 256, 768  # more only cost time
_NEIGHBORS, _FEWEST_PEERS, _RIDGE = 8, 4, 0.15
# Leads run from -1 to 1. Measured on cifar10, banking77, sentiment, offensive and Gaussian classes:
# the mean lead of picked rows, and how the mean varies between tasks, with either kind of labels.
_PICKED_LEAD, _PICKED_SPREAD, _RANDOM_SPREAD = 0.35, 0.11, 0.05
_ROW_VARIANCE = 0.25


def seems_picked(
    labeled: Singles, codes: Codes, pool: Singles, limit: float = SEEMS_PICKED
) -> bool:
    """By the rows' directions from their centre."""
    labeled, pool = (
        rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9) for rows in (labeled, pool)
    )
    return chance_of_picking(labeled, codes, pool) > limit


def chance_of_picking(labeled: Singles, codes: Codes, pool: Singles) -> float:
    """From even odds, or 0 if nothing can tell. The points' mean squared length is about 1."""
    chosen = _evenly(np.argsort(codes, kind="stable"), _LABELS)
    pool = pool[_evenly(np.arange(len(pool)), POOL_ROWS)]
    _, places, sizes = np.unique(codes[chosen], return_inverse=True, return_counts=True)
    if len(sizes) < 2 or len(pool) <= _NEIGHBORS:
        return 0.0
    leads = np.concatenate(
        [
            [],
            *_leads(
                labeled[chosen], places, (stratified_folds(places) + 1) * (sizes[places] > 1), pool
            ),
        ]
    )
    if not len(leads):
        return 0.0
    errors = _ROW_VARIANCE * (1 / len(leads) + 1 / len(pool))
    variances = errors + np.square([_RANDOM_SPREAD, _PICKED_SPREAD])
    surprises = np.square(max(leads.mean(), 0) - np.array([0, _PICKED_LEAD])) / variances
    at_random, picked = -(surprises + np.log(variances)) / 2
    return float(expit(picked - at_random))


def _leads(labeled: Singles, codes: Indices, folds: Indices, pool: Singles) -> Iterator[Floats]:
    """By fold: the share of the pool that each row leads, less the share that it trails.

    Both are judged by the other folds' labels. Only rows of one predicted class are compared, so
    that the classes' shares of the pool do not matter.
    """
    m, points = len(codes), np.vstack([labeled, pool])
    to_labels, to_pool = squared_distances(points, labeled), squared_distances(points, pool)
    np.fill_diagonal(to_pool[m:], np.inf)
    spacing = np.partition(to_pool, _NEIGHBORS - 1)[:, :_NEIGHBORS].mean(axis=1) + 1e-4
    kernel = np.exp(-to_labels.astype(np.float64) / 2) + 1
    targets = np.eye(codes.max() + 1)[codes]
    for fold in range(1, folds.max() + 1):
        held, kept = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
        ridged = kernel[np.ix_(kept, kept)] + _RIDGE * np.eye(len(kept))
        scores = kernel[:, kept] @ np.linalg.solve(ridged, targets[kept])
        doubt, guesses = -np.diff(np.sort(scores)[:, -2:])[:, 0], scores.argmax(axis=1)
        loneliness = to_labels[:, kept].min(axis=1) / spacing
        signs = sum(np.sign(each[held, None] - each[m:]) for each in (doubt, loneliness)) / 2
        peers = guesses[held, None] == guesses[m:]
        counts = peers.sum(axis=1)
        yield ((signs * peers).sum(axis=1) / counts.clip(1))[counts >= _FEWEST_PEERS]


def _evenly(places: Indices, most: int) -> Indices:
    return places[np.linspace(0, len(places) - 1, min(most, len(places))).round().astype(np.intp)]
