"""What audits free, whether their promise holds, and whether their advice is good."""

import numpy as np

import pairlens as pl

from ..papers.tables import markdown
from .tasks import pools

SIZE, AUDITS = 150, 5
HEADINGS = ["zoo", "broken", "rows freed", "interval held", "its width"]
ADVICE = ["more labels: forecast", "found", "twice the audit: forecast", "found"]


def audited(encoders, known, truth, size, seed):
    rows = pl.suggest(encoders, known, size, random=True, unlabeled=-1, seed=seed).rows
    return pl.predict(
        encoders, known, audit=dict(zip(rows, truth[rows], strict=True)), unlabeled=-1
    )


def with_more(encoders, known, truth, batches):
    known = known.copy()
    for batch in batches:
        rows = pl.suggest(encoders, known, batch, unlabeled=-1).rows
        known[rows] = truth[rows]
    return known


def trials_of(zoo, runs):
    """After four rounds: an audit, one of twice the size, and one after as many more labels."""
    for rows, truth, batch in pools(zoo, runs):
        if len(rows) < 4 * SIZE:
            continue
        encoders = {name: matrix[rows] for name, matrix in zoo.encoders.items()}
        known = with_more(encoders, np.full(len(rows), -1), truth, [batch] * 4)
        more = with_more(encoders, known, truth, [SIZE // 3] * 3)
        for seed in range(AUDITS):
            found = audited(encoders, known, truth, SIZE, seed)
            right, (low, high) = found.labels == truth, found.interval
            rest = np.setdiff1d(np.flatnonzero(known < 0), found.audit.rows)
            counts = [
                found.n_safe,
                found.audit.safe_with_more_labels,
                audited(encoders, more, truth, SIZE, seed).n_safe,
                found.audit.safe_with_larger_audit,
                audited(encoders, known, truth, 2 * SIZE, seed + AUDITS).n_safe,
            ]
            freed, *advice = np.divide(counts, len(rows))
            is_broken = found.n_safe > 0 and right[found.safe].mean() < found.precision
            yield [is_broken, freed, low <= right[rest].mean() <= high, high - low, *advice]


def study_audit(zoos, runs):
    means = {zoo.name: np.mean(trials, 0) for zoo in zoos if (trials := list(trials_of(zoo, runs)))}
    lines = [[name, *(f"{share:.0%}" for share in shares)] for name, shares in means.items()]
    print(markdown(HEADINGS + ADVICE, lines))
