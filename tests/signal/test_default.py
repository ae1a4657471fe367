"""The default estimator, on data whose true signal is known."""

import numpy as np
import pytest
from scipy.special import ndtr

import pairlens as pl
from chance import assert_holds
from pairlens._signal import sample

SECOND_GAUSSIAN = 0.2355


def gaussians(n, seed=0):
    """A generator, two classes, and two N(±1, 1) features."""
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=n)
    return rng, y, *(2 * y - 1 + rng.normal(size=(2, n)))


def xor(n):
    rng = np.random.default_rng(0)
    a, b = rng.integers(2, size=(2, n))
    return rng, a ^ b, *(np.array([a, b]) + 0.1 * rng.normal(size=(2, n)))


@pytest.mark.parametrize(
    ("case", "truth"), [("gaussian", SECOND_GAUSSIAN), ("xor", 1), ("noise", 0), ("copy", 0)]
)
def test_default_is_within_a_twentieth_of_a_bit_at_4000_rows(case, truth):
    rng, y, old, new = xor(4000) if case == "xor" else gaussians(4000)
    new = {"noise": rng.normal(size=(4000, 20)), "copy": old}.get(case, new)
    found = pl.signal(new, y, given=old)
    assert found.bits == pytest.approx(truth, abs=0.05)
    assert 0 <= found.interval[0] <= found.bits <= found.interval[1]
    assert float(found) == found.headroom - found.remaining <= found.label_entropy
    assert ("No clear signal" in found.verdict) == (truth == 0)


def test_units_offsets_and_one_wild_value_change_nothing():
    _, y, old, new = gaussians(500)
    plain = pl.signal(new, y, given=old).bits
    assert pl.signal(new * 1e200, y, given=old * 1e-200).bits == pytest.approx(plain, abs=0.005)
    assert pl.signal(new + 1e9, y, given=old).bits == pytest.approx(plain, abs=0.005)
    assert pl.signal(np.c_[old * 1e9, new], y).bits == pytest.approx(
        pl.signal(np.c_[old, new], y).bits, abs=0.005
    )
    new[7] = 1e30
    assert pl.signal(new, y, given=old).bits == pytest.approx(plain, abs=2 * np.log2(500) / 500)


def test_a_wide_block_does_not_swamp_a_narrow_one():
    rng, y, old, new = gaussians(2000)
    padding = rng.normal(size=(2000, 60))
    assert pl.signal(new, y, np.c_[old, padding]).bits == pytest.approx(SECOND_GAUSSIAN, abs=0.06)
    assert pl.signal(np.c_[new, padding], y, old).bits == pytest.approx(SECOND_GAUSSIAN, abs=0.06)
    _, y, old, new = xor(2000)
    assert pl.signal(new, y, np.c_[old, padding]).bits > 0.9


def test_a_feature_that_only_cancels_noise_has_signal():
    rng, y, _, _ = gaussians(400)
    noise = rng.normal(size=400)
    assert pl.signal(noise, y, given=0.05 * y + noise).bits > 0.9


def test_a_rotation_has_no_signal_and_a_blurred_copy_no_clear_one():
    rng = np.random.default_rng(0)
    old = rng.normal(size=(600, 3))
    y = old[:, 0] * old[:, 1] > 0
    assert pl.signal(old @ rng.normal(size=(3, 9)) + 5, y, given=old).bits == 0
    y = np.arange(200) % 4
    old = rng.normal(size=(200, 300)) + 0.15 * rng.normal(size=(4, 300))[y]
    assert pl.signal(old.copy(), y, given=old).bits == 0  # also with more columns than rows
    assert pl.signal(old + 0.1 * rng.normal(size=old.shape), y, given=old).interval[0] == 0


def test_discrete_features_come_close_to_the_exact_value():
    rng = np.random.default_rng(0)
    old, new = rng.integers(5, size=(2, 3000))
    y = (old + new + (rng.random(3000) < 0.3)) % 5
    found, exact = pl.signal(new, y, old), pl.signal(new, y, old, method="exact")
    assert found.bits == pytest.approx(exact.bits, abs=0.04)
    assert found.n_copies == 0


def test_wide_features_with_few_labels_in_many_classes_have_signal():
    rng = np.random.default_rng(0)
    y = np.arange(250) % 50
    centers = rng.normal(size=(50, 400))
    found = pl.signal(0.6 * centers[y] + rng.normal(size=(250, 400)), y, rng.normal(size=250))
    assert found.bits > 0.9 * np.log2(50)


