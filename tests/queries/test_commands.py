import csv
import json

import numpy as np
import pandas as pd
import pytest

import pairlens as pl
from command_line import run
from splits import labeled_rows

X, Y = labeled_rows(120, 12)
X, Y, CAMERAS = X.astype(float), Y + 1, np.arange(120) % 3


def table(path, rows=slice(None), X=X, **columns):
    frame = pd.DataFrame(X).add_prefix("e").assign(**columns)
    frame[rows].to_csv(path, index=False)
    return path


def test_duplicates_names_the_rows_and_writes_them(tmp_path, capsys):
    rows, ids = np.vstack([X, X[:20] + 1e-7]), [f"item{i}" for i in range(140)]
    labels, split = np.r_[Y, 9, Y[1:20]], ["train"] * 139 + ["=test"]
    path, out = (
        table(tmp_path / "rows.csv", X=rows, id=ids, label=labels, part=split),
        tmp_path / "out.csv",
    )
    outcome = run(capsys, "duplicates", path, "--split", "part", "--out", out)
    assert outcome.status == 0
    assert "20 rows of 140 repeat" in outcome.out
    assert "item19, item139" in outcome.out
    lines = list(csv.DictReader(out.read_text().splitlines()))
    assert len(lines) == 40
    assert [line["id"] for line in lines if line["conflict"] == "True"] == ["item0", "item120"]
    assert [line["split"] for line in lines if line["leak"] == "True"] == ["train", "'=test"]


def test_the_levels_show_texts_but_no_other_column(tmp_path, capsys):
    rows, texts = np.r_[X, X[:1] + 0.3], [*(f"poem {row}" for row in range(120)), "<b>a copy"]
    path = table(tmp_path / "rows.csv", X=rows, text=texts, secret="hidden words")
    outcome = run(capsys, "duplicates", path, "--json")
    assert pl.Duplicates.from_json(outcome.out).texts[120] == "<b>a copy"
    assert "hidden" not in outcome.out
    assert "<b>a copy" in run(capsys, "duplicates", path).out


def test_duplicates_writes_a_header_when_there_are_none(tmp_path, capsys):
    np.save(tmp_path / "rows.npy", X)
    outcome = run(capsys, "duplicates", tmp_path / "rows.npy", "--out", tmp_path / "out.csv")
    assert "No copies" in outcome.out
    assert (tmp_path / "out.csv").read_text().split() == ["group,row,is_first,kept,copy_of"]


def test_evaluate_compares_encoders_with_groups_from_the_labels_table(tmp_path, capsys):
    np.save(tmp_path / "weak.npy", X)
    np.save(tmp_path / "strong.npy", X + 4 * np.eye(12)[Y])
    pd.DataFrame({"label": Y, "camera": CAMERAS}).to_csv(tmp_path / "y.csv", index=False)
    arguments = (
        "evaluate",
        *tmp_path.glob("*.npy"),
        "--labels",
        tmp_path / "y.csv",
        "--groups",
        "camera",
    )
    assert "strong retrieves best" in run(capsys, *arguments).out
    result = pl.Evaluation.from_json(run(capsys, *arguments, "--json").out)
    assert list(result.retrieval) == ["strong", "weak"]
    assert result.retrieval["weak"] == pl.retrieval(X, Y, groups=CAMERAS)
    assert result.verification["weak"] == pl.verification(X, Y, groups=CAMERAS)


def test_evaluate_reads_a_gallery_whose_labels_are_partly_words(tmp_path, capsys):
    labels = [*Y[:-1], "junk"]
    paths = [
        table(tmp_path / name, rows, person=labels, camera=CAMERAS)
        for name, rows in (("q.csv", slice(40)), ("g.csv", slice(40, None)))
    ]
    flags = "--labels", "person", "--groups", "camera", "-k", "2", "--json"
    found = json.loads(run(capsys, "evaluate", paths[0], "--against", paths[1], *flags).out)
    against, groups = (X[40:], labels[40:]), (CAMERAS[:40], CAMERAS[40:])
    expected = pl.retrieval(X[:40], labels[:40], against=against, groups=groups)
    assert found["retrieval"]["q"]["mean_average_precision"] == expected.mean_average_precision


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--groups", "lens"], "'lens' is neither a file nor a column"),
        (["--far", "2"], "far must hold rates"),
        (["-k", "1.5"], "whole numbers"),
        (["--against-labels", "label"], "--against"),
    ],
)
def test_evaluate_names_a_bad_option(tmp_path, capsys, flags, message):
    outcome = run(capsys, "evaluate", table(tmp_path / "rows.csv", label=Y), *flags)
    assert outcome.status
    assert message in outcome.err


def test_evaluate_names_the_worst_queries_by_their_ids(tmp_path, capsys):
    path = table(tmp_path / "rows.csv", id=[f"item{i}" for i in range(120)], label=Y)
    worst = pl.retrieval(X, Y).worst_queries[0]
    assert f"item{worst} " in run(capsys, "evaluate", path).out


def evaluated(capsys, *arguments):
    outcome = run(capsys, "evaluate", *arguments, "--json")
    assert outcome.status == 0, outcome.err
    return pl.Evaluation.from_json(outcome.out)


