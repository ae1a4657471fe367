"""`pairlens embed` around a model simple enough to check by eye."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import pairlens as pl
from command_line import run
from toy_model import TEXTS, install, vectors


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_table(range(50))
    return install(monkeypatch)


def write_table(numbers, *more):
    rows = [f"q{i},{TEXTS[i]},{'ab'[i % 2] if i < 6 else ''}" for i in numbers]
    Path("t.csv").write_text("\n".join(["id,text,label", *rows, *more]))


def contents():
    return {path.name: path.read_bytes() for path in Path("out").glob("[!.]*")}


def recipes():
    return json.loads(Path("out/pairlens.json").read_text())["files"]


def embed(capsys, *arguments, source="t.csv"):
    return run(capsys, "embed", source, "--out", "out", "--batch-size", 4, *arguments)


def test_the_folder_reads_back_with_its_rows_labels_and_ids(capsys):
    status, out, _ = embed(capsys, "--model", "org/m", "other/m", "--model", "n", "--layers", "1")
    data = pl.read("out")
    assert status == 0
    assert set(data.encoders) == {"m", "m-layer1", "m-2", "m-2-layer1", "n", "n-layer1"}
    assert set(out.split()) == {f"out/{name}.npy" for name in data.encoders}
    np.testing.assert_array_equal(data.encoders["m"], vectors(TEXTS), strict=True)
    np.testing.assert_array_equal(data.encoders["n-layer1"], 2 * vectors(TEXTS))
    assert data.labels.tolist() == list("ababab") + [None] * 44

    Path("later.csv").write_text("id,label\nq49,z\n")
    assert pl.read("out/m.npy", "later.csv").labels.tolist() == [None] * 49 + ["z"]


def test_an_interrupted_run_resumes_where_it_stopped(capsys, model):
    model.stop_after = 33
    status, _, err = embed(capsys, "--model", "m")
    assert status == 130
    assert "Run the same command" in err
    assert not Path("out/m.npy").exists()

    model.stop_after, model.seen = None, []
    assert embed(capsys, "--model", "m").status == 0
    assert sorted(model.seen) == sorted(TEXTS[30:])
    np.testing.assert_array_equal(np.load("out/m.npy"), vectors(TEXTS))
    assert not list(Path("out").glob(".*"))

    model.loaded = []
    assert embed(capsys, "--model", "m")[:2] == (0, "out/m.npy\n")
    assert not model.loaded


def test_rows_edited_after_an_interruption_are_embedded_again(capsys, model):
    model.stop_after = 33
    embed(capsys, "--model", "m")
    model.stop_after = None
    Path("t.csv").write_text(Path("t.csv").read_text().replace(TEXTS[1] + ",", "new words,"))
    assert embed(capsys, "--model", "m").status == 0
    expected = vectors([TEXTS[0], "new words", *TEXTS[2:]])
    np.testing.assert_array_equal(np.load("out/m.npy"), expected)


def test_equal_texts_are_embedded_once(capsys, model):
    write_table(range(50), f"again,  {TEXTS[3]} ,", "e1,\u00e9,", "e2,e\u0301,")
    assert embed(capsys, "--model", "m").status == 0
    assert sorted(model.seen) == sorted([*TEXTS, "\u00e9"])
    expected = vectors([*TEXTS, TEXTS[3], "\u00e9", "\u00e9"])
    np.testing.assert_array_equal(np.load("out/m.npy"), expected)


def test_a_new_row_costs_that_row_in_every_encoder_under_its_own_recipe(capsys, model):
    embed(capsys, "--model", "m", "n", "--layers", "1", "--prompt", "n=ask: ")
    write_table([*range(49, 20, -1), 1], "new,new words,c")
    model.seen = []
    assert embed(capsys, "--model", "m", "n", "--prompt", "n=ask: ", "--overwrite").status == 0
    assert model.seen == ["new words", "ask: new words"]
    data, texts = pl.read("out"), [*TEXTS[:20:-1], TEXTS[1], "new words"]
    asked = vectors([f"ask: {text}" for text in texts])
    expected = {
        "m": vectors(texts),
        "m-layer1": 2 * vectors(texts),
        "n": asked,
        "n-layer1": 2 * asked,
    }
    np.testing.assert_equal(data.encoders, expected)
    assert (data.ids[0], data.labels.tolist()) == ("q49", [None] * 29 + ["b", "c"])
    assert not list(Path("out").glob(".*"))


@pytest.mark.parametrize(
    ("lines", "lost"),
    [
        (["id,text", *(f"q{i},{TEXTS[i]}" for i in range(9))], "41 of its 50 rows"),
        (["text", *TEXTS, "new words"], "50 of its ids"),
        (["id,text", *(f"q{i or 'x'},{TEXTS[i]}" for i in range(50))], "1 of its ids"),
        (
            ["id,text,label", *(f"q{i},{TEXTS[i]},{'a' * (i < 1)}" for i in range(50))],
            "5 of its labels",
        ),
    ],
)
def test_the_folder_loses_nothing_unasked(lines, lost, capsys):
    embed(capsys, "--model", "m")
    before = contents()
    Path("t.csv").write_text("\n".join(lines))
    status, _, err = embed(capsys, "--model", "m")
    assert (status, contents()) == (1, before)
    assert f"out would lose {lost}; give --overwrite" in err
    assert embed(capsys, "--model", "m", "--overwrite").status == 0
    assert len(pl.read("out").matrix) == len(lines) - 1


def test_rows_keep_their_labels_where_the_input_has_none(capsys, model):
    embed(capsys, "--model", "m")
    Path("t.csv").write_text(
        "\n".join(["id,text", "n,new", *(f"q{i},{TEXTS[i]}" for i in range(50))])
    )
    assert embed(capsys, "--model", "m").status == 0
    assert pl.read("out").labels[:8].tolist() == [None, *"ababab", None]
    model.loaded = []
    pl.embed(TEXTS[4:9], "m", out="out", overwrite=True)
    assert (model.loaded, pl.read("out").labels.tolist()) == ([], [*"ab", None, None, None])


@pytest.mark.parametrize(
    ("prepare", "advice"),
    [
        (lambda model: write_table([], "x,all new,", "y,also new,"), "give a new folder"),
        (lambda model: pl.embed(TEXTS, "n", out="out"), "also name 'n'"),
        (lambda model: np.save("out/mine.npy", np.ones((50, 2))), "did not make 'mine.npy'"),
        (lambda model: setattr(model, "pooling", "max"), "m has changed since"),
    ],
)
def test_rows_never_change_in_only_some_files(capsys, model, prepare, advice):
    embed(capsys, "--model", "m")
    write_table(range(50), "new,new words,")
    prepare(model)
    before = contents()
    status, _, err = embed(capsys, "--model", "m")
    assert (status, contents()) == (1, before)
    assert "embeddings of other rows" in err and advice in err


@pytest.mark.parametrize("moves", range(5))
def test_a_kill_while_the_files_change_leaves_no_mix_and_is_mended(capsys, monkeypatch, moves):
    def move(file, target, allowed=iter(range(moves)), replace=Path.replace):  # noqa: B008
        if file.parent.name == "next" != target.parent.name and next(allowed, None) is None:
            raise KeyboardInterrupt
        return replace(file, target)

    embed(capsys, "--model", "m", "n")
    before = contents()
    write_table(range(49, -1, -1))
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", move)
        assert embed(capsys, "--model", "m").status == 130
    assert {name for name, _ in contents().items() & before.items()} == {"pairlens.json"}
    assert embed(capsys, "--model", "m").status == 0
    data = pl.read("out")
    np.testing.assert_equal(data.encoders, dict.fromkeys("mn", vectors(TEXTS[::-1])))
    assert (data.ids[0], data.labels[-1]) == ("q49", "a")


def test_each_model_has_its_own_prompt_or_the_shared_one_or_its_default(capsys, model):
    model.default_prompt = "own: "
    embed(capsys, "--model", "org/m", "n", "o", "--prompt", "m=a=b: ", "--prompt", "o=")
    assert "no model is named x" in embed(capsys, "--model", "p", "--prompt", "x=y ").err
    assert "several --prompt" in embed(capsys, "--model", "p", "--prompt", "a", "--prompt", "b").err
    embed(capsys, "--model", "p", "n", "--prompt", "p=x=y ", "--prompt", "own: ")
    expected = {"m": "a=b: ", "n": "own: ", "o": None, "p": "x=y "}
    assert set(pl.read("out").encoders) == set(expected)
    for name, prompt in expected.items():
        assert recipes()[f"{name}.npy"]["prompt"] == prompt
        texts = [f"{prompt or ''}{text}" for text in TEXTS]
        np.testing.assert_array_equal(np.load(f"out/{name}.npy"), vectors(texts))


def test_a_folder_keeps_to_the_revision_that_it_began_with(capsys, model):
    embed(capsys, "--model", "m")
    model.latest = "second"
    embed(capsys, "--model", "m", "n", "--layers", "1")
    assert recipes()["m-layer1.npy"] == {
        "model": "m", "revision": "first", "pooling": "checksum", "prompt": None, "layer": 1
    }  # fmt: skip
    assert recipes()["n.npy"]["revision"] == "second"


@pytest.mark.parametrize(
    "change", [{"latest": "second"}, {"pooling": "max"}, {"default_prompt": "q"}]
)
def test_a_run_never_resumes_under_another_recipe(capsys, model, change):
    model.stop_after = 33
    embed(capsys, "--model", "m")
    vars(model).update(change, stop_after=None, seen=[])
    assert embed(capsys, "--model", "m").status == 0
    assert len(model.seen) == 50


@pytest.fixture
def format_1():
    """Of `--model m old --layers 1`, and of `n` stopped halfway. Never write it again.

    The model gave `vectors` for m, and for the others each plus 1.
    """
    shutil.copytree(Path(__file__).with_name("folder-format-1"), "out")
    return {name: content for name, content in contents().items() if name.endswith(".npy")}


def test_a_folder_of_format_1_opens_whole(format_1):
    data, rows = pl.read("out"), vectors(TEXTS)
    expected = {"m": rows, "m-layer1": 2 * rows, "old": rows + 1, "old-layer1": 2 * rows + 1}
    np.testing.assert_equal(data.encoders, expected)
    assert data.ids.tolist() == [f"q{i}" for i in range(50)]
    assert data.labels.tolist() == list("ababab") + [None] * 44


def test_a_folder_of_format_1_is_checked_and_never_resumed(format_1, capsys):
    status, out, err = embed(capsys, "--model", "m", "old", "n")
    assert (status, out.split()) == (0, ["out/m.npy", "out/old-2.npy", "out/n.npy"])
    assert "out/old.npy is from an earlier pairlens, and old-2.npy now differs" in err
    assert format_1.items() <= contents().items()
    for path in out.split():
        np.testing.assert_array_equal(np.load(path), vectors(TEXTS))
    assert [recipes()[name]["pooling"] for name in ("m.npy", "old.npy")] == ["checksum", None]
    assert not list(Path("out").glob(".*"))


@pytest.mark.parametrize("opened_before", [False, True])
def test_an_encoder_of_format_1_never_grows(format_1, capsys, opened_before):
    if opened_before:
        embed(capsys, "--model", "m", "old")
    before = contents()
    write_table(range(50), "new,new words,")
    status, _, err = embed(capsys, "--model", "m", "old")
    assert (status, contents()) == (1, before)
    assert "embeddings of other rows" in err


def test_a_newer_folder_is_refused(format_1, capsys):
    Path("out/pairlens.json").write_text('{"format_version": 3}')
    assert "upgrade pairlens" in embed(capsys, "--model", "m").err


def test_a_folder_of_the_users_is_left_alone(capsys):
    Path("out").mkdir()
    Path("out/labels.npy").write_text("mine")
    assert embed(capsys, "--model", "m").status == 1
    assert [path.read_text() for path in Path("out").iterdir()] == ["mine"]


def test_one_bad_model_does_not_stop_the_rest(capsys):
    status, out, err = embed(capsys, "--model", "absent", "m", "--layers", "0,5")
    assert (status, out.split()) == (1, ["out/m.npy", "out/m-layer0.npy"])
    assert "error: absent: cannot load it" in err
    assert "m has no layer 5; its layers are 0 to 1" in err


@pytest.mark.parametrize(
    ("name", "text", "address"),
    [
        ("a.txt", "One, two\n\nThree\n", "a.txt"),
        ("a.csv", 'text\n"One, two"\nThree\n', "a.csv"),
        ("a.csv", 'review,stars\n"One, two",1\nThree,2\n', "a.csv"),
        ("a.csv", 'title,review\nx,"One, two"\ny,Three\n', "a.csv:review"),
        ("a.jsonl", '{"by": "x", "text": "One, two"}\n{"by": "y", "text": "Three"}', "a.jsonl"),
    ],
)
def test_texts_come_from_any_table(name, text, address, capsys):
    Path(name).write_text(text)
    assert embed(capsys, "--model", "m", source=address).status == 0
    np.testing.assert_array_equal(np.load("out/m.npy"), vectors(["One, two", "Three"]))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("title,review\na b,c d\ne f,g h\n", "candidates for the texts: 'title', 'review'"),
        ("review\nc d\ng h\n", "is 'review' a header?"),
    ],
)
def test_unclear_texts_are_refused_before_anything_is_written(text, cause, capsys):
    Path("t.csv").write_text(text)
    status, _, err = embed(capsys, "--model", "m")
    assert status == 1
    assert cause in err
    assert not Path("out").exists()


def test_images_take_their_labels_from_their_folders(capsys):
    names = ["cat/1.png", "dog/1.JPG", "loose.png", "unlabeled/1.png"]
    for name in [*names, ".thumbnails/1.png"]:
        Path("images", name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (4, 4)).save(Path("images", name))
    Path("images/cat/again").symlink_to("..")
    assert embed(capsys, "--model", "m", source="images").status == 0
    data = pl.read("out")
    assert data.ids.tolist() == names
    assert data.labels.tolist() == ["cat", "dog", None, None]

    Path("y.csv").write_text("file,label\nloose.png,bird\n")
    assert (
        embed(capsys, "--model", "m", "--labels", "y.csv", "--overwrite", source="images").status
        == 0
    )
    assert pl.read("out").labels.tolist() == [None, None, "bird", None]

    Path("images/cat/2.png").write_text("not an image")
    assert "images/cat/2.png is damaged" in embed(capsys, "--model", "m", source="images").err


def test_an_image_is_known_by_its_content(capsys, model):
    Path("images").mkdir()
    for name, shade in {"a": 1, "b": 2, "c": 1}.items():
        Image.new("L", (4, 4), shade).save(f"images/{name}.png")
    embed(capsys, "--model", "m", source="images")
    Path("images/b.png").rename("images/z.png")
    assert embed(capsys, "--model", "m", source="images").status == 0
    assert model.seen == ["a.png", "b.png"]
    np.testing.assert_array_equal(np.load("out/m.npy"), vectors(["a.png", "a.png", "b.png"]))

    model.before_each = lambda: Image.new("L", (4, 4), 9).save("images/z.png")
    assert "z.png changed while" in embed(capsys, "--model", "n", source="images").err
    assert not Path("out/n.npy").exists()


def test_two_levels_of_folders_need_a_choice(capsys):
    for shade, name in enumerate(["cat/may", "cat/june", "dog/may"]):
        Path("images", name).mkdir(parents=True)
        Image.new("L", (4, 4), shade).save(f"images/{name}/1.png")
    err = embed(capsys, "--model", "m", source="images").err
    assert "--labels folder1 for 'cat', 'dog', or --labels folder2 for 'june', 'may'" in err
    assert embed(capsys, "--model", "m", "--labels", "folder1", source="images").status == 0
    assert pl.read("out").labels.tolist() == ["cat", "cat", "dog"]


def test_a_brighter_deep_image_has_the_others_embedded_on_its_scale(capsys, model):
    Path("images").mkdir()
    Image.new("L", (4, 4)).save("images/plain.png")
    for name, peak in {"a": 4000, "b": 3000, "c": 60000}.items():
        Image.fromarray(np.eye(4, dtype="u2") * peak).save(f"images/{name}.png")
        assert embed(capsys, "--model", "m", source="images").status == 0
    assert [name[0] for name in model.seen] == [*"pa", "b", *"abc"]


def test_labels_that_classes_settled_open_without_them(capsys):
    Path("t.csv").write_text("text,label\nup,NA\ndown,na\n")
    Path("classes.txt").write_text("NA\nna\n")
    assert embed(capsys, "--model", "m", "--classes", "classes.txt").status == 0
    assert pl.read("out").labels.tolist() == ["NA", "na"]
