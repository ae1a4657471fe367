import numpy as np
import pytest

from pairlens._counting import pair_distances
from pairlens._rank import paper_score as evidence


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_tied_rows_give_the_exact_diameter_without_a_recheck_of_every_pair(metric, monkeypatch):
    n, rechecked = 120, []
    X = np.eye(40)[np.arange(n) % 40]
    X[70, 31] = -1e-12  # a few pairs lie a hair farther apart than the rest, and none has row 0

    def counting(*arguments):
        distances = pair_distances(*arguments)
        rechecked.append(len(distances))
        return distances

    monkeypatch.setattr(evidence, "pair_distances", counting)
    every = pair_distances(X, *np.triu_indices(n, 1), metric)
    assert every.max() > every[:n].max()
    assert evidence.smallest_class_diameter(X, np.zeros(n, np.int32), metric) == every.max()
    assert sum(rechecked) <= 4 * n
