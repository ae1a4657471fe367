import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.stats import multivariate_normal
from sklearn.covariance import LedoitWolf
from sklearn.model_selection import LeaveOneOut, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

import pairlens as pl
from chance import assert_holds, assert_mean
from pairlens import scores

X = np.array([[0, 0], [1, 0], [0, 2], [1, 1], [3, 1], [4, 3], [5, 2], [3, 4]])
TWO, THREE = [0, 0, 0, 0, 1, 1, 1, 1], [0, 0, 0, 0, 0, 1, 1, 2]
ALL = [scores.h_score, scores.regularized_h_score, scores.transrate, scores.log_maximum_evidence]


@pytest.mark.parametrize(
    ("score", "y", "expected"),
    [
        (scores.h_score, TWO, 0.8818421052631578),
        (scores.h_score, THREE, 1.2309473684210523),
        (scores.regularized_h_score, TWO, 0.7262154115),
        (scores.regularized_h_score, THREE, 0.8666398179),
        (scores.transrate, TWO, 0.02104216428378969),
        (scores.transrate, THREE, 1.5880882882896916),
        (scores.log_maximum_evidence, TWO, -0.6418438950357909),
        (scores.log_maximum_evidence, THREE, -0.6660687200307455),
    ],
)
def test_values_are_tllibs_for_integer_features_and_any_labels(score, y, expected):
    for labels in (y, [("c", "a", "b")[code] for code in y], np.array(y) * 7 - 1):
        assert score(X, labels) == pytest.approx(expected, abs=1e-9)


