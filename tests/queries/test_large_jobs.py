"""The pair questions under a memory limit, with a checkpoint, on a cluster, and from files."""

import numpy as np
import pytest
from distributed import Client
from numpy.testing import assert_equal

import pairlens as pl
from pairlens._counting.scale import blocked, checkpoint
from query_checks import in_blocks
from splits import Stop, labeled_rows, save_shards, stop_after

X, Y = labeled_rows(700)
X[600:640] = X[:40] + np.float32(1e-5)
X[640:] = X[50] + np.random.default_rng(0).normal(size=(60, 8)) * 1e-5
LABELS = {"y": Y, "unlabeled": -1}
QUESTIONS = {
    "nearest": lambda X, **how: tuple(pl.nearest_neighbors(X, k=3, **how)),
    "pairs": lambda X, **how: tuple(pl.pairs_within(X, 1.5, **how)),
    "duplicates": lambda X, **how: pl.duplicates(X, **LABELS, **how),
    "verification": lambda X, **how: pl.verification(X, **LABELS, groups=np.arange(700) % 3, **how),
    "retrieval": lambda X, **how: pl.retrieval(X, **LABELS, groups=np.arange(700) % 3, **how),
}
every_question = pytest.mark.parametrize("ask", QUESTIONS.values(), ids=QUESTIONS)


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "set_as_default": False}
    with Client(n_workers=1, threads_per_worker=2, **options) as client:
        yield client


@every_question
def test_files_under_a_limit_give_the_same_and_progress_only_grows(ask, tmp_path):
    calls, paths = [], save_shards(tmp_path, X, [1, 450])
    found = ask(paths, memory_limit="30MB", threads=1, progress=lambda *call: calls.append(call))
    assert_equal(found, ask(X))
    assert calls == sorted(calls)
    assert [done for done, total in calls].index(calls[-1][1]) == len(calls) - 1
    assert_equal(ask(str(save_shards(tmp_path, X, [])[0])), found)


@every_question
def test_a_cluster_gives_the_same(ask, client, tmp_path):
    assert_equal(ask([*save_shards(tmp_path, X[:300], []), X[300:]], client=client), ask(X))


@every_question
def test_a_checkpoint_resumes_and_refuses_other_rows(ask, tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint, "_WORK_PER_SAVE", 0)
    monkeypatch.setattr(blocked, "_ROWS_FOR_FULL_SPEED", 150)
    monkeypatch.setattr(blocked, "_SECONDS_FOR_A_TILE", 0)
    path, calls = tmp_path / "state", []
    with pytest.raises(Stop):
        ask(X, checkpoint=path, progress=stop_after(0.6))
    assert_equal(ask(X, checkpoint=path, progress=lambda *call: calls.append(call)), ask(X))
    assert calls[0][0] > 0.35 * calls[0][1]
    with pytest.raises(ValueError, match="other rows"):
        ask(X * 2, checkpoint=path)
    with pytest.raises(ValueError, match="another purpose"):
        pl.count_pairs(X, checkpoint=path)


def test_a_checkpoint_holds_every_pass_and_knows_its_groups(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint, "_WORK_PER_SAVE", 0)
    ask, path, calls = QUESTIONS["verification"], tmp_path / "state", []
    with in_blocks(200, 20_000):
        with pytest.raises(Stop):
            ask(X, checkpoint=path, progress=stop_after(0.8))
        assert "pass 2/todo" in np.load(path)
        found = ask(X, checkpoint=path, progress=lambda *call: calls.append(call))
        with pytest.raises(ValueError, match="another group"):
            pl.verification(X, **LABELS, groups=np.arange(700) % 4, checkpoint=path)
    assert found == ask(X)
    assert calls[1][0] > 0.6 * calls[1][1]


@every_question
def test_a_bad_row_is_named_and_cuda_is_refused(ask, tmp_path):
    bad = X.copy()
    bad[507, 1] = np.nan
    with pytest.raises(ValueError, match="X has NaN in row 507,"):
        ask(bad)
    with pytest.raises(ValueError, match=r"part-1\.npy has NaN in row 7,"):
        ask(save_shards(tmp_path, bad, [500]))
    with pytest.raises(ValueError, match="does not run on device='cuda'"):
        ask(X, device="cuda")


def test_lists_of_batches_are_taken_everywhere():
    torch = pytest.importorskip("torch")
    batches, labels = list(torch.tensor(X).split(256)), list(torch.tensor(Y + 1).split(256))
    assert_equal(QUESTIONS["nearest"](batches), QUESTIONS["nearest"](X))
    assert pl.retrieval(batches, labels) == pl.retrieval(X, Y + 1)
