"""`pairlens signal`."""

from dataclasses import replace
from typing import Annotated, Any

from typer import Argument, Option

from . import inputs, options, output

New = Annotated[
    list[str],
    Argument(metavar="NEW...", help="The new features. Several files, or a folder, make a chain."),
]
Given = Annotated[
    list[str] | None,
    Option("--given", metavar="OLD", help="Features that are already in use. May be repeated."),
]
Greedy = Annotated[
    bool, Option("--greedy", help="Order a chain by taking next the encoder that adds most.")
]
Method = Annotated[
    str, Option("--method", metavar="NAME", help="auto, neighbors, ross, probe or exact.")
]


def signal(
    new: New,
    reading: options.Reading,
    writing: options.Writing,
    given: Given = None,
    greedy: Greedy = False,
    method: Method = "auto",
    metric: options.Metric = "euclidean",
    seed: options.Seed = 0,
    threads: options.Threads = None,
    device: options.Device = "cpu",
) -> None:
    """Estimate what new features say about the labels beyond the given ones, in bits."""
    from .. import _signal
    from .._views.words import listed

    sources = [*new, *(given or [])]
    outputs = inputs.outputs_of(sources, reading, writing)
    data = inputs.load(sources, reading, need_labels=True)
    added = {name: X for name, X in data.encoders.items() if data.origins[name] < len(new)}
    known = {name: X for name, X in data.encoders.items() if name not in added}
    for names, found in ((new, added), (given, known)):
        if names and not found:
            raise ValueError(f"there are no embeddings in {', '.join(names)}")
    settings: dict[str, Any] = {
        "method": method,
        "metric": metric,
        "seed": seed,
        "threads": threads,
        "device": device,
        **reading.minus_one,
    }
    title = listed(list(added)) + (f", given {listed(list(known))}" if known else "")
    outputs = replace(outputs, title=title)
    if len(added) == 1 and not greedy:
        (matrix,) = added.values()
        result = _signal.signal(matrix, data.labels, known, **settings)
        outputs.emit(result)
        return
    with output.progress_bar("Adding encoders") as progress:
        chain = _signal.signal_chain(
            added, data.labels, known, greedy=greedy, progress=progress, **settings
        )
    outputs.emit(chain)
