"""No function pairs pandas objects by position against their indices."""

import numpy as np
import pandas as pd
import pytest

import pairlens as pl

Y = pd.Series(np.arange(40) % 2, index=[f"r{row}" for row in range(40)])
X = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)), index=Y.index).add(4 * Y, axis=0)
SHUFFLED = Y.sample(frac=1, random_state=0)

CALLS = {
    "count_pairs": lambda y: pl.count_pairs(X, y, [1.0]),
    "against": lambda y: pl.count_pairs(X, Y, [1.0], against=(X, y)),
    "estimate_pairs": lambda y: pl.estimate_pairs(X, y, tolerance=0.1),
    "profile": lambda y: pl.profile(X, Y, ids=y),
    "rank": lambda y: pl.rank({"a": X, "b": X.loc[y.index]}, Y.to_numpy()),
    "signal": lambda y: pl.signal(X, y),
    "signal_chain": lambda y: pl.signal_chain({"a": X}, y),
    "predict": lambda y: pl.predict(X, y),
    "suggest": lambda y: pl.suggest({"a": X}, y),
    "duplicates": lambda y: pl.duplicates(X, split=y),
    "retrieval": lambda y: pl.retrieval(X, Y, against=(X, Y), groups=(Y, y)),
    "verification": lambda y: pl.verification(X, y),
    "correlate_bounds": lambda y: pl.correlate_bounds({"a": X}, y),
    "Probe.fit": lambda y: pl.Probe().fit(X, y),
    "Probe.score": lambda y: pl.Probe().fit(X, Y).score(X, y),
    "scores": lambda y: pl.scores.h_score(X, y),
    "bounds": lambda y: pl.bounds.matching_lower_bound(X, y, 1.0),
    "compat": lambda y: pl.compat.trustworthiness(X, X.loc[y.index]),
}


@pytest.mark.parametrize("name", CALLS)
def test_the_same_index_in_another_order_is_refused(name):
    with pytest.raises(ValueError, match=r"same index in different orders.*\.loc.*\.to_numpy"):
        CALLS[name](SHUFFLED)


def test_other_indices_and_other_sets_show_nothing():
    expected = pl.count_pairs(X.to_numpy(), Y.to_numpy(), [2.0])
    for y in Y, Y.reset_index(drop=True), SHUFFLED.loc[X.index]:
        assert pl.count_pairs(X, y, [2.0]) == expected
    both = pl.count_pairs(X, Y, [2.0], against=(X.loc[SHUFFLED.index], SHUFFLED))
    assert both.same[0] == 2 * expected.same[0] + len(X)
