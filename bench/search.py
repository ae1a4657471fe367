"""Exact search beside faiss's exact search and its approximate indexes, as the rows grow.

    python -m bench.search UNIT_ROWS.npy FIGURES.jsonl [--rows N]... [--job NAME]... [--chart PNG]

Each size is a random draw of the rows, searched against itself. Its figures are added to the file,
so a long study can run in parts; with --chart alone, nothing is timed. An index's time is its build
and all its queries, at the cheapest setting that finds 95% of the pairs. faiss's queries are timed
on a sample, and scaled. If its own BLAS does not know your CPU, set OPENBLAS_CORETYPE.
"""

import argparse
import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

import pairlens as pl

from .peers import Array
from .timing import describe_machine, race, timed, with_peak_memory

K, RECALL, QUERIES = 10, 0.95, 4096
RADII = {f"similarity {s}": (2 - 2 * s) ** 0.5 for s in (0.95, 0.9, 0.8)}
NEAREST = f"{K} nearest"
EFFORTS = np.unique(np.geomspace(1, 1024, 21).round()).astype(int).tolist()


class Index(NamedTuple):
    name: str
    seconds_to_build: float
    index: Any
    setting: str  # that trades time for recall
    efforts: list[int]
    jobs: list[str]


def indexes(X: Array, jobs: list[str]) -> Iterator[Index]:
    import faiss

    for n_lists in int(len(X) ** 0.5), int(3 * len(X) ** 0.5):
        lists = faiss.index_factory(X.shape[1], name := f"IVF{n_lists},Flat")
        lists.cp.niter, lists.cp.max_points_per_centroid = 5, 40  # far quicker, and as good
        seconds = timed(partial(lists.train, X)).seconds + timed(partial(lists.add, X)).seconds
        yield Index(name, seconds, lists, "nprobe", EFFORTS, jobs)
    if NEAREST in jobs:  # its range search can abort the process
        graph = faiss.IndexHNSWFlat(X.shape[1], 16)
        seconds = timed(partial(graph.add, X)).seconds
        yield Index("HNSW16", seconds, graph, "efSearch", [e for e in EFFORTS if e > K], [NEAREST])


def ours(X: Array, job: str) -> dict[str, float]:
    run = partial(pl.pairs_within, X, RADII[job]) if job in RADII else partial(nearest, X)
    (seconds, found), peak = with_peak_memory(partial(timed, run))
    again = race({job: run}, 2)[job].seconds if seconds < 5 else seconds
    return {"ours": min(seconds, again), "MB": peak - sum(part.nbytes for part in found) / 2**20}


def nearest(X: Array) -> pl.Neighbors:
    return pl.nearest_neighbors(X, k=K)


def theirs(X: Array, jobs: list[str]) -> dict[str, dict[str, Any]]:
    import faiss

    queries, flat = X[:: len(X) // QUERIES or 1], faiss.IndexFlatL2(X.shape[1])
    flat.add(X)
    reaches = flat.search(queries, K + 1)[0][:, -1:] + 1e-6 if NEAREST in jobs else None

    def search(index: Any, job: str) -> tuple[float, int]:
        """Seconds for all rows, and the pairs found, without each query's own row."""
        if job == NEAREST:
            seconds, (squares, _) = timed(partial(index.search, queries, K + 1))
            found = np.count_nonzero(squares <= reaches)
        else:
            seconds, (_, squares, _) = timed(partial(index.range_search, queries, RADII[job] ** 2))
            found = len(squares)
        return seconds * len(X) / len(queries), found - len(queries)

    exact = {job: search(flat, job) for job in jobs}
    best: dict[str, dict[str, Any]] = {j: {"exact": exact[j][0], "index": np.inf} for j in jobs}
    for name, building, index, setting, efforts, its_jobs in indexes(X, jobs):
        for job in its_jobs:
            for effort in efforts:
                faiss.ParameterSpace().set_index_parameter(index, setting, effort)
                seconds, found = search(index, job)
                if building + seconds > best[job]["index"]:
                    break
                if (recall := found / max(exact[job][1], 1)) >= RECALL:
                    best[job] |= {"index": building + seconds, "recall": recall}
                    best[job]["which"] = f"{name}, {setting} {effort}"
                    break
    return best


def draw(figures: list[dict[str, Any]], path: Path) -> None:
    from matplotlib.figure import Figure

    jobs = [job for job in (*RADII, NEAREST) if any(row["job"] == job for row in figures)]
    figure = Figure((3.1 * len(jobs), 3.6), layout="constrained")
    lines = {
        "exact": ("faiss, exact", "#8c8c8c"),
        "index": ("faiss's best index, with its recall", "#d9730d"),
        "ours": ("pairlens, exact", "#1f6fb2"),
    }
    panels = figure.subplots(1, len(jobs), sharey=True, squeeze=False)[0]
    for axes, job in zip(panels, jobs, strict=True):
        rows = sorted((row for row in figures if row["job"] == job), key=lambda row: row["rows"])
        sizes = [row["rows"] for row in rows]
        for key, (label, color) in lines.items():
            axes.loglog(sizes, [row[key] for row in rows], "o-", color=color, label=label, ms=4)
        for row in filter(lambda row: "recall" in row, rows):
            text, place = f"{row['recall']:.0%}", (row["rows"], row["index"])
            axes.annotate(text, place, (1, -11), textcoords="offset points", size=8)
        axes.set_xticks(sizes, [f"{n / 1000:,.0f}" for n in sizes])
        axes.set(title=job.capitalize(), xlabel="Thousands of rows")
        axes.yaxis.set_major_formatter("{x:,g}")
        axes.minorticks_off()
        axes.margins(x=0.1)
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel("Seconds")
    figure.legend(
        *axes.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False
    )
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("embeddings", type=Path)
    parser.add_argument("figures", type=Path)
    parser.add_argument("--rows", type=int, action="append", help="by default, all")
    parser.add_argument("--job", choices=[*RADII, NEAREST], action="append", help="by default, all")
    parser.add_argument("--chart", type=Path)
    arguments = parser.parse_args()
    corpus, jobs = np.load(arguments.embeddings, mmap_mode="r"), arguments.job or [*RADII, NEAREST]
    describe_machine()
    for n in arguments.rows or [len(corpus)] * (not arguments.chart):
        chosen = np.sort(np.random.default_rng(0).choice(len(corpus), n, replace=False))
        X = np.ascontiguousarray(corpus[chosen], np.float32)
        with threadpool_limits(2):
            mine, others = {job: ours(X, job) for job in jobs}, theirs(X, jobs)
        with arguments.figures.open("a") as file:
            for job in jobs:
                line = json.dumps({"rows": n, "job": job} | mine[job] | others[job])
                print(line, flush=True)
                print(line, file=file)
    if arguments.chart:
        draw(
            [json.loads(line) for line in arguments.figures.read_text().splitlines()],
            arguments.chart,
        )


if __name__ == "__main__":
    main()
