import numpy as np
import pytest
from scipy.spatial.distance import cdist

from pairlens._stats.discriminant import Discriminant


@pytest.mark.parametrize("width", [3, 30])
def test_the_closed_form_equals_a_refit_without_the_row(width):
    codes = np.repeat([0, 1, 2], [2, 5, 8])
    X = np.random.default_rng(width).normal(size=(15, width)) + codes[:, None]
    expected = []
    for row in range(15):
        others, rest = np.delete(X, row, 0), np.delete(codes, row)
        means, sizes = np.array([others[rest == c].mean(0) for c in range(3)]), np.bincount(rest)
        scatter = (others - means[rest]).T @ (others - means[rest]) + 0.5 * np.eye(width)
        squares = cdist(X[[row]], means, "mahalanobis", VI=np.linalg.inv(scatter / 15))[0] ** 2
        expected.append(squares / (1 + 1 / sizes))
    found = Discriminant(X.astype(np.float32), codes, 1).leave_one_out(0.5)(np.arange(15))
    assert found == pytest.approx(np.array(expected), rel=1e-3)  # it works in float32
