import json
import time

import numpy as np
import pytest

import pairlens as pl
from command_line import run
from pairlens._cli.forecast import forecasting
from splits import labeled_rows, save_shards

X, Y = labeled_rows()


@pytest.fixture
def shards(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("labels.npy", Y)
    np.savetxt("labels.txt", Y, "%d")
    np.savez("both.npz", rows=X, label=Y)
    return [path.name for path in save_shards(tmp_path, X, [100, 450])]


@pytest.mark.parametrize("labels", ["labels.npy", "labels.txt", "both.npz:label"])
def test_shards_and_one_file_give_the_counts_of_the_library(shards, capsys, labels):
    expected = pl.count_pairs(X, Y, unlabeled=-1)
    flags = ["--labels", labels, "--unlabeled", -1, "--json", "--threads", 1]
    for sources in shards, ["both.npz"]:
        outcome = run(
            capsys, "count", *sources, *flags, "--memory-limit=8.2MB", "--checkpoint=state"
        )
        assert (outcome.status, outcome.err) == (0, "")
        assert pl.PairCounts.from_json(outcome.out) == expected


def test_an_estimate_is_labelled_as_one_and_reads_few_rows(tmp_path, capsys):
    rows = np.random.default_rng(0).random(2_000_000, np.float32)
    rows[1] = np.nan
    np.save(tmp_path / "rows.npy", rows)
    arguments = "count", tmp_path / "rows.npy", "--radii", 0.5, "--tolerance", 0.1
    text = run(capsys, *arguments).out
    assert text.startswith("Estimated from 65,536 draws of 2,000,000 rows")
    assert json.loads(run(capsys, *arguments, "--json").out)["result"] == "PairEstimate"


def test_the_table_holds_the_counts(shards, capsys):
    text = run(capsys, "count", *shards, "--labels", "labels.npy", "--radii", "4").out
    counts = pl.count_pairs(X, Y, 4)
    assert text.split()[-4::2] == [f"{counts.total[0]:,}", f"{counts.same[0]:,}"]


def test_faults_in_shards_are_named_in_one_line(shards, capsys):
    np.save("holed.npy", np.r_[X[:3], X[:1] * np.nan])
    np.save("narrow.npy", X[:, :2])
    for extra, message in [
        (["holed.npy"], "holed.npy has NaN in row 3"),
        (["narrow.npy"], "narrow.npy has 2 columns"),
        (["absent.npy"], "absent.npy: No such file"),
        (["both.npz"], "one encoder is needed"),
        (["part-2.npy", "--labels", "labels.npy"], "600 rows, but the set of 4 shards has 750"),
        (["--checkpoint", "labels.npy"], "labels.npy is damaged, or is not a pairlens checkpoint"),
        (["--memory-limit", "much"], "such as '512MB'"),
    ]:
        status, out, err = run(capsys, "count", *shards, *extra)
        assert (status, out, err.count("\n")) == (1, "", 1)
        assert message in err


def test_shards_follow_their_numbers_in_any_order(shards, capsys):
    counted = run(capsys, "count", *reversed(shards), "--labels", "labels.npy", "--json").out
    assert pl.PairCounts.from_json(counted) == pl.count_pairs(X, Y)


def test_flags_for_exact_counts_are_refused_with_an_estimate(shards, capsys):
    outcome = run(capsys, "count", *shards, "--seconds", 1, "--checkpoint", "state")
    assert outcome.status == 2
    assert "for exact counts" in outcome.err


@pytest.mark.parametrize(
    ("left", "note"), [(20, ""), (45, "45 seconds"), (10_000, "3 hours"), (10**9, "32 years")]
)
def test_a_long_run_says_once_how_long_it_will_take(monkeypatch, capsys, left, note):
    seen, resumed_at = [], 500
    monkeypatch.setattr(time, "monotonic", lambda: float(len(seen)))
    watch = forecasting(lambda *call: seen.append(call), "Sample.")
    for second in range(6):
        watch(resumed_at + second, resumed_at + 2 + left)
    assert capsys.readouterr().err == (note and f"This exact run will take about {note}. Sample.\n")


def test_a_slow_start_does_not_lengthen_the_forecast(monkeypatch, capsys):
    seen = []
    monkeypatch.setattr(time, "monotonic", lambda: float(len(seen)))
    watch = forecasting(lambda *call: seen.append(call), "Sample.")
    for done in np.cumsum([0, 0, 0, 1, 5, 30, 80, 100, 100, 100]):
        watch(int(done), 6316)
    assert capsys.readouterr().err == "This exact run will take about 60 seconds. Sample.\n"
