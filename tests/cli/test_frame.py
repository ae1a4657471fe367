"""What all commands share: start-up, errors, warnings and outputs."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import pairlens as pl
from command_line import run
from pairlens._cli import inputs
from pairlens._cli.options import Reading


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    labels = np.arange(30) % 2
    Path("zoo").mkdir()
    np.save("zoo/labels.npy", labels)
    np.save("zoo/good.npy", rng.normal(size=(30, 4)) + 3 * labels[:, None])
    np.save("zoo/noise.npy", rng.normal(size=(30, 4)))


def test_help_imports_nothing_slow():
    command = [sys.executable, "-X", "importtime", "-m", "pairlens", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "embed" in done.stdout
    assert "typer" in imported
    assert not imported & {"numpy", "scipy", "sklearn", "rich.console", "pairlens._core"}


def test_the_list_of_commands_cuts_no_summary_short(capsys):
    commands = run(capsys, "--help").out.partition("Commands:")[2]
    assert "..." not in commands
    assert " ".join(commands.split()).endswith("that rank reads.")


def test_version_is_the_package_version(capsys):
    assert run(capsys, "--version") == (0, f"pairlens {pl.__version__}\n", "")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.npy"], "absent.npy: no such file"),
        (["[bold]\x1b[2J.npy"], r"[bold]\x1b[2J.npy: no such file"),
        (["zoo"], "one encoder is needed, and there are 2: 'good', 'noise'"),
        (["zoo/good.npy", "--labels", "kind"], "'kind' is neither a file nor a column"),
        (["zoo/good.npy", "--id", "key"], "zoo/good.npy has no 'key'"),
        (["zoo/good.npy", "--html", "absent/a.html"], "there is no folder absent"),
        (["zoo/good.npy", "--html", "zoo"], "not a regular file"),
    ],
)
def test_an_error_is_one_line_and_a_failing_status(arguments, cause, capsys):
    status, out, err = run(capsys, "profile", *arguments)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert err.startswith("error: ")
    assert cause in err


@pytest.mark.parametrize(
    ("fault", "status", "message"),
    [
        (KeyboardInterrupt(), 130, ""),
        (MemoryError(), 1, "out of memory"),
        (KeyError("k"), 1, "PAIRLENS_TRACEBACK=1"),
    ],
)
def test_nothing_ends_in_a_traceback(fault, status, message, capsys, monkeypatch):
    def fail(*_, **__):
        raise fault

    monkeypatch.setattr(inputs, "load", fail)
    outcome = run(capsys, "profile", "zoo/good.npy")
    assert outcome.status == status
    assert message in outcome.err
    assert "Traceback" not in outcome.err


def test_warnings_stay_out_of_the_json(capsys):
    status, out, err = run(
        capsys,
        "profile",
        "zoo/good.npy",
        "--unlabeled",
        "7",
        "--labels",
        "zoo/labels.npy",
        "--json",
    )
    assert status == 0
    assert json.loads(out)["total"][-1] == 30 * 29 // 2
    assert err.startswith("warning: zoo/labels.npy: no label is '7'")


def test_labels_stay_text_in_the_terminal(capsys):
    Path("y.txt").write_text("[bold]a[/]\n\x1b[2J:smile:\n" * 15)
    status, out, _ = run(capsys, "profile", "zoo/good.npy", "--labels", "y.txt")
    assert status == 0
    assert "[bold]a[/]" in out
    assert r"\x1b[2J:smile:" in out


@pytest.mark.parametrize("target", ["zoo/good.npy", "zoo/labels.npy", "zoo/noise.npy", "link.html"])
def test_a_report_never_replaces_data(target, capsys):
    Path("link.html").symlink_to("zoo/labels.npy")
    before = Path(target).read_bytes()
    arguments = ["zoo/good.npy", "--labels", "zoo/labels.npy", "--html", target]
    status, _, err = run(capsys, "profile", *arguments)
    assert (status, Path(target).read_bytes()) == (1, before)
    assert f"cannot write {target}" in err


def test_an_unreadable_encoder_is_reported_once_and_left_out(capsys):
    Path("zoo/broken.npy").write_text("not an array")
    np.save("zoo/a-short.npy", np.ones((29, 2)))
    data = inputs.load(["zoo", "absent.npy"], Reading(), skip_unreadable=True)
    assert list(data.encoders) == ["good", "noise"]
    lines = capsys.readouterr().err.splitlines()
    assert len(lines) == len(data.failures) == 3
    for name in ("absent.npy", "zoo/broken.npy", "zoo/a-short.npy"):
        assert any(line.startswith(f"error: {name}") for line in lines)


def test_a_missing_extra_gives_the_install_command(capsys, monkeypatch):
    Path("a.h5").write_text("x")
    monkeypatch.setitem(sys.modules, "h5py", None)
    assert 'pip install ".[io]"' in run(capsys, "profile", "a.h5").err


def test_each_source_gives_an_encoder_even_if_it_is_the_labels():
    data = inputs.load(
        ["zoo/labels.npy", "zoo/good.npy", "zoo/good.npy"], Reading(["zoo/labels.npy"])
    )
    assert list(data.origins.values()) == [0, 1, 2]


def test_a_row_without_a_cosine_distance_is_blamed_on_its_file(capsys):
    np.save("zoo/sparse.npy", np.eye(30)[:, :29])
    err = run(capsys, "profile", "zoo/sparse.npy", "--metric", "cosine").err
    assert err.startswith("error: row 29 of zoo/sparse.npy is all zero")
    data = inputs.load(["zoo"], Reading(), metric="cosine", skip_unreadable=True)
    assert (list(data.encoders), len(data.failures)) == (["good", "noise"], 1)
    assert "row 29 of 'sparse' in zoo is all zero" in capsys.readouterr().err


@pytest.mark.parametrize("command", ["rank", "signal"])
@pytest.mark.parametrize(
    ("label", "cause"),
    [(7, "there is only one class, 7, first in row 29"), (np.nan, "no row has a label")],
)
def test_too_few_classes_are_blamed_on_the_file_of_labels(command, label, cause, capsys):
    np.save("y.npy", [np.nan] * 29 + [label])
    status, _, err = run(capsys, command, "zoo/good.npy", "--labels", "y.npy")
    assert (status, err.partition(";")[0]) == (1, f"error: y.npy: {cause}")


def test_a_closed_pipe_loses_no_file():
    command = [sys.executable, "-m", "pairlens", "duplicates", "zoo/good.npy", "--radius", "2"]
    with subprocess.Popen([*command, "--out", "found.csv"], stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert process.returncode == 0 and Path("found.csv").read_text("utf-8").count("\n") > 2
