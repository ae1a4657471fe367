"""Each query's retrieval figures, from the ranks of its positives in the whole gallery."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ... import _core
from ..job import Arrays, Counts, Job, Output, Reduction, Report, Rows
from ..native import call_core, measure_natively

POSITIVE = np.dtype([("distance", "f8"), ("row", "i4"), ("ahead", "i4")])
# As in cpp/core/jobs/ranks/figures.hpp.
TIE = np.dtype([("before", "i8"), ("size", "i8"), ("positives", "i8"), ("gain", "f8")])
_MEANS = np.dtype(
    [(name, "f8") for name in ("first_rank", "r_precision", "map_at_r", "average_precision")]
)
_AT_CUT = np.dtype([(name, "f8") for name in ("any", "reciprocal", "positives", "gain")])
_BAND_BYTES = 2**21 + 2**19  # a thread's lists of negatives
_BAND_BYTES_A_POSITIVE = 64 * 40 + 24  # its 64 ladders and their negatives, and one that it sorts


@dataclass
class Ranks(Reduction):
    """The first set holds the queries. Rows have the tag "group", and queries "positives".

    Ranks do not add over blocks of the gallery unless every block knows every positive. So a tile
    has the whole gallery, and reads it `gallery_rows` at a time: for positives, then for negatives.
    """

    name = "ranks"
    splits_second_set = False
    is_slow_in_blocks = True

    most_positives: int  # of one query
    batch_positives: int  # held at once
    cuts: list[int]  # increasing ranks
    gallery_rows: int | None = None

    def outputs(self, n_rows: int) -> dict[str, Output]:
        """Zero for a query without positives."""
        shapes = {"means": (_MEANS, (n_rows,)), "at_cuts": (_AT_CUT, (n_rows, len(self.cuts)))}
        return {name: Output(*own, 0, merge=lambda _, only: only) for name, own in shapes.items()}

    def settings(self) -> dict[str, tuple[Any, str]]:
        return {"k": (self.cuts, "another k")}

    def scratch(self, width: int) -> tuple[int, int]:
        in_float32 = 2 * width
        return in_float32 + 32, _BAND_BYTES + _BAND_BYTES_A_POSITIVE * self.most_positives

    def run(self, job: Job, threads: int | None = None, report: Report | None = None) -> Arrays:
        (queries, gallery), found = job.sets, self.empty(job.n_rows)
        blocks = list(gallery.blocks(self.gallery_rows or len(gallery.codes)))
        # Whether to measure positives, and whether to count negatives.
        stages = [(True, True)] if len(blocks) == 1 else [(True, False), (False, True)]
        ends = np.append(0, queries.tags["positives"].cumsum())
        positives = np.empty(
            min(ends[-1], max(self.batch_positives, self.most_positives)), POSITIVE
        )
        done, tied = 0, np.empty(len(positives) + 1, np.int32)

        def advance(in_this_call: int) -> object:
            return report and report(done + in_this_call)

        for start, stop in _batches(ends, len(positives)):
            starts = ends[start : stop + 1] - ends[start]
            arrays = {"starts": starts, "filled": starts[:-1].copy(), "positives": positives}
            arrays["tied"], tied[:] = tied, 0
            arrays |= {name: array[start:stop] for name, array in found.items()}
            for measure, count in stages:
                for block in blocks:
                    part = _between(queries.part(start, stop), block, job.metric)
                    arguments = part.tags("group"), block.first_row, measure, count, self.cuts
                    call_core(_core.ranks, part, threads, advance, arrays, *arguments, self.plan[0])
                    done += count * part.n_pairs
                    del part  # before the next block is read
        return found


def figures_of_ties(ties: Any, starts: Counts, n_positives: Counts, cuts: list[int]) -> Arrays:
    """What `Ranks` gives, for a ranking that ends at the last cut. `starts` has each query's."""
    found = Ranks(0, 0, cuts).empty(len(n_positives))
    _core.figures(found | {"ties": ties, "starts": starts}, n_positives, cuts)
    return found


def ranks_of_listed(job: Job, listed: Counts, threads: int | None) -> Counts:
    """Within one set, the ranks of each row's (n, k) listed rows among all others, sorted."""
    (rows,), (n, k) = job.sets, listed.shape
    own = np.arange(n)[:, None]
    pairs = np.stack(np.broadcast_arrays(own, listed), axis=-1).reshape(-1, 2)
    positives = np.zeros((n, k), POSITIVE)
    positives["row"] = listed
    positives["distance"] = measure_natively(job, pairs, threads).reshape(n, k)
    # Every row is a negative, so a listed row counts itself, and perhaps the query.
    both = Job(tuple(Rows(rows.matrix, np.full(n, code, np.int32)) for code in (0, 1)), job.metric)
    arrays = {"starts": np.arange(n + 1) * k, "positives": positives}
    call_core(_core.ranks, both, threads, None, arrays, [], 0, False, True, [], Ranks.plan[0])
    return positives["ahead"].cumsum(axis=1) - (
        (positives["distance"] > 0) | (positives["row"] > own)
    )


def _between(queries: Rows, block: Rows, metric: str) -> Job:
    return Job((queries, block), metric).with_matrices(lambda rows: np.asarray(rows.matrix))


def _batches(ends: Counts, room: int) -> Iterator[tuple[int, int]]:
    start = 0
    while start < len(ends) - 1:
        stop = int(ends.searchsorted(ends[start] + room, "right")) - 1
        yield start, stop
        start = stop
