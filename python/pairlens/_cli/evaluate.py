"""`pairlens evaluate`."""

import os
from dataclasses import replace
from typing import Annotated, Any

from typer import BadParameter, Exit, Option

from . import inputs, options, output

Against = Annotated[
    str | None,
    Option("--against", metavar="FILE", help="The gallery; for several encoders, a folder of it."),
]
AgainstLabels = Annotated[
    list[str] | None,
    Option("--against-labels", metavar="FILE_OR_COLUMN", help="The gallery's labels."),
]
Groups = Annotated[
    str | None,
    Option(
        "--groups",
        metavar="FILE_OR_COLUMN",
        help="Each row's camera or recording. Same-label pairs within one are dropped.",
    ),
]
AgainstGroups = Annotated[
    str | None, Option("--against-groups", metavar="FILE_OR_COLUMN", help="The gallery's groups.")
]
Far = Annotated[str, Option("--far", metavar="F,F,...", help="False accept rates.")]
Ranks = Annotated[str, Option("-k", metavar="K,K,...", help="Ranks at which to give the recall.")]


def evaluate(
    embeddings: options.Encoders,
    reading: options.Reading,
    writing: options.Writing,
    against: Against = None,
    against_labels: AgainstLabels = None,
    groups: Groups = None,
    against_groups: AgainstGroups = None,
    far: Far = "1e-2,1e-3,1e-4,1e-5,1e-6",
    k: Ranks = "1,5,10",
    metric: options.Metric = "euclidean",
    threads: options.Threads = None,
) -> None:
    """Exact verification and retrieval figures, for one encoder or several side by side."""
    from .. import _queries

    rates, ranks = _numbers(far, float, "--far"), _numbers(k, int, "-k")
    if against is None and (against_labels or against_groups):
        raise BadParameter(
            "it is needed with the gallery's labels or groups", param_hint="--against"
        )
    if against_groups and not groups:
        raise BadParameter("it is needed with --against-groups", param_hint="--groups")
    others = against, *(against_labels or ()), groups, against_groups
    outputs = inputs.outputs_of(embeddings, reading, writing, *others)
    data = inputs.load(
        embeddings,
        reading,
        metric=metric,
        groups=groups,
        texts=True,
        need_labels=True,
        skip_unreadable=True,
    )
    y, galleries, both_groups = data.labels, None, data.groups
    if against is not None:
        if groups and not against_groups and os.path.isfile(groups):
            raise BadParameter(
                "it is needed when --groups is a file", param_hint="--against-groups"
            )
        columns = [
            name for name in reading.labels or () if not os.path.exists(name.rsplit(":", 1)[0])
        ]
        of_gallery = replace(reading, labels=against_labels or columns)
        gallery = inputs.load([against], of_gallery, metric=metric, groups=against_groups or groups)
        if gallery.labels is None:
            raise ValueError(f"{against} has no labels: give --against-labels FILE_OR_COLUMN")
        y, theirs = _alike(data.labels, gallery.labels)
        galleries = {name: (_partner(name, data, gallery), theirs) for name in data.encoders}
        both_groups = _alike(data.groups, gallery.groups) if groups else None
    with output.progress_bar("Evaluating") as bar:
        result = _queries.evaluate(
            data.encoders,
            y,
            galleries,
            rates,
            ranks,
            bar,
            groups=both_groups,
            metric=metric,
            threads=threads,
            **reading.minus_one,
        )
    named = {name: found._named(data.ids, data.texts) for name, found in result.retrieval.items()}
    outputs.emit(replace(result, retrieval=named))
    if data.failures:
        raise Exit(1)


def _numbers(text: str, kind: type, flag: str) -> list[Any]:
    try:
        return [kind(word) for word in text.replace(",", " ").split() or [text]]
    except ValueError:
        message = f"expected {'whole ' * (kind is int)}numbers with commas between, not {text!r}"
        raise BadParameter(message, param_hint=flag) from None


def _alike(mine: Any, theirs: Any) -> Any:
    """A file of only numbers is read as numbers, so 7 there must meet "7" in a file with words."""
    if not any(isinstance(value, str) for side in (mine, theirs) for value in side):
        return mine, theirs
    return tuple(
        [None if value is None else str(value) for value in side] for side in (mine, theirs)
    )


def _partner(name: str, data: inputs.Inputs, gallery: inputs.Inputs) -> Any:
    if len(data.encoders) == len(gallery.encoders) == 1:
        return gallery.matrix
    if name not in gallery.encoders:
        raise ValueError(
            f"--against has no encoder named {name!r}; give a folder with a file of the same name "
            "for each encoder"
        )
    return gallery.encoders[name]
