import errno
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pairlens as pl
from checks import assert_tallies_exactly
from hard_cases import cases
from pairlens._counting.scale import blocked, checkpoint
from splits import Stop, assert_same_counts, labeled_rows, run_in_blocks, save_shards, stop_after

EVERYTHING = {"per_point": True, "by_class": True, "unlabeled": -1}
RADII = [4, 2, 3]


@pytest.fixture(autouse=True)
def save_after_each_small_tile(monkeypatch):
    monkeypatch.setattr(checkpoint, "_WORK_PER_SAVE", 0)
    monkeypatch.setattr(blocked, "_ROWS_FOR_FULL_SPEED", 150)
    monkeypatch.setattr(blocked, "_SECONDS_FOR_A_TILE", 0)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "state"


def count_half(path, X, y, radii=RADII, **options):
    with pytest.raises(Stop):
        pl.count_pairs(X, y, radii, checkpoint=path, progress=stop_after(0.5), **options)


def resume(path, X, y, radii=RADII, **options):
    """The counts, and the share of the pairs that did not have to be counted again."""
    calls = []
    counts = pl.count_pairs(
        X, y, radii, checkpoint=path, progress=lambda *call: calls.append(call), **options
    )
    return counts, calls[0][0] / calls[0][1]


@settings(max_examples=10)
@given(cases(), st.floats(0, 1), st.integers(60, 200), st.integers(60, 200))
def test_a_count_resumes_exactly_with_any_block_size(tmp_path_factory, case, share, before, after):
    def interrupted(*count):
        path = tmp_path_factory.mktemp("run") / "state"
        try:
            return run_in_blocks(*count, before, stop_after(share), checkpoint=path)
        except Stop:
            return run_in_blocks(*count, after, checkpoint=path)

    assert_tallies_exactly(case, interrupted)


def test_quick_tiles_grow_and_a_run_resumes_among_them(path, monkeypatch):
    monkeypatch.setattr(blocked, "_ROWS_FOR_FULL_SPEED", 10)
    monkeypatch.setattr(blocked, "_SECONDS_FOR_A_TILE", 60)
    saves, save = [], checkpoint.Checkpoint.save
    monkeypatch.setattr(checkpoint.Checkpoint, "save", lambda *a: saves.append(1) or save(*a))
    X, y = labeled_rows()
    count_half(path, X, y, **EVERYTHING)
    assert_same_counts(
        resume(path, X, y, **EVERYTHING)[0], pl.count_pairs(X, y, RADII, **EVERYTHING)
    )
    assert len(saves) < 30  # of 528 tiles at the first size


