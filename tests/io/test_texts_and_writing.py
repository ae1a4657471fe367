import codecs
import csv

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pairlens as pl
from pairlens._io.writing import write_table

ROWS = "id,e0,e1\na,0.5,1.5\nb,2.5,3.5\nc,4.5,5.5\n"


@pytest.mark.parametrize("column", ["text", "review_body"])
def test_texts_follow_the_ids_of_the_labels_file(column, write):
    write("known.csv", f"id,label,{column}\nc,cat,it purrs\na,dog,it barks\n")
    data = pl.read(write("a.csv", ROWS), "known.csv", texts=True)
    assert data.texts.tolist() == ["it barks", None, "it purrs"]
    assert pl.read("a.csv", "known.csv").texts is None


def test_texts_may_be_named_by_column_or_by_file(write):
    write("a.csv", "word,kind,e0,e1\nup,big cat,0.5,1.5\ndown,big dog,2.5,3.5\n")
    assert pl.read("a.csv", "kind", texts=True).texts is None
    assert pl.read("a.csv", texts="word").texts.tolist() == ["up", "down"]
    assert pl.read("a.csv", texts=write("t.txt", "one\ntwo\n")).texts.tolist() == ["one", "two"]
    with pytest.raises(ValueError, match="'wort' is neither a file nor a column"):
        pl.read("a.csv", texts="wort")


def test_an_array_takes_the_ids_and_texts_of_its_labels(write):
    np.save("a.npy", np.eye(2))
    data = pl.read("a.npy", write("b.csv", "id,label,text\nq,cat,up\np,dog,down\n"), texts=True)
    assert (data.ids.tolist(), data.texts.tolist()) == (["q", "p"], ["up", "down"])


READERS = {
    "csv": pd.read_csv,
    "tsv": lambda path: pd.read_csv(path, sep="\t"),
    "jsonl": lambda path: pd.read_json(path, lines=True),
    "parquet": pd.read_parquet,
}


@pytest.mark.parametrize("suffix", READERS)
def test_a_written_table_reads_back(suffix, tmp_path):
    texts = ['a, "b"\n\tc', "猫"]
    path = tmp_path / f"out.{suffix}"
    write_table(path, {"row": np.array([3, 1]), "score": np.array([0.25, np.nan]), "text": texts})
    table = READERS[suffix](path)
    assert (table["row"].tolist(), table["text"].tolist()) == ([3, 1], texts)
    np.testing.assert_array_equal(table["score"], [0.25, np.nan])


def test_text_that_a_spreadsheet_would_run_stays_text(tmp_path):
    risky, safe = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\tx", "\rx", "＝1"], ["-1", "a=b"]
    write_table(tmp_path / "out.csv", {"=name": risky + safe})
    with (tmp_path / "out.csv").open(newline="", encoding="utf-8-sig") as file:
        cells = [cell for (cell,) in csv.reader(file)]
    assert cells == [f"'{text}" for text in ["=name", *risky]] + safe


FRAGILE = [
    "007",
    "1.10",
    "1e5",
    "+1",
    "50%",
    "1/2",
    "3-4",
    "12:30",
    "SEPT2",
    "1 May",
    "2-Sep-24",
    "5€",
    "123456789012345678",
]


def resaved(cell):
    """As a spreadsheet gives a cell back."""
    return "changed" if cell in FRAGILE or cell[:1] in "=+@" else cell


@given(
    st.lists(st.sampled_from(FRAGILE) | st.text("a1'=-+ ,\"猫", min_size=1), min_size=1, max_size=6)
)
def test_labels_read_back_the_same_after_a_spreadsheet(tmp_path_factory, labels):
    labels = ["cat", *(label.strip() or "dog" for label in labels)]
    folder = tmp_path_factory.mktemp("sheet")
    np.save(folder / "x.npy", np.eye(len(labels)))
    write_table(folder / "y.csv", {"row": range(len(labels)), "label": labels})
    content = (folder / "y.csv").read_bytes()
    assert content.startswith(codecs.BOM_UTF8) != "".join(labels).isascii()
    lines = [
        list(map(resaved, line)) for line in csv.reader(content.decode("utf-8-sig").splitlines())
    ]
    with (folder / "y.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=";").writerows(lines)
    assert pl.read(folder / "x.npy", folder / "y.csv", classes=labels).labels.tolist() == labels


@pytest.mark.parametrize("column", ["home_address", "patient_name", "api_key", "notes"])
def test_no_column_is_copied_out_unasked(column, write):
    write("known.csv", f"label,{column}\ncat,1 High Street\ndog,2 Low Road\ncat,secret\n")
    np.save("a.npy", np.eye(3))
    data = pl.read("a.npy", "known.csv", texts=True)
    assert data.texts is None and data.ids is None
