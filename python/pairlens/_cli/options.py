"""Arguments and options that commands share. The default to give each is in its comment."""

from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from inspect import Signature, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

_SOURCE = "FILE:NAME picks an array or columns in a file."

# Required. These are text and not paths, since a name may follow the file.
Embeddings = Annotated[
    str, Argument(metavar="EMBEDDINGS", help=f"A file with a row for each item. {_SOURCE}")
]
Encoders = Annotated[
    list[str],
    Argument(metavar="EMBEDDINGS", help=f"A file for each encoder, or a folder of them. {_SOURCE}"),
]

# = None
Texts = Annotated[
    str | None,
    Option(
        "--texts",
        metavar="FILE_OR_COLUMN",
        help="Texts to show beside the rows.  [default: a column named like text]",
    ),
]
Out = Annotated[
    Path | None,
    Option("--out", metavar="FILE", help="Also write the rows: .csv, .tsv, .jsonl or .parquet."),
]
Threads = Annotated[
    int | None, Option("--threads", min=1, metavar="N", help="CPU threads.  [default: all]")
]

# = "euclidean"
Metric = Annotated[str, Option("--metric", metavar="NAME", help="euclidean or cosine.")]
# = 0
Seed = Annotated[int, Option("--seed", min=0, metavar="N", help="Seed of every random choice.")]
# = "cpu"
Device = Annotated[str, Option("--device", metavar="NAME", help="cpu or cuda.")]
# = False
Overwrite = Annotated[bool, Option("--overwrite", help="Replace files that exist, but no input.")]


# A command's parameter of one of these types stands for all its options: see `with_groups`.
@dataclass(frozen=True)
class Labelled:
    labels: Annotated[
        list[str] | None,
        Option(
            "--labels",
            metavar="FILE_OR_COLUMN",
            help="A file of labels, FILE:NAME, or a column or array of the embeddings file. "
            "Several are joined.",
        ),
    ] = None
    id_column: Annotated[
        str | None,
        Option("--id", metavar="COLUMN", help="Join rows by this column, or by position: none."),
    ] = None
    unlabeled: Annotated[
        str | None,
        Option("--unlabeled", metavar="VALUE", help="A label that means no label, such as -1."),
    ] = None
    classes: Annotated[
        str | None,
        Option("--classes", metavar="FILE", help="One class a line. Any other label is an error."),
    ] = None

    @property
    def minus_one(self) -> dict[str, Any]:
        """For a function of the library: a −1 that came through --classes is a class."""
        return {"unlabeled": None} if self.classes else {}


@dataclass(frozen=True)
class Reading(Labelled):
    shards: Annotated[
        bool | None,
        Option("--shards/--no-shards", help="Whether numbered files are parts of one encoder."),
    ] = None
    packed_bits: Annotated[
        bool | None,
        Option("--packed-bits/--no-packed-bits", help="Whether bytes hold eight dimensions each."),
    ] = None

    def flags(self) -> list[str]:
        """The words that give these options to another command."""
        named = {"--id": self.id_column, "--unlabeled": self.unlabeled, "--classes": self.classes}
        pairs = [*(("--labels", name) for name in self.labels or ()), *named.items()]
        switches = {"shards": self.shards, "packed-bits": self.packed_bits}
        return [word for flag, value in pairs if value for word in (flag, value)] + [
            f"--{name}" if is_on else f"--no-{name}"
            for name, is_on in switches.items()
            if is_on is not None
        ]


@dataclass(frozen=True)
class Writing:
    as_json: Annotated[bool, Option("--json", help="Print one JSON object and nothing else.")] = (
        False
    )
    html: Annotated[
        Path | None, Option("--html", metavar="FILE", help="Also write a self-contained report.")
    ] = None
    overwrite: Overwrite = False


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer the fields of each group of options, and give the command the group."""
    own = signature(command, eval_str=True).parameters
    groups: dict[str, Any] = {
        name: p.annotation for name, p in own.items() if is_dataclass(p.annotation)
    }

    def run(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{key: given.pop(key) for key in signature(group).parameters})
        command(**given)

    shown = [parameter for name, parameter in own.items() if name not in groups]
    shown += [field for group in groups.values() for field in signature(group).parameters.values()]
    run.__signature__ = Signature([p.replace(kind=p.KEYWORD_ONLY) for p in shown])  # type: ignore[attr-defined]
    run.__doc__, run.__annotations__ = command.__doc__, {p.name: p.annotation for p in shown}
    return run
