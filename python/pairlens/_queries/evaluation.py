"""Verification and retrieval for several encoders of the same rows, side by side."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import stdtrit

from .._base.labels import UNSET
from .._base.types import Progress
from .._base.watch import watching
from .._counting import Passes
from .._views.blocks import Block, Cell, Heading, Name, Note, Table, Verdict
from .._views.result import Result
from .._views.words import counted, fixed, listed, percent, shortened
from .protocol import protocol_of
from .retrieval import RANKS, check_ranks, from_judgments, from_labels
from .retrieval_result import Retrieval
from .selves import NO_PAIRS, RowPairs
from .verification import RATES, check_rates, verified
from .verification_result import ERRORS_TO_TRUST, Verification, det_chart, rate_name

_STEPS = 10**6  # of progress, for each encoder
# For the forecast: ranking takes as long as verifying, and this many times as long again if every
# pair is a positive. Roughly so on Banking77, CIFAR-10 and two generated classes.
_COST_OF_POSITIVES = 20
_CONFIDENCE = 0.95


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Result):
    """What ``pairlens evaluate`` reports.

    Attributes
    ----------
    verification, retrieval : dict by encoder
        From the highest mAP to the lowest. With judgments by nDCG, and without `verification`.
    n_in_gallery : int
        The queries that are in the gallery too, and were left out of their own rankings.
    n_absent : int
        The queries that are judged but were not given. trec_eval too passes over them.
    """

    _derived = ("close_to_best", "leads")

    verification: dict[str, Verification]
    retrieval: dict[str, Retrieval]
    n_in_gallery: int = 0
    n_absent: int = 0

    @property
    def leads(self) -> dict[str, tuple[float, float, float]]:
        """The first encoder's lead over each other, and a paired interval. All hold at 95%."""
        best, *others = self.retrieval
        # The first was picked for being first, so any two could have been the pair at issue.
        tail = (1 - _CONFIDENCE) / max(len(others) * (len(others) + 1), 1)
        return {name: _lead(self.retrieval[best], self.retrieval[name], tail) for name in others}

    @property
    def close_to_best(self) -> list[str]:
        """The encoders that the interval cannot tell from the first."""
        return [name for name, (_, low, _) in self.leads.items() if low <= 0]

    @property
    def verdict(self) -> str:
        best, *others = self.retrieval
        if not others:
            return " ".join(
                each[best].verdict for each in (self.verification, self.retrieval) if each
            )
        figure, values = self.retrieval[best]._headline
        text = f"{shortened(best, 40)} retrieves best: its {figure} is {percent(values.mean(), 1)}."
        if close := self.close_to_best:
            text += (
                f" Its lead over {listed(close, 3)} could be chance, so choose among them by cost."
            )
        else:
            text += f" Its lead holds across the {'classes' if self.verification else 'queries'}."
        eers = {name: pairs.eer for name, pairs in self.verification.items()}
        if (surest := min(eers, key=eers.__getitem__, default=best)) != best:
            text += f" {shortened(surest, 40)} has the lowest equal error rate on these pairs."
        return text

    def _view(self) -> Iterator[Block]:
        best, *others = self.retrieval
        parts = [each[best] for each in (self.verification, self.retrieval) if each]
        facts = [counted(len(self.retrieval), "encoder")] * bool(others) + parts[0]._facts()
        yield Verdict("Evaluation", self.verdict, facts)
        yield from (note for part in parts for note in part._notes())
        if self.n_in_gallery:
            yield Note(
                f"The gallery holds {self.n_in_gallery:,} of the queries, by id and vector. Each "
                "is left out of its own ranking."
            )
        if self.n_absent:
            yield Note(f"The judgments also name {counted(self.n_absent, 'query')} not given here.")
        if others:
            yield self._comparison()
            yield self._leads_table()
            yield from [det_chart(self.verification)] * bool(self.verification)
        for part in parts:
            yield Heading(type(part).__name__ + f" with {shortened(best, 40)}" * bool(others))
            yield from (b for b in part._view() if not isinstance(b, Verdict | Note | Heading))

    def _figures(self, name: str) -> dict[str, str]:
        r, v = self.retrieval[name], self.verification.get(name)
        if v is None:
            at_k = {"nDCG": r.ndcg, "MRR": r.mrr, "Found": r.found}
            return {f"{f}@{k}": percent(at_k[f][k], 1) for f in at_k for k in list(r.ndcg)[:3]}
        sound = [rate for rate in v.tar if rate * v.n_different >= ERRORS_TO_TRUST]
        shares = {"mAP": r.mean_average_precision, "MAP@R": r.map_at_r}
        shares |= {f"Any hit in {k}": r.recall[k] for k in list(r.recall)[:1]} | {"EER": v.eer}
        shares |= {f"TAR at {rate_name(rate)}": v.tar[rate] for rate in sorted(sound)[:1]}
        return {f: percent(share, 1) for f, share in shares.items()} | {
            "minDCF": fixed(v.min_dcf, 3)
        }

    def _comparison(self) -> Table:
        names = list(self.retrieval)
        return Table(
            "Encoders",
            "Lower is better for EER and minDCF, and higher for the rest."
            if self.verification
            else "Found@k is the share of the relevant rows, which search papers call Recall@k.",
            ["Encoder", *self._figures(names[0])],
            names,
            lambda name: [Name(name), *self._figures(name).values()],
            range(30),
            names[:1],
            wide=True,
        )

    def _leads_table(self) -> Table:
        leads, (best, result) = self.leads, next(iter(self.retrieval.items()))

        def cells(name: str) -> list[Cell]:
            lead, low, high = (fixed(100 * value, 1) for value in leads[name])
            return [Name(name), lead, f"{low} to {high}"]

        reading = (
            f"In points of {result._headline[0]}. The intervals are paired, for new "
            f"{'classes' if self.verification else 'queries'} like these, and all hold together "
            f"with {_CONFIDENCE:.0%} confidence."
        )
        title = f"The lead of {shortened(best, 40)}"
        return Table(title, reading, ["Over", "Lead", "Interval"], list(leads), cells, range(30))

    def __repr__(self) -> str:
        return f"Evaluation({listed(list(self.retrieval))})"


