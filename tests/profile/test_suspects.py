import numpy as np
import pytest
from pytest import approx
from sklearn.datasets import load_digits, make_circles

import pairlens as pl


def flipped(y, share, seed=0):
    rng, n_classes = np.random.default_rng(seed), y.max() + 1
    rows = rng.choice(len(y), round(share * len(y)), replace=False)
    noisy = y.copy()
    noisy[rows] = (y[rows] + rng.integers(1, n_classes, len(rows))) % n_classes
    return noisy, rows


def share_found(suspicion, rows):
    return np.isin(rows, np.argsort(-suspicion)[: len(rows)]).mean()


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_flipped_digits_come_first_with_their_true_labels(metric):
    X, y = (part[:800] for part in load_digits(return_X_y=True))
    noisy, rows = flipped(y, 0.05)
    found = pl.profile(X, noisy, metric=metric)
    suspects = found.suspects
    assert share_found(found.suspicion, rows) >= 0.9
    assert len(suspects.rows) == approx(40, abs=8)
    assert (suspects.given == noisy[suspects.rows]).all()
    assert np.mean(suspects.suggested == y[suspects.rows]) >= 0.9
    assert (np.diff(suspects.scores) <= 0).all()


def test_the_vote_takes_over_where_classes_are_not_blobs():
    X, y = make_circles(400, noise=0.05, factor=0.5, random_state=0)
    noisy, rows = flipped(y, 0.1)
    assert share_found(pl.profile(X, noisy).suspicion, rows) >= 0.95


def test_the_discriminant_takes_over_where_noise_drowns_distances():
    rng, y = np.random.default_rng(0), np.arange(400) % 2
    X = np.c_[y + 0.1 * rng.standard_normal(400), rng.standard_normal((400, 30))]
    noisy, rows = flipped(y, 0.05)
    assert share_found(pl.profile(X, noisy).suspicion, rows) >= 0.9


def test_very_wide_rows_are_projected_and_still_judged():
    rng, y = np.random.default_rng(0), np.arange(90) % 3
    X = rng.standard_normal((3, 1500))[y] + rng.standard_normal((90, 1500))
    noisy, rows = flipped(y, 0.05)
    assert sorted(pl.profile(X, noisy).suspects.rows) == sorted(rows)


def test_clean_labels_raise_no_suspects_and_lone_labels_are_not_judged():
    rng, y = np.random.default_rng(0), np.r_[0, 1 + np.arange(200) % 4]
    found = pl.profile(10 * np.eye(5)[y] + rng.standard_normal((201, 5)), y)
    assert not len(found.suspects.rows)
    assert np.isnan(found.suspicion[0]) and found.suspicion[1:].max() < 0.01


def test_suspicion_is_about_the_chance_of_a_wrong_label():
    rng, y = np.random.default_rng(0), np.arange(1200) % 4
    noisy, _ = flipped(y, 0.1)
    suspicion = pl.profile(4 * np.eye(4)[y] + rng.standard_normal((1200, 4)), noisy).suspicion
    for chosen in (suspicion < 0.5, suspicion > 0.5):
        assert suspicion[chosen].mean() == approx((noisy != y)[chosen].mean(), abs=0.06)


def similar_pairs(n=1200, apart=4.0):
    """Six classes: 0 is near 1, 2 near 3, and 4 near 5."""
    rng, y = np.random.default_rng(0), np.arange(n) % 6
    X = 8 * np.eye(24)[y // 2] + apart / 2**0.5 * np.eye(24)[3 + y]
    return X + rng.standard_normal(X.shape), y, rng.random(n) < 0.25


@pytest.mark.parametrize("affected", [(0, 1), (0, 1, 2, 3, 4, 5), (2,)], ids=str)
def test_labels_swapped_between_similar_classes_are_found(affected):
    X, y, is_hit = similar_pairs()
    wrong = is_hit & np.isin(y, affected)
    found = pl.profile(X, y ^ wrong)
    rows, right = found.suspects.rows, wrong[found.suspects.rows]
    assert right.mean() >= 0.85 and right.sum() >= 0.85 * wrong.sum()
    assert (found.suspects.suggested == y[rows])[right].all()
    assert found.suspects.scores.mean() == approx(right.mean(), abs=0.07)
    assert set(found.swaps.classes[:, 0] // 2) == {code // 2 for code in affected}
    for pair, shares in zip(found.swaps.classes, found.swaps.shares, strict=True):
        assert shares == approx([wrong[y ^ wrong == code].mean() for code in pair], abs=0.07)


@pytest.mark.parametrize("apart", [0.5, 1.5, 3])
def test_classes_that_only_overlap_are_not_called_swapped(apart):
    X, y, _ = similar_pairs(apart=apart)
    found = pl.profile(X, y)
    assert not len(found.swaps.classes) and len(found.suspects.rows) <= 5


def test_an_empty_list_is_not_called_an_all_clear():
    X, y, _ = similar_pairs(300, apart=1)
    assert "no all-clear" in pl.profile(X, y).to_html()