@st.composite
def problems(draw):
    """Tall and wide, with classes of unequal size."""
    n, width, n_classes = (
        draw(st.integers(8, 30)),
        draw(st.integers(1, 40)),
        draw(st.integers(2, 4)),
    )
    random = np.random.default_rng(draw(st.integers(0, 999)))
    y = np.append(np.arange(2 * n_classes) // 2, random.integers(n_classes, size=n - 2 * n_classes))
    rows = random.normal(size=(n, width)) + random.normal(size=(n_classes, width))[y]
    return rows * random.uniform(0.3, 3, width), y


def between(rows, y):
    means = np.array([rows[y == label].mean(axis=0) for label in y])
    return np.atleast_2d(np.cov(means.T, bias=True))


def rate(rows, eps=1e-4):
    return np.linalg.slogdet(np.eye(rows.shape[1]) + rows.T @ rows / len(rows) / eps)[1] / 2


def by_definition(name, everything, y):
    """The first len(y) rows are labelled, and the total covariance comes from all."""
    everything = everything - everything.mean(axis=0)
    labeled, n = everything[: len(y)], len(everything)
    if name == "transrate":
        return rate(everything) - np.mean([rate(labeled[y == label]) for label in set(y)])
    if name == "h_score":
        return np.trace(np.linalg.pinv(everything.T @ everything / n, 1e-11) @ between(labeled, y))
    shrunk = LedoitWolf().fit(everything)
    inverse = (1 - shrunk.shrinkage_) * np.linalg.pinv(shrunk.covariance_)
    return np.trace(inverse @ between(labeled, y)) * n / (n - 1)


@pytest.mark.filterwarnings("ignore:H-score cannot rank")
@pytest.mark.parametrize("name", ["h_score", "regularized_h_score", "transrate"])
@settings(max_examples=20)
@given(problem=problems())
def test_scores_and_their_pool_variants_equal_their_definitions(name, problem):
    rows, y = problem
    alone = pytest.approx(by_definition(name, rows, y), rel=1e-5, abs=1e-7)
    assert getattr(scores, name)(rows, y) == alone
    everything = np.vstack([rows, np.random.default_rng(0).normal(size=(9, rows.shape[1]))])
    labels = [*y, *[None] * 9]
    assert getattr(scores, name)(everything, labels) == alone
    pooled = pl.rank({"x": everything}, labels, f"{name}_pool").scores["x"]
    assert pooled == pytest.approx(by_definition(name, everything, y), rel=1e-5, abs=1e-7)


def bayesian_regression(rows, target):
    n = len(rows)
    alpha = beta = 1.0
    for _ in range(11):
        ratio = alpha / beta
        solver = rows.T @ np.linalg.inv(rows @ rows.T + ratio * np.eye(n))
        weights, gamma = solver @ target, np.trace(rows @ solver)
        alpha, beta = (
            gamma / (weights @ weights),
            (n - gamma) / np.sum((target - rows @ weights) ** 2),
        )
        if abs(alpha / beta - ratio) < 0.01 * ratio:
            break
    marginal = multivariate_normal(cov=rows @ rows.T / alpha + np.eye(n) / beta)
    return marginal.logpdf(target) / n, weights


@pytest.mark.parametrize("width", [5, 60])
def test_logme_is_the_gaussian_marginal_likelihood(width):
    random = np.random.default_rng(0)
    rows = random.normal(size=(30, width)) * 0.8 ** np.arange(width)
    targets = rows[:, :2] + random.normal(size=(30, 2)) / 2
    evidences, weights = zip(*(bayesian_regression(rows, t) for t in targets.T), strict=True)
    found = scores.log_maximum_evidence(rows, targets, regression=True, return_weights=True)
    assert found[0] == pytest.approx(np.mean(evidences), abs=1e-4)
    np.testing.assert_allclose(found[1], weights, atol=1e-8)


@given(problems())
def test_zero_columns_do_not_change_logme(problem):
    rows, y = problem
    padded = scores.log_maximum_evidence(np.pad(rows, [(0, 0), (0, 50)]), y)
    assert padded == pytest.approx(scores.log_maximum_evidence(rows, y), abs=1e-6)


def test_h_score_warns_where_it_is_constant():
    rows = np.random.default_rng(0).normal(size=(8, 20))
    with pytest.warns(UserWarning, match="cannot rank 8 rows of width 20"):
        assert scores.h_score(rows, THREE) == 2
    with pytest.warns(UserWarning, match="cannot rank 'a', 'b' from 8 rows"):
        ranking = pl.rank({"a": rows, "b": rows**2}, THREE, "h_score")
    assert ranking.probability_best == {"a": 0.5, "b": 0.5}


@pytest.mark.parametrize("score", ALL)
def test_degenerate_features_score_finitely_and_below_perfect_ones(score):
    perfect = score(np.eye(2)[TWO] + X / 100, TWO)
    for rows in (np.zeros((8, 3)), np.full((8, 3), 0.1)):
        assert -np.inf < score(rows, TWO) < perfect
    assert np.isfinite(score(np.eye(2)[TWO], TWO))


@pytest.mark.parametrize("score", ALL)
def test_bad_input_names_its_cause(score):
    with pytest.raises(ValueError, match="features has NaN in row 4"):
        score(np.where(np.arange(8)[:, None] == 4, np.nan, X), TWO)
    with pytest.raises(ValueError, match="7 labels for 8 rows"):
        score(X, TWO[1:])
    with pytest.raises(ValueError, match="only one class, 'a'"):
        score(X, ["a"] * 8)


@pytest.mark.parametrize("score", ALL)
def test_rank_reports_the_same_scores_from_the_labeled_rows(score):
    method = score.__name__.replace("log_maximum_evidence", "logme")
    ranking = pl.rank({"x": np.vstack([X, [9, 9]])}, [*THREE, None], method)
    assert ranking.scores["x"] == pytest.approx(score(X, THREE))


def test_knn_is_leave_one_out_accuracy():
    y = np.arange(40) % 2
    rows = np.random.default_rng(0).normal(size=(40, 3)) + y[:, None]
    expected = cross_val_score(KNeighborsClassifier(5), rows, y, cv=LeaveOneOut()).mean()
    assert pl.rank({"x": rows}, y, "knn").scores["x"] == pytest.approx(expected)


def test_the_papers_score_on_the_worked_example():
    ranking = pl.rank({"t": [0, 1, 2, 4, 5, 8, 3, 12]}, [*"++-+--", None, None], "paper")
    evidence = ranking.evidence["t"]
    assert (evidence.radius, evidence.alignment, evidence.congregation) == (4, 5 / 11, 17 / 28)
    assert ranking.scores["t"] == pytest.approx(-16.702495, abs=1e-6)


@settings(max_examples=25)
@given(problems(), st.sampled_from(["euclidean", "cosine"]), st.sampled_from([0, 1e8]))
def test_the_papers_score_equals_its_definition_for_any_classes(problem, metric, offset):
    rows, y = np.round(problem[0]) + 0.1 + offset, np.append(problem[1][:-2], [9, -1])
    i, j = np.triu_indices(len(y), 1)
    points = rows / np.sqrt(np.cumsum(rows**2, axis=1)[:, -1:]) if metric == "cosine" else rows
    squares = np.cumsum((points[i] - points[j]) ** 2, axis=1)[:, -1]
    distances = squares / 2 if metric == "cosine" else np.sqrt(squares)
    radius = min(distances[(y[i] == c) & (y[j] == c)].max() for c in set(y) if (y == c).sum() > 1)
    within = distances <= radius
    p_a, p_c = np.mean((y[i] == y[j])[within & (y[j] >= 0)]), within.mean()
    ranking = pl.rank({"x": rows}, y, "paper", unlabeled=-1, metric=metric)
    assume(not ranking.n_copies)
    assert ranking.evidence["x"].radius == radius
    assert -ranking.scores["x"] == pytest.approx(
        50 * (1 - p_a) * p_c + (1 - p_a * p_c) ** (len(y) - 1)
    )


def test_the_jackknife_interval_of_a_published_score_covers():
    y, found = np.arange(60) % 2, []
    for seed in range(40):
        rows = np.random.default_rng(seed).normal(size=60) + 2 * y
        found.append(pl.rank({"x": rows}, y, "h_score").intervals["x"])
    low, high = np.transpose(found)
    # Half of the variance lies between the classes.
    assert_holds((low < 0.5) & (high > 0.5), 0.95)
    assert_mean(high - low, high=0.45)
