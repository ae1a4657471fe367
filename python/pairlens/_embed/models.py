"""Pretrained models behind one call: a batch in, the final and the inner embeddings out."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .._base.extras import require
from .._io.source import Array, blaming

FINAL = "final"


class Model(ABC):
    truncated = 0  # How many inputs so far were longer than the model reads.

    @abstractmethod
    def embed(self, batch: Sequence[str]) -> dict[str, Array]:
        """Float32 rows under FINAL; and, if wanted, each layer's mean under its number."""


def configure(threads: int | None, device: str) -> None:
    torch = require("torch", "embed")
    if threads is not None:
        torch.set_num_threads(threads)
    try:
        torch.empty(0, device=device)
    except (AssertionError, RuntimeError) as error:
        raise ValueError(f"cannot use the device {device!r}: {error!s:.200}") from None
    logging = require("transformers.utils.logging", "embed")
    logging.set_verbosity_error()  # It reports the unused head of every checkpoint.
    logging.disable_progress_bar()
    require("huggingface_hub.utils.logging", "embed").set_verbosity_error()


def _rows(tensor: Any) -> Array:
    return tensor.float().numpy(force=True)


class TextModel(Model):
    def __init__(self, name: str, device: str, prompt: str | None, *, with_layers: bool):
        library = require("sentence_transformers", "embed")
        self._model = library.SentenceTransformer(name, device=device, trust_remote_code=False)
        self._prompt = prompt
        first = self._model[0]
        if hasattr(first, "auto_model"):  # Static word vectors have no layers and no limit.
            if first.tokenizer.pad_token is None:  # GPT-2 has none; the mask hides it anyway.
                first.tokenizer.pad_token = first.tokenizer.eos_token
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

    def embed(self, batch: Sequence[str]) -> dict[str, Array]:
        outputs = self._model.encode(
            [text or " " for text in batch],  # Some tokenizers make no token of an empty text.
            prompt=self._prompt,
            batch_size=len(batch),
            output_value=None,
            show_progress_bar=False,
        )
        keys = {FINAL: "sentence_embedding"} | {key: key for key in outputs[0] if key.isdigit()}
        return {name: np.stack([_rows(row[key]) for row in outputs]) for name, key in keys.items()}


class ImageModel(Model):
    def __init__(self, name: str, device: str, folder: Path, *, with_layers: bool):
        library = require("transformers", "embed")
        self._prepare = library.AutoImageProcessor.from_pretrained(name, trust_remote_code=False)
        model = library.AutoModel.from_pretrained(name, trust_remote_code=False)
        self._model = model.to(device).eval()
        self._folder = folder
        self._with_layers = with_layers
        self._has_class_token = any("cls_token" in key for key, _ in model.named_parameters())

    def embed(self, batch: Sequence[str]) -> dict[str, Array]:
        images = [open_image(self._folder / name) for name in batch]
        pixels = self._prepare(images=images, return_tensors="pt")["pixel_values"]
        tower = getattr(self._model, "vision_model", self._model)
        with require("torch", "embed").inference_mode():
            output = tower(
                pixels.to(self._model.device, self._model.dtype),
                output_hidden_states=self._with_layers,
            )
            if tower is not self._model:  # CLIP and its kin compare with text after a projection.
                project = getattr(self._model, "visual_projection", lambda pooled: pooled)
                final = project(output.pooler_output)
            elif self._has_class_token:  # Not the pooler, which many checkpoints leave untrained.
                final = output.last_hidden_state[:, 0]
            else:
                final = _mean_over_positions(output.last_hidden_state)
            layers = enumerate(map(_mean_over_positions, output.hidden_states or ()))
            return {FINAL: _rows(final)} | {str(number): _rows(mean) for number, mean in layers}


def _mean_over_positions(hidden: Any) -> Any:
    """Of (batch, channels, height, width) or of (batch, tokens, channels)."""
    return hidden.float().mean((2, 3) if hidden.ndim == 4 else 1)


def open_image(path: Path) -> Any:
    """Upright and in RGB, as a viewer shows it."""
    pillow = require("PIL.Image", "embed")
    with blaming(path), pillow.open(path) as stored:
        image = require("PIL.ImageOps", "embed").exif_transpose(stored)
        if image.mode.startswith("I;16"):  # convert() would clip all but the darkest to white.
            image = pillow.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        if image.has_transparency_data:
            white = pillow.new("RGBA", image.size, "white")
            image = pillow.alpha_composite(white, image.convert("RGBA"))
        return image.convert("RGB")
