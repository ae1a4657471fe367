"""What word2vec, R, svmlight, AnnData and quantisers save."""

import json
import warnings

import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import feather, parquet
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

import pairlens as pl
from command_line import run

X = np.round(np.random.default_rng(0).normal(size=(6, 4)) * 64) / 64
Y = ["cat", "big dog", "owl"] * 2
WORDS = ['"', ",", "[PAD]", "id", "7", "total"]

pytestmark = pytest.mark.usefixtures("write")


@pytest.fixture(params=["as written", "on Windows"])
def save(request, write):
    def save(name, lines):
        text = "".join(f"{line}\n" for line in lines)
        return write(
            name, text if request.param == "as written" else "\ufeff" + text.replace("\n", "\r\n")
        )

    return save


def joined(row, between=" "):
    return between.join(map(str, row))


@pytest.mark.parametrize("turn", range(6))
@pytest.mark.parametrize(("name", "first", "end"), [("a.txt", [], ""), ("a.vec", ["6 4"], " ")])
def test_any_word_may_come_first_in_word_vectors(name, first, end, turn, save):
    words = np.roll(WORDS, turn)
    save(
        name, [*first, *(f"{word} {joined(row)}{end}" for word, row in zip(words, X, strict=True))]
    )
    pd.DataFrame({"word": words, "label": Y})[::-1].to_csv("y.csv", index=False)
    data = pl.read(name, "y.csv")
    assert (data.matrix.tolist(), data.labels.tolist()) == (X.tolist(), Y)


@pytest.mark.parametrize(("between", "padding"), [(" ", ""), ("\t", "\t\t\t"), (";", ";;;")])
def test_word2vec_ids_may_be_numbers_and_its_count_is_checked(between, padding, save):
    rows = [joined([9 - i, *row], between) for i, row in enumerate(X)]
    data = pl.read(save("a.txt", [f"6{between}4{padding}", *rows]))
    assert (data.matrix.tolist(), data.ids.tolist()) == (X.tolist(), list("987654"))
    with pytest.raises(ValueError, match="says 9 rows, but it has 6"):
        pl.read(save("a.txt", [f"9{between}4{padding}", *rows]))


@pytest.mark.parametrize("has_row_names", [True, False])
@pytest.mark.parametrize(
    ("between", "quote"), [(" ", '"'), ("\t", '"'), (",", '"'), (" ", ""), ("\t", "")]
)
def test_tables_from_r(between, quote, has_row_names, save):
    labels = ["NA", *Y[1:-1], None] if quote else ["cat", "dog", "owl"] * 2
    lines = [between.join(f"{quote}{title}{quote}" for title in ["V1", "V2", "V3", "V4", "label"])]
    for row, label in enumerate(labels):
        name, cell = f"{quote}{row + 1}{quote}", f"{quote}{label}{quote}" if label else "NA"
        lines.append(joined([*[name] * has_row_names, *X[row], cell], between))
    data = pl.read(save("a.txt", lines), classes=["NA", *Y, "dog"])
    assert (data.matrix.tolist(), data.labels.tolist()) == (X.tolist(), labels)


def test_labels_from_r(save):
    np.save("a.npy", X[:3])
    lines = ['"x"', r'"1" "a  \"b\", c"', '"2" NA', '"3" "d"']
    assert pl.read("a.npy", save("y.txt", lines)).labels.tolist() == ['a  "b", c', None, "d"]
    assert pl.read("a.npy", save("y.txt", ['"a"', "NA", '"d"'])).labels.tolist() == ["a", None, "d"]


@pytest.mark.parametrize("title", ["id ", ""])
def test_whole_numbers_between_spaces_keep_their_ids_apart(title, save):
    lines = [f"{title}V1 V2 V3", "1 5.0 0.0 7.0", "2 4.0 4.0 1.0"]
    assert pl.read(save("a.txt", lines)).matrix.tolist() == [[5, 0, 7], [4, 4, 1]]


