"""A vector in a cell is read by its grammar, and nothing else is read in its place."""

import base64
import hashlib
import json

import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

import pairlens as pl
from pairlens._io.formats.vectors import to_vector

X = np.round(np.random.default_rng(0).normal(size=(6, 4)) * 64) / 64
STRAY = {"price": X[:, 0] + 9.3, "rating": X[:, 1] + 3.1}

pytestmark = pytest.mark.usefixtures("write")


def save(name, **columns):
    table = pd.DataFrame(columns)
    if name.endswith(".csv"):
        table.to_csv(name, index=False)
    elif name.endswith(".jsonl"):
        table.to_json(name, orient="records", lines=True)
    else:
        table.to_parquet(name)
    return name


@pytest.mark.parametrize(
    "cell",
    [
        "[0.5, 0, -2]",
        "[ 0.5  0.\n -2. ]",
        "{0.5,0,-2}",
        "(0.5, 0, -2,)",
        "0.5;0;-2",
        "0.5|0|-2",
        "[[0.5, 0,\n -2]]",
        "[[0.5], [0], [-2]]",
        "['0.5', '0', '-2']",
        '"[0.5,0,-2]"',
        "c(0.5, 0, -2)",
        "Float32[0.5, 0.0, -2.0]",
        "[np.float32(0.5), np.float32(0.0), np.float32(-2.0)]",
        "[tensor(0.5, device='cuda:0'), tensor(0.), tensor(-2.)]",
        "tensor([[ 0.5, 0., -2.]], device='cuda:0', grad_fn=<Mean>)",
        "tf.Tensor([ 0.5 0. -2. ], shape=(3,), dtype=float32)",
        "(3,[0,2],[0.5,-2.0])",
        "SparseVector(3, {0: 0.5, 2: -2.0})",
        "{1:0.5,3:-2}/3",
    ],
)
def test_each_way_of_printing_gives_the_vector(cell):
    matrix = pl.read(save("a.csv", embedding=[cell] * 2, price=[0.5, 1.5])).matrix
    assert matrix.tolist() == [[0.5, 0, -2]] * 2


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("[0,5; -1,25]", "decimal commas"),
        ("[0,5 -1,25]", "decimal commas"),
        ("[0,5, -1,25]", "decimal commas"),
        ("[0,05,1,25]", "decimal commas"),
        ("[1,234.5, 0.5]", "decimal commas"),
        ("[0.5,,1.5]", "a number is missing"),
        ("[1 2; 3 4]", "'1 2' is not a number"),
        ("[[0.5, 2], [3, 4.5]]", "pool or flatten"),
        ("[(0, 0.5), (3, 1.5)]", "pool or flatten"),
        ("{0: 0.5, 3: 1.5}", "sparse"),
        ("(2,[0,2],[0.5,1.5])", "all below 2"),
        ("(3,[1,1],[0.5,1.5])", "one value for each"),
        ("(99999999999,[1],[0.5])", "the limit is"),
        ("[0.5, 1.5, 2.", "cuts a cell short"),
    ],
)
def test_a_cell_outside_the_grammar_is_refused(cell, cause):
    with pytest.raises(ValueError, match=f"a.csv: line 2, column 'v': .*{cause}"):
        pl.read(save("a.csv", v=[cell] * 2))


@given(
    st.lists(st.floats(allow_nan=False) | st.integers(-99, 99), min_size=1, max_size=6),
    st.sampled_from([",", ", ", " ", ";", "; ", ",\n  ", "\t"]),
    st.sampled_from(["[%s]", "(%s)", "{%s}", "%s", "array([%s], dtype=float32)", "[[ %s ]]"]),
)
def test_printed_numbers_read_back_exactly(numbers, separator, wrapper):
    assert to_vector(wrapper % separator.join(map(repr, numbers))).tolist() == numbers


@pytest.mark.parametrize("name", ["a.parquet", "a.jsonl"])
def test_records_of_spark_are_read_sparse_or_dense(name, write):
    cells = [
        {"type": 0, "size": 3, "indices": [2], "values": [1.5]},
        {"type": 1, "size": None, "indices": None, "values": [0.5, 1, 2]},
    ]
    parquet.write_table(pa.table({"features": cells}), "a.parquet")
    write("a.jsonl", "\n".join(json.dumps({"features": cell}) for cell in cells))
    assert pl.read(name).matrix.tolist() == [[0, 0, 1.5], [0.5, 1, 2]]


