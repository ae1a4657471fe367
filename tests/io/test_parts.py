"""Shards and partitions are one table; checkpoints are encoders."""

import os
import resource
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pairlens as pl
from command_line import run
from pairlens._io.formats.stacked import Stacked

X = np.arange(24).reshape(12, 2) + 0.5
TABLE = pd.DataFrame(
    {"id": [f"r{i}" for i in range(12)], "label": list("aabbbcacbacc"), "v": X.tolist()}
)


@pytest.fixture(autouse=True)
def folder(write):
    Path("x").mkdir()


def save(pattern, tables):
    for number, table in enumerate(tables, 9):
        path = Path("x", pattern.format(number))
        if path.suffix == ".parquet":
            table.to_parquet(path, index=False)
        elif path.suffix == ".csv":
            table.to_csv(path, index=False)
        else:
            table.to_json(path, orient="records", lines=True)


@pytest.mark.parametrize(
    "pattern", ["{:04}.parquet", "train_{}.parquet", "part-{}.csv", "{}.jsonl"]
)
@pytest.mark.parametrize(("columns", "cut"), [(["v"], 7), (["id", "v"], 6), (["label", "v"], 7)])
def test_numbered_files_with_other_rows_are_shards(pattern, columns, cut):
    table = TABLE[columns].assign(source="web")
    save(pattern, [table[:cut], table[:0], table[cut:]])
    for names in ("x", sorted(Path("x").iterdir())):
        data = pl.read(names)
        np.testing.assert_array_equal(data.matrix, X)
        assert "label" not in columns or data.labels.tolist() == TABLE["label"].tolist()


@pytest.mark.parametrize("columns", [["v"], ["label", "v"]])
@pytest.mark.parametrize("second", [TABLE[:6], TABLE[6:]], ids=["same labels", "other labels"])
def test_the_values_of_labels_decide_nothing_and_one_flag_does(columns, second):
    save("epoch{}.parquet", [TABLE[:6][columns], second[columns]])
    with pytest.raises(ValueError, match=r"epoch9.*give --no-shards .* or --shards"):
        pl.read("x")
    assert pl.read("x", shards=True).matrix.tolist() == [*TABLE["v"][:6], *second["v"]]
    data = pl.read("x", "x/epoch9.parquet:label" if "label" in columns else None, shards=False)
    assert list(data.encoders) == ["epoch9", "epoch10"]


def test_shards_that_each_count_their_rows_need_the_flag():
    table = TABLE.assign(id=np.arange(12) % 6)
    save("{}.parquet", [table[:6], table[6:]])
    with pytest.raises(ValueError, match=r"is 'a' in .*9\.parquet but 'c' in .*10\.parquet"):
        pl.read("x")
    np.testing.assert_array_equal(pl.read("x", shards=True).matrix, X)


def test_checkpoints_with_the_same_ids_are_encoders_whatever_they_guess():
    later = TABLE.assign(v=(2 * X).tolist(), guess=list("cab" * 4))[::-1]
    save("epoch{}.parquet", [TABLE.assign(guess=list("abc" * 4)), later])
    np.testing.assert_equal(pl.read("x").encoders, {"epoch9": X, "epoch10": 2 * X})


