"""Labels, and matching rows across files."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pairlens as pl

X = np.arange(8).reshape(4, 2) + 0.5
TABLE = "id,e0,e1\nw,0.5,1.5\nx,2.5,3.5\ny,4.5,5.5\nz,6.5,7.5\n"


@pytest.fixture(autouse=True)
def embeddings(write):
    np.save("X.npy", X)
    write("X.csv", TABLE)


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("y.txt", "a, b\nc d\na, b\nc d\n\n\n", ["a, b", "c d", "a, b", "c d"]),
        ("y.txt", "a\n\nb\n\n", ["a", None, "b", None]),
        ("y.txt", "a\nb\n \na\nb\n", ["a", "b", "a", "b"]),
        ("y.txt", "class 1\nclass 2\nclass 2\nclass 2\n", ["class 1", *["class 2"] * 3]),
        ("y.txt", '"\na\n"\na\n', ['"', "a", '"', "a"]),
        ("y.tsv", '"5"" disk"\na\n"a"\na\n', ['5" disk', "a", "a", "a"]),
        ("y.csv", "Export\nlabel\n1\n2\n1\n2\n", [1, 2, 1, 2]),
        ("y.txt", " id label\n0 p a\n1 q b\n2 r a\n3 s b\n", ["a", "b", "a", "b"]),
        ("y.txt", "0\n1\n-1\n1\n", [0, 1, -1, 1]),
        ("y.txt", "1.000000000000000000e+00\nnan\n2.0\n2\n", [1, None, 2, 2]),
        ("y.txt", "007\n7\n1.10\n1.1\n", ["007", "7", "1.10", "1.1"]),
        ("y.csv", 'label\na\n""\nb\na\n', ["a", None, "b", "a"]),
        ("y.csv", "species\n1\n2\nNA\n1\n", [1, 2, None, 1]),
        ("y.csv", ",0\n0,a\n1,b\n2,a\n3,b\n", ["a", "b", "a", "b"]),
        ("y.csv", "text,intent\nq r,a\ns,b\nt,\nu,b\n", ["a", "b", None, "b"]),
        ("y.tsv", 'word\tlabel\n"Hi" you\ta\n"\tb\nc\ta\nd\tb\n', ["a", "b", "a", "b"]),
        ("y.json", '["a", null, "b", "a"]', ["a", None, "b", "a"]),
    ],
)
def test_label_files_keep_their_positions(name, text, expected, write):
    assert pl.read("X.npy", write(name, text)).labels.tolist() == expected


def test_a_nameless_header_is_found_by_the_count(write):
    labels = pl.read("X.npy", write("y.txt", "species\na\nb\na\nb\n")).labels
    assert labels.tolist() == ["a", "b", "a", "b"]
    assert pl.read("X.npy", "y.txt:species").labels.tolist() == ["a", "b", "a", "b"]


@pytest.mark.parametrize("text", ["0\n1\n0\n", "0\n1\n0\n1\n1\n"])
def test_a_wrong_number_of_labels_is_refused(text, write):
    with pytest.raises(ValueError, match=r"y.txt has \d rows, but X.npy has 4"):
        pl.read("X.npy", write("y.txt", text))


@pytest.mark.parametrize("dtype", [int, float, str, bytes])
@pytest.mark.parametrize("mark", [-1, "-1"])
def test_unlabeled_applies_whatever_the_dtype(dtype, mark):
    np.save("y.npy", np.array([1, -1, 2, 1]).astype(dtype))
    assert pl.read("X.npy", "y.npy", unlabeled=mark).labels.tolist() == [1, None, 2, 1]


@given(st.permutations(range(12)), st.permutations(range(12)), st.integers(1, 12), st.booleans())
def test_rows_match_by_id_in_any_order(tmp_path_factory, order, labeled, count, as_text):
    folder = tmp_path_factory.mktemp("ids")
    ids = [f"item-{i}" if as_text else 2**62 + i for i in range(12)]
    rows = pd.DataFrame({"id": ids, "v": [[i + 0.5, 1] for i in range(12)]})
    rows.to_parquet(folder / "a.parquet")
    rows.iloc[order].to_json(folder / "b.jsonl", orient="records", lines=True)
    labels = rows[["id"]].assign(label=range(12)).iloc[labeled[:count]]
    labels.to_csv(folder / "labels.csv", index=False)
    data = pl.read(folder)
    assert data.encoders["a"].tolist() == data.encoders["b"].tolist() == rows["v"].tolist()
    assert data.labels.tolist() == [i if i in labeled[:count] else None for i in range(12)]


@pytest.mark.parametrize("header", ["id,label\n", "ID;topic\n", "filename,label\n", ",label\n", ""])
def test_ids_are_found_under_other_names(header, write):
    text = header + "w,a\nz,b\ny,a\n".replace(",", ";" if ";" in header else ",")
    assert pl.read("X.csv", write("y.csv", text)).labels.tolist() == ["a", None, "a", "b"]


def test_labels_follow_their_own_encoder_when_it_is_reordered(write):
    write("b.csv", "id,kind,e0,e1\nz,d,6.5,7.5\ny,c,4.5,5.5\nx,b,2.5,3.5\nw,a,0.5,1.5\n")
    assert pl.read(["X.csv", "b.csv"], "kind").labels.tolist() == ["a", "b", "c", "d"]


def test_row_numbers_are_ids_only_on_request(write):
    write("y.csv", "index,label\n3,b\n0,a\n")
    with pytest.raises(ValueError, match="give --id index"):
        pl.read("X.npy", "y.csv")
    assert pl.read("X.npy", "y.csv", id_column="index").labels.tolist() == ["a", None, None, "b"]


def test_labels_of_unknown_ids_get_a_warning(write):
    with pytest.warns(UserWarning, match="1 of its ids are not in X.csv.*'q'"):
        labels = pl.read("X.csv", write("y.csv", "id,label\nq,a\nx,b\n")).labels
    assert labels.tolist() == [None, "b", None, None]


@pytest.mark.parametrize(
    ("table", "labels", "cause"),
    [
        (TABLE, "id,label\nw,a\nw,b\n", "'w', is 'a' in line 2 of y.csv but 'b' in line 3"),
        (TABLE, "id,label\n1,a\n2,b\n", "'id' of a.csv and 'id' of y.csv do not match"),
        (TABLE, "id,label\nw,a\n,b\n", "y.csv: line 3 has a label and no id"),
        (TABLE, "id,color,size\nw,a,b\n", "candidates for the labels: 'color', 'size'"),
        (TABLE.replace("y,", "w,"), "id,label\nw,a\n", "line 2 and line 4 have the same id, 'w'"),
    ],
)
def test_unclear_matches_are_refused(table, labels, cause, write):
    with pytest.raises(ValueError, match=cause):
        pl.read(write("a.csv", table), write("y.csv", labels))


def test_encoders_must_have_the_same_rows(write):
    np.save("short.npy", X[:3])
    with pytest.raises(ValueError, match=r"short.npy has 3 rows, but X.csv has 4;"):
        pl.read(["short.npy", "X.npy", "X.csv"])
    with pytest.raises(ValueError, match=r"b.csv does not have each row of X.csv just once"):
        pl.read(["X.csv", write("b.csv", TABLE.replace("z", "q"))])


def test_a_folder_is_a_set_of_encoders_with_their_labels_and_ids(write):
    write("zoo/README.md", "Notes")
    write("zoo/._layer2.npy", "a resource fork")
    write("zoo/ids.txt", "w\nx\ny\nz\n")
    for name, array in {"layer10": X, "layer2": 2 * X, "labels": [0, 1, 0, 1]}.items():
        np.save(f"zoo/{name}.npy", array)
    data = pl.read("zoo")
    assert list(data.encoders) == ["layer2", "layer10"]
    assert data.labels.tolist() == [0, 1, 0, 1]
    assert pl.read("zoo", write("y.csv", "id,label\nx,5\n")).labels.tolist() == [
        None,
        5,
        None,
        None,
    ]
    globbed = pl.read(sorted(Path("zoo").glob("[!.]*.npy")), "zoo/labels.npy")
    assert list(globbed.encoders) == ["layer10", "layer2"]


def test_other_files_in_a_folder_are_passed_over_aloud(write):
    write("zoo/texts.csv", "id,text\n1,Hello there\n")
    np.save("zoo/a.npy", X)
    with pytest.warns(UserWarning, match="texts.csv holds no embeddings.*passed over"):
        assert list(pl.read("zoo").encoders) == ["a"]


def test_encoders_get_distinct_names(write):
    np.savez("zoo.npz", bert=X, gpt=2 * X, y=[0, 1, 0, 1])
    write("b/X.csv", TABLE)
    write("c/X.csv", TABLE)
    data = pl.read(["zoo.npz:*", "b/X.csv", "c/X.csv"], "y")
    assert list(data.encoders) == ["zoo:bert", "zoo:gpt", "b/X", "c/X"]
    with pytest.raises(ValueError, match=r"'bert', 'gpt'; choose one, as in zoo.npz:bert"):
        pl.read("zoo.npz")


def test_an_encoder_is_not_taken_for_labels_by_its_name(write):
    write("zoo/y.txt", "a\nb\na\nb\n")
    np.save("zoo/source.npy", X)
    np.save("zoo/target.npy", X)
    for names in ("zoo", ["zoo/source.npy", "zoo/target.npy", "zoo/y.txt"]):
        data = pl.read(names)
        assert list(data.encoders) == ["source", "target"]
        assert data.labels.tolist() == ["a", "b", "a", "b"]


def test_fractional_labels_stay_as_written():
    np.savetxt("y.txt", [0.5, 1.5, 1, 1], fmt="%.2e")
    assert pl.read("X.npy", "y.txt").labels.tolist() == ["5.00e-01", "1.50e+00", "1", "1"]


def test_json_objects_map_ids_to_vectors_and_to_labels(write):
    write("v.json", '{\n"a": [0.5, 1],\n"b": [2, 3],\n"c": [4, 5]\n}')
    with pytest.warns(UserWarning, match="read as the ids of rows"):
        data = pl.read("v.json", write("y.json", '{"c": "dog", "a": "cat"}'))
    assert data.matrix.tolist() == [[0.5, 1], [2, 3], [4, 5]]
    assert data.labels.tolist() == ["cat", None, "dog"]


def test_the_header_of_a_nameless_series_can_be_named():
    pd.Series([0, 1, 1, 0]).to_csv("y.csv", index=False)
    with pytest.raises(ValueError, match=r"give y.csv:0"):
        pl.read("X.npy", "y.csv")
    assert pl.read("X.npy", "y.csv:0").labels.tolist() == [0, 1, 1, 0]


def test_encoders_that_disagree_about_labels_are_refused(write):
    write("a.csv", "label,e0\ncat,0.5\ndog,1.5\n")
    write("b.csv", "label,e0\ndog,1.5\ncat,0.5\n")
    with pytest.raises(ValueError, match=r"'cat' in line 2 of a.csv but 'dog' in line 2 of b.csv"):
        pl.read(["a.csv", "b.csv"])


@pytest.mark.parametrize("labels", [["a", "b", "a", None], ["a", "b", None, None]])
def test_a_nameless_header_never_shifts_labels_that_end_in_empty_cells(labels):
    pd.DataFrame({"mood": labels}).to_csv("y.csv", index=False)
    assert pl.read("X.npy", "y.csv").labels.tolist() == labels


def test_empty_cells_past_the_last_row_are_still_too_many_labels():
    pd.DataFrame({"label": ["a", "b", "a", "b", None, None]}).to_csv("y.csv", index=False)
    with pytest.raises(ValueError, match=r"y\.csv has 6 rows, but X\.npy has 4"):
        pl.read("X.npy", "y.csv")


def test_a_first_line_that_may_be_a_header_above_blank_lines_is_refused(write):
    with pytest.raises(ValueError, match=r"if 'mood' is a header, give y\.txt:mood"):
        pl.read("X.npy", write("y.txt", "mood\na\nb\na\n\n"))
    assert pl.read("X.npy", "y.txt:mood").labels.tolist() == ["a", "b", "a", None]
