"""Drawing an audit, checking one, and what to do next. guarantee.py has what it proves."""

import hashlib
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from .._base.arguments import whole_number
from .._base.labels import Labels, encode_labels
from .._base.types import Floats, Indices, Mask
from .._views.words import counted, listed
from .calibration import line_design, logistic_line
from .guarantee import accuracy_interval, expected_safe, fewest_to_audit, surest_safe
from .prediction import AuditFindings, Prediction

# The reason of every row. With it the draw can be made again, so a table can be checked against it.
_REASON = "Audit {}-{}: drawn at random from {} rows"
_DRAW = re.compile(_REASON.format(r"([0-9a-f]{8})", r"(\d+)", r"(\d+)"), re.IGNORECASE)
_SIZES = np.array([100, 150, 200, 300, 500, 700, 1000, 1500, 2000, 3000, 5000])
_NEARLY = 0.85  # of the most rows that any size frees beyond its own
# The odds of an error fall as this power of the labels. Set on cifar10 and both banking77 zoos.
_LEARNING_RATE = 0.9
_UNLIKELY = 1e-6


class DrawnAudit(dict[int, Any]):
    """Answers that are known to be a draw from the first `n_rows` rows."""

    def __init__(self, answers: Mapping[int, Any], reasons: Collection[str], y: Any, n: int):
        super().__init__(answers)
        draws = {found and found.groups() for found in map(_DRAW.match, reasons)}
        if len(draws) != 1 or not (draw := draws.pop()):
            raise ValueError(
                "its rows are not one draw of suggest --random, with its column 'why' as it was "
                "written; rows that were picked cannot be an audit"
            )
        labels, self.n_rows = encode_labels(y, n), int(draw[2])
        self.is_after_more_labels = draw[0].lower() != _digest(labels)
        if self.n_rows > n:
            raise ValueError(f"it was drawn from {self.n_rows:,} rows, and there are only {n:,}")
        order = _order(draw[0], int(draw[1]), self.n_rows)
        order = order[(labels.codes[order] < 0) | np.isin(order, list(self))]
        if missing := [row for row in order[: len(self)].tolist() if row not in self]:
            raise ValueError(
                f"it lacks row {missing[0]} of its draw. Keep every line, with an empty label if "
                "need be, and every --labels; if the pool's rows have moved, draw a new audit"
            )


def draw_audit(labels: Labels, n: int, seed: int) -> tuple[Indices, str]:
    """Unlabelled rows, all equally likely, and their reason. Other labels give another draw."""
    digest, n_rows = _digest(labels), len(labels.codes)
    order = _order(digest, seed, n_rows)
    return order[labels.codes[order] < 0][:n], _REASON.format(digest, seed, n_rows)


def _digest(labels: Labels) -> str:
    rows = np.flatnonzero(labels.codes >= 0)
    given = rows.tolist(), list(map(str, labels.classes[labels.codes[rows]].tolist()))
    return hashlib.sha256(ascii(given).encode()).hexdigest()[:8]


def _order(digest: str, seed: int, n_rows: int) -> Indices:
    """NumPy keeps a bit generator's raw stream from release to release, and not a shuffle's."""
    return np.argsort(np.random.PCG64([int(digest, 16), seed]).random_raw(n_rows), kind="stable")


