"""Tables as people save and type them."""

import csv
import io
import re
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import pairlens as pl
from pairlens._io.formats import delimited, records

CLEAN = "id,label,e0,e1\n7,cat,0.5,-1.5\n3,café,1.25,2\n9,cat,3,4.5\n"
ROWS = [[0.5, -1.5], [1.25, 2], [3, 4.5]]


@pytest.fixture(scope="module", params=[2**22, 0], ids=["one block", "a block a row"], autouse=True)
def block_size(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_BLOCK_BYTES", request.param)
        yield


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n  \n"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.rstrip(),
        "Export,,,\n,,,\n" + CLEAN,
        "\n\nLabels, round 1\nBy: me\n\n" + CLEAN,
        '"Export, by id"\n' + CLEAN.replace(",", "\t"),
        "Export, May\n" + CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("2\n", "2,,\n"),
        re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN).replace(",", "\t").replace('5"\n', '5"\t\n'),
        CLEAN + ",,,\n,,,\n",
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "\t").replace(".", ",").replace("\t0,5", "\t0,50"),
        CLEAN.replace(",", ", ").replace("cat", '"cat"'),
        CLEAN.replace("é", "e\u0301"),
        CLEAN.replace("id,label,e0,e1", "ID ,Label ,E0 ,E1 "),
        CLEAN.replace("7,", "7.0,"),
        re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
        "".join(",".join(line.split(",")[::-1]) + "\n" for line in CLEAN.splitlines()),
    ],
)
def test_the_way_of_saving_changes_nothing(text, write):
    data = pl.read(write("a.csv", text))
    assert data.matrix.tolist() == ROWS
    assert data.labels.tolist() == ["cat", "café", "cat"]
    assert data.ids.tolist() == ["7", "3", "9"]


@given(
    arrays(np.float64, (4, 3), elements=st.floats(allow_nan=False, allow_infinity=False)),
    st.lists(st.text("ab,;\t\n\"' ", max_size=6).map("x{}x".format), min_size=4, max_size=4),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_a_csv_writer_wrote_reads_back_exactly(
    tmp_path_factory, matrix, labels, delimiter, quoting
):
    text = io.StringIO()
    rows = [[label, *row] for label, row in zip(labels, matrix.tolist(), strict=True)]
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows(
        [["label", "e0", "e1", "e2"], *rows]
    )
    path = tmp_path_factory.mktemp("csv") / "a.csv"
    path.write_bytes(text.getvalue().encode())
    data = pl.read(path, classes=labels)
    assert data.matrix.tobytes() == matrix.tobytes()
    assert data.labels.tolist() == labels


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", CLEAN.replace("1.25", ""), "line 3, column 'e0': a number is missing"),
        ("a.csv", CLEAN.replace("1.25", "#REF!"), "line 3, column 'e0': '#REF!' is not a number"),
        ("a.csv", CLEAN.replace("1.25", '"1,25"'), "line 3, column 'e0'.*decimal point"),
        ("a.csv", CLEAN.replace("1.25", "nan"), "line 3, column 'e0' is NaN"),
        ("a.csv", CLEAN.replace("1.25,", ""), "line 3 has 3 cells, but line 1 has 4"),
        ("a.csv", CLEAN.replace("café", '"café'), "line 3 has a quote that is not closed"),
        ("a.csv", CLEAN.replace("cat", '"cat'), "line 2 has a quote that is not closed"),
        ("a.csv", CLEAN.replace("cat", '"c\nt"').replace("3,4", "x,4"), "line 5, column 'e0'"),
        ("a.csv", "a,b\n" + "0.5,1.5\n" * 250 + "\n0.5\n", "line 253 has 1 cells"),
        ("a.csv", b"a,b,note\n" + b"0.5,1.5,x\n" * 250 + b"0.5,1.5,\xe9", "not UTF-8"),
        ("a.csv", CLEAN.replace("e1", "e0"), "2 columns are named 'e0'"),
        ("a.csv", CLEAN + "Total,,4.75,5\n", "line 5 is a row of totals"),
        ("a.csv", CLEAN + ",,4.75,5\n", "line 5 is a row of totals"),
        ("a.csv", "e0;e1\n0,5;1.234\n1,5;2,5\n", "line 2, column 'e1'.*among decimal commas"),
        ("a.csv", "0.5,oops\n1.5,2.5\n3.5,4.5\n", "line 1, column 'column2': 'oops'"),
        ("a.csv", "e0,e1,e2\n0.5,1.5,a\n1.5,2.5,b\n", "line 2, column 'e2': 'a' is not a number"),
        ("a.csv", "id,v\n1,[0.1 ... 0.9]\n", "line 2, column 'v': the vector was cut short"),
        ("a.csv", "id,v\n1,[1 2]\n2,[1 2 3]\n", "line 3 has 3 numbers, but line 2 has 2"),
        ("a.csv", "id,e0\n", "a header and no rows"),
        ("a.csv", "\n\n", "it is empty"),
        ("a.csv", CLEAN.encode("cp1252"), "not UTF-8"),
        ("a.csv", CLEAN.encode("utf-16"), "not UTF-8"),
        ("a.jsonl", '{"v": [1, 2]}\n\n{"v": [1, 2],}\n', "line 3 is not valid JSON"),
        ("a.jsonl", '{"v": [1, 2]}\n{"w": 1}\n', "line 2, column 'v': the vector is missing"),
        ("a.xlsx", "PK", "save the sheet as CSV"),
        ("a.bin", "1", "unknown format"),
    ],
)
def test_a_fault_is_named_with_its_file_and_place(name, text, cause, write):
    with pytest.raises(ValueError, match=f"^{name}.*{cause}"):
        pl.read(write(name, text))


