import re
import subprocess
import sys
from html.parser import HTMLParser

import numpy as np
import pytest

import pairlens as pl
from pairlens._base.text import plain
from pairlens._queries import evaluate
from pairlens._views import terminal
from pairlens._views.result import Result

matplotlib = pytest.importorskip("matplotlib")
pytest.importorskip("jinja2")

HOSTILE = [
    "<script>x()</script>",
    "$x^$",
    '"><img src=x>',
    "猫と犬",
    "\x1b\u202e\udc80",
    "long " * 99,
]


class Page(HTMLParser):
    """What a browser would make of some HTML."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.texts = [], [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, text):
        if self.lasttag != "style" and text.strip():
            self.texts.append(text.strip())


def blobs(n=60, classes=6):
    y = np.arange(n) % classes
    rng = np.random.default_rng(0)
    return rng.normal(size=(n, 4)) + 3 * rng.normal(size=(classes, 4))[y], y


X, Y = blobs()
ENCODERS = {name: X[:, : 1 + place % 4] + place for place, name in enumerate(HOSTILE)}
NAMES, TWICE = [HOSTILE[code] for code in Y], np.vstack([X[:30], X[:30]])
NAMED_IN_TABLES = {
    "duplicates": lambda: pl.duplicates(TWICE, NAMES, split=np.roll(NAMES, 1)[np.arange(60) // 7]),
    "retrieval": lambda: pl.retrieval(X, NAMES),
    "evaluation": lambda: evaluate(ENCODERS, Y),
}
NAMED = {
    "profile": lambda: pl.profile(X, [HOSTILE[code] for code in Y]),
    "ranking": lambda: pl.rank(ENCODERS, Y),
    "chain": lambda: pl.signal_chain(ENCODERS, Y, method="neighbors", k=3),
}
UNUSUAL = {
    "no copies": lambda: pl.duplicates(X),
    "retrieval with a lone row": lambda: pl.retrieval(X, np.append(Y[1:], 9)),
    "copies": NAMED_IN_TABLES["duplicates"],
    "verification": lambda: pl.verification(X, Y, far=[0, 0.1, 1]),
    "verification of equal rows": lambda: pl.verification(0 * X[:3], [0, 0, 1]),
    "judgments": lambda: evaluate(
        ENCODERS, None, ENCODERS, relevant=([0, 1, 2], [7, 8, 9], [1, 2, 0])
    ),
    "evaluation of one": lambda: evaluate({"only": X}, np.append(Y[1:], 9)),
    "no labels": lambda: pl.profile(X),
    "one class": lambda: pl.profile(X, 0 * Y),
    "every label distinct": lambda: pl.profile(X, np.arange(60)),
    "every row the same": lambda: pl.profile(0 * X, Y),
    "three rows": lambda: pl.profile(X[:3], [0, 0, 1]),
    "odd radii": lambda: pl.profile(X, Y, [np.inf, 0, 2, 2]),
    "first suggestion": lambda: pl.suggest(X),
    "later suggestion": lambda: pl.suggest(ENCODERS, np.where(Y < 3, Y, None), 5, last=[0]),
    "nothing to suggest": lambda: pl.suggest(X, Y),
    "prediction": lambda: pl.predict(ENCODERS, [*Y[:20], *[None] * 40]),
    "nothing to predict": lambda: pl.predict(X, Y),
    "ranking with notes": lambda: pl.rank(ENCODERS, Y, "knn", max_rows=40),
    "one encoder": lambda: pl.rank({"only": X}, Y, method="logme"),
    "counts with bands": lambda: pl.count_pairs(X, Y, per_point=True),
    "counts between sets": lambda: pl.count_pairs(X, Y, [1, 2], against=(X + 1, Y), per_point=True),
    "counts of one row": lambda: pl.count_pairs(X[:1], Y[:1], 1),
    "counts at infinity": lambda: pl.count_pairs(X, Y, np.inf),
    "estimate": lambda: pl.estimate_pairs(X, Y),
    "signal": lambda: pl.signal(X[:, 2:], Y, given=X[:, :2], method="neighbors", k=3),
    "correlations": lambda: pl.correlate_bounds(ENCODERS, Y % 3, shots=2, trials=1),
}


@pytest.mark.parametrize("kind", NAMED | NAMED_IN_TABLES)
def test_names_stay_text_in_a_page_that_loads_nothing(kind, tmp_path):
    (NAMED | NAMED_IN_TABLES)[kind]().to_html(tmp_path / "report.html", title=HOSTILE[0])
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    page = Page(html)
    assert not {"script", "img", "link", "iframe"} & set(page.tags)
    assert all(value[0] == "#" for name, value in page.attributes if name.endswith(("href", "src")))
    assert not re.search(r"url\((?!#)|@import", html)
    assert {*HOSTILE[:4], r"\x1b\u202e\udc80"} <= set(page.texts)


@pytest.mark.filterwarnings("ignore:Glyph|Matplotlib currently does not support")
@pytest.mark.parametrize("kind", NAMED)
def test_names_stay_text_in_a_plot(kind):
    from matplotlib import pyplot

    figure = NAMED[kind]().plot()
    figure.draw_without_rendering()  # parsing "$x^$" as mathematics would raise
    assert "$x^$" in [text.get_text() for axes in figure.axes for text in axes.get_yticklabels()]
    pyplot.close(figure)


@pytest.mark.parametrize("case", UNUSUAL)
def test_unusual_results_give_a_page_without_raw_values(case):
    page = Page(UNUSUAL[case]().to_html())
    assert page.tags.count("h1") == 1
    assert not re.search(
        r"\b(nan|inf|None|False(?! accept| reject)|np\.\w+)\b|\\n", " ".join(page.texts)
    )


def test_a_profile_page_opens_with_the_verdict_and_lists_the_rows_to_check():
    rows, labels = 3 * np.eye(4)[Y % 3] + X / 50, Y % 3
    labels[17] = 0
    rows[41] = rows[5]
    profile = pl.profile(rows, np.array(["ant", "bee", "cow"])[labels])
    texts = Page(profile.to_html()).texts
    assert profile.verdict.startswith(texts[texts.index("Profile") + 1])
    suspects = texts[texts.index("Chance wrong") + 1 :]
    assert suspects[:3] == ["17", "ant", "cow"]
    assert "5, 41" in suspects


def test_a_ranking_page_places_each_dot_at_its_score():
    ranking = pl.rank(ENCODERS, Y)
    html = ranking.to_html()
    dots = [float(left) for left in re.findall(r'<b style="left: ([\d.]+)%', html)]
    ticks = np.array(re.findall(r'<span style="left: ([\d.]+)%">([\d.]+)%', html), dtype=float)
    read_off = np.interp(dots, *ticks.T) / 100
    np.testing.assert_allclose(read_off, list(ranking.scores.values()), atol=1e-3)


def test_a_page_ignores_matplotlib_settings_and_leaves_them_alone():
    counts = pl.count_pairs(X, radii=[1, 2])
    with matplotlib.rc_context({"font.size": 30, "text.usetex": True, "savefig.bbox": "tight"}):
        html = counts.to_html()
        assert matplotlib.rcParams["font.size"] == 30
    assert html == counts.to_html()


def test_the_notebook_view_styles_nothing_outside_itself():
    view = pl.rank(ENCODERS, Y)._repr_html_()
    css = re.sub(r"/\*[^*]*\*/|@media[^{]*\{", "", re.search("<style>(.*?)</style>", view, re.S)[1])
    selectors = ",".join(re.findall(r"([^{}]+)\{", css)).split(",")
    assert len(selectors) > 50
    assert all(selector.strip().startswith(".pairlens") for selector in selectors)
    assert "body" not in Page(view).tags


def test_a_result_without_charts_says_so():
    with pytest.raises(ValueError, match="this PairCounts has nothing to plot"):
        pl.count_pairs(X, radii=np.inf).plot()


def spaced(text):
    return " ".join(text.split())


@pytest.mark.parametrize("case", [*NAMED, *UNUSUAL])
def test_the_terminal_and_the_page_give_the_same_verdict_tables_and_notes(
    case, capsys, monkeypatch
):
    result = (NAMED | UNUSUAL)[case]()
    monkeypatch.setenv("COLUMNS", "9999")  # so that no name is cut, and no line wraps
    monkeypatch.setattr(terminal, "_WIDEST", 9999)
    terminal.show(result._view())
    printed = [spaced(line) for line in capsys.readouterr().out.splitlines()]
    printed = [line for line in printed if line.strip("─") and not line.startswith("... and")]

    html = re.sub(
        r"<section((?!<section).)*?<figure.*?</section>", "", result.to_html(), flags=re.S
    )
    html = re.sub(
        r'<tr class="[^"]*folded">.*?</tr>|<th class="axis">.*?</th>', "", html, flags=re.S
    )
    parts = r'<(h1|h2|h3|tr|li|pre|p|dt)(?: class="(?!kind)[^"]*")?>(.*?)</(?:(?!dt)\1|dd)>'
    shown = [spaced(" ".join(Page(part).texts)) for _, part in re.findall(parts, html, re.S)]

    def words_of(lines):
        return sorted(re.findall(r"[\w%.]*[\w%]", " ".join(lines).casefold()))

    assert words_of(shown) == words_of(printed)
    for row in re.findall(r"<tr.*?</tr>", html, re.S):
        assert spaced(" ".join(Page(row).texts)) in printed
    assert spaced(plain(getattr(result, "verdict", "Exact counts"))) in " ".join(printed)


def test_every_kind_of_result_is_among_the_cases():
    public = [getattr(pl, name) for name in pl.__all__]
    kinds = {kind for kind in public if isinstance(kind, type) and issubclass(kind, Result)}
    assert kinds == {type(make()) for make in (NAMED | UNUSUAL).values()}


def test_without_the_extra_a_notebook_falls_back_and_a_page_names_the_install():
    script = (
        "import sys; sys.modules['matplotlib'] = None; import pairlens;"
        "counts = pairlens.count_pairs([0, 1]); print(counts._repr_html_()); counts.to_html()"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.stdout.strip() == "None"
    assert 'pip install ".[report]"' in run.stderr.splitlines()[-1]


def test_a_very_long_label_is_cut_in_tables_and_warnings(capsys):
    long = "Q" * 3000
    rows, y = np.arange(21), [long, "b"] * 10 + ["R" * 3000]
    terminal.show(pl.retrieval(rows, y)._view())
    with pytest.warns(UserWarning, match="has 1 row") as caught:
        pl.signal(rows, y, method="neighbors")
    table = repr(pl.rank({long: rows[:20]}, y[:20])).splitlines()[:2]
    assert not re.search("[QR]{100}", f"{capsys.readouterr().out} {caught[0].message} {table}")
