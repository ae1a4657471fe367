"""The drop-ins, and the pair questions, against the libraries that users know, on real rows."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist
from sklearn import manifold, neighbors
from sklearn.cluster import DBSCAN
from sklearn.datasets import load_digits
from sklearn.metrics import roc_curve
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import pairlens as pl
from pairlens import compat

X, Y = (part[:500] for part in load_digits(return_X_y=True))
X = X + np.random.default_rng(0).normal(size=X.shape) * 0.3  # no ties


def test_error_rates_are_those_of_roc_curve():
    far, tar, scores = roc_curve(pdist(Y[:, None]) == 0, -pdist(X), drop_intermediate=False)
    result = pl.verification(X, Y)
    for rate, found in result.tar.items():
        assert found == pytest.approx(tar[far <= rate].max(), abs=1e-12)
        assert result.threshold[rate] == pytest.approx(-scores[tar.searchsorted(found - 1e-12)])
    assert result.eer == pytest.approx(np.maximum(far, 1 - tar).min())
    assert result.min_dcf == pytest.approx((1 - tar + 99 * far).min())


@pytest.mark.parametrize("n_queries", [500, 200])
@pytest.mark.filterwarnings("ignore")
def test_retrieval_and_knn_agree_with_pytorch_metric_learning(n_queries):
    torch = pytest.importorskip("torch")
    library = pytest.importorskip("pytorch_metric_learning.utils.accuracy_calculator")
    from pytorch_metric_learning.distances import LpDistance
    from pytorch_metric_learning.utils.inference import CustomKNN

    names = "precision_at_1", "r_precision", "mean_average_precision_at_r", "mean_average_precision"
    rows, labels = torch.tensor(X), torch.tensor(Y)
    sets = rows[:n_queries], labels[:n_queries], rows, labels, True
    groups = np.arange(n_queries), np.arange(500)
    r = pl.retrieval(*sets[:2], against=(rows, labels), groups=groups)
    for knn in compat.knn, CustomKNN(LpDistance(normalize_embeddings=False)):
        theirs = library.AccuracyCalculator(names, knn_func=knn, device=rows.device).get_accuracy(
            *sets
        )
        ours = r.recall[1], r.r_precision, r.map_at_r, r.mean_average_precision
        assert_allclose([theirs[name] for name in names], ours, rtol=1e-6)


def test_knn_leaves_a_query_out_even_among_its_copies():
    distances, rows = compat.knn(np.zeros((4, 1)), 2, np.zeros((9, 1)), True)
    assert rows.tolist() == [[1, 2], [0, 2], [0, 1], [0, 1]]
    assert not distances.any()


@pytest.mark.parametrize("include_self", [False, True, "auto"])
@pytest.mark.parametrize("mode", ["connectivity", "distance"])
@pytest.mark.parametrize(("metric", "radius"), [("minkowski", 22), ("cosine", 0.06)])
def test_radius_graphs_are_those_of_scikit_learn(mode, metric, radius, include_self):
    options = {"mode": mode, "metric": metric, "include_self": include_self}
    ours, theirs = (m.radius_neighbors_graph(X, radius, **options) for m in (compat, neighbors))
    assert_array_equal(ours.indptr, theirs.indptr)
    assert_allclose(ours.toarray(), theirs.toarray(), atol=1e-5)


def test_dbscan_runs_on_the_graph_equal_rows_included():
    rows = np.vstack([X, X[:50]])
    graph = compat.radius_neighbors_graph(rows, 20, mode="distance", include_self=True)
    found = DBSCAN(20, metric="precomputed").fit_predict(graph)
    assert_array_equal(found, DBSCAN(20).fit_predict(rows))


@pytest.mark.parametrize("mode", ["connectivity", "distance"])
@pytest.mark.parametrize("metric", ["minkowski", "cosine"])
def test_the_transformer_is_that_of_scikit_learn(mode, metric):
    fitted = [
        m.KNeighborsTransformer(mode=mode, metric=metric).fit(X[:400]) for m in (compat, neighbors)
    ]
    for rows in X[:400], X[400:]:
        ours, theirs = (each.transform(rows) for each in fitted)
        assert_array_equal(ours.indices, theirs.indices)
        assert_allclose(ours.data, theirs.data, atol=1e-5)
    for asked in (), (X[:400], 3), (X[400:], 1), (None, 2, False):
        assert_allclose(*(each.kneighbors(*asked) for each in fitted), atol=1e-5)


def test_isomap_and_tsne_run_on_the_transformer():
    graph, rows = compat.KNeighborsTransformer(n_neighbors=31), X[:150]
    options = {"n_neighbors": 31, "eigen_solver": "dense"}
    found = make_pipeline(graph, manifold.Isomap(metric="precomputed", **options)).fit_transform(
        rows
    )
    assert_allclose(abs(found), abs(manifold.Isomap(**options).fit_transform(rows)), atol=1e-5)
    tsne = manifold.TSNE(
        metric="precomputed", init="random", perplexity=10, random_state=0, n_jobs=1
    )
    assert compat.trustworthiness(rows, make_pipeline(graph, tsne).fit_transform(rows)) > 0.95


@parametrize_with_checks([compat.KNeighborsTransformer()])
@pytest.mark.filterwarnings("ignore")
def test_the_transformer_passes_the_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("k", [1, 12])
def test_trustworthiness_is_that_of_scikit_learn(metric, k):
    ours, theirs = (
        m.trustworthiness(X, X[:, 20:23], n_neighbors=k, metric=metric) for m in (compat, manifold)
    )
    assert ours == pytest.approx(theirs, abs=1e-12)


def test_an_embedding_that_changes_nothing_is_trustworthy_even_on_ties():
    rows = np.random.default_rng(0).integers(3, size=(100, 2))
    assert compat.trustworthiness(rows, rows, n_neighbors=15) == 1


def test_other_metrics_are_refused():
    with pytest.raises(ValueError, match="p=1"):
        compat.radius_neighbors_graph(X, 1, p=1)
