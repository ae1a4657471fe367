"""The rows that every encoder is judged on."""

import numpy as np

from .._stats.sampling import Inputs, stratified_folds


class Task:
    """The labelled rows come first, and then the pool. Codes go by a class's first row, so that
    what the classes are called changes nothing."""

    def __init__(self, inputs: Inputs, max_rows: int) -> None:
        self.labels, self.metric, self.seed = inputs.labels, inputs.metric, inputs.seed
        rows, codes, self.copies = inputs.sample(max_rows, max_rows)
        labeled = codes[codes >= 0]
        self.rows = np.r_[rows[codes >= 0], np.sort(rows[codes < 0])]
        self.n_labeled, self.n_pool = len(labeled), len(rows) - len(labeled)
        self.code_of_class = np.unique(labeled, return_index=True)[1].argsort().argsort()
        labeled = self.code_of_class[labeled].astype(np.int32)
        self.codes = np.pad(labeled, (0, self.n_pool), constant_values=-1)
        self.class_sizes, self.n_classes = np.bincount(labeled), len(self.code_of_class)
        # From 1. A row of the pool, or one alone in its class, is never held out and has 0.
        folds = (stratified_folds(labeled) + 1) * (self.class_sizes[labeled] > 1)
        self.folds = np.pad(folds, (0, self.n_pool))
        self.held_out = np.flatnonzero(folds)
