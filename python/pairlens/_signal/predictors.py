"""Simple predictors of the label, none of which sees the label of the row that it scores.

Each yields arrays of shape (scored rows, classes): evidence for each class, on the scale of a
log-likelihood up to a factor that the pool will fit.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import csr_array
from sklearn.tree import ExtraTreeClassifier

from .._base.types import Indices, Singles
from .._counting import nearest_neighbors
from .._stats.discriminant import Discriminant, log_likelihoods
from .._stats.parallel import in_parallel
from .._stats.votes import log_ratios, neighbor_votes
from .blocks import MAX_COMPONENTS, TREE_WIDTH, Block, joint_cells, side_by_side
from .sample import Sample

# The pool weighs the predictors on the user's own labels, so these need only span what may suit.
# None was fitted: they were checked on the known truths of bench/papers/signal_estimators.py.
_SHRINKAGES = (0.03, 1.0, 30.0)  # in rows' worth of scatter: from full covariance to nearest mean
_NEIGHBORHOODS = (8, 64)  # one follows fine shapes, and the other is steady where classes overlap
_ROWS_A_CELL_TO_COUNT = 1.1  # with fewer repeats, a table of frequencies is nearly empty
_PRIOR_TREE_SHARE = 0.03  # spread over the classes, so that a class with no vote stays possible
_TREE_COLUMN_SHARE = 0.7  # tried at each split: enough to find one good column among noise
_TREE_LEAF, _ROWS_FOR_LEAVES = 3, 100  # above 100 rows, leaves of three smooth the votes
_TREE_ROWS_A_CLASS = 5  # with fewer, each half lacks many classes
# These bound the time, and were not tuned.
_JOINT_WIDTH = 512  # components of all blocks together
_NEIGHBOR_WIDTH = 128  # components in which neighbours are sought
_NARROW = 4  # columns that are multiplied by each of the other side's
_TREE_CLASSES, _TREE_ROUNDS, _TREE_ROWS = 32, 20, 4000
_ROUNDING = 1e-5  # of the scatter: just above float32's


def predictions(blocks: Sequence[Block], sample: Sample) -> Iterator[tuple[str, Singles]]:
    """The name and the scores of each predictor that suits these blocks, taken together."""
    columns = side_by_side(blocks, MAX_COMPONENTS if len(blocks) == 1 else _JOINT_WIDTH)
    yield from (("linear", scores) for scores in _discriminants(columns, sample))
    if len(blocks) > 1 and (products := _products(blocks)) is not None:
        yield from (("products", scores) for scores in _discriminants(products, sample))
    cells = joint_cells(blocks)
    rows_a_cell = len(cells) / len(np.unique(cells))
    if rows_a_cell > _ROWS_A_CELL_TO_COUNT:
        yield "frequencies", cell_frequencies(cells, sample)
    if rows_a_cell > max(_NEIGHBORHOODS):
        return  # The table of frequencies has all that the others could find.
    reaches = sorted({min(k, len(cells) - 1) for k in _NEIGHBORHOODS})
    columns = side_by_side(blocks, _NEIGHBOR_WIDTH)
    near = nearest_neighbors(columns, k=reaches[-1], threads=sample.threads).rows[: sample.n_scored]
    for k in reaches:
        votes = neighbor_votes(sample.codes[near[:, :k]], len(sample.sizes))
        yield "neighbors", log_ratios(votes, sample.prior)
    few_classes = len(sample.sizes) <= min(_TREE_CLASSES, len(cells) // _TREE_ROWS_A_CLASS)
    if few_classes and sum(block.width for block in blocks) <= TREE_WIDTH:
        yield "trees", tree_votes(side_by_side(blocks), sample)


def _products(blocks: Sequence[Block]) -> Singles | None:
    """Each column of the last block times each earlier one, if either side is narrow.

    A flag may change what a wide embedding means, and distances in so many columns would miss it.
    """
    sides = side_by_side(blocks[:-1], _JOINT_WIDTH), side_by_side(blocks[-1:], _JOINT_WIDTH)
    narrow, wide = sorted(sides, key=lambda side: side.shape[1])
    if narrow.shape[1] > _NARROW:
        return None
    wide = wide[:, : _JOINT_WIDTH // narrow.shape[1]]
    return (narrow[:, :, None] * wide[:, None, :]).reshape(len(wide), -1)


def _discriminants(columns: Singles, sample: Sample) -> list[Singles]:
    """Gaussian classes with one covariance, at each shrinkage. `columns` is overwritten."""
    # Label-free, or the held-out label would leak through it.
    unit = (float(np.einsum("ij,ij->", columns, columns)) or 1.0) / len(columns)
    rounding = _ROUNDING * len(columns) / columns.shape[1]
    fitted = Discriminant(columns, sample.codes, sample.threads)

    def scores(shrinkage: float) -> Singles:
        distances = fitted.leave_one_out((shrinkage + rounding) * unit)
        blocks = fitted.blocks(np.arange(sample.n_scored))
        return np.concatenate([log_likelihoods(distances(rows)) for rows in blocks])

    return in_parallel(scores, _SHRINKAGES, sample.threads)


def cell_frequencies(cells: Indices, sample: Sample) -> Singles:
    """The labels of the other rows that equal this one."""
    table = csr_array((np.ones(len(cells), np.float32), (cells, sample.codes)))
    votes = table[cells[: sample.n_scored]].toarray()
    votes[np.arange(sample.n_scored), sample.scored] -= 1
    return log_ratios(votes, sample.prior)


def tree_votes(columns: Singles, sample: Sample) -> Singles:
    """Extremely randomised trees, which pass over columns of noise; each half scores the other.

    A forest's out-of-bag votes would do, but it keeps every tree and is several times slower.
    """
    n, rng = len(columns), np.random.default_rng(sample.seed)
    leaf = _TREE_LEAF if n > _ROWS_FOR_LEAVES else 1
    tree = ExtraTreeClassifier(max_features=_TREE_COLUMN_SHARE, min_samples_leaf=leaf)
    shares = np.zeros((n, len(sample.sizes)), np.float32)
    for _ in range(_TREE_ROUNDS):
        halves = np.array_split(rng.permutation(n), 2)
        for training, held_out in (halves, halves[::-1]):
            training = training[:_TREE_ROWS]
            tree.random_state = rng.integers(2**32)
            tree.fit(columns[training], sample.codes[training], check_input=False)
            votes = tree.predict_proba(columns[held_out], check_input=False)
            shares[np.ix_(held_out, tree.classes_)] += votes / _TREE_ROUNDS
    return log_ratios(shares[: sample.n_scored], sample.prior, _PRIOR_TREE_SHARE)
