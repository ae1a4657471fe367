"""Which rows take part, with which labels, and the settings that the estimators share."""

import numpy as np

from .._base.caller import warn_caller
from .._base.labels import refuse_measurements, require_classes_to_learn, require_two_classes
from .._stats.sampling import FOLDS, Inputs, stratified_folds
from .._views.words import counted

# Rows × classes. Past this the default scores a sample of the rows, and its interval is wider.
_MOST_SCORES = 2**22


class Sample:
    """`codes` count from 0, with no empty class. All rows train the predictors, and the first
    `n_scored` are scored by them."""

    def __init__(self, inputs: Inputs, method: str, k: int, device: str) -> None:
        self.method, self.k, self.device, labels = method, k, device, inputs.labels
        self.n, self.seed, self.threads = inputs.n, inputs.seed, inputs.threads
        if method in ("auto", "probe"):
            require_classes_to_learn(labels)
        require_two_classes(labels)
        refuse_measurements(labels)
        self.rows, self.n_copies = np.flatnonzero(labels.codes >= 0), 0
        if method != "exact":
            rows, codes, copies = inputs.sample(inputs.n, 0)
            sizes = np.bincount(codes)
            wanted = k + 1 if method in ("neighbors", "ross") else FOLDS
            _check_sizes(dict(zip(labels.classes.tolist(), sizes.tolist(), strict=True)), wanted)
            self.rows, self.n_copies = rows[sizes[codes] > 1], len(copies)
        self.codes = np.unique(labels.codes[self.rows], return_inverse=True)[1]
        self.sizes = np.bincount(self.codes)
        self.prior = self.sizes / len(self.codes)
        self.scored = self.codes[: _MOST_SCORES // len(self.sizes) if method == "auto" else None]
        self.n_scored, self.folds = len(self.scored), stratified_folds(self.scored)


def _check_sizes(sizes: dict[object, int], wanted: int) -> None:
    is_enough = sum(size > 1 for size in sizes.values()) > 1
    small = sorted(
        (c for c in sizes if sizes[c] < (wanted if is_enough else 2)), key=sizes.__getitem__
    )
    words = ", ".join(f"class {c!r:.60} has {counted(sizes[c], 'row')}" for c in small[:3])
    words += f" ({len(small):,} classes are this small)" if len(small) > 3 else ""
    if not is_enough:
        raise ValueError(f"signal needs two classes with two labelled rows each, but {words}")
    if small:
        lone = "; a class of one row is left out" if sizes[small[0]] == 1 else ""
        warn_caller(f"{words}, and this estimate wants {wanted} a class{lone}")
