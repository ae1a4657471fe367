"""`signal` and `signal_chain`: check the arguments, add blocks one by one, and take differences."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .._base.arguments import (
    check_confidence,
    check_method,
    check_metric,
    check_progress,
    check_seed,
    check_threads,
    whole_number,
)
from .._base.blas import blas_threads
from .._base.caller import warn_caller
from .._base.encoders import matching_matrices, named_encoders
from .._base.intervals import normal_reach
from .._base.labels import (
    UNSET,
    check_labels,
    refuse_measurements,
    require_classes_to_learn,
    require_two_classes,
)
from .._base.limits import MAX_ROWS, require_memory
from .._base.types import Mask, Progress
from .._base.watch import watching
from .._counting import check_device
from .._stats.folds import FOLDS
from .._stats.items import distinct_items
from .blocks import Block, joint_cells
from .estimators import METHODS, Fit, estimator, no_features
from .results import AccuracyGain, Signal, SignalChain
from .sample import Sample, without_lone_rows

Named = list[tuple[str, Any]]

# Rows × classes. Past this the default scores a sample of the rows, and its interval is wider.
_MOST_SCORES = 2**22


@watching("new", "given")
def signal(
    new: Any,
    y: Any,
    given: Any = None,
    *,
    method: str = "auto",
    k: int = 10,
    confidence: float = 0.95,
    unlabeled: Any = UNSET,
    metric: str = "euclidean",
    seed: int = 0,
    threads: int | None = None,
    device: str = "cpu",
) -> Signal:
    """Estimate I(Y; new | given): what `new` says about the labels that `given` does not, in bits.

    Rows are assumed to be independent draws; copies and near-copies count once. Neither the unit
    of a column nor the width of a block matters. With wide features or few labels, the result is
    the information that simple predictors can draw from this many labels, which may be far from
    the true figure; the interval covers sampling noise and not that gap.

    Parameters
    ----------
    new : (n, width) array-like
    y : (n,) array-like
        Hashable labels. Rows without one (None, NaN, "" or `unlabeled`) are ignored.
    given : (n, other width) array-like, or a mapping of names to several, optional
        The features that are already in use. Without them the result is I(Y; new).
    method : {"auto", "neighbors", "ross", "probe", "exact"}
        "auto" pools held-out linear, neighbour, tree and frequency predictors, and lies between
        0 and the headroom. The others are single estimators: the neighbour cross-entropy, that
        of Ross (2014), out-of-fold logistic regression, and the entropies of a discrete table.
        The first three can come out negative.
    k : int
        The number of neighbours, for "neighbors" and "ross".
    confidence : float
        The level of the interval.
    unlabeled
        As in `rank`.
    metric : {"euclidean", "cosine"}
        With "cosine", each block's rows are first scaled to unit length.
    seed : int
        Of the folds, the trees, and the order among tied neighbours.
    threads : int, optional
    device : {"cpu", "cuda"}
        Where "neighbors" and "ross" count pairs. The other methods use the CPU.

    Warns
    -----
    UserWarning
        If a class has fewer rows than the five folds, or no more than `k`.

    Examples
    --------
    >>> a, b = [0, 0, 1, 1], [0, 1, 0, 1]
    >>> xor = [0, 1, 1, 0]
    >>> signal(b * 2, xor * 2, given=a * 2, method="exact").bits
    1.0
    """
    named = [*_given_blocks(given), ("new", new)]
    job = _Job(named, y, method, k, confidence, unlabeled, metric, seed, threads, device)
    with blas_threads(job.sample.threads):
        before = job.fit(job.blocks[:-1])
        return job.compare(before, job.extend(before, job.blocks[-1]))


@watching("encoders", "given")
def signal_chain(
    encoders: Mapping[str, Any],
    y: Any,
    given: Any = None,
    *,
    greedy: bool = False,
    method: str = "auto",
    k: int = 10,
    confidence: float = 0.95,
    unlabeled: Any = UNSET,
    metric: str = "euclidean",
    seed: int = 0,
    threads: int | None = None,
    device: str = "cpu",
    progress: Progress | None = None,
) -> SignalChain:
    """Estimate the signal of each encoder given those before it, and say which ones to combine.

    Parameters
    ----------
    encoders : mapping of str to (n, width) array-like
        In chain order. The widths may differ.
    y, given, method, k, confidence, unlabeled, metric, seed, threads, device
        As in `signal`.
    greedy : bool
        Search for the order: take next the encoder that adds most. After a step with no clear
        signal, the others follow as they last ranked. The winner of each round is chosen and
        scored on the same rows, so its signal leans high.
    progress : callable, optional
        Called with (encoders placed, encoders in all).
    """
    report = check_progress(progress)
    named = [*_given_blocks(given), *named_encoders(encoders)]
    job = _Job(named, y, method, k, confidence, unlabeled, metric, seed, threads, device)
    waiting = dict(zip(encoders, job.blocks[-len(encoders) :], strict=True))
    steps: dict[str, Signal] = {}
    with blas_threads(job.sample.threads):
        fit = job.fit(job.blocks[: -len(encoders)])
        fits = {name: job.extend(fit, block) for name, block in waiting.items()}
        alone = {name: fit.entropy - after.entropy for name, after in fits.items()}
        while waiting:
            if greedy and len(fits) > 1:
                waiting = {n: waiting[n] for n in sorted(fits, key=lambda n: fits[n].entropy)}
            name = next(iter(waiting))
            steps[name], fit = job.compare(fit, fits[name]), fits[name]
            del waiting[name]
            report(len(steps), len(encoders))
            rivals = list(waiting)[: None if greedy and steps[name].interval[0] > 0 else 1]
            fits = {rival: job.extend(fit, waiting[rival]) for rival in rivals}
    clear = [i for i, step in enumerate(steps.values(), 1) if step.interval[0] > 0]
    return SignalChain(steps, alone, tuple(steps)[: max(clear, default=0)], bool(greedy))


def _given_blocks(given: Any) -> Named:
    if isinstance(given, Mapping):
        return [(f"given {name!r}", X) for name, X in given.items()]
    return [] if given is None else [("given", given)]


class _Job:
    """The checked arguments of one call."""

    def __init__(
        self,
        named: Named,
        y: Any,
        method: str,
        k: int,
        confidence: float,
        unlabeled: Any,
        metric: str,
        seed: int,
        threads: int | None,
        device: str,
    ) -> None:
        check_method(method, METHODS)
        confidence = check_confidence(confidence)
        k, seed = whole_number(k, "k", MAX_ROWS), check_seed(seed)
        threads = check_threads(threads)
        check_device(device)
        matrices = matching_matrices(named, check_metric(metric))
        self.n, self.method, self.confidence = len(matrices[0]), method, confidence
        labels = check_labels(y, self.n, unlabeled)
        require_two_classes(labels)
        if method in ("auto", "probe"):
            require_classes_to_learn(labels)
        else:
            refuse_measurements(labels)

        rows = np.random.default_rng(seed).permutation(np.flatnonzero(labels.codes >= 0))
        self.blocks = [Block(matrix, rows, metric) for matrix in matrices]
        codes, self.n_copies = labels.codes[rows].astype(np.intp), 0
        if method == "exact":
            _warn_unless_discrete(self.blocks)
        else:
            keep = distinct_items(matrices, rows, labels.codes[rows], metric, threads)
            self.n_copies = len(rows) - len(keep)
            wanted = k + 1 if method in ("neighbors", "ross") else FOLDS
            keep = keep[without_lone_rows(codes[keep], labels, wanted)]
            if len(keep) < len(rows):
                self.blocks = [Block(matrix, rows[keep], metric) for matrix in matrices]
                codes = np.unique(codes[keep], return_inverse=True)[1]
        n_scored = len(codes)
        if method == "auto":
            n_scored = min(n_scored, _MOST_SCORES // (codes.max() + 1))
        elif method == "probe":
            require_memory(
                32 * len(codes) * (codes.max() + 1),
                f"scores for {len(codes):,} rows in {codes.max() + 1:,} classes",
                "use fewer rows, or the method 'auto'",
            )
        self.sample = Sample(codes, k, seed, threads, device, int(n_scored))
        self.extend = estimator(method, self.sample)

    def fit(self, blocks: Sequence[Block]) -> Fit:
        fit = no_features(self.sample)
        for block in blocks:
            fit = self.extend(fit, block)
        return fit

    def compare(self, before: Fit, after: Fit) -> Signal:
        n, bits = len(before.losses), before.entropy - after.entropy
        # The second term allows for one rare, costly row that this sample happens to lack.
        error = np.hypot(np.std(before.losses - after.losses) / np.sqrt(n - 1), np.log2(n) / n)
        reach = float(normal_reach(self.confidence) * error)
        low, high = bits - reach, bits + reach
        label_entropy = no_features(self.sample).entropy
        if self.method in ("auto", "exact"):
            low, high = max(low, 0.0), min(high, float(np.log2(len(self.sample.sizes))))
        return Signal(
            bits=bits,
            interval=(min(low, bits), max(high, bits)),
            confidence=self.confidence,
            label_entropy=label_entropy,
            headroom=before.entropy,
            remaining=after.entropy,
            method=self.method,
            given_model=before.model,
            joint_model=after.model,
            n=self.n,
            n_labeled=len(self.sample.codes),
            n_classes=len(self.sample.sizes),
            n_copies=self.n_copies,
            accuracy=self._gain(before.hits, after.hits),
            n_scored=n,
        )

    def _gain(self, before: Mask | None, after: Mask | None) -> AccuracyGain | None:
        if before is None or after is None or self.method not in ("auto", "probe"):
            return None
        # Agresti and Min's paired interval: half a row is added to each of the four outcomes.
        won, lost, n = np.sum(after & ~before) + 0.5, np.sum(before & ~after) + 0.5, len(after) + 2
        reach = normal_reach(self.confidence) * np.sqrt(won + lost - (won - lost) ** 2 / n) / n
        low, high = 100 * np.clip((won - lost) / n + np.array([-reach, reach]), -1, 1)
        return AccuracyGain(float(before.mean()), float(after.mean()), (float(low), float(high)))


def _warn_unless_discrete(blocks: Sequence[Block]) -> None:
    sizes = np.bincount(joint_cells(blocks))
    if np.sum(sizes == 1) > max(sizes.sum() / 2, 16):
        warn_caller(
            f"{np.sum(sizes == 1):,} of {sizes.sum():,} rows equal no other row, so method 'exact' "
            "reads their labels off the table; use 'auto' unless the features are discrete"
        )
