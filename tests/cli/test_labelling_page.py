"""The page of `suggest --out round1.html`, in a real browser."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import pairlens as pl
from command_line import run
from toy_model import install

N, NAMES = 90, ["=sum", "café", "dog"]
X = 8 * np.eye(3, 5)[np.arange(N) % 3] + np.random.default_rng(0).normal(size=(N, 5))
TEXTS = [f'</script><img src=x onerror="document.title={row}">, "é"\n<!--' for row in range(N)]
START = "x.parquet", "--labels", "known.csv", "-n", 6


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not os.environ.get("PAIRLENS_NEEDS_BROWSER"):
        pytest.importorskip("playwright")
        program or pytest.skip("there is no Chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def open_page(browser, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"text": TEXTS, "embedding": X.tolist()}).to_parquet("x.parquet")
    pd.DataFrame({"row": range(9), "label": NAMES * 3}).to_csv("known.csv", index=False)
    page, faults = browser.new_context(offline=True).new_page(), []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: faults.append(message.text))
    yield lambda name: page.goto(Path(name).resolve().as_uri()) and page
    page.context.close()
    assert not faults


def downloaded(page):
    with page.expect_download() as waiting:
        page.click("#download")
    waiting.value.save_as(name := waiting.value.suggested_filename)
    return Path(name)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_keys_undo_a_reload_and_the_download_end_in_predict(open_page, capsys):
    rows = json.loads(run(capsys, "suggest", *START, "--out", "round1.html", "--json").out)["rows"]
    run(capsys, "suggest", *START, "--out", "plain.csv")
    page = open_page("round1.html")
    assert page.text_content("#text") == TEXTS[rows[0]]
    assert downloaded(page).read_bytes() == Path("plain.csv").read_bytes()

    page.keyboard.press("Escape")
    page.click("#item")
    press(page, "1", "3", "Backspace", "2", "Space")
    page.reload()
    assert page.text_content("#count") == "3 of 6, 1 skipped"
    assert page.text_content("#text") == TEXTS[rows[3]]
    press(page, "/", *"CAF", "ArrowDown", "ArrowUp", "Enter", "/", *"1/2", "Enter", "4")
    assert page.is_visible("#done")

    labels = pl.read("x.parquet", downloaded(page)).labels
    assert labels[rows].tolist() == ["=sum", "café", None, "café", "1/2", "1/2"]
    assert "'1/2" in Path("round1.csv").read_text("utf-8-sig")
    out = run(capsys, "predict", *START[:3], "--labels", "round1.csv", "--json").out
    assert pl.Prediction.from_json(out).given.sum() == 9 + 5


def test_among_many_classes_letters_search_and_digits_take_the_likeliest(open_page, capsys):
    Path("classes.txt").write_text(
        "\n".join([*NAMES, *(f"card_kind_{k}" for k in range(74))]), "utf-8"
    )
    flags = "--classes", "classes.txt", "--out", "a.html", "--json"
    found = pl.Suggestion.from_json(run(capsys, "suggest", *START, *flags).out)
    page = open_page("a.html")
    press(page, "1", *"kind 42", "Enter", *"zebra", "Enter", "Escape")
    labels = pl.read("x.parquet", downloaded(page)).labels[found.rows[:3]]
    assert labels.tolist() == [found.classes[found.likeliest[0][0]], "card_kind_42", None]


def test_an_audit_holds_no_guess_and_comes_back_as_one(open_page, capsys):
    out = run(capsys, "suggest", *START, "--random", "--out", "audit.html", "--json").out
    page = open_page("audit.html")
    assert not any(item["likeliest"] for item in page.evaluate("sheet.items"))
    press(page, *(str(row % 3 + 1) for row in json.loads(out)["rows"]))
    out = run(capsys, "predict", *START[:3], "--audit", downloaded(page), "--json").out
    assert json.loads(out)["accuracy"] == 1


def test_images_show_and_a_damaged_one_shows_its_id(open_page, capsys, monkeypatch):
    install(monkeypatch)
    Path("photos").mkdir()
    for shade, name in enumerate(["a", "bb", "ccc"]):
        Image.new("L", (900, 600), shade).save(f"photos/{name}.png")
    run(capsys, "embed", "photos", "--model", "m", "--out", "zoo")
    Path("photos/bb.png").write_text("damaged")
    _, out, err = run(capsys, "suggest", "zoo", "--out", "a.html", "--html", "b.html", "--json")
    assert "bb.png; their rows show the id" in err and "data:" not in out
    assert Path("b.html").read_text("utf-8").count('src="data:image/jpeg') == 2
    page = open_page("a.html")
    for row in json.loads(out)["rows"]:
        if row == 1:
            assert page.inner_text("#text") == "bb.png"
        else:
            page.wait_for_function("() => document.images[0].naturalWidth == 448")
        press(page, "Escape", "ArrowRight")


def test_a_class_that_is_named_like_a_key_is_on_that_key(open_page, capsys):
    pd.DataFrame({"row": range(9), "label": ["0", "2", "other"] * 3}).to_csv(
        "known.csv", index=False
    )
    rows = json.loads(run(capsys, "suggest", *START, "--out", "a.html", "--json").out)["rows"]
    press(page := open_page("a.html"), "0", "1", "2")
    assert pl.read("x.parquet", downloaded(page)).labels[rows[:3]].tolist() == ["0", "other", "2"]
