"""Peak memory, each time in a fresh process. A few rows in the second set keep the count short."""

import subprocess
import sys

import numpy as np
import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")

SCRIPT = """
import numpy as np
from pairlens import count_pairs

def peak():
    return 1024 * int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])

def filled(X):
    X[...] = np.arange(len(X))[:, None] % 97
    return X

X = {rows}
before = peak()
counts = count_pairs(X, threads=2, {options})
print(peak() - before, int(counts.total[-1] == counts.n_pairs))
"""
FEW = "against=np.ones((40, 256), 'f4')"


def growth(rows, options, folder=None, counts_all=True):
    command = [sys.executable, "-c", SCRIPT.format(rows=rows, options=options)]
    output = subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout
    grown, is_complete = map(int, output.split())
    assert is_complete == counts_all
    return grown


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((40_000, 256), f"{FEW}, checkpoint='state'"),
        ((5000, 32), "per_point=True, y=np.arange(5000) % 30, by_class=True"),
    ],
)
def test_a_count_stays_within_its_limit_mapped_pages_and_result_included(tmp_path, shape, options):
    np.save(tmp_path / "rows.npy", np.random.default_rng(0).random(shape, np.float32))
    assert growth("'rows.npy'", f"memory_limit='20MB', {options}", tmp_path) < 20e6


@pytest.mark.parametrize(
    ("dtype", "order", "n_shards"), [("f4", "C", 1), ("f4", "C", 7), ("i4", "C", 1), ("f4", "F", 1)]
)
def test_blocks_that_are_done_with_do_not_pile_up(tmp_path, dtype, order, n_shards):
    X = np.random.default_rng(0).integers(9, size=(60_000, 512), dtype="u1")
    for index, shard in enumerate(np.array_split(X, n_shards)):
        np.save(tmp_path / f"{index}.npy", shard.astype(dtype, order))
    paths = [f"{index}.npy" for index in range(n_shards)]
    assert growth(paths, "radii=[9999], memory_limit='128MB'", tmp_path) < 128e6


@pytest.mark.parametrize("width", [16, 200])
def test_sketches_and_cells_stay_within_the_limit(tmp_path, width):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150_000 if width < 99 else 40_000, 12)) @ rng.normal(size=(12, width))
    np.save(tmp_path / "rows.npy", X.astype("f4"))
    options = f"radii=[{width**0.5}], memory_limit='32MB'"
    assert growth("'rows.npy'", options, tmp_path, counts_all=False) < 32e6


def test_rows_that_need_converting_cost_less_than_a_float32_copy_and_64_mb():
    assert growth("filled(np.empty((60_000, 256), '>i4', 'F'))", FEW) < 60_000 * 256 * 4 + 64e6