def _lead(best: Retrieval, other: Retrieval, tail: float) -> tuple[float, float, float]:
    """By the jackknife. Queries of a class share their positives, so they are left out together."""
    gains = best._headline[1] - other._headline[1]
    owners = best.queries if best.depth else best.codes
    _, units, sizes = np.unique(owners, return_inverse=True, return_counts=True)
    lead, reach = float(gains.mean()), np.inf
    if len(sizes) > 1:
        left_out = (gains.sum() - np.bincount(units, gains)) / (len(gains) - sizes)
        # Two classes that are confused suffer together, so half as many are independent.
        sharing = 1 if best.depth else 2
        variance = left_out.var() * sharing * (len(sizes) - 1)
        # Where few queries differ, they show too little spread: allow for one more that does.
        variance += 1 / len(gains) ** 2
        reach = float(variance**0.5 * stdtrit(max(len(sizes) / sharing - 1, 1), 1 - tail))
    return lead, max(lead - reach, -1.0), min(lead + reach, 1.0)


@watching("encoders", "against")
def evaluate(
    encoders: Mapping[str, Any],
    y: Any,
    against: Mapping[str, Any] | None = None,
    far: Any = RATES,
    k: Any = RANKS,
    progress: Progress = lambda done, total: None,
    *,
    relevant: Any = None,
    selves: RowPairs = NO_PAIRS,
    groups: Any = None,
    metric: str = "euclidean",
    unlabeled: Any = UNSET,
    ignore: Any = None,
    threads: int | None = None,
) -> Evaluation:
    """`against` has each encoder's gallery. With labels, `groups` must keep `selves` apart."""
    far, k = check_rates(far), check_ranks(k)
    pairs: dict[str, Verification] = {}
    ranks: dict[str, Retrieval] = {}

    def passes(start: float, end: float) -> Passes:
        """Whose progress runs between these numbers of encoders."""

        def report(done: int, total: int) -> None:
            reached = start + (end - start) * done / max(total, 1)
            progress(int(reached * _STEPS), len(encoders) * _STEPS)

        return Passes(threads, report)

    for n, (name, X) in enumerate(encoders.items()):
        gallery = against and against[name]
        if relevant:
            ranks[name] = from_judgments(X, gallery, relevant, k, metric, passes(n, n + 1), selves)
            continue
        given = X, y, gallery, groups, metric, unlabeled, ignore
        searched = protocol_of(*given, with_distractors=True)
        paired = protocol_of(*given)._replace(selves=selves)
        cost = 1 + _COST_OF_POSITIVES * searched.n_same / (searched.n_same + searched.n_different)
        middle = n + cost / (cost + 1)
        ranks[name] = from_labels(searched, k, passes(n, middle))
        pairs[name] = verified(paired, far, passes(middle, n + 1))
    order = sorted(ranks, key=lambda name: -ranks[name]._headline[1].mean())
    pairs, ranks = {n: pairs[n] for n in order if pairs}, {n: ranks[n] for n in order}
    return Evaluation(pairs, ranks, len(np.unique(selves[0])))
