"""One space from all the encoders, each weighted by how well it explains the labels.

The labels are taken for a Gaussian process with the kernel exp(-d² / 2), where d² is a weighted
mean of the squared distances in every view. The weights climb its marginal likelihood, from a
Dirichlet prior that favours encoders which spread the rows over many clusters.
"""

import numpy as np
from scipy.special import softmax

from .._base.types import Codes, Floats, Indices, Matrix, Singles
from .._stats.distances import squared_distances
from .._stats.parallel import Step, in_parallel
from .._stats.sampling import Inputs, Sample
from .._stats.scaling import Scaler
from .spaces import Space

# Set by the error in bench/labelling on cifar10, banking77, sentiment and offensive.
NOISE, OFFSET = 0.15, 1.0  # the variances of a label's noise and of a class's level
_SPREAD_POWER = 2.0  # of an encoder's effective dimension × its structure, as its prior weight
_PLAIN_AND_SMOOTH = 0.75, 0.25
_PRIOR_STRENGTH = 3.0
_STEPS, _STEP = 15, 0.7
_NARROWEST, _WIDEST, _LABELS_A_COLUMN = 64, 256, 8  # more labels and classes need more components
# These bound the time and the memory. A class of one row in a thousand has about six in the sample.
SAMPLE_ROWS, MOST_LABELS = 6144, 20_000
_MOST_VIEWS, _LEAST_WEIGHT = 12, 0.03  # the second, of the largest
_LABELS_TO_WEIGH, _ROWS_A_CLASS, _ROWS_FOR_SCALE = 256, 4, 512


def build_spaces(pool: Inputs, draw: Sample, step: Step) -> list[Space]:
    """One for each encoder."""
    wanted = max(2 * len(pool.labels.classes), len(draw.labeled) // _LABELS_A_COLUMN)
    width, sample = int(np.clip(wanted, _NARROWEST, _WIDEST)), draw.rows[:SAMPLE_ROWS]
    seen = np.union1d(sample[:_ROWS_FOR_SCALE], draw.labeled[:_LABELS_TO_WEIGH])

    def build(matrix: Matrix) -> Space:
        scaler = Scaler(matrix[seen], pool.metric, pool.labels.codes[seen])
        return Space(matrix, scaler, sample, width)

    return in_parallel(build, pool.matrices.values(), pool.threads, step)


class Mixture:
    def __init__(self, spaces: list[Space], labeled: Indices, pool: Inputs) -> None:
        self._spaces, self._names, self._threads = spaces, list(pool.matrices), pool.threads
        prior = np.array([space.structure * space.dimension for space in spaces]) ** _SPREAD_POWER
        weights = np.outer(prior / prior.sum(), _PLAIN_AND_SMOOTH).ravel()
        rows = labeled[_to_weigh_by(pool.labels.codes[labeled])]
        if len(np.unique(codes := pool.labels.codes[rows])) > 1:
            views = [view for space in spaces for view in space.views(rows, pool.threads)]
            weights = _fitted(weights, np.array([squared_distances(v, v) for v in views]), codes)
        weights[np.argsort(-weights, kind="stable")[_MOST_VIEWS:]] = 0
        weights[weights < _LEAST_WEIGHT * weights.max()] = 0
        self._weights = (weights / weights.sum()).reshape(-1, 2)

    @property
    def weights(self) -> dict[str, float]:
        """Of each encoder. The largest is first."""
        pairs = zip(self._names, self._weights.sum(axis=1).tolist(), strict=True)
        return dict(sorted(pairs, key=lambda pair: -pair[1]))

    @property
    def standardized(self) -> list[str]:
        pairs = zip(self._names, self._spaces, strict=True)
        return [name for name, space in pairs if space.scaler.is_standardizing]

    @property
    def leading_encoder(self) -> tuple[Matrix, Scaler]:
        space = self._spaces[self._names.index(next(iter(self.weights)))]
        return space.matrix, space.scaler

    def points(self, rows: Indices) -> Singles:
        """Vectors of mean squared length about 1."""
        return np.hstack(
            [
                view * np.float32(np.sqrt(weight))
                for space, weights in zip(self._spaces, self._weights, strict=True)
                if weights.any()
                for view, weight in zip(space.views(rows, self._threads), weights, strict=True)
                if weight
            ]
        )


def _to_weigh_by(codes: Codes) -> Indices:
    """Few enough places, from few enough classes that most rows have a classmate."""
    classes, firsts = np.unique(codes, return_index=True)
    chosen = classes[np.argsort(firsts)[: _LABELS_TO_WEIGH // _ROWS_A_CLASS]]
    return np.flatnonzero(np.isin(codes, chosen))[:_LABELS_TO_WEIGH]


def _fitted(prior: Floats, squares: Singles, codes: Codes) -> Floats:
    """Exponentiated gradient ascent. The process's scale is profiled out."""
    targets = 1.0 * (codes[:, None] == np.unique(codes))
    m, n_classes = targets.shape
    targets -= 1 / n_classes
    weights, flat = prior, squares.reshape(len(prior), -1)
    for _ in range(_STEPS):
        kernel = np.exp(-(weights.astype(np.float32) @ flat).reshape(m, m) / 2)
        inverse = np.linalg.inv(kernel + OFFSET + NOISE * np.eye(m))
        dual = inverse @ targets
        by_entry = (n_classes - 1) / 2 * (m * dual @ dual.T / np.vdot(dual, targets) - inverse)
        slopes = flat @ (-by_entry * kernel / 2).astype(np.float32).ravel()
        slopes = slopes - slopes @ weights
        pull = _PRIOR_STRENGTH * prior / weights
        steps = (slopes + pull - _PRIOR_STRENGTH) / (pull + np.abs(slopes).max() / 2 + 1)
        weights = softmax(np.log(weights) + _STEP * steps.clip(-1, 1))
    return weights
