import tracemalloc

import numpy as np
import pytest

import pairlens as pl
from pairlens._labelling import herding
from pairlens._stats.sampling import Inputs
from zoos import zoo


def suggest(encoders, y, n, **options):
    return pl.suggest(encoders, y, n, unlabeled=-1, threads=1, **options)


def test_lazy_herding_picks_what_plain_greedy_search_does():
    random = np.random.default_rng(0)
    points, weights = random.normal(size=(80, 3)).astype(np.float32), random.random(80)
    squares = np.square(points[:, None] - points).sum(axis=2)
    kernel, wanted = np.exp(-herding._SHARPNESS * squares), [0]
    for _ in range(10):
        wanted.append((np.maximum(kernel, kernel[wanted].max(axis=0)) @ weights).argmax())
    checked = Inputs({"X": points}, None, None, "euclidean", 0, 1)
    found = herding.herd(points, np.sqrt(squares[0]), weights, np.arange(1, 80), 10, checked)
    assert list(found) == wanted[1:]


@pytest.mark.parametrize("seed", range(3))
def test_a_first_batch_finds_every_class_however_rare_and_despite_a_useless_encoder(seed):
    encoders, truth, _ = zoo((400, 200, 100, 20, 8), seed=seed, distances=(0, 10))
    assert set(truth[suggest(encoders, None, 12).rows]) == set(range(5))


def test_a_reason_counts_the_rows_that_a_pick_stands_for():
    encoders, _, _ = zoo((200, 100, 30), distances=(20,))
    assert [why.split()[-2] for why in suggest(encoders, None, 3).reasons] == ["200", "100", "30"]


def test_a_class_that_the_labels_missed_is_picked_and_said_to_be_new():
    encoders, truth, y = zoo((200, 200, 200, 12), distances=(8, 10))
    found = suggest(encoders, np.where(truth == 3, -1, y), 4)
    assert "new class" in found.reasons[truth[found.rows].tolist().index(3)]


def test_picked_labels_teach_more_than_random_ones():
    errors = np.zeros(2)
    for seed in range(4):
        encoders, truth, _ = zoo((120, 80, 40, 20, 10, 10), seed=seed, distances=(4, 5))
        picked = np.full(len(truth), -1)
        for _ in range(2):
            rows = suggest(encoders, picked, 8).rows
            picked[rows] = truth[rows]
        drawn = np.where(np.random.default_rng(seed).permutation(len(truth)) < 16, truth, -1)
        found = (pl.predict(encoders, y, unlabeled=-1, threads=1) for y in (picked, drawn))
        errors += [(each.labels != truth).sum() for each in found]
    assert errors[0] < errors[1] / 2


@pytest.mark.parametrize(("items", "blur"), [(40, 0), (40, 1e-4), (6, 0)])
def test_no_row_copies_another_or_a_labelled_one(items, blur):
    random, item = np.random.default_rng(0), np.arange(240) % items
    X = random.normal(size=(items, 16))[item] + blur * random.normal(size=(240, 16))
    y = np.r_[np.full(238, -1), 0, 1]
    found = suggest({"a": X, "b": X[:, :8]}, y, 100)
    assert sorted(item[found.rows]) == list(range(items - 2))
    assert "copy another row" in found.notes[0]


def test_rows_that_are_equal_under_one_encoder_only_are_no_copies():
    assert len(suggest({"flat": np.zeros(9), "line": np.arange(9)}, None, 9).rows) == 9


@pytest.mark.parametrize("labeled", [0, 1, 198, 200])
def test_n_beyond_the_unlabelled_rows_gives_those_that_there_are(labeled):
    encoders, truth, _ = zoo()
    found = suggest(encoders, np.where(np.arange(200) < labeled, truth, -1), 500)
    assert sorted(found.rows) == list(range(labeled, 200))
    assert len(found.reasons) == len(found.rows)
    assert f"only {200 - labeled} rows had no label" in found.notes[0]
    assert found.coverage_after == 1


def test_the_last_batch_is_credited_with_what_it_covered_and_changed():
    encoders, _, y = zoo((100, 100, 100), shots=10, distances=(12,))
    useful = suggest(encoders, y, 5, last=np.flatnonzero(y == 2))
    assert useful.last_size == 10
    assert [useful.last_gain, useful.last_changed] == pytest.approx([1 / 3, 1 / 3], abs=0.03)
    needless = suggest(encoders, y, 5, last=[0, 100, 200])
    assert "more may add little" in needless.verdict
    assert "more may add little" not in useful.verdict
    np.testing.assert_array_equal(needless.rows, useful.rows)


def test_a_large_pool_is_sampled_and_never_squared():
    X = np.random.default_rng(0).normal(size=(50_000, 4))
    tracemalloc.start()
    found = suggest(X, None, 5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6
    assert len(found.rows) == 5


@pytest.mark.parametrize(
    ("X", "n", "options", "message"),
    [
        ([0, 1], 0, {}, "n must be from 1"),
        ({"a": [0, 1], "b": [0, np.nan]}, 1, {}, "encoder 'b' has NaN in row 1"),
        ({"a": [0, 1], "b": [0]}, 1, {}, "row counts differ"),
        (np.empty((0, 2)), 1, {}, "no rows"),
        ([0, 1], 1, {"last": [2]}, "last holds row 2"),
    ],
)
def test_bad_input_is_named(X, n, options, message):
    with pytest.raises(ValueError, match=message):
        suggest(X, None, n, **options)
