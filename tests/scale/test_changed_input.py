"""A file that changes under a run gives an error, and no checkpoint of mixed rows."""

import os
from contextlib import nullcontext
from pathlib import Path

import h5py
import numpy as np
import pyarrow as pa
import pytest
from pyarrow import feather

import pairlens as pl
from command_line import run
from pairlens._counting.scale import blocked, checkpoint
from pairlens._io import encoders
from splits import labeled_rows

X, Y = labeled_rows(400)
Y = Y + 1
CHANGED = r"rows\.\w+ changed while it was being read"


@pytest.fixture(autouse=True)
def rows_on_disk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(checkpoint, "_WORK_PER_SAVE", 0)
    monkeypatch.setattr(blocked, "_ROWS_FOR_FULL_SPEED", 100)
    monkeypatch.setattr(blocked, "_SECONDS_FOR_A_TILE", 0)
    np.save("rows.npy", X)
    os.utime("rows.npy", (0, 0))  # or the clock might not tick before the change


def once(change, share=0.0):
    due = [change]

    def progress(done, total):
        if done >= share * total and due:
            due.pop()()

    return progress


def overwrite(name="rows.npy"):
    """With what it holds already, so that a run goes on to its end."""
    with open(name, "rb+") as file:
        first = file.read(1)
        file.seek(0)
        file.write(first)


def through_a_map():
    np.load("rows.npy", mmap_mode="r+")[:] = 2 * X


def replace():
    np.save("new.npy", 2 * X)
    os.replace("new.npy", "rows.npy")


def keeping_the_date():
    np.save("rows.npy", 2 * X)
    os.utime("rows.npy", (0, 0))


CHANGES = {
    "saved again": lambda: np.save("rows.npy", 2 * X),
    "through a map": through_a_map,
    "replaced": replace,
    "keeping the date": keeping_the_date,
    "cut short": lambda: os.truncate("rows.npy", 200),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_in_mid_count_is_refused_and_the_checkpoint_holds_none_of_it(change):
    def count(**options):
        return pl.count_pairs("rows.npy", Y, [3, 4], checkpoint="state", **options)

    with pytest.raises(ValueError, match=CHANGED):
        count(progress=once(CHANGES[change], 0.4))
    np.save("rows.npy", 2 * X)
    with pytest.raises(ValueError, match="from a count with other rows"):
        count()
    np.save("rows.npy", X)
    calls = []
    assert count(progress=lambda *call: calls.append(call)) == pl.count_pairs(X, Y, [3, 4])
    assert 0.4 <= calls[0][0] / calls[0][1] < 0.6


def test_a_change_that_no_date_shows_is_found_in_the_rows_and_the_checkpoint_goes():
    rows = X.copy()
    progress = once(lambda: np.negative(rows, out=rows), 0.4)
    with pytest.raises(ValueError, match="X changed while"):
        pl.count_pairs(rows, Y, 3, checkpoint="state", progress=progress)
    assert not Path("state").exists()


def test_a_store_that_is_no_file_is_read_again_at_the_end():
    class Store:
        shape, dtype, ndim, chunks = X.shape, X.dtype, 2, (50, 8)

        def __getitem__(self, where):
            return rows[where]

    rows = X.copy()
    with pytest.raises(ValueError, match="X changed while"):
        pl.count_pairs(Store(), Y, 3, progress=once(lambda: np.negative(rows, out=rows)))


CALLS = {
    "count": pl.count_pairs,
    "against": lambda rows, **options: pl.count_pairs(X, against=(rows, Y), **options),
    "shards": lambda rows, **options: pl.count_pairs([X, rows[5:]], **options),
    "neighbors": pl.nearest_neighbors,
    "within": lambda rows, **options: pl.pairs_within(X=rows, radius=1, **options),
    "estimate": pl.estimate_pairs,
    "profile": pl.profile,
    "duplicates": pl.duplicates,
    "verification": lambda rows, **options: pl.verification(rows, Y, **options),
    "retrieval": lambda rows, **options: pl.retrieval(rows, Y, **options),
    "rank": lambda rows, **options: pl.rank({"a": rows}, Y, **options),
    "predict": lambda rows, **options: pl.predict(rows, [*Y[:20]] + [None] * 380, **options),
    "suggest": pl.suggest,
}


@pytest.mark.parametrize("call", CALLS)
def test_every_function_watches_a_mapped_file(call):
    with pytest.raises(ValueError, match=CHANGED):
        CALLS[call](np.load("rows.npy", mmap_mode="r"), progress=once(overwrite))


@pytest.mark.parametrize("name", ["rows.npy", "rows.h5", "rows.arrow"])
def test_what_a_reader_has_mapped_is_watched(name):
    with h5py.File("rows.h5", "w") as file:
        file["embedding"] = X
    feather.write_feather(pa.table({"embedding": list(X)}), "rows.arrow", "uncompressed")
    os.utime(name, (0, 0))
    with pytest.raises(ValueError, match=CHANGED):
        pl.count_pairs(pl.read(name).matrix, progress=once(lambda: overwrite(name)))


def test_a_change_during_the_reading_is_refused(monkeypatch):
    find_keys = encoders.find_keys
    monkeypatch.setattr(encoders, "find_keys", lambda *given: overwrite() or find_keys(*given))
    with pytest.raises(ValueError, match=CHANGED):
        pl.read("rows.npy")


def test_the_command_refuses_a_change_while_it_waits_for_a_cluster(monkeypatch, capsys):
    monkeypatch.setattr("pairlens._cli.count._client_of", lambda _: nullcontext(replace()))
    status, out, err = run(capsys, "count", "rows.npy")
    assert (status, out) == (1, "") and "rows.npy changed while" in err


def test_a_map_that_was_cut_short_before_the_call_is_not_touched():
    mapped = np.load("rows.npy", mmap_mode="r")
    os.truncate("rows.npy", 0)
    with pytest.raises(ValueError, match=CHANGED):
        pl.count_pairs(mapped)


@pytest.mark.parametrize(
    "harmless",
    [
        lambda: os.chmod("rows.npy", 0o400),
        lambda: os.link("rows.npy", "backup"),
        lambda: os.remove("rows.npy"),
    ],
)
def test_what_leaves_the_rows_alone_does_not_stop_a_count(harmless):
    mapped = np.load("rows.npy", mmap_mode="r")
    assert pl.count_pairs(mapped, progress=once(harmless)) == pl.count_pairs(X)
