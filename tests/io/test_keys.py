"""Two files with keys are joined by them, or refused. They are never paired by luck."""

import numpy as np
import pandas as pd
import pytest

import pairlens as pl

N = 12
X = np.arange(2 * N).reshape(N, 2) + 0.5
Y = ["cat", "dog", "big owl"] * 4
NAMES = [f"r{row}" for row in range(N)]
FILES = [f"{name}.jpg" for name in NAMES]
TEXTS = [f"This is item {row}!" for row in range(N)]
SHUFFLED, IN_ORDER = np.random.default_rng(1).permutation(N), np.arange(N)

pytestmark = pytest.mark.usefixtures("write")


def save_rows(name="x.csv", order=IN_ORDER, /, **keys):
    pd.DataFrame({**keys, "e0": X[:, 0], "e1": X[:, 1]}).iloc[order].to_csv(name, index=False)
    return name


def save_labels(order, own=None, **keys):
    table = pd.DataFrame({**keys, "label": Y}).iloc[order]
    table.assign(**own or {}).to_csv("y.csv", index=False)
    return "y.csv"


def labels_of(*names, **options):
    return pl.read(*names, **options).labels.tolist()


RESPELLED = [
    ({"file": FILES}, {"image": [f"/upload/{file}" for file in FILES]}),
    ({"id": NAMES}, {"image_id": FILES}),
    ({"id": NAMES}, {"id": FILES}),
    ({"path": [f"a/{file}" for file in FILES]}, {"path": [f"a\\{file}" for file in FILES]}),
    ({"sku": NAMES}, {"sku": [name.upper() for name in NAMES]}),
    ({"sku": NAMES}, {"product": [name.upper() for name in NAMES]}),
    ({"id": NAMES}, {"url": [f"https://example.org/{name}?size=big" for name in NAMES]}),
    ({"text": TEXTS}, {"text": [text.lower()[:-1] for text in TEXTS]}),
    ({"doc_id": [f"{row:04}" for row in range(N)]}, {"doc_id": [f"d{row}" for row in range(N)]}),
]


@pytest.mark.parametrize(("ours", "theirs"), RESPELLED)
def test_keys_spelled_differently_are_refused_unless_every_row_agrees(ours, theirs):
    assert labels_of(save_rows(**ours), save_labels(IN_ORDER, **theirs)) == Y
    with pytest.raises(ValueError, match=r"y\.csv.*--id none"):
        pl.read("x.csv", save_labels(SHUFFLED, **theirs))
    with pytest.raises(ValueError, match=r"b\.csv"):
        pl.read(["x.csv", save_rows("b.csv", SHUFFLED, **theirs)])


def test_unrelated_keys_match_by_position_only_on_request():
    names = (
        save_rows(id=range(N)),
        save_labels(IN_ORDER, filename=[f"{c}.png" for c in "mlkjihgfedcb"]),
    )
    with pytest.raises(ValueError, match=r"'id' of x\.csv and 'filename' of y\.csv.*--id none"):
        pl.read(*names)
    assert labels_of(*names, id_column="none") == Y


def test_a_text_and_a_name_are_not_two_keys():
    assert labels_of(save_rows(text=TEXTS), save_labels(IN_ORDER, filename=FILES)) == Y


@pytest.mark.parametrize("order", [IN_ORDER, SHUFFLED])
@pytest.mark.parametrize("names", [("name",) * 2, ("word",) * 2, ("file", "image"), ("id", "word")])
def test_a_partial_overlap_joins_by_id(names, order):
    ours, theirs = {names[0]: NAMES}, {names[1]: ["r0x", *NAMES[1:]]}
    with pytest.warns(UserWarning, match=r"1 of its ids are not in x\.csv"):
        assert labels_of(save_rows(**ours), save_labels(order, **theirs)) == [None, *Y[1:]]


