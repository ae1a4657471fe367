"""The intervals of `verification` hold the truth as often as they say, and are not idle."""

import numpy as np
import pytest
from scipy.stats import binom

import pairlens as pl

RUNS, RATES = 150, (1e-2, 1e-3)
CENTERS = np.random.default_rng(0).normal(size=(4, 8))


def people(rng, classes, each):
    """Classes differ in how far they spread, so pairs of one class rise and fall together."""
    y = np.arange(classes * each) // each
    spreads = 0.5 * rng.lognormal(0, 0.3, (classes, 1))
    return rng.normal(size=(classes, 8))[y] + spreads[y] * rng.normal(size=(len(y), 8)), y


def fixed_classes(rng, n):
    y = rng.integers(4, size=n)
    return CENTERS[y] + 0.6 * rng.lognormal(0, 0.2, (n, 1)) * rng.normal(size=(n, 8)), y


@pytest.mark.parametrize(
    ("draw", "size", "endless", "resample"),
    [(people, (60, 6), (8000, 3), "classes"), (fixed_classes, (240,), (16_000,), "rows")],
)
def test_intervals_cover_the_truth(draw, size, endless, resample):
    def figures(result):
        intervals = [*result.tar_interval.values(), result.eer_interval, result.min_dcf_interval]
        return np.column_stack([[*result.tar.values(), result.eer, result.min_dcf], intervals])

    rng = np.random.default_rng(1)
    truth = figures(pl.verification(*draw(rng, *endless), far=RATES))[:, 0]
    results = [pl.verification(*draw(rng, *size), far=RATES) for _ in range(RUNS)]
    value, low, high = np.array([figures(result) for result in results]).transpose(2, 0, 1)
    covered, widths = ((low <= truth) & (truth <= high)).sum(axis=0), (high - low).mean(axis=0)
    assert results[0].resample == resample
    assert (covered >= binom.ppf(0.005, RUNS, 0.95)).all(), covered / RUNS
    assert (widths < 2 * 3.92 * value.std(axis=0)).all(), widths / (3.92 * value.std(axis=0))
