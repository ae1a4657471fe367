"""Exact ranks of each query's positives in a gallery, and the figures that follow."""

import math
import os
from collections.abc import Callable
from typing import Any

import numpy as np

from .._base.arguments import whole_number
from .._base.labels import UNSET
from .._base.points import warn_of_lost_distances
from .._base.types import Floats, Integers, Progress
from .._base.watch import watching
from .._counting import Arrays, Job, Passes, Ranks, labeled_job, refuse_cuda
from .judgments import Judgments, judged_figures
from .protocol import Protocol, protocol_of
from .retrieval_result import Retrieval
from .selves import NO_PAIRS, RowPairs

RANKS = 1, 5, 10
# Each batch rounds the gallery anew, so it has this many positives (80 MB), or this many queries.
_BATCH_POSITIVES, _BATCH_QUERIES = 2**22, 512
_BYTES_A_POSITIVE = 20


@watching("X", "against")
def retrieval(
    X: Any,
    y: Any = None,
    *,
    k: Any = RANKS,
    against: Any = None,
    relevant: Any = None,
    groups: Any = None,
    metric: str = "euclidean",
    unlabeled: Any = UNSET,
    ignore: Any = None,
    threads: int | None = None,
    device: str = "cpu",
    progress: Progress | None = None,
    memory_limit: float | str | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    client: Any = None,
) -> Retrieval:
    """Recall@K, nDCG, MRR, R-precision, MAP@R and mAP, exactly, in linear memory.

    Each labelled row of X is a query against all other labelled rows, or against all the rows of
    `against`, where one without a label is a distractor. A figure is its mean over all orders of
    the rows that tie. A query with no positive, or with no judgment, is left out.

    Parameters
    ----------
    X, y, against, metric, threads, progress, memory_limit, checkpoint, client
        As in `count_pairs`; `against` is the gallery, with labels as the tuple (X2, y2).
    k : int or sequence
        The ranks at which to give the figures.
    relevant : (rows of X, rows of against, grades), optional
        Judgments, in place of labels. A grade above 0 is relevant; without grades, each is 1. As
        in a TREC run, the ranking ends at the largest `k`.
    groups : (n,) array-like, or with `against` a tuple of two, optional
        Each row's camera, recording or source. A row with the query's label and group is dropped
        from its ranking, as in the Market-1501 protocol.
    unlabeled
        As in `rank`.
    ignore : optional
        A label whose rows do not exist, such as the junk label -1 of Market-1501.
    device : {"cpu"}

    Examples
    --------
    >>> result = retrieval([0, 1, 3, 7, 12, 20], list("aababb"), k=(1, 2))
    >>> result.first_rank.tolist(), result.recall[1]
    ([1.0, 1.0, 4.0, 3.0, 2.0, 1.0], 0.5)
    >>> retrieval([0], against=[1, 2, 3], relevant=([0, 0], [1, 2], [2, 1]), k=2).found
    {2: 0.5}
    """
    refuse_cuda(device, "retrieval")
    ranks, passes = check_ranks(k), Passes(threads, progress, memory_limit, checkpoint, client)
    if relevant is not None:
        if not (y is None and groups is None and ignore is None):
            raise ValueError("relevant takes the place of y, groups and ignore; give it alone")
        return from_judgments(X, against, relevant, ranks, metric, passes, NO_PAIRS)
    protocol = protocol_of(X, y, against, groups, metric, unlabeled, ignore, with_distractors=True)
    return from_labels(protocol, ranks, passes)


def from_labels(protocol: Protocol, ranks: list[int], passes: Passes) -> Retrieval:
    metric = protocol.job.metric
    first, last, positives = protocol.job.sets[0], protocol.job.sets[-1], protocol.positives[0]
    job = (
        Job((first, last), metric).tagged("group", *protocol.groups).tagged("positives", positives)
    )
    batch = max(_BATCH_POSITIVES, _BATCH_QUERIES * int(positives.max()))
    batch = passes.room(0.2, _BYTES_A_POSITIVE, min(batch, int(positives.sum())))
    reduction = Ranks(int(positives.max()), batch, sorted(ranks))
    held = _BYTES_A_POSITIVE * batch + 2 * reduction.nbytes(job.n_rows)
    reduction.gallery_rows = passes.rows_that_fit(
        reduction, job, held + reduction.nbytes(job.n_rows)
    )
    queries = np.flatnonzero(positives)
    figures = {name: rows[queries] for name, rows in passes.run(reduction, job, held).items()}
    passes.finish()
    best_gains = np.cumsum(1 / np.log2(np.arange(positives.max()) + 2))
    return _result(
        figures,
        ranks,
        positives[queries],
        lambda k: best_gains[np.minimum(positives[queries], k) - 1],
        queries=queries,
        classes=protocol.labels.classes,
        codes=first.codes[queries],
        n_left_out=int(protocol.labels.sizes.sum()) - len(queries),
        n=job.n_rows,
        n_gallery=int(np.count_nonzero(last.codes >= 0)),
        metric=metric,
    )


def from_judgments(
    X: Any,
    against: Any,
    relevant: Any,
    ranks: list[int],
    metric: str,
    passes: Passes,
    left_out: RowPairs,
) -> Retrieval:
    if against is None or not ranks:
        raise ValueError("relevant needs against, the rows that are searched, and at least one k")
    job, _ = labeled_job(X, None, against, metric, None)
    judged = Judgments.checked(relevant, job, left_out)
    for rows in job.sets:
        warn_of_lost_distances(rows.matrix, metric, rows.name)
    figures = judged_figures(job, judged, left_out, sorted(ranks), passes)
    passes.finish()
    return _result(
        figures,
        ranks,
        judged.sizes,
        judged.best_gain,
        queries=judged.queries,
        classes=np.empty(0, np.int64),
        codes=np.full(len(judged.queries), -1, np.int32),
        n_left_out=job.n_rows - len(judged.queries),
        n=job.n_rows,
        n_gallery=len(job.sets[1].codes),
        metric=metric,
        depth=max(ranks),
    )


def check_ranks(k: Any) -> list[int]:
    given = [k] if isinstance(k, str) or not np.iterable(k) else k
    return list(dict.fromkeys(whole_number(rank, "k", 2**62) for rank in given))


def _result(
    figures: Arrays,
    ranks: list[int],
    n_positives: Integers,
    best_gain: Callable[[int], Floats],
    **fields: Any,
) -> Retrieval:
    def mean(values: Floats) -> float:
        return math.fsum(values.tolist()) / len(values)  # the same in any order

    means = {name: figures["means"][name].copy() for name in figures["means"].dtype.names or ()}
    at = {k: figures["at_cuts"][:, sorted(ranks).index(k)] for k in ranks}
    recall = {k: at[k]["any"].copy() for k in ranks}
    ndcg = {k: at[k]["gain"] / np.where(n_positives, best_gain(k), 1) for k in ranks}
    return Retrieval(
        recall={k: mean(recall[k]) for k in ranks},
        ndcg={k: mean(ndcg[k]) for k in ranks},
        mrr={k: mean(at[k]["reciprocal"]) for k in ranks},
        found={k: mean(at[k]["positives"] / np.maximum(n_positives, 1)) for k in ranks},
        r_precision=mean(means["r_precision"]),
        map_at_r=mean(means["map_at_r"]),
        mean_average_precision=mean(means["average_precision"]),
        first_rank=means["first_rank"],
        n_positives=n_positives,
        query_recall=recall,
        query_ndcg=ndcg,
        query_r_precision=means["r_precision"],
        query_map_at_r=means["map_at_r"],
        query_average_precision=means["average_precision"],
        **fields,
    )
