"""Each format, written by its own library, reads back as the same rows and labels."""

import gzip
import json
import os
import pickle

import h5py
import ml_dtypes
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import feather
from safetensors.numpy import save_file
from scipy import sparse

import pairlens as pl

# Sixty-fourths, which bfloat16 and every decimal form hold exactly.
X = (np.random.default_rng(0).integers(-127, 128, (40, 5)) / 64).astype(np.float32)
Y = np.arange(40) % 3
IDS = 1000 + 7 * np.arange(40)
RADII = np.linspace(0, 6, 25)


def listed():
    return pd.DataFrame({"id": IDS, "label": Y, "embedding": list(X)})


def wide():
    return pd.DataFrame(X).add_prefix("dim_").assign(id=IDS, label=Y)


def with_cells(form):
    return listed().assign(embedding=[form(row) for row in X])


def fixed_size():
    vectors = pa.FixedSizeListArray.from_arrays(X.ravel(), X.shape[1])
    return pa.table({"embedding": vectors, "label": Y})


def write_hdf5(path, **options):
    with h5py.File(path, "w", userblock_size=512) as file:
        file.create_dataset("train/features", data=X, **options)
        file["train/labels"] = Y.astype(str).astype(object).astype(h5py.string_dtype())


def write_stream(path):
    table = pa.Table.from_pandas(listed())
    with pa.ipc.new_stream(path, table.schema) as writer:
        writer.write_table(table, max_chunksize=7)


def write_shards(path):
    path.mkdir()
    for number, start in enumerate(range(0, 40, 3)):
        listed()[start : start + 3].to_parquet(path / f"part.{number}.parquet")


def write_projector(path):
    path.mkdir()
    np.savetxt(path / "tensors.tsv", X, delimiter="\t")
    np.savetxt(path / "metadata.tsv", Y, fmt="%d")


def write_torch(path):
    torch = pytest.importorskip("torch")
    vectors = torch.tensor(X, dtype=torch.bfloat16, requires_grad=True)
    torch.save({"embeddings": vectors, "labels": Y.tolist(), "epoch": 3}, path)


def write_dataset(path):
    datasets = pytest.importorskip("datasets")
    dataset = datasets.Dataset.from_dict({"embedding": X, "label": Y})
    dataset.save_to_disk(str(path), num_shards=3)


def write_anndata(path):
    anndata = pytest.importorskip("anndata")
    obs = pd.DataFrame({"label": pd.Categorical(Y)}, index=[f"cell{i}" for i in IDS])
    anndata.AnnData(sparse.csr_matrix(X), obs).write_h5ad(path)


WRITERS = {
    "a.npz": lambda p: np.savez(p, X=X, labels=Y, ids=IDS),
    "compressed.npz": lambda p: np.savez_compressed(p, X=X[:, :, None], labels=np.eye(3)[Y]),
    "records.npy": lambda p: np.save(p, wide().to_records()),
    "a.safetensors": lambda p: save_file({"X": X, "labels": Y}, p),
    "bfloat16.safetensors": lambda p: save_file({"X": X.astype(ml_dtypes.bfloat16), "label": Y}, p),
    "a.pt": write_torch,
    "list.parquet": lambda p: listed().to_parquet(p, row_group_size=9),
    "wide.parquet": lambda p: wide().set_index(IDS * 3).to_parquet(p),
    "text.parquet": lambda p: with_cells(lambda row: str(row.tolist())).to_parquet(p),
    "batch.parquet": lambda p: with_cells(lambda row: [row.tolist()]).to_parquet(p),
    "shards.parquet": write_shards,
    "fixed.arrow": lambda p: feather.write_feather(fixed_size(), p, compression="uncompressed"),
    "wide.feather": lambda p: wide().to_feather(p),
    "stream.arrow": write_stream,
    "dataset": write_dataset,
    "wide.csv": lambda p: wide().to_csv(p),
    "unnamed.csv": lambda p: pd.DataFrame(X).assign(label=Y).to_csv(p, index=False),
    "german.csv": lambda p: wide().to_csv(p, sep=";", decimal=",", encoding="utf-8-sig"),
    "wide.csv.gz": lambda p: wide().to_csv(p),
    "wide.tsv": lambda p: wide().to_csv(p, sep="\t", index=False),
    "list.csv": lambda p: with_cells(np.ndarray.tolist).to_csv(p),
    "scalars.csv": lambda p: with_cells(list).to_csv(p),
    "printed.tsv": lambda p: with_cells(lambda r: np.array2string(r, 20)).to_csv(p, sep="\t"),
    "repr.csv": lambda p: with_cells(repr).to_csv(p),
    "list.jsonl": lambda p: listed().to_json(p, orient="records", lines=True),
    "wide.jsonl.gz": lambda p: wide().to_json(p, orient="records", lines=True),
    "list.json": lambda p: listed().to_json(p, orient="records", indent=2),
    "table.json": lambda p: listed().to_json(p, orient="table"),
    "fetched.json": lambda p: p.write_text(
        listed().set_index("id").to_json(orient="index").join(['{"name":"","vectors":', "}"])
    ),
    "lines.json": lambda p: listed().to_json(p, orient="records", lines=True),
    "columns.json": lambda p: p.write_text(json.dumps({"v": X.tolist(), "labels": Y.tolist()})),
    "reply.json": lambda p: p.write_text(
        listed().to_json(orient="records").join(['{"data":', "}"])
    ),
    "projector": write_projector,
    "a.h5": write_hdf5,
    "gzip.hdf5": lambda p: write_hdf5(p, compression="gzip"),
    "a.h5ad": write_anndata,
}

