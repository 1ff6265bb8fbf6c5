import cv2
import numpy as np
import pytest

from arrayscore.tissue.measure.enclosed import enclosed_cells

CENTRE = (60, 48)
NO_NUCLEI = np.zeros((0, 2), np.float32), np.zeros(0, bool)


def ring(inside=0.3, wall=1.2, degrees=360):
    dab = np.zeros((100, 120), np.float32)
    cv2.circle(dab, CENTRE, 12, inside, -1)
    cv2.ellipse(dab, CENTRE, (12, 12), 0, 0, degrees, wall, 4)
    return cv2.GaussianBlur(dab, (0, 0), 1)


def test_a_dense_membrane_gives_its_cell_away():
    (point,) = enclosed_cells(ring(), *NO_NUCLEI)
    assert point == pytest.approx(CENTRE, abs=4)


@pytest.mark.parametrize(
    "other", [{"inside": 0}, {"inside": 1.2}, {"inside": 0.1, "wall": 0.2}, {"degrees": 220}]
)
def test_a_lumen_a_lump_and_a_faint_or_open_ring_are_no_cells(other):
    assert not len(enclosed_cells(ring(**other), *NO_NUCLEI))


@pytest.mark.parametrize(("x", "stained", "count"), [(62, False, 0), (90, False, 1), (90, True, 0)])
def test_a_found_cell_and_a_gap_among_stained_nuclei_are_not_added(x, stained, count):
    assert len(enclosed_cells(ring(), np.float32([[x, 48]]), np.array([stained]))) == count
