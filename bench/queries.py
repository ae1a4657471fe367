"""Pairs, error rates and ranks, and the corners of counting, beside faiss and NumPy."""

import argparse
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import pairlens as pl
from pairlens._queries import evaluate

from . import peers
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


def jobs(X: Array, y: Array) -> dict[str, tuple[Any, str, Any]]:
    """Each job: our call, the name of its peer, and the peer's call."""
    curve, gram = pl.count_pairs(X), partial(peers.gram_only, X)
    ten_a_row = np.interp(10 * len(X), curve.total, curve.radii)
    small = np.interp(0.5, curve.congregation, curve.radii) / 4
    many = np.interp((np.arange(1024) + 0.5) / 1024, curve.congregation, curve.radii)
    top = int(np.bincount(y).max()) - 1
    in_range, nearest = partial(faiss_range_search, X), partial(faiss_nearest, X)
    return {
        "pairs": (partial(pl.pairs_within, X, ten_a_row), "faiss", partial(in_range, ten_a_row)),
        "verification": (partial(pl.verification, X, y), "NumPy", partial(numpy_rates, X, y)),
        "retrieval": (partial(pl.retrieval, X, y), "faiss", partial(nearest, top)),
        "small-count": (partial(pl.count_pairs, X, y, small), "Gram", gram),
        "small-pairs": (partial(pl.pairs_within, X, small), "Gram", gram),
        "1024-radii": (partial(pl.count_pairs, X, y, many), "Gram", gram),
        "100-nearest": (partial(pl.nearest_neighbors, X, k=100), "faiss", partial(nearest, 100)),
        "1000-nearest": (partial(pl.nearest_neighbors, X, k=1000), "faiss", partial(nearest, 1000)),
    }


def speed(X: Array, y: Array, names: list[str] | None, rounds: int) -> None:
    count = partial(pl.count_pairs, X, y, np.linspace(0, pl.count_pairs(X).radii[-2], 64))
    print(f"\n{len(X):,} × {X.shape[1]}, two threads. A count is our own, at 64 even radii.")
    for name, (ours, peer_name, peer) in jobs(X, y).items():
        if names and name not in names:
            continue
        runs = {"count": count, "ours": ours}
        if peer_name != "faiss" or find_spec("faiss"):
            runs["peer"] = peer
        times = {run: timing.seconds for run, timing in race(runs, rounds).items()}
        line = f"{name:<13} {times['ours']:6.2f} s = {times['ours'] / times['count']:5.2f} counts"
        if "peer" in times:
            line += f"; {peer_name} takes {times['peer'] / times['ours']:.2f} × as long"
        print(line, flush=True)


def memory(n: int) -> None:
    rng, y = np.random.default_rng(0), np.arange(n) // 10
    X = rng.standard_normal((n // 10 + 1, 512), np.float32)[y]
    X += 2 * rng.standard_normal(X.shape, np.float32)
    (seconds, _), peak = with_peak_memory(lambda: race({"": partial(evaluate, {"": X}, y)}, 1)[""])
    print(f"evaluate, {n:,} × 512 in classes of 10: {seconds:.0f} s, {peak:.0f} MB beyond the rows")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", metavar="EMBEDDINGS.npy LABELS.npy")
    parser.add_argument("--job", action="append", help="by default, all")
    parser.add_argument("--rounds", type=int, default=3)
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
            speed(X.astype(np.float32), codes, arguments.job, arguments.rounds)


if __name__ == "__main__":
    main()