UNLABELED_WRITERS = {
    "a.npy": lambda p: np.save(p, X),
    "fortran.npy": lambda p: np.save(p, np.asfortranarray(X).astype(">f8")),
    "sparse.npz": lambda p: sparse.save_npz(p, sparse.csr_matrix(X)),
    "a.fvecs": lambda p: np.column_stack([np.full(40, 5, "i4"), X.view("i4")]).tofile(p),
    "spaces.txt": lambda p: np.savetxt(p, X),
    "spaces.csv": lambda p: np.savetxt(p, X),
    "bare.csv": lambda p: np.savetxt(p, X, delimiter=","),
    "comment.csv": lambda p: np.savetxt(p, X, delimiter=",", header="a,b,c,d,e"),
    "numbered.csv": lambda p: pd.DataFrame(X).to_csv(p, index=False),
    "indexed.csv": lambda p: pd.DataFrame(X).to_csv(p),
    "bare.jsonl": lambda p: p.write_text("\n".join(map(json.dumps, X.tolist()))),
    "bare.json": lambda p: p.write_text(json.dumps(X.tolist())),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_counts(name, tmp_path):
    WRITERS[name](tmp_path / name)
    data = pl.read(tmp_path / name)
    np.testing.assert_array_equal(data.matrix, X)
    assert data.labels.tolist() == Y.tolist()
    counts, expected = pl.count_pairs(data.matrix, data.labels, RADII), pl.count_pairs(X, Y, RADII)
    assert counts.same.tolist() == expected.same.tolist()
    assert counts.different.tolist() == expected.different.tolist()


@pytest.mark.parametrize("name", UNLABELED_WRITERS)
def test_bare_matrices_keep_every_row_and_column(name, tmp_path):
    UNLABELED_WRITERS[name](tmp_path / name)
    data = pl.read(tmp_path / name)
    np.testing.assert_array_equal(data.matrix, X)
    assert data.labels is None


@pytest.mark.parametrize("name", ["a.npy", "a.fvecs", "a.safetensors", "a.h5", "fixed.arrow"])
def test_mapped_formats_are_views_of_the_file(name, tmp_path):
    path = tmp_path / name
    (WRITERS | UNLABELED_WRITERS)[name](path)
    matrix = pl.read(path).matrix
    assert matrix.dtype == np.float32
    with path.open("r+b") as file:
        file.seek(path.read_bytes().index(X[0].tobytes()))
        file.write(np.float32(99).tobytes())
    assert matrix[0, 0] == 99


@pytest.mark.parametrize("dtype", [np.float16, np.float64, np.int8])
def test_parquet_keeps_its_dtype_across_batches(dtype, tmp_path):
    rows = (np.arange(10_000) % 100).astype(dtype).reshape(-1, 2)
    vectors = pa.FixedSizeListArray.from_arrays(rows.ravel(), 2)
    pq.write_table(pa.table({"v": vectors}), tmp_path / "a.parquet")
    np.testing.assert_array_equal(pl.read(tmp_path / "a.parquet").matrix, rows, strict=True)


def test_saved_dataset_gives_class_names(tmp_path):
    feature = {"_type": "ClassLabel", "names": ["no", "yes"]}
    metadata = {"huggingface": json.dumps({"info": {"features": {"label": feature}}})}
    table = pa.table({"v": X[:3].tolist(), "label": [1, -1, 0]}, metadata=metadata)
    (tmp_path / "train").mkdir()
    with pa.ipc.new_stream(tmp_path / "train/data.arrow", table.schema) as writer:
        writer.write_table(table)
    (tmp_path / "train/state.json").write_text('{"_data_files": [{"filename": "data.arrow"}]}')
    (tmp_path / "train/dataset_info.json").write_text("{}")
    (tmp_path / "dataset_dict.json").write_text('{"splits": ["train", "test"]}')
    with pytest.raises(ValueError, match="splits 'train', 'test'; choose one"):
        pl.read(tmp_path)
    assert pl.read(tmp_path / "train").labels.tolist() == ["yes", None, "no"]


def test_anndata_offers_only_what_is_about_rows(tmp_path):
    path = tmp_path / "a.h5ad"
    with h5py.File(path, "w") as file:
        file["X"], file["obsm/X_pca"], file["varm/PCs"] = X[:3], X[:3, :2], X[:5]
        file["var/_index"], file["obs/_index"] = list("abcde"), ["c1", "c2", "c3"]
        file["obs/type/categories"], file["obs/type/codes"] = ["B", "T"], [1, -1, 0]
        file["obs/type"].attrs["encoding-type"] = "categorical"
    with pytest.raises(ValueError, match="embeddings: 'X', 'obsm/X_pca'; choose one"):
        pl.read(path)
    data = pl.read(f"{path}:X_pca", "type")
    np.testing.assert_array_equal(data.matrix, X[:3, :2])
    assert data.labels.tolist() == ["T", None, "B"]
    assert data.ids.tolist() == ["c1", "c2", "c3"]


class Trap:
    """Makes a folder if it is ever unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


@pytest.mark.parametrize("name", ["a.npy", "a.npz", "labels.npz", "a.pkl", "a.pt"])
def test_no_file_runs_code(name, tmp_path):
    path, trap = tmp_path / name, np.array([Trap(tmp_path / "sprung")])
    {
        "a.npy": lambda: np.save(path, trap),
        "a.npz": lambda: np.savez(path, X=trap, y=Y),
        "labels.npz": lambda: np.savez(path, X=X, labels=trap),
        "a.pkl": lambda: path.write_bytes(pickle.dumps(trap)),
        "a.pt": lambda: pytest.importorskip("torch").save(trap[0], path),
    }[name]()
    with pytest.raises(ValueError, match=r"could run code\. Save .*save\(") as error:
        pl.read(path)
    assert name in str(error.value)
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    "name",
    ["a.npy", "a.npz", "a.safetensors", "list.parquet", "fixed.arrow", "a.h5", "a.fvecs", "a.pt"],
)
@pytest.mark.parametrize("damage", [lambda data: data[:-50], lambda _: b"<html>404</html>"])
def test_damaged_files_are_named(name, damage, tmp_path):
    path = tmp_path / name
    (WRITERS | UNLABELED_WRITERS)[name](path)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ValueError, match=name):
        pl.read(path)


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        (None, "row 2500, column 'v': the vector is missing"),
        ([1.0], "row 2500 has 1 numbers, but row 2048 has 2"),
        ([1.0, None], "row 2500, column 'v': a number is missing"),
        ([1.0, np.nan], "row 2500, dimension 1 is NaN"),
    ],
)
def test_a_bad_vector_in_parquet_is_placed(cell, cause, tmp_path):
    pq.write_table(pa.table({"v": [[0.5, 1.5]] * 2500 + [cell]}), tmp_path / "a.parquet")
    with pytest.raises(ValueError, match=cause):
        pl.read(tmp_path / "a.parquet")


def test_token_embeddings_are_not_flattened(tmp_path):
    np.save(tmp_path / "a.npy", X.reshape(10, 4, 5))
    pq.write_table(pa.table({"v": X.reshape(10, 4, 5).tolist()}), tmp_path / "a.parquet")
    for name in ("a.npy", "a.parquet"):
        with pytest.raises(ValueError, match="pool or flatten"):
            pl.read(tmp_path / name)


def test_a_packed_binary_file_says_what_to_do(tmp_path):
    (tmp_path / "a.npy.gz").write_bytes(gzip.compress(b"x"))
    with pytest.raises(ValueError, match="gunzip"):
        pl.read(tmp_path / "a.npy.gz")
