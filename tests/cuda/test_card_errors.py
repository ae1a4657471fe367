"""When the card cannot count, the user is told why, and the CPU does not step in."""

import re
import sys

import numpy as np
import pytest

import pairlens as pl
from checks import count_of
from hard_cases import Case
from pairlens._counting import cuda

X = np.random.default_rng(0).normal(size=(60, 4))
Y = np.arange(60) % 2
CALLS = {
    "count_pairs": lambda **options: pl.count_pairs(X, Y, **options),
    "no pairs": lambda **options: pl.count_pairs(X[:1], **options),
    "profile": lambda **options: pl.profile(X, Y, **options),
    "rank": lambda **options: pl.rank({"a": X, "b": X[:, :2]}, Y, **options),
    "signal": lambda **options: pl.signal(X[:, 2:], Y, given=X[:, :2], **options),
}


@pytest.fixture
def not_built(monkeypatch):
    monkeypatch.setattr(cuda, "_cuda", None)
    monkeypatch.setitem(sys.modules, "pairlens._cuda", None)


@pytest.mark.parametrize("call", CALLS)
def test_without_the_build_every_entry_says_how_to_get_it(not_built, call):
    with pytest.raises(RuntimeError, match=r"not built.*PAIRLENS_CUDA=ON"):
        CALLS[call](device="cuda")


@pytest.mark.parametrize("call", CALLS)
def test_an_unknown_device_is_refused(call):
    with pytest.raises(ValueError, match="device must be 'cpu' or 'cuda', not 'gpu'"):
        CALLS[call](device="gpu")


def test_the_numpy_backend_takes_no_card():
    with pytest.raises(ValueError, match="runs on the CPU"):
        pl.count_pairs(X, device="cuda", backend="numpy")


def test_show_config_gives_the_reason(not_built, capsys):
    pl.show_config()
    assert "CUDA: not built" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("setting", "value", "message"),
    [
        ("ERROR", 35, "no NVIDIA driver for CUDA 13"),
        ("ERROR", 100, "no NVIDIA GPU"),
        ("ERROR", 3, "forked"),
        ("MAJOR", 7, "too old"),
    ],
)
def test_a_machine_without_a_fit_card_is_refused(emulated, monkeypatch, setting, value, message):
    monkeypatch.setenv(f"EMULATED_{setting}", str(value))
    with pytest.raises(RuntimeError, match=f"device='cuda' is not available: .*{message}"):
        pl.count_pairs(X, device="cuda")


def test_a_full_card_is_refused(emulated, monkeypatch):
    monkeypatch.setenv("EMULATED_BYTES", "1000000")
    with pytest.raises(MemoryError, match=r"needs at least \d+ MiB on the GPU"):
        pl.count_pairs(X, device="cuda")


def test_a_card_that_miscounts_is_refused_every_time(card, monkeypatch):
    def miscount(histogram, job, count=cuda.count_on_card):
        tally, effort = count(histogram, job)
        tally["points"][0, -1, -1] += 1
        return tally, effort

    cuda._self_check.cache_clear()
    monkeypatch.setattr(cuda, "count_on_card", miscount)
    for _ in range(2):
        with pytest.raises(RuntimeError, match="self-check"):
            pl.count_pairs(X, device="cuda")


@pytest.mark.parametrize(
    ("value", "metric"), [(np.nan, "euclidean"), (-np.inf, "cosine"), (0, "cosine")]
)
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_a_bad_row_is_named_as_on_the_cpu(card, value, metric, dtype):
    bad = X.astype(dtype)
    bad[[41, 57]] = value
    for first, against in (bad, None), (X, bad), (X[:0], bad):
        options = {"radii": 1, "metric": metric, "against": against}
        with pytest.raises(ValueError, match="row 41") as on_cpu:
            pl.count_pairs(first, **options)
        with pytest.raises(ValueError, match=re.escape(str(on_cpu.value))):
            pl.count_pairs(first, device="cuda", **options)


def test_a_bad_row_in_a_late_block_is_found_before_any_counting(emulated):
    rows = np.ones((2000, 100))
    rows[1999, 7] = np.nan
    count = count_of(Case(rows, np.zeros(2000, int), None, None, np.ones(1), "euclidean"))
    reports = []
    with pytest.raises(ValueError, match="NaN in row 1999, column 7"):
        cuda.count_on_card(*count, reports.append, memory=1 << 20, queue=1)
    assert len(reports) > 1
    assert not any(reports)
