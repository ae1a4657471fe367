"""`rank` on data as people have it."""

import signal
import threading
import time

import numpy as np
import pytest

import pairlens as pl
from bench.papers import untidy
from chance import assert_holds, assert_mean
from pairlens._rank import encoder_fit
from pairlens._stats import parallel, probe
from zoos import rank, true_accuracy, zoo


def told(ranking, words):
    return any(words in note for note in ranking.notes)


def lopsided(seed):
    encoders, truth, y = zoo((250, 50, 50), seed=seed, distances=(3, 4, 6))
    return encoders, y, {k: true_accuracy(X, truth, y) for k, X in encoders.items()}


def with_foreign_rows(seed):
    encoders, truth, y = zoo((80,) * 3 + (10,) * 8, seed=seed, distances=(4, 6, 8))
    own, y = truth < 3, np.where(truth < 3, y, -1)
    return encoders, y, {k: true_accuracy(X[own], truth[own], y[own]) for k, X in encoders.items()}


def with_a_wrong_label(seed):
    encoders, truth, y = zoo((80,) * 3, seed=seed, distances=(3, 4, 6))
    y[0] = 1
    return encoders, y, {k: true_accuracy(X, truth, y) for k, X in encoders.items()}


def with_merged_classes(seed):
    encoders, truth, y = zoo((60,) * 4, shots=3, seed=seed, distances=(3, 4, 6))
    y = np.where(y >= 0, y % 2, -1)
    return encoders, y, {k: true_accuracy(X, truth % 2, y) for k, X in encoders.items()}


@pytest.mark.parametrize(
    "task", [lopsided, with_foreign_rows, with_a_wrong_label, with_merged_classes]
)
def test_intervals_hold_and_still_say_something(task):
    held, widths = [], []
    for seed in range(25):
        encoders, y, true = task(seed)
        intervals = rank(encoders, y).intervals
        held.append(np.mean([low <= true[k] <= high for k, (low, high) in intervals.items()]))
        widths.append(np.diff([*intervals.values()]).mean())
    assert_holds(held, 0.95)
    assert_mean(widths, high=0.3)


def test_the_interval_allows_for_a_cluster_that_the_vote_gives_to_the_wrong_class():
    held = []
    for seed in range(10):
        # The last cluster is of class 0, has no label, and lies nearer to class 1.
        encoders, truth, y = zoo((60,) * 6, shots=3, seed=seed, distances=(8, 9))
        encoders = {
            k: X + 4 * np.outer(truth == 5, np.eye(X.shape[1])[1]) for k, X in encoders.items()
        }
        classes = np.array([0, 1, 2, 1, 2, 0])[truth]
        y = np.where((y >= 0) & (truth < 5), classes, -1)
        ranking = rank(encoders, y)
        true = true_accuracy(encoders[ranking.best], classes, y)
        assert true < 0.9
        held.append(ranking.intervals[ranking.best][0] <= true)
    assert_holds(held, 0.95)


def test_a_lopsided_pool_is_measured_and_told():
    encoders, _, y = zoo((50, 250, 50), distances=(4, 7))
    ranking = pl.rank(encoders, np.array(["z", "big", "a", ""])[y])
    assert ranking.classes.tolist() == ["a", "big", "z"]
    assert ranking.class_shares == pytest.approx(np.array([45, 245, 45]) / 335, abs=0.04)
    assert told(ranking, "seem to be big")
    assert not rank(*zoo((100,) * 3, distances=(4, 7))[::2]).notes


@pytest.mark.parametrize(("classes", "rows", "labels"), [(10, 100, 60), (10, 20, 60), (3, 12, 18)])
def test_an_even_pool_is_seldom_called_lopsided_however_its_random_labels_fall(
    classes, rows, labels
):
    quiet = []
    for seed in range(12):
        encoders, truth, _ = zoo((rows,) * classes, 0, seed, (1.5, 3))
        y = np.where(np.random.default_rng(seed).permutation(len(truth)) < labels, truth, -1)
        quiet.append(not told(rank(encoders, y), "lopsided"))
    assert_holds(quiet, 0.95)


def test_many_labels_reveal_the_shares_of_classes_that_overlap():
    encoders, _, y = zoo((1300, 500), shots=300, distances=(1.5,))
    assert rank(encoders, y).class_shares[0] == pytest.approx(1000 / 1200, abs=0.06)


