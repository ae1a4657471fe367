"""Simple predictors of the label, none of which sees the label of the row that it scores.

Each yields arrays of shape (n, classes): evidence for each class, on the scale of a log-likelihood
up to a factor that the pool will fit.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.tree import ExtraTreeClassifier

from .._base.types import Indices
from .._counting import nearest_neighbors
from .blocks import MAX_COMPONENTS, Block, Columns, joint_cells, side_by_side
from .sample import Sample

Scores = NDArray[np.float32]

_SHRINKAGES = (0.03, 1.0, 30.0)
_NEIGHBORHOODS = (8, 64)
_JOINT_WIDTH = 512
_NEIGHBOR_WIDTH = 128
_NARROW = 4
_TREE_WIDTH = 48
_TREE_CLASSES = 32
_TREE_ROUNDS = 20
_TREE_ROWS = 4000


def predictions(blocks: Sequence[Block], sample: Sample) -> Iterator[tuple[str, Scores]]:
    """The name and the scores of each predictor that suits these blocks, taken together."""
    columns = side_by_side(blocks, MAX_COMPONENTS if len(blocks) == 1 else _JOINT_WIDTH)
    for scores in linear_discriminant(columns, sample):
        yield "linear", scores
    if len(blocks) > 1 and (products := _products(blocks)) is not None:
        for scores in linear_discriminant(products, sample):
            yield "products", scores
    cells = joint_cells(blocks)
    rows_a_cell = len(cells) / (cells.max() + 1)
    if rows_a_cell > 1.1:
        yield "frequencies", cell_frequencies(cells, sample)
    if rows_a_cell > max(_NEIGHBORHOODS):
        return  # The table of frequencies has all that the others could find.
    for scores in neighbor_votes(side_by_side(blocks, _NEIGHBOR_WIDTH), sample):
        yield "neighbors", scores
    few_classes = len(sample.sizes) <= min(_TREE_CLASSES, len(cells) // 5)
    if few_classes and sum(block.width for block in blocks) <= _TREE_WIDTH:
        yield "trees", tree_votes(side_by_side(blocks), sample)


def _products(blocks: Sequence[Block]) -> Columns | None:
    """Each column of the last block times each earlier one, if either side is narrow.

    A flag may change what a wide embedding means, and distances in so many columns would miss it.
    """
    sides = side_by_side(blocks[:-1], _JOINT_WIDTH), side_by_side(blocks[-1:], _JOINT_WIDTH)
    narrow, wide = sorted(sides, key=lambda side: side.shape[1])
    if narrow.shape[1] > _NARROW:
        return None
    wide = wide[:, : _JOINT_WIDTH // narrow.shape[1]]
    return (narrow[:, :, None] * wide[:, None, :]).reshape(len(wide), -1)


def linear_discriminant(columns: Columns, sample: Sample) -> Iterator[Scores]:
    """Gaussian classes with one shrunken covariance, each row left out exactly.

    Leaving a row out moves its class's mean and takes a rank-one term from the scatter, so one
    eigendecomposition serves every row and every shrinkage.
    """
    codes, sizes = sample.codes, sample.sizes
    n, width = columns.shape
    members = csr_array((1 / sizes[codes], (codes, np.arange(n))), dtype=np.float32)
    means = members @ columns
    residuals = columns - means[codes]
    spread, axes = np.linalg.eigh(residuals.T @ residuals)
    spread, means, residuals = np.maximum(spread, 0), means @ axes, residuals @ axes
    # Label-free, or the held-out label would leak through it.
    unit = (float(np.einsum("ij,ij->", columns, columns)) or 1.0) / n
    for shrinkage in _SHRINKAGES:
        whiten = 1 / np.sqrt(spread + shrinkage * unit + 1e-5 * n * unit / width)
        centers = (means * whiten).astype(np.float64)
        scores = np.empty((n, len(sizes)), np.float32)
        for start in range(0, n, 1024):
            part = slice(start, start + 1024)
            residual = (residuals[part] * whiten).astype(np.float64)
            scores[part] = -_held_out_distances(residual, centers, codes[part], sizes)
        yield scores


def _held_out_distances(
    residuals: NDArray[np.float64], centers: NDArray[np.float64], codes: Indices, sizes: Indices
) -> NDArray[np.float64]:
    """Squared Mahalanobis distances to every class, by Sherman and Morrison's formula."""
    own = np.arange(len(codes)), codes
    stretch = sizes[codes] / (sizes[codes] - 1)
    length = np.einsum("ij,ij->i", residuals, residuals)
    gain = stretch / np.maximum(1 - stretch * length, 1e-6)
    along = residuals @ centers.T
    along = along[own][:, None] - along  # residual · (own centre - other centre)
    norms = np.einsum("ij,ij->i", centers, centers)
    present, position = np.unique(codes, return_inverse=True)
    between = (norms[present, None] + norms - 2 * centers[present] @ centers.T)[position]
    squares = length[:, None] + 2 * along + between + gain[:, None] * (length[:, None] + along) ** 2
    # A mean of few rows is noisy, and so looks far from everything: take that out.
    squares *= sizes / (sizes + 1)
    squares[own] = gain * length
    nearest = squares.min(axis=1, keepdims=True)
    # Where all classes tie, as for one-hot ids, only rounding is left, and it knows the label.
    return (squares - nearest) * (squares.max(axis=1, keepdims=True) > 1.0001 * nearest)


def neighbor_votes(columns: Columns, sample: Sample) -> Iterator[Scores]:
    """The labels of the nearest rows, the nearer ones weighing more."""
    n = len(columns)
    reaches = sorted({min(k, n - 1) for k in _NEIGHBORHOODS})
    found = nearest_neighbors(columns, k=reaches[-1], threads=sample.threads).rows
    for k in reaches:
        votes = np.zeros((n, len(sample.sizes)), np.float32)
        for rank in range(k):
            votes[np.arange(n), sample.codes[found[:, rank]]] += 1 - rank / k
        yield _log_odds(votes, sample, 1.0)


def cell_frequencies(cells: Indices, sample: Sample) -> Scores:
    """The labels of the other rows that equal this one."""
    own = np.arange(len(cells)), sample.codes
    table = np.zeros((cells.max() + 1, len(sample.sizes)), np.float32)
    np.add.at(table, (cells, sample.codes), 1)
    votes = table[cells]
    votes[own] -= 1
    return _log_odds(votes, sample, 1.0)


def tree_votes(columns: Columns, sample: Sample) -> Scores:
    """Extremely randomised trees, which pass over columns of noise; each half scores the other.

    A forest's out-of-bag votes would do, but it keeps every tree and is several times slower.
    """
    n, rng = len(columns), np.random.default_rng(sample.seed)
    tree = ExtraTreeClassifier(max_features=0.7, min_samples_leaf=3 if n > 100 else 1)
    shares = np.zeros((n, len(sample.sizes)), np.float32)
    for _ in range(_TREE_ROUNDS):
        halves = np.array_split(rng.permutation(n), 2)
        for training, held_out in (halves, halves[::-1]):
            training = training[:_TREE_ROWS]
            tree.random_state = rng.integers(2**32)
            tree.fit(columns[training], sample.codes[training], check_input=False)
            votes = tree.predict_proba(columns[held_out], check_input=False)
            shares[np.ix_(held_out, tree.classes_)] += votes / _TREE_ROUNDS
    return _log_odds(shares, sample, 0.03)


def _log_odds(votes: Scores, sample: Sample, smoothing: float) -> Scores:
    """In place: the log of each class's smoothed votes over its share of the rows."""
    votes /= smoothing * sample.prior
    return np.log1p(votes, out=votes)
