"""The intervals of `verification` hold the truth as often as they say, and are not idle."""

import numpy as np
import pytest

import pairlens as pl
from chance import assert_holds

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
    covered, widths = (low <= truth) & (truth <= high), (high - low).mean(axis=0)
    assert results[0].resample == resample
    assert_holds(covered, 0.95)
    assert (widths < 2 * 3.92 * value.std(axis=0)).all(), widths / (3.92 * value.std(axis=0))


def ends(result):
    return np.array([result.tar_interval[0.01], result.eer_interval, result.min_dcf_interval])


@pytest.mark.parametrize("noise", [0, 1e-5])
@pytest.mark.parametrize("has_gallery", [False, True])
@pytest.mark.parametrize(("draw", "size"), [(people, (40, 4)), (fixed_classes, (160,))])
def test_copies_narrow_no_interval(draw, size, has_gallery, noise):
    rng = np.random.default_rng(0)
    X, y = draw(rng, *size)

    def verified(times):
        sets = [np.tile(np.arange(start, 160, 1 + has_gallery), times) for start in (0, 1)]
        mine, theirs = ((X[i] + rng.normal(0, noise, X[i].shape), y[i]) for i in sets)
        return pl.verification(*mine, far=0.01, against=theirs if has_gallery else None)

    (low, high), (wider_low, wider_high) = ends(verified(1)).T, ends(verified(6)).T
    assert (wider_low <= low + 0.02).all() and (wider_high >= high - 0.02).all()


def test_copies_resolve_no_rate_that_their_rows_cannot(tmp_path):
    X, y = fixed_classes(np.random.default_rng(0), 60)
    often = np.tile(X, (8, 1)), np.tile(y, 8)
    found = pl.verification(*often, far=[0.1, 1e-4])
    assert found.unresolved == [1e-4] and found.n_different > 1e4
    for _ in "run", "resume":
        how = {"memory_limit": "64MB", "checkpoint": tmp_path / "state.npz"}
        assert pl.verification(*often, far=[0.1, 1e-4], **how) == found
