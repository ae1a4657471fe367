"""What `signal` accepts, and what it says of the rest."""

import tracemalloc

import numpy as np
import pytest

import pairlens as pl

METHODS = ["auto", "neighbors", "ross", "probe"]
Y = np.arange(60) % 3
OLD, NEW = np.random.default_rng(0).normal(size=(2, 60, 50)) + 0.3 * Y[:, None]


@pytest.mark.parametrize("method", METHODS)
def test_unlabeled_rows_are_as_good_as_absent(method):
    new, old = np.r_[NEW, 9 * OLD], np.r_[OLD, NEW]
    found = pl.signal(new, np.r_[Y, [-1] * 60], old, unlabeled=-1, method=method)
    assert (found.n, found.n_labeled_used) == (120, 60)
    assert found.interval == pl.signal(NEW, Y, OLD, method=method).interval


def test_without_given_the_headroom_is_the_entropy_of_the_labels():
    found = pl.signal(NEW, [*"abc"] * 20)
    assert found.headroom == found.label_entropy == pytest.approx(np.log2(3))


def test_the_result_depends_on_the_seed_and_not_on_threads():
    one, two = (pl.signal(NEW, Y, OLD, threads=threads).bits for threads in (1, 2))
    assert one == pytest.approx(two, abs=1e-4)  # BLAS sums in another order
    assert pl.signal(NEW, Y, OLD, seed=1).headroom != pl.signal(NEW, Y, OLD).headroom


@pytest.mark.parametrize("dtype", ["f2", ">f8", "g", "i1", "u8", "?"])
def test_the_dtype_changes_nothing_and_the_input_is_left_alone(dtype):
    bits = (NEW[:, :3] > 0.3).astype(dtype)
    bits.flags.writeable = False
    assert pl.signal(bits, Y) == pl.signal(bits.astype(float), Y)


def test_cosine_ignores_the_length_of_rows():
    lengths = 4.0 ** Y[:, None]
    assert pl.signal(NEW * lengths, Y, metric="cosine") == pl.signal(NEW, Y, metric="cosine")
    assert pl.signal(NEW * lengths, Y).bits > pl.signal(NEW, Y).bits


def test_a_result_loads_back():
    found = pl.signal(NEW, Y, OLD)
    assert pl.Signal.from_json(found.to_json()) == found


@pytest.mark.parametrize("method", METHODS)
def test_a_small_class_is_named_and_a_lone_row_left_out(method):
    y = np.array(["cat", "dog"] * 28 + ["eel"] * 3 + ["fox"])
    with pytest.warns(UserWarning, match="class 'fox' has 1 row, class 'eel' has 3 rows") as caught:
        found = pl.signal(NEW, y, OLD, method=method)
    assert caught[0].filename == __file__
    assert (found.n_labeled_used, found.n_classes) == (59, 3)
    assert np.isfinite(found.interval).all()


@pytest.mark.parametrize("method", METHODS)
def test_two_rows_a_class_give_one_warning_and_a_result(method):
    with pytest.warns(UserWarning, match="30 classes are this small") as caught:
        assert np.isfinite(pl.signal(NEW, np.arange(60) // 2, method=method).bits)
    assert len(caught) == 1


def test_a_class_no_larger_than_k_is_named():
    with pytest.warns(UserWarning, match="class 0 has 20 rows.*wants 21"):
        pl.signal(NEW, Y, method="ross", k=20)


def test_exact_warns_of_continuous_features():
    with pytest.warns(UserWarning, match="60 of 60 rows equal no other row"):
        pl.signal(NEW, Y, method="exact")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"given": OLD[:59]}, "given has 59 rows and new has 60"),
        ({"given": {"a": OLD, "b": OLD[:5]}}, "given 'a' has 60 rows and given 'b' has 5"),
        ({"y": Y[:7]}, "y has 7 labels for 60 rows"),
        ({"y": None}, "y: no row has a label"),
        ({"y": [1] * 60}, "y: there is only one class, 1,"),
        ({"y": np.arange(60)}, "class 0 has 1 row.*60 classes are this small"),
        ({"new": np.where(Y == 2, np.nan, 1)}, "new has NaN in row 2"),
        ({"given": Y, "metric": "cosine"}, "row 0 of given is all zero"),
        ({"y": NEW[:, 0]}, "y looks like a continuous target"),
        ({"y": NEW[:, 0].round(1).astype(str), "method": "ross"}, "continuous target"),
        ({"new": np.arange(20_001), "y": np.arange(20_001), "given": None}, "limit is 20,000"),
        ({"method": "best"}, "method must be one of auto"),
        ({"metric": "l1"}, "metric"),
        ({"device": "tpu"}, "device"),
        ({"confidence": 95}, "confidence"),
        ({"k": 0}, "k must"),
        ({"seed": -1}, "seed"),
        ({"threads": 0}, "threads"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        pl.signal(**{"new": NEW, "y": Y, "given": OLD, **change})


@pytest.mark.parametrize("method", ["auto", "neighbors", "ross"])
def test_memory_grows_no_faster_than_the_rows(method):
    def peak(n):
        X = np.random.default_rng(0).normal(size=(n, 50))
        tracemalloc.start()
        pl.signal(X, np.arange(n) % 2, method=method)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    small = peak(1000)
    assert peak(4000) < 5 * small
