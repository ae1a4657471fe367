import json

import numpy as np
import pytest
from hypothesis import given, settings
from pytest import approx
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist, pdist

import pairlens as pl
from lipschitz import LINE, LINE_LABELS, best_lipschitz_loss, labeled_sets


def blobs(n=300, n_classes=3, width=6, apart=2.0, seed=0):
    rng = np.random.default_rng(seed)
    y = np.arange(n) % n_classes
    return apart * rng.standard_normal((n_classes, width))[y] + rng.standard_normal((n, width)), y


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("radii", [None, [3, 0, np.inf, 0.5, 3], 1.0])
def test_the_curves_are_those_of_count_pairs(metric, radii):
    X, y = blobs(90)
    y[::7] = -1
    found = pl.profile(X, y, radii, metric=metric, unlabeled=-1)
    counts = pl.count_pairs(X, y, radii, metric=metric, unlabeled=-1)
    for name in ("radii", "total", "same", "different", "alignment", "congregation"):
        np.testing.assert_array_equal(getattr(found, name), getattr(counts, name))
    low, high = found.congregation_interval
    assert ((low >= 0) & (low <= found.congregation) & (found.congregation <= high)).all()


def test_given_radii_change_nothing_but_the_curves():
    X, y = blobs(90)
    plain, given = pl.profile(X, y).to_dict(), pl.profile(X, y, [1, 2]).to_dict()
    for name in (
        "accuracy",
        "outliers",
        "headline",
        "class_table",
        "lower_bounds",
        "shot_curves",
        "suspicion",
        "duplicates",
    ):
        assert plain[name] == given[name]


@pytest.mark.parametrize("n_classes", [2, 10, 100])
def test_the_score_runs_from_zero_to_one_whatever_the_number_of_classes(n_classes):
    X, y = blobs(500, n_classes, width=16, apart=50)
    assert pl.profile(X, y).headline.score == approx(1, abs=0.03)
    shuffled = pl.profile(X, np.random.default_rng(0).permutation(y))
    assert shuffled.headline.score == approx(0, abs=0.08)
    assert not len(shuffled.suspects.rows)


