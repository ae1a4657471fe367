import numpy as np
import pytest
from scipy.spatial.distance import pdist

import pairlens as pl

pytest.importorskip("matplotlib")
pytest.importorskip("jinja2")

from matplotlib.figure import Figure

from pairlens._profile.mixing import MOST_CLASSES, mixing_matrix
from pairlens._views import words
from pairlens._views.blocks import Chart
from pairlens._views.figures import plot

RNG = np.random.default_rng(0)
Y = np.arange(300) % 3
X = RNG.normal(size=(300, 3)) + 2 * np.eye(3)[Y]


def drawn(result, name):
    axes = Figure().add_subplot()
    next(block for block in result._view() if getattr(block, "title", "") == name.title()).draw(
        axes
    )
    return axes


def test_curves_run_through_the_finite_radii_in_order():
    counts = pl.count_pairs(X, Y, [3, np.inf, 1, 2, 1])
    curve, chance = drawn(counts, "alignment").lines
    assert curve.get_xdata().tolist() == [1, 2, 3]
    assert curve.get_ydata().tolist() == counts.alignment[[2, 3, 0]].tolist()
    assert chance.get_ydata()[0] == counts.alignment[1]


@pytest.mark.parametrize("radii", [None, np.linspace(0, 8, 41)])
def test_distance_humps_are_the_histograms_of_the_distances(radii):
    distances, same = pdist(X), pdist(Y[:, None]) == 0
    lines = drawn(pl.count_pairs(X, Y, radii), "distances").lines
    for line, pairs in zip(lines, [same, ~same], strict=True):
        middles, heights = line.get_data()
        half = (middles[1] - middles[0]) / 2
        expected, _ = np.histogram(distances[pairs], [*(middles - half), middles[-1] + half])
        np.testing.assert_allclose(heights, expected / pairs.sum(), atol=0.005)


def test_an_outlier_does_not_squeeze_the_curves():
    counts = pl.count_pairs(np.vstack([X, [1e6, 0, 0]]))
    assert drawn(counts, "congregation").get_xlim()[1] < 20


@pytest.mark.parametrize("n_classes", [12, 300])
def test_the_mixing_map_sets_classes_that_mix_side_by_side(n_classes):
    y = np.arange(6 * n_classes) % n_classes
    half = n_classes // 2  # class c lies on top of class c + half
    classes = pl.profile(
        RNG.normal(size=(len(y), half)) + 50 * np.eye(half)[y % half], y
    ).class_table
    chosen, matrix = mixing_matrix(classes)
    assert len(chosen) == min(n_classes, MOST_CLASSES)
    assert (abs(chosen[::2] - chosen[1::2]) == half).all()
    assert (chosen[matrix.argmax(axis=1)] == classes.mixes_with[chosen, 0]).all()
    assert (matrix.max(axis=1) == classes.mixing[chosen, 0]).all()


def test_shares_are_never_rounded_to_none_or_all():
    shown = [words.percent(share) for share in (0, 1e-9, 0.005, 0.5, 0.995, 1, np.nan)]
    assert shown == ["0%", "<1%", "<1%", "50%", ">99%", "100%", "–"]


def test_long_names_keep_both_ends():
    assert words.shortened("sentence-transformers--minilm-layer4") == "sentence-tra…nilm-layer4"
    assert words.shortened("猫" * 20) == "猫" * 6 + "…" + "猫" * 5


def test_a_small_number_can_be_pasted_back():
    assert float(words.number(4.5e-6)) == 4.5e-6 and words.number(-0.25) == "−0.25"


def test_a_plot_keeps_two_charts_of_one_title():
    from matplotlib import pyplot

    figure = plot([Chart("Twice", "", lambda axes, y=y: axes.axhline(y)) for y in (1, 2)], "")
    assert [axes.lines[0].get_ydata()[0] for axes in figure.axes] == [1, 2]
    pyplot.close(figure)
