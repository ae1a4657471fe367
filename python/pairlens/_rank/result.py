"""What `rank` returns."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.text import plain
from .._views.blocks import Block, Heading, Note, Verdict
from .._views.result import Result
from .._views.words import counted, labeled_in_classes, percent
from .parts import Evidence
from .view import Standings, evidence_table

# Below this probability of being best, the leader is not called the winner.
DECISIVE = 0.8


@dataclass(frozen=True, repr=False, eq=False)
class Ranking(Result):
    """Encoders in order of merit. Every dict is keyed by encoder and runs from best to worst.

    Attributes
    ----------
    best : str
        The encoder with the highest score.
    scores : dict of str to float
        Higher is better. With ``method="auto"``, the estimated accuracy, from 0 to 1, of a linear
        probe trained on the labelled rows.
    intervals : dict of str to (float, float)
        An interval for each score, at the level `confidence`.
    probability_best : dict of str to float
        The probability that each encoder is the best of these. They sum to 1.
    evidence : dict of str to Evidence
        Alignment, congregation and the published bounds.
    method, metric : str
        As given to `rank`.
    confidence : float
        The level of `intervals`.
    n, n_labeled : int
        The rows given, and those with a label.
    n_labeled_used, n_pool_used : int
        The labelled and the unlabelled rows that were read: fewer than given, if sampled.
    classes, class_sizes : ndarray
        The labels, and the number of labelled rows of each.
    notes : tuple of str
        What the reader should know, such as that the pool was sampled.
    """

    best: str
    scores: dict[str, float]
    intervals: dict[str, tuple[float, float]]
    probability_best: dict[str, float]
    evidence: dict[str, Evidence]
    method: str
    metric: str
    confidence: float
    n: int
    n_labeled: int
    n_labeled_used: int
    n_pool_used: int
    classes: NDArray[Any]
    class_sizes: NDArray[np.int64]
    notes: tuple[str, ...] = ()

    _derived = ("too_close_to_call",)

    @property
    def too_close_to_call(self) -> bool:
        """Whether the leader's probability of being best is under 80%."""
        return self.probability_best[self.best] < DECISIVE

    @property
    def contenders(self) -> tuple[str, ...]:
        """The leader and the fewest others that hold the best encoder with probability 80%."""
        others = [name for name in self.scores if name != self.best]
        names = [self.best, *sorted(others, key=lambda name: -self.probability_best[name])]
        held = np.cumsum([self.probability_best[name] for name in names])
        return tuple(names[: int(np.searchsorted(held, DECISIVE)) + 1])

    @property
    def verdict(self) -> str:
        """Which encoder to use, and how sure that is, in plain words."""
        if len(self.scores) == 1:
            return f"{self.best} is the only encoder, so there is nothing to compare it with."
        if not self.too_close_to_call:
            chance = percent(self._chance(self.best))
            return f"Use {self.best}: it is {chance} sure to be the best of {len(self.scores)}."
        *first, last = (f"{name} ({percent(self._chance(name))})" for name in self.contenders)
        scores = [self.scores[name] for name in self.contenders]
        advice = f"{self.best} scores highest; more labels would tell them apart."
        if np.allclose(scores, scores[0], rtol=1e-7, atol=0):
            advice = "Their scores are equal."
        return f"Too close to call between {', '.join(first)} and {last}. {advice}"

    def _chance(self, name: str) -> float:
        """The chance of being the best, which is never certain where there is a rival."""
        return min(self.probability_best[name], 0.99 if len(self.scores) > 1 else 1)

    def _view(self) -> Iterator[Block]:
        facts = [
            counted(len(self.scores), "encoder"),
            counted(self.n, "row"),
            labeled_in_classes(self.n_labeled, len(self.classes)),
            f"{self.metric} distance",
            f"method {self.method}",
        ]
        yield Verdict("Ranking", self.verdict, facts)
        yield from map(Note, self.notes)
        yield self._standings().table()
        yield from self._standings().charts()
        yield Heading("Behind the ranking")
        yield evidence_table(self.evidence)

    def _standings(self) -> Standings:
        estimates = {name: (score, *self.intervals[name]) for name, score in self.scores.items()}
        chances = {name: self._chance(name) for name in self.scores}
        return Standings(self.method, self.confidence, estimates, chances, self.contenders)

    def __repr__(self) -> str:
        pad = max(len("encoder"), *(len(plain(name)) for name in self.scores))
        lines = [
            f"{'encoder':<{pad}}  {'score':>9}  {f'{self.confidence:.0%} interval':^22}  P(best)"
        ]
        for name, score in self.scores.items():
            low, high = self.intervals[name]
            lines.append(
                f"{plain(name):<{pad}}  {score:>9.4g}  {low:>9.4g} to {high:<9.4g}"
                f"  {percent(self._chance(name)):>7}"
            )
        return "\n".join([*lines, plain(self.verdict), *self.notes])