@given(
    st.lists(
        st.from_regex(
            r" ?[-+]?[0-9]{0,25}\.[0-9]{1,30}([eE][-+]?[0-2]?[0-7]{1,2})? ?", fullmatch=True
        ),
        min_size=2,
    )
)
def test_a_number_is_the_one_that_float_reads(tmp_path_factory, cells):
    path = tmp_path_factory.mktemp("csv") / "a.csv"
    path.write_text("e0,e1\n" + "".join(f"{cell},0.5\n" for cell in cells))
    assert pl.read(path).matrix[:, 0].tobytes() == np.array(list(map(float, cells))).tobytes()


@pytest.mark.parametrize("cell", ["0.1", " 0.1 ", '"0.1"', "+1e-1"])
def test_a_wide_table_reads_as_a_narrow_one_does(cell, write):
    rows = np.random.default_rng(0).normal(size=(3, 40))
    lines = [["id", *(f"e{k}" for k in range(20)), "label", *(f"e{k}" for k in range(20, 40))]]
    for number, row in enumerate(rows.tolist()):
        lines.append([f"00{number}", *map(repr, row[:20]), "café", *map(repr, row[20:])])
    lines[2][3], rows[1, 2] = cell, 0.1
    data = pl.read(write("a.csv", "\n".join(map(",".join, lines))))
    assert data.matrix.tobytes() == rows.tobytes()
    assert (data.ids.tolist(), set(data.labels)) == (["000", "001", "002"], {"café"})
    lines[2][3] = ""
    with pytest.raises(ValueError, match="line 3, column 'e2': a number is missing"):
        pl.read(write("a.csv", "\n".join(map(",".join, lines))))


def test_ids_and_labels_stay_as_written(write):
    data = pl.read(write("a.csv", "id,label,e0,e1\n007,007,0.5,1.5\nNA,7,2.5,3.5\n"))
    assert isinstance(data, pl.Dataset)
    assert (data.ids.tolist(), data.labels.tolist()) == (["007", "NA"], ["007", "7"])


def test_arrays_are_read_without_pyarrow(write):
    np.save("a.npy", ROWS)
    code = "import sys, pairlens; pairlens.read('a.npy'); print('pyarrow' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def table(**columns):
    rows = zip(*columns.values(), strict=True)
    return "\n".join(",".join(map(str, row)) for row in [columns, *rows])


A, B, WHOLE = [0.5, 1.5, 2.5, 0.25], [4.5, 3.0, 0.5, 1.5], [3, 1, 3, 2]


@pytest.mark.parametrize(
    "name", ["", "Unnamed: 0", "index", "ID", "sampleId", "row_id", "class", "target", "y", "fold"]
)
@pytest.mark.parametrize("dimensions", [("e0", "e1"), ("height", "mass")])
def test_a_column_named_for_its_role_is_no_dimension(name, dimensions, write):
    text = table(**{name: WHOLE, dimensions[0]: A, dimensions[1]: B})
    assert pl.read(write("a.csv", text)).matrix.T.tolist() == [A, B]


@pytest.mark.parametrize(
    "text",
    [
        table(species=WHOLE, e0=A, e1=B),
        table(e0=A, e1=B, score=A),
        table(sample=range(4), height=A, mass=B),
        table(a=[7, 2, 9, 4], b=A, c=B).partition("\n")[2],
    ],
)
def test_other_numbers_are_left_out_aloud(text, write):
    with pytest.warns(UserWarning, match="left out of the dimensions"):
        assert pl.read(write("a.csv", text)).matrix.T.tolist() == [A, B]


def test_whole_numbers_among_measurements_must_be_settled(write):
    write("a.csv", table(height=A, mass=B, legs=WHOLE))
    with pytest.raises(ValueError, match="'legs' may be ids, labels or dimensions"):
        pl.read("a.csv")
    assert pl.read("a.csv", "legs").matrix.T.tolist() == [A, B]
    assert pl.read("a.csv:*").matrix.T.tolist() == [A, B, WHOLE]
    assert pl.read("a.csv:mass,height").matrix.T.tolist() == [B, A]


