"""`pairlens profile`."""

from typing import Annotated

from typer import BadParameter, Option

from . import inputs, options, output
from .forecast import forecasting

_QUICK_WAY = "For the curves alone, in seconds: pairlens count --tolerance 0.005"

Radii = Annotated[
    str | None,
    Option(
        "--radii",
        metavar="R,R,...",
        help="Where to report the curves, such as 0.5,1,2.  [default: placed over the data]",
    ),
]


def profile(
    embeddings: options.Embeddings,
    reading: options.Reading,
    writing: options.Writing,
    texts: options.Texts = None,
    radii: Radii = None,
    metric: options.Metric = "euclidean",
    seed: options.Seed = 0,
    threads: options.Threads = None,
    device: options.Device = "cpu",
    out: options.Out = None,
) -> None:
    """Describe one encoder: what a classifier reaches on it, and which rows to check."""
    from .. import _profile
    from .._counting import NEAR_PAIRS

    given = None if radii is None else parse_radii(radii)
    outputs = inputs.outputs_of(embeddings, reading, writing, texts, out=out)
    data = inputs.load(embeddings, reading, metric=metric, texts=texts or True)
    with output.progress_bar("Counting pairs") as progress:
        result = _profile.profile(
            data.matrix,
            data.labels,
            given,
            ids=data.ids,
            texts=data.texts,
            encoder=next(iter(data.encoders)),
            metric=metric,
            seed=seed,
            threads=threads,
            device=device,
            progress=forecasting(progress, _QUICK_WAY),
            **reading.minus_one,
        )
    outputs.emit(result, radii and NEAR_PAIRS)
    if out is not None:
        outputs.write(result.rows_to_check())


def parse_radii(text: str) -> list[float]:
    try:
        return [float(word) for word in text.replace(",", " ").split() or [text]]
    except ValueError:
        message = f"expected numbers with commas between, such as 0.5,1,2, not {text!r}"
        raise BadParameter(message, param_hint="--radii") from None
