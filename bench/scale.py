"""Measure the modes for many rows, each against the plain count in the same run.

    python -m bench.scale {size,limit,model,sampled,coverage,dask} [--rows N] [--scratch DIR]

The rows are synthetic: Gaussian classes, sorted by label, with a spectrum that falls as that of
real embeddings does. Exact counts are at 64 even radii. Memory and disk figures need Linux.
"""

import argparse
import os
import signal
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import psutil

import pairlens as pl
from bench.count import radii_for
from bench.peers import Array
from bench.timing import describe_machine, timed, with_peak_memory


def fill(X: Array, shares: tuple[float, ...] = (0.1,) * 10) -> Array:
    """Fill `X` with classes of these sizes, one after another, and return the labels."""
    random, width = np.random.default_rng(0), X.shape[1]
    y = np.searchsorted(np.cumsum(shares)[:-1] * len(X), np.arange(len(X)), "right")
    spectrum = (1 + np.arange(width, dtype=np.float32) / 16) ** -0.5
    centers = 0.5 * random.standard_normal((len(shares), width), np.float32)
    for start in range(0, len(X), 4096):
        labels = y[start : start + 4096]
        noise = random.standard_normal((len(labels), width), np.float32)
        noise *= random.lognormal(0, 0.1, (len(labels), 1)).astype(np.float32)
        X[start : start + 4096] = (centers[labels] + noise) * spectrum
    return y