def test_a_header_that_savetxt_made_a_comment():
    np.savetxt("a.txt", X, header="a b c d")
    np.testing.assert_array_equal(pl.read("a.txt").matrix, X)


@pytest.mark.parametrize("name", ["a.svm", "a.txt"])
@pytest.mark.parametrize(
    "options", [{}, {"zero_based": False, "comment": "a", "query_id": [3] * 6}]
)
def test_svmlight(name, options, save):
    rows = np.where(X > -0.5, X, 0)
    dump_svmlight_file(rows, [1, -1, 2] * 2, name, **options)
    with open(name) as file:
        lines = file.read().splitlines()
    data = pl.read(save(name, lines))
    assert (data.matrix.tolist(), data.labels.tolist()) == (rows.tolist(), [1, -1, 2] * 2)


def test_a_fault_in_svmlight_is_placed(save):
    with pytest.raises(ValueError, match=r"a\.svm: line 3 is not 'label index:value"):
        pl.read(save("a.svm", ["1 1:0.5", "", "2 1:0,5", "1 2:1.5"]))


@pytest.mark.parametrize("mark", ";,|\t")
def test_the_separator_that_excel_declares(mark, save):
    data = pl.read(save("a.csv", [f"sep={mark}", f"e0{mark}e1{mark}label", f"0.5{mark}1.5{mark}a"]))
    assert (data.matrix.tolist(), data.labels.tolist()) == ([[0.5, 1.5]], ["a"])


@pytest.mark.parametrize(
    "titles",
    ["400,410,420,430", "10,20,30,40", "0.5,1.0,1.5,2.0", "1602.5,1599.1,1595.7,1592.3"],
)
def test_a_header_of_numbers_is_found_or_refused(titles, save):
    rows = [joined(row, ",") for row in X]
    with pytest.raises(ValueError, match="may be a row or a header of numbers"):
        pl.read(save("a.csv", [titles, *rows]))
    for first in ("", "name"):
        lines = [f"{first},{titles}", *(f"r{i},{row}" for i, row in enumerate(rows))]
        np.testing.assert_array_equal(pl.read(save("a.csv", lines)).matrix, X)


@pytest.mark.parametrize(
    "labels", [["cat", *["nan"] * 5], ["cat", "nan", "nan", "dog", "nan", "cat"]]
)
@pytest.mark.parametrize("form", ["{1}", "item{0},{1}"])
def test_a_label_above_nan_is_no_header(labels, form, save):
    np.save("a.npy", X)
    save("y.csv", [form.format(*pair) for pair in enumerate(labels)])
    assert pl.read("a.npy", "y.csv").labels.tolist() == [None if y == "nan" else y for y in labels]


@pytest.mark.parametrize("dtype", [int, float, bool])
@pytest.mark.parametrize("prefix", [None, "label"])
@pytest.mark.parametrize("name", ["y.csv", "y.parquet"])
def test_one_hot_columns(name, prefix, dtype):
    labels = ["y", "name", "big dog", None, "y", "name"] if prefix else ["y", "name", "big dog"] * 2
    pd.DataFrame(X).assign(id=list("abcdef")).to_csv("a.csv", index=False)
    table = pd.get_dummies(labels, prefix=prefix, dtype=dtype).assign(id=list("abcdef"))[::-1]
    (table.to_csv if name == "y.csv" else table.to_parquet)(name)
    assert pl.read("a.csv", name).labels.tolist() == labels


def test_one_hot_rows_in_other_forms(write):
    np.save("a.npy", X)
    codes = [2, 0, 1, 1, 0, 2]
    np.savetxt("y.txt", np.eye(3)[codes])
    write("y.json", json.dumps(np.eye(3)[codes].tolist()))
    for name in ("y.txt", "y.json"):
        assert pl.read("a.npy", name).labels.tolist() == codes
    pd.get_dummies([5 + code for code in codes], dtype=int).to_csv("y.csv", index=False)
    assert pl.read("a.npy", "y.csv").labels.tolist() == [5 + code for code in codes]


