"""`pairlens count`."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from . import inputs, options, output
from .forecast import forecasting
from .profile import Radii, parse_radii

_QUICK_WAY = "Add --tolerance 0.005 to estimate the curves in seconds."

Shards = Annotated[
    list[str],
    Argument(
        metavar="EMBEDDINGS...",
        help="A file with a row for each item, or its shards.",
    ),
]
Tolerance = Annotated[
    float | None,
    Option("--tolerance", metavar="T", help="Estimate from a sample, to within T, such as 0.005."),
]
Seconds = Annotated[
    float | None, Option("--seconds", metavar="S", help="Estimate from a sample, for S seconds.")
]
MemoryLimit = Annotated[
    str | None,
    Option("--memory-limit", metavar="SIZE", help="Count within this much memory, such as 2GB."),
]
Checkpoint = Annotated[
    Path | None,
    Option("--checkpoint", metavar="FILE", help="Save the count as it goes, and resume from here."),
]
Scheduler = Annotated[
    str | None, Option("--scheduler", metavar="ADDRESS", help="Count on this Dask cluster.")
]


def count(
    embeddings: Shards,
    reading: options.Reading,
    writing: options.Writing,
    radii: Radii = None,
    metric: options.Metric = "euclidean",
    tolerance: Tolerance = None,
    seconds: Seconds = None,
    memory_limit: MemoryLimit = None,
    checkpoint: Checkpoint = None,
    scheduler: Scheduler = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    device: options.Device = "cpu",
) -> None:
    """Count near pairs among very many rows, or estimate their shares from a sample."""
    from .._base.watch import Watch
    from .._counting import NEAR_PAIRS, count_pairs

    is_sampled = tolerance is not None or seconds is not None
    exact = {"--memory-limit": memory_limit, "--checkpoint": checkpoint, "--scheduler": scheduler}
    for flag, value in exact.items():
        if is_sampled and value is not None:
            message = "it is for exact counts, and --tolerance or --seconds asks for an estimate"
            raise BadParameter(message, param_hint=flag)
    given = None if radii is None else parse_radii(radii)
    if checkpoint and writing.html and writing.html.resolve() == checkpoint.resolve():
        raise BadParameter("it names the same file as --checkpoint", param_hint="--html")
    outputs = inputs.outputs_of(embeddings, reading, writing)
    watch = Watch(*embeddings)
    rows, labels, unlabeled = _on_disk(embeddings, reading)
    arguments = rows, labels, given
    shared: dict[str, Any] = {"metric": metric, "threads": threads, "device": device}
    shared["unlabeled"] = unlabeled

    if is_sampled:
        from .._estimate import estimate_pairs

        with output.progress_bar("Sampling") as bar:
            estimate = estimate_pairs(
                *arguments, tolerance=tolerance, seconds=seconds, seed=seed, progress=bar, **shared
            )
        outputs.emit(estimate, radii and NEAR_PAIRS)
        return
    with _client_of(scheduler) as client, output.progress_bar("Counting pairs") as bar:
        watch.check()  # The headers were read before any wait for the cluster.
        counts = count_pairs(
            *arguments,
            memory_limit=memory_limit,
            checkpoint=checkpoint,
            client=client,
            progress=forecasting(bar, _QUICK_WAY),
            **shared,
        )
    outputs.emit(counts, radii and NEAR_PAIRS)


def _on_disk(names: list[str], reading: options.Reading) -> tuple[Any, Any, int | None]:
    """Rows, labels, and a mark for no label that is still to apply. Plain arrays stay unread."""
    import numpy as np

    from .._io import read_about, read_dataset

    where = Path(names[0] if len(names) == 1 else f"the set of {len(names)} shards").expanduser()
    if (rows := _plain_arrays(names, reading)) is None:
        reading = replace(reading, shards=True) if len(names) > 1 else reading
        data = read_dataset(names, inputs.options_of(reading))[0]
        return data.matrix, data.labels, None
    first, *more = reading.labels or [""]
    if first.endswith(".npy") and not (more or reading.classes):
        with suppress(OSError, ValueError):
            labels = np.load(first, "r")
            if labels.dtype.kind in "iu" and labels.shape == (len(rows),):
                return rows, labels, int(reading.unlabeled) if reading.unlabeled else None
    return rows, read_about(where, len(rows), (), inputs.options_of(reading)).labels, None


def _plain_arrays(names: list[str], reading: options.Reading) -> Any:
    """The rows of .npy files, or of a folder's .npy shards; None if they need the full reader."""
    import numpy as np

    from .._counting.scale import as_source
    from .._io.files import Files
    from .._io.folders import in_order, is_from_embed, series_of
    from .._io.formats.stacked import Stacked
    from .._io.roles.matrices import looks_packed

    paths = [Path(name).expanduser() for name in names]
    if len(paths) == 1 and paths[0].is_dir():
        files = Files(names, inputs.options_of(reading))
        encoders = files.encoders_in(paths[0])
        if len(encoders) == 1 and isinstance(table := files.open(encoders[0]), Stacked):
            paths = [] if table.is_partitioned else [part.path for part in table.parts]
    if (
        {path.suffix for path in paths} != {".npy"}
        or is_from_embed(paths[0])
        or reading.packed_bits
    ):
        return None
    try:
        rows = as_source(in_order(paths) if len({*map(series_of, paths)}) == 1 else paths)
    except (TypeError, ValueError):
        if len(names) > 1:
            raise
        return None  # The full reader says why.
    may_be_bits = reading.packed_bits is None and looks_packed(np.load(paths[0], "r"))
    return None if may_be_bits or not len(rows) else rows


@contextmanager
def _client_of(address: str | None) -> Iterator[Any]:
    from .._base.extras import require

    if address is None:
        yield None
        return
    with require("distributed", "dask").Client(address) as client:
        if not client.nthreads():
            output.print_note(f"Waiting for a worker to join {address}")
            client.wait_for_workers(1)
        yield client
