from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pairlens._embed.images import folder_columns, open_image, shared_scale

GREYS = np.arange(256).reshape(16, 16)
DIM = GREYS // 2 + 20


def shown(pixels, path):
    Image.fromarray(pixels).save(path)
    return np.asarray(open_image(path, shared_scale(path.parent, [path])[0]))[..., 0]


@pytest.mark.parametrize(
    ("name", "dtype", "white"),
    [
        ("a.png", "u2", 65535),
        ("a.png", "u2", 4095),
        ("a.png", "u2", 255),
        ("a.tif", ">u2", 65535),
        ("a.tif", "i4", 65535),
        ("a.tif", "i4", 255),
        ("a.tif", "f4", 1),
        ("a.tif", "f4", 255),
    ],
)
def test_a_deep_image_on_a_usual_scale_keeps_its_brightness(tmp_path, name, dtype, white):
    pixels = (DIM * white / 255).astype(dtype)
    np.testing.assert_array_equal(shown(pixels, tmp_path / name), DIM)


@pytest.mark.parametrize(
    ("dtype", "low", "step"),
    [("i4", 0, 2**23), ("i4", -1000, 8), ("u2", 30000, 1), ("f4", -1, 1 / 128), ("f4", 0, 1e-6)],
)
def test_any_other_is_stretched_and_never_flat(tmp_path, dtype, low, step):
    pixels = (low + step * GREYS).astype(dtype)
    np.testing.assert_array_equal(shown(pixels, tmp_path / "a.tif"), GREYS)


def test_a_pixel_that_is_no_number_names_its_file(tmp_path):
    with pytest.raises(ValueError, match=r"a\.tif: some of its pixels are NaN"):
        shown(np.full((2, 2), np.nan, "f4"), tmp_path / "a.tif")


def test_images_open_as_a_viewer_shows_them(tmp_path):
    assert (shown(np.full((2, 2), 0x4000, "u2"), tmp_path / "deep.png") == 64).all()
    assert (shown(np.zeros((2, 2, 4), "u1"), tmp_path / "clear.png") == 255).all()
    rotation = Image.Exif()
    rotation[0x0112] = 6
    Image.new("L", (4, 2)).save(tmp_path / "turned.jpg", exif=rotation)
    assert open_image(tmp_path / "turned.jpg", (0, 255)).size == (2, 4)


def test_deep_images_keep_their_brightness_relative_to_each_other(tmp_path):
    paths = [tmp_path / f"{peak}.png" for peak in (250, 4000, 60000)]
    for path in paths:
        Image.fromarray((GREYS / 255 * int(path.stem)).astype("u2")).save(path)
    scale, _ = shared_scale(tmp_path, paths)
    assert [np.max(open_image(path, scale)) for path in paths] == [1, 16, 233]


@pytest.mark.parametrize(
    ("paths", "levels"),
    [
        ("cat/images/1 dog/images/1", [["cat", "dog"]]),
        ("all/cat/1 all/dog/1", [["cat", "dog"]]),
        ("train/cat/images/1 train/dog/images/1 val/images/1", [["cat", "dog", ""]]),
        ("train/cat/1 train/dog/1 test/cat/1", [["cat", "dog", "cat"]]),
        ("cat/train/1 cat/test/1 dog/train/1", [["cat", "cat", "dog"]]),
        ("train/1 bus/1 unlabeled/more/1", [["train", "bus", ""]]),
        ("cat/may/1 cat/june/1 dog/may/1", [["cat", "cat", "dog"], ["may", "june", "may"]]),
        ("train/1 test/1", []),
    ],
)
def test_the_levels_that_may_name_the_classes(paths, levels):
    assert list(folder_columns(list(map(Path, paths.split()))).values()) == levels
