"""Every job but the headline count, each as a multiple of what it is measured against.

python -m bench.corners EMBEDDINGS.npy LABELS.npy [--job NAME] [--kernel NAME]
"""

import argparse
import os
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

import pairlens as pl
from pairlens import _core
from pairlens._queries import evaluate

from . import peers
from .count import at_width, radii_for
from .peers import Array
from .timing import describe_machine, race, with_peak_memory

RATES = 1e-2, 1e-3, 1e-4, 1e-5, 1e-6


def faiss_range_search(X: Array, radius: float) -> Any:
    import faiss

    index = faiss.IndexFlatL2(X.shape[1])
    index.add(X)
    return index.range_search(X, radius**2)


def faiss_nearest(X: Array, k: int) -> Any:
    import faiss

    return faiss.knn(X, X, k + 1)


def faiss_query(X: Array, k: int) -> Any:
    import faiss

    return faiss.knn(X[:1], X, k)


def numpy_rates(X: Array, y: Array) -> list[float]:
    """The true accept rates alone, by one float32 product and one partition."""
    squares = X @ X.T
    norms = squares.diagonal().copy()
    squares *= -2
    squares += norms
    squares += norms[:, None]
    same, above = y[:, None] == y, ~np.tri(len(y), dtype=bool)
    genuine, impostor = squares[same & above], squares[~same & above]
    allowed = [int(rate * len(impostor)) for rate in RATES]
    impostor.partition(allowed)
    return [float(np.mean(genuine < impostor[k])) for k in allowed]


def numpy_order(X: Array) -> Array:
    """Every row's order of all rows, by one float32 product."""
    products = X @ X.T
    return np.argsort(products.diagonal() - 2 * products, axis=1)


def repeated(times: int, run: Callable[[], Any]) -> Callable[[], None]:
    def again() -> None:
        for _ in range(times):
            run()

    return again


class Corner(NamedTuple):
    ours: Callable[[], Any]
    others: dict[str, Callable[[], Any]]  # the first is the one that the target names
    target: float | None = None  # the most that our time should be, as a multiple of that one's


def corners(X: Array, y: Array) -> dict[str, Corner]:
    curve = pl.count_pairs(X)
    ten_a_row = np.interp(10 * len(X), curve.total, curve.radii)
    small = np.interp(0.5, curve.congregation, curve.radii) / 4
    many = np.interp((np.arange(1024) + 0.5) / 1024, curve.congregation, curve.radii)
    even, narrow, few = radii_for(X, 64), at_width(X, 3), slice(None, None, len(X) // 20 + 1)
    count = {"a count": partial(pl.count_pairs, X, y, even)}
    gram = {"Gram": partial(peers.gram_only, X)}

    def nearest(k: int) -> Callable[[], Any]:
        return partial(pl.nearest_neighbors, X, k=k)

    def faiss(k: int) -> dict[str, Callable[[], Any]]:
        return {"faiss": partial(faiss_nearest, X, k)}

    def small_call(*radii: Array) -> Callable[[], None]:
        return repeated(200, partial(pl.count_pairs, X[few].copy(), y[few], *radii))

    quarter = X[::4].copy()
    return {
        "count": Corner(count["a count"], gram),
        "small-count": Corner(partial(pl.count_pairs, X, y, small), gram, 0.25),
        "small-pairs": Corner(partial(pl.pairs_within, X, small), gram, 0.25),
        "1024-radii": Corner(partial(pl.count_pairs, X, y, many), gram, 1.5),
        "one-query": Corner(
            repeated(20, partial(pl.nearest_neighbors, X[:1], k=10, against=X)),
            {"faiss": repeated(20, partial(faiss_query, X, 10))},
            1.5,
        ),
        "100-nearest": Corner(nearest(100), count | faiss(100), 1.4),
        "1000-nearest": Corner(nearest(1000), faiss(1000), 0.5),
        "all-nearest": Corner(
            partial(pl.nearest_neighbors, quarter, k=len(quarter) - 1),
            {"NumPy": partial(numpy_order, quarter)},
        ),
        "retrieval": Corner(partial(pl.retrieval, X, y), faiss(int(np.bincount(y).max()) - 1), 1),
        "profile": Corner(partial(pl.profile, X, y), count, 2),
        "default-radii": Corner(small_call(), {"radii given": small_call(even)}, 2),
        "width-3": Corner(
            partial(pl.count_pairs, narrow, y, radii_for(narrow, 64)),
            {"Gram": partial(peers.gram_only, narrow)},
        ),
        "pairs": Corner(
            partial(pl.pairs_within, X, ten_a_row),
            {"faiss": partial(faiss_range_search, X, ten_a_row)},
        ),
        "verification": Corner(
            partial(pl.verification, X, y), {"NumPy": partial(numpy_rates, X, y)}
        ),
    }


def speed(X: Array, y: Array, names: list[str] | None, kernels: list[str], rounds: int) -> None:
    print(f"\n{len(X):,} × {X.shape[1]}, two threads. A count is our own, at 64 even radii.")
    for name, (ours, others, target) in corners(X, y).items():
        if names and name not in names:
            continue
        runs = {k: run for k, run in others.items() if k != "faiss" or find_spec("faiss")}
        for kernel in kernels:
            os.environ["PAIRLENS_KERNEL"] = kernel
            times = {k: t.seconds for k, t in race({"ours": ours} | runs, rounds, 5).items()}
            ratios = [f"{times['ours'] / times[other]:.2f} × {other}" for other in runs]
            aim = f" (target {target})" * bool(target and next(iter(others)) in runs)
            figures = f"{times['ours']:6.3f} s = {', '.join(ratios)}{aim}"
            print(f"{name:<14}{kernel:<12}{figures}", flush=True)


def memory(n: int) -> None:
    rng, y = np.random.default_rng(0), np.arange(n) // 10
    X = rng.standard_normal((n // 10 + 1, 512), np.float32)[y]
    X += 2 * rng.standard_normal(X.shape, np.float32)
    (seconds, _), peak = with_peak_memory(lambda: race({"": partial(evaluate, {"": X}, y)}, 1)[""])
    print(f"evaluate, {n:,} × 512 in classes of 10: {seconds:.0f} s, {peak:.0f} MB beyond the rows")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="*", metavar="EMBEDDINGS.npy LABELS.npy")
    parser.add_argument("--job", action="append", help="by default, all")
    parser.add_argument("--kernel", action="append", help="by default, the best")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--memory", type=int, metavar="ROWS", help="evaluate generated rows")
    arguments = parser.parse_args()
    if len(arguments.files) != 2 and not arguments.memory:
        parser.error("give both files, or --memory")
    describe_machine()
    with threadpool_limits(2):
        if arguments.memory:
            memory(arguments.memory)
        if arguments.files:
            X, y = map(np.load, arguments.files)
            codes = np.unique(y, return_inverse=True)[1]
            kernels = arguments.kernel or [_core.kernel()]
            speed(X.astype(np.float32), codes, arguments.job, kernels, arguments.rounds)


if __name__ == "__main__":
    main()
