"""The result of `retrieval`, and its view."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.types import Codes, Floats, Indices, Integers
from .._counting import ratio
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
)
from .._views.captions import Captioned
from .._views.drawing import BLUE, Axes, share_axis
from .._views.words import counted, percent, shortened

_WORST_LISTED = 100


@dataclass(frozen=True, eq=False, repr=False)
class Retrieval(Captioned):
    """How near the top each query finds its positives: the rows of its class, or those judged.

    Attributes
    ----------
    recall : dict by k
        The share of the queries with a positive among their first k rows: the CMC curve.
    ndcg, mrr, found : dict by k
        As trec_eval's ndcg_cut, recip_rank of the first k rows, and recall.
    r_precision, map_at_r, mean_average_precision : float
        Means over the queries.
    queries : int64 (Q,)
        The rows of X that have a positive, or a judgment.
    first_rank, n_positives : float64 and int64 (Q,)
        For each query, the rank of its nearest positive, from 1, and how many it has.
    query_r_precision, query_map_at_r, query_average_precision : float64 (Q,)
    query_recall, query_ndcg : dict by k of float64 (Q,)
    depth : int or None
        With judgments, the largest k. A later positive is not found, and its rank is inf.
    classes : (C,)
    codes : int32 (Q,)
        Each query's index into `classes`, or -1.
    n_left_out : int
        Labelled rows that have no positive, or rows that have no judgment.
    n, n_gallery : int
        The rows of X, and the rows that are searched.
    metric : str
    """

    _derived = ("by_class", "worst_queries")

    recall: dict[int, float]
    r_precision: float
    map_at_r: float
    mean_average_precision: float
    queries: Integers
    first_rank: Floats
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
    # pairlens 0.2 stored none of these.
    ndcg: dict[int, float] = field(default_factory=dict)
    mrr: dict[int, float] = field(default_factory=dict)
    found: dict[int, float] = field(default_factory=dict)
    query_recall: dict[int, Floats] = field(default_factory=dict)
    query_ndcg: dict[int, Floats] = field(default_factory=dict)
    depth: int | None = None

    @property
    def by_class(self) -> dict[str, NDArray[Any]]:
        """Columns with an entry for each of `classes`, as `pandas.DataFrame` takes them."""
        sizes = np.bincount(self.codes + 1, minlength=len(self.classes) + 1)[1:]
        hits = {k: self.query_recall.get(k, self.first_rank <= k) for k in self.recall}
        figures = {f"recall_at_{k}": values for k, values in hits.items()} | {
            "r_precision": self.query_r_precision,
            "map_at_r": self.query_map_at_r,
            "mean_average_precision": self.query_average_precision,
        }
        return {"class": self.classes, "queries": sizes} | {
            name: ratio(np.bincount(self.codes + 1, values, len(sizes) + 1)[1:], sizes)
            for name, values in figures.items()
        }

    @property
    def worst_queries(self) -> Integers:
        """The rows of `queries`, by increasing average precision."""
        return self.queries[self._worst_first()]

    @property
    def verdict(self) -> str:
        if self.depth:
            name, values = self._headline
            missed = counted(int((self.query_recall[self.depth] == 0).sum()), "query")
            return (
                f"{name} is {percent(values.mean(), 1)}. The first {self.depth:,} rows hold "
                f"{percent(self.found[self.depth], 1)} of the relevant ones, and for {missed} none."
            )
        text = f"Mean average precision is {percent(self.mean_average_precision, 1)}"
        if 1 in self.recall:
            hits = percent(self.recall[1], 1)
            text = f"The nearest row is a positive for {hits} of the queries. {text}"
        if self.mean_average_precision == 1:
            return f"{text}: every positive comes before every other row."
        weakest, means = self._weakest_first(), self.by_class["mean_average_precision"]
        if len(weakest) == 1:
            return f"{text}."
        name = shortened(self.classes[weakest[0]])
        lowest = percent(means[weakest[0]], 1)
        return f"{text}, and lowest in class {name}, at {lowest}: look there first."

    @property
    def _headline(self) -> tuple[str, Floats]:
        """The figure by which benchmarks of this kind rank models, for each query."""
        if not self.depth:
            return "mAP", self.query_average_precision
        k = min((k for k in self.ndcg if k >= 10), default=self.depth)
        return f"nDCG@{k}", self.query_ndcg[k]

    def _listed_rows(self) -> list[int]:
        return self.worst_queries[:_WORST_LISTED].tolist()

    def _worst_first(self) -> Indices:
        return np.argsort(self.query_average_precision, kind="stable")

    def _weakest_first(self) -> Indices:
        means = self.by_class["mean_average_precision"]
        return np.argsort(means, kind="stable")[: np.count_nonzero(~np.isnan(means))]

    def _notes(self) -> Iterator[Note]:
        if self.n_left_out:
            verb = "is" if self.n_left_out == 1 else "are"
            noun, lack = ("query", "judgment") if self.depth else ("labelled row", "positive")
            yield Note(f"{counted(self.n_left_out, noun)} with no {lack} {verb} left out.")
        if hopeless := int((self.n_positives == 0).sum()):
            yield Note(f"The score is 0 for {counted(hopeless, 'query')} with no relevant row.")

    def _facts(self) -> list[str]:
        queries = counted(len(self.queries), "query")
        return [queries, f"a gallery of {self.n_gallery:,}", f"{self.metric} distance"]

    def _view(self) -> Iterator[Block]:
        yield Verdict("Retrieval", self.verdict, self._facts())
        yield from self._notes()
        extent = f"in the first {self.depth:,} rows" if self.depth else "over the whole gallery"
        figures = [
            ("R-precision", percent(self.r_precision, 1), "in the first R rows"),
            ("MAP@R", percent(self.map_at_r, 1), "R is a query's positives"),
        ]
        figures *= not self.depth
        yield KeyFigures([*figures, ("mAP", percent(self.mean_average_precision, 1), extent)])
        at_k = {"Any hit": self.recall, "Found": self.found, "MRR": self.mrr, "nDCG": self.ndcg}
        at_k = {name: values for name, values in at_k.items() if values}
        yield Table(
            "In the first k rows",
            "Metric-learning papers say Recall@k for the share of queries with any hit, and search "
            "papers for the share of a query's positives that are found.",
            ["k", *at_k],
            list(self.recall),
            lambda k: [f"{k:,}", *(percent(values[k], 1) for values in at_k.values())],
        )
        reading = "The share of the queries whose first positive has a mean rank of k or less."
        yield Chart("Any hit, at every k", reading, self._draw_recall)
        yield Heading("Where retrieval fails")
        if not self.depth:
            yield self._classes_table()
        worst = self._worst_first()[:_WORST_LISTED]
        if len(worst := worst[self.query_average_precision[worst] < 1]):
            yield self._queries_table(worst.tolist())

    def _classes_table(self) -> Table:
        columns = self.by_class
        names = {f"Any hit in {k}": f"recall_at_{k}" for k in list(self.recall)[:1]}
        names |= {"R-precision": "r_precision", "MAP@R": "map_at_r"}

        def cells(c: int) -> list[Cell]:
            shares = (percent(columns[name][c], 1) for name in names.values())
            meter = Meter(columns["mean_average_precision"][c], self.mean_average_precision, 1)
            return [Name(self.classes[c]), f"{columns['queries'][c]:,}", *shares, meter]

        headings, order = ["Class", "Queries", *names, "mAP"], self._weakest_first().tolist()
        return Table("Classes", "The weakest come first.", headings, order, cells, wide=True)

    def _queries_table(self, places: list[int]) -> Table:
        def cells(q: int) -> list[Cell]:
            label = [] if self.depth else [Name(self.classes[self.codes[q]])]
            rank = self.first_rank[q]
            first = f"{rank:,.0f}" if np.isfinite(rank) else f">{self.depth:,}"
            counts = f"{self.n_positives[q]:,}", first, percent(self.query_average_precision[q], 1)
            return [*self._caption(int(self.queries[q])), *label, *counts]

        headings = [*self._caption_headings(), *["Class"] * (not self.depth), "Positives"]
        return Table(
            "Worst queries",
            "These lie far from their positives, so check that those are right. Rows count from 0.",
            [*headings, "First at rank", "Average precision"],
            places,
            cells,
            wide=True,
        )

    def _draw_recall(self, axes: Axes) -> None:
        last = self.depth or max(self.first_rank.max(), 10)
        ranks = np.unique(np.geomspace(1, last, 200).round())
        shares = np.sort(self.first_rank).searchsorted(ranks, "right") / len(self.queries)
        axes.step(ranks, shares, where="post", color=BLUE)
        axes.set(xscale="log", xlabel="k", ylabel="Queries with a hit")
        share_axis(axes)

    def __repr__(self) -> str:
        name, values = self._headline
        return f"Retrieval({counted(len(self.queries), 'query')}, {name} {values.mean():.3f})"
