"""Images, embedded as each model's own head reads them."""

import inspect
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from .._base.extras import require
from .._base.types import Singles
from .images import Scale, open_image
from .models import FINAL, Model, NotUnderstood, as_rows, hub_revision, load_whole

_CHANGES: dict[str, dict[str, Any]] = {
    "vit_mae": {"mask_ratio": 0.0},  # It would hide three patches in four, at random.
    "data2vec-vision": {"add_pooling_layer": True},  # As its classifier does.
    "timm_wrapper": {"do_pooling": True},
}
# These have no pooled output and no class token, and their heads read all positions alike.
_AVERAGED = {
    *("glpn", "ijepa", "poolformer", "pvt_v2", "sam_vision_model", "segformer"),
    *("siglip_vision_model", "swiftformer", "swin2sr", "textnet", "vitdet"),
}
_INNER_CHANNELS_LAST = {"sam_vision_model"}

_POOLINGS: dict[str, Callable[[Any], Any]] = {
    "image features": lambda output: output.pooler_output,
    "image_embeds": lambda output: output.image_embeds,
    "pooler_output": lambda output: output.pooler_output,
    "cls_token_value": lambda output: output.cls_token_value,
    "class token": lambda output: output.last_hidden_state[:, 0],
    "mean over positions": lambda output: _mean_over_positions(output.last_hidden_state),
}


class ImageModel(Model):
    def __init__(
        self,
        name: str,
        revision: str | None,
        device: str,
        folder: Path,
        scale: Scale,
        *,
        with_layers: bool,
    ):
        library, self._torch = require("transformers", "embed"), require("torch", "embed")
        source = {"revision": revision, "trust_remote_code": False}
        self._model = _load(library, name, source).to(device).eval()
        self._prepare = library.AutoImageProcessor.from_pretrained(name, **source)
        self._kind = self._model.config.model_type
        self._gives_bare_features = library.__version__.startswith("4.")
        self._folder, self._scale, self._with_layers = folder, scale, with_layers
        self.revision = revision or hub_revision(name)

        pillow = require("PIL.Image", "embed")
        trial = [self._prepared(pillow.radial_gradient("L").convert("RGB"))]
        self.pooling = self._choose_pooling(output := self._run(trial))
        first, second = (self._rows(output)[FINAL] for output in (output, self._run(trial)))
        if np.linalg.norm(first - second) > 1e-3 * np.linalg.norm(first):
            raise NotUnderstood(f"a {self._kind} model gives one image another row each time")

    def embed(self, batch: Sequence[str]) -> dict[str, Singles]:
        # Prepared one by one, since a processor would pad an image to the size of the others.
        prepared = [self._prepared(open_image(self._folder / name, self._scale)) for name in batch]
        by_shape = defaultdict(list)
        for place, inputs in enumerate(prepared):
            by_shape[inputs["pixel_values"].shape].append(place)
        groups = list(by_shape.values())
        parts = [self._rows(self._run([prepared[place] for place in group])) for group in groups]
        restore = np.argsort(np.concatenate(groups))
        return {key: np.concatenate([part[key] for part in parts])[restore] for key in parts[0]}

    def _prepared(self, image: Any) -> Mapping[str, Any]:
        return self._prepare(images=[image], return_tensors="pt")

    def _run(self, prepared: list[Mapping[str, Any]]) -> Any:
        model, torch = self._model, self._torch
        features = getattr(model, "get_image_features", None)
        taken = inspect.signature(features or model.forward).parameters
        names = {"pixel_values", *(prepared[0].keys() & taken)}
        inputs = {name: torch.cat([one[name] for one in prepared]) for name in names}
        inputs["pixel_values"] = inputs["pixel_values"].to(model.dtype)
        if self._kind == "vit_mae":  # It shuffles the patches by this, even where it hides none.
            patches = model.embeddings.patch_embeddings.num_patches
            inputs["noise"] = torch.arange(patches).repeat(len(prepared), 1)
        inputs = {name: tensor.to(model.device) for name, tensor in inputs.items()}
        with torch.inference_mode():
            if not (features and self._gives_bare_features):
                return (features or model)(**inputs, output_hidden_states=self._with_layers)
            inner = self._with_layers and model.vision_model(**inputs, output_hidden_states=True)
            layers = inner and inner.hidden_states
            return SimpleNamespace(pooler_output=features(**inputs), hidden_states=layers)

    def _choose_pooling(self, output: Any) -> str:
        def is_a_row(field: str) -> bool:
            value = getattr(output, field, None)
            return value is not None and sum(size > 1 for size in value.shape[1:]) <= 1

        weights = [name for name, _ in self._model.named_parameters()]
        if hasattr(self._model, "get_image_features"):  # CLIP and its kin: as text is compared.
            found = {"image features": is_a_row("pooler_output")}
        else:
            last = getattr(output, "last_hidden_state", None)
            has_token = any("cls_token" in name for name in weights)
            found = {
                "image_embeds": is_a_row("image_embeds"),
                # ViT's classifier skips its dense pooler, so checkpoints leave that untrained.
                "pooler_output": is_a_row("pooler_output") and "pooler.dense.weight" not in weights,
                "cls_token_value": is_a_row("cls_token_value"),
                "class token": has_token and last is not None and last.ndim == 3,
                "mean over positions": self._kind in _AVERAGED,
            }
        if not any(found.values()):
            raise _no_embedding(self._kind)
        return next(filter(found.get, found))

    def _rows(self, output: Any) -> dict[str, Singles]:
        rows = {FINAL: as_rows(_POOLINGS[self.pooling](output).flatten(1))}
        for number, hidden in enumerate(getattr(output, "hidden_states", None) or ()):
            hidden = hidden.flatten(1, -2) if self._kind in _INNER_CHANNELS_LAST else hidden
            rows[str(number)] = as_rows(_mean_over_positions(hidden))
        return rows


def _load(library: Any, name: str, source: dict[str, Any]) -> Any:
    config = library.AutoConfig.from_pretrained(name, **source)
    if getattr(config, "is_encoder_decoder", False):  # DETR has a row for each object it looks for.
        raise _no_embedding(config.model_type)
    saved_as = (config.architectures or [""])[0]
    kind = getattr(library, saved_as) if saved_as.endswith("WithProjection") else library.AutoModel
    changes = _CHANGES.get(config.model_type, {})
    if arguments := getattr(config, "model_args", None):
        arguments.pop("num_classes", None)  # timm saves it, and its wrapper would pass it twice.
        changes = changes | {"model_args": arguments}
    return load_whole(kind, name, **changes, **source)


def _no_embedding(kind: str) -> NotUnderstood:
    return NotUnderstood(
        f"a {kind} model has no pooled embedding of a whole image that pairlens knows; "
        "use its backbone, or save rows that you pool yourself as an .npy file"
    )


def _mean_over_positions(hidden: Any) -> Any:
    """Of (batch, channels, height, width) or of (batch, tokens, channels)."""
    return hidden.float().mean((2, 3) if hidden.ndim == 4 else 1)