def test_foreign_rows_are_measured_and_told():
    encoders, truth, y = zoo((100,) * 3 + (10,) * 10, shots=12, distances=(8, 10))
    ranking = rank(encoders, np.where(truth < 3, y, -1))
    assert ranking.foreign_share == pytest.approx(100 / 364, abs=0.08)
    assert told(ranking, "none of these classes")
    assert ranking.scores["10"] > 0.97


@pytest.mark.parametrize("shots", [15, 10**6])
def test_each_class_has_its_own_accuracy(shots):
    random, truth = np.random.default_rng(0), np.repeat([2, 0, 1], [600, 150, 150])
    rows = np.array([[0, 0], [1, 0], [0, 9]])[truth] + random.normal(size=(900, 2))
    y = np.where(np.r_[0:600, 0:150, 0:150] < shots, truth, -1)
    ranking = rank({"x": rows}, y)
    by_class = ranking.class_accuracy["x"]
    assert by_class[2] > 0.93 and by_class[:2].mean() == pytest.approx(0.69, abs=0.1)  # Φ(1/2)
    assert ranking.balanced_accuracy["x"] == by_class.mean() < ranking.scores["x"] - 0.05
    assert by_class @ ranking.class_shares == pytest.approx(ranking.scores["x"], abs=0.005)


@pytest.mark.parametrize("method", ["auto", "knn"])
@pytest.mark.parametrize("noise", [0, 1e-6, 0.02])
@pytest.mark.parametrize("shots", [5, 100])
def test_copies_of_the_labelled_rows_change_nothing_but_a_note(method, noise, shots):
    encoders, _, y = zoo(shots=shots, distances=(0.5, 1))
    again = np.r_[np.arange(len(y)), np.flatnonzero(y >= 0)]
    blur = noise * np.random.default_rng(0).normal(size=(len(again), 16))
    doubled = rank({k: X[again] + blur for k, X in encoders.items()}, y[again], method=method)
    assert (doubled.n_copies, doubled.n_labeled_used) == (2 * shots, 2 * shots)
    assert told(doubled, f"sets aside {2 * shots} rows")
    # The folds are drawn anew, so the scores move a little.
    once = rank({k: X + blur[: len(y)] for k, X in encoders.items()}, y, method=method)
    assert doubled.scores == pytest.approx(
        once.scores, abs=max(0.04, 0.51 / shots * (method == "knn"))
    )


def test_unlabelled_copies_of_the_labelled_rows_are_no_test_of_the_probe():
    encoders, _, y = zoo((20, 20), shots=20, distances=(0,), width=200)
    ranking = rank({"0": np.tile(encoders["0"], (3, 1))}, np.r_[y, [-1] * 80])
    assert ranking.n_pool_used == 0 and ranking.intervals["0"][0] < 0.5


@pytest.mark.parametrize("pool", [0, 150])
@pytest.mark.parametrize("form", [np.asarray, lambda y: y.round(2), lambda y: list(map(str, y))])
def test_a_continuous_target_is_refused_by_name(form, pool):
    encoders, _, _ = zoo()
    with pytest.raises(ValueError, match="y looks like a continuous target"):
        pl.rank(encoders, [*form(encoders["3"][pool:, 0]), *[None] * pool])


def test_half_star_ratings_are_classes():
    assert len(pl.rank(zoo()[0], np.arange(200) % 10 / 2).classes) == 10


@pytest.mark.parametrize("seed", range(8))
def test_one_label_a_class_names_no_winner(seed):
    encoders, _, _ = zoo((100,) * (2 + seed % 3), seed=seed, distances=(0, 9))
    y = np.full(len(encoders["0"]), -1)
    y[np.random.default_rng(seed).permutation(len(y))[: 2 + seed % 3]] = range(2 + seed % 3)
    ranking = rank(encoders, y)
    assert ranking.too_close_to_call and told(ranking, "Label a second of each")


@pytest.mark.parametrize("method", ["logme", "paper", "transrate", "knn"])
def test_no_published_score_picks_a_constant_encoder(method):
    encoders, _, y = zoo(distances=(0, 0.5))
    encoders = {k: X[:, :3] for k, X in encoders.items()} | {"flat": np.full((200, 8), 3.0)}
    if method == "logme":
        encoders["nearly flat"] = 3 + 1e-4 * np.random.default_rng(0).normal(size=(200, 2))
    ranking = rank(encoders, y, method=method)
    assert set(list(ranking.scores)[:2]) == {"0", "0.5"} and told(ranking, "Placed last")
    assert ranking.probability_best["0"] + ranking.probability_best["0.5"] == pytest.approx(1)