@pytest.mark.parametrize(("header", "name"), [("0,1,2\n", "2"), ("", "column3")])
def test_so_must_whole_numbers_at_the_end_of_nameless_columns(header, name, write):
    write("a.csv", header + table(a=A, b=B, c=WHOLE).partition("\n")[2])
    with pytest.raises(ValueError, match=f"'{name}' may be ids, labels or dimensions"):
        pl.read("a.csv")
    assert pl.read("a.csv", name).matrix.T.tolist() == [A, B]
    assert pl.read("a.csv:*").matrix.T.tolist() == [A, B, WHOLE]


@pytest.mark.parametrize("title", ["My rows\n", "My rows,\n,\n", "Rows of May, 2024\n\n"])
@pytest.mark.parametrize("header", ["height,mass\n", "e0,e1\n"])
def test_a_title_above_any_header_is_passed_over(title, header, write):
    text = title + header + table(a=A, b=B).partition("\n")[2]
    assert pl.read(write("a.csv", text)).matrix.T.tolist() == [A, B]


def test_a_short_first_row_is_no_title(write):
    with pytest.raises(ValueError, match="the header has no name for it"):
        pl.read(write("a.csv", "r0,,\nr1,0.5,1.5\nr2,2.5,3.5\n"))


def test_two_series_of_columns_are_two_candidates(write):
    write("a.csv", table(bert_0=A, bert_1=B, gpt_0=B, gpt_1=A))
    with pytest.raises(ValueError, match=r"'bert_\*', 'gpt_\*'; choose one"):
        pl.read("a.csv")
    assert pl.read("a.csv:gpt_*").matrix.T.tolist() == [B, A]


@pytest.mark.parametrize("names", [("x", "y"), ("pixel_0_1", "pixel_1_0"), ("1x2", "2x1")])
def test_coordinates_and_pixels_are_dimensions(names, write):
    text = table(**dict(zip(names, (A, B), strict=True)))
    assert pl.read(write("a.csv", text)).matrix.T.tolist() == [A, B]


def test_only_the_numbers_of_columns_are_a_header(write):
    assert pl.read(write("a.csv", "1,2\n0.5,1.5\n")).matrix.tolist() == [[1, 2], [0.5, 1.5]]
    assert pl.read(write("a.csv", "0,1\n0.5,1.5\n")).matrix.tolist() == [[0.5, 1.5]]


def test_json_keys_may_first_appear_late(write):
    lines = ['{"v": [0.5, 1]}'] * 300 + ['{"v": [0.5, 1], "meta": {"kind": "cat"}}']
    labels = pl.read(write("a.jsonl", "\n".join(lines)), "meta.kind").labels
    assert labels.tolist() == [None] * 300 + ["cat"]


def test_a_list_column_does_not_hide_a_series_of_columns(write):
    text = table(box=["[1 2 3 4]"] * 4, **{f"e{i}": A for i in range(8)})
    with pytest.raises(ValueError, match=r"'box', 'e\*'; choose one"):
        pl.read(write("a.csv", text))


def test_lists_of_text_are_no_candidates(write):
    text = '{"v": [0.5, 1], "tags": []}\n' * 2 + '{"v": [0.5, 1], "tags": ["new"]}'
    assert pl.read(write("a.jsonl", text)).matrix.tolist() == [[0.5, 1]] * 3


def test_a_possible_measurement_is_not_dropped_silently(write):
    with pytest.raises(ValueError, match="'y' may be ids, labels or dimensions"):
        pl.read(write("a.csv", table(x=A, y=WHOLE)))
    with pytest.raises(ValueError, match="'heat_index' may be ids, labels or dimensions"):
        pl.read(write("a.csv", table(mass=A, heat_index=B)))
    assert pl.read("a.csv:*").matrix.T.tolist() == [A, B]


@given(
    st.lists(
        st.lists(st.text('a,"\n ', max_size=4), min_size=3, max_size=3), min_size=1, max_size=4
    ),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_records_hold_the_cells_that_a_csv_writer_was_given(tmp_path_factory, rows, quoting):
    path, layout = tmp_path_factory.mktemp("csv") / "a.csv", records.Layout(",", has_quotes=True)
    with path.open("w", newline="") as file:
        csv.writer(file, quoting=quoting).writerows(rows)
    found = [[cell.strip() for cell in layout.cells(record)] for record in layout.filled(path)]
    stripped = [[cell.strip() for cell in row] for row in rows]
    assert [row for row in found if "a" in str(row)] == [row for row in stripped if "a" in str(row)]
