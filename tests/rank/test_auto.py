import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

import pairlens as pl
from chance import assert_holds, assert_mean
from pairlens._rank import encoder_fit
from pairlens._stats.probe import Probes
from pairlens._stats.scaling import Scaler
from zoos import rank, true_accuracy, zoo


@settings(max_examples=15)
@given(st.integers(2, 5), st.integers(2, 12), st.integers(5, 60), st.integers(0, 99))
def test_the_probe_is_scikit_learns_logistic_regression(n_classes, shots, width, seed):
    random = np.random.default_rng(seed)
    codes = np.arange(n_classes * shots, dtype=np.int32) % n_classes
    rows = random.normal(size=(100, width)) * random.uniform(0.7, 1.5, width)
    rows[: len(codes)] += np.eye(n_classes, width)[codes]
    points = Scaler(rows + 7, "euclidean").apply(rows + 7)
    expected = (rows - rows.mean(axis=0)) / np.sqrt(rows.var(axis=0).sum())
    np.testing.assert_allclose(points, expected, atol=1e-5)
    trained = np.array([codes >= 0, np.arange(len(codes)) > 0])
    for logits, mask in zip(Probes(points, codes).logits(trained), trained, strict=True):
        model = LogisticRegression(C=10, tol=1e-7, max_iter=1000)
        model.fit(expected[: len(codes)][mask], codes[mask])
        chances = np.exp(logits) / np.exp(logits).sum(axis=0)
        np.testing.assert_allclose(chances.T, model.predict_proba(expected), atol=0.01)


@pytest.mark.parametrize(
    "task",
    [
        {},
        {"shots": 2},
        {"shots": 1, "distances": (1, 5)},
        {"sizes": (270, 30)},
        {"sizes": (200, 40, 12, 3), "shots": 8},
        {"sizes": (20,) * 40, "width": 48, "shots": 3},
        {"shots": 100},
        {"sizes": (6, 6), "shots": 6, "distances": (1, 5)},
    ],
    ids=str,
)
def test_the_best_separated_encoder_wins(task):
    encoders, _, y = zoo(**task)
    ranking = rank(encoders, y)
    assert ranking.best == "5"
    assert sum(ranking.probability_best.values()) == pytest.approx(1)
    for name, (low, high) in ranking.intervals.items():
        assert 0 <= low < ranking.scores[name] <= high <= 1


def test_with_every_row_labeled_the_score_is_the_accuracy_on_new_rows():
    encoders, truth, _ = zoo(sizes=(1000, 1000), distances=(1, 2, 4))
    expected = {"1": 0.691, "2": 0.841, "4": 0.977}  # Φ(distance / 2)
    assert rank(encoders, truth).scores == pytest.approx(expected, abs=0.02)


def test_stated_probabilities_and_intervals_come_true():
    stated, right, covered, lost, lost_by_logme = [], [], [], [], []
    for seed in range(60):
        encoders, truth, y = zoo(seed=seed, distances=(2.4, 2.7, 3))
        ranking = rank(encoders, y)
        true = {name: true_accuracy(rows, truth, y) for name, rows in encoders.items()}
        logme = {
            k: pl.scores.log_maximum_evidence(X[y >= 0], y[y >= 0]) for k, X in encoders.items()
        }
        stated.append(ranking.probability_best[ranking.best])
        lost.append(max(true.values()) - true[ranking.best])
        lost_by_logme.append(max(true.values()) - true[max(logme, key=logme.get)])
        right.append((lost[-1] == 0) / list(true.values()).count(max(true.values())))  # ties share
        covered.append(
            np.mean([low <= true[k] <= high for k, (low, high) in ranking.intervals.items()])
        )
    assert_mean(np.subtract(stated, right), -0.1, 0.03)
    assert_holds(covered, 0.95)
    assert_mean(np.subtract(lost, np.divide(lost_by_logme, 2)), high=0)


@pytest.mark.parametrize(
    "change",
    [
        lambda rows: rows * 1e-100,
        lambda rows: rows * 1e100,
        lambda rows: rows + 1e9,
        lambda rows: np.tile(rows, 20),
        lambda rows: np.pad(rows, [(0, 0), (0, 300)]),
        lambda rows: rows @ np.linalg.qr(np.random.default_rng(0).normal(size=(16, 16)))[0],
    ],
)
def test_scale_offset_width_and_axes_change_nothing(change):
    encoders, _, y = zoo()
    changed = {**encoders, "3": change(encoders["3"])}
    assert rank(changed, y).scores == pytest.approx(rank(encoders, y).scores, abs=1e-3)


