"""`pairlens signal`."""

import json

import numpy as np
import pytest

import pairlens as pl
from pairlens._cli import main

Y = np.arange(120) % 4
NOISE = np.random.default_rng(0).normal(size=(3, 120, 50))
OLD, NEW = NOISE[0] + (Y // 2)[:, None], NOISE[1] + (Y % 2)[:, None]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "zoo").mkdir()
    files = {"old": OLD, "zoo/new": NEW, "zoo/[red]noise": NOISE[2], "y": Y, "short": OLD[:9]}
    for name, values in files.items():
        np.save(name, values)

    def run(line, status=0):
        with pytest.raises(SystemExit) as stop:
            main(["signal", *line.split()])
        printed = capsys.readouterr()
        assert stop.value.code == status, printed.err
        return printed.err if status else printed.out

    return run


def test_json_holds_what_the_function_returns(run):
    printed = run("zoo/new.npy --given old.npy --labels y.npy --seed 3 --json")
    assert pl.Signal.from_json(printed) == pl.signal(NEW, Y, given=OLD, seed=3)
    assert json.loads(printed)["bits"] == pytest.approx(1, abs=0.06)


def test_one_file_may_be_both_new_and_given(run):
    assert json.loads(run("old.npy --given old.npy --labels y.npy --json"))["bits"] == 0


def test_a_folder_may_be_given(run):
    found = json.loads(run("old.npy --given zoo --labels y.npy --json"))
    assert found["headroom"] == pl.signal(OLD, Y, {"a": NOISE[2], "b": NEW}).headroom


def test_the_text_opens_with_plain_words(run):
    printed = " ".join(run("zoo/new.npy --labels y.npy").split())
    assert "entropy of the labels 2.000" in printed
    assert printed.startswith(pl.signal(NEW, Y).verdict)


def test_the_page_names_its_encoders(run, tmp_path):
    run("zoo/new.npy --given old.npy --labels y.npy --html one.html")
    assert "<bdi>new, given old</bdi>" in (tmp_path / "one.html").read_text("utf-8")


def test_a_folder_makes_a_chain_and_a_report(run, tmp_path):
    pytest.importorskip("matplotlib")
    printed = run("zoo --given old.npy --labels y.npy --greedy --html chain.html")
    assert printed.index("new") < printed.index("[red]noise")
    assert "Use new," in printed
    assert "used up" in (tmp_path / "chain.html").read_text(encoding="utf-8")


def test_faults_are_one_line_that_names_the_cause(run):
    assert "short.npy" in run("old.npy --given short.npy --labels y.npy", 1)
    assert "--labels" in run("old.npy", 1)
    assert "method must be" in run("old.npy --labels y.npy --method best", 1)
