"""Copies, and rows that belong to no class."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import pairlens as pl


def classes(n=240, apart=1.5, width=40):
    rng, y = np.random.default_rng(0), np.arange(n) % 4
    return apart * np.eye(4, width)[y] + rng.standard_normal((n, width)), y, rng


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("noise", [0, 1e-6])
@pytest.mark.parametrize("copied", [np.arange(240), np.r_[[5] * 30, 9]], ids=["all", "two"])
def test_copies_change_no_finding(copied, noise, metric):
    X, y, rng = classes()
    plain = pl.profile(X, y, [0.7, 8], metric=metric)
    copies = X[copied] + noise * rng.standard_normal(X[copied].shape)
    found = pl.profile(np.r_[X, copies], np.r_[y, y[copied]], [0.7, 8], metric=metric)
    assert found.n_distinct == 240 and found.duplicates.n_groups == len(set(copied))
    assert found.to_dict()["accuracy"] == plain.to_dict()["accuracy"]
    assert found.suspicion == approx(plain.suspicion[np.r_[:240, copied]])
    assert found.headline.interval == approx(plain.headline.interval, abs=0.01)
    assert (found.class_table.mixing == plain.class_table.mixing).all()
    for name in ("alignment_interval", "congregation_interval"):
        (low, high), (plain_low, plain_high) = getattr(found, name), getattr(plain, name)
        assert not (low > plain_low).any() and not (high < plain_high).any()


def test_copies_of_a_wrong_label_do_not_vouch_for_it():
    X, y, _ = classes(apart=8)
    y[0] = 1
    found = pl.profile(np.r_[X, X[[0] * 12 + [1]] + 1e-6], np.r_[y, [1] * 12, 2])
    assert sorted(found.suspects.rows) == [0, *range(240, 253)]
    assert found.duplicates.conflicting.tolist() == [False, True]


@pytest.mark.parametrize("labeled", [300, 50, 0])
def test_near_copies_are_listed_however_many_rows_have_labels(labeled):
    X, y, _ = classes(300)
    X[[200, 250]] = X[[3, 101]] + 1e-6
    found = pl.profile(X, np.where(np.arange(300) < labeled, y, None)).duplicates
    assert found.rows.tolist() == [3, 200, 101, 250] and 6e-6 < found.radius < 1


def test_tight_classes_are_no_copies():
    X, y, _ = classes(apart=1e4)
    found = pl.profile(X, y)
    assert (found.duplicates.n_groups, found.accuracy.n_rows) == (0, 240)


def test_labels_that_only_copies_share_are_too_few():
    X, _, _ = classes(60)
    assert (
        "Copies apart" in pl.profile(np.r_[X, X[:9]], [*range(9), *[None] * 51, *range(9)]).verdict
    )


def test_discrete_rows_each_count_and_that_is_said():
    X = np.random.default_rng(0).integers(3, size=(200, 2))
    found = pl.profile(X, X[:, 0] > 0)
    assert found.accuracy.n_rows == 200
    assert any("so each one counts" in note.text for note in found._notes())


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("kind", ["damaged", "off the topic"])
def test_rows_of_no_class_are_listed(kind, metric):
    X, y, rng = classes(600, apart=12)
    strays = rng.standard_normal((20, 40))  # as near as any row to all others
    if kind == "damaged":
        strays = X[:20] + 2 * strays
    assert len(pl.profile(X, y, metric=metric).outliers.rows) <= 3
    found = pl.profile(np.r_[X, strays], np.r_[y, y[:20]], metric=metric).outliers
    assert np.sum(found.rows >= 600) >= 18 and len(found.rows) <= 23


def test_a_loose_class_and_a_wrong_label_are_no_outliers():
    X, y, _ = classes(600, apart=12)
    y = np.r_[1, y[1:], [4] * 50]
    loose = 3 * np.random.default_rng(1).standard_normal((50, 40)) + 20 * np.eye(40)[4]
    rows = pl.profile(np.r_[X, loose], y).outliers.rows
    assert 0 not in rows and np.sum(rows >= 600) <= 3


def test_ids_and_texts_go_by_position_and_load_back():
    X, y, _ = classes(60, apart=9)
    y[4], X[9] = 1, X[5]
    frame = pd.DataFrame({"id": np.arange(60) + 100, "text": "a b"}, index=np.arange(60)[::-1])
    frame.iloc[5, 1] = None
    found = pl.profile(X, y, ids=frame.id, texts=frame.text, encoder="bert")
    table = found.rows_to_check()
    assert (table["id"], table["text"]) == ([104, 105, 109], ["a b", None, "a b"])
    assert (table["label"], table["suggested_label"]) == ([1, 1, 1], [0, None, None])
    assert pl.Profile.from_json(found.to_json()) == found
