"""What the tests of the blocked modes share."""

from dataclasses import replace

import numpy as np

from pairlens._counting.scale import Blocks


class Stop(Exception):
    pass


def labeled_rows(n=600, width=8, seed=0):
    """Four classes, and some rows with the label -1."""
    rng = np.random.default_rng(seed)
    y = rng.integers(-1, 4, n)
    return (rng.normal(size=(n, width)) + y[:, None] / 2).astype(np.float32), y


def save_shards(folder, X, cuts):
    paths = [folder / f"part-{k}.npy" for k in range(len(cuts) + 1)]
    for path, rows in zip(paths, np.split(X, cuts), strict=True):
        np.save(path, rows)
    return paths


def stop_after(share):
    def progress(done, total):
        if done >= share * total:
            raise Stop

    return progress


def run_in_blocks(reduction, job, block_rows, progress=lambda done, total: None, **options):
    return Blocks(job, block_rows, **options).run(reduction, job.reporter(progress))


def assert_same_counts(found, expected):
    """Equal in every field. The large ones are compared as arrays, which is quicker."""
    large = ["codes", "point_total", "point_same", "point_different", "by_class"]
    for name in large:
        np.testing.assert_array_equal(getattr(found, name), getattr(expected, name), name)
    assert replace(found, **dict.fromkeys(large)) == replace(expected, **dict.fromkeys(large))
