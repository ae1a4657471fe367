"""Each estimator against worked values and plain definitions."""

import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.special import digamma

import pairlens as pl
from pairlens._signal import estimators
from pairlens._signal.blocks import Block

FOUR_POINTS, FOUR_LABELS = [0, 1, 10, 11], [0, 0, 1, 1]


def exact(new, y, given=None):
    return pl.signal(new, y, given=given, method="exact")


def entropy(*columns):
    counts = Counter(zip(*columns, strict=True)).values()
    return -sum(c / sum(counts) * math.log2(c / sum(counts)) for c in counts)


# The columns y, a, b and c of a table with two classes or more.
tables = (
    st.lists(st.tuples(*[st.integers(0, 2)] * 4), min_size=2, max_size=40)
    .map(lambda rows: np.array(rows).T)
    .filter(lambda table: len(set(table[0])) > 1)
)
sparse_tables_are_fine = pytest.mark.filterwarnings("ignore:.*equal no other row")


def test_neighbor_cross_entropy_has_the_worked_value():
    counts = pl.count_pairs(FOUR_POINTS, FOUR_LABELS, [1, 20], per_point=True)
    assert 2 ** -estimators.neighbor_losses(counts, 1) == pytest.approx([0.7] * 4)
    found = pl.signal(FOUR_POINTS, FOUR_LABELS, method="neighbors", k=1)
    assert found.remaining == pytest.approx(0.514573, abs=1e-6)


def test_ross_has_the_worked_value_and_may_overshoot():
    found = pl.signal(FOUR_POINTS, FOUR_LABELS, method="ross", k=1)
    assert found.bits * math.log(2) == pytest.approx(5 / 6)
    assert found.bits > found.label_entropy == 1


def test_a_confused_discriminator_leaves_the_jensen_shannon_divergence():
    is_real, feature = [1] * 4 + [0] * 4, [0, 0, 0, 1, 0, 1, 1, 1]
    assert exact(feature, is_real).bits == pytest.approx(0.188722, abs=1e-6)
    says_nothing = [0] * 8 + [1] * 8
    assert exact(feature * 2, is_real * 2, says_nothing).bits == pytest.approx(0.188722, abs=1e-6)


def test_conditioning_can_raise_a_signal():
    a, b = np.array([[0, 0, 1, 1], [0, 1, 0, 1]])
    assert exact(b, a ^ b).bits == 0
    assert exact(b, a ^ b, given=a).bits == 1


@sparse_tables_are_fine
@given(tables)
def test_exact_signal_is_the_conditional_information_of_the_table(table):
    y, a, b, _ = table
    found = exact(b, y, given=a)
    assert found.label_entropy == pytest.approx(entropy(y))
    assert found.headroom == pytest.approx(entropy(y, a) - entropy(a), abs=1e-12)
    assert found.remaining == pytest.approx(entropy(y, a, b) - entropy(a, b), abs=1e-12)


@sparse_tables_are_fine
@given(tables, st.permutations([1, 2, 3]))
def test_signals_add_up_to_the_whole_in_any_order_and_under_the_cap(table, order):
    y = table[0]
    chain = pl.signal_chain({str(i): table[i] for i in order}, y, method="exact")
    assert chain.bits == pytest.approx(exact(table[1:].T, y).bits, abs=1e-12)
    assert chain.bits <= entropy(y) + 1e-12
    last = exact(table[order[2]], y, given=table[order[:2]].T)
    assert chain.steps[str(order[2])].bits == pytest.approx(last.bits, abs=1e-12)
    assert all(step.bits >= -1e-12 for step in chain.steps.values())


@sparse_tables_are_fine
@given(tables)
def test_neither_a_copy_nor_anything_after_the_label_has_signal(table):
    y, a, b, _ = table
    assert exact((a + 1) % 3, y, given=a).bits == 0
    after_the_label = exact(b, y, given=y)
    assert after_the_label.bits == 0
    assert after_the_label.used_up


def test_exact_tells_values_apart_as_numbers():
    assert exact([0.0, -0.0, 0.0, -0.0], [0, 1, 0, 1]).bits == 0
    assert exact([2**60, 2**60 + 1] * 2, [0, 1, 0, 1]).bits == 1


@pytest.mark.parametrize("levels", [2, 6, 10**6])
def test_ross_counts_what_the_definition_counts_with_ties_and_batches(levels, monkeypatch):
    monkeypatch.setattr(estimators, "_ROSS_ROWS", 16)
    rng = np.random.default_rng(levels)
    n, k = 60, 3
    y = np.arange(n) % 3
    X = np.c_[rng.integers(levels, size=n) + y, rng.integers(2, size=n)]
    order = np.random.default_rng(0).permutation(n)
    columns, codes = Block(X, order, "euclidean", "ross").columns, y[order]
    distance = cdist(columns, columns) + np.diag(np.full(n, np.inf))
    same = codes[:, None] == codes
    within = distance <= np.sort(np.where(same, distance, np.inf))[:, [k - 1]]
    nats = np.mean(digamma((within & same).sum(1)) - digamma(within.sum(1)))
    nats += digamma(n) - digamma(n / 3)
    assert pl.signal(X, y, method="ross", k=k).bits == pytest.approx(nats / math.log(2))


@pytest.mark.parametrize(
    ("method", "bits_of_xor"), [("neighbors", 1), ("ross", 1), ("probe", 0), ("auto", 1)]
)
def test_every_estimator_finds_a_gaussian_and_all_but_the_probe_find_xor(method, bits_of_xor):
    rng = np.random.default_rng(0)
    a, b = rng.integers(2, size=(2, 1200))
    old, new = 2 * a - 1 + rng.normal(size=(2, 1200))
    assert pl.signal(new, a, old, method=method).bits == pytest.approx(0.2355, abs=0.06)
    assert pl.signal(b, a ^ b, a, method=method).bits == pytest.approx(bits_of_xor, abs=0.02)
