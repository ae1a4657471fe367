import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import pdist, squareform

from pairlens._stats.copies import equal_rows, find_copies
from pairlens._stats.items import first_copies, stand_ins


def first_with_the_same(items):
    _, first, item = np.unique(items, axis=0, return_index=True, return_inverse=True)
    return first[item.ravel()]


@given(
    npst.arrays(
        float,
        npst.array_shapes(min_dims=2, max_dims=2, max_side=9),
        elements=st.sampled_from([0.0, -0.0, 1.0, 5e-324]),
    )
)
def test_equal_rows_are_those_that_numpy_finds(rows):
    np.testing.assert_array_equal(equal_rows(rows), first_with_the_same(rows + 0.0))


@given(
    st.sampled_from([0, 1e-6, 1e-3, 0.03]),
    st.sampled_from([61, 120, 1500]),
    st.sampled_from(["euclidean", "cosine"]),
    st.integers(0, 99),
)
def test_planted_copies_are_found_whatever_their_noise_and_number(noise, n, metric, seed):
    random = np.random.default_rng(seed)
    items = random.integers(60, size=n)
    rows = random.normal(size=(60, 48))[items] + noise * random.normal(size=(n, 48))
    found = find_copies(rows, metric, 1)
    np.testing.assert_array_equal(found.first, first_with_the_same(items))
    if noise:
        within = squareform(pdist(rows, metric)) <= found.radius
        assert connected_components(within)[0] == len(set(items))


@pytest.mark.parametrize("width", [1, 2, 3, 64])
def test_ordinary_rows_have_no_copies_even_on_a_line(width):
    for seed in range(20):
        rows = np.random.default_rng(seed).normal(size=(500, width))
        found = find_copies(rows, "euclidean", 1)
        assert found.radius == 0 and (found.first == np.arange(500)).all()


def test_one_near_copy_among_many_rows_is_found():
    rows = np.random.default_rng(0).normal(size=(2000, 32)).astype(np.float32)
    rows[7] = rows[1500] * np.float32(1 + 1e-6)
    first = find_copies(rows, "euclidean", 1).first
    assert np.flatnonzero(first != np.arange(2000)).tolist() == [1500] and first[1500] == 7


RANDOM = np.random.default_rng(0)
Y = np.arange(400, dtype=np.int32) % 4
PAIRS = np.arange(400, dtype=np.int32) // 2


def kept(codes, *matrices):
    first = first_copies(matrices, np.arange(len(codes)), codes.max() + 1, "euclidean", 1)
    return np.unique(stand_ins(first, codes)).tolist()


@pytest.mark.parametrize(
    ("codes", "rows"),
    [
        (Y, np.eye(4)[Y]),
        (Y, RANDOM.normal(size=(4, 30))[Y] + 1e-4 * RANDOM.normal(size=(400, 30))),
        (PAIRS // 2, RANDOM.normal(size=(100, 30))[PAIRS // 2] + RANDOM.normal(0, 0.02, (400, 30))),
        (Y, RANDOM.integers(3, size=(400, 4))),
        (Y, RANDOM.normal(size=(15, 30))[RANDOM.integers(15, size=400)]),
        (Y, np.ones((400, 3))),
    ],
    ids=[
        "one-hot",
        "tight classes",
        "many tight classes",
        "discrete",
        "looked-up values",
        "constant",
    ],
)
def test_values_that_repeat_are_not_copies(codes, rows):
    assert kept(codes, rows) == list(range(400))


@pytest.mark.parametrize("scale", [1e-150, 1, 1e300])
def test_an_item_counts_once_with_its_commonest_label(scale):
    rows = RANDOM.normal(size=(8, 20))[[*range(8), 0, 0, 1, 2]] + 1e-6 * RANDOM.normal(
        size=(12, 20)
    )
    codes = np.array([0, -1, 0, 1, 0, 1, 0, 1, 1, 1, 0, -1], np.int32)
    assert kept(np.where(np.arange(12) == 9, -1, codes), scale * rows) == [0, *range(2, 8), 10]
    codes[9] = 1
    codes[[0, 8]] = 1, 0
    assert kept(codes, scale * rows) == [0, *range(2, 8), 10]


def test_copies_under_one_encoder_are_copies_and_a_category_under_one_is_not():
    doubled, fresh = RANDOM.normal(size=(200, 30))[PAIRS], RANDOM.normal(size=(400, 30))
    assert kept(PAIRS % 2, doubled, doubled[:, :3]) == list(range(0, 400, 2))
    assert kept(PAIRS % 2, doubled, fresh) == list(range(0, 400, 2))
    assert kept(PAIRS % 2, doubled[np.arange(400) // 10 * 2], fresh) == list(range(400))


WIDE = RANDOM.normal(size=(200, 30))
TWICE = {
    "equal": WIDE[PAIRS],
    "near": WIDE[PAIRS] + RANDOM.normal(0, 1e-3, (400, 30)),
    "half precision": np.where(Y[:, None] % 2, WIDE[PAIRS], WIDE[PAIRS].astype(np.float16)),
    "near, with dead columns": np.pad(WIDE, [(0, 0), (0, 9)])[PAIRS]
    + RANDOM.normal(0, 1e-3, (400, 39)),
    "beside a loud whole number": np.c_[1e4 * RANDOM.integers(70, size=200), WIDE][PAIRS],
    "inside tight classes": (1e3 * RANDOM.normal(size=(4, 30))[Y[:200]] + WIDE)[PAIRS],
    "discrete, and too even for chance": np.unpackbits(
        RANDOM.permutation(256).astype("u1")[PAIRS, None], axis=1
    ),
}


@pytest.mark.parametrize("rows", TWICE.values(), ids=TWICE)
@pytest.mark.parametrize("codes", [PAIRS % 2, Y, PAIRS], ids=["agree", "disagree", "ids"])
def test_no_label_decides_what_is_a_copy(rows, codes):
    assert kept(codes, rows) == list(range(0, 400, 2))