def test_a_count_resumes_after_a_kill(tmp_path, path):
    X, y = labeled_rows()
    np.savez(tmp_path / "rows.npz", X=X, y=y)
    script = """
import os, sys, numpy, pairlens
from pairlens._counting.scale import blocked, checkpoint
blocked._ROWS_FOR_FULL_SPEED, blocked._SECONDS_FOR_A_TILE, checkpoint._WORK_PER_SAVE = 100, 0, 0
pairlens.count_pairs(
    **numpy.load("rows.npz"), per_point=True, checkpoint="state",
    progress=lambda done, total: 2 * done > total and os.kill(os.getpid(), 9),
)"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == -9
    counts, kept = resume(path, X, y, None, per_point=True)
    assert 0.4 < kept < 0.6
    assert_same_counts(counts, pl.count_pairs(X, y, per_point=True))


def test_the_same_values_resume_however_they_are_stored(tmp_path, path):
    X, y = labeled_rows()
    count_half(path, X, y)
    counts, kept = resume(path, save_shards(tmp_path, X.astype(">f8"), [7, 333]), y)
    assert kept > 0.4
    assert counts == pl.count_pairs(X, y, RADII)
    assert resume(path, X, y) == (counts, 1)


def _one_ulp_off(X):
    X = X.copy()
    X[-1, -1] = np.nextafter(X[-1, -1], X.dtype.type(np.inf))
    return X


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda X, y: {"X": _one_ulp_off(X)}, "other rows"),
        (lambda X, y: {"X": X[::-1]}, "other rows"),
        (lambda X, y: {"X": X[:-1], "y": y[:-1]}, "other rows"),
        (lambda X, y: {"against": (X, y)}, "other rows"),
        (lambda X, y: {"y": np.roll(y, 1)}, "other labels"),
        (lambda X, y: {"unlabeled": -1}, "other labels"),
        (lambda X, y: {"radii": [4, 2, np.nextafter(3, 4)]}, "other radii"),
        (lambda X, y: {"radii": None}, "other radii"),
        (lambda X, y: {"metric": "cosine"}, "another metric"),
        (lambda X, y: {"per_point": True}, "per_point"),
    ],
)
def test_a_checkpoint_of_another_count_is_refused_and_kept(path, change, message):
    X, y = labeled_rows(200)
    count_half(path, X, y)
    saved = path.read_bytes()
    with pytest.raises(ValueError, match=message):
        pl.count_pairs(**{"X": X, "y": y, "radii": RADII} | change(X, y), checkpoint=path)
    assert path.read_bytes() == saved


def _flip_a_count(saved):
    place = saved.index(b"counts.npy") + 170
    return saved[:place] + bytes([saved[place] ^ 1]) + saved[place + 1 :]


@pytest.mark.parametrize(
    "damage", [lambda saved: saved[:-30], _flip_a_count, lambda _: b"", lambda _: b"notes\n"]
)
def test_a_damaged_or_foreign_file_is_refused_and_kept(path, damage):
    X, y = labeled_rows(200)
    count_half(path, X, y)
    path.write_bytes(content := damage(path.read_bytes()))
    with pytest.raises(ValueError, match="damaged, or is not a pairlens checkpoint"):
        resume(path, X, y)
    assert path.read_bytes() == content


def test_a_newer_format_and_a_missing_folder_are_refused(tmp_path):
    np.savez(tmp_path / "new.npz", pairlens_checkpoint=2)
    with pytest.raises(ValueError, match=r"format 2.*upgrade pairlens"):
        pl.count_pairs([1, 2], checkpoint=tmp_path / "new.npz")
    with pytest.raises(FileNotFoundError, match="there is no folder"):
        pl.count_pairs([1, 2], checkpoint=tmp_path / "absent" / "state")


def fill_the_disk_after(monkeypatch, n_saves):
    savez, room = np.savez, iter(range(n_saves))

    def save(file, **arrays):
        if next(room, None) is None:
            file.write(b"PK half an archive")
            raise OSError(errno.ENOSPC, "No space left on device")
        savez(file, **arrays)

    monkeypatch.setattr(np, "savez", save)


def test_a_full_disk_leaves_the_last_checkpoint_whole_and_the_count_going(monkeypatch, path):
    X, y = labeled_rows()
    expected = pl.count_pairs(X, y, RADII)
    with monkeypatch.context() as patch, pytest.warns(UserWarning, match="No space left"):
        fill_the_disk_after(patch, 5)
        assert resume(path, X, y) == (expected, 0)
    assert list(path.parent.iterdir()) == [path]
    counts, kept = resume(path, X, y)
    assert counts == expected
    assert 0.2 < kept < 0.6


def test_a_disk_that_is_full_from_the_start_stops_the_count(monkeypatch, path):
    fill_the_disk_after(monkeypatch, 0)
    with pytest.raises(OSError, match=r"No space left.*state"):
        pl.count_pairs([1, 2], checkpoint=path)


def test_a_stored_checkpoint_of_format_1_still_resumes(path):
    """Written by `count_half` with these arguments, in blocks of 4 rows. Never write it again."""
    shutil.copy(Path(__file__).with_name("checkpoint-format-1.npz"), path)
    X, y = np.arange(36).reshape(12, 3) * 7 % 11 / 4, np.arange(12) % 4 - 1
    counts, kept = resume(path, X, y, **EVERYTHING)
    assert 0.3 < kept < 0.7
    assert counts == pl.count_pairs(X, y, RADII, **EVERYTHING)
