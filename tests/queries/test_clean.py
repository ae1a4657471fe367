"""`duplicates --clean` drops rows, and changes nothing else."""

import datetime
import gzip
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from pyarrow import feather, parquet

from command_line import run

X = np.random.default_rng(0).normal(size=(6, 4)).astype(np.float32)[[0, 1, 0, 2, 3, 1, 4, 5]]
KEPT = [0, 1, 3, 4, 6, 7]
TABLE = pa.table(
    {
        "id": [f"{row:03}" for row in range(8)],
        "embedding": pa.FixedSizeListArray.from_arrays(X.ravel(), 4),
        "split": pa.array(["train"] * 5 + ["test"] * 3).dictionary_encode(),
        "day": [datetime.date(2020, 1, 1 + row) for row in range(8)],
        "extra": [{"votes": 2**60 + row} if row % 2 else None for row in range(8)],
    },
    metadata={"licence": "mine"},
)


@pytest.fixture
def clean(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return lambda *words: run(capsys, "duplicates", "--similarity", 0.99, "--clean", *words)


def test_arrow_keeps_its_schema_and_the_chosen_split(clean):
    parquet.write_table(TABLE, "in.parquet", row_group_size=3)
    assert "--keep" in clean("out.parquet", "in.parquet", "--split", "split").err
    assert clean("out.parquet", "in.parquet", "--split", "split", "--keep", "test").status == 0
    found, stored = parquet.read_table("out.parquet"), parquet.read_table("in.parquet")
    assert found.schema.equals(stored.schema, check_metadata=True)
    assert found.to_pylist() == TABLE.take([0, 3, 4, 5, 6, 7]).to_pylist()
    feather.write_feather(TABLE, "in.feather", chunksize=3)
    assert clean("out.feather", "in.feather").status == 0
    assert feather.read_table("out.feather").to_pylist() == TABLE.take(KEPT).to_pylist()


def test_partitions_become_a_column(clean):
    parquet.write_to_dataset(TABLE, "data", partition_cols=["split"])
    assert clean("out.parquet", "data").status == 0
    found = parquet.read_table("out.parquet").sort_by("id").to_pylist()
    assert found == TABLE.take([0, 3, 4, 5, 6, 7]).to_pylist()


@pytest.mark.parametrize("suffix", [".csv", ".csv.gz"])
def test_text_is_copied_byte_for_byte(clean, suffix):
    lines = [f'00{n},"=café\r\nNA {n}",{",".join(map(str, x))}\r\n' for n, x in enumerate(X)]
    header = "\ufeffid,note,e0,e1,e2,e3\r\n"
    Path("in.csv").write_bytes((header + "".join(lines)).encode())
    assert clean(f"out{suffix}", "in.csv").status == 0
    found = Path(f"out{suffix}").read_bytes()
    found = gzip.decompress(found) if suffix.endswith(".gz") else found
    assert found.decode() == header + "".join(lines[row] for row in KEPT)


def test_shards_become_one_file(clean):
    lines = [json.dumps({"embedding": x.tolist(), "tags": [{"a": 1}] * 2}) for x in X]
    for suffix in "jsonl", "npy", "csv":
        Path(suffix).mkdir()
    for number, rows in enumerate([slice(3), slice(3, None)]):
        Path(f"jsonl/part-{number}.jsonl").write_text("\n".join(lines[rows]))
        np.save(f"npy/part-{number}.npy", np.asfortranarray(X[rows]))
        pd.DataFrame(X[rows]).add_prefix("e").to_csv(f"csv/part-{number}.csv", index=False)
    assert [clean(f"out.{suffix}", suffix).status for suffix in ("jsonl", "npy", "csv")] == [0] * 3
    assert Path("out.jsonl").read_text().splitlines() == [lines[row] for row in KEPT]
    assert_array_equal(np.load("out.npy"), X[KEPT], strict=True)
    assert_array_equal(pd.read_csv("out.csv", dtype="f4"), X[KEPT])


def test_an_archive_loses_the_rows_of_each_array_that_another_set_has(clean):
    np.savez("in.npz", embeddings=X, ids=np.arange(8), model="mine")
    np.save("old.npy", 2 * X[7:])
    assert clean("out.npz", "in.npz", "--against", "old.npy", "--out", "rows.csv").status == 0
    with np.load("out.npz") as found:
        assert (found["ids"].tolist(), found["model"]) == (KEPT[:-1], "mine")
    assert pd.read_csv("rows.csv").query("not kept").copy_of.tolist() == [0, 1, -1]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["in.npy", "in.npy", "--overwrite"], "input"),
        (["old.npy", "in.npy"], "it exists"),
        (["old.npy", "in.npy", "--against", "old.npy", "--overwrite"], "input"),
        (["out.csv", "in.npy"], "must end in .npy"),
        (["out.json", "in.json"], "--clean cannot copy in.json"),
    ],
)
def test_what_cannot_be_written_is_refused_before_the_search(clean, words, message):
    np.save("in.npy", X), np.save("old.npy", X)
    Path("in.json").write_text(json.dumps([{"embedding": x} for x in X.tolist()]))
    outcome = clean(*words)
    assert (outcome.status, outcome.out) == (1, "")
    assert message in outcome.err
