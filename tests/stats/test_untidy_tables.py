"""Every question stands on the same scaler and copy finder, and so survives the same tables."""

import numpy as np
import pytest
from sklearn.datasets import load_digits, load_wine
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

import pairlens as pl
from bench import scaling
from pairlens._stats.scaling import Scaler

RANDOM = np.random.default_rng(0)
Y = np.arange(400) % 2
GOOD, NOISE = RANDOM.normal(size=(400, 8)) + 1.7 * Y[:, None], RANDOM.normal(size=(400, 400))


def noise_copied(times, blur, changed):
    """The first copy has a share of its labels changed."""
    rows = np.tile(NOISE[:200], (times, 1)) + RANDOM.normal(0, blur, (200 * times, 400))
    y = np.tile(Y[:200], times)
    y[: int(200 * changed)] ^= 1
    return rows, y


@pytest.mark.parametrize("how", [(2, 0, 0.1), (2, 1e-3, 0.4), (3, 1e-6, 0.25)], ids=str)
def test_copies_of_noise_are_no_skill_whatever_their_labels(how):
    X, y = noise_copied(*how)
    ranking, profile, signal = pl.rank({"x": X}, y), pl.profile(X, y), pl.signal(X, y)
    assert ranking.n_labeled_used == profile.n_distinct == signal.n_labeled_used == 200
    # At chance, an accuracy on 200 rows has a standard deviation of 0.05 at most.
    assert max(ranking.scores["x"], profile.accuracy.value, pl.predict(X, y).accuracy) < 0.68
    assert signal.bits < 0.1


TABLES = {
    "wine": load_wine(return_X_y=True),
    "40 loud columns": (np.c_[GOOD, 100 * NOISE[:, :40]], Y),
    "400 columns, a little louder": (np.c_[GOOD, 6 * NOISE], Y),
    "one loud column": (np.c_[1e6 * NOISE[:, 0], GOOD], Y),
    "a loud whole number": (np.c_[1e3 * RANDOM.integers(60, size=400), GOOD], Y),
    "sentinels": (np.where(NOISE[:, :9] > 2.7, -1e9, np.c_[GOOD, 1e3 * NOISE[:, 9]]), Y),
}


@pytest.mark.parametrize(("X", "y"), TABLES.values(), ids=TABLES)
def test_columns_in_different_units_are_standardised_and_that_is_said(X, y):
    half = np.where(np.arange(len(y)) % 4 < 2, y, -1)
    profile, ranking = pl.profile(X, y), pl.rank({"table": X}, y)
    prediction, probe = pl.predict(X, half, unlabeled=-1), pl.Probe(unlabeled=-1).fit(X, half)
    new_rows = [
        np.mean((labels == y)[half < 0]) for labels in (prediction.labels, probe.predict(X))
    ]
    assert min(profile.accuracy.value, ranking.scores["table"], *new_rows) > 0.85
    assert profile.standardized and probe.standardized_ and profile.n_distinct == len(y)
    for result in profile, ranking, prediction, pl.suggest(X, half, unlabeled=-1):
        assert "were standardised" in repr(result)


def test_standardised_columns_are_scikit_learns():
    X, _ = load_wine(return_X_y=True)
    np.testing.assert_allclose(Scaler(X, "euclidean").apply(X) * 13**0.5, scale(X), atol=1e-4)


DIGITS = load_digits(return_X_y=True)
EMBEDDINGS = {
    "pixels": DIGITS,
    "principal components": (PCA().fit_transform(DIGITS[0]), DIGITS[1]),
    "components past the rank": (
        np.c_[PCA(61).fit_transform(DIGITS[0]), 1e-15 * DIGITS[0][:, 20:23]],
        DIGITS[1],
    ),
    "rogue and dead columns": (
        NOISE * np.repeat([40, 1, 1e-6], [1, 396, 3]) + 0.3 * Y[:, None] * (np.arange(400) < 397),
        Y,
    ),
    "sparse units": (np.maximum(NOISE + np.linspace(-2.7, 1, 400) + 0.2 * Y[:, None], 0), Y),
    "a far row": (GOOD * np.where(np.arange(400) == 7, 1e30, 1)[:, None], Y),
}


@pytest.mark.parametrize(("X", "y"), EMBEDDINGS.values(), ids=EMBEDDINGS)
def test_an_embedding_keeps_the_variance_of_its_columns(X, y):
    assert not Scaler(X, "euclidean").is_standardizing
    assert not Scaler(X, "euclidean", y).is_standardizing


def test_the_study_runs_on_a_zoo_folder(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(scaling, "DRAWS", 1)
    np.save(tmp_path / "good.npy", GOOD)
    np.save(tmp_path / "labels.npy", Y)
    scaling.main([tmp_path])
    assert "| wine | 25 | 100 |" in capsys.readouterr().out