def test_evaluate_follows_a_protocol_with_junk_cameras_and_distractors(tmp_path, capsys):
    labels = np.r_[Y[:90], [-1] * 15, [None] * 15]
    queries, gallery = (
        table(tmp_path / name, rows, label=labels, camera=CAMERAS)
        for name, rows in (("q.csv", slice(30)), ("g.csv", slice(30, None)))
    )
    flags = queries, "--against", gallery, "--groups", "camera"
    assert "--ignore -1" in run(capsys, "evaluate", *flags).err
    precisions = []
    for q in range(30):
        order = 30 + np.argsort(np.linalg.norm(X[30:] - X[q], axis=1))
        is_junk = (labels[order] == -1) | (labels[order] == Y[q]) & (CAMERAS[order] == CAMERAS[q])
        ranks = 1 + np.flatnonzero(labels[order[~is_junk]] == Y[q])
        precisions.append(np.mean(np.arange(1, len(ranks) + 1) / ranks))
    found = evaluated(capsys, *flags, "--ignore", "-1").retrieval["q"]
    assert found.query_average_precision == pytest.approx(precisions)


@pytest.mark.parametrize("groups", [None, CAMERAS])
def test_a_query_is_not_ranked_for_itself_but_a_row_with_only_its_id_is(tmp_path, capsys, groups):
    columns = {"id": np.arange(120), "label": Y, "camera": CAMERAS}
    flags = ["--groups", "camera"] * (groups is not None) + ["--against"]
    queries = table(tmp_path / "q.csv", X=X.astype(np.float16), **columns)
    found = evaluated(capsys, queries, *flags, table(tmp_path / "g.csv", **columns))
    expected = pl.retrieval(X, Y, groups=groups)
    assert (found.n_in_gallery, found.retrieval["q"].recall[1]) == (120, expected.recall[1])
    assert found.retrieval["q"].n_positives.tolist() == expected.n_positives.tolist()
    once = pl.verification(X, Y, groups=groups).eer_interval
    assert np.ptp(found.verification["q"].eer_interval) == pytest.approx(np.ptp(once), rel=0.1)
    images = table(tmp_path / "images.csv", X=X + 0.05, **columns)
    assert evaluated(capsys, queries, "--against", images).retrieval["q"].recall[1] == 1


QRELS = {
    "trec.qrels": "q0 0 d5 2\nq0  Q0 d0 1\n\n007 0\td3 1\nq9 0 d1 1\nq0 0 lost 0\n",
    "beir.tsv": "\ufeffquery-id\tcorpus-id\tscore\r\nq0\td5\t2\nq0\td0\t1\n007\td3\t1\nq9\td1\t1",
    "sheet.csv": 'doc_id;rel;qid\n"d5";2;q0\nd0;1;q0\nd3;1;007\nd1;1;q9\n;;\n',
    "hub.jsonl": "\n".join(
        json.dumps({"query-id": q, "corpus-id": d, "score": s})
        for q, d, s in [("q0", "d5", 2), ("q0", "d0", 1), ("007", "d3", 1), ("q9", "d1", 1)]
    ),
}


@pytest.fixture
def search(tmp_path):
    """The first query is in the corpus too."""
    queries = table(tmp_path / "q.csv", X=X[:3], _id=["q0", "007", "7"])
    ids = [*(f"d{row}" for row in range(8)), "twice", "twice", "q0"]
    corpus = table(tmp_path / "c.csv", X=np.r_[X[10:20], X[:1]], _id=ids)
    return queries, "--against", corpus, "--qrels"


@pytest.mark.parametrize("name", QRELS)
def test_evaluate_joins_judgments_by_id(tmp_path, capsys, search, name):
    (tmp_path / name).write_bytes(QRELS[name].encode())
    found = evaluated(capsys, *search, tmp_path / name)
    first = pl.retrieval(X[:1], against=X[10:20], relevant=([0, 0], [5, 0], [2, 1]), k=100)
    second = pl.retrieval(X[1:2], against=np.r_[X[10:20], X[:1]], relevant=([0], [3]), k=100)
    assert found.retrieval["q"].query_ndcg[100].tolist() == [first.ndcg[100], second.ndcg[100]]
    assert (found.n_in_gallery, found.n_absent, found.retrieval["q"].n_left_out) == (1, 1, 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("q0 0 d1 1\nq0 0 d77 1", "line 2: 'd77' is the id of no row of the gallery"),
        ("q0 0 twice 1", "'twice' is the id of several rows"),
        ("x 0 y 1", "'x' is the id of no row of the queries"),
        ("x 0 d1 1", "judges none of the queries"),
        ("q0 0 d1 1\nq0 0 d1 2", "line 2 gives 'q0' and 'd1' another grade"),
        ("q0 0 d1 1\nq0 d2 1", "line 2 is"),
        ("q0 Q0 d1 1 0.93 my-run", "line 1 is"),
        ("q0 0 d1 yes", "line 1 is"),
    ],
)
def test_a_bad_judgment_is_named(tmp_path, capsys, search, text, message):
    (tmp_path / "qrels").write_text(text)
    assert message in run(capsys, "evaluate", *search, tmp_path / "qrels").err
