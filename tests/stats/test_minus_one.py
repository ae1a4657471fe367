"""−1 is scikit-learn's mark for no label, and a class elsewhere. No question guesses which."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import pairlens as pl

X = np.random.default_rng(0).normal(size=(90, 5))
Y = np.arange(90) % 3 - 1
THREE = {"a": X, "b": X[:, :3], "c": X[:, 2:]}

# The number of classes that each question sees.
QUESTIONS = {
    "profile": lambda y, **how: len(pl.profile(X, y, **how).class_table.labels),
    "rank": lambda y, **how: len(pl.rank(THREE, y, **how).classes),
    "signal": lambda y, **how: pl.signal(X, y, **how).n_classes,
    "chain": lambda y, **how: pl.signal_chain({"a": X}, y, **how).steps["a"].n_classes,
    "predict": lambda y, **how: len(pl.predict(X, y, **how).classes),
    "suggest": lambda y, **how: len(pl.suggest(X, y, **how).classes),
    "probe": lambda y, **how: len(
        pickle.loads(pickle.dumps(clone(pl.Probe(**how)))).fit(X, y).classes_
    ),
    "duplicates": lambda y, **how: len(pl.duplicates(X, y, **how).classes),
    "verification": lambda y, **how: pl.verification(X, y, **how).n_classes,
    "retrieval": lambda y, **how: len(pl.retrieval(X, y, **how).classes),
    "correlation": lambda y, **how: len(
        np.unique(pl.correlate_bounds(THREE, y, trials=1, **how).tasks)
    ),
}


@pytest.mark.parametrize("ask", QUESTIONS.values(), ids=QUESTIONS)
def test_minus_one_is_refused_until_it_is_explained(ask):
    with pytest.raises(ValueError, match=r"unlabeled=-1 \(--unlabeled -1\).*None.*--classes FILE"):
        ask(Y)
    assert (ask(Y, unlabeled=-1), ask(Y, unlabeled=None), ask(Y | 1)) == (2, 3, 2)


@pytest.mark.parametrize(
    "y",
    [
        Y.astype(np.float32),
        Y.astype(str),
        np.where(Y < 0, Y, Y + 7).tolist(),
        pd.Series([None, *Y[1:]], dtype="Int64"),
        pd.Categorical(Y),
        np.array(["cat", "dog", -1], object)[Y],
    ],
    ids=["floats", "text", "from 7", "with gaps", "categorical", "beside names"],
)
def test_it_is_refused_in_any_form(y):
    with pytest.raises(ValueError, match="may mean no label"):
        QUESTIONS["duplicates"](y)


def test_a_mark_of_the_wrong_type_does_not_leave_it_a_class():
    with pytest.raises(ValueError, match="pass unlabeled='-1'"):
        QUESTIONS["duplicates"](Y.astype(str), unlabeled=-1)
    assert QUESTIONS["duplicates"](Y.astype(str), unlabeled="-1") == 2


def test_it_is_a_class_on_a_signed_scale_and_beside_another_mark():
    assert QUESTIONS["duplicates"](np.arange(90) % 5 - 2) == 5
    assert QUESTIONS["duplicates"](np.arange(90) % 4 - 1, unlabeled=2) == 3


def test_the_matching_bound_refuses_it_too():
    with pytest.raises(ValueError, match="unlabeled=-1"):
        pl.bounds.matching_lower_bound(X, Y, 1)


@pytest.mark.parametrize("has_gallery", [False, True])
def test_ignored_rows_do_not_exist(has_gallery):
    def figures(rows, **how):
        mine, theirs = (rows[rows < 40], rows[rows >= 40]) if has_gallery else (rows, None)
        how["against"] = (X[theirs], Y[theirs]) if has_gallery else None
        pairs, ranks = (ask(X[mine], Y[mine], **how) for ask in (pl.verification, pl.retrieval))
        return pairs.eer, pairs.eer_interval, ranks.recall, ranks.n_gallery, ranks.n_left_out

    assert figures(np.arange(90), ignore=-1) == figures(np.flatnonzero(Y >= 0))
    assert figures(np.arange(90), ignore=-1, unlabeled=-1) == figures(np.arange(90), ignore=-1)
    with pytest.raises(ValueError, match="ignore=-1"):
        figures(np.arange(90), ignore=5)
