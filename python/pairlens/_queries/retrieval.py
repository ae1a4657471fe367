"""Exact ranks of each query's positives in a whole gallery, and the figures that follow."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.arguments import whole_number
from .._base.labels import UNSET
from .._base.types import Codes, Floats, Indices, Integers, Progress
from .._base.watch import watching
from .._counting import Job, Passes, Ranks, ratio, refuse_cuda
from .._views.blocks import (
    Block,
    Cell,
    Chart,
    Heading,
    KeyFigures,
    Meter,
    Name,
    Note,
    Table,
    Verdict,
    Words,
)
from .._views.drawing import BLUE, Axes, share_axis
from .._views.result import Result
from .._views.words import counted, percent, shortened
from .protocol import protocol_of

RANKS = 1, 5, 10
_MOST_POSITIVES = 2**22  # held at once: 64 MB. Each batch rounds the gallery anew
_WORST_LISTED = 100


@dataclass(frozen=True, eq=False, repr=False)
class Retrieval(Result):
    """How near the top of the gallery each query finds the rows of its class, its positives.

    Attributes
    ----------
    recall : dict by k
        The share of the queries with a positive among their first k rows: the CMC curve.
    r_precision, map_at_r, mean_average_precision : float
        Means over the queries.
    queries : int64 (Q,)
        The rows of X that have a positive.
    first_rank, n_positives : int64 (Q,)
        For each query, the rank of its nearest positive, from 1, and how many it has.
    query_r_precision, query_map_at_r, query_average_precision : float64 (Q,)
    classes : (C,)
    codes : int32 (Q,)
        Each query's index into `classes`.
    n_left_out : int
        Labelled rows that have no positive.
    n, n_gallery : int
        The rows of X, and the labelled rows that are searched.
    metric : str
    ids, texts : dict by row, or None
        Those of the worst queries, for the view. The command sets them.
    """

    _derived = ("by_class", "worst_queries")

    recall: dict[int, float]
    r_precision: float
    map_at_r: float
    mean_average_precision: float
    queries: Integers
    first_rank: Integers
    n_positives: Integers
    query_r_precision: Floats
    query_map_at_r: Floats
    query_average_precision: Floats
    classes: NDArray[Any]
    codes: Codes
    n_left_out: int
    n: int
    n_gallery: int
    metric: str
    ids: dict[int, str] | None = None
    texts: dict[int, str] | None = None

    @property
    def by_class(self) -> dict[str, NDArray[Any]]:
        """Columns with an entry for each of `classes`, as `pandas.DataFrame` takes them."""
        sizes = np.bincount(self.codes, minlength=len(self.classes))
        figures = {f"recall_at_{k}": self.first_rank <= k for k in self.recall} | {
            "r_precision": self.query_r_precision,
            "map_at_r": self.query_map_at_r,
            "mean_average_precision": self.query_average_precision,
        }
        return {"class": self.classes, "queries": sizes} | {
            name: ratio(np.bincount(self.codes, values, len(sizes)), sizes)
            for name, values in figures.items()
        }

    @property
    def worst_queries(self) -> Integers:
        """The rows of `queries`, by increasing average precision."""
        return self.queries[self._worst_first()]

    @property
    def verdict(self) -> str:
        text = (
            f"The nearest row is a positive for {percent(np.mean(self.first_rank == 1), 1)} of the "
            f"queries. Mean average precision is {percent(self.mean_average_precision, 1)}"
        )
        if self.mean_average_precision == 1:
            return f"{text}: every positive comes before every other row."
        weakest, means = self._weakest_first(), self.by_class["mean_average_precision"]
        if len(weakest) == 1:
            return f"{text}."
        name = shortened(self.classes[weakest[0]])
        lowest = percent(means[weakest[0]], 1)
        return f"{text}, and lowest in class {name}, at {lowest}: look there first."

    def _named(self, ids: NDArray[Any] | None, texts: NDArray[Any] | None) -> "Retrieval":
        def of_worst(values: NDArray[Any] | None) -> dict[int, str] | None:
            rows = self.worst_queries[:_WORST_LISTED].tolist()
            return None if values is None else {row: str(values[row] or "") for row in rows}

        return replace(self, ids=of_worst(ids), texts=of_worst(texts))

    def _worst_first(self) -> Indices:
        return np.argsort(self.query_average_precision, kind="stable")

    def _weakest_first(self) -> Indices:
        means = self.by_class["mean_average_precision"]
        return np.argsort(means, kind="stable")[: np.count_nonzero(~np.isnan(means))]

    def _notes(self) -> Iterator[Note]:
        if self.n_left_out:
            verb = "is" if self.n_left_out == 1 else "are"
            yield Note(
                f"{counted(self.n_left_out, 'labelled row')} with no positive {verb} left out."
            )

    def _view(self) -> Iterator[Block]:
        queries = "1 query" if len(self.queries) == 1 else f"{len(self.queries):,} queries"
        facts = [queries, f"a gallery of {self.n_gallery:,}", f"{self.metric} distance"]
        yield Verdict("Retrieval", self.verdict, facts)
        yield from self._notes()
        figures = [
            (f"Recall@{k}", percent(share, 1), "of the queries")
            for k, share in list(self.recall.items())[:5]
        ]
        figures += [
            ("R-precision", percent(self.r_precision, 1), "in the first R rows"),
            ("MAP@R", percent(self.map_at_r, 1), "R is a query's positives"),
            ("mAP", percent(self.mean_average_precision, 1), "over the whole gallery"),
        ]
        yield KeyFigures(figures)
        reading = "The share of the queries with a positive among their first k rows."
        yield Chart("Recall at every k", reading, self._draw_recall)
        yield from self._details()

    def _details(self) -> Iterator[Block]:
        columns, hits = self.by_class, np.bincount(self.codes, self.first_rank == 1)

        named = {
            name: values for name, values in (("Id", self.ids), ("Text", self.texts)) if values
        }

        def of_class(c: int) -> list[Cell]:
            size = columns["queries"][c]
            shares = hits[c] / size, columns["r_precision"][c], columns["map_at_r"][c]
            meter = Meter(columns["mean_average_precision"][c], self.mean_average_precision, 1)
            return [Name(self.classes[c]), f"{size:,}", *(percent(s, 1) for s in shares), meter]

        def of_query(q: int) -> list[Cell]:
            counts = f"{self.n_positives[q]:,}", f"{self.first_rank[q]:,}"
            precision = percent(self.query_average_precision[q], 1)
            row = int(self.queries[q])
            names = [Words(shortened(values[row], 60)) for values in named.values()]
            return [str(row), *names, Name(self.classes[self.codes[q]]), *counts, precision]

        yield Heading("Where retrieval fails")
        headings = ["Class", "Queries", "Recall@1", "R-precision", "MAP@R", "mAP"]
        yield Table(
            "Classes",
            "The weakest come first.",
            headings,
            self._weakest_first().tolist(),
            of_class,
            wide=True,
        )
        worst = [
            q for q in self._worst_first()[:_WORST_LISTED] if self.query_average_precision[q] < 1
        ]
        if worst:
            yield Table(
                "Worst queries",
                "These rows lie far from their class. Check their labels. Rows count from 0.",
                ["Row", *named, "Class", "Positives", "First at rank", "Average precision"],
                worst,
                of_query,
                wide=True,
            )

    def _draw_recall(self, axes: Axes) -> None:
        ranks = np.unique(np.geomspace(1, max(self.first_rank.max(), 10), 200).round())
        shares = np.sort(self.first_rank).searchsorted(ranks, "right") / len(self.queries)
        axes.step(ranks, shares, where="post", color=BLUE)
        axes.set(xscale="log", xlabel="k", ylabel="Recall@k")
        share_axis(axes)

    def __repr__(self) -> str:
        return (
            f"Retrieval({len(self.queries):,} queries, MAP@R {self.map_at_r:.3f}, "
            f"mAP {self.mean_average_precision:.3f})"
        )


@watching("X", "against")
def retrieval(
    X: Any,
    y: Any,
    *,
    k: Any = RANKS,
    against: Any = None,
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
    """Recall@K, R-precision, MAP@R and mAP over the whole gallery, exactly, in linear memory.

    Each labelled row of X is a query against all other labelled rows, or those of `against`. Of
    two rows at one distance the lower ranks first. A query with no positive is left out.

    Parameters
    ----------
    X, y, against, metric, threads, progress, memory_limit, checkpoint, client
        As in `count_pairs`; `against` is the gallery, as the tuple (X2, y2).
    k : int or sequence
        The ranks at which to give the recall.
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
    >>> result = retrieval([0, 1, 2, 4, 5, 8], list("aababb"), k=(1, 2))
    >>> result.first_rank.tolist(), result.recall[1]
    ([1, 1, 4, 3, 2, 1], 0.5)
    """
    refuse_cuda(device, "retrieval")
    ranks = check_ranks(k)
    passes = Passes(threads, progress, memory_limit, checkpoint, client)
    protocol = protocol_of(X, y, against, groups, metric, unlabeled, ignore)
    first, last, positives = protocol.job.sets[0], protocol.job.sets[-1], protocol.positives[0]
    job = (
        Job((first, last), metric).tagged("group", *protocol.groups).tagged("positives", positives)
    )
    batch = passes.room(0.2, 16, min(_MOST_POSITIVES, int(positives.sum())))
    reduction = Ranks(int(positives.max()), batch)
    held = 16 * batch + 2 * reduction.nbytes(job.n_rows)
    reduction.gallery_rows = passes.rows_that_fit(
        reduction, job, held + reduction.nbytes(job.n_rows)
    )
    queries = np.flatnonzero(positives)
    figures = passes.run(reduction, job, held)["figures"][queries]
    passes.finish()
    first_rank = figures["first_rank"].copy()
    ordered = np.sort(first_rank)
    return Retrieval(
        recall={k: int(ordered.searchsorted(k, "right")) / len(queries) for k in ranks},
        r_precision=float(figures["r_precision"].mean()),
        map_at_r=float(figures["map_at_r"].mean()),
        mean_average_precision=float(figures["average_precision"].mean()),
        queries=queries,
        first_rank=first_rank,
        n_positives=positives[queries],
        query_r_precision=figures["r_precision"].copy(),
        query_map_at_r=figures["map_at_r"].copy(),
        query_average_precision=figures["average_precision"].copy(),
        classes=protocol.labels.classes,
        codes=first.codes[queries],
        n_left_out=int(protocol.labels.sizes.sum()) - len(queries),
        n=job.n_rows,
        n_gallery=int(np.count_nonzero(last.codes >= 0)),
        metric=metric,
    )


def check_ranks(k: Any) -> list[int]:
    given = [k] if isinstance(k, str) or not np.iterable(k) else k
    return list(dict.fromkeys(whole_number(rank, "k", 2**62) for rank in given))
