"""A label is one plain value that a person gave."""

import json

import numpy as np
import pandas as pd
import pytest

import pairlens as pl


@pytest.fixture(autouse=True)
def embeddings(write):
    np.save("x.npy", np.eye(4))


def labels_of(name, **options):
    return pl.read("x.npy", name, **options).labels.tolist()


def save(name, **columns):
    table, suffix = pd.DataFrame(columns), name.rpartition(".")[2]
    if suffix == "jsonl":
        table.to_json(name, orient="records", lines=True)
    else:
        getattr(table, f"to_{suffix}")(name, index=False)
    return name


FORMATS = pytest.mark.parametrize("name", ["y.csv", "y.jsonl", "y.parquet"])


@FORMATS
@pytest.mark.parametrize("classes", [("it's", "big dog"), (3, 7)])
def test_a_list_of_one_is_its_value_and_an_empty_one_none(name, classes):
    a, b = classes
    assert labels_of(save(name, label=[[a], [], [b], [a]])) == [a, None, b, a]


@FORMATS
@pytest.mark.parametrize(
    ("cell", "cause"), [(["a", "b"], "a list of several"), ([{"choice": "a"}], "is an object")]
)
def test_a_longer_list_or_an_object_is_placed(name, cell, cause):
    with pytest.raises(ValueError, match=rf"{name}: (line|row) \d, column 'label': .*{cause}"):
        labels_of(save(name, label=[[], [], cell, []]))


@pytest.mark.parametrize(
    ("odd", "cause"),
    [
        *((f"cat{mark}dog", "is several labels") for mark in ("#", ";", ", ", "|")),
        ("Cat", "differs only in case or spacing from 'cat'"),
        ("cat.", "differs only in case or spacing from 'cat'"),
        ("c at", "differs only in case or spacing from 'cat'"),
        *((mark, "may be no label") for mark in ("NA", "None", "#N/A")),
    ],
)
def test_a_doubtful_label_is_refused_unless_it_is_listed(odd, cause):
    labels = ["cat", "dog", odd, "cat"]
    with pytest.raises(ValueError, match=rf"y\.csv: line 4 has '.*', which {cause}.*--classes"):
        labels_of(save("y.csv", label=labels))
    assert labels_of("y.csv", classes=labels) == labels
    assert labels_of("y.csv", unlabeled=odd) == ["cat", "dog", None, "cat"]


def test_plain_labels_may_hold_any_mark():
    labels = ["C#", "C", "Sci/Tech", "[PAD]"]
    assert labels_of(save("y.csv", label=labels)) == labels


def test_case_is_compared_across_files_and_only_in_what_was_typed(write):
    np.save("y.npy", ["a", "A", "", ""])
    assert labels_of("y.npy") == ["a", "A", None, None]
    with pytest.raises(ValueError, match=r"b\.csv: line 2 has 'Cat'"):
        labels_of([write("a.csv", "row,label\n0,cat\n"), write("b.csv", "row,label\n1,Cat\n")])
    assert labels_of(write("y.txt", "True\nFalse\nTRUE\nFALSE\n")) == ["True", "False"] * 2


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("c.txt", "cat\nbig dog\nowl\n"),
        ("c.txt", "\ufeff\r\ncat \r\n\r\nbig dog\r\nowl"),
        ("c.csv", "class\ncat\nbig dog\n"),
        ("c.csv", "id,label\n0,cat\n1,big dog\n"),
        ("c.json", '["cat", "big dog"]'),
    ],
)
def test_classes_settle_the_case_and_name_the_nearest(name, text, write):
    write(name, text)
    save("y.csv", label=["CAT", "big dog", None, "cat"])
    assert labels_of("y.csv", classes=name) == ["cat", "big dog", None, "cat"]
    with pytest.raises(ValueError, match=r"y\.csv: line 3 has 'bigdgo', .* nearest is 'big dog'"):
        labels_of(save("y.csv", label=["cat", "bigdgo", None, "cat"]), classes=name)


@pytest.mark.parametrize(
    "classes", [["label", "name", "text"], ["1 2", "3 4"], ["a, b", "c, d"], ["x", "y"]]
)
def test_each_line_of_the_classes_is_a_class(classes, write):
    labels = [classes[0], classes[1], None, classes[0]]
    assert (
        labels_of(save("y.jsonl", label=labels), classes=write("c.txt", "\n".join(classes)))
        == labels
    )