def test_the_score_is_the_alignment_of_the_nearest_pairs_beyond_chance():
    X, y = blobs(400, apart=0.7)
    same = (pdist(y[:, None]) == 0)[np.argsort(pdist(X))]
    alignment, chance = same[: same.sum() // 10].mean(), same.mean()
    headline = pl.profile(X, y).headline
    assert (headline.chance, headline.congregation) == approx((chance, chance / 10))
    assert headline.score == approx((alignment - chance) / (1 - chance), abs=0.01)


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_scale_and_extra_zero_columns_change_no_finding(scale):
    X, y = blobs(150, apart=1)
    plain, scaled = pl.profile(X, y), pl.profile(np.c_[scale * X, np.zeros((150, 9))], y)
    assert scaled.headline.score == approx(plain.headline.score, abs=1e-3)
    assert scaled.lower_bounds.best == approx(plain.lower_bounds.best, abs=1e-3)
    assert scaled.lower_bounds.lipschitz * scale == approx(plain.lower_bounds.lipschitz)
    assert scaled.suspicion == approx(plain.suspicion, abs=1e-3)


def test_unlabeled_rows_change_no_finding_about_labels():
    X, y = blobs(300, apart=1)
    some = np.arange(300) % 5 != 0
    part, alone = pl.profile(X, np.where(some, y, None)), pl.profile(X[some], y[some])
    assert (part.n, part.n_labeled) == (300, 240)
    assert part.headline.score == approx(alone.headline.score, abs=0.02)
    assert np.isnan(part.suspicion[~some]).all()
    assert part.suspicion[some] == approx(alone.suspicion)
    np.testing.assert_array_equal(part.class_table.mixing, alone.class_table.mixing)


def test_classes_name_the_ones_that_they_mix_with():
    rng = np.random.default_rng(0)
    y = np.repeat(["cat", "dog", "ship", "yak"], [80, 80, 80, 3])
    centers = np.repeat([0, 0.5, 50, 100], [80, 80, 80, 3])
    table = pl.profile(centers[:, None] + rng.standard_normal((243, 2)), y).class_table
    assert table.labels.tolist() == ["cat", "dog", "ship", "yak"]
    assert table.mixes_with.tolist() == [[1, -1, -1], [0, -1, -1], [-1] * 3, [-1] * 3]
    assert (table.alignment[:2] < 0.7).all() and table.alignment[2] == 1
    assert table.mixing[:2, 0] == approx(0.45, abs=0.1)
    assert table.chance == approx(np.array([79, 79, 79, 2]) / 242)


def test_the_curves_of_the_bounds_are_those_of_the_bounds_module():
    X, y = blobs(120, apart=0.8)
    found, counts = pl.profile(X, y, confidence=0.9), pl.count_pairs(X, y, per_point=True)
    floor = found.lower_bounds
    for k in range(0, len(floor.lipschitz), 8):
        for method in ("published", "knapsack"):
            expected = pl.bounds.loss_lower_bound(counts, floor.lipschitz[k], method)
            assert getattr(floor, method)[k] == approx(expected.value)
        heaviest = pl.bounds.matching_lower_bound(X, y, floor.lipschitz[k]).value
        assert heaviest / 2 <= floor.matching[k] <= heaviest + 1e-6
    assert (np.diff(floor.best) <= 0).all() and floor.best[0] > 0.4 and floor.best[-1] < 0.01
    assert (floor.population <= floor.best).all()
    for curve in found.shot_curves:
        assert curve.lipschitz * curve.radius == approx(curve.epsilon) and curve.epsilon < 1
        for k, shots in enumerate(curve.shots):
            at = (counts, shots, curve.radius)
            plain = pl.bounds.excess_loss_probability(*at, per_class=True)
            raised = pl.bounds.excess_loss_probability(*at, per_class=True, confidence=0.9)
            assert (curve.probability[k], curve.upper[k]) == approx((plain.value, raised.value))


@settings(max_examples=10)
@given(labeled_sets(most_rows=5))
def test_the_lower_bounds_never_exceed_the_best_lipschitz_classifier(data):
    floor = pl.profile(*data).lower_bounds
    for k in (4, 20):
        assert floor.best[k] <= best_lipschitz_loss(*data, floor.lipschitz[k]) + 1e-7


@pytest.mark.parametrize("labeled", ["all", "some", "none"])
@settings(max_examples=15)
@given(labeled_sets(most_rows=40))
def test_duplicates_are_the_groups_within_their_radius(labeled, data):
    X, y = data
    y = np.where(np.arange(len(y)) % {"all": 99, "some": 3, "none": 1}[labeled] == 0, -1, y)
    y[0] = 0 if labeled == "all" else -1
    found = pl.profile(X, y, unlabeled=-1).duplicates
    joined = connected_components(cdist(X, X) <= found.radius)[1]
    groups = sorted({tuple(np.flatnonzero(joined == group)) for group in joined})
    groups = [list(group) for group in groups if len(group) > 1]
    assert [found.group(g).tolist() for g in range(found.n_groups)] == groups
    assert found.conflicting.tolist() == [len(set(y[group]) - {-1}) > 1 for group in groups]


def test_cosine_duplicates_are_rows_that_point_one_way():
    found = pl.profile([[1, 2], [0, 1], [2, 4], [-1, -2]], list("aabb"), metric="cosine")
    assert found.duplicates.rows.tolist() == [0, 2]
    assert found.duplicates.conflicting.tolist() == [True]


AWKWARD = {
    "no labels": (LINE, None, "no labels"),
    "only missing labels": (LINE, [None] * 6, "no labels"),
    "one labelled row": (LINE, [None] * 5 + ["a"], "the same label"),
    "one class": (LINE, [7] * 6, "the same label"),
    "all distinct": (LINE, range(6), "No two rows share a label"),
    "two rows": ([0, 1], "ab", "No two rows share a label"),
    "three rows": ([0, 1, 5], "aab", "too few"),
    "six rows": (LINE, LINE_LABELS, "too few"),
    "all copies": (np.ones((200, 3)), np.arange(200) % 4, "No sign"),
    "classes of copies": (np.eye(4)[np.arange(200) % 4], np.arange(200) % 4, "cleanly"),
    "one pair among singles": (np.arange(50), np.maximum(np.arange(50), 1), "too few"),
    "a far outlier": (np.r_[blobs(apart=5)[0], [[1e30] * 6]], np.arange(301) % 3, "cleanly"),
    "half precision": ((blobs(apart=5)[0] * 2000).astype(np.float16), blobs()[1], "cleanly"),
    "the largest floats": (np.float32([3e38, -3e38] * 100), [0, 1] * 100, "cleanly"),
    "distances that underflow": (1e-200 * blobs()[0], blobs()[1], "no sign that near rows"),
    "mixed label types": (blobs(apart=5)[0], [(1, 2), "a", 3] * 100, "cleanly"),
}


@pytest.mark.parametrize(("X", "y", "words"), AWKWARD.values(), ids=AWKWARD)
def test_awkward_input_gets_a_fitting_verdict_and_loads_back(X, y, words):
    found = pl.profile(X, None if y is None else list(y))
    assert words in found.verdict and "nan" not in found.verdict
    assert json.loads(found.to_json())["total"][-1] == len(X) * (len(X) - 1) // 2
    assert pl.Profile.from_json(found.to_json()) == found


def test_a_continuous_target_is_named_as_such():
    X, _ = blobs(200)
    found = pl.profile(X, X[:, 0].round(2))
    assert "continuous target" in found.verdict and "qcut" in found.verdict
    assert found.accuracy is None and found.suspects is None


def test_paths_and_batches_give_the_profile_of_their_rows(tmp_path):
    X, y = blobs(90)
    for name, part in {"all": X, "a": X[:40], "b": X[40:]}.items():
        np.save(tmp_path / name, part)
    whole = pl.profile(X, y)
    assert pl.profile(tmp_path / "all.npy", y) == whole
    assert pl.profile([str(tmp_path / "a.npy"), tmp_path / "b.npy"], y) == whole
    assert pl.profile([X[:7], X[7:]], [y[:7], y[7:]]) == whole


def test_the_rows_are_never_changed():
    X, y = blobs(60)
    X = X.astype(np.float32)
    X.flags.writeable = False
    assert pl.profile(X, y) == pl.profile(X.copy(), y, threads=1)


def test_progress_only_rises_and_ends_at_the_total():
    calls = []
    pl.profile(*blobs(60), progress=lambda done, total: calls.append((done, total)))
    done, totals = np.transpose(calls)
    assert (np.diff(done) >= 0).all() and set(totals) == {done[-1]} and done[-2] < done[-1]


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        ([[1, 2]], {}, "at least 2 rows"),
        ([0, 1, np.nan], {"y": [None, 0, 1]}, "NaN in row 2"),
        ([1, 2, 0], {"y": [None, 0, 1], "metric": "cosine"}, "row 2 of X is all zero"),
        ([0, 1], {"radii": [1, -1]}, r"radii\[1\] is negative"),
        ([0, 1], {"confidence": 95}, "confidence must"),
        ([0, 1e200], {}, "scale it down"),
        ([0, 1], {"ids": ["a"]}, "ids has 1 values for 2 rows"),
        ([0, 1], {"seed": -1}, "seed must"),
    ],
)
def test_bad_input_is_named(X, options, message):
    with pytest.raises(ValueError, match=message):
        pl.profile(X, **options)