@pytest.mark.parametrize("wanted", ["kind", "kind_*"])
def test_one_hot_columns_beside_the_dimensions(wanted):
    pd.get_dummies(pd.DataFrame(X).assign(kind=Y), dtype=int).to_csv("a.csv", index=False)
    data = pl.read("a.csv", wanted)
    assert (data.matrix.tolist(), data.labels.tolist()) == (X.tolist(), Y)


def test_a_row_in_two_classes_is_refused(write):
    np.save("a.npy", X[:2])
    with pytest.raises(ValueError, match=r"line 3, column 'cat', 'dog': .* not one-hot"):
        pl.read("a.npy", write("y.csv", "cat,dog\n1,0\n1,1\n"))


def test_a_bad_cell_or_another_column_hides_no_class(write):
    np.save("a.npy", X)
    with pytest.raises(ValueError, match=r"line 7, .*'inf'.* not one-hot"):
        pl.read("a.npy", write("y.csv", "a,b,c\n" + "1,0,0\n" * 5 + "0,0,inf\n"))
    with pytest.raises(ValueError, match=r"'a,b', 'note'; choose one, as in y\.csv:a,b"):
        pl.read("a.npy", write("y.csv", "a,b,note\n" + "1,0,\n0,1,sure\n" * 3))
    assert pl.read("a.npy", "y.csv:a,b").labels.tolist() == ["a", "b"] * 3


def test_categories_of_anndata_0_7():
    with h5py.File("a.h5ad", "w") as file:
        file["X"], file["var/_index"], file["obs/_index"] = X[:3], list("abcd"), list("pqr")
        file["obs/__categories/label"], file["obs/label"] = ["B", "T"], np.int8([1, -1, 0])
        file["obs/label"].attrs["categories"] = file["obs/__categories/label"].ref
    assert pl.read("a.h5ad").labels.tolist() == ["T", None, "B"]


def test_records_of_anndata_0_6():
    rows = sparse.csr_matrix(X[:3])
    with h5py.File("a.h5ad", "w") as file:
        file["X/data"], file["X/indices"], file["X/indptr"] = rows.data, rows.indices, rows.indptr
        file["X"].attrs.update(h5sparse_format=np.bytes_("csr"), h5sparse_shape=rows.shape)
        file["obs"] = np.array([("p", 1), ("q", -1), ("r", 0)], [("index", "S1"), ("type", "i1")])
        file["obsm"] = np.array([(row,) for row in X[:3, :2]], [("X_pca", "f8", (2,))])
        file["var"], file["uns/type_categories"] = (
            np.zeros(4, [("index", "S1")]),
            np.bytes_(["B", "T"]),
        )
    data = pl.read("a.h5ad:X", "type")
    assert (data.matrix.tolist(), data.labels.tolist()) == (X[:3].tolist(), ["T", None, "B"])
    assert pl.read("a.h5ad:X_pca").matrix.tolist() == X[:3, :2].tolist()


@pytest.mark.parametrize("path", [["meta"], ["meta", "gold"]])
def test_a_nested_class_label_has_its_names(path):
    feature, cells = {"_type": "ClassLabel", "names": ["no", "yes"]}, [1, -1, 0]
    for key in ["label", *path[:0:-1]]:
        feature, cells = {key: feature}, [{key: cell} for cell in cells]
    metadata = {"huggingface": json.dumps({"info": {"features": {"meta": feature}}})}
    parquet.write_table(
        pa.table({"v": X[:3].tolist(), "meta": cells}, metadata=metadata), "a.parquet"
    )
    assert pl.read("a.parquet", ".".join([*path, "label"])).labels.tolist() == ["yes", None, "no"]


