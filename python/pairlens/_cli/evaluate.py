"""`pairlens evaluate`."""

import os
from dataclasses import replace
from typing import Annotated, Any

from typer import BadParameter, Exit, Option

from . import inputs, options, output
from .forecast import forecasting

Against = Annotated[
    str | None,
    Option("--against", metavar="FILE", help="The gallery; for several encoders, a folder of it."),
]
AgainstLabels = Annotated[
    list[str] | None,
    Option("--against-labels", metavar="FILE_OR_COLUMN", help="The gallery's labels."),
]
Qrels = Annotated[
    str | None,
    Option("--qrels", metavar="FILE", help="TREC's or BEIR's judgments, in place of labels."),
]
Ignore = Annotated[
    str | None, Option("--ignore", metavar="LABEL", help="Drop the rows with this label, as junk.")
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
Ranks = Annotated[
    str | None,
    Option("-k", metavar="K,K,...", help="Ranks.  [default: 1,5,10; with --qrels 10,100]"),
]


def evaluate(
    embeddings: options.Encoders,
    reading: options.Reading,
    writing: options.Writing,
    against: Against = None,
    qrels: Qrels = None,
    against_labels: AgainstLabels = None,
    ignore: Ignore = None,
    groups: Groups = None,
    against_groups: AgainstGroups = None,
    far: Far = "1e-2,1e-3,1e-4,1e-5,1e-6",
    k: Ranks = None,
    metric: options.Metric = "euclidean",
    threads: options.Threads = None,
) -> None:
    """Exact verification and retrieval figures, for one encoder or several side by side."""
    from .. import _io, _queries
    from .showing import captioned

    ranks = _numbers(k if k is not None else "10,100" if qrels else "1,5,10", int, "-k")
    rates = _numbers(far, float, "--far")
    if against is None and (against_labels or against_groups or qrels):
        raise BadParameter(
            "it is needed with the gallery's labels, groups or judgments", param_hint="--against"
        )
    if against_groups and not groups:
        raise BadParameter("it is needed with --against-groups", param_hint="--groups")
    if qrels and (reading.labels or against_labels or groups or ignore):
        raise BadParameter("it takes the place of labels and groups", param_hint="--qrels")
    others = against, *(against_labels or ()), groups, against_groups, qrels
    outputs = inputs.outputs_of(embeddings, reading, writing, *others)
    data = inputs.load(
        embeddings,
        reading,
        metric=metric,
        groups=groups,
        texts=True,
        need_labels=not qrels,
        skip_unreadable=True,
    )
    y, galleries, n_absent = data.labels, None, 0
    how: dict[str, Any] = {"groups": data.groups, **reading.minus_one}
    if against is not None:
        gallery = _gallery(against, reading, against_labels, groups, against_groups, metric)
        galleries = {name: _partner(name, data, gallery) for name in data.encoders}
        selves = _queries.selves(data.encoders, galleries, data.ids, gallery.ids)
        how["selves"] = selves
        if qrels:
            how["relevant"], n_absent = _io.read_qrels(qrels, data.ids, gallery.ids)
        elif gallery.labels is None:
            raise ValueError(f"{against} has no labels: give --against-labels, or --qrels")
        else:
            y, theirs = _alike(data.labels, gallery.labels)
            both = _alike(data.groups, gallery.groups) if groups else None
            theirs, how["groups"] = _queries.kept_apart(selves, (y, theirs), both)
            galleries = {name: (matrix, theirs) for name, matrix in galleries.items()}
    if ignore is not None:
        how["ignore"] = _label_named(ignore, y, () if against is None else theirs)
    with output.progress_bar("Evaluating") as bar:
        bar = forecasting(bar, "A sample of the queries, --against all the rows, is quicker.")
        result = _queries.evaluate(
            data.encoders, y, galleries, rates, ranks, bar, metric=metric, threads=threads, **how
        )
    named = {name: captioned(found, data) for name, found in result.retrieval.items()}
    outputs.emit(replace(result, retrieval=named, n_absent=n_absent))
    if data.failures:
        raise Exit(1)


def _gallery(
    name: str,
    reading: options.Reading,
    labels: list[str] | None,
    groups_of_queries: str | None,
    groups: str | None,
    metric: str,
) -> inputs.Inputs:
    """A column that was named for the queries is taken from the gallery too."""
    if groups_of_queries and not groups and os.path.isfile(groups_of_queries):
        raise BadParameter("it is needed when --groups is a file", param_hint="--against-groups")
    columns = [own for own in reading.labels or () if not os.path.exists(own.rsplit(":", 1)[0])]
    reading = replace(reading, labels=labels or columns)
    return inputs.load([name], reading, metric=metric, groups=groups or groups_of_queries)


def _label_named(text: str, *sides: Any) -> Any:
    """As the labels have it, which may be as a number."""
    labels = {str(label): label for side in sides for label in set(side)}
    if text not in labels:
        output.print_warning(f"no row has the label {text!r}, so --ignore drops none")
    return labels.get(text)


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
