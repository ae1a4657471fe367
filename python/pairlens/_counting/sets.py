"""From the one or two sets of a call, and their labels, to a job."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._base.arguments import check_metric
from .._base.caller import warn_caller
from .._base.labels import Labels, encode_labels, encode_together
from .._base.matrix import column_names, require_same_columns
from .._base.types import Matrix
from .job import Job, Rows
from .scale import as_source, joined_labels


def labeled_job(
    X: Any,
    y: Any,
    against: Any,
    metric: str,
    unlabeled: Any,
    view: Callable[[Any, str], Matrix] = as_source,
) -> tuple[Job, Labels]:
    """Check the one or two sets of a call. The labels returned are those of X."""
    check_metric(metric)
    matrix = view(X, "X")
    y = joined_labels(y, matrix)
    if against is None:
        labels = encode_labels(y, len(matrix), unlabeled)
        return Job((Rows(matrix, labels.codes),), metric), labels
    has_labels = isinstance(against, tuple) and len(against) == 2
    has_labels = has_labels and (isinstance(against[0], str) or not np.isscalar(against[0]))
    X2, y2 = against if has_labels else (against, None)
    matrix2 = view(X2, "against")
    y2 = joined_labels(y2, matrix2)
    if len(matrix) and len(matrix2) and matrix.shape[1] != matrix2.shape[1]:
        raise ValueError(
            f"widths differ: X has {matrix.shape[1]} columns and against has {matrix2.shape[1]}"
            + ("; a tuple of two is read as (X2, y2)" if has_labels else "")
        )
    if set(names := column_names(X)) == set(names2 := column_names(X2)):
        require_same_columns(names, names2, "against")
    labels, labels2 = encode_together(y, len(matrix), y2, len(matrix2), unlabeled)
    if labels.sizes.any() and labels2.sizes.any() and not np.dot(labels.sizes, labels2.sizes):
        mine, theirs = (side.classes[side.sizes > 0][:1].tolist()[0] for side in (labels, labels2))
        warn_caller(
            f"X and against share no label, so no pair has the same one: X has {mine!r:.40}, "
            f"say, and against has {theirs!r:.40}"
        )
    sets = Rows(matrix, labels.codes), Rows(matrix2, labels2.codes, "against")
    return Job(sets, metric), labels