def test_a_list_of_one_class_label_is_that_label():
    feature = {"_type": "List", "feature": {"_type": "ClassLabel", "names": ["no", "yes"]}}
    metadata = {"huggingface": json.dumps({"info": {"features": {"label": feature}}})}
    table = pa.table({"v": X[:3].tolist(), "label": [[1], [-1], []]}, metadata=metadata)
    parquet.write_table(table, "a.parquet")
    assert pl.read("a.parquet").labels.tolist() == ["yes", None, None]


def test_feather_1():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        table = pd.DataFrame(X).add_prefix("e").assign(label=pd.Categorical(Y))
        feather.write_feather(table, "a.feather", version=1)
    data = pl.read("a.feather")
    assert (data.matrix.tolist(), data.labels.tolist()) == (X.tolist(), Y)


def test_packed_bits_are_refused_until_the_user_says_and_then_unpacked(capsys):
    rows = np.random.default_rng(0).normal(size=(50, 64))
    packed = np.packbits(rows > 0, axis=1)
    for stored in (packed, (packed - 128).astype(np.int8)):
        np.save("a.npy", stored)
        with pytest.raises(
            ValueError, match=r"a\.npy: .*look like packed bits; give --packed-bits"
        ):
            pl.read("a.npy")
        np.testing.assert_array_equal(pl.read("a.npy", packed_bits=False).matrix, stored)
        np.testing.assert_array_equal(pl.read("a.npy", packed_bits=True).matrix, rows > 0)
    assert "look like packed bits" in run(capsys, "count", "a.npy").err
    counted = run(capsys, "count", "a.npy", "--packed-bits", "--json").out
    assert pl.PairCounts.from_json(counted) == pl.count_pairs(rows > 0)

    smooth = np.arange(64) * 2 + np.arange(50)[:, None] * 5
    for other in ((30 * rows).astype("i1"), (128 + 30 * rows).astype("u1"), smooth.astype("u1")):
        np.save("b.npy", other)
        np.testing.assert_array_equal(pl.read("b.npy").matrix, other)
        both = pl.read(["a.npy", "b.npy"], packed_bits=True).encoders
        np.testing.assert_equal(both, {"a": rows > 0, "b": other})
    np.save("b.npy", rows)
    with pytest.raises(ValueError, match="its numbers are not bytes"):
        pl.read("b.npy", packed_bits=True)


def test_a_torch_that_can_be_made_to_run_code_loads_nothing(monkeypatch):
    torch = pytest.importorskip("torch")
    torch.save(torch.tensor(X), "a.pt")
    monkeypatch.setattr(torch, "__version__", "2.10.0")
    np.testing.assert_array_equal(pl.read("a.pt").matrix, X)
    monkeypatch.setattr(torch, "__version__", "2.9.1+cpu")
    monkeypatch.setattr(torch, "load", None)
    with pytest.raises(ValueError, match=r"a\.pt: on torch 2\.9\.1.*can run code"):
        pl.read("a.pt")


@pytest.mark.parametrize("kind", ["e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz"])
def test_each_kind_of_float8_has_its_own_values(kind):
    torch = pytest.importorskip("torch")
    rows = torch.tensor(X).to(getattr(torch, f"float8_{kind}"))
    torch.save(rows, "a.pt")
    pytest.importorskip("safetensors.torch").save_file({"rows": rows}, "a.safetensors")
    for name in ("a.pt", "a.safetensors"):
        np.testing.assert_array_equal(pl.read(name).matrix, rows.float().numpy())


def test_row_names_of_r_beside_unquoted_text(save):
    np.save("a.npy", X[:2])
    data = pl.read("a.npy", save("y.tsv", ["id\tlabel", "9\tp\tcat", "4\tq\tdog"]))
    assert (data.ids.tolist(), data.labels.tolist()) == (["p", "q"], ["cat", "dog"])


def test_packed_bits_are_noticed_in_any_format(write):
    packed = np.packbits(np.random.default_rng(0).normal(size=(50, 64)) > 0, axis=1)
    with pytest.raises(ValueError, match="look like packed bits"):
        pl.read(write("a.json", json.dumps(packed.tolist())))
