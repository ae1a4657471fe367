"""Files that pairlens 0.1 wrote. Every later release must load them: never regenerate one."""

import datetime
import json
from pathlib import Path

import numpy as np
import pytest

import pairlens as pl
from pairlens._views.result import Result

STORED = Path(__file__).parent / "format-1"
KINDS = sorted(path.stem for path in STORED.glob("*.json"))


def assert_holds(new, old, where):
    """A release may add keys, but not drop or change one. A signal's count was renamed."""
    if isinstance(old, dict):
        for key, value in old.items():
            key = "n_labeled_used" if key == "n_labeled" and "joint_model" in old else key
            assert key in new, f"{where}.{key} is gone"
            assert_holds(new[key], value, f"{where}.{key}")
    elif isinstance(old, list) and old and isinstance(old[0], dict):
        for place, (new_item, old_item) in enumerate(zip(new, old, strict=True)):
            assert_holds(new_item, old_item, f"{where}[{place}]")
    else:
        assert new == old, where


def test_every_public_result_has_a_stored_file():
    classes = [getattr(pl, name) for name in pl.__all__ if isinstance(getattr(pl, name), type)]
    assert sorted(kind.__name__ for kind in classes if issubclass(kind, Result)) == KINDS


@pytest.mark.parametrize("kind", KINDS)
def test_a_stored_result_loads_with_nothing_lost(kind):
    path = STORED / f"{kind}.json"
    stored = json.loads(path.read_bytes())
    stored.pop("verdict", None)  # its wording is free to change
    assert_holds(getattr(pl, kind).from_json(path).to_dict(), stored, kind)


def test_stored_counts_load_as_arrays_with_their_labels():
    counts = pl.PairCounts.from_json(STORED / "PairCounts.json")
    np.testing.assert_array_equal(counts.radii, np.array([2, 0, np.inf]), strict=True)
    np.testing.assert_array_equal(counts.total, np.array([5, 0, 15], np.int64), strict=True)
    assert set(counts.classes) == {("a", 1), datetime.date(2020, 1, 2)}
    assert counts.by_class.shape == (2, 2, 3)


def test_a_stored_profile_loads_with_its_parts():
    profile = pl.Profile.from_json(STORED / "Profile.json")
    assert profile.class_table.labels.tolist() == ["a", "猫"]
    assert profile.duplicates.group(0).tolist() == [0, 4]


def test_a_stored_bound_loads_and_stays_hashable():
    bound = pl.bounds.Bound.from_json(STORED.with_name("Bound-format-1.json"))
    assert {bound} == {pl.bounds.Bound(0.25, "exact", True, False, standard_error=0.0)}
    assert pl.bounds.Bound.from_json(bound.to_json()) == bound
