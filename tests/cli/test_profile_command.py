import json

import numpy as np
import pandas as pd
import pytest

import pairlens as pl
from pairlens._cli import main

RNG = np.random.default_rng(0)
CODES = np.arange(120) % 3
ROWS = 8 * np.eye(3)[CODES] + RNG.standard_normal((120, 3))
NAMES = np.array(["cat", "dog", "[bold]\x1b[31myak"])[CODES]


@pytest.fixture
def run(tmp_path, capsys):
    def run(X, y, *flags, code=0):
        np.save(tmp_path / "rows.npy", X)
        if y is not None:
            np.save(tmp_path / "labels.npy", y)
            flags = ("--labels", str(tmp_path / "labels.npy"), *flags)
        with pytest.raises(SystemExit) as stop:
            main(["profile", str(tmp_path / "rows.npy"), *flags])
        printed = capsys.readouterr()
        assert (stop.value.code or 0) == code, printed.err
        return " ".join((printed.err if code else printed.out).split())

    return run


def test_json_holds_the_counts_at_the_radii_given(run):
    stored = json.loads(run(ROWS, CODES, "--json", "--radii", "2, 0.5,inf", "--metric", "cosine"))
    counts = pl.count_pairs(ROWS, CODES, [2, 0.5, np.inf], metric="cosine")
    assert stored["format_version"] == 1
    for name in ("radii", "same", "different", "total"):
        assert list(map(float, stored[name])) == getattr(counts, name).tolist()


def test_the_text_names_the_findings_and_keeps_labels_as_text(run):
    X, y = ROWS.copy(), NAMES.copy()
    y[7], X[31] = "cat", X[30]
    text = run(X, y)
    assert "cleanly separated" in text and "not a cap on accuracy" in text
    assert " 7 cat dog " in text
    assert "2 30, 31 conflicting labels: cat, dog" in text
    assert r"[bold]\x1b[31myak" in text and "\x1b" not in text


@pytest.mark.parametrize(
    ("X", "y", "flags", "words"),
    [
        (ROWS, None, (), "Give --labels"),
        (ROWS, np.where(CODES == 2, -1, CODES), ("--unlabeled", "-1"), "80 labelled, in 2 classes"),
        (ROWS, np.zeros(120, int), (), "in 1 class."),
        (ROWS, np.arange(120), (), "No two rows share a label"),
        (ROWS, np.arange(120) % 70, (), "and 50 more; --json"),
        (ROWS[:2], CODES[:2], (), "2 rows of width 3"),
        (np.ones((120, 3)), CODES, (), "120 rows coincide with another, in 1 group."),
        (ROWS, CODES, ("--radii", "0,1234"), "0 0 0% (0 to 0.054) 0 no pairs 1,234 7,140"),
    ],
)
def test_awkward_input_prints_sense(run, X, y, flags, words):
    text = run(X, y, *flags)
    assert words in text and "nan" not in text


def test_html_is_written_beside_the_text(run, tmp_path):
    assert "cleanly separated" in run(ROWS, NAMES, "--html", str(tmp_path / "report.html"))
    assert "cleanly separated" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("radii", "code", "words"),
    [("1;2", 2, "such as 0.5,1,2"), ("", 2, "such as 0.5,1,2"), ("1,-2", 1, "is negative")],
)
def test_bad_radii_are_explained(run, radii, code, words):
    assert words in run(ROWS, CODES, "--radii", radii, code=code)


def test_findings_carry_ids_labels_and_texts_everywhere(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = ROWS.copy(), np.array(["cat", "dog", "yak"])[CODES]
    y[7], X[33], X[50] = "cat", X[30] + 1e-6, (-20, -20, 30)
    table = pd.DataFrame(X, columns=["e0", "e1", "e2"]).assign(id=[f"r{k}" for k in range(120)])
    table.to_csv("bert.csv", index=False)
    known = table[["id"]].assign(label=y, text=[f"=<b>{k}" for k in range(120)])
    known[::-1].to_csv("known.csv", index=False)

    def run(*flags):
        with pytest.raises(SystemExit) as stop:
            main(["profile", "bert.csv", "--labels", "known.csv", *flags])
        return stop.value.code or 0, " ".join("".join(capsys.readouterr()).split())

    code, text = run("--html", "page.html", "--out", "out.csv")
    assert code == 0 and "Encoder bert" in text and "7 (r7) cat dog 99% =<b>7" in text
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "Encoder bert" in page and "=&lt;b&gt;50" in page and "=<b>" not in page
    out = pd.read_csv("out.csv").merge(known, on="id", suffixes=("", "_in"), validate="1:1")
    assert out.row.tolist() == [7, 50, 30, 33]
    assert out.finding.tolist() == ["suspect", "outlier", "duplicate", "duplicate"]
    assert (out.label == out.label_in).all() and (out.text == "'" + out.text_in).all()
    assert out.suggested_label[0] == "dog"

    stored = json.loads(run("--json")[1])
    suspects = [stored["suspects"][key] for key in ("ids", "labels", "suggested_labels", "texts")]
    assert suspects == [["r7"], ["cat"], ["dog"], ["=<b>7"]]
    assert (stored["outliers"]["ids"], stored["duplicates"]["ids"]) == (["r50"], ["r30", "r33"])

    code, text = run("--out", "known.csv")
    assert code == 1 and "it is an input" in text and len(pd.read_csv("known.csv")) == 120
