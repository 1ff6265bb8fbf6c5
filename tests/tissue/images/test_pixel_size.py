import pytest

from arrayscore.errors import InputError
from arrayscore.tissue.images.pixel_size import mpp_from_discs


def test_the_diameter_gives_the_scale_despite_empty_positions(save):
    paths = [save("a.png"), save("b.png", kind="empty"), save("c.png", kind="stroma")]
    assert mpp_from_discs(paths, 0.26) == pytest.approx(0.5, rel=0.05)


def test_discs_at_different_scales_are_refused(save):
    with pytest.raises(InputError, match="differ in scale"):
        mpp_from_discs([save("a.png"), save("b.png", diameter_um=130)], 0.6)


def test_real_spots_and_fields(data):
    # The two sets are scans of the same frame size at 0.23 and 0.46 µm a pixel.
    fine, coarse = (
        mpp_from_discs(sorted((data / "spots" / name).iterdir()), 0.66)
        for name in ("ki67_prostate", "ki67_renal")
    )
    assert (fine, coarse) == pytest.approx((0.23, 0.46), rel=0.1)
    with pytest.raises(InputError, match="no whole round spot"):
        mpp_from_discs(sorted((data / "spots" / "breast_epcam").iterdir()), 0.6)
