"""The card returns the definition's integers, however the work is cut up."""

import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_array_equal

import pairlens as pl
from checks import assert_tallies_exactly, count_of
from hard_cases import Case, cases
from oracle import distance_table
from pairlens._counting.cuda import count_on_card

pytestmark = pytest.mark.usefixtures("card")


def case_of(X, radii, y=None, X2=None, y2=None, metric="euclidean"):
    y = np.arange(len(X)) % 4 - 1 if y is None else y
    y2 = np.arange(len(X2)) % 3 if X2 is not None and y2 is None else y2
    return Case(X, y, X2, y2, np.asarray(radii, float), metric)


def effort_if_equal_to_cpu(count, **options):
    histogram, job = count
    found, effort = count_on_card(histogram, job, **options)
    for name, expected in histogram.run(job).items():
        assert_array_equal(found[name], expected)
    return effort


def on_and_below_each_distance(X):
    distances = np.unique(distance_table(X))
    return np.append(distances, np.nextafter(distances, 0))


def least_memory(count):
    """The least power of 1.1 that is not refused; the fixed part depends on the card."""
    memory = 100_000
    while True:
        try:
            count_on_card(*count, memory=memory, queue=1)
        except MemoryError:
            memory = int(memory * 1.1)
        else:
            return memory


@given(cases())
def test_counts_equal_the_definition(case):
    assert_tallies_exactly(case, lambda *count: count_on_card(*count)[0])


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("two_sets", [False, True])
def test_streaming_changes_nothing(metric, two_sets):
    rng = np.random.default_rng(0)
    X, X2 = rng.normal(size=(390, 150)), rng.normal(size=(260, 150)) if two_sets else None
    radii = rng.choice(distance_table(X, X2, metric).ravel(), 20)
    count = count_of(case_of(X, radii, X2=X2, metric=metric))
    effort = effort_if_equal_to_cpu(count, memory=least_memory(count), queue=1)
    assert effort.block_pairs == (12 if two_sets else 10)


def test_ties_that_fill_the_queues_lose_no_pair():
    X = np.eye(5)[np.random.default_rng(0).integers(5, size=520)] / 3
    count = count_of(case_of(X, on_and_below_each_distance(X[:20])))
    effort = effort_if_equal_to_cpu(count, queue=1)
    assert effort.full_queues > 3
    assert effort.rechecked == count[1].n_pairs


def test_ties_on_a_grid_need_no_recheck():
    X = np.random.default_rng(0).integers(-3, 4, (200, 40))
    assert effort_if_equal_to_cpu(count_of(case_of(X, np.sqrt(np.arange(500))))).rechecked == 0


def test_few_pairs_of_wide_rows_are_rechecked():
    X = np.random.default_rng(0).normal(size=(256, 512)).astype(np.float32)
    radii = np.quantile(distance_table(X), np.linspace(0.01, 0.99, 64)) * (1 + 1e-4)
    count = count_of(case_of(X, radii), False)
    assert 0 < effort_if_equal_to_cpu(count).rechecked < count[1].n_pairs / 400


def extreme_limbs(high, width):
    """Rows whose lower limbs are all at one end of their range. Zero rows fix the centre."""
    values = [sign * (high << 16) + rest * 257 for sign in (1, -1) for rest in (127, -128)]
    X = np.zeros((40, width))
    X[:4] = np.array(values)[:, None]
    X[4:8] = X[:4] - 1
    X[:8, 0] = 127 << 16
    return X


@pytest.mark.parametrize("high", [0, 1, 126])
def test_the_band_holds_when_the_dropped_products_line_up(high):
    X = extreme_limbs(high, 200)
    effort_if_equal_to_cpu(count_of(case_of(X, on_and_below_each_distance(X))))


def test_rows_too_wide_for_one_int32_sum():
    X = extreme_limbs(126, 45_000)
    effort_if_equal_to_cpu(count_of(case_of(X, on_and_below_each_distance(X[:9])), False))


def test_more_rows_than_one_sweep():
    X = np.random.default_rng(0).normal(size=(4250, 2))
    effort_if_equal_to_cpu(count_of(case_of(X, [0.01, 0.5, 2, np.inf]), False))


def test_classes_that_fill_whole_tiles():
    rng = np.random.default_rng(0)
    y = rng.permutation(np.repeat([-1, 0, 1, 2], [130, 260, 260, 5]))
    effort_if_equal_to_cpu(count_of(case_of(rng.normal(size=(len(y), 3)), [0.5, 1, 3], y)))


@pytest.mark.parametrize("n_radii", [0, 511, 512, 513, 1100])
@pytest.mark.parametrize("crowded", [False, True])
def test_any_number_of_radii(n_radii, crowded):
    X = np.random.default_rng(0).normal(size=(60, 5))
    radii = np.linspace(1, 5, n_radii)
    if crowded and n_radii:  # all but the ends share one cell of the table
        radii[1:-1] = np.linspace(3, 3.0001, n_radii - 2)
    effort_if_equal_to_cpu(count_of(case_of(X, radii)))


@pytest.mark.parametrize(
    "layout",
    [
        lambda X: X[::-1],
        lambda X: X[::2, 1:],
        lambda X: X.T.copy().T,
        lambda X: X.astype(">f4"),
        lambda X: (9 * X).astype(np.int8),
        lambda X: np.broadcast_to(X[0], X.shape),
    ],
)
def test_count_pairs_gives_the_same_result_on_both_devices(layout):
    X = layout(np.random.default_rng(0).normal(size=(70, 6)))
    y = np.arange(len(X)) % 3
    for options in {"per_point": True, "by_class": True}, {"radii": [3, 0, np.inf, 3]}:
        assert pl.count_pairs(X, y, device="cuda", **options) == pl.count_pairs(X, y, **options)


def test_a_count_in_blocks_can_use_the_card():
    X = np.random.default_rng(0).normal(size=(150, 6))
    shards = [X[:100], X[100:]]
    found = pl.count_pairs(shards, radii=[1, 3], device="cuda", memory_limit="200MB")
    assert found == pl.count_pairs(X, radii=[1, 3])


def test_progress_rises_to_the_total():
    X, calls = np.eye(5)[np.arange(700) % 5] / 3, []
    radius = distance_table(X[:2])[0, 1]
    pl.count_pairs(X, radii=radius, device="cuda", progress=lambda *call: calls.append(call))
    done, totals = zip(*calls, strict=True)
    assert set(totals) == {700 * 699 // 2}
    assert list(done) == sorted(done)
    assert 0 < done[-2] < done[-1] == totals[0]


def test_an_interrupt_stops_the_count_and_leaves_the_card_usable():
    def interrupt(done, total):
        if done:
            raise KeyboardInterrupt

    X = np.arange(200)
    with pytest.raises(KeyboardInterrupt):
        pl.count_pairs(X, radii=1, device="cuda", progress=interrupt)
    assert pl.count_pairs(X, radii=1, device="cuda").total == [199]