def embeddings(n: int, width: int) -> tuple[Array, Array, Array]:
    X = np.empty((n, width), np.float32)
    y = fill(X)
    return X, y, radii_for(X[:: 1 + n // 4096], 64)


def require_equal(found: pl.PairCounts, expected: pl.PairCounts) -> None:
    if found != expected:
        raise SystemExit("the counts differ")


def clocked(count: Callable[[], pl.PairCounts], rounds: int = 1) -> tuple[Array, pl.PairCounts]:
    """Mean nanoseconds a pair: elapsed, and of CPU time, which a busy machine disturbs less."""
    start = np.array([time.perf_counter(), time.process_time()])
    counts = [count() for _ in range(rounds)][-1]
    seconds = ([time.perf_counter(), time.process_time()] - start) / rounds
    pace = 1e9 * seconds / counts.n_pairs
    print(f"{counts.n:,} rows: [elapsed, CPU] {seconds.round(2)} s, {pace.round(2)} ns a pair")
    return pace, counts


def against_a_tenth(count: Callable[..., pl.PairCounts], X: Array, y: Array, radii: Array) -> None:
    tenth = partial(pl.count_pairs, X[::10].copy(), y[::10], radii)
    before, _ = clocked(tenth, 2)
    (pace, counts), growth = with_peak_memory(partial(clocked, partial(count, y, radii)))
    base = (before + clocked(tenth, 2)[0]) / 2
    print(f"pairs a second, against a tenth of the rows in memory: {(base / pace).round(2)}")
    print(f"resident memory, mapped pages included, grew by {growth:.0f} MiB")
    print(f"checksum {counts.same.sum():,} same, {counts.different.sum():,} different")


def size(folder: Path, n: int = 163_840) -> None:
    """Pairs a second in memory, at ten times the rows."""
    X, y, radii = embeddings(n, 512)
    against_a_tenth(partial(pl.count_pairs, X), X, y, radii)


def limit(folder: Path, n: int = 163_840) -> None:
    """The same rows from a file, in 128 MB."""
    X, y, radii = embeddings(n, 512)
    np.save(path := folder / "rows.npy", X)
    against_a_tenth(partial(pl.count_pairs, path, memory_limit="128MB"), X, y, radii)


def model(folder: Path, n: int = 8192) -> None:
    """Fit CPU time = pairs x (a + b x width), and try it on other shapes."""

    def pace(n: int, width: int, **options: Any) -> float:
        print(f"width {width} {options or ''}", end=" ")
        return clocked(partial(pl.count_pairs, *embeddings(n, width), **options))[0][1]

    widths = [32, 1024]
    b, a = np.polyfit(widths, [pace(n, width) for width in widths], 1)
    print(f"a = {a:.2f} ns, b = {b:.4f} ns")
    for rows, width in (4 * n, 64), (3 * n, 128), (2 * n, 512), (n, 2048):
        print(f"  measured / model: {pace(rows, width) / (a + b * width):.2f}")
    for limit in None, "32MB":
        pace(n, 512, per_point=True, memory_limit=limit)


def sampled(folder: Path, n: int = 10_000_000) -> None:
    """An estimate to 0.005 from a file, first with none of it in the page cache."""
    path, labels = folder / f"rows-{n}.npy", folder / f"labels-{n}.npy"
    if not labels.exists():
        X = np.lib.format.open_memmap(path, "w+", np.float32, (n, 128))
        np.save(labels, fill(X, (0.5, 0.25, 0.15, 0.06, 0.03, 0.009, 0.001)))
        X.flush()
        del X
    y = np.load(labels, mmap_mode="r")
    with path.open("rb") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    pl.estimate_pairs([0, 1])  # imports
    print(f"{n:,} rows, {path.stat().st_size / 1e6:,.0f} MB")
    for cache in "cold", "warm":
        before = psutil.Process().io_counters().read_bytes
        seconds, estimate = timed(partial(pl.estimate_pairs, path, y))
        read = (psutil.Process().io_counters().read_bytes - before) / 1e6
        print(f"{cache}: {seconds:.1f} s, {read:,.0f} MB read, {estimate}")


def coverage(folder: Path, n: int = 50_000, runs: int = 400) -> None:
    """How often the 95% intervals hold the exact curves, at radii from rare to common."""
    X = np.empty((n, 4), np.float32)
    cases = {"ten equal classes": (fill(X), X.copy())}
    y = fill(X, (0.9, 0.09, 0.009, 0.001))
    cases["90, 9, 0.9 and 0.1%, the rarer the tighter"] = y, (X * 0.3 ** y[:, None] + y[:, None])
    for name, (y, X) in cases.items():
        curve = pl.count_pairs(X)
        radii = curve.radii[curve.congregation.searchsorted([1e-5, 1e-3, 0.01, 0.1, 0.4])]
        exact, covered = pl.count_pairs(X, y, radii), np.zeros((2, len(radii)))
        for seed in range(runs):
            found = pl.estimate_pairs(X, y, radii, tolerance=0.01, seed=seed)
            for k, share in enumerate(["congregation", "alignment"]):
                low, high = getattr(found, f"{share}_interval")
                covered[k] += (low <= getattr(exact, share)) & (getattr(exact, share) <= high)
        congregation, alignment = np.round(100 * covered / runs, 1)
        print(f"{name}: congregation {congregation}, alignment {alignment}", flush=True)


def dask(folder: Path, n: int = 40_960) -> None:
    """Two worker processes of one thread, against two threads; then one worker is killed."""
    import dask.array as da
    from distributed import Client, LocalCluster

    X, y, radii = embeddings(n, 512)
    paths = [folder / f"part-{k}.npy" for k in range(8)]
    for path, rows in zip(paths, np.array_split(X, len(paths)), strict=True):
        np.save(path, rows)
    alone, expected = timed(partial(pl.count_pairs, X, y, radii, threads=2))
    print(f"{n:,} rows on two threads: {alone:.1f} s")
    local = {"host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as two, Client(two) as client:
        count = partial(pl.count_pairs, y=y, radii=radii, client=client)
        load = partial(da.from_delayed, shape=(n // 8, 512), dtype=np.float32)
        array = da.concatenate([load(client.submit(np.load, path)) for path in paths]).persist()
        pl.count_pairs(array[:1000], client=client)  # imports
        for name, rows in ("shards", paths), ("a Dask array", array):
            seconds, found = timed(partial(count, rows))
            require_equal(found, expected)
            print(f"{name} on two workers: {seconds:.1f} s, {seconds / alone:.2f} x")
        victims = list(client.run(os.getpid).values())[:1]

        def kill_halfway(done: int, total: int) -> None:
            if victims and 2 * done > total:
                os.kill(victims.pop(), signal.SIGKILL)

        seconds, found = timed(partial(count, paths, progress=kill_halfway))
        require_equal(found, expected)
        print(f"one worker killed halfway: {seconds:.1f} s, the same counts")


def main() -> None:
    studies: dict[str, Callable[..., None]] = {
        study.__name__: study for study in (size, limit, model, sampled, coverage, dask)
    }
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("study", choices=studies)
    parser.add_argument("--rows", type=int)
    parser.add_argument("--scratch", help="keep the files, up to 5 GB, in this folder")
    arguments = parser.parse_args()
    describe_machine()
    with tempfile.TemporaryDirectory() as folder:
        studies[arguments.study](Path(arguments.scratch or folder), *filter(None, [arguments.rows]))


if __name__ == "__main__":
    main()
