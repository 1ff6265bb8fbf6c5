import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from arrayscore.tissue.images.glass import glass_colour, unscanned, white_balance
from arrayscore.tissue.images.stains import DAB, HAEMATOXYLIN, optical_density, separate


@given(st.floats(0, 0.7), st.floats(0, 0.7))
def test_separation_undoes_beer_lambert(blue, brown):
    rgb = np.round(255 * 10 ** -(blue * HAEMATOXYLIN + brown * DAB)).astype(np.uint8)
    stains = separate(optical_density(rgb[None, None]))[0, 0]
    assert stains == pytest.approx([blue, brown, 0], abs=0.02)


@pytest.mark.parametrize("tint", [(1, 1, 1), (0.95, 0.93, 0.8), (0.7, 0.7, 0.72)])
def test_white_balance_removes_the_tint_of_glass(spot, tint):
    rgb = spot().rgb
    tinted = white_balance((rgb * tint).round().astype(np.uint8), mpp=0.5)
    assert tinted[:20, :20].mean() > 253
    assert np.abs(tinted - white_balance(rgb, mpp=0.5).astype(int)).mean() < 1.5


@pytest.mark.parametrize("padding", [0, 255])
@pytest.mark.parametrize("tint", [0.9, (0.96, 0.9, 0.76)])
@pytest.mark.parametrize("kind", ["epithelial", "empty"])
@pytest.mark.parametrize("area", [np.s_[-200:], np.s_[-200:, :300]])
def test_padding_is_not_taken_for_glass(spot, padding, tint, kind, area):
    rgb = (spot(kind=kind).rgb * tint).astype(np.uint8)
    padded = np.pad(rgb, ((0, 200), (0, 0), (0, 0)), mode="edge")
    padded[area] = padding
    assert glass_colour(padded, mpp=0.5) == pytest.approx(glass_colour(rgb, mpp=0.5), abs=1)
    assert (white_balance(padded, mpp=0.5)[area] == 255).all()


def test_clipped_glass_is_white(spot):
    bright = np.clip(spot(kind="stroma").rgb * 1.1, 0, 255).astype(np.uint8)
    assert glass_colour(bright, mpp=0.5).tolist() == [255] * 3


def test_black_nuclei_at_the_edge_are_not_padding(spot):
    rgb = spot().rgb.copy()
    rgb[:30, 100:160] = 0
    assert not unscanned(rgb, mpp=0.5).any()
