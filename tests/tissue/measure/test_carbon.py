import cv2
import numpy as np
import pytest

from arrayscore.tissue.images.stains import optical_density
from arrayscore.tissue.measure.carbon import is_carbon

BLACK, BROWN, BLUE = (22, 22, 24), (120, 70, 40), (90, 100, 170)


@pytest.mark.parametrize(("brown_count", "soot_count"), [(0, 10), (1, 10), (5, 0)])
def test_black_nuclei_are_soot_only_where_hardly_any_are_brown(brown_count, soot_count):
    colours = [BLACK] * 10 + [BROWN] * brown_count + [BLUE] * (90 - brown_count)
    points = 20 + 40 * np.argwhere(np.ones((10, 10)))
    image = np.full((400, 400, 3), 255, np.uint8)
    for point, colour in zip(points.tolist(), colours, strict=True):
        cv2.circle(image, point, 7, colour, -1)
    image = cv2.GaussianBlur(image, (0, 0), 1)
    densities = optical_density(image)[points[:, 1], points[:, 0]]
    stained = np.arange(100) < 10 + brown_count
    assert np.flatnonzero(is_carbon(image, points, densities, stained)).tolist() == list(
        range(soot_count)
    )
