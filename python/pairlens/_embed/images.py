"""A folder of images: their classes, and each as the 8-bit RGB that models take."""

import os
from base64 import b64encode
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from .._base.caller import warn_caller
from .._base.extras import require
from .._io import SUFFIXES, blaming, listing

_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".avif")
_NO_CLASS = {"unlabeled", "unlabelled"}
_SPLITS = {"train", "training", "val", "valid", "validation", "dev", "test", "testing", *_NO_CLASS}
# The values that mean white in floats, and in 8, 12 and 16 bits. A file does not say which it uses.
_WHITES = (1, 255, 4095, 65535)
_FEWEST_GREYS = 16

Scale = tuple[float, float]  # The values that are black and white in images of over 8 bits.


def list_images(folder: Path) -> list[Path]:
    """Their paths within the folder, in order."""
    paths = []
    for parent, subfolders, names in os.walk(folder, followlinks=True):
        subfolders[:] = [
            name
            for name in subfolders
            if not name.startswith((".", "__MACOSX"))
            and not Path(parent).resolve().is_relative_to(Path(parent, name).resolve())  # A loop.
        ]
        paths += [Path(parent, name) for name in names if not name.startswith(".")]
    images = sorted(path.relative_to(folder) for path in paths if path.suffix.lower() in _SUFFIXES)
    others = {path.suffix.lower() for path in paths} - {*_SUFFIXES, *SUFFIXES}
    if images and others:
        warn_caller(f"{folder}: files that end in {listing(sorted(others))} are not read as images")
    return images


def folder_columns(images: Sequence[Path]) -> dict[str, list[str]]:
    """`folder1`, `folder2` and so on: the folders above each image that may name its class.

    Splits do not, and neither does a folder that is alone wherever it is, as `images` is.
    """
    children: dict[Path, set[str]] = defaultdict(set)
    for folder in {parent for image in images for parent in image.parents[:-1]}:
        children[folder.parent].add(folder.name)
    places = defaultdict(list)
    for parent, names in children.items():
        for name in names:
            places[name].append(parent)
    fillers = {
        name
        for name, parents in places.items()
        if all(len(children[parent]) == 1 for parent in parents)
        if len(parents) > 1 or all(len(children[above]) == 1 for above in parents[0].parents)
    }
    are_splits = {p: {*map(str.lower, names)} <= _SPLITS for p, names in children.items()}
    levels = []
    for image in images:
        above = image.parents[-2::-1] if _NO_CLASS.isdisjoint(map(str.lower, image.parts)) else ()
        levels.append(
            [up.name for up in above if not (up.name in fillers or are_splits[up.parent])]
        )
    depths = range(max(map(len, levels)))
    return {f"folder{k + 1}": ["".join(own[k : k + 1]) for own in levels] for k in depths}


def shared_scale(folder: Path, images: Sequence[Path]) -> tuple[Scale, list[bool]]:
    """One scale, so that brightness compares; and which images are deep enough to need it."""
    low, high, are_deep = np.inf, -np.inf, []
    for path in (folder / image for image in images):
        with blaming(path), require("PIL.Image", "embed").open(path) as image:
            are_deep.append(_is_deep(image))  # Of the rest, only the header is read.
            if are_deep[-1]:
                if not np.isfinite(pixels := np.asarray(image, np.float64)).all():
                    raise ValueError("some of its pixels are NaN or infinite; fill them")
                low, high = min(low, pixels.min()), max(high, pixels.max())
    white = next((white for white in _WHITES if high <= white), _WHITES[-1])
    is_unusual = low < 0 or high > white or 255 * (high - low) < _FEWEST_GREYS * white
    return (float(low), float(high)) if low < high and is_unusual else (0, white), are_deep


def open_image(path: Path, scale: Scale) -> Any:
    """Upright and in RGB, as a viewer shows it."""
    pillow = require("PIL.Image", "embed")
    with blaming(path), pillow.open(path) as stored:
        image = require("PIL.ImageOps", "embed").exif_transpose(stored)
        if _is_deep(image):  # convert() would clip these to 0 to 255.
            greys = np.interp(np.asarray(image, np.float64), scale, (0, 255))
            image = pillow.fromarray(greys.round().astype(np.uint8))
        if image.has_transparency_data:
            white = pillow.new("RGBA", image.size, "white")
            image = pillow.alpha_composite(white, image.convert("RGBA"))
        return image.convert("RGB")


def _is_deep(image: Any) -> bool:
    return image.mode[0] in "IF"


def thumbnail(path: Path, side: int) -> str | None:
    """A `data:` address of the image, or None if it is missing or damaged."""
    with suppress(ValueError, OSError):
        image, content = (
            open_image(path, shared_scale(path.parent, [Path(path.name)])[0]),
            BytesIO(),
        )
        image.thumbnail((side, side))
        image.save(content, "JPEG", quality=85)
        return f"data:image/jpeg;base64,{b64encode(content.getvalue()).decode()}"
    return None
