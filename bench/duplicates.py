"""`duplicates` beside the search that it rests on, and beside SemHash.

    python -m bench.duplicates UNIT_ROWS.npy [--similarity S] [--rows N] [--no-semhash]

Needs `pip install semhash`, which is given the same vectors, so no model runs. The exact pairs show
the copies that each tool misses, and the rows that it drops without a kept row near them.
"""

import argparse
from typing import Any

import numpy as np

import pairlens as pl

from .peers import Array
from .timing import describe_machine, race, timed


def kept_by_semhash(X: Array, similarity: float) -> Array:
    from semhash import SemHash

    class Stored:
        def encode(self, rows: list[str], **_: Any) -> Array:
            return X[list(map(int, rows))]

    index = SemHash.from_embeddings(X, list(map(str, range(len(X)))), Stored())
    return np.array(index.self_deduplicate(similarity).selected, int)


def faults(kept: Array, pairs: pl.Pairs, n: int) -> tuple[int, int]:
    """Kept rows with an earlier kept row near them, and dropped rows with no kept one."""
    is_kept = np.isin(np.arange(n), kept)
    i, j = is_kept[pairs.i], is_kept[pairs.j]
    covered = np.unique(np.r_[kept, pairs.j[i], pairs.i[j]])
    return len(np.unique(pairs.j[i & j])), n - len(covered)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("embeddings")
    parser.add_argument("--similarity", type=float, default=0.9)
    parser.add_argument("--rows", type=int)
    parser.add_argument("--no-semhash", action="store_true")
    args = parser.parse_args()
    X, similarity = np.load(args.embeddings)[: args.rows], args.similarity
    describe_machine()
    runs = {
        "pairs_within": lambda: pl.pairs_within(X, 1 - similarity, metric="cosine"),
        "duplicates": lambda: pl.duplicates(X, similarity=similarity).distinct,
    }
    timings = race(runs, rounds=7)
    if not args.no_semhash:
        timings["SemHash"] = timed(lambda: kept_by_semhash(X, similarity))
    search = timings.pop("pairs_within")
    print(f"{len(X):,} rows; pairs_within lists {len(search.result.i):,} in {search.seconds:.3f} s")
    print("| | seconds | × `pairs_within` | dropped | copies missed | dropped with no kept copy |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, (seconds, kept) in timings.items():
        missed, lost = faults(kept, search.result, len(X))
        ratio, dropped = seconds / search.seconds, len(X) - len(kept)
        print(f"| {name} | {seconds:.2f} | {ratio:.2f} | {dropped:,} | {missed:,} | {lost:,} |")


if __name__ == "__main__":
    main()
