import csv
import json

import numpy as np
import pandas as pd
import pytest

import pairlens as pl
from command_line import run
from splits import labeled_rows

X, Y = labeled_rows(120, 12)
X, Y, CAMERAS = X.astype(float), Y + 1, np.arange(120) % 3


def table(path, rows=slice(None), X=X, **columns):
    frame = pd.DataFrame(X).add_prefix("e").assign(**columns)
    frame[rows].to_csv(path, index=False)
    return path


def test_duplicates_names_the_rows_and_writes_them(tmp_path, capsys):
    rows, ids = np.vstack([X, X[:20] + 1e-7]), [f"item{i}" for i in range(140)]
    labels, split = np.r_[Y, 9, Y[1:20]], ["train"] * 139 + ["=test"]
    path, out = (
        table(tmp_path / "rows.csv", X=rows, id=ids, label=labels, part=split),
        tmp_path / "out.csv",
    )
    outcome = run(capsys, "duplicates", path, "--split", "part", "--out", out)
    assert outcome.status == 0
    assert "20 rows of 140 repeat" in outcome.out
    assert "item19, item139" in outcome.out
    lines = list(csv.DictReader(out.read_text().splitlines()))
    assert len(lines) == 40
    assert [line["id"] for line in lines if line["conflict"] == "True"] == ["item0", "item120"]
    assert [line["split"] for line in lines if line["leak"] == "True"] == ["train", "'=test"]


def test_duplicates_writes_a_header_when_there_are_none(tmp_path, capsys):
    np.save(tmp_path / "rows.npy", X)
    outcome = run(capsys, "duplicates", tmp_path / "rows.npy", "--out", tmp_path / "out.csv")
    assert "No copies" in outcome.out
    assert (tmp_path / "out.csv").read_text().split() == ["group,row,is_first,kept,copy_of"]


def test_evaluate_compares_encoders_with_groups_from_the_labels_table(tmp_path, capsys):
    np.save(tmp_path / "weak.npy", X)
    np.save(tmp_path / "strong.npy", X + 4 * np.eye(12)[Y])
    pd.DataFrame({"label": Y, "camera": CAMERAS}).to_csv(tmp_path / "y.csv", index=False)
    arguments = (
        "evaluate",
        *tmp_path.glob("*.npy"),
        "--labels",
        tmp_path / "y.csv",
        "--groups",
        "camera",
    )
    assert "strong retrieves best" in run(capsys, *arguments).out
    result = pl.Evaluation.from_json(run(capsys, *arguments, "--json").out)
    assert list(result.retrieval) == ["strong", "weak"]
    assert result.retrieval["weak"] == pl.retrieval(X, Y, groups=CAMERAS)
    assert result.verification["weak"] == pl.verification(X, Y, groups=CAMERAS)


def test_evaluate_reads_a_gallery_whose_labels_are_partly_words(tmp_path, capsys):
    labels = [*Y[:-1], "junk"]
    paths = [
        table(tmp_path / name, rows, person=labels, camera=CAMERAS)
        for name, rows in (("q.csv", slice(40)), ("g.csv", slice(40, None)))
    ]
    flags = "--labels", "person", "--groups", "camera", "-k", "2", "--json"
    found = json.loads(run(capsys, "evaluate", paths[0], "--against", paths[1], *flags).out)
    against, groups = (X[40:], labels[40:]), (CAMERAS[:40], CAMERAS[40:])
    expected = pl.retrieval(X[:40], labels[:40], against=against, groups=groups)
    assert found["retrieval"]["q"]["mean_average_precision"] == expected.mean_average_precision


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--groups", "lens"], "'lens' is neither a file nor a column"),
        (["--far", "2"], "far must hold rates"),
        (["-k", "1.5"], "whole numbers"),
        (["--against-labels", "label"], "--against"),
    ],
)
def test_evaluate_names_a_bad_option(tmp_path, capsys, flags, message):
    outcome = run(capsys, "evaluate", table(tmp_path / "rows.csv", label=Y), *flags)
    assert outcome.status
    assert message in outcome.err


def test_evaluate_names_the_worst_queries_by_their_ids(tmp_path, capsys):
    path = table(tmp_path / "rows.csv", id=[f"item{i}" for i in range(120)], label=Y)
    worst = pl.retrieval(X, Y).worst_queries[0]
    assert f"item{worst} " in run(capsys, "evaluate", path).out