@pytest.mark.parametrize("names", [("item", "item"), ("id", "node"), ("paper_id", "paper_id")])
@pytest.mark.filterwarnings("ignore:.*(left out|is taken for the ids|1 of its ids are not)")
def test_numbers_are_keys_too(names):
    ids = IN_ORDER + (0.25 if names[0] == "paper_id" else 100)
    ours, theirs = {names[0]: ids}, {names[1]: [7, *ids[1:]]}
    assert labels_of(save_rows(**ours), save_labels(SHUFFLED, **theirs)) == [None, *Y[1:]]


def test_labels_may_use_a_key_that_only_a_later_encoder_has():
    names = [save_rows(text=TEXTS), save_rows("b.csv", file=FILES)]
    assert labels_of(names, save_labels(SHUFFLED, file=FILES)) == Y


def test_a_key_with_a_repeat_is_still_a_key():
    order = [*SHUFFLED[:-1], SHUFFLED[0]]
    expected = [None if row == SHUFFLED[-1] else label for row, label in enumerate(Y)]
    assert labels_of(save_rows(file=FILES), save_labels(order, file=FILES)) == expected


@pytest.mark.parametrize(
    "keys",
    [{"text": [TEXTS[3], *TEXTS[1:]]}, {"user_id": IN_ORDER // 3}, {"video": list("abc") * 4}],
)
def test_a_shared_column_with_repeats_reveals_another_order(keys):
    assert labels_of(save_rows(**keys), save_labels(IN_ORDER, **keys)) == Y
    with pytest.raises(ValueError, match="give both files an id column"):
        pl.read("x.csv", save_labels(SHUFFLED, **keys))


@pytest.mark.parametrize("start", [0, 1])
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"file": FILES}, {"file": FILES}),
        ({"file": FILES}, {"image": FILES}),
        ({"text": TEXTS}, {"text": TEXTS}),
        ({}, {"item_id": range(N)}),
    ],
)
def test_a_tool_that_numbers_its_own_rows_is_caught(ours, theirs, start):
    names = (
        save_rows(id=range(N), **ours),
        save_labels(SHUFFLED, {"id": IN_ORDER + start}, **theirs),
    )
    (name,) = theirs
    with pytest.raises(ValueError, match=f"choose with .*--id {name}"):
        pl.read(*names)
    assert labels_of(*names, id_column=name) == Y


def test_a_tool_that_also_renames_files_is_caught():
    uploads = [f"/data/upload/3/0a1b2c3d-{file}" for file in FILES]
    save_rows(id=range(N), file=FILES)
    with pytest.raises(ValueError, match=r"by its 'id', but another by its 'image'"):
        pl.read("x.csv", save_labels(SHUFFLED, {"id": IN_ORDER}, image=uploads))
    assert labels_of("x.csv", save_labels(SHUFFLED, id=IN_ORDER, image=uploads)) == Y


def test_an_id_that_only_one_file_has_yields_to_a_key_of_both():
    names = save_rows(item_id=range(N)), save_labels(SHUFFLED, {"id": IN_ORDER}, item_id=range(N))
    assert labels_of(*names) == Y


