"""From labels of any hashable type to small integers."""

import re
from collections.abc import Hashable, Iterable, Mapping, Set
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .limits import MAX_CLASSES
from .matrix import from_tensor
from .types import Codes, Indices

# Half-star ratings are classes; so are many values if each is common, as codes like 401.9 are.
_MOST_FRACTIONAL_CLASSES, _FEWEST_REPEATS = 12, 3

# The default of `unlabeled`, since None says that −1 is a class. As text, it survives a clone.
UNSET: Any = "<unset>"
_NEGATIVE = re.compile(r"-\.?\d")


class Labels(NamedTuple):
    codes: NDArray[np.int32]  # each row's index into classes, or -1 for no label
    classes: NDArray[Any]  # sorted where they can be, else in order of appearance
    sizes: NDArray[np.int64]


def encode_labels(y: Any, n: int, unlabeled: Any = None, name: str = "y") -> Labels:
    """Encode the labels of `n` rows. None, NaN, "" and `unlabeled` mean no label."""
    if y is None:
        return Labels(np.full(n, -1, np.int32), np.empty(0, np.int64), np.empty(0, np.int64))
    return _encode(as_label_vector(y, n, name), unlabeled, name)


def encode_together(
    y: Any,
    n: int,
    y2: Any,
    n2: int,
    unlabeled: Any,
    names: tuple[str, str] = ("y", "against's labels"),
) -> tuple[Labels, Labels]:
    """Encode the labels of two sets over one list of classes."""
    if y is None or y2 is None:
        first = encode_labels(y, n, unlabeled, names[0])
        second = encode_labels(y2, n2, unlabeled, names[1])
        classes = second.classes if y is None else first.classes
        return with_sizes(first.codes, classes), with_sizes(second.codes, classes)
    parts = [as_label_vector(y, n, names[0]), as_label_vector(y2, n2, names[1])]
    if parts[0].dtype.kind != parts[1].dtype.kind:
        parts = [part.astype(object) for part in parts]  # NumPy would turn 1 into "1"
    codes, classes, _ = _encode(np.concatenate(parts), unlabeled, names[0])
    return with_sizes(codes[:n], classes), with_sizes(codes[n:], classes)


def with_sizes(codes: NDArray[np.int32], classes: NDArray[Any]) -> Labels:
    return Labels(codes, classes, np.bincount(codes + 1, minlength=len(classes) + 1)[1:])


def as_label_vector(y: Any, n: int, name: str, noun: str = "label") -> NDArray[Any]:
    if type(y) is np.ndarray and y.shape == (n,):
        return y
    y = from_tensor(y)
    if isinstance(y, str | bytes | Mapping | Set) or not isinstance(y, Iterable):
        raise TypeError(f"{name} must be a sequence with one {noun} a row, not {type(y).__name__}")
    if hasattr(y, "iloc") and y.shape[1:] == (1,):  # type: ignore[attr-defined]
        y = y.iloc[:, 0]
    labels = _as_array(y)
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise ValueError(
            f"{name} must hold one {noun} a row, but has shape {labels.shape}; "
            "for one-hot rows, pass argmax(axis=1)"
        )
    if len(labels) != n:
        raise ValueError(f"lengths differ: {name} has {len(labels)} {noun}s for {n} rows")
    return labels


def _as_array(y: Any) -> NDArray[Any]:
    if isinstance(y, np.ndarray):
        if hasattr(y, "mask"):
            return np.where(np.ma.getmaskarray(y), np.array(None), np.asarray(y, object))
        return np.asarray(y)
    if hasattr(y, "__array__"):
        labels = np.asarray(y)
        lister = next((f for f in ("to_pylist", "to_list", "tolist") if hasattr(y, f)), None)
        if labels.dtype.kind != "f" or not lister or not np.isnan(labels).any():
            return labels
        y = getattr(y, lister)()  # integers with gaps came back as floats, which can merge them
    # As objects: NumPy would take [1, "1"] for one label, and a tuple for a row.
    return np.fromiter(map(from_tensor, y), object)


def is_missing(label: Any, unlabeled: Any = None) -> bool:
    if label is None or (isinstance(label, str | bytes) and not label):
        return True
    if isinstance(label, tuple):
        return isinstance(unlabeled, tuple) and label == unlabeled
    try:
        return bool(label != label or (unlabeled is not None and label == unlabeled))
    except TypeError:  # pandas.NA has no truth value
        return True


def _encode(labels: NDArray[Any], unlabeled: Any, name: str) -> Labels:
    if unlabeled is not None and not isinstance(unlabeled, Hashable):
        raise TypeError(f"unlabeled must be one label, not {unlabeled!r:.60}")
    unlabeled = None if unlabeled is UNSET else unlabeled
    if labels.dtype.kind == "f" and isinstance(unlabeled, float):
        unlabeled = float(labels.dtype.type(unlabeled))  # -99.9 is another number in float32
    if labels.dtype.kind not in "biufSU":
        return _encode_objects(labels, unlabeled, name)
    if unlabeled is None and labels.dtype.kind in "iu" and (quick := _encode_dense(labels)):
        return quick
    classes = np.unique(labels)
    codes = classes.searchsorted(labels).astype(np.int32)
    if unlabeled is not None or labels.dtype.kind not in "biu":
        present = np.array([not is_missing(c, unlabeled) for c in classes.tolist()], bool)
        codes = np.where(present, present.cumsum() - 1, -1).astype(np.int32)[codes]
        classes = classes[present]
    return with_sizes(codes, classes)