@pytest.mark.parametrize("where", ["x/labels.txt", "y.txt"])
@pytest.mark.parametrize(("n_labels", "names"), [(6, ["emb9", "emb10"]), (12, ["x"])])
def test_the_length_of_the_labels_tells_shards_from_encoders(n_labels, names, where, write):
    np.save("x/emb9.npy", X[:6])
    np.save("x/emb10.npy", X[6:])
    write(where, "a\nb\n" * (n_labels // 2))
    for given in ("x", ["x/emb9.npy", "x/emb10.npy"]):
        data = pl.read(given, where)
        assert list(data.encoders) == names
        np.testing.assert_array_equal(np.vstack(list(data.encoders.values())), X)


def test_numbered_files_of_two_widths_or_from_embed_are_encoders(write):
    np.save("x/layer1.npy", X)
    np.save("x/layer2.npy", X[:, :1])
    assert len(pl.read("x").encoders) == 2
    np.save("x/layer2.npy", X)
    write("x/pairlens.json", "{}")
    assert len(pl.read("x").encoders) == 2


@pytest.mark.parametrize(
    ("vectors", "metadata"),
    [("emb_{}", "metadata_{}"), ("{}", "{}"), ("img_emb/img_emb_{}", "metadata/metadata_{}")],
)
@pytest.mark.parametrize("size", [1, 6, 12])
def test_numbered_arrays_take_the_parquet_beside_them(vectors, metadata, size, write):
    if size == 12 and "/" not in metadata:
        metadata = "metadata"
    table = TABLE.drop(columns="v").assign(caption="a photo", width=640.5, kind=list("pq" * 6))
    for number, start in enumerate(range(0, 12, size)):
        paths = [Path("x", name.format(number)) for name in (vectors, metadata)]
        for path in paths:
            path.parent.mkdir(exist_ok=True)
        np.save(paths[0], X[start : start + size])
        table[start : start + size].to_parquet(f"{paths[1]}.parquet")
    data = pl.read("x", texts=True, groups="kind")
    np.testing.assert_array_equal(data.matrix, X)
    found = [data.ids, data.labels, data.texts, data.groups]
    assert list(map(list, found)) == [list(table[n]) for n in ("id", "label", "caption", "kind")]
    assert pl.read("x", write("y.csv", "id,label\nr1,z\n")).labels[:3].tolist() == [None, "z", None]


def test_labels_may_be_shards_too():
    np.save("a.npy", X)
    save("y{}.csv", [TABLE[["label"]][:6], TABLE[["label"]][6:]])
    for names in ("x", "x/y*.csv", ["x/y10.csv", "x/y9.csv"]):
        assert pl.read("a.npy", names).labels.tolist() == TABLE["label"].tolist()


def test_worksheets_in_a_folder_are_no_encoders(write):
    np.save("x/a.npy", X)
    for name in ("round1", "round2"):
        write(f"x/{name}.csv", "row,label,why\n3,a,far\n")
    write("x/all.csv", "row,label,probability,status,predicted\n0,a,0.5,check,a\n")
    with pytest.warns(UserWarning, match=r"all\.csv holds no embeddings"):
        assert list(pl.read("x", ["x/round1.csv", "x/round2.csv"]).encoders) == ["a"]


def test_a_checkpoint_that_lacks_rows_is_no_shard():
    save("epoch{}.parquet", [TABLE, TABLE[:7]])
    with pytest.raises(ValueError, match="every encoder must have the same rows"):
        pl.read("x")


def test_shards_take_the_labels_beside_them_and_place_a_fault():
    save("{}.parquet", [TABLE[["id", "v"]][:5], TABLE[["id", "v"]][5:]])
    TABLE[["id", "label"]][::-1].to_csv("x/labels.csv", index=False)
    assert pl.read("x").labels.tolist() == TABLE["label"].tolist()
    pd.DataFrame({"id": ["p", "q"], "v": [[1.0, 2], [1, np.inf]]}).to_parquet("x/11.parquet")
    with pytest.raises(ValueError, match=r"row 1 of x/11\.parquet, dimension 1 is infinite"):
        pl.read("x")


def test_each_series_of_shards_is_a_table_of_its_own():
    save("a{}.parquet", [TABLE[:5], TABLE[5:]])
    save("b{}.parquet", [TABLE[8:], TABLE[:8]])
    assert [rows.tolist() for rows in pl.read("x").encoders.values()] == [X.tolist()] * 2
    save("b{}.parquet", [TABLE[8:], TABLE[:7]])
    with pytest.raises(ValueError, match="every encoder must have the same rows"):
        pl.read("x")


def test_shards_of_two_dtypes_lose_nothing():
    halves = [X[:5].astype("f4"), X[5:] + 1e-12]
    save("{}.parquet", [pd.DataFrame({"v": list(half)}) for half in halves])
    np.testing.assert_array_equal(pl.read("x").matrix, np.vstack(halves), strict=True)


@pytest.mark.parametrize("by", [["label"], ["year"], ["year", "label"]])
def test_partitions_are_one_table_in_the_order_that_pandas_reads(by):
    labels = TABLE["label"].map({"a": "007", "b": "big cat/owl", "c": "big"})
    TABLE.assign(label=labels, year=[9, 10] * 6).to_parquet("x", partition_cols=by)
    data, expected = pl.read("x", groups="year"), pd.read_parquet("x")
    np.testing.assert_array_equal(data.matrix, np.stack(expected["v"]))
    assert data.labels.tolist() == expected["label"].tolist()
    assert data.groups.tolist() == expected["year"].tolist()


def test_the_partition_of_no_value_has_no_label():
    TABLE[:3].assign(label=["a", None, "b"]).to_parquet("x", partition_cols=["label"])
    data = pl.read("x")
    assert dict(zip(data.ids, data.labels, strict=True)) == {"r0": "a", "r1": None, "r2": "b"}


@pytest.mark.parametrize(("by", "columns"), [("model", ["v"]), ("made_by", ["id", "v"])])
def test_partitions_of_the_same_items_are_encoders(by, columns):
    both = pd.concat([TABLE[columns].assign(**{by: name}) for name in "ab"])
    both.to_parquet("x", partition_cols=[by], index=False)
    assert [rows.tolist() for rows in pl.read("x").encoders.values()] == [X.tolist()] * 2


def test_partitions_have_lost_the_order_that_a_list_of_labels_needs(write):
    TABLE[["label", "v"]].to_parquet("x", partition_cols=["label"])
    with pytest.raises(ValueError, match="sorted into partitions"):
        pl.read("x", write("y.txt", "p\nq\n" * 6))
    assert pl.read("x", "y.txt", id_column="none").labels.tolist() == ["p", "q"] * 6


def test_a_worksheet_as_long_as_each_shard_shows_nothing(write):
    for number in range(4):
        np.save(f"x/emb{number}.npy", X[3 * number : 3 * number + 3])
    with pytest.raises(ValueError, match="--shards"):
        pl.read("x", write("y.csv", "row,label\n7,a\n1,b\n10,a\n"))


def test_shards_may_outnumber_the_files_that_a_process_may_open():
    rows = np.arange(600.0).reshape(300, 2)
    for number, row in enumerate(rows):
        np.save(f"x/part-{number}.npy", row[None])
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (len(os.listdir("/dev/fd")) + 100, limits[1]))
    try:
        np.testing.assert_array_equal(pl.read("x").matrix, rows)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def test_count_leaves_a_folders_shards_on_disk(capsys, monkeypatch):
    for number, rows in enumerate([slice(5), slice(5, None)]):
        np.save(f"x/emb_{number}.npy", X[rows])
        TABLE[["id", "label"]][rows].to_parquet(f"x/metadata_{number}.parquet")
    monkeypatch.setattr(Stacked, "matrix", None)
    counted = run(capsys, "count", "x", "--radii", "3,9", "--json").out
    assert pl.PairCounts.from_json(counted) == pl.count_pairs(X, TABLE["label"], [3, 9])