def test_ids_may_repeat_where_both_files_list_them_alike():
    keys = {"id": IN_ORDER // 2, "text": TEXTS}
    assert labels_of(save_rows(**keys), save_labels(IN_ORDER, **keys)) == Y


def test_other_columns_of_ids_raise_no_doubt():
    keys = {"id": IN_ORDER, "next_id": np.roll(IN_ORDER, 1), "text": TEXTS}
    assert labels_of(save_rows(**keys), save_labels(SHUFFLED, {"vote_id": IN_ORDER}, **keys)) == Y


def test_a_worksheet_joins_by_row_though_a_spreadsheet_changed_its_texts():
    save_rows(text=[TEXTS[3], *TEXTS[1:]])
    sheet = {"row": [5, 0, 7], "text": ["1-Feb", TEXTS[3], TEXTS[7]], "label": list("abc")}
    pd.DataFrame(sheet).to_csv("y.csv", index=False)
    assert labels_of("x.csv", "y.csv")[:8] == ["b", None, None, None, None, "a", None, "c"]


def test_row_numbers_may_be_typed_in_any_way_and_a_stray_one_is_placed(write):
    assert labels_of(save_rows(), write("y.csv", "row,label\n２,a\n1.0,b\n"))[:3] == [
        None,
        "b",
        "a",
    ]
    with pytest.raises(ValueError, match="and line 3 has '#REF!'"):
        pl.read("x.csv", write("y.csv", "row,label\n2,a\n#REF!,b\n"))


def test_rows_that_only_count_do_not_overrule_keys():
    save_labels(SHUFFLED, {"row": IN_ORDER}, image=[f"up/{file}" for file in FILES])
    with pytest.raises(ValueError, match=r"'image' of y\.csv do not match"):
        pl.read(save_rows(file=FILES), "y.csv")


@pytest.mark.parametrize("header", ["", "id label\n", "name class\n"])
@pytest.mark.parametrize("between", [" ", "   ", ",", ": "])
@pytest.mark.parametrize("ids", [NAMES, range(N), [f"my {file}" for file in FILES]], ids=str)
def test_lines_of_an_id_and_a_label(ids, between, header, write):
    labels = [label.split()[-1] for label in Y] if " " in str(ids[0]) else Y
    lines = [f"{ids[row]}{between}{labels[row]}\r\n" for row in SHUFFLED[:9]]
    write("y.txt", header.replace(" ", between) + "".join(lines))
    expected = [labels[row] if row in SHUFFLED[:9] else None for row in range(N)]
    assert labels_of(save_rows(id=ids), "y.txt") == expected


@pytest.mark.parametrize(
    ("ids", "labels"),
    [
        (range(N), [f"{1 + row % 5} stars" for row in range(N)]),
        (range(N), [f"{row} stars" for row in range(N)]),
        (range(N), [f"{row % 3} {Y[row]}" for row in range(N)]),
        (["big", "small", *NAMES[2:]], ["big cat", "small cat", "big dog"] * 4),
    ],
)
def test_labels_that_start_with_an_id_stay_labels(ids, labels, write):
    assert labels_of(save_rows(id=ids), write("y.txt", "\n".join(labels))) == labels


def test_lines_of_a_label_and_an_id(write):
    write("y.txt", "\n".join(f"{Y[row]} {NAMES[row]}" for row in SHUFFLED))
    assert labels_of(save_rows(id=NAMES), "y.txt") == Y


def test_lines_of_ids_that_the_embeddings_lack_are_refused(write):
    write("y.txt", "\n".join(map(" ".join, zip(FILES, Y, strict=True))))
    with pytest.raises(ValueError, match=r"'r0\.jpg cat', look like an id and a label"):
        pl.read(save_rows(), "y.txt")


@pytest.mark.parametrize("form", ["{}", "request-{}", "img_{:03}.jpg"])
@pytest.mark.parametrize("start", [0, 1, 100])
@pytest.mark.parametrize("side", ["embeddings", "labels"])
def test_a_lone_key_in_another_order_has_two_readings(form, start, side, write):
    ids = [form.format(start + row) for row in range(N)]
    if side == "embeddings":
        names = save_rows("x.csv", SHUFFLED, custom_id=ids), write("y.txt", "\n".join(Y))
    else:
        names = save_rows(), save_labels(SHUFFLED, custom_id=ids)
    with pytest.raises(ValueError, match=r"in another order.*--id custom_id, or.*--id none"):
        pl.read(*names)
    by_key = pl.read(*names, id_column="custom_id")
    assert by_key.labels.tolist() == [Y[int(row[0]) // 2] for row in by_key.matrix]
    assert labels_of(*names, id_column="none") == (
        Y if side == "embeddings" else [Y[k] for k in SHUFFLED]
    )


@pytest.mark.parametrize("suffixes", [("csv", "csv"), ("parquet", "csv"), ("parquet", "parquet")])
@pytest.mark.parametrize("order", [IN_ORDER, SHUFFLED[::-1]])
def test_two_indices_in_different_orders_have_two_readings(suffixes, order):
    rows = pd.DataFrame({"v": X.tolist()})
    frames = (
        rows if order is IN_ORDER else rows.iloc[order],
        pd.DataFrame({"label": Y}).iloc[SHUFFLED],
    )
    names = [f"{stem}.{suffix}" for stem, suffix in zip("xy", suffixes, strict=True)]
    for frame, name, suffix in zip(frames, names, suffixes, strict=True):
        getattr(frame, f"to_{suffix}")(name)
    with pytest.raises(ValueError, match=r"--id index, or.*--id none"):
        pl.read(*names)
    assert labels_of(*names, id_column="index") == [Y[row] for row in order]
    assert labels_of(*names, id_column="none") == [Y[row] for row in SHUFFLED]


def test_an_index_alone_or_renumbered_shows_nothing():
    pd.DataFrame({"label": Y}, index=SHUFFLED).to_csv("y.csv")
    assert labels_of(save_rows(), "y.csv") == Y
    pd.DataFrame({"v": X.tolist()}, index=3 * IN_ORDER).to_parquet("x.parquet")
    assert labels_of("x.parquet", "y.csv") == Y


@pytest.mark.parametrize("key", ["id", "image_id", "row"])
def test_a_line_for_each_annotator(key, write):
    lines = [f"{row},{who},{Y[row]}" for row in SHUFFLED[:6] for who in (1, 2)]
    write("y.csv", "\n".join([f"{key},annotator_id,label", *lines]))
    expected = [Y[row] if row in SHUFFLED[:6] else None for row in range(N)]
    assert labels_of(save_rows(id=IN_ORDER), "y.csv") == expected
    if key != "row":
        with pytest.raises(ValueError, match=f"repeats some ids.*--id {key}"):
            pl.read(save_rows("bare.csv"), "y.csv")
    write("y.csv", "\n".join([f"{key},annotator_id,label", *lines, f"{SHUFFLED[0]},3,elk"]))
    with pytest.raises(
        ValueError, match=f"row {SHUFFLED[0]}, .*line 3 of y.csv but 'elk' in line 14"
    ):
        pl.read("x.csv", "y.csv")


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (IN_ORDER, IN_ORDER + 1),
        ([f"{k:02}" for k in range(N)], IN_ORDER),
        (NAMES, ["R0", *NAMES[1:]]),
    ],
)
def test_ids_that_nearly_match_lose_no_label_and_shift_none(ours, theirs):
    with pytest.raises(ValueError, match="seems to write otherwise"):
        pl.read(save_rows(id=ours), save_labels(SHUFFLED, id=theirs))


def test_an_encoder_without_ids_cannot_follow_two_orders():
    names = [save_rows(id=NAMES), save_rows("b.csv", SHUFFLED, id=NAMES), save_rows("c.csv")]
    with pytest.raises(ValueError, match=r"c\.csv has no ids"):
        pl.read(names)


def test_the_files_of_one_folder_share_its_ids(write):
    write("zoo/ids.txt", "\n".join(map(str, SHUFFLED)))
    write("zoo/labels.txt", "\n".join(Y))
    for name in "ab":
        np.save(f"zoo/{name}.npy", X)
    assert labels_of("zoo") == Y


def test_a_headerless_first_line_with_one_of_the_ids_is_a_row(write):
    words = [letter * 2 for letter in "abcdefghijkl"]
    save_rows(id=words, text=TEXTS)
    assert labels_of("x.csv", write("y.tsv", f"{TEXTS[2]}\tfox\n{TEXTS[0]}\tcat\n"))[:3] == [
        "cat",
        None,
        "fox",
    ]
    with pytest.raises(ValueError, match="may be a header, or a row with the id 'cc'"):
        pl.read("x.csv", write("y.csv", "cc,fox\naa,cat\n"))
    assert labels_of("x.csv", write("y.csv", "pair,kind\ncc,fox\naa,cat\n"))[:3] == [
        "cat",
        None,
        "fox",
    ]


def test_a_column_of_the_ids_is_never_the_labels(write):
    write("y.tsv", "".join(f"{Y[row]}\t{NAMES[row]}\n" for row in SHUFFLED))
    assert labels_of(save_rows(id=NAMES), "y.tsv") == Y


def test_rows_without_ids_cannot_follow_two_files_in_different_orders():
    pd.DataFrame({"id": FILES[::-1], "text": TEXTS[::-1]}).to_csv("t.csv", index=False)
    names = save_rows(), save_labels(IN_ORDER, id=FILES)
    with pytest.raises(ValueError, match=r"different orders, and x\.csv has no ids.*--id id"):
        pl.read(*names, texts="t.csv")
    assert pl.read(*names, texts="t.csv", id_column="id").texts.tolist() == TEXTS


def test_a_worksheet_whose_ids_a_tool_replaced_is_caught():
    names = save_rows(id=IN_ORDER[::-1]), save_labels(SHUFFLED[:5], {"id": range(5)}, row=IN_ORDER)
    with pytest.raises(ValueError, match=r"name different rows.*--id row, or --id id"):
        pl.read(*names)
    expected = [Y[row] if row in SHUFFLED[:5] else None for row in range(N)]
    assert labels_of(*names, id_column="row") == expected


def test_annotators_lines_join_by_text_and_a_constant_is_no_id():
    own = {"annotator": [1] * N + [2] * N}
    assert labels_of(save_rows(text=TEXTS), save_labels([*SHUFFLED] * 2, own, text=TEXTS)) == Y
    own = {"_annotator_id": "ann", "_view_id": "choice"}
    assert labels_of(save_rows(), save_labels(IN_ORDER, own)) == Y


def test_replies_of_several_rows_each_show_their_order(write):
    save_rows(custom_id=[f"request-{number}" for number in np.repeat([2, 0, 1], 4)])
    with pytest.raises(ValueError, match="numbers the rows in another order"):
        pl.read("x.csv", write("y.txt", "\n".join(Y)))


def test_an_array_follows_the_numbers_of_the_chosen_key():
    np.save("b.npy", X)
    data = pl.read([save_rows("x.csv", SHUFFLED, custom_id=NAMES), "b.npy"], id_column="custom_id")
    np.testing.assert_array_equal(*data.encoders.values())


def test_a_name_may_end_in_a_full_stop():
    keys = {"Nr.": 100 + 7 * IN_ORDER}
    with pytest.warns(UserWarning, match="left out of the dimensions"):
        assert labels_of(save_rows(**keys), save_labels(SHUFFLED, **keys)) == Y


@pytest.mark.parametrize("form", ["{:04}", "1234567890123456{:02}"])
def test_a_worksheets_ids_overrule_its_rows_unless_a_spreadsheet_changed_them(form):
    ids = list(map(form.format, range(N)))
    save_labels(IN_ORDER[:6], row=IN_ORDER, id=ids)
    expected = [Y[row] if row < 6 else None for row in SHUFFLED]
    assert labels_of(save_rows("x.csv", SHUFFLED, id=ids), "y.csv") == expected
    save_labels(IN_ORDER[:6], row=IN_ORDER, id=[f"{float(value):.5G}" for value in ids])
    assert labels_of(save_rows(id=ids), "y.csv")[:6] == Y[:6]


def test_lines_of_an_id_and_a_label_in_quotes(write):
    pd.DataFrame({"id": [f"my {file}" for file in FILES], "kind": Y}).iloc[SHUFFLED].to_csv(
        "y.txt", sep=" ", index=False, header=False
    )
    assert labels_of(save_rows(id=[f"my {file}" for file in FILES]), "y.txt") == Y
