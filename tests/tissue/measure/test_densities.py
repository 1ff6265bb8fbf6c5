import numpy as np
import pytest

from arrayscore.tissue.images.stains import DAB, HAEMATOXYLIN, optical_density, separate
from arrayscore.tissue.measure import counterstain, outlines
from arrayscore.tissue.measure.network import MPP
from arrayscore.tissue.measure.nuclei import INNER_SHARE, nucleus_densities
from training.teacher import picture

ANGLES = np.arange(outlines.RAYS) * 2 * np.pi / outlines.RAYS


@pytest.mark.parametrize("seed", range(5))
def test_a_nucleus_has_the_mean_density_of_its_pixels(seed):
    rng = np.random.default_rng(seed)
    long, short = rng.uniform(5, 8), rng.uniform(3.5, 5)
    y, x = (np.indices((81, 81)) - 40) * MPP
    reach = np.hypot(x / long, y / short)
    dab = 0.2 + 0.8 * reach**2 + 0.03 * x  # darkest at the envelope, as Ki-67 often is
    image = picture(np.float32(dab * (reach < 1))[..., None] * DAB)
    radii = np.float32([1 / np.hypot(np.cos(ANGLES) / long, np.sin(ANGLES) / short)])
    (found,) = nucleus_densities(image, np.float32([[40, 40]]), radii)
    expected = optical_density(image)[reach < INNER_SHARE].mean(axis=0)
    assert found == pytest.approx(expected, rel=0.05)


def test_a_nucleus_at_the_edge_or_without_an_outline_is_read():
    image = picture(np.full((9, 9, 3), 0.5, np.float32))
    radii = np.float32([[6] * outlines.RAYS, [np.nan] * outlines.RAYS])
    found = nucleus_densities(image, np.float32([[0, 0], [8, 8]]), radii)
    assert found == pytest.approx(0.5, abs=0.01)


def stripes(blue):
    density = np.zeros((200, 200, 3), np.float32)
    density[:80] = blue * HAEMATOXYLIN
    density[120:] = 0.6 * DAB
    return picture(density)


def test_a_pale_counterstain_is_deepened_and_its_dab_is_left():
    density = optical_density(counterstain.with_usual_counterstain(stripes(0.25)))
    assert density[40, 100, 0] == pytest.approx(counterstain.USUAL_LEVEL, abs=0.02)
    assert separate(density[160, 100])[:2] == pytest.approx([0, 0.6], abs=0.02)
    assert not density[100].any()


@pytest.mark.parametrize("blue", [0, 0.9])
def test_a_strong_counterstain_or_none_is_left(blue):
    image = stripes(blue)
    assert np.array_equal(counterstain.with_usual_counterstain(image), image)
