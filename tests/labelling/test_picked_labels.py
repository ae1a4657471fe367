"""Rows from `suggest` are no random sample. What is said of them must hold all the same."""

import numpy as np
import pytest

import pairlens as pl
from chance import assert_holds, assert_mean
from pairlens._rank import picked
from pairlens._stats.picking import SEEMS_PICKED, chance_of_picking
from zoos import rank, true_accuracy, zoo

TRIALS = 36


@pytest.fixture(scope="module")
def trials():
    """From hard to easy, with 2 to 4 classes, each after three batches of 16."""
    found = []
    for seed in range(TRIALS):
        classes, distance = 2 + seed % 3, (1, 2, 3, 4)[seed % 4]
        encoders, truth, _ = zoo((360 // classes,) * classes, 0, seed, (distance / 2, distance))
        y = np.full(len(truth), -1)
        for _ in range(3):
            rows = pl.suggest(encoders, y, 16, unlabeled=-1, threads=1).rows
            y[rows] = truth[rows]
        found.append((encoders, truth, y))
    return found


def says_picked(result):
    return any("seem picked" in note for note in result.notes)


def test_predict_is_as_sure_as_it_says(trials):
    errors, widths, held, told, safe = [], [], [], [], []
    for encoders, truth, y in trials:
        found = pl.predict(encoders, y, unlabeled=-1, threads=1)
        right, (low, high) = found.labels == truth, found.interval
        errors.append(found.accuracy - right[y < 0].mean())
        widths.append(high - low)
        held.append(low <= right[y < 0].mean() <= high)
        told.append(says_picked(found))
        safe.append([right[found.safe].sum(), found.n_safe])
    assert_holds(held, 0.95)
    assert_mean(errors, -0.03, 0.03)
    assert_mean(widths, high=0.35)
    assert np.sum(safe, axis=0)[1] > 300
    assert_mean(np.dot(safe, [1, -0.95]), low=0)
    assert_holds(told, 0.8)


@pytest.fixture(scope="module")
def rankings(trials):
    return [rank(encoders, y) for encoders, _, y in trials]


@pytest.mark.parametrize("place", [0, -1])
def test_ranks_intervals_hold_for_the_first_encoder_and_the_last(trials, rankings, place):
    errors, held = [], []
    for (encoders, truth, y), ranking in zip(trials, rankings, strict=True):
        name = list(ranking.scores)[place]
        accuracy, (low, high) = true_accuracy(encoders[name], truth, y), ranking.intervals[name]
        errors.append(ranking.scores[name] - accuracy)
        held.append(low <= accuracy <= high)
    assert_holds(held, 0.95)
    assert_mean(errors, -0.04, 0.04)


def test_ranks_correction_moves_neither_the_order_nor_the_chances(trials, rankings, monkeypatch):
    encoders, _, y = trials[list(map(says_picked, rankings)).index(True)]
    corrected = rank(encoders, y)
    monkeypatch.setattr(picked, "SEEMS_PICKED", 1)
    plain = rank(encoders, y)
    assert (says_picked(corrected), says_picked(plain)) == (True, False)
    assert list(corrected.probability_best.items()) == list(plain.probability_best.items())
    assert all(corrected.scores[name] > score for name, score in plain.scores.items())


def test_labels_drawn_within_each_class_are_seldom_called_picked_however_lopsided_the_pool():
    quiet = []
    for seed in range(200):
        sizes, shots = ((300, 40), (100, 100, 30), (50,) * 6)[seed % 3], (3, 5, 10, 20)[seed % 4]
        encoders, _, y = zoo(sizes, shots, seed, (1 + seed % 5,))
        (X,) = encoders.values()
        X = (X / np.sqrt(X.var(axis=0).sum())).astype(np.float32)
        quiet.append(chance_of_picking(X[y >= 0], y[y >= 0], X[y < 0]) <= SEEMS_PICKED)
    assert_holds(quiet, 0.99)
