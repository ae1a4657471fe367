import dask.array as da
import h5py
import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pairlens as pl
from checks import assert_tallies_exactly, job_of
from hard_cases import cases
from pairlens._counting import default_radii
from pairlens._counting.job import Job, Rows
from pairlens._counting.reductions.nearest import Nearest
from pairlens._counting.scale import Blocks, budget
from pairlens._counting.scale.tiles import Todo
from splits import assert_same_counts, labeled_rows, run_in_blocks, save_shards

EVERYTHING = {"per_point": True, "by_class": True, "unlabeled": -1}


@settings(max_examples=25)
@given(cases(), st.integers(1, 5))
def test_any_block_size_gives_the_definition(case, n_blocks):
    longest = max(len(case.X), 0 if case.X2 is None else len(case.X2))
    assert_tallies_exactly(case, lambda *count: run_in_blocks(*count, 1 + longest // n_blocks))


@settings(max_examples=25)
@given(cases(), st.integers(1, 5), st.sampled_from([1, 4, 70]))
def test_any_block_size_gives_the_same_nearest_rows(case, n_blocks, k):
    job, nearest = job_of(case), Nearest(k, ("any", "different"))
    found = run_in_blocks(nearest, job, 1 + max(len(rows.codes) for rows in job.sets) // n_blocks)
    np.testing.assert_array_equal(found["nearest"], nearest.run(job)["nearest"])


@settings(max_examples=20)
@given(cases(), st.lists(st.integers(0, 300), max_size=6), st.booleans())
def test_any_split_into_shards_gives_the_counts_of_the_whole(case, cuts, placed):
    radii, options = None if placed else case.radii, case.options | EVERYTHING
    expected = pl.count_pairs(case.X, case.y, radii, **options)
    cuts.sort()
    if case.X2 is not None:
        options["against"] = np.split(case.X2, cuts), case.y2
    found = pl.count_pairs(np.split(case.X, cuts), np.split(case.y, cuts), radii, **options)
    assert_same_counts(found, expected)


@given(st.integers(0, 40), st.none() | st.integers(0, 40), st.integers(1, 41), st.integers(1, 41))
def test_tiles_cover_each_pair_once_though_the_block_size_changes(n, m, before, after):
    job = Job([Rows(np.ones((k, 1)), np.ones(k)) for k in (n, m) if k is not None], "euclidean")
    visits = np.zeros((n, n if m is None else m), int)
    tiles = None
    for size, most in [(before, 3), (after, n * 41)]:
        todo = Todo(job, size, tiles)
        for _, tile in zip(range(most), iter(todo.take, None), strict=False):
            assert max(tile.bottom - tile.top, tile.right - tile.left) <= size
            visits[tile.top : tile.bottom, tile.left : tile.right] += 1
            todo.finish([tile])
        tiles = todo.tiles
    assert not tiles
    assert (visits[np.triu_indices(n, 1)] == 1).all() if m is None else (visits == 1).all()


@settings(max_examples=10)
@given(cases(), st.integers(1, 100))
def test_default_radii_ignore_the_blocks(case, block_rows):
    job = job_of(case)
    expected = default_radii(case.X, len(case.radii), case.metric, case.X2)
    np.testing.assert_array_equal(Blocks(job, block_rows).default_radii(len(case.radii)), expected)


@pytest.mark.parametrize("shape", [(9000, 3), (8300, 510)])
def test_default_radii_ignore_how_much_is_read_at_once(shape):
    X, _ = labeled_rows(*shape)
    np.testing.assert_array_equal(default_radii(X, piece=2**15), default_radii(X, piece=2**24))


def test_every_kind_of_shard_holds_the_same_rows(tmp_path):
    X = np.random.default_rng(0).integers(-50, 50, (900, 5))
    parts = np.split(X, 9)
    np.save(tmp_path / "fortran.npy", np.asfortranarray(parts[0], ">f4"))
    np.save(tmp_path / "int8.npy", parts[1].astype(np.int8))
    np.save(tmp_path / "empty.npy", X[:0])
    np.save(tmp_path / "mapped.npy", parts[2].astype(np.float16))
    with h5py.File(tmp_path / "rows.h5", "w") as file:
        shards = [
            tmp_path / "fortran.npy",
            str(tmp_path / "int8.npy"),
            tmp_path / "empty.npy",
            np.load(tmp_path / "mapped.npy", mmap_mode="r"),
            file.create_dataset("rows", data=parts[3]),
            da.from_array(parts[4], chunks=(30, 2)),
            parts[5].astype(ml_dtypes.bfloat16),
            parts[6].tolist(),
            np.vstack(parts[7:]),
        ]
        assert pl.count_pairs(shards, memory_limit="8.2MB", threads=1) == pl.count_pairs(X)


def test_a_memory_limit_changes_no_count_and_progress_only_grows(tmp_path):
    X, y = labeled_rows(1000, 200)
    calls = []
    found = pl.count_pairs(
        save_shards(tmp_path, X, [1, 450]),
        y,
        [25, 19, 21],
        memory_limit="7.8MB",
        threads=1,
        progress=lambda *call: calls.append(call),
        **EVERYTHING,
    )
    assert_same_counts(found, pl.count_pairs(X, y, [25, 19, 21], **EVERYTHING))
    assert len(calls) > 10
    assert calls == sorted(calls)
    assert calls.index((found.n_pairs, found.n_pairs)) == len(calls) - 1


def test_blocks_go_through_the_chosen_backend(monkeypatch):
    X, y = labeled_rows(150)
    expected = pl.count_pairs(X, y, 3)
    monkeypatch.delattr(pl._core, "count")
    assert pl.count_pairs(np.split(X, 3), y, 3, backend="numpy") == expected


def test_rows_too_large_for_the_machine_are_counted_in_blocks(monkeypatch):
    X, y = labeled_rows(1100, 512)
    expected = pl.count_pairs(X, y)
    monkeypatch.setattr(budget, "memory_ceiling", lambda: X.nbytes)
    calls = []
    assert pl.count_pairs(X, y, progress=lambda *call: calls.append(call)) == expected
    assert len(calls) > 50


def test_labels_of_shards_keep_their_types():
    counts = pl.count_pairs([np.zeros((2, 1))] * 2, [np.array([1, 1]), np.array(["1", ""])], 0)
    assert (counts.same[0], counts.different[0], counts.total[0]) == (1, 2, 6)


@pytest.mark.parametrize(
    ("text", "size"),
    [("128MB", 128e6), ("2 GiB", 2**31), ("1.5g", 1.5e9), ("4096", 4096), (1e9, 1e9)],
)
def test_sizes_mean_what_they_say(text, size):
    assert budget.check_memory_limit(text) == size


@pytest.mark.parametrize("limit", ["lots", "1,5GB", "-1MB", 0, -1, True, np.nan, np.inf, [1]])
def test_a_limit_that_is_no_size_is_refused(limit):
    with pytest.raises(ValueError, match="memory_limit must be"):
        pl.count_pairs([1, 2], memory_limit=limit)


def test_a_limit_that_is_too_low_is_refused_with_one_that_works():
    X, y = labeled_rows(3000)
    with pytest.raises(ValueError, match=r"needs at least (\d+) MB") as refusal:
        pl.count_pairs(X, y, per_point=True, memory_limit="4MB")  # less than the result
    enough = str(refusal.value).split("at least ")[1].split(";")[0]
    assert pl.count_pairs(X[:1200], y[:1200], per_point=True, memory_limit=enough).n == 1200


def _truncate(path):
    path.write_bytes(path.read_bytes()[:-5])


def _spoil_a_row(path):
    rows = np.load(path)
    rows[7, 2] = np.nan
    np.save(path, rows)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (_truncate, "is cut short"),
        (lambda path: path.write_bytes(b""), "is cut short"),
        (lambda path: path.write_text("1,2,3\n4,5,6\n"), "no .npy file"),
        (lambda path: path.unlink(), "No such file"),
        (lambda path: np.save(path, np.ones((200, 9))), "has 9 columns and .* has 8"),
        (lambda path: np.save(path, np.ones((200, 8, 2))), "must be 2-D"),
        (lambda path: np.save(path, np.ones((200, 8), complex)), "real numbers"),
        (lambda path: np.save(path, np.ones((200, 8), object)), "no .npy file of numbers"),
        (lambda path: np.save(path, np.ones((199, 8))), "199 rows, and 200 labels"),
        (_spoil_a_row, "NaN in row 7, column 2"),
    ],
)
@pytest.mark.parametrize("which", [0, 2])
@pytest.mark.parametrize("radii", [None, 3])
def test_a_bad_shard_is_named_before_any_pair_is_counted(tmp_path, damage, message, which, radii):
    X, y = labeled_rows()
    paths = save_shards(tmp_path, X, [200, 400])
    damage(paths[which])
    with pytest.raises((ValueError, TypeError, OSError), match=message) as refusal:
        pl.count_pairs(paths, np.split(y, 3), radii, progress=lambda *_: pytest.fail("it began"))
    assert paths[which].name in str(refusal.value)


def test_a_bad_row_of_a_matrix_keeps_its_number():
    X, _ = labeled_rows(1000, 200)
    X[900] = 0
    with pytest.raises(ValueError, match="row 900 of X is all zero"):
        pl.count_pairs(X, metric="cosine", memory_limit="7.8MB", threads=1)


def test_a_folder_and_chunks_of_unknown_size_are_refused_with_the_remedy(tmp_path):
    with pytest.raises(ValueError, match=r"is a folder; list its \.npy files"):
        pl.count_pairs(tmp_path)
    X = da.ones((10, 2), chunks=5)
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        pl.count_pairs(X[X[:, 0] > 0])
