"""An audit's table carries what is needed to check it, and a skipped row is no class."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pairlens as pl
from command_line import run

N = 600
TRUTH = np.array(["café", "dog", "007"])[np.arange(N) % 3]
X = 8 * np.eye(3, 5)[np.arange(N) % 3] + np.random.default_rng(0).normal(size=(N, 5))
START = "x.npy", "--labels", "known.csv"


def table(name):
    return pd.read_csv(name, dtype=str, keep_default_na=False)


def fill_in(name, first=()):
    sheet = table(name)
    sheet["label"] = [*first, *TRUTH[sheet["row"].astype(int)][len(first) :]]
    sheet.sort_values("label").to_csv(name, index=False, sep=";")
    return sheet


@pytest.fixture(autouse=True)
def audit(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", X)
    pd.DataFrame({"row": range(18), "label": TRUTH[:18]}).to_csv("known.csv", index=False)
    err = run(capsys, "suggest", *START, "--random", "-n", 150, "--out", "audit.csv").err
    assert err.endswith("then give --labels known.csv --audit audit.csv\n")
    return fill_in("audit.csv", ["", "?"])


def predicted(capsys, *more):
    status, out, err = run(capsys, "predict", *START, "--audit", "audit.csv", "--json", *more)
    return pl.Prediction.from_json(out) if status == 0 else err


def test_the_table_has_the_answers_as_given_and_the_safe_rows(audit, capsys):
    found, rows = predicted(capsys, "--out", "all.csv"), audit["row"].astype(int).to_numpy()
    assert found.accuracy == 148 / 150 and found.n_safe > 200
    status = table("all.csv")["status"]
    assert set(np.flatnonzero(status == "given")) == {*range(18), *rows[2:]}
    assert (status == "safe").tolist() == found.safe.tolist()


def test_an_audit_is_no_labels_under_any_name(capsys):
    assert "audit.csv is the audit" in predicted(capsys, "--labels", "./audit.csv")
    Path("copy.csv").write_bytes(Path("audit.csv").read_bytes())
    assert "148 rows with a label" in predicted(capsys, "--labels", "copy.csv")


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda sheet: sheet[2:], "it lacks row"),
        (lambda sheet: sheet.assign(row=range(100, 250)), "it lacks row"),
        (lambda sheet: sheet.assign(why="Could be dog or café"), "picked cannot be an audit"),
        (lambda sheet: sheet.drop(columns="why"), "with its column 'why'"),
        (lambda sheet: sheet.assign(row=[N, *sheet["row"][1:]]), f"has '{N}'"),
    ],
)
def test_only_the_whole_draw_is_an_audit(edit, cause, audit, capsys):
    edit(audit).to_csv("audit.csv", index=False)
    err = predicted(capsys)
    assert "audit.csv" in err and cause in err


def test_rows_added_later_are_never_safe(capsys):
    np.save("x.npy", np.vstack([X, X[:5] + 0.01]))
    found = predicted(capsys)
    assert found.n_safe > 200 and not found.safe[N:].any()


def test_a_test_after_more_labels_is_told_what_it_costs(audit, capsys):
    assert not any("further test" in note for note in predicted(capsys).notes)
    row = min(set(range(18, N)) - set(audit["row"].astype(int)))
    Path("more.csv").write_text(f"row,label\n{row},{TRUTH[row]}\n", "utf-8")
    assert (
        "each further test adds its own risk" in predicted(capsys, "--labels", "more.csv").notes[0]
    )


@pytest.mark.parametrize(("listed", "n_skipped"), [(None, 4), ("skip", 2)])
def test_a_skipped_row_is_no_class_and_is_not_asked_again(listed, n_skipped, capsys):
    run(capsys, "suggest", *START, "--out", "one.csv")
    rows = fill_in("one.csv", ["", "?", "skip", "Skip"])["row"].astype(int).tolist()
    Path("classes.txt").write_text("\n".join([*set(TRUTH), "skip"]), "utf-8")
    more = ["--labels", "one.csv", *["--classes", "classes.txt"] * bool(listed), "--json"]
    found = json.loads(run(capsys, "suggest", *START, *more, "-n", N).out)
    assert set(found["classes"]) == {*TRUTH, listed} - {None}
    assert found["n_labeled"] == 38 - n_skipped and not set(rows) & set(found["rows"])
    drawn = json.loads(run(capsys, "suggest", *START, *more, "-n", N, "--random").out)["rows"]
    assert set(rows[:n_skipped]) <= set(drawn)


def test_reports_show_the_texts_of_the_rows_that_they_list(capsys):
    Path("texts.txt").write_text("\n".join(f"<b>ticket {row}</b>" for row in range(N)))
    for command in "suggest", "predict":
        out = run(capsys, command, *START, "--texts", "texts.txt", "--html", "a.html").out
        assert "<b>ticket" in out and "&lt;b&gt;ticket" in Path("a.html").read_text("utf-8")