def test_sparse_records_without_a_width_are_refused():
    with pytest.raises(ValueError, match="several candidates"):
        pl.read(save("a.jsonl", v=[{"indices": [1, 7], "values": [0.5, 1.5]}] * 2))


def encoded(row):
    return base64.b64encode(row.astype("<f4")).decode()


UNREAD = [
    ("a.csv", "embedding", encoded),
    ("a.csv", "payload", encoded),
    ("a.jsonl", "data", lambda row: row.astype("<f8").tobytes().hex() * 2),
    ("a.csv", "code", lambda row: "".join(map(str, np.unpackbits(row.view("u1"))))),
    ("a.parquet", "blob", lambda row: row.tobytes()),
    ("a.csv", "embedding", lambda _: None),
    ("a.csv", "embedding", lambda _: "[object Object]"),
    ("a.csv", "embedding_path", lambda row: f"{abs(row[0])}.npy"),
    ("a.csv", "x", lambda row: " ".join(f"{k}:{value}" for k, value in enumerate(row))),
    ("a.parquet", "x", lambda row: list(map(str, row))),
    ("a.jsonl", "chunks", lambda row: [{"v": row.tolist()}] * 2),
    ("a.parquet", "chunks", lambda row: [{"v": row.tolist()}] * 2),
    ("a.csv", "response", lambda row: json.dumps(reply([0]) | {"first": row[0]})),
    ("a.parquet", "image", np.ndarray.tolist),
]


@pytest.mark.parametrize(("file", "name", "form"), UNREAD)
def test_stray_numbers_never_stand_in_for_the_embeddings(file, name, form):
    save(file, **{name: list(map(form, X))}, **STRAY)
    with pytest.raises(ValueError, match=f"'{name}' looks like the embeddings.*:price,rating"):
        pl.read(file)
    assert pl.read(f"{file}:price,rating").matrix.shape == (6, 2)


def test_nor_does_another_list_or_array():
    save("a.csv", embedding=list(map(encoded, X)), box=["[1, 2, 3, 4]"] * 6)
    np.savez("a.npz", embedding=list(map(encoded, X)), price=STRAY["price"])
    for name in ("a.csv", "a.npz"):
        with pytest.raises(ValueError, match="'embedding' looks like the embeddings"):
            pl.read(name)
    with pytest.raises(ValueError, match=r"'box', 'emb_\*'; choose one"):
        pl.read(save("a.csv", box=["[1, 2, 3, 4]"] * 6, emb_0=X[:, 0], emb_1=X[:, 1]))


def test_vectors_that_the_separator_splits_are_refused(write):
    write("a.csv", "".join(f"r{row},{json.dumps(X[row].tolist())}\n" for row in range(6)))
    with pytest.raises(ValueError, match="in quotes in a CSV"):
        pl.read("a.csv")


def test_rows_of_any_length_in_hdf5_are_vectors():
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("v", (6,), h5py.vlen_dtype(float))[:] = list(X)
    np.testing.assert_array_equal(pl.read("a.h5").matrix, X)


@pytest.mark.parametrize(
    "other",
    [
        {"embedding_model": ["sentence-transformers/all-MiniLM-L6-v2"] * 6},
        {"vector": ["mosquito", "tick"] * 3},
        {"features": [f"Sea view and {row} rooms" for row in range(6)]},
        {"sha256": [hashlib.sha256(bytes(row)).hexdigest() for row in range(6)]},
        {"time": [f"2024-01-0{row + 1} 10:11:12.123+01:00" for row in range(6)]},
        {"url": [f"https://example.org/{encoded(row)}" for row in X]},
        {
            "token": [
                base64.b64encode(hashlib.md5(bytes(row)).digest()).decode() for row in range(6)
            ]
        },
        {"host": [f"10.0.0.{row}" for row in range(6)]},
        {"slug": [f"a-story-of-some-length-{row}" for row in range(6)]},
    ],
    ids=lambda other: next(iter(other)),
)
def test_ordinary_text_beside_measurements_raises_no_doubt(other):
    assert pl.read(save("a.csv", **other, **STRAY)).matrix.shape == (6, 2)


