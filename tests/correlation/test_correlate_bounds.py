from itertools import combinations

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from sklearn.svm import SVC

import pairlens as pl
from chance import assert_holds
from lipschitz import ramp
from pairlens._base.labels import encode_labels
from pairlens._correlation.correlate import _mean_and_interval
from pairlens._correlation.trials import ScaledEncoder, _draw_pairs, draw_tasks

RNG = np.random.default_rng(0)
CODES = np.arange(160) % 4
Y = np.array(list("abcd"))[CODES]
ENCODERS = {
    f"noise {noise}": np.eye(4)[CODES] + noise * RNG.standard_normal((160, 4))
    for noise in (0.05, 0.15, 0.3, 1)
}
SMALL = {"shots": 5, "trials": 2, "tasks": 3}


@pytest.fixture(scope="module")
def result():
    return pl.correlate_bounds(ENCODERS, Y, shots=5, trials=3)


def test_the_lower_bounds_order_encoders_as_their_losses_do(result):
    assert result.tasks.tolist() == [list(pair) for pair in ("ab", "ac", "ad", "bc", "bd", "cd")]
    assert result.correlation("knapsack_lower", "test_loss").mean > 0.9
    assert (result.values["published_lower"] <= result.values["knapsack_lower"]).all()
    assert (result.values["knapsack_lower"] <= result.values["test_loss"]).all()


def test_each_coefficient_is_scipys_within_a_task(result):
    tests = {"spearman": stats.spearmanr, "kendall": stats.kendalltau, "pearson": stats.pearsonr}
    for found in result.correlations:
        sides = zip(result.values[found.bound], result.values[found.loss], strict=True)
        assert found.per_task == approx([tests[found.coefficient](*pair)[0] for pair in sides])
        assert found.interval[0] - 1e-12 <= found.mean <= found.interval[1] + 1e-12


def test_the_losses_are_those_of_a_linear_svm_on_scaled_rows_that_it_never_saw():
    X, labels = 7 * ENCODERS["noise 0.3"], encode_labels(Y, 160)
    (task,) = draw_tasks(labels, 1, shots=5, trials=1, seed=0)
    (training,) = task.training
    assert not set(training) & set(task.held_out)
    found = ScaledEncoder(X, labels, "euclidean", None).measure(task, C=3)
    scaled, signs = X / np.linalg.norm(X, axis=1).max(), np.where(task.classes[0] == CODES, 1, -1)
    probe = SVC(C=3, kernel="linear").fit(scaled[training], signs[training])
    losses = ramp(signs * probe.decision_function(scaled))
    expected = np.linalg.norm(probe.coef_), losses[training].mean(), losses[task.held_out].mean()
    assert (found["weight_norm"], found["training_loss"], found["test_loss"]) == approx(expected)


def test_the_bootstrap_interval_covers():
    rng = np.random.default_rng(0)
    intervals = [_mean_and_interval(rng.beta(8, 2, 45), 0.95, rng)[1] for _ in range(300)]
    assert_holds([low <= 0.8 <= high for low, high in intervals], 0.94, most=0.95)


def test_a_result_repeats_with_its_seed_and_loads_back():
    first = pl.correlate_bounds(ENCODERS, Y, **SMALL)
    assert len(first.tasks) == 3
    assert first == pl.correlate_bounds(ENCODERS, Y, **SMALL)
    assert first != pl.correlate_bounds(ENCODERS, Y, seed=1, **SMALL)
    assert pl.BoundCorrelations.from_json(first.to_json()) == first


def test_no_probe_is_tested_on_a_copy_of_its_training_rows():
    noise = {name: np.tile(RNG.normal(size=(48, 300)), (6, 1)) for name in "abc"}
    found = pl.correlate_bounds(noise, np.arange(288) % 2, shots=10, trials=2, C=100)
    assert found.values["test_loss"].min() > 0.8


def test_cosine_is_euclidean_on_unit_rows():
    unit = {name: X / np.linalg.norm(X, axis=1, keepdims=True) for name, X in ENCODERS.items()}
    found = pl.correlate_bounds(ENCODERS, Y, metric="cosine", **SMALL).values
    for name, expected in pl.correlate_bounds(unit, Y, **SMALL).values.items():
        assert found[name] == approx(expected, abs=0.01)


def test_constant_encoders_give_no_correlation_and_no_warning():
    found = pl.correlate_bounds(dict.fromkeys("xyz", np.zeros((160, 2))), CODES % 2, **SMALL)
    assert np.isnan([c.mean for c in found.correlations]).all()


@pytest.mark.parametrize(
    ("encoders", "y", "options", "message"),
    [
        (dict(list(ENCODERS.items())[:2]), Y, {}, "at least 3 encoders"),
        ({**ENCODERS, "short": np.ones(9)}, Y, {}, "has 160 rows and encoder 'short' has 9;"),
        ({**ENCODERS, "bad": np.full(160, np.nan)}, Y, {}, "'bad' has NaN in row 0"),
        (ENCODERS, ["a"] * 160, {}, "only one class"),
        (ENCODERS, Y, {"shots": 20}, "pass fewer shots"),
        (ENCODERS, Y, {"C": 0}, "C must be"),
        (ENCODERS, Y, {"seed": -1}, "seed must be"),
    ],
)
def test_bad_input_says_what_to_pass(encoders, y, options, message):
    with pytest.raises(ValueError, match=message):
        pl.correlate_bounds(encoders, y, **options)


def test_pairs_of_classes_are_drawn_without_listing_them_all():
    for n in (2, 3, 7):
        every = _draw_pairs(n, 100, np.random.default_rng(0))
        assert list(map(tuple, every)) == list(combinations(range(n), 2))
    first, second = _draw_pairs(10**6, 45, np.random.default_rng(0)).T  # of 5 × 10¹¹ pairs
    assert len(set(zip(first, second, strict=True))) == 45
    assert ((first >= 0) & (first < second) & (second < 10**6)).all()


def test_a_correlation_that_is_undefined_is_said_in_words():
    same = dict.fromkeys("abc", ENCODERS["noise 1"])
    undefined, single = (pl.correlate_bounds(e, Y, trials=1, tasks=1) for e in (same, ENCODERS))
    assert "has no rank correlation" in undefined.verdict
    assert "the same for every encoder" in undefined.verdict
    assert "nan" not in f"{undefined!r} {undefined.verdict} {single!r} {single.verdict}"