class Audit(NamedTuple):
    rows: Indices
    answers: Labels
    n_rows: int  # It speaks for so many of the pool's first rows.
    is_after_more_labels: bool

    @classmethod
    def checked(cls, audit: Any, labels: Labels, unlabeled: Any) -> "Audit":
        if not hasattr(audit, "items"):
            raise TypeError(
                f"audit must map each row to its label, not be a {type(audit).__name__}"
            )
        n, given = len(labels.codes), dict(audit.items())
        rows = np.array(
            [whole_number(row, "each row of audit", n - 1, 0) for row in given], np.intp
        )
        if len(labeled := rows[labels.codes[rows] >= 0]):
            raise ValueError(
                f"the audit has {counted(len(labeled), 'row')} with a label, such as row "
                f"{labeled[0]}; it must not train the model, so drop those labels or draw another"
            )
        answers = encode_labels(list(given.values()), len(rows), unlabeled, "audit")
        if set(answers.classes.tolist()).isdisjoint(labels.classes.tolist()):
            raise ValueError("no answer of the audit is one of the classes; has it been filled in?")
        if isinstance(audit, DrawnAudit):
            return cls(rows, answers, audit.n_rows, audit.is_after_more_labels)
        # A draw from all the rows would hardly end far before their end, so the rest came later.
        end, is_free = int(rows.max()) + 1, labels.codes < 0
        has_grown = (is_free[:end].sum() / is_free.sum()) ** len(rows) < _UNLIKELY
        return cls(rows, answers, end if has_grown else n, False)

    def applied_to(self, result: Prediction, ranked: Indices, odds: Floats) -> Prediction:
        """`ranked` are the rows without a label, the surest first, and `odds` their log odds."""
        n, levels = len(result.labels), (result.precision, result.confidence)
        ranked, odds = ranked[ranked < self.n_rows], odds[ranked < self.n_rows]
        is_answered = self.answers.codes >= 0
        answered, answers = (
            self.rows[is_answered],
            self.answers.classes[self.answers.codes[is_answered]],
        )
        is_alike = answers.dtype.kind == result.labels.dtype.kind  # NumPy would turn 1 into "1".
        labels = result.labels.astype(
            np.result_type(answers, result.labels) if is_alike else object
        )
        audited, wrong, safe = np.zeros((3, n), bool)
        audited[self.rows] = wrong[self.rows] = True
        wrong[answered] = labels[answered] != answers
        labels[answered] = answers

        seen, chances = (audited[ranked], wrong[ranked]), result.probabilities.max(axis=1)[ranked]
        n_eligible = int(np.sum(~result.fits_no_class[ranked]))
        safe[ranked[: surest_safe(chances, *seen, *levels, n_eligible)]] = True
        n_wrong, n_audited = int(wrong.sum()), len(self.rows)
        is_all = n_audited == len(ranked)
        return replace(
            result,
            labels=labels,
            safe=safe & ~audited,
            audit=AuditFindings(
                self.rows.astype(np.int64),
                is_answered,
                wrong[self.rows],
                n - self.n_rows,
                fewest_to_audit(len(ranked), *levels),
                *next_gains(odds, *seen, int(result.given.sum()), *levels),
            ),
            accuracy=1 - n_wrong / n_audited,
            interval=None
            if is_all
            else accuracy_interval(n_wrong, n_audited, len(ranked), levels[1]),
            notes=(*self._notes(result.classes.tolist()), *result.notes),
        )

    def _notes(self, classes: list[Any]) -> Iterator[str]:
        if self.is_after_more_labels:
            yield (
                "The labels have changed since this audit was drawn. If you tested on it before, "
                "or its answers led you to them, the stated confidence no longer holds: each "
                "further test adds its own risk. Give it to --labels, and draw another."
            )
        if n_blank := int(np.sum(self.answers.codes < 0)):
            yield f"The audit has {counted(n_blank, 'row')} without an answer, counted as wrong."
        if new := [label for label in self.answers.classes.tolist() if label not in classes]:
            yield f"The audit found classes that have no label yet: {listed(new)}."


def size_to_audit(chances: Floats, precision: float, confidence: float) -> int | None:
    """The least size that repays nearly the best, by the model's chances; None if none does."""
    fewest = fewest_to_audit(len(chances), precision, confidence) or len(chances)
    sizes = [size for size in _SIZES.tolist() if fewest <= size < len(chances)]
    freed = [expected_safe(chances, size, precision, confidence) for size in sizes]
    gains = [n - size for n, size in zip(freed, sizes, strict=True)]
    if max(gains, default=0) <= 0:
        return None
    return next(size for size, n in zip(sizes, gains, strict=True) if n >= _NEARLY * max(gains))


def next_gains(
    odds: Floats,
    is_audited: Mask,
    is_wrong: Mask,
    n_labeled: int,
    precision: float,
    confidence: float,
) -> tuple[int, int]:
    """The rows that would be safe with twice the audit, and with as many more labels instead."""
    n = int(is_audited.sum())
    odds = line_design(odds) @ logistic_line(odds[is_audited], ~is_wrong[is_audited], 1)[0]
    better = odds + _LEARNING_RATE * np.log1p(n / n_labeled)
    return (
        expected_safe(expit(odds), min(2 * n, len(odds)), precision, confidence),
        expected_safe(expit(better), n, precision, confidence),
    )
