from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from pytest import approx
from scipy.optimize import linprog
from scipy.spatial.distance import cdist, pdist

from lipschitz import (
    LINE,
    LINE_LABELS,
    best_lipschitz_loss,
    grids,
    labeled_sets,
    lipschitz_constants,
    ramp,
)
from pairlens import count_pairs
from pairlens.bounds import _matching, loss_lower_bound, matching_lower_bound
from pairlens.bounds._lower import population_floor

METHODS = ("published", "histogram", "class_sizes", "knapsack")


def line_counts(radii=(1, 2, 3, 4), **options):
    return count_pairs(LINE, LINE_LABELS, radii, **{"per_point": True, **options})


def every_bound(X, y, lipschitz, radii):
    counts = count_pairs(X, y, radii, per_point=True)
    found = [loss_lower_bound(counts, lipschitz, method).value for method in METHODS]
    return [*found, matching_lower_bound(X, y, lipschitz).value]


def test_the_line_has_the_counts_worked_by_hand():
    counts = line_counts()
    same = [[1, 1, 0, 0, 0, 0], [1, 1, 0, 0, 0, 0], [1, 2, 1, 1, 2, 1], [2, 2, 1, 2, 2, 1]]
    different = [[0, 1, 1, 1, 1, 0], [1, 1, 3, 2, 1, 0], [1, 1, 3, 2, 1, 0], [1, 2, 3, 3, 2, 1]]
    assert counts.point_same.T.tolist() == same
    assert counts.point_different.T.tolist() == different
    assert (counts.same.tolist(), counts.different.tolist()) == ([1, 1, 4, 5], [2, 4, 4, 6])
    assert (counts.congregation[1], counts.alignment[1]) == approx((1 / 3, 1 / 5))


def test_the_jackknife_variance_on_the_line_is_as_worked_by_hand():
    """The share of different-label pairs is the congregation of those pairs alone."""
    counts = line_counts()
    enemies_only = replace(counts, total=counts.different, point_total=counts.point_different)
    assert enemies_only.congregation_se[1] ** 2 == approx(2 / 45)


def test_the_line_has_the_bounds_worked_by_hand():
    found = every_bound(LINE, LINE_LABELS, 1 / 3, [1, 2, 3, 4])
    assert found == approx([2 / 15, 8 / 45, 8 / 27, 1 / 3, 7 / 18])
    assert best_lipschitz_loss(LINE, LINE_LABELS, 1 / 3) == approx(4 / 9)


def test_three_classes_take_the_constant_of_a_difference_of_scores():
    counts = count_pairs([0, 1, 2], list("abc"), [1, 2], per_point=True)
    for method in ("published", "knapsack"):
        assert float(loss_lower_bound(counts, 2 * 0.5, method)) == approx(1 / 3)


def test_the_bound_is_on_the_ramp_loss_and_not_on_the_error_rate():
    x, y = np.array([-0.25, 0.25]), np.array([-1, 1])
    assert (np.sign(x) == y).all() and ramp(y * x).mean() == 0.75
    assert float(loss_lower_bound(count_pairs(x, y, [0.5]), 1, "published")) == 0.5


def test_the_published_bound_can_be_met_with_equality():
    X, y = np.zeros((2, 1)), [0, 1]
    assert every_bound(X, y, 1, [0])[0] == approx(best_lipschitz_loss(X, y, 1))


def test_one_enemy_cannot_be_charged_to_nine_rows():
    """Half the mean forced loss to the nearest enemy would claim 1/2 here."""
    X, y = np.zeros((10, 1)), [1] * 9 + [-1]
    assert best_lipschitz_loss(X, y, 1) == approx(1 / 10)
    assert max(every_bound(X, y, 1, [0, 1])) == approx(1 / 10)


@settings(max_examples=30)
@given(labeled_sets(most_rows=6), lipschitz_constants)
def test_no_bound_exceeds_the_best_lipschitz_classifier(data, lipschitz):
    X, y = data
    sharpest = np.unique(pdist(X)) * (1 + 1e-12)
    assert (
        max(every_bound(X, y, lipschitz, sharpest)) <= best_lipschitz_loss(X, y, lipschitz) + 1e-7
    )


@given(labeled_sets(most_rows=30), lipschitz_constants, grids)
def test_no_bound_exceeds_a_sampled_linear_classifier(data, lipschitz, radii):
    X, y = data
    rng = np.random.default_rng(0)
    weights = rng.standard_normal((500, y.max() + 1, X.shape[1]))
    steepest = np.linalg.norm(weights[:, :, None] - weights[:, None], axis=-1).max(axis=(1, 2))
    scores = (weights * (lipschitz / steepest)[:, None, None]) @ (X - X.mean(axis=0)).T
    scores += rng.standard_normal((500, y.max() + 1, 1))
    is_own = np.arange(y.max() + 1)[:, None] == y
    margins = (scores * is_own).sum(axis=1) - np.where(is_own, -np.inf, scores).max(axis=1)
    assert max(every_bound(X, y, lipschitz, radii)) <= ramp(margins).mean(axis=1).min() + 1e-12


@given(labeled_sets(most_rows=30), lipschitz_constants, grids)
def test_each_method_is_at_least_as_strong_as_the_one_before(data, lipschitz, radii):
    for weaker, stronger in pairwise(every_bound(*data, lipschitz, radii)):
        assert weaker <= stronger + 1e-6 * stronger


