import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import make_circles

import pairlens as pl
from chance import assert_holds, assert_mean
from pairlens._labelling import mixture, regression
from pairlens._labelling.mixture import NOISE, OFFSET
from zoos import true_accuracy, zoo


def predict(encoders, y, **options):
    return pl.predict(encoders, y, unlabeled=-1, threads=1, **options)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(4, 30), st.integers(2, 4), st.integers(0, 99))
def test_held_out_scores_are_those_of_kernel_ridge_without_the_row(m, n_classes, seed):
    points = np.random.default_rng(seed).normal(size=(m, 8)).astype(np.float32)
    codes = np.arange(m, dtype=np.int32) % n_classes
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(regression, "_likeliest_sharpness", lambda *_: 0.5)
        found, _ = regression.Regression(points, codes, n_classes).held_out(m)
    kernel = np.exp(-np.square(points[:, None] - points).sum(axis=2) / 2) + OFFSET
    for row, rest in enumerate(~np.eye(m, dtype=bool)):
        targets = np.eye(n_classes)[codes[rest]] - 1 / n_classes
        dual = np.linalg.solve(kernel[rest][:, rest] + NOISE * np.eye(m - 1), targets)
        np.testing.assert_allclose(found[row], kernel[row, rest] @ dual, atol=3e-3)


def test_given_labels_are_kept_even_where_they_look_wrong():
    encoders, truth, y = zoo(distances=(8,))
    y[0] = 1
    found = pl.predict(encoders, np.array(["ant", "bee", None])[y])
    assert found.classes.tolist() == ["ant", "bee"]
    assert (found.labels[0], found.probabilities[0].tolist()) == ("bee", [0, 1])
    assert (found.labels == found.classes[truth])[1:].mean() > 0.97
    np.testing.assert_allclose(found.probabilities.sum(axis=1), 1)
    np.testing.assert_array_equal(found.given, y >= 0)


def test_with_random_labels_it_beats_the_best_probe_and_is_as_sure_as_it_says():
    gains, held, excess = [], [], []
    for seed in range(30):
        distance = 1.5 + seed % 3 / 2
        encoders, truth, _ = zoo((100,) * 3, 0, seed, (0, distance, distance + 0.1))
        y = np.where(np.random.default_rng(seed).permutation(300) < 45, truth, -1)
        found = predict(encoders, y)
        right = found.labels == truth
        best = max(true_accuracy(rows, truth, y) for rows in encoders.values())
        gains.append(right[y < 0].mean() - best)
        if found.interval:
            held.append(found.interval[0] <= right[y < 0].mean() <= found.interval[1])
        stated, hits = found.probabilities.max(axis=1)[y < 0], right[y < 0]
        excess.append([np.mean((stated - hits)[third]) for third in np.split(stated.argsort(), 3)])
    assert_mean(gains, low=0.02)
    assert_holds(held, 0.95)
    assert_holds(np.arange(30) < len(held), 0.7)  # most random labels are seen to be so
    for of_third in np.transpose(excess):
        assert_mean(of_third, -0.05, 0.05)


def test_noise_is_not_called_skill_even_with_copies_among_the_labels():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(200, 16)), np.where(np.arange(200) < 60, np.arange(200) % 2, -1)
    found = predict(np.vstack([X, X[:60] + 1e-4]), np.r_[y, y[:60]])
    assert found.interval is None or found.interval[0] <= 0.5 <= found.interval[1]
    assert "60 rows" in found.notes[-1]


def test_rows_of_a_class_with_no_label_are_marked_and_never_safe():
    encoders, truth, y = zoo((80, 80, 80, 40), shots=8, distances=(7, 8))
    y = np.where(truth == 3, -1, y)
    audit = {row: truth[row] for row in pl.suggest(encoders, y, 90, random=True, unlabeled=-1).rows}
    found = predict(encoders, y, audit=audit, precision=0.7)
    assert found.n_safe > 100
    assert found.fits_no_class[truth == 3].mean() > 0.8
    assert found.fits_no_class[truth < 3].mean() < 0.03
    assert not (found.safe & found.fits_no_class).any()


def test_an_unlabelled_class_is_found_even_if_no_farther_off_than_the_others_are_wide():
    marked = []
    for seed in range(6):
        encoders, truth, y = zoo((100,) * 5, shots=15, seed=seed, distances=(6,), width=32)
        misfits = predict(encoders, np.where(truth == 4, -1, y)).fits_no_class
        marked.append([misfits[truth == 4].mean(), misfits[(truth < 4) & (y < 0)].mean()])
    of_unlabeled, of_labeled = np.mean(marked, axis=0)
    assert of_unlabeled > 0.6
    assert of_labeled < 0.02


def test_classes_that_no_line_parts_are_learned():
    X, truth = make_circles(300, noise=0.05, factor=0.4, random_state=0)
    assert (predict(X, np.where(np.arange(300) < 30, truth, -1)).labels == truth).mean() > 0.97


def test_rows_beyond_the_sample_and_labels_beyond_the_landmarks_are_used(monkeypatch):
    monkeypatch.setattr(mixture, "SAMPLE_ROWS", 100)
    monkeypatch.setattr(regression, "_LANDMARKS", 20)
    encoders, truth, y = zoo((200,) * 3, shots=40, distances=(3, 4, 5))
    assert (predict(encoders, y).labels == truth).mean() > 0.98


def test_the_order_scale_and_shift_of_the_encoders_change_nothing():
    encoders, _, y = zoo()
    moved = {name: 1e-9 * (rows + 7) for name, rows in reversed(encoders.items())}
    np.testing.assert_allclose(
        predict(moved, y).probabilities, predict(encoders, y).probabilities, atol=0.01
    )


@pytest.mark.parametrize("X", [np.zeros((6, 3)), np.arange(6), np.eye(6, dtype=bool)])
@pytest.mark.parametrize("y", [[0, 1, -1, -1, -1, -1], [0, 1, 0, 1, 0, 1]])
def test_tiny_and_degenerate_pools_give_probabilities(X, y):
    found = predict({"a": X, "b": X, "c": X}, y)
    np.testing.assert_allclose(found.probabilities.sum(axis=1), 1)
    assert found.n_safe == 0
    assert pl.Prediction.from_json(found.to_json()).verdict == found.verdict


@pytest.mark.parametrize(
    ("X", "y", "options", "message"),
    [
        ([0, 1, 2], [1, 1, -1], {}, "only one class"),
        ([0, 1, 2], [-1, -1, -1], {}, "no row has a label"),
        ({"a": [0, 1], "b": [0, np.nan]}, [0, 1], {}, "encoder 'b' has NaN in row 1"),
        ([0, 1, 2], [0, 1], {}, "2 labels for 3 rows"),
        ([0, 1], [0, 1], {"precision": 95}, "precision must lie between 0 and 1"),
    ],
)
def test_bad_input_is_named(X, y, options, message):
    with pytest.raises(ValueError, match=message):
        predict(X, y, **options)