@pytest.mark.filterwarnings("ignore:class")
@pytest.mark.parametrize("sizes", [[40, 40, 40], [100, 15, 5], [2] * 60])
@pytest.mark.parametrize("kind", ["wide", "ids", "constant"])
def test_no_label_leaks_into_its_own_prediction(sizes, kind):
    y = np.repeat(np.arange(len(sizes)), sizes)
    wide = np.random.default_rng(0).normal(size=(120, 500))
    new = {"wide": wide, "ids": np.eye(120), "constant": np.ones(120)}[kind]
    assert pl.signal(new, y).bits < 0.05


@pytest.mark.parametrize("method", ["auto", "neighbors", "ross", "probe"])
@pytest.mark.parametrize("width", [1, 60])
def test_rows_that_were_stored_twice_count_once(method, width):
    rng = np.random.default_rng(0)
    noise, y = rng.normal(size=(150, width)), np.arange(150) % 2
    found = pl.signal(np.tile(noise, (12, 1)), np.tile(y, 12), method=method)
    assert (found.n, found.n_labeled_used, found.n_copies) == (1800, 150, 1650)
    assert found.bits < 0.08


@pytest.mark.parametrize("form", ["id", "one-hot", "class vectors", "rounded"])
def test_equal_values_of_a_discrete_feature_are_not_copies(form):
    rng = np.random.default_rng(0)
    ids = rng.integers(60, size=900)
    y = rng.permutation(60)[ids] % 3
    new = {
        "id": ids,
        "one-hot": np.eye(60)[ids],
        "class vectors": rng.normal(size=(3, 20))[y],
        "rounded": (y + ids / 100).round(2),
    }[form]
    found = pl.signal(new, y)
    assert found.n_copies == 0
    assert found.bits > 0.95 * found.label_entropy


def test_labels_that_are_used_up_are_said_to_be():
    _, y, old, new = gaussians(300)
    found = pl.signal(new, y, given=old + 20 * y)
    assert found.used_up
    assert found.bits < 0.01
    assert "used up" in found.verdict
    assert not pl.signal(new, y, given=old).used_up


def test_the_interval_is_as_wide_as_the_estimate_varies():
    results = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        y = rng.integers(2, size=300)
        results.append(pl.signal(y ^ (rng.random(300) < 0.25), y, confidence=0.9))
    assert_holds([r.interval[0] <= 0.188722 <= r.interval[1] for r in results], 0.9)
    reach = np.mean([r.interval[1] - r.bits for r in results])
    assert reach < 1.5 * 1.645 * (0.25 * 0.75 / 300) ** 0.5 * np.log2(3)  # the true spread


@pytest.mark.parametrize("method", ["auto", "probe"])
def test_the_gain_in_accuracy_is_that_of_the_best_rule(method):
    _, y, old, new = gaussians(3000)
    found = pl.signal(new, y, given=old, method=method)
    gain, before, after = found.accuracy, ndtr(1), ndtr(2**0.5)
    assert (gain.given, gain.joint) == pytest.approx((before, after), abs=0.015)
    assert gain.interval[0] < 100 * (after - before) < gain.interval[1] < gain.points + 1.5
    assert f"{gain.points:.1f} points" in found.verdict
    assert pl.signal(new, y, given=old, method="ross").accuracy is None


def test_the_interval_of_the_gain_in_accuracy_holds_as_often_as_it_says():
    held = []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        y = rng.random(300) < 0.35
        low, high = pl.signal(y ^ (rng.random(300) < 0.15), y, confidence=0.9).accuracy.interval
        held.append(low <= 85 - 65 <= high)
    assert_holds(held, 0.9, most=0.9)


@pytest.mark.parametrize("noise", [1e-6, 1e-2])
def test_near_copies_do_not_make_noise_look_like_signal(noise):
    rng = np.random.default_rng(0)
    rows = np.tile(rng.normal(size=(150, 40)), (2, 1)) + noise * rng.normal(size=(300, 40))
    found = pl.signal(rows, np.arange(300) % 2)
    assert found.n_copies == 150 and found.interval[0] == 0


def test_scoring_a_sample_of_the_rows_agrees_with_scoring_all(monkeypatch):
    rng, y = np.random.default_rng(0), np.arange(1500) % 100
    old, new = rng.normal(size=(2, 100, 6))[:, y] + rng.normal(size=(2, 1500, 6))
    whole = pl.signal(new, y, old)
    monkeypatch.setattr(sample, "_MOST_SCORES", 400 * 100)
    part = pl.signal(new, y, old)
    assert (whole.n_scored, part.n_scored, part.n_labeled_used) == (1500, 400, 1500)
    assert part.interval[0] < whole.interval[0] < whole.interval[1] < part.interval[1]
