"""`signal` and `signal_chain`: check the arguments, add blocks one by one, and take differences."""

from collections.abc import Mapping
from functools import partial, reduce
from typing import Any

import numpy as np

from .._base.arguments import check_confidence, check_method, whole_number
from .._base.blas import blas_threads
from .._base.encoders import matching_matrices, named_encoders
from .._base.intervals import normal_reach
from .._base.labels import UNSET
from .._base.limits import MAX_ROWS
from .._base.types import Mask, Matrix, Progress
from .._base.watch import watching
from .._counting import check_device
from .._stats.parallel import in_parallel, steps_of
from .._stats.sampling import Inputs
from .blocks import Block
from .estimators import METHODS, Estimator, Fit, no_features
from .results import AccuracyGain, Signal, SignalChain
from .sample import Sample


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
    confidence, unlabeled, metric, seed, threads
        As in `rank`.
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
    inputs = Inputs(_matrices(given, [("new", new)], metric), y, unlabeled, metric, seed, threads)
    return _chain(inputs, ["new"], False, method, k, confidence, device, None).steps["new"]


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
    matrices = _matrices(given, named_encoders(encoders), metric)
    inputs = Inputs(matrices, y, unlabeled, metric, seed, threads)
    return _chain(inputs, list(encoders), bool(greedy), method, k, confidence, device, progress)


def _matrices(given: Any, new: list[tuple[str, Any]], metric: str) -> dict[str, Matrix]:
    named = [] if given is None else [("given", given)]
    if isinstance(given, Mapping):
        named = [(f"given {name!r}", X) for name, X in given.items()]
    return dict(zip(dict(named + new), matching_matrices(named + new, metric), strict=True))


@blas_threads(1)
def _chain(
    inputs: Inputs,
    names: list[str],
    greedy: bool,
    method: str,
    k: int,
    confidence: float,
    device: str,
    progress: Progress | None,
) -> SignalChain:
    """`names` are those of the last matrices, and the others are given."""
    check_method(method, METHODS)
    check_device(device)
    confidence, advance = check_confidence(confidence), steps_of(progress, len(names))
    sample = Sample(inputs, method, whole_number(k, "k", MAX_ROWS), device)
    block_of = partial(Block, rows=sample.rows, metric=inputs.metric, method=method)
    blocks = in_parallel(block_of, inputs.matrices.values(), inputs.threads)
    extend = Estimator(sample).extend
    waiting = dict(zip(names, blocks[-len(names) :], strict=True))
    fit, steps = reduce(extend, blocks[: -len(names)], no_features(sample)), {}
    fits = {name: extend(fit, block) for name, block in waiting.items()}
    alone = {name: fit.entropy - after.entropy for name, after in fits.items()}
    while waiting:
        if greedy and len(fits) > 1:
            waiting = {n: waiting[n] for n in sorted(fits, key=lambda n: fits[n].entropy)}
        name = next(iter(waiting))
        steps[name], fit = _compared(fit, fits[name], sample, confidence), fits[name]
        del waiting[name]
        advance()
        rivals = list(waiting)[: None if greedy and steps[name].interval[0] > 0 else 1]
        fits = {rival: extend(fit, waiting[rival]) for rival in rivals}
    clear = [i for i, step in enumerate(steps.values(), 1) if step.interval[0] > 0]
    return SignalChain(steps, alone, tuple(steps)[: max(clear, default=0)], greedy)


def _compared(before: Fit, after: Fit, sample: Sample, confidence: float) -> Signal:
    n, bits, z = sample.n_scored, before.entropy - after.entropy, normal_reach(confidence)
    # The second term allows for one rare, costly row that this sample happens to lack.
    error = float(np.hypot(np.std(before.losses - after.losses) / np.sqrt(n - 1), np.log2(n) / n))
    low, high = bits - z * error, bits + z * error
    if sample.method in ("auto", "exact"):
        low, high = max(low, 0.0), min(high, float(np.log2(len(sample.sizes))))
    return Signal(
        bits=bits,
        interval=(min(low, bits), max(high, bits)),
        confidence=confidence,
        label_entropy=no_features(sample).entropy,
        headroom=before.entropy,
        remaining=after.entropy,
        method=sample.method,
        given_model=before.model,
        joint_model=after.model,
        n=sample.n,
        n_labeled_used=len(sample.codes),
        n_classes=len(sample.sizes),
        n_copies=sample.n_copies,
        accuracy=_gain(before.hits, after.hits, z),
        n_scored=n,
    )


def _gain(before: Mask | None, after: Mask | None, z: float) -> AccuracyGain | None:
    """Agresti and Min's paired interval: half a row is added to each of the four outcomes."""
    if before is None or after is None:
        return None
    won, lost, n = np.sum(after & ~before) + 0.5, np.sum(before & ~after) + 0.5, len(after) + 2
    reach = z * np.sqrt(won + lost - (won - lost) ** 2 / n) / n
    low, high = 100 * np.clip((won - lost) / n + np.array([-reach, reach]), -1, 1)
    return AccuracyGain(float(before.mean()), float(after.mean()), (float(low), float(high)))
