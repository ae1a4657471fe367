import numpy as np
import pytest

import pairlens as pl
from pairlens._rank.ranking import METHODS

TRUTH = np.arange(60) % 3
GOOD = np.random.default_rng(0).normal(size=(60, 4)) + 6 * np.eye(4)[TRUTH]
ENCODERS = {"noise": np.random.default_rng(1).normal(size=(60, 4)), "good": GOOD}
FEW = np.where(np.arange(60) < 24, TRUTH, np.nan)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("method", METHODS)
def test_every_method_prefers_signal_and_its_result_loads_back(method, metric):
    before, steps = GOOD.copy(), []
    ranking = pl.rank(ENCODERS, FEW, method, metric=metric, progress=lambda *s: steps.append(s))
    assert [*ranking.scores] == [*ranking.intervals] == [*ranking.evidence] == ["good", "noise"]
    assert ranking.best == "good"
    assert ranking.probability_best["good"] > 0.5
    assert pl.Ranking.from_json(ranking.to_json()) == ranking
    assert steps[-1] == (len(steps), len(steps))
    np.testing.assert_array_equal(GOOD, before)


@pytest.mark.filterwarnings("ignore:H-score cannot rank")
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("y", ["aab", "aabb", "aab..", "aabcd."])
def test_the_smallest_tasks_give_finite_results(method, y):
    encoders = {"good": GOOD[: len(y)], "constant": np.ones(len(y), np.uint8)}
    ranking = pl.rank(encoders, list(y), method, unlabeled=".")
    assert np.isfinite([*ranking.intervals.values()]).all()
    assert sum(ranking.probability_best.values()) == pytest.approx(1)


def test_a_higher_confidence_widens_the_interval():
    narrow, wide = (pl.rank(ENCODERS, FEW, confidence=c).intervals["noise"] for c in (0.5, 0.99))
    assert wide[0] < narrow[0] < narrow[1] < wide[1]


def test_sampling_is_noted_and_keeps_a_rare_class():
    y = np.repeat([0, 1, 2, np.nan], [300, 300, 3, 400])
    rows = np.random.default_rng(0).normal(size=len(y)) + 4 * np.nan_to_num(y)
    ranking = pl.rank({"x": rows}, y, max_rows=100)
    assert (ranking.n, ranking.n_labeled) == (1003, 603)
    assert (ranking.n_labeled_used, ranking.n_pool_used) == (49 + 49 + 3, 100)
    assert "101 of the 603 labelled" in ranking.notes[0]
    assert "100 of the 400 unlabelled" in ranking.notes[1]


def with_row(value):
    return {**ENCODERS, "bad": np.where(np.arange(60)[:, None] == 41, value, GOOD)}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            {"encoders": {**ENCODERS, "short": GOOD[1:]}},
            "'noise' has 60 rows and encoder 'short' has 59",
        ),
        ({"encoders": with_row(np.nan), "max_rows": 1}, "'bad' has NaN in row 41"),
        ({"encoders": with_row(np.inf)}, "'bad' has inf in row 41"),
        ({"encoders": with_row(0), "metric": "cosine"}, "row 41 of encoder 'bad' is all zero"),
        ({"encoders": {"deep": np.ones((60, 2, 2))}}, "'deep' must be 2-D"),
        ({"encoders": {}}, "encoders is empty"),
        ({"encoders": [GOOD]}, "must map each name"),
        ({"encoders": {1: GOOD}}, "must be a str"),
        ({"y": FEW[1:]}, "59 labels for 60 rows"),
        ({"y": [None] * 7 + ["a"] * 53}, "only one class, 'a', first in row 7"),
        ({"y": None}, "y: no row has a label"),
        ({"y": range(60)}, "label a second row"),
        ({"method": "best"}, "method must be one of auto, paper"),
        ({"metric": "l1"}, "metric"),
        ({"confidence": 95}, "confidence"),
        ({"max_rows": 0}, "max_rows"),
        ({"seed": -1}, "seed"),
        ({"threads": 0}, "threads"),
        ({"progress": True}, "progress must be a callable"),
        ({"device": "abacus"}, "device"),
    ],
)
def test_bad_input_names_its_cause(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        pl.rank(**{"encoders": ENCODERS, "y": FEW, **arguments})


def test_the_repr_keeps_a_name_as_text():
    text = repr(pl.rank({"a\x1b[2J": GOOD, "b": ENCODERS["noise"]}, FEW))
    assert "\x1b" not in text
    assert r"Use a\x1b[2J" in text