def test_cosine_ignores_the_length_of_each_row():
    encoders, _, y = zoo()
    lengths = np.random.default_rng(0).lognormal(0, 2, (len(y), 1))
    stretched = {name: rows * lengths for name, rows in encoders.items()}
    expected = rank(encoders, y, metric="cosine").scores
    assert rank(stretched, y, metric="cosine").scores == pytest.approx(expected, abs=1e-3)


def test_threads_label_names_and_encoder_order_change_nothing():
    encoders, _, y = zoo(sizes=(60, 50, 40))
    renamed = np.array(["z", "a", "m", ""])[y]
    first, second = rank(encoders, y), pl.rank(dict(reversed(encoders.items())), renamed, threads=3)
    assert (first.scores, first.probability_best) == (second.scores, second.probability_best)


def test_the_size_of_a_batch_changes_nothing(monkeypatch):
    encoders, _, y = zoo(sizes=(60, 50, 40))
    together = rank(encoders, y).scores
    monkeypatch.setattr(encoder_fit, "_BATCH_VALUES", 1)
    assert rank(encoders, y).scores == pytest.approx(together, abs=0.005)


@pytest.mark.parametrize("seed", range(3))
def test_near_copies_of_a_weak_encoder_share_one_vote(seed):
    encoders, _, y = zoo(seed=seed, distances=(2, 3))
    noise = np.random.default_rng(seed).normal(0, 0.05, (12, *encoders["2"].shape))
    crowded = rank(
        encoders | {f"copy {i}": encoders["2"] + each for i, each in enumerate(noise)}, y
    )
    for name, score in rank(encoders, y).scores.items():
        assert crowded.scores[name] == pytest.approx(score, abs=0.02)


@pytest.mark.parametrize("shots", [5, 60])
@pytest.mark.parametrize("n_classes", [2, 6])
def test_junk_encoders_score_near_chance_and_lose(n_classes, shots):
    encoders, _, y = zoo(sizes=(60,) * n_classes, shots=shots, distances=(4,))
    random = np.random.default_rng(1)
    junk = {
        "zero": np.zeros((len(y), 3)),
        "constant": np.full((len(y), 3), 0.1),
        "one column": random.uniform(size=len(y)),
        "noise": random.normal(size=(len(y), 100)),
        "other clusters": np.arange(len(y)) % 2 + random.normal(0, 0.01, len(y)),
        "one far row": 1e6 * (np.arange(len(y)) == 30),
    }
    ranking = rank(encoders | junk, y)
    assert ranking.best == "4"
    assert ranking.probability_best["4"] > 0.9
    assert max(ranking.scores[name] for name in junk) < 1 / n_classes + 0.12


def test_a_good_encoder_of_one_column_wins():
    encoders, _, y = zoo(distances=(2, 6))
    assert (
        rank({"wide": encoders["2"], "narrow": encoders["6"] @ np.eye(16)[0]}, y).best == "narrow"
    )


@pytest.mark.parametrize("name", ["1.5", "5"])
def test_a_few_far_outliers_barely_move_the_scores(name):
    encoders, _, y = zoo()
    before = rank(encoders, y).scores
    encoders[name][[20, 50, 150]] *= 1e12
    assert rank(encoders, y).scores == pytest.approx(before, abs=0.03)


def test_enough_labels_overrule_a_vote_for_the_wrong_split():
    encoders, truth, y = zoo(sizes=(300, 300), shots=60, distances=(2.5,))
    random = np.random.default_rng(0)
    topic = truth ^ (random.uniform(size=600) < 0.3)
    for index in range(3):
        encoders[f"topic {index}"] = random.normal(size=(600, 16)) + 3 * topic[:, None]
    assert rank(encoders, y).best == "2.5"


def test_equal_encoders_are_too_close_to_call():
    encoders, _, y = zoo()
    ranking = rank({"a": encoders["5"], "b": encoders["5"], "weak": encoders["1.5"]}, y)
    assert ranking.probability_best == pytest.approx({"a": 0.5, "b": 0.5, "weak": 0}, abs=0.01)
    assert ranking.contenders == ("a", "b")
    assert ranking.verdict.startswith("Too close to call between a (50%) and b (50%)")
    assert ranking.verdict.endswith("Their scores are equal.")
    assert rank(encoders, y).verdict.startswith("Use 5")


def test_encoders_that_are_all_constant_tie_at_chance():
    ranking = rank({"a": np.ones(200), "b": np.zeros((200, 4))}, zoo()[2])
    assert ranking.scores == pytest.approx({"a": 0.5, "b": 0.5}, abs=0.05)
    assert ranking.too_close_to_call


@pytest.mark.parametrize("shots", [5, 10**6])
def test_memory_is_linear_in_the_rows(shots):
    def peak(n):
        encoders, _, y = zoo(sizes=(n // 2, n // 2), shots=shots, distances=(3,))
        tracemalloc.start()
        rank(encoders, y, max_rows=n)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(8000) < 12 * peak(800)