def reply(rows):
    data = [
        {"object": "embedding", "index": i, "embedding": X[row].tolist()}
        for i, row in enumerate(rows)
    ]
    return {"object": "list", "data": data[::-1], "usage": {"total_tokens": 8}}


def lines(records):
    return "\n".join(map(json.dumps, records))


REPLIES = {
    "one.json": json.dumps(reply(range(6))),
    "one.jsonl": json.dumps(reply(range(6))),
    "several.jsonl": lines([reply([0, 1, 2, 3]), reply([4]), reply([5])]),
    "several.json": json.dumps([reply([0, 1, 2]), reply([3, 4, 5])]),
    "batch.jsonl": lines({"response": {"status": 200, "body": reply([i])}} for i in range(6)),
    "types.json": json.dumps({"id": "a", "embeddings": {"float": X.tolist()}, "meta": {"n": 6}}),
    "predictions.jsonl": lines(
        {"seconds": 0.5, "predictions": [{"embeddings": {"values": row}}]} for row in X.tolist()
    ),
    "hits.json": json.dumps({"took": 3, "hits": {"hits": [{"vector": v} for v in X.tolist()]}}),
    "mean.json": json.dumps({"rows": X.tolist(), "histogram": [0.5] * 9}),
    "columns.json": json.dumps(pd.DataFrame(X).add_prefix("dim_").to_dict("list")),
    "texts.jsonl": lines(
        {"texts": list("abc"), "embeddings": X[k : k + 3].tolist()} for k in (0, 3)
    ),
    "results.jsonl": lines({"status": 200, "results": [{"values": v}]} for v in X.tolist()),
    "copies.jsonl": lines({"embedding": v, "embeddingsByType": {"float": v}} for v in X.tolist()),
    "records.json": json.dumps({f"r{i}": {"embedding": v} for i, v in enumerate(X.tolist())}),
    "pandas.json": pd.DataFrame({"embedding": X.tolist(), "score": X[:, 0]}).to_json(),
    "batches.json": json.dumps({f"r{i}": [row] for i, row in enumerate(X.tolist())}),
    "split.json": pd.DataFrame(X).assign(label=range(6)).to_json(orient="split"),
}


@pytest.mark.parametrize("name", REPLIES)
def test_nested_json_gives_its_vectors_in_the_order_of_the_inputs(name, write):
    np.testing.assert_array_equal(pl.read(write(name, REPLIES[name])).matrix, X)


def test_nested_parquet_gives_its_vectors_unless_a_plain_column_has_them():
    nested = [{"status": 200, "body": reply([row])} for row in range(6)]
    parquet.write_table(pa.table({"response": nested}), "a.parquet")
    np.testing.assert_array_equal(pl.read("a.parquet").matrix, X)
    parquet.write_table(pa.table({"response": nested, "embedding": list(2 * X)}), "a.parquet")
    np.testing.assert_array_equal(pl.read("a.parquet").matrix, 2 * X)


def test_a_batch_joins_by_its_own_ids_and_names_a_failed_request(write):
    batch = [{"id": f"req{i}", "custom_id": f"r{i}", "body": reply([i])} for i in range(6)]
    data = pl.read(write("a.jsonl", lines(batch)), write("y.csv", "id,label\nr2,a\nr0,b\n"))
    assert data.labels.tolist() == ["b", None, "a", None, None, None]
    batch[3]["body"] = {"error": "too long"}
    with pytest.raises(
        ValueError, match=r"line 4, column 'body\.data\.embedding': the vector is miss"
    ):
        pl.read(write("a.jsonl", lines(batch)))


def test_the_words_id_and_label_are_words(write):
    write("a.json", json.dumps(dict(zip(["id", "label", *"abcd"], X.tolist(), strict=True))))
    with pytest.warns(UserWarning, match="read as the ids of rows"):
        data = pl.read("a.json")
    assert (data.matrix.tolist(), data.labels) == (X.tolist(), None)
    write("a.json", json.dumps(dict(zip(["label", *"ab"], X[:3].tolist(), strict=True))))
    with pytest.raises(ValueError, match="'label' may be a column or the id of a row"):
        pl.read("a.json")