def _encode_dense(labels: NDArray[Any]) -> Labels | None:
    """The usual 0 to C - 1 are their own codes, which saves a sort."""
    wide = labels.astype(np.int64, copy=False)
    if np.count_nonzero(wide.view(np.uint64) >= len(labels)):
        return None
    sizes = np.bincount(wide)
    if np.count_nonzero(sizes) < len(sizes):
        return None
    return Labels(labels.astype(np.int32), np.arange(len(sizes), dtype=labels.dtype), sizes)


def _encode_objects(labels: NDArray[Any], unlabeled: Any, name: str) -> Labels:
    values = [v.item() if isinstance(v, np.ndarray) and not v.ndim else v for v in labels]
    try:
        classes = [label for label in dict.fromkeys(values) if not is_missing(label, unlabeled)]
    except TypeError as error:
        raise TypeError(f"{name} must hold one hashable label a row: {error}") from None
    with suppress(TypeError):  # mixed types have no order
        classes = sorted(classes)
    index = {label: code for code, label in enumerate(classes)}
    codes = np.fromiter((index.get(value, -1) for value in values), np.int32, len(values))
    return with_sizes(codes, _as_class_array(classes))


def _as_class_array(classes: list[Any]) -> NDArray[Any]:
    """A typed array where that loses nothing, else one of objects."""
    if len({type(label) for label in classes}) == 1 and np.isscalar(classes[0]):
        typed = np.array(classes)
        if list(typed) == classes and typed.dtype.kind == np.array(classes[:1]).dtype.kind:
            return typed
    return np.fromiter(classes, object, len(classes))


def check_labels(y: Any, n: int, unlabeled: Any) -> Labels:
    """The encoded labels of a question, whose `unlabeled` may be UNSET."""
    labels = encode_labels(y, n, unlabeled)
    refuse_minus_one(labels, unlabeled)
    return labels


def refuse_minus_one(labels: Labels, unlabeled: Any, other_cure: str = "") -> None:
    """−1 may mean no label, unless it has one other class, or another negative one, beside it."""
    if len(labels.classes) < 3 or unlabeled not in (UNSET, -1, "-1"):
        return
    negative = [label for label in labels.classes.tolist() if _NEGATIVE.match(str(label))]
    if negative and all(label in (-1, "-1", "-1.0") for label in negative):
        raise ValueError(
            f"the label {negative[0]!r} may mean no label, as in scikit-learn, or be a class; "
            f"for no label, pass unlabeled={negative[0]!r} (--unlabeled -1); for a class, pass "
            f"unlabeled=None (list it in --classes FILE){other_cure}"
        )


def without_class(labels: Labels, label: Any) -> Labels:
    """As if the rows with this label had none."""
    if not isinstance(label, Hashable):
        raise TypeError(f"ignore must be one label, not {label!r:.60}")
    kept = np.array([not is_missing(each, label) for each in labels.classes.tolist()], bool)
    codes = np.append(np.where(kept, kept.cumsum() - 1, -1), -1).astype(np.int32)
    return Labels(codes[labels.codes], labels.classes[kept], labels.sizes[kept])


def require_two_classes(labels: Labels, name: str = "y") -> None:
    if len(labels.classes) > 1:
        return
    found = "no row has a label"
    if len(labels.classes):
        label, row = labels.classes.tolist()[0], np.argmax(labels.codes == 0)
        found = f"there is only one class, {label!r:.60}, first in row {row}"
    raise ValueError(f"{name}: {found}; label some rows of at least two classes")


def rows_by_class(codes: Codes | Indices) -> list[Indices]:
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.cumsum(np.bincount(codes + 1))[:-1])[1:]


def refuse_measurements(labels: Labels, name: str = "y") -> None:
    """Numbers with fractions that hardly repeat are a regression target, and not classes."""
    if len(labels.classes) < _MOST_FRACTIONAL_CLASSES:
        return
    try:
        values = labels.classes.astype(np.float64)  # a file's labels may be text
    except (TypeError, ValueError):
        return
    fractional = np.flatnonzero(np.isfinite(values) & (np.floor(values) != values))
    if 2 * len(fractional) > len(values) and np.median(labels.sizes) < _FEWEST_REPEATS:
        raise ValueError(
            f"{name} looks like a continuous target, not classes: {labels.sizes.sum():,} labels "
            f"take {len(values):,} values, such as {values[fractional[0]]:g}; cut it into a few "
            "ranges, as pandas.qcut does, or if these are classes, give them names"
        )


def require_classes_to_learn(labels: Labels, name: str = "y") -> None:
    """Refuse labels on which no classifier can be trained, or none in reasonable time."""
    require_two_classes(labels, name)
    refuse_measurements(labels, name)
    if len(labels.classes) > MAX_CLASSES:
        raise ValueError(
            f"{name} has {len(labels.classes):,} classes, and the limit is {MAX_CLASSES:,}; "
            "keep the rows of a random sample of the classes"
        )
