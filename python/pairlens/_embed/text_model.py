"""Texts, embedded as sentence-transformers embeds them."""

import json
import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np

from .._base.extras import require
from .._base.types import Singles
from .models import FINAL, Model, as_rows, hub_revision, load_whole, safe_weights


class TextModel(Model):
    def __init__(
        self, name: str, revision: str | None, device: str, prompt: str | None, *, with_layers: bool
    ):
        self._model = model = require("sentence_transformers", "embed").SentenceTransformer(
            name,
            revision=revision,
            device=device,
            trust_remote_code=False,
            model_kwargs=safe_weights(),
        )
        cache = os.environ.get("SENTENCE_TRANSFORMERS_HOME")
        self.revision = revision or hub_revision(name, cache)
        if not self.revision and "/" not in name:  # The library's short name for its own models.
            self.revision = hub_revision(f"sentence-transformers/{name}", cache)
        self.prompt = (
            model.prompts.get(model.default_prompt_name) if prompt is None else prompt
        ) or None
        self.pooling = ", ".join(map(_step, list(model)[1:])) or _step(model[0])
        first = model[0]
        if hasattr(first, "auto_model"):  # Static word vectors have no layers and no limit.
            _require_weights(first.auto_model, cache)
            if first.tokenizer.pad_token is None:  # GPT-2 has none; the mask hides it anyway.
                first.tokenizer.pad_token = first.tokenizer.eos_token
            # On the left it would move each token's position by what else is in the batch.
            first.tokenizer.padding_side = "right"
            for module in first.auto_model.modules() if with_layers else ():
                if hasattr(module, "config"):
                    module.config.output_hidden_states = True
            first.register_forward_hook(self._pool_layers)

    def _pool_layers(self, module: Any, arguments: Any, features: dict[str, Any]) -> None:
        mask = features["attention_mask"]
        self.truncated += int((mask.sum(1) >= self._model.max_seq_length).sum())
        weights = (mask / mask.sum(1, keepdim=True).clamp(min=1))[..., None]
        for number, hidden in enumerate(features.pop("all_layer_embeddings", ())):
            features[str(number)] = (hidden * weights).sum(1)

    def rests(self, inputs: Sequence[str]) -> dict[str, list[str]]:
        if not hasattr(self._model[0], "auto_model"):
            return {}
        tokenizer = self._model[0].tokenizer
        room = max(1, self._model.max_seq_length - len(tokenizer.encode(self.prompt or "")))
        rests = {}
        # A token takes a byte or more, so only texts that start alike need be tokenised.
        long = {text for text in inputs if len(text.encode(errors="replace")) > room}
        for alike in _groups(long, lambda text: "".join(text.lower().split())[: room // 4]):
            tokens = {text: tokenizer.encode(text, add_special_tokens=False) for text in alike}
            for texts in _groups(alike, lambda text, tokens=tokens: tuple(tokens[text][:room])):
                places = zip(*map(tokens.__getitem__, texts), strict=False)
                shared = len(list(takewhile(lambda place: len(set(place)) == 1, places)))
                for text in texts:
                    starts = range(shared, len(tokens[text]), room)
                    rests[text] = [tokenizer.decode(tokens[text][k : k + room]) for k in starts]
        return {text: pieces for text, pieces in rests.items() if pieces}

    def embed(self, batch: Sequence[str]) -> dict[str, Singles]:
        outputs = self._model.encode(
            [text or " " for text in batch],  # Some tokenizers make no token of an empty text.
            prompt=self.prompt or ("" if self._model.default_prompt_name else None),
            batch_size=len(batch),
            output_value=None,
            show_progress_bar=False,
        )
        keys = {FINAL: "sentence_embedding"} | {key: key for key in outputs[0] if key.isdigit()}
        return {
            name: np.stack([as_rows(row[key]) for row in outputs]) for name, key in keys.items()
        }


def _groups(texts: Iterable[str], key: Callable[..., Hashable]) -> list[list[str]]:
    """Those of two texts or more."""
    groups = defaultdict(list)
    for text in texts:
        groups[key(text)].append(text)
    return [group for group in groups.values() if len(group) > 1]


def _require_weights(model: Any, cache: str | None) -> None:
    """sentence-transformers keeps no report of its loading, so the checkpoint is loaded again."""
    source = {"revision": getattr(model.config, "_commit_hash", None), "cache_dir": cache}
    modules = require("transformers.utils", "embed").cached_file(
        model.name_or_path, "modules.json", _raise_exceptions_for_missing_entries=False, **source
    )
    subfolder = json.loads(Path(modules).read_bytes())[0]["path"] if modules else ""
    load_whole(type(model), model.name_or_path, config=model.config, subfolder=subfolder, **source)


def _step(module: Any) -> str:
    """Such as "mean", "cls", "dense" or "normalize"."""
    kind = type(module).__name__.lower()
    if kind != "pooling":
        return kind
    mode = getattr(module, "pooling_mode", None) or module.get_pooling_mode_str()
    return mode if isinstance(mode, str) else "+".join(mode)
