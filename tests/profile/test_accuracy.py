"""The accuracy and its curve, against classifiers that are trained plainly."""

import numpy as np
import pytest
from pytest import approx
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict

import pairlens as pl
from bench.learning_curve import discriminant
from chance import assert_holds, assert_mean
from pairlens._profile.accuracy import measure_accuracy, ridge_of
from pairlens._stats.discriminant import Discriminant


def draw(rng, means, per_class):
    y = np.arange(per_class * len(means)) % len(means)
    return means[y] + rng.standard_normal((len(y), means.shape[1])), y


@pytest.mark.parametrize(
    ("n_classes", "width", "apart"), [(2, 40, 0), (2, 40, 1.3), (5, 8, 2), (10, 60, 3)]
)
def test_the_intervals_of_now_and_of_four_times_the_labels_hold(n_classes, width, apart):
    rng, means = np.random.default_rng(0), apart * np.eye(n_classes, width)
    unseen, truth = draw(rng, means, 3000 // n_classes)
    held, errors, n = [], [], 10 * n_classes
    for _ in range(100):
        X, y = draw(rng, means, 40)
        fitted = Discriminant(X[:n].astype(np.float32), y[:n], 1)
        predicted = fitted.leave_one_out(ridge_of(fitted.scatter, n))(np.arange(n)).argmin(axis=1)
        curve = measure_accuracy(fitted, predicted, 1, 0.95, rng).curve
        at = curve.labels_per_class.searchsorted([10, 40])
        real = [np.mean(discriminant(X[:m], y[:m], unseen) == truth) for m in (n, 4 * n)]
        held.append((curve.low[at] <= real) & (real <= curve.high[at]))
        errors.append(curve.accuracy[at] - real)
    assert_holds(held, 0.95)
    assert_mean(np.array(errors)[:, 0], -0.02, 0.02)
    assert curve.high[at[0]] - curve.low[at[0]] < 2.9 / n**0.5


def test_it_is_near_a_cross_validated_logistic_regression_on_uneven_classes():
    X, y = load_digits(return_X_y=True)
    X, y = X[:900, 16:40] / 16, np.minimum(y[:900], 3)
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    is_right = cross_val_predict(LogisticRegression(max_iter=500), X, y, cv=folds) == y
    found = pl.profile(X, y).accuracy
    assert found.value == approx(is_right.mean(), abs=0.03)
    assert found.baseline == approx(np.mean(y == 3))
    assert found.value == approx(found.per_class @ np.bincount(y) / 900)
    assert found.balanced == approx(found.per_class.mean())


def test_a_rare_class_that_is_never_found_shows_in_the_verdict():
    rng = np.random.default_rng(0)
    found = pl.profile(rng.standard_normal((400, 10)), np.arange(400) < 40)
    assert found.accuracy.value == approx(0.9, abs=0.01)
    assert found.accuracy.balanced_interval[0] < 0.5 < found.accuracy.balanced_interval[1]
    assert found.verdict.startswith("No sign") and "weighted alike it gets 50%" in found.verdict


def test_directions_of_noise_lower_the_alignment_score_and_not_the_accuracy():
    X, y = draw(np.random.default_rng(0), 6 * np.eye(3, 12), 200)
    found = pl.profile(X * np.r_[1, 1, 1, [8] * 9], y)
    assert found.headline.score < 0.4 and found.accuracy.value > 0.98
    assert found.verdict.startswith("A linear classifier gets")


@pytest.mark.parametrize("width", [10, 300])
def test_the_measured_curve_is_what_fewer_labels_give(width):
    rng, means = np.random.default_rng(0), 3 * np.eye(6, width)
    curve = pl.profile(*draw(rng, means, 64)).accuracy.curve
    assert curve.labels_per_class.tolist() == [1, 4, 16, 32, 64, 128, 256, 1024]
    assert curve.is_forecast.tolist() == [False] * 5 + [True] * 3
    unseen, truth = draw(rng, means, 200)
    for k in (1, 2, 3):
        fits = [draw(rng, means, int(curve.labels_per_class[k])) for _ in range(10)]
        real = np.mean([discriminant(*fit, unseen) == truth for fit in fits])
        assert curve.low[k] <= real <= curve.high[k]


def test_a_thousand_classes_of_two_rows_are_judged_and_not_forecast():
    rng = np.random.default_rng(0)
    X, y = draw(rng, 3 * rng.standard_normal((1000, 32)), 2)
    found = pl.profile(np.r_[X, X[:1] + 9], np.r_[y, 1000]).accuracy
    assert found.value > 0.99 and found.n_rows == 2000 and np.isnan(found.per_class[-1])
    assert not found.curve.is_forecast.any()
