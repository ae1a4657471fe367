"""An audit's promise holds whatever the model is."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binom, hypergeom

from pairlens._labelling.guarantee import _at_most, accuracy_interval, fewest_to_audit, surest_safe


def is_broken(chances, audited, wrong, precision, confidence):
    cut = surest_safe(chances, audited, wrong & audited, precision, confidence)
    freed = wrong[:cut][~audited[:cut]]
    return len(freed) > 0 and freed.mean() > 1 - precision + 1e-9


@settings(max_examples=30)
@given(
    st.lists(st.booleans(), min_size=11, max_size=11).map(np.array),
    st.integers(4, 8),
    st.sampled_from([0.5, 0.7]),
    st.sampled_from([0.6, 0.9]),
    st.sampled_from([0.0, 1.0]),
)
def test_over_every_possible_audit_both_promises_hold(wrong, size, precision, confidence, chance):
    broken, held = [], []
    for rows in combinations(range(11), size):
        audited = np.isin(range(11), rows)
        broken.append(is_broken(np.full(11, chance), audited, wrong, precision, confidence))
        low, high = accuracy_interval(int(wrong[audited].sum()), size, 11, confidence)
        held.append(low - 1e-9 <= 1 - wrong[~audited].mean() <= high + 1e-9)
    assert np.mean(broken) <= 1 - confidence + 1e-9
    assert np.mean(held) >= confidence - 1e-9


@pytest.mark.parametrize("n_rows", [600, 5000])
@pytest.mark.parametrize("period", [19, 20, 21])
def test_the_promise_holds_where_every_cut_is_on_the_edge(n_rows, period):
    """One row in about twenty is wrong, all the way down. A false alarm has a chance of 1e-4."""
    rng, wrong, trials = np.random.default_rng(0), np.arange(n_rows) % period == 0, 1500
    audits = (rng.permutation(n_rows) < 300 for _ in range(trials))
    broken = sum(is_broken(np.ones(n_rows), audited, wrong, 0.95, 0.95) for audited in audits)
    assert broken <= binom.ppf(1 - 1e-4, trials, 0.05)


def test_sure_rows_are_freed_up_to_where_the_mistakes_begin():
    wrong, audited = np.arange(3000) >= 2000, np.arange(3000) % 10 == 0
    assert 2000 < surest_safe(np.where(wrong, 0.5, 1), audited, wrong, 0.95, 0.95) <= 2000 / 0.95
    assert surest_safe(np.ones(3000), audited, np.zeros(3000, bool), 0.95, 0.95) == 3000


@pytest.mark.parametrize(("n_rows", "precision"), [(10**6, 0.95), (500, 0.95), (5000, 0.99)])
def test_the_smallest_audit_is_the_first_that_can_free_a_row(n_rows, precision):
    size, right = fewest_to_audit(n_rows, precision, 0.95), np.zeros(n_rows, bool)
    freed = [
        surest_safe(np.ones(n_rows), np.arange(n_rows) < k, right, precision, 0.95)
        for k in (size - 1, size)
    ]
    assert freed == [0, n_rows]
    assert n_rows < 10**6 or size == 59


@given(st.integers(0, 20), st.integers(0, 60), st.integers(1, 60))
def test_the_distribution_is_scipys(seen, n_of_kind, n_audited):
    expected = hypergeom.cdf(seen, 60, n_of_kind, n_audited)
    assert _at_most(seen, n_of_kind, 60, n_audited) == pytest.approx(expected, abs=1e-10)
