"""What the pair questions say, and what they refuse."""

import re
import warnings

import numpy as np
import pytest

import pairlens as pl
from splits import labeled_rows

X, Y = labeled_rows(300, 16)
Y = Y + 1
both = pytest.mark.parametrize("ask", [pl.verification, pl.retrieval])


@both
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": None}, "y is needed"),
        ({"y": [None] * 300}, "y: no row has a label"),
        ({"y": np.zeros(300)}, "y: there is only one class"),
        ({"y": np.arange(300)}, "y: no two rows share a label"),
        ({"groups": Y[1:]}, "groups has 299 labels for 300 rows"),
        ({"groups": Y}, "groups: every same-label pair lies within one group"),
        ({"against": X}, "against has no labelled row"),
        ({"against": (X, Y + 9)}, "y: no row of X and row of against share a label"),
        ({"against": (X, Y), "groups": Y}, "groups must be a tuple"),
        ({"against": (X, Y), "groups": (Y, Y[1:])}, r"groups\[1\] has 299 labels"),
    ],
)
def test_bad_labels_and_groups_are_named(ask, change, message):
    with pytest.raises(ValueError, match=message):
        ask(X, **{"y": Y} | change)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pl.verification(X, Y, far=[0.1, 1.5]), "far must hold rates from 0 to 1"),
        (lambda: pl.verification(X, Y, far=-1e-3), "far must"),
        (lambda: pl.verification(X, Y, far=np.nan), "far must"),
        (lambda: pl.verification(X, Y, far="0.1"), "far must be one real number"),
        (lambda: pl.verification(X, Y, prior=1), "prior must"),
        (lambda: pl.verification(X, Y, resample="pairs"), "resample must"),
        (lambda: pl.retrieval(X, Y, k=(1, 0)), "k must be from 1"),
        (lambda: pl.retrieval(X, Y, k=1.5), "k must be a whole number"),
        (lambda: pl.pairs_within(X, -1), "radius is negative"),
        (lambda: pl.pairs_within(X, np.ones(300)), "one for each row needs against"),
        (lambda: pl.pairs_within(X, np.ones(7), against=X), "radius has 7 values for the 300"),
        (lambda: pl.duplicates(X, radius=np.nan), "radius is NaN"),
        (lambda: pl.duplicates(X, split=Y[1:]), "split has 299"),
        (lambda: pl.duplicates(X, radius=1, similarity=0.9), "radius or similarity"),
        (lambda: pl.duplicates(X, similarity=90), "similarity must lie from -1 to 1"),
        (lambda: pl.duplicates(X, similarity=np.nan), "similarity"),
        (lambda: pl.duplicates(X * 0, similarity=0.9), "row 0 of X is all zero"),
        (lambda: pl.duplicates(X, against=X * 0, similarity=0.9), "row 0 of against is all zero"),
        (lambda: pl.duplicates(X, keep="test"), "no row has a split"),
        (lambda: pl.duplicates(X, split=Y, keep="test"), "keep is 'test', but the splits are"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def test_sides_without_a_common_label_are_warned_of():
    with pytest.warns(UserWarning, match="share no label.* X has 4, say, and against has '4'"):
        pl.count_pairs(X, Y, against=(X, Y.astype(str)))


@pytest.mark.parametrize("radius", [6, 1e9, np.inf])
def test_too_many_pairs_are_refused_with_a_radius_that_fits(radius):
    with pytest.raises(ValueError, match="max_pairs is 1,000; radius") as refusal:
        pl.pairs_within(X, radius, max_pairs=1000)
    fits, count = re.search(r"radius (\S+) would fit, with (\d+)", str(refusal.value)).groups()
    assert 300 < len(pl.pairs_within(X, float(fits), max_pairs=int(count)).i) == int(count) <= 1000


def test_too_many_equal_rows_are_sent_to_duplicates():
    with pytest.raises(ValueError, match=r"even radius 0 holds 4,950, and duplicates\(\)"):
        pl.pairs_within(np.ones((100, 2)), 1, max_pairs=99)


def test_rates_below_one_pair_are_said_to_be_unresolved():
    result = pl.verification(X, Y)
    assert result.unresolved == [1e-5, 1e-6]
    assert "cannot resolve a false accept rate of 1e-5, 1e-6" in result.to_html()
    assert result.tar[1e-6] == pl.verification(X, Y, far=0).tar[0]


def test_the_thresholds_give_the_rates_that_they_stand_beside():
    result = pl.verification(X, Y, prior=0.3)
    radii = [result.threshold[0.01], result.eer_threshold, result.min_dcf_threshold]
    counts = pl.count_pairs(X, Y, radii)
    tar, far = counts.same / result.n_same, counts.different / result.n_different
    assert (tar[0], max(far[1], 1 - tar[1])) == (result.tar[0.01], result.eer)
    assert (0.3 * (1 - tar[2]) + 0.7 * far[2]) / 0.3 == pytest.approx(result.min_dcf)


def test_a_wrong_label_is_the_worst_query_and_classes_add_up():
    y = np.arange(300) % 5
    rows, y[17] = X + 20 * np.eye(16)[y], 0
    result = pl.retrieval(rows, y)
    columns = result.by_class
    assert result.worst_queries[0] == 17
    mean = np.average(columns["mean_average_precision"], weights=columns["queries"])
    assert mean == pytest.approx(result.mean_average_precision)
    assert "lowest in class 0" in result.verdict


def test_equal_encoders_are_seldom_told_apart_and_unequal_ones_are():
    pairs = pl.verification(X, Y)

    def best_is_clear(seed, noises):
        rng, y = np.random.default_rng(seed), np.arange(72) // 6
        encoders = {
            str(e): rng.normal(size=(12, 8))[y] + s * rng.normal(size=(72, 8))
            for e, s in enumerate(noises)
        }
        ranks = sorted(
            (pl.retrieval(X, y) for X in encoders.values()), key=lambda r: -r.mean_average_precision
        )
        result = pl.Evaluation({"0": pairs}, {str(e): r for e, r in enumerate(ranks)})
        return len(result.close_to_best) < len(noises) - 1

    assert sum(best_is_clear(seed, [0.8, 0.8]) for seed in range(400)) <= 20
    assert best_is_clear(0, [0.3, 1.5])


@pytest.mark.parametrize("ask", [pl.verification, pl.retrieval, pl.duplicates])
@pytest.mark.parametrize(("scale", "cure"), [(1e160, "down"), (1e-170, "up")])
def test_a_verdict_on_distances_that_all_tie_says_why(ask, scale, cure):
    X, y = np.random.default_rng(0).normal(size=(200, 4)), np.arange(200) % 3
    with pytest.warns(UserWarning, match=f"X has values too .* scale it {cure}"):
        ask(X * scale, y)
    one_stray_row = np.vstack([X[:1] * scale, X[1:]])
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for rows in one_stray_row, X * scale**0.9, np.zeros_like(X):
            ask(rows, y)
