"""Rows from `suggest` are no random sample. What is said of them must hold all the same."""

import numpy as np
import pytest

import pairlens as pl
from chance import assert_holds, assert_mean
from pairlens._stats import picking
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


def test_predict_seldom_states_an_accuracy_and_calls_no_row_safe(trials):
    found = [pl.predict(encoders, y, unlabeled=-1, threads=1) for encoders, _, y in trials]
    assert_holds([each.accuracy is None and each.interval is None for each in found], 0.95)
    assert not any(each.n_safe for each in found)


def test_profile_states_no_accuracy_or_one_that_holds_for_the_pool(trials):
    is_honest = []
    for encoders, truth, y in trials:
        X = [*encoders.values()][-1]
        found = pl.profile(X, y, unlabeled=-1, threads=1)
        assert (found.accuracy is None) == found.seems_picked == ("picked" in found.verdict)
        low, high = found.accuracy.interval if found.accuracy else (0, 1)
        is_honest.append(low <= true_accuracy(X, truth, y) <= high)
    assert_holds(is_honest, 0.95)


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
    monkeypatch.setattr(picking, "chance_of_picking", lambda *_: 0)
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
