"""Sections are laid on each other rightly, or else not at all."""

import cv2
import numpy as np
import pytest

from arrayscore.tissue.grid.alignment import align
from arrayscore.tissue.grid.looks import look_at
from arrayscore.tissue.sections import align_sections
from benchmarks import alignment as benchmark

POINTS = np.array([(200.0, 200.0), (420, 260), (320, 320), (250, 450)])


@pytest.mark.parametrize(("turn", "is_mirrored"), [(0, False), (113, False), (250, True)])
def test_another_stain_is_found_however_it_lies(spot, turn, is_mirrored):
    other, expected = benchmark.posed(spot(percent=70).rgb, POINTS, turn, is_mirrored)
    alignment = align_sections(spot().rgb, other)
    assert alignment.carry(POINTS) == pytest.approx(expected, abs=4)
    assert alignment.holds_at(POINTS).all()
    assert alignment.coverage > 0.9


def test_points_are_those_of_the_slide_whatever_its_pixel_size(spot):
    rgb = spot().rgb
    thumbnail = cv2.resize(rgb, (400, 400), interpolation=cv2.INTER_AREA)
    side = 2 * len(rgb)
    on_slide = look_at(thumbnail[::-1].copy(), mpp=0.25, box=(5000, 700, side, side))
    expected = POINTS * [2, -2] + [5000, 700 + side]
    assert align(look_at(rgb, mpp=0.5), on_slide).carry(POINTS) == pytest.approx(expected, abs=3)


def test_the_map_does_not_hold_where_the_tissue_is_another(spot):
    torn = spot().rgb.copy()
    torn[:, 400:] = spot(seed=1).rgb[:, 400:]
    alignment = align_sections(spot().rgb, torn)
    assert alignment.holds_at([(200, 320), (520, 320)]).tolist() == [True, False]


def test_what_unrelated_cores_share_is_no_evidence(spot):
    """They have one outline, a dark edge, and a straight fold."""
    looks = []
    for seed in range(3):
        faults = np.ones(spot(seed=seed).rgb.shape)
        cv2.circle(faults, (320, 320), 235, (0.6,) * 3, 30)
        cv2.line(faults, (120, 250), (520, 300), (0.5,) * 3, 20)
        looks.append(look_at((spot(seed=seed).rgb * faults).astype(np.uint8)))
    assert not any(align(looks[index - 1], looks[index]) for index in range(3))


@pytest.mark.parametrize("shape", [(300, 300), (3, 500), (1, 1)])
@pytest.mark.parametrize("grey", [0, 120, 243])
def test_a_blank_picture_is_aligned_with_nothing(spot, shape, grey):
    blank = np.full((*shape, 3), grey, np.uint8)
    assert align_sections(blank, spot().rgb) is None
    assert align_sections(blank, blank) is None


@pytest.mark.parametrize("stain", benchmark.STAINS)
def test_real_serial_sections_turned_and_mirrored(data, stain):
    assert np.median(benchmark.landmark_errors("he", stain, 250, True)) < 0.01


def test_unrelated_real_spots_are_not_aligned(data):
    found = benchmark.unrelated(benchmark.real_spots(["spots/ki67_renal/*"]))
    assert len(found) == 10
    assert not any(alignment and alignment.is_decisive for alignment in found)
