"""`retrieval` beside pytrec_eval's figures, a top-k search, and a count.

    python -m bench.retrieval X.npy y.npy [--queries N]

Needs `pip install pytrec-eval-terrier`. For judgments, the first N of the shuffled distinct rows
search the rest, and each judges 30 rows of its class, with random grades from 0 to 3.
"""

import argparse

import numpy as np

import pairlens as pl

from .peers import Array
from .timing import describe_machine, race

DEPTH, JUDGED = 100, 30


def by_trec_eval(queries: Array, corpus: Array, relevant: Array) -> dict[str, float]:
    import pytrec_eval
    from scipy.spatial.distance import cdist

    qrels: dict[str, dict[str, int]] = {}
    for query, row, grade in relevant.T.tolist():
        qrels.setdefault(str(query), {})[str(row)] = grade
    # Ranks as scores, since trec_eval rounds them to float32.
    run = {
        str(query): {str(row): -rank for rank, row in enumerate(np.argsort(distances)[:DEPTH])}
        for query, distances in enumerate(cdist(queries, corpus, "cosine"))
    }
    measures = {"ndcg_cut.10,100", "recall.10,100", "recip_rank", "success.10", "map", "Rprec"}
    scores = list(pytrec_eval.RelevanceEvaluator(qrels, measures).evaluate(run).values())
    return {name: float(np.mean([each[name] for each in scores])) for name in scores[0]}


def with_judgments(X: Array, y: Array, n: int) -> None:
    rng = np.random.default_rng(0)
    order = rng.permutation(np.unique(X, axis=0, return_index=True)[1])
    queries, corpus, labels = X[order[:n]], X[order[n:]], y[order[n:]]
    judged = [rng.permutation(np.flatnonzero(labels == label))[:JUDGED] for label in y[order[:n]]]
    rows = np.repeat(np.arange(n), list(map(len, judged)))
    relevant = np.array([rows, np.concatenate(judged), rng.integers(4, size=len(rows))])
    (seconds, r), (search, _) = race(
        {
            "judged": lambda: pl.retrieval(
                queries, against=corpus, relevant=tuple(relevant), k=(10, DEPTH), metric="cosine"
            ),
            "search": lambda: pl.nearest_neighbors(
                queries, k=DEPTH, against=corpus, metric="cosine"
            ),
        }
    ).values()
    ours = {f"ndcg_cut_{k}": r.ndcg[k] for k in r.ndcg} | {
        f"recall_{k}": r.found[k] for k in r.found
    }
    ours |= {"recip_rank": r.mrr[DEPTH], "success_10": r.recall[10]}
    ours |= {"map": r.mean_average_precision, "Rprec": r.r_precision}
    theirs = by_trec_eval(queries, corpus, relevant)
    gap = max(abs(ours[name] - theirs[name]) for name in theirs)
    print(f"judgments: {seconds:.3f} s, {seconds / search:.2f} searches for {DEPTH} rows")
    print(f"{len(theirs)} figures differ from pytrec_eval's by at most {gap:.1e}")


def with_labels(X: Array, y: Array) -> None:
    runs = {"labels": lambda: pl.retrieval(X, y), "count": lambda: pl.count_pairs(X, y)}
    (seconds, r), (count, _) = race(runs).values()
    size = r.n_positives.mean()
    print(f"labels, {size:,.0f} positives a query: {seconds:.2f} s, {seconds / count:.1f} counts")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("embeddings")
    parser.add_argument("labels")
    parser.add_argument("--queries", type=int, default=1000)
    args = parser.parse_args()
    X, y = np.load(args.embeddings).astype(np.float32), np.load(args.labels)
    describe_machine()
    with_judgments(X, y, args.queries)
    with_labels(X, y)


if __name__ == "__main__":
    main()