@given(labeled_sets(), lipschitz_constants, grids)
def test_a_coarse_grid_only_weakens_a_bound(data, lipschitz, radii):
    X, y = data
    fine = every_bound(X, y, lipschitz, np.r_[radii, pdist(X)])
    assert (np.array(every_bound(X, y, lipschitz, radii)) <= np.array(fine) + 1e-12).all()


def test_a_radius_off_the_grid_is_rounded_and_not_interpolated():
    counts = line_counts([4, 1, 2, 2])
    assert loss_lower_bound(counts, 1 / 3.999, "published").value == approx(4 / 30)
    assert loss_lower_bound(counts, 1 / 4, "published").value == approx(6 / 30)
    beyond = loss_lower_bound(counts, 1.001, "published")
    assert (beyond.value, beyond.vacuous, beyond.guarantee) == (0, True, True)


@given(labeled_sets(), lipschitz_constants)
def test_the_matching_is_the_heaviest_and_the_greedy_one_weighs_at_least_half(data, lipschitz):
    X, y = data
    edges = [(i, j) for i, j in combinations(range(len(X)), 2) if y[i] != y[j]]
    weights = np.clip(2 - lipschitz * cdist(X, X)[tuple(np.transpose(edges))], 0, 1)
    uses = [[row in edge for edge in edges] for row in range(len(X))]
    heaviest = -linprog(-weights, uses, np.ones(len(X))).fun / len(X)
    assert matching_lower_bound(X, y, lipschitz).value == approx(heaviest, abs=1e-6)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_matching, "_MOST_ROWS_TO_SOLVE", 0)
        assert heaviest / 2 - 1e-9 <= matching_lower_bound(X, y, lipschitz).value <= heaviest + 1e-9


def test_unlabeled_rows_change_no_bound():
    X, y = np.r_[LINE, [[3], [12]]], [*LINE_LABELS, None, None]
    assert every_bound(X, y, 1 / 3, [1, 2, 3, 4]) == every_bound(LINE, y[:6], 1 / 3, [1, 2, 3, 4])


@pytest.mark.parametrize("lipschitz", [0.7, 1.3, 3.0])
def test_cosine_counts_bound_the_unit_rows_at_the_chord(lipschitz):
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((40, 3)), rng.integers(0, 3, 40)
    chords = np.r_[np.linspace(0.1, 2, 9), 1 / lipschitz]
    counts = count_pairs(X, y, chords**2 / 2, metric="cosine", per_point=True)
    found = [loss_lower_bound(counts, lipschitz, method).value for method in METHODS]
    found.append(matching_lower_bound(X, y, lipschitz, metric="cosine").value)
    unit = X / np.linalg.norm(X, axis=1, keepdims=True)
    assert found == approx(every_bound(unit, y, lipschitz, chords))


def test_auto_is_the_strongest_that_the_counts_allow():
    assert loss_lower_bound(line_counts(), 1 / 3).method == "knapsack"
    assert loss_lower_bound(line_counts(per_point=False), 1 / 3).method == "class_sizes"


def test_the_population_bound_inverts_the_divergence():
    floor = population_floor(np.array([0.2, 0]), 1000, 0.95)
    assert floor == approx([0.170269, 0], abs=1e-6)
    assert floor[0] > 0.2 - np.sqrt(np.log(20) / 2000) == approx(0.161298, abs=1e-6)  # Hoeffding
    X, y = np.r_[np.zeros(400), np.arange(1, 601) * 10], np.arange(1000) % 2
    bound = loss_lower_bound(count_pairs(X, y, [0], per_point=True), 1, confidence=0.95)
    assert (bound.value, bound.confidence) == (approx(0.170269, abs=1e-6), 0.95)


def test_the_population_bound_holds_at_its_confidence():
    """All rows coincide and 30% have the rarer label, so the best population loss is 0.3."""
    rng = np.random.default_rng(0)
    samples = [count_pairs(np.zeros(60), rng.random(60) < 0.3, [0]) for _ in range(200)]
    assert np.mean([loss_lower_bound(c, 1).value > 0.3 for c in samples]) > 0.3
    assert np.mean([loss_lower_bound(c, 1, confidence=0.9).value > 0.3 for c in samples]) <= 0.1


def test_a_bound_prints_what_may_be_claimed():
    bound = loss_lower_bound(line_counts(), 10, confidence=0.9)
    assert str(bound) == "0 (knapsack, guarantee, 90% confidence, vacuous)"
    assert f"{loss_lower_bound(line_counts(), 1 / 3):.2f}" == "0.33"


@pytest.mark.parametrize(
    ("counts", "arguments", "message"),
    [
        (count_pairs(LINE, [0] * 6, [1]), (1,), "only one class.*at least two"),
        (count_pairs(LINE, None, [1]), (1,), "no row has a label"),
        (line_counts(against=(LINE, LINE_LABELS)), (1,), "without against="),
        (line_counts(per_point=False), (1, "knapsack"), "per_point=True"),
        (line_counts(), (1, "matching"), "matching_lower_bound"),
        (line_counts(), (1, "best"), "method must be one of"),
        *[(line_counts(), (L,), "lipschitz must be") for L in (0, -1, np.nan, np.inf, "1", [1])],
        (LINE, (1,), "result of count_pairs"),
    ],
)
def test_bad_input_says_what_to_pass(counts, arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        loss_lower_bound(counts, *arguments)


def test_a_confidence_in_percent_is_refused():
    with pytest.raises(ValueError, match=r"such as 0\.95"):
        matching_lower_bound(LINE, LINE_LABELS, 1, confidence=95)
