"""The loop of suggest, a spreadsheet and predict, through the commands."""

import csv
import json
import re
from pathlib import Path

import numpy as np
import pytest

import pairlens as pl
from command_line import run

N = 90
TRUTH = np.array(["café", "dog", "=sum"])[np.arange(N) % 3]
X = 8 * np.eye(3, 5)[np.arange(N) % 3] + np.random.default_rng(0).normal(size=(N, 5))
IDS = {
    "none": None,
    "words": [f"item {N - row}" for row in range(N)],
    "zeros": [f"{N - row:04}" for row in range(N)],
    "long": [str(123456789012345678 + 1000 * row) for row in range(N)],
    "signs": [f"-x{row}" for row in range(N)],
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", X)


def read(name):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write(name, lines, delimiter=",", encoding="utf-8"):
    with Path(name).open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, list(lines[0]), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(lines)


def fill_in_a_spreadsheet(name, delimiter):
    """All labels but one, sorted by label, with a BOM, numbers as shown and a blank last row."""
    lines = read(name)
    for line in lines[:-1]:
        line["label"] = TRUTH[int(line["row"])]
    for line in lines:
        if line.get("id", "").isdecimal():
            number = int(line["id"])
            line["id"] = f"{number:.5E}" if number > 1e11 else number
    lines.sort(key=lambda line: line["label"])
    write(name, [*lines, {}], delimiter, "utf-8-sig")
    return {int(line["row"]) for line in lines if line["label"]}


@pytest.mark.parametrize(("ids", "delimiter"), list(zip(IDS, ",;,;,", strict=True)))
def test_three_rounds_in_a_spreadsheet_end_in_the_right_labels(capsys, ids, delimiter):
    source, flags, known = "x.npy", [], set()
    if IDS[ids]:
        source = "items.csv"
        texts = [f'Text {row}, with "quotes"\nand two lines' for row in range(N)]
        cells = zip(IDS[ids], texts, X.tolist(), strict=True)
        write(source, [dict(zip(["id", "text", "embedding"], c, strict=True)) for c in cells])
    for number in range(3):
        name = f"todo{number}.csv"
        status, out, err = run(capsys, "suggest", source, *flags, "-n", 6, "--out", name, "--json")
        flags += ["--labels", name]
        assert (status, err) == (
            0,
            f"Wrote {name}. Fill in its labels, then give {' '.join(flags)}\n",
        )
        result, lines = json.loads(out), read(name)
        assert list(lines[0]) == ["row", *["id", "text"] * bool(IDS[ids]), "label", "why"]
        assert [int(line["row"]) for line in lines] == result["rows"]
        assert (result["n_labeled"], result["last_size"]) == (len(known), min(len(known), 5))
        assert not known & set(result["rows"])
        known |= fill_in_a_spreadsheet(name, delimiter)

    status, _, err = run(capsys, "predict", source, *flags, "--out", "all.csv")
    advice, wrote = err.splitlines()
    assert (status, wrote) == (0, "Wrote all.csv")
    assert run(capsys, *advice.split("pairlens ")[1].split()).status == 0
    lines = read("all.csv")
    assert [line["label"].lstrip("'") for line in lines] == list(TRUTH)
    assert {row for row, line in enumerate(lines) if line["status"] == "given"} == known


@pytest.mark.parametrize("command", ["rank", "profile", "count", "signal", "predict", "suggest"])
def test_every_command_joins_label_files_and_names_a_row_in_dispute(capsys, command):
    write("a.csv", [{"row": row, "label": row % 3} for row in range(40)])
    write("b.csv", [{"row": row, "label": f"{row % 3}.0"} for row in range(N - 1, 30, -1)])
    write("c.csv", [{"row": 7, "label": 2}])
    np.save("whole.npy", np.arange(N) % 3)
    start = [command, "x.npy", "--json", "--labels"]
    joined, whole = (
        json.loads(run(capsys, *start, *names).out)
        for names in (["a.csv", "--labels", "b.csv"], ["whole.npy"])
    )
    assert {k: v for k, v in joined.items() if not k.startswith("last")} == {
        k: v for k, v in whole.items() if not k.startswith("last")
    }
    status, _, err = run(capsys, *start, "a.csv", "--labels", "c.csv")
    assert status == 1
    assert re.search(r"row 7 is '1' in line 9 of a\.csv but '2' in line 2 of c\.csv", err)


def test_a_mark_for_no_label_disputes_nothing():
    np.save("old.npy", np.where(np.arange(N) < 2, 5, -1))
    write("new.csv", [{"row": 3, "label": 6}, {"row": 0, "label": -1}])
    labels = pl.read("x.npy", ["old.npy", "new.csv"], unlabeled=-1).labels
    assert labels[:5].tolist() == [5, 5, None, 6, None]


def test_ids_overrule_rows_once_the_embeddings_are_reordered():
    write("items.csv", [{"id": name, "e0": 0.5, "e1": 1.5} for name in "cab"])
    write("todo.csv", [{"row": 0, "id": "a", "label": "yes"}])
    assert pl.read("items.csv", "todo.csv").labels.tolist() == [None, "yes", None]


def test_rows_from_one_keep_their_position_and_a_row_out_of_range_is_refused():
    write("all.csv", [{"row": row + 1, "label": TRUTH[row]} for row in range(N)])
    assert pl.read("x.npy", "all.csv").labels.tolist() == list(TRUTH)
    write("some.csv", [{"row": N, "label": "a"}, {"row": 3, "label": "b"}])
    with pytest.raises(ValueError, match="its rows count from 0, and line 2 has '90'"):
        pl.read("x.npy", "some.csv")


def test_the_hint_keeps_the_labels_that_came_with_the_embeddings(capsys):
    np.savez("both.npz", x=X, labels=np.where(np.arange(N) < 6, TRUTH, ""))
    flags = run(capsys, "suggest", "both.npz", "--out", "todo.csv").err.split("give ")[1].split()
    fill_in_a_spreadsheet("todo.csv", ",")
    assert json.loads(run(capsys, "suggest", "both.npz", *flags, "--json").out)["n_labeled"] == 25


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl", ".parquet"])
def test_the_tables_of_the_last_release_open(suffix):
    """Of `suggest -n 3`, filled in, and `predict` with row 5 corrected. Never write them again."""
    folder, expected = Path(__file__).with_name("tables-0.2"), [None] * N
    expected[:3] = TRUTH[:3]
    assert pl.read("x.npy", folder / f"round{suffix}").labels.tolist() == expected
    expected[5] = "dog"
    assert pl.read("x.npy", folder / f"all{suffix}").labels.tolist() == expected


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl", ".parquet"])
def test_a_table_that_is_still_empty_reads_as_no_label(capsys, suffix):
    first, second = (
        json.loads(run(capsys, "suggest", "x.npy", flag, f"todo{suffix}", "--json").out)
        for flag in ("--out", "--labels")
    )
    assert second["n_labeled"] == 0 and not set(first["rows"]) & set(second["rows"])
