import datetime
import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst

from pairlens._base.stored import FORMAT_VERSION, Stored


@dataclass(frozen=True)
class Part:
    value: Any


@dataclass(frozen=True, eq=False)
class Sample(Stored):
    value: Any
    parts: dict[str, tuple[Part, ...]] | None = None

    @property
    def verdict(self):
        return "Fine."


scalars = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.floats(),
    st.text(),
    st.binary(),
    st.dates(),
    (st.datetimes() | st.times()).map(lambda moment: moment.replace(fold=0)),
    st.timedeltas(),
    st.decimals(allow_nan=False),
    st.fractions(),
    st.uuids(),
)
labels = scalars | st.tuples(scalars, scalars) | st.frozensets(st.integers(), max_size=1)
shapes = npst.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=3)
dtypes = st.sampled_from(["?", "u1", "i4", ">i8", "u8", "f2", "f4", "f8", "U3", "S3", "M8[ns]"])
arrays = npst.arrays(dtypes, shapes) | st.lists(labels).map(lambda x: np.fromiter(x, object))


def reloaded(result):
    return type(result).from_json(result.to_json())


@given(arrays)
def test_arrays_load_back_with_their_dtype_and_shape(array):
    loaded = reloaded(Sample(array)).value
    assert (loaded.dtype, loaded.shape) == (array.dtype, array.shape)
    assert repr(loaded.tolist()) == repr(array.tolist())


@given(st.recursive(labels, lambda x: st.lists(x) | st.dictionaries(labels, x), max_leaves=6))
def test_nested_values_load_back_with_their_types(value):
    result = Sample(value, {"a": (Part(value),)})
    assert repr(reloaded(result)) == repr(result)
    assert reloaded(result) == result


def test_json_is_strict_with_the_fields_at_the_top():
    text = Sample(np.array([0.5, np.nan, np.inf])).to_json()
    stored = json.loads(text, parse_constant=pytest.fail)
    assert stored["value"] == [0.5, None, "Infinity"]
    assert (stored["format_version"], stored["verdict"]) == (FORMAT_VERSION, "Fine.")


def test_results_that_differ_are_not_equal():
    assert Sample(np.zeros(2)) != Sample(np.ones(2))
    assert Sample(np.zeros(2)) != Sample(np.zeros(2, np.float32))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_loads_however_the_shell_encoded_it(tmp_path, encoding):
    result, path = Sample(["猫", datetime.date(2020, 1, 1)]), tmp_path / "result.json"
    path.write_text(result.to_json(), encoding=encoding)
    assert Sample.from_json(path) == Sample.from_json(str(path)) == result


def test_fields_added_by_a_later_release_are_ignored():
    assert Sample.from_json(json.dumps({**Sample(1).to_dict(), "later": 2})) == Sample(1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": FORMAT_VERSION + 1}, "upgrade pairlens"),
        ({"format_version": None}, "not a pairlens result"),
        ({"result": "Other"}, "holds 'Other', not 'Sample'"),
        ({"value": [1]}, "damaged"),
    ],
)
def test_what_cannot_be_loaded_is_refused_plainly(change, message):
    with pytest.raises(ValueError, match=message):
        Sample.from_json(json.dumps({**Sample(np.zeros(2)).to_dict(), **change}))


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing(tmp_path, monkeypatch):
    path = tmp_path / "result.json"
    Sample(1).to_json(path)

    def fill_the_disk(self, text, **_):
        self.write_bytes(text[:5].encode())
        raise OSError("No space left on device")

    monkeypatch.setattr("pathlib.Path.write_text", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        Sample(2).to_json(path)
    assert Sample.from_json(path) == Sample(1)
    assert list(tmp_path.iterdir()) == [path]
