import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import check_estimator

import pairlens as pl
from chance import assert_holds
from pairlens._views.blocks import Code
from zoos import rank, zoo


@pytest.mark.filterwarnings("ignore")
def test_the_probe_passes_scikit_learns_checks():
    check_estimator(pl.Probe())


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("sizes", [(60, 30), (40, 30, 20)])
def test_it_is_a_logistic_regression_on_rows_scaled_with_the_pool(sizes, metric):
    encoders, _, y = zoo(sizes)
    X, new = 1e3 * encoders["3"] + 500, 1e3 * encoders["1.5"] + 500
    old, seen = (
        rows / np.linalg.norm(rows, axis=1, keepdims=True) if metric == "cosine" else rows
        for rows in (X, new)
    )
    old, seen = ((rows - old.mean(axis=0)) / old.var(axis=0).sum() ** 0.5 for rows in (old, seen))
    oracle = LogisticRegression(C=10, tol=1e-9, max_iter=999).fit(old[y >= 0], y[y >= 0])
    found = pl.Probe(metric, unlabeled=-1).fit(X, y).predict_proba(new)
    np.testing.assert_allclose(found, oracle.predict_proba(seen), atol=3e-3)


def test_past_256_classes_a_row_gets_the_nearest_centre_by_cosine():
    X, y = np.random.default_rng(0).normal(size=(600, 8)), np.arange(600) % 300
    directions = (X - X.mean(axis=0)) / np.linalg.norm(X - X.mean(axis=0), axis=1, keepdims=True)
    centers = directions[:300] + directions[300:]
    nearest = (directions @ centers.T / np.linalg.norm(centers, axis=1)).argmax(axis=1)
    np.testing.assert_array_equal(pl.Probe().fit(X, y).predict(X), nearest)


def test_the_lines_of_a_ranking_reach_the_accuracy_that_it_states():
    held = []
    for seed in range(20):
        encoders, truth, y = zoo((70, 70, 70), seed=seed, distances=(2, 3))
        encoders = {name: rows / 1e3 + 9 for name, rows in encoders.items()}
        ranking = rank(encoders, y)
        code = next(block for block in ranking._view() if isinstance(block, Code))
        names = {"pl": pl, "encoders": encoders, "y": [c if c >= 0 else None for c in y]}
        exec("\n".join(code.lines), names)
        low, high = ranking.intervals[ranking.best]
        held.append(low <= (names["labels"] == truth)[y < 0].mean() <= high)
    assert_holds(held, 0.95)


@pytest.mark.parametrize("names", [list("abc"), [0, 1, 2]])
def test_a_table_must_keep_the_columns_that_were_fitted(names):
    frame, y = pd.DataFrame(np.eye(3), columns=names), [0, 1, 2]
    probe = pl.Probe().fit(frame, y)
    assert probe.score(frame, y) == probe.score(frame.to_numpy(), y) == 1
    assert list(getattr(probe, "feature_names_in_", [0, 1, 2])) == names
    for other in frame[names[::-1]], frame.add_prefix("x"), pa.table(dict.fromkeys("cba", y)):
        for use in probe.predict, probe.predict_proba:
            with pytest.raises(ValueError, match=r"column 0 is .* in X and .* given to fit"):
                use(other)
    assert not hasattr(probe.fit(np.eye(3), y), "feature_names_in_")


def test_a_gallery_must_not_have_the_same_columns_in_another_order():
    frame, y = pd.DataFrame(np.eye(3), columns=list("abc")), [0, 1, 2]
    with pytest.raises(ValueError, match="column 0 is 'a' in X and 'c' in against"):
        pl.retrieval(frame, y, against=(frame[list("cba")], y))
    assert pl.retrieval(frame, y, against=(frame.add_prefix("gallery "), y)).recall[1] == 1


def test_nan_names_its_row():
    with pytest.raises(ValueError, match="NaN in row 1"):
        pl.Probe().fit([[0.0], [np.nan], [2]], [0, 1, 1])


def test_half_stars_are_classes_and_measurements_are_not():
    X, stars = np.repeat(np.eye(3), 2, axis=0), np.repeat([0.5, 3, 4.5], 2)
    np.testing.assert_array_equal(pl.Probe().fit(X, stars).predict(X), stars)
    assert pl.Probe().fit(X, stars).score(X, np.r_[stars[:-1], 0.5]) == pytest.approx(5 / 6)
    with pytest.raises(ValueError, match="continuous target"):
        pl.Probe().fit(np.eye(40), np.arange(40) + 0.37)


def test_rows_with_no_label_are_not_scored():
    probe = pl.Probe(unlabeled=-1).fit([[0], [1], [8], [9]], [0, -1, -1, 1])
    assert probe.score([[0], [1], [8], [9]], [0, -1, 0, 1]) == pytest.approx(2 / 3)
