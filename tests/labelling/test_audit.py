"""`suggest(random=True)` and `predict(audit=)`."""

import numpy as np
import pytest
from scipy.stats import binom, chisquare

import pairlens as pl

N = 1200
TRUTH = np.arange(N) % 3
X = 7 * np.eye(3, 6)[TRUTH] + np.random.default_rng(0).normal(size=(N, 6))
Y = [*TRUTH[:30].tolist(), *[None] * (N - 30)]


def audit_of(truth, n=200, seed=0):
    return {row: truth[row] for row in pl.suggest(X, Y, n, random=True, seed=seed).rows.tolist()}


def test_every_unlabelled_row_is_equally_likely_and_no_guess_is_shown():
    """A false alarm has a chance of 1e-4."""
    draws = [pl.suggest(X[:50], Y[:50], 5, random=True, seed=seed) for seed in range(400)]
    counts = np.bincount(np.concatenate([draw.rows for draw in draws]), minlength=50)
    assert not counts[:30].any() and chisquare(counts[30:]).pvalue > 1e-4
    assert (len(set(draws[0].reasons)), draws[0].likeliest) == (1, ())
    assert pl.Suggestion.from_json(draws[0].to_json()) == draws[0]


def test_without_an_audit_nothing_is_safe_and_the_verdict_says_how_to_draw_one():
    found = pl.predict(X, Y)
    assert found.n_safe == 0
    assert f"pairlens suggest --random -n {found.n_to_audit}" in found.verdict
    assert pl.predict(X, Y, audit=audit_of(TRUTH, found.n_to_audit)).n_safe > 0.8 * N


def test_an_audit_tests_the_model_and_never_trains_it():
    audit = audit_of(TRUTH)
    first, second, third = list(audit)[:3]
    audit |= {first: None, second: "elk", third: (TRUTH[third] + 1) % 3}
    before, after = pl.predict(X, Y), pl.predict(X, Y, audit=audit)
    np.testing.assert_array_equal(after.probabilities, before.probabilities)
    assert after.accuracy == 197 / 200
    assert after.labels[[first, second, third]].tolist() == [TRUTH[first], "elk", audit[third]]
    assert not after.safe[[*audit, *range(30)]].any()
    assert "without an answer" in after.notes[0] and "elk" in after.notes[1]
    assert pl.Prediction.from_json(after.to_json()) == after


def test_the_guarantee_holds_against_a_model_that_is_sure_and_wrong():
    """A tenth of the rows look just like another class. A false alarm has a chance of 1e-4."""
    truth, trials = np.where(np.arange(N) % 14 == 0, 7, TRUTH), 40
    assert pl.predict(X, Y).probabilities.max(axis=1).mean() > 0.95
    broken = held = 0
    for seed in range(trials):
        audit = audit_of(truth, 300, seed)
        found = pl.predict(X, Y, audit=audit, threads=1)
        right = found.labels == truth
        broken += found.n_safe and right[found.safe].mean() < 0.95
        rest = np.setdiff1d(range(30, N), list(audit))
        held += found.interval[0] <= right[rest].mean() <= found.interval[1]
    assert max(broken, trials - held) <= binom.ppf(1 - 1e-4, trials, 0.05)


def test_an_audit_that_is_too_small_says_how_many_rows_it_takes():
    found = pl.predict(X, Y, audit=audit_of(TRUTH, 20))
    assert found.n_safe == 0
    assert f"at least {found.audit.fewest} rows" in found.verdict
    assert pl.predict(X, Y, audit=audit_of(TRUTH, found.audit.fewest)).n_safe > 0


def test_rows_far_past_the_last_audited_one_are_never_safe():
    found = pl.predict(np.vstack([X, X + 0.1]), Y + [None] * N, audit=audit_of(TRUTH))
    assert found.safe[:N].any() and not found.safe[N:].any()


@pytest.mark.parametrize(
    ("audit", "cause"),
    [
        ({3: 0, 40: 1}, "1 row with a label, such as row 3"),
        ({N: 0}, f"each row of audit must be from 0 to {N - 1:,}"),
        ({"40": 1}, "must be a whole number"),
        ({40: None}, "has it been filled in"),
        ({}, "has it been filled in"),
        ([40, 41], "must map each row to its label"),
    ],
)
def test_a_bad_audit_is_named(audit, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        pl.predict(X, Y, audit=audit)


def test_one_label_a_class_states_no_accuracy():
    found = pl.predict(X, [0, 1, 2, *[None] * (N - 3)])
    assert (found.accuracy, found.interval) == (None, None)


def test_skipped_rows_and_their_copies_are_not_picked_again():
    doubled, y = np.vstack([X[:200], X[:200]]), Y[:200] + [None] * 200
    first = pl.suggest(doubled, y).rows
    assert not set(first % 200) & set(pl.suggest(doubled, y, skip=first).rows % 200)
    assert len(pl.suggest(X[:33], Y[:33], skip={30, 31}).rows) == 1
    with pytest.raises(ValueError, match="skip cannot go with random=True"):
        pl.suggest(X, Y, skip=first, random=True)


def test_ten_odd_rows_outside_the_sample_and_the_axes_are_shown_once():
    rng, n = np.random.default_rng(0), 20_000
    truth, odd = np.arange(n) % 4, np.arange(15_000, 15_010)
    rows = rng.normal(size=(n, 96)).astype(np.float32) * np.r_[np.ones(80), np.full(16, 0.01)]
    rows[:, :4] += 6 * np.eye(4)[truth]
    rows[odd, 80:] += 5
    y = np.where(np.arange(n) < 60, truth, None)
    found = pl.suggest(rows, y)
    assert found.rows[0] in odd and np.isin(found.rows, odd).sum() == 1
    assert not np.isin(pl.suggest(rows, y, skip=found.rows[:1]).rows, odd).any()


def test_a_lone_label_next_to_a_class_is_called_a_typo():
    names = np.array(["cat", "dog", "owl"], object)[TRUTH[:30]].tolist()
    found = pl.predict(X, ["catt", *names[1:], *Y[30:]])
    assert any("Is 'catt' a typo for 'cat'?" in note for note in found.notes)
