"""Embedded colour profiles."""

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms

from arrayscore.errors import InputError
from arrayscore.tissue.images.read import read_rgb
from arrayscore.tissue.images.slide import open_slide, thumbnail


def srgb_profile():
    return ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def swapped_profile():
    """Describe a scanner whose first channel is blue, and whose last is red."""
    return (
        srgb_profile().replace(b"rXYZ", b"swap").replace(b"bXYZ", b"rXYZ").replace(b"swap", b"bXYZ")
    )


def with_profile(path, profile):
    rgb = np.full((64, 64, 3), (200, 120, 40), np.uint8)
    if path.suffix == ".svs":
        description = "Aperio Image Library\n64x64|MPP = 0.5"
        tifffile.imwrite(
            path, rgb, tile=(32, 32), description=description, metadata=None, iccprofile=profile
        )
    else:
        Image.fromarray(rgb).save(path, icc_profile=profile)
    return path


@pytest.mark.parametrize("ending", ["png", "jpg", "tif", "svs"])
def test_a_colour_profile_is_applied_once_by_every_reader(tmp_path, ending):
    path = with_profile(tmp_path / f"a.{ending}", swapped_profile())
    with open_slide(path) as slide:
        part = slide.read((0, 0, 32, 32), (16, 16))
    for image in (read_rgb(path), part, thumbnail(path)):
        assert image[2, 2].tolist() == pytest.approx([40, 120, 200], abs=3)
    plain = with_profile(tmp_path / f"b.{ending}", srgb_profile())
    assert read_rgb(plain)[2, 2].tolist() == pytest.approx([200, 120, 40], abs=2)


@pytest.mark.parametrize("ending", ["png", "jpg", "tif", "svs"])
def test_a_damaged_profile_is_named(tmp_path, ending):
    path = with_profile(tmp_path / f"a.{ending}", swapped_profile()[:150])
    with pytest.raises(InputError, match="colour profile is damaged"), open_slide(path):
        pass
