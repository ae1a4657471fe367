"""Nothing is replaced unasked."""

import json
from pathlib import Path

import numpy as np
import pytest

from command_line import run

TABLES = ["profile", "suggest", "predict", "duplicates"]
REPORTS = [*TABLES, "rank", "signal", "evaluate", "count"]
Y = np.arange(30) % 3


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("zoo").mkdir()
    np.save("zoo/x.npy", 8 * np.eye(3)[Y] + np.random.default_rng(0).normal(size=(30, 3)))
    Path("zoo/notes.csv").write_text("a,b\nc,d\n")
    Path("y.csv").write_text("row,label\n" + "".join(f"{k},{Y[k] - 1}\n" for k in range(18)))
    Path("classes.csv").write_text("-1\n0\n1\n")


def start(command):
    return [command, "zoo/x.npy", "--labels", "y.csv", "--classes", "classes.csv"]


@pytest.mark.parametrize(
    ("command", "flag"), [*((c, "--out") for c in TABLES), *((c, "--html") for c in REPORTS)]
)
def test_a_file_of_the_users_is_replaced_only_on_request(command, flag, capsys):
    Path("mine.csv").write_text("my only copy")
    status, out, err = run(capsys, *start(command), flag, "mine.csv")
    assert (status, out, Path("mine.csv").read_text()) == (1, "", "my only copy")
    assert "cannot write mine.csv: it exists" in err and "--overwrite" in err
    assert run(capsys, *start(command), flag, "mine.csv", "--overwrite").status == 0
    assert "my only copy" not in Path("mine.csv").read_text()


def test_our_own_report_is_replaced_and_no_other_page(capsys):
    assert [run(capsys, *start("count"), "--html", "a.html").status for _ in range(2)] == [0, 0]
    Path("a.html").write_text("<html>mine</html>")
    for command in start("count"), ["demo"]:
        assert "it exists" in run(capsys, *command, "--html", "a.html").err


@pytest.mark.parametrize("target", ["y.csv", "classes.csv", "zoo/notes.csv", "link.csv"])
def test_an_input_is_never_replaced(target, capsys):
    Path("link.csv").symlink_to("y.csv")
    arguments = ["zoo", "--labels", "y*.csv", "--classes", "classes.csv", "--overwrite"]
    assert "it is an input" in run(capsys, "predict", *arguments, "--out", target).err


def test_two_outputs_need_two_names_and_a_table_its_suffix(capsys):
    assert "both name it" in run(capsys, *start("profile"), "--out", "a.csv", "--html", "a.csv").err
    assert "must end in .csv" in run(capsys, *start("profile"), "--out", "a.xlsx").err


def test_a_file_that_appears_during_the_work_is_spared(capsys, monkeypatch):
    monkeypatch.setattr(
        "pairlens._views.terminal.show", lambda *_: Path("a.csv").write_text("mine")
    )
    assert run(capsys, *start("predict"), "--out", "a.csv").status == 1
    assert Path("a.csv").read_text() == "mine"


@pytest.mark.parametrize(
    "words",
    [
        "zoo/x.npy --labels round10.csv round2.csv",
        "--labels round10.csv round2.csv zoo/x.npy",
        "zoo/x.npy --labels round2.csv zoe.csv",
        "--labels round2.csv zoe.csv zoo/x.npy",
        "zoo/x.npy --labels round*.csv",
    ],
)
def test_labels_may_be_listed_as_a_shell_lists_them(words, capsys):
    Path("round2.csv").write_text("row,label\n0,a\n1,b\n2,c\n")
    for name in ("round10.csv", "zoe.csv"):
        Path(name).write_text("row,label\n3,a\n4,b\n")
    status, out, err = run(capsys, "suggest", *words.split(), "--json")
    assert (status, err, json.loads(out)["n_labeled"], json.loads(out)["last_size"]) == (
        0,
        "",
        5,
        2,
    )