def test_of_equivalent_encoders_the_narrowest_is_advised():
    encoders, _, y = zoo((300, 300), shots=20, distances=(2, 9, 9.5))
    narrow = encoders["9"][:, :4]
    ranking = rank({"weak": encoders["2"], "narrow": narrow, "large": encoders["9.5"]}, y)
    assert ranking.too_close_to_call and ranking.equivalent == ("narrow", "large")
    assert "equivalent within 1 point. Take the narrowest, narrow" in ranking.verdict
    assert ranking.labels_to_decide is None and "more labels" not in ranking.verdict


def test_the_labels_asked_for_mostly_settle_the_choice():
    settled = []
    for seed in range(24):
        encoders, truth, y = zoo((1200, 1200), seed=seed, distances=(1.5, 1.8))
        if count := (ranking := rank(encoders, y)).labels_to_decide:
            assert f"about {count:,} more labels" in ranking.verdict
            added = np.random.default_rng(seed).permutation(np.flatnonzero(y < 0))[:count]
            y[added] = truth[added]
            settled.append(max(rank(encoders, y).probability_near_best.values()) >= 0.8)
    assert len(settled) >= 8
    assert_holds(settled, 2 / 3)


def test_more_labels_are_not_promised_where_there_are_no_rows_to_label():
    encoders, truth, _ = zoo((30, 30), distances=(1,))
    ranking = rank(
        {"one": encoders["1"], "shuffled": encoders["1"][np.r_[29:-1:-1, 59:29:-1]]}, truth
    )
    assert ranking.too_close_to_call and "more labels" not in ranking.verdict


@pytest.mark.parametrize(("shots", "rows"), [(2, 2), (2, 3), (1, 2)])
def test_a_thousand_classes_are_ranked_by_the_nearest_centre(shots, rows):
    random, truth = np.random.default_rng(0), np.arange(1000 * rows) % 1000
    encoders = {
        f"{noise}": random.normal(size=(1000, 32))[truth]
        + noise * random.normal(size=(len(truth), 32))
        for noise in (0.6, 0.9, 1.2)
    }
    ranking = rank(encoders, np.where(np.arange(len(truth)) < 1000 * shots, truth, -1))
    assert told(ranking, "nearest by cosine")
    if shots == 1:
        assert ranking.too_close_to_call
        return
    assert list(ranking.scores) == ["0.6", "0.9", "1.2"]
    for name, X in encoders.items():
        unit = X / np.linalg.norm(X, axis=1, keepdims=True)
        one_shot = np.mean((unit[1000:2000] @ unit[:1000].T).argmax(axis=1) == np.arange(1000))
        assert ranking.scores[name] == pytest.approx(one_shot, abs=0.04)


def test_too_many_classes_are_refused():
    with pytest.raises(ValueError, match="20,001 classes, and the limit is 20,000"):
        pl.rank({"x": np.arange(40_002)}, np.arange(40_002) // 2)


def test_ctrl_c_ends_the_fit_in_hand_and_starts_no_other(monkeypatch, request):
    # A job in the background starts with the signal ignored.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, handler))
    started, steps, ask = [], [], probe.raise_if_cancelled

    def interrupt():
        steps.append(1)
        time.sleep(0.2)  # until every fit is queued
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        parallel._cancelled.get().wait(20)
        ask()

    monkeypatch.setattr(probe, "raise_if_cancelled", interrupt)
    fit = encoder_fit.Probes
    monkeypatch.setattr(encoder_fit, "Probes", lambda *given: started.append(1) or fit(*given))
    before = set(threading.enumerate())
    with pytest.raises(KeyboardInterrupt):
        rank(*zoo()[::2])
    assert (len(started), len(steps)) == (1, 1) and set(threading.enumerate()) <= before


def test_the_study_runs_on_a_zoo_folder(tmp_path, capsys):
    encoders, truth, _ = zoo((45,) * 6, distances=(0, 9))
    for name, rows in {**encoders, "labels": truth}.items():
        np.save(tmp_path / f"{name}.npy", rows)
    untidy.main([str(tmp_path), "--tasks", "1", "--more-labels"])
    lines = capsys.readouterr().out.splitlines()[2 : 2 + len(untidy.SETTINGS)]
    assert [line.split(" | ")[1] for line in lines] == ["0.00"] * len(untidy.SETTINGS)
