"""Pretrained models behind one call: a batch in, the final and the inner embeddings out."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from .._base.extras import require, unpickles_safely
from .._base.types import Singles
from .._io import listing
from .items import digest

FINAL = "final"
# Weights that a checkpoint may lack: no row depends on them, or they start as the identity.
_SPARE = re.compile(r"^(text_|logit_)|pooler\.|mask_token|num_batches_tracked|position_ids")


class Model(ABC):
    pooling: str  # In words: how the final embedding comes of the model's output.
    prompt: str | None = None  # The one given, or else the model's own.
    revision: str | None = None  # The hub's commit.
    truncated = 0  # How many inputs so far were longer than the model reads.

    @abstractmethod
    def embed(self, batch: Sequence[str]) -> dict[str, Singles]:
        """Float32 rows under FINAL; and, if wanted, each layer's mean under its number."""

    def rests(self, inputs: Sequence[str]) -> dict[str, list[str]]:
        """For inputs that would be cut to the same start, what follows it, in pieces that fit."""
        return {}


class NotUnderstood(ValueError):
    """A model that loads, but whose rows would be a guess."""


@contextmanager
def configured(threads: int | None, device: str) -> Iterator[None]:
    """Check the device, and set the libraries' threads and chatter for the length of the block."""
    torch = require("torch", "embed")
    try:
        torch.empty(0, device=device)
    except (AssertionError, RuntimeError) as error:
        raise ValueError(f"cannot use the device {device!r}: {error!s:.200}") from None
    logging = require("transformers.utils.logging", "embed")
    with ExitStack() as undo:
        if threads is not None:
            undo.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(threads)
        for library in logging, require("huggingface_hub.utils.logging", "embed"):
            undo.callback(library.set_verbosity, library.get_verbosity())
            library.set_verbosity_error()  # It reports the unused head of every checkpoint.
        if logging.is_progress_bar_enabled():
            undo.callback(logging.enable_progress_bar)
            logging.disable_progress_bar()
        yield


def safe_weights() -> dict[str, bool]:
    """Arguments of `from_pretrained` by which a torch that could run a pickle's code reads none."""
    return {} if unpickles_safely(require("torch", "embed")) else {"use_safetensors": True}


def load_whole(kind: Any, name: str, **arguments: Any) -> Any:
    """`from_pretrained`, which by itself fills the weights that a checkpoint lacks at random."""
    model, report = kind.from_pretrained(
        name, output_loading_info=True, **safe_weights(), **arguments
    )
    if missing := sorted(key for key in report["missing_keys"] if not _SPARE.search(key)):
        raise NotUnderstood(
            f"it lacks weights of a {type(model).__name__}, which would be random: "
            f"{listing(missing, 5)}"
        )
    return model


def as_rows(tensor: Any) -> Singles:
    return tensor.float().numpy(force=True)


def local_revision(name: str) -> str | None:
    """A model in a folder is another model once it has been saved again."""
    if not os.path.isdir(name):
        return None
    files = sorted(path for path in Path(name).rglob("*") if path.is_file())
    return digest([(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files])


def hub_revision(repository: str, cache: str | None = None) -> str | None:
    """The commit of a model that has just been loaded, which names its folder in the cache."""
    hub = require("huggingface_hub", "embed")
    for file in () if os.path.isdir(repository) else ("modules.json", "config.json"):
        if isinstance(path := hub.try_to_load_from_cache(repository, file, cache), str):
            return Path(path).parent.name
    return None
