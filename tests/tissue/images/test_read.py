import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from arrayscore.errors import InputError
from arrayscore.tissue.images import read
from arrayscore.tissue.images.read import NotBrightfieldError, read_rgb, recorded_mpp

RGB = np.random.default_rng(0).integers(0, 256, (300, 12, 3), np.uint8)
RGBA = np.dstack([RGB, np.full(RGB.shape[:2], 255, np.uint8)])
PLANES = np.moveaxis(RGB, 2, 0)

FORMS = {
    "plain.PNG": lambda path: Image.fromarray(RGB).save(path),
    "plain.bmp": lambda path: Image.fromarray(RGB).save(path),
    "rgba.png": lambda path: Image.fromarray(RGBA).save(path),
    "rgba.tif": lambda path: tifffile.imwrite(path, RGBA, photometric="rgb"),
    "16.png": lambda path: path.write_bytes(imagecodecs.png_encode(RGB.astype(np.uint16) * 257)),
    "16.tif": lambda path: tifffile.imwrite(path, RGB.astype(np.uint16) * 257, compression="lzw"),
    "12-in-16.tif": lambda path: tifffile.imwrite(path, np.round(RGB * (4095 / 255)).astype("u2")),
    "8-in-16.tif": lambda path: tifffile.imwrite(path, RGB.astype(np.uint16)),
    "float.tif": lambda path: tifffile.imwrite(path, RGB / np.float32(255), photometric="rgb"),
    "planar.TIFF": lambda path: tifffile.imwrite(path, PLANES, photometric="rgb", planarconfig=2),
    "imagej.tif": lambda path: tifffile.imwrite(
        path, PLANES, imagej=True, metadata={"axes": "CYX"}
    ),
    "cmyk.tif": lambda path: Image.fromarray(RGB).convert("CMYK").save(path),
    "png-named.tif": lambda path: Image.fromarray(RGB).save(path, "png"),
    "tiff-named.jpg": lambda path: tifffile.imwrite(path, RGB),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_pixels(tmp_path, name):
    FORMS[name](tmp_path / name)
    np.testing.assert_array_equal(read_rgb(tmp_path / name), RGB)


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize("mode", ["P", "L", "LA", "1"])
def test_palette_and_grey_match_pillow(tmp_path, mode, suffix):
    image = Image.fromarray(RGB).convert(mode)
    image.save(tmp_path / f"a.{suffix}")
    assert (
        np.abs(read_rgb(tmp_path / f"a.{suffix}") - np.asarray(image.convert("RGB"), int)).max()
        <= 1
    )


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_transparent_areas_are_white(tmp_path, suffix):
    pixels = RGBA.copy()
    pixels[:5] = 0
    Image.fromarray(pixels).save(tmp_path / f"a.{suffix}")
    assert (read_rgb(tmp_path / f"a.{suffix}")[:5] == 255).all()


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_rotation_matches_pillow(tmp_path, orientation, suffix):
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(RGB).save(tmp_path / f"a.{suffix}", exif=exif)
    with Image.open(tmp_path / f"a.{suffix}") as image:
        expected = np.asarray(ImageOps.exif_transpose(image))
    np.testing.assert_array_equal(read_rgb(tmp_path / f"a.{suffix}"), expected)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
@pytest.mark.parametrize("kept", [0, 0.01, 0.7])
def test_a_file_cut_short_is_refused_by_name(tmp_path, suffix, kept):
    path = tmp_path / f"a.{suffix}"
    Image.fromarray(RGB).save(path)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(InputError, match=f"a.{suffix}: damaged"):
        read_rgb(path)


@pytest.mark.parametrize("name", ["plain.PNG", "16.tif"])
def test_too_many_pixels_are_refused(tmp_path, monkeypatch, name):
    monkeypatch.setattr(read, "MAX_PIXELS", 100)
    FORMS[name](tmp_path / name)
    with pytest.raises(InputError, match="over the limit"):
        read_rgb(tmp_path / name)


def test_stacks_and_other_channels_are_not_taken_for_colour(tmp_path):
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, PLANES, imagej=True, metadata={"axes": "ZYX"})
    with pytest.raises(InputError, match="stack"):
        read_rgb(path)
    tifffile.imwrite(path, PLANES[:2], imagej=True, metadata={"axes": "CYX"})
    with pytest.raises(NotBrightfieldError):
        read_rgb(path)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"resolution": (40000, 40000), "resolutionunit": "centimeter"}, 0.25),
        ({"resolution": (72, 72), "resolutionunit": "inch"}, 25400 / 72),
        ({"resolution": (2, 2), "imagej": True, "metadata": {"unit": "um"}}, 0.5),
        ({"ome": True, "metadata": {"PhysicalSizeX": 460, "PhysicalSizeXUnit": "nm"}}, 0.46),
        ({}, None),
    ],
)
def test_recorded_pixel_size(tmp_path, options, expected):
    tifffile.imwrite(tmp_path / "a.tif", RGB, **options)
    assert recorded_mpp(tmp_path / "a.tif") == pytest.approx(expected)


def test_pixels_that_are_not_square_are_refused(tmp_path):
    Image.fromarray(RGB).save(tmp_path / "a.tif", dpi=(50800, 25400))
    with pytest.raises(InputError, match="not square"):
        recorded_mpp(tmp_path / "a.tif")


@pytest.mark.parametrize(
    ("mode", "options"),
    [("L", {}), ("CMYK", {}), ("RGB", {"progressive": True}), ("RGB", {"subsampling": 1})],
)
def test_jpeg_forms_match_pillow(tmp_path, mode, options):
    Image.fromarray(RGB).convert(mode).save(tmp_path / "a.jpg", **options)
    with Image.open(tmp_path / "a.jpg") as image:
        expected = np.asarray(image.convert("RGB"), int)
    assert np.abs(read_rgb(tmp_path / "a.jpg") - expected).max() <= 1


def test_a_jpeg_with_a_hole_is_refused_but_one_with_a_padded_header_is_read(tmp_path, spot):
    path = tmp_path / "a.jpg"
    Image.fromarray(spot().rgb).save(path)
    content, pixels = path.read_bytes(), read_rgb(path)
    path.write_bytes(content.replace(b"\xff\xdb", b"\0\0\xff\xdb", 1))
    np.testing.assert_array_equal(read_rgb(path), pixels)
    path.write_bytes(content[:9000] + bytes(4096) + content[13096:])
    with pytest.raises(InputError, match="damaged"):
        read_rgb(path)
