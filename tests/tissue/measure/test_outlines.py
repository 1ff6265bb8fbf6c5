import numpy as np
import pytest

from arrayscore.tissue.measure import outlines

ANGLES = np.arange(outlines.RAYS) * 2 * np.pi / outlines.RAYS


def ellipse(long, short):
    return np.float32([1 / np.hypot(np.cos(ANGLES) / long, np.sin(ANGLES) / short)])


@pytest.mark.parametrize(("long", "short"), [(4, 4), (6, 3)])
def test_an_ellipse_has_its_area_and_shape(long, short):
    radii = ellipse(long, short)
    assert outlines.areas(radii) == pytest.approx(np.pi * long * short, rel=0.06)
    assert outlines.elongations(radii) == pytest.approx(long / short)
    (polygon,) = outlines.nucleus_outlines(np.float32([[50, 20]]), radii, mpp=0.5)
    assert polygon[0] == pytest.approx([50 + 2 * long, 20])
    assert polygon[outlines.CORNERS // 4] == pytest.approx([50, 20 + 2 * short])


@pytest.mark.parametrize("unknown", [np.nan, 0])
def test_an_unmeasured_nucleus_is_drawn_but_has_no_area(unknown):
    radii = np.full((1, outlines.RAYS), unknown, np.float32)
    (polygon,) = outlines.nucleus_outlines(np.zeros((1, 2), np.float32), radii, mpp=1)
    assert np.hypot(*polygon.T) == pytest.approx(outlines.STAND_IN_UM)
    assert np.isnan(outlines.areas(radii)) and np.isnan(outlines.elongations(radii))


def test_territories_meet_halfway_and_end_where_there_is_no_neighbour():
    points = np.float32([[0, 0], [10, 0]])
    radii = np.full((2, outlines.RAYS), 3, np.float32)
    left, right = outlines.territory_outlines(points, radii, mpp=1)
    assert left[:, 0].max() == pytest.approx(5) and right[:, 0].min() == pytest.approx(5)
    assert left[:, 0].min() == pytest.approx(-3 - outlines.CYTOPLASM_UM)
    assert outlines.territory_outlines(points[:0], radii[:0], mpp=1).shape == (0, 16, 2)