@FORMATS
@pytest.mark.parametrize(
    ("column", "verdicts", "is_a_tool"),
    [
        ("answer", ["accept", "reject", "ignore", "accept"], True),
        ("status", ["submitted", "discarded", "draft", "submitted"], True),
        ("label.responses.status", [["submitted"], ["discarded"], ["draft"], []], True),
        ("status", ["approved", "rejected", "rejected", "approved"], False),
        ("status", ["published", "draft", "draft", "published"], False),
        ("decision", ["accept", "reject", "reject", "accept"], False),
    ],
)
def test_only_a_tools_own_column_sets_answers_aside(name, column, verdicts, is_a_tool):
    save(name, label=list("abcd"), **{column: verdicts})
    assert labels_of(name) == (["a", None, None, "d"] if is_a_tool else list("abcd"))


def test_prodigys_chosen_options(write):
    answers = [(["a"], "accept"), (["b"], "ignore"), ([], "accept"), (["b"], "accept")]
    lines = [
        {"text": f"t {k}", "options": [{"id": "a"}, {"id": "b"}], "accept": y, "answer": verdict}
        for k, (y, verdict) in enumerate(answers)
    ]
    assert labels_of(write("y.jsonl", "\n".join(map(json.dumps, lines)))) == ["a", None, None, "b"]


PREDICTED = {
    "row": range(4),
    "label": list("abaa"),
    "probability": [1, 0.9, 0.6, 0.5],
    "status": ["given", "safe", "check", "fits no class"],
    "predicted": list("abba"),
}


@FORMATS
def test_of_predicts_table_only_given_and_corrected_rows_are_labels(name):
    assert (
        labels_of(save(name, **PREDICTED)) == labels_of(f"{name}:label") == ["a", None, "a", None]
    )
    assert labels_of(f"{name}:predicted") == list("abba")


@pytest.mark.parametrize("deleted", ["status", "predicted"])
def test_predicts_table_without_its_marks_is_refused(deleted):
    with pytest.raises(ValueError, match="cannot be told from its guesses"):
        labels_of(save("y.csv", **{k: v for k, v in PREDICTED.items() if k != deleted}))


def test_a_users_own_predictions_erase_no_label():
    assert labels_of(save("y.csv", label=list("abab"), predicted=list("abaa"))) == list("abab")


def test_groups_are_not_split_by_case_and_may_be_called_na(write):
    assert pl.read("x.npy", groups=write("g.txt", "NA\nEU\nNA\nEU")).groups[0] == "NA"
    with pytest.raises(ValueError, match="line 3 has 'Train'"):
        pl.read("x.npy", groups=write("g.txt", "train\ntest\nTrain\ntest"))


def test_a_file_of_groups_may_have_other_columns_and_ids_alone_are_no_labels():
    save("g.csv", label=list("abab"), split=list("ppqq"), note=list("wwww"))
    assert pl.read("x.npy", groups="g.csv").groups.tolist() == list("ppqq")
    with pytest.raises(ValueError, match="no column of labels"):
        labels_of(save("y.csv", id=list("abcd")))


def test_an_object_in_some_rows_is_not_taken_for_no_label(write):
    labels = ["a", {"choices": ["a", "b"]}, "b", "a"]
    with pytest.raises(ValueError, match=r"line 2, column 'label': .* is an object"):
        labels_of(write("y.jsonl", "\n".join(json.dumps({"label": y}) for y in labels)))


def test_a_stray_number_does_not_stand_in_for_nested_answers(write):
    tasks = [{"annotations": [{"result": y}], "project": 1} for y in "abab"]
    with pytest.raises(ValueError, match="'annotations', 'project'; choose one"):
        labels_of(write("y.json", json.dumps(tasks)))


def test_a_rejected_answer_keeps_its_group():
    save("y.csv", label=list("abab"), split=list("ppqq"), answer=["reject", *["accept"] * 3])
    assert pl.read("x.npy", "y.csv", groups="split").groups.tolist() == list("ppqq")


def test_mturk_leaves_out_the_last_cells(write):
    lines = ['"Answer.label","Approve","Reject"', *(f'"{y}"' for y in "abab")]
    assert labels_of(write("y.csv", "\n".join(f'"w",{line}' for line in lines))) == list("abab")
