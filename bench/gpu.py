"""Time count_pairs on a GPU against blocked torch.cdist and bucketize on the same card.

    python -m bench.gpu [--rows 1000000] [--width 512] [--radii 64] [--peer-rows 200000]

The rows are generated: ten overlapping Gaussian classes. The peer counts all pairs only, in
float32, on the first --peer-rows rows, and its time is scaled to all the pairs. Exits with an
error if the card's counts differ from the CPU's on the first 20,000 rows.
"""

import argparse
from functools import partial
from typing import Any

import numpy as np
import torch

import pairlens as pl
from bench.timing import race
from pairlens._counting import default_radii
from pairlens._counting.cuda import count_on_card
from pairlens._counting.job import Job, Rows
from pairlens._counting.reductions.histogram import Histogram

CHECKED_ROWS = 20_000
PEER_BLOCK = 16_384


def generate(rows: int, width: int, device: str) -> tuple[torch.Tensor, Any]:
    torch.manual_seed(0)
    y = torch.randint(10, (rows,), device=device)
    centers = 0.3 * torch.randn(10, width, device=device)
    return centers[y] + torch.randn(rows, width, device=device), y.int().cpu().numpy()


def with_torch(X: torch.Tensor, radii: Any) -> Any:
    edges = torch.as_tensor(radii, dtype=X.dtype, device=X.device)
    twice = torch.zeros(len(edges) + 1, dtype=torch.int64, device=X.device)
    for i in range(0, len(X), PEER_BLOCK):
        for j in range(i, len(X), PEER_BLOCK):
            distances = torch.cdist(X[i : i + PEER_BLOCK], X[j : j + PEER_BLOCK])
            if i == j:
                distances.fill_diagonal_(torch.inf)
            bins = torch.bucketize(distances, edges, out_int32=True)
            twice += torch.bincount(bins.ravel(), minlength=len(twice)) * (1 if i == j else 2)
    return (twice.cumsum(0)[:-1] // 2).cpu().numpy()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--width", type=int, default=512)
    parser.add_argument("--radii", type=int, default=64)
    parser.add_argument("--peer-rows", type=int, default=200_000)
    arguments = parser.parse_args()
    pl.show_config()
    count = partial(pl.count_pairs, device="cuda")
    count([0, 1])  # refuses a machine without a card, and gets the self-check over

    on_card, y = generate(arguments.rows, arguments.width, "cuda")
    X = on_card.cpu().numpy()
    radii = default_radii(X, arguments.radii)
    few = X[:CHECKED_ROWS], y[:CHECKED_ROWS], radii
    if count(*few, per_point=True) != pl.count_pairs(*few, per_point=True):
        raise SystemExit("the card's counts differ from the CPU's")

    job = Job((Rows(X, y),), "euclidean")
    part = on_card[: arguments.peer_rows]
    with_torch(part[:PEER_BLOCK], radii)
    # Both counters return arrays on the host, so the card has finished when they do.
    peer, peer_counts = race({"torch": partial(with_torch, part, radii)})["torch"]
    peer *= job.n_pairs / (len(part) * (len(part) - 1) // 2)
    wrong = np.count_nonzero(peer_counts != count(part, radii=radii).total)

    print(f"\n{torch.cuda.get_device_name()}: {X.shape[0]:,} × {X.shape[1]}, {len(radii)} radii")
    print(f"torch, scaled from {len(part):,} rows: {peer:.1f} s, with {wrong} counts wrong")
    runs = {
        "rows on the host": partial(count, X, y, radii),
        "rows on the card": partial(count, on_card, y, radii),
        "default radii": partial(count, X, y, n_radii=len(radii)),
        "cosine, default radii": partial(count, X, y, n_radii=len(radii), metric="cosine"),
        "by_class": partial(count, X, y, radii, by_class=True),
        "per_point": partial(count, X, y, radii, per_point=True),
    }
    for name, (seconds, _) in race(runs).items():
        print(f"{name:<22} {seconds:7.2f} s {peer / seconds:6.1f} × torch's speed")
    _, effort = count_on_card(Histogram(radii, 10), job)
    print(f"pairs rechecked: {effort.rechecked / job.n_pairs:.3%}")


if __name__ == "__main__":
    main()
