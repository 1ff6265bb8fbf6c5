"""Honeycombs, cores of two sizes, and several arrays, on simulated overviews."""

import cv2
import numpy as np
import pytest

from arrayscore.tissue.grid.arrays import find_arrays, find_grid_within
from arrayscore.tissue.grid.dearray import find_grid
from benchmarks import grids

PITCH = 30
DIAMETER = 22


def block(rows, columns, corner=(40, 40), *, turn=0, pitch=PITCH, diameter=DIAMETER, inset=None):
    """Return (x, y, diameter) by row and column. Rows of the parity ``inset`` are set in."""
    discs = {}
    for row, column in np.ndindex(rows, columns):
        place = column + 1j * row
        if inset is not None:
            place = column + (row % 2 == inset) / 2 + 0.87j * row
        centre = place * pitch * np.exp(1j * np.radians(turn)) + complex(*corner)
        discs[row + 1, column + 1] = centre.real, centre.imag, diameter
    return discs


def picture(*blocks):
    discs = [disc for one_block in blocks for disc in one_block.values()]
    width, height = np.max(discs, axis=0)[:2].astype(int) + 50
    rng = np.random.default_rng(0)
    image = np.full((height, width, 3), 240.0)
    for x, y, diameter in discs:
        mask = cv2.circle(np.zeros((height, width)), (round(x), round(y)), diameter // 2, 1, -1) > 0
        image[mask] *= 1 - rng.uniform(0.1, 0.4, (mask.sum(), 1)) * [1, 1, 0.6]
    return image.astype(np.uint8)


def arrays_of(*blocks):
    image = picture(*blocks)
    return find_arrays(image, (0, 0, *image.shape[1::-1]))


def assert_as_drawn(positions, discs):
    spots = {(spot.row, spot.column): spot for spot in positions if spot.present and spot.row}
    assert spots.keys() == discs.keys()
    for place, spot in spots.items():
        x, y, diameter = discs[place]
        assert (spot.x, spot.y) == pytest.approx((x, y), abs=3)
        assert spot.diameter == pytest.approx(diameter, rel=0.2)
        assert not spot.doubt


@pytest.mark.parametrize("inset", [0, 1])
@pytest.mark.parametrize("by_columns", [False, True])
def test_a_honeycomb_has_its_rows_and_columns(inset, by_columns):
    discs = block(6, 7, (70, 40), turn=7, inset=inset)
    if by_columns:
        discs = {(column, row): (y, x, size) for (row, column), (x, y, size) in discs.items()}
    lost = discs.pop((4, 3))
    positions = find_grid(picture(discs))
    assert_as_drawn(positions, discs)
    (empty,) = [position for position in positions if not position.present]
    assert (empty.x, empty.y) == pytest.approx(lost[:2], abs=3)


def test_a_honeycomb_keeps_the_number_of_a_lost_row():
    discs = {place: disc for place, disc in block(8, 6, inset=1).items() if place[0] != 3}
    assert_as_drawn(find_grid(picture(discs)), discs)


def test_a_honeycomb_that_looks_the_same_in_a_mirror_is_doubtful():
    discs = block(5, 6, inset=1)
    del discs[2, 6], discs[4, 6]
    spots = [position for position in find_grid(picture(discs)) if position.present]
    assert len(spots) == 28
    assert all("staggered" in spot.doubt for spot in spots)


def test_a_honeycomb_whose_outline_shows_no_direction_is_doubtful():
    discs = block(7, 9, inset=1).values()
    middle = block(7, 9, inset=1)[4, 5][:2]
    hexagon = [(x, y) for x, y, _ in discs if np.hypot(x - middle[0], y - middle[1]) < 3.1 * PITCH]
    assert all(spot.doubt for spot in grids.place(np.array(hexagon)) if spot.present)


def test_honeycombs_with_lost_cores_put_no_spot_in_a_wrong_place_unsaid():
    right, wrong = grids.honeycombs(np.random.default_rng(1), count=12, loss=0.2)
    assert right > 0.6 and wrong == 0


@pytest.mark.parametrize(("count", "diameter"), [(4, 44), (1, 36), (4, 70)])
def test_large_cores_beside_the_grid_are_one_spot_each(count, diameter):
    usual = block(5, 8)
    large = block(1, count, (60, 250), pitch=1.25 * diameter, diameter=diameter)
    (array,) = arrays_of(usual, large)
    assert_as_drawn(array.positions, usual)
    extras = [spot.diameter for spot in array.positions if not spot.row]
    assert extras == pytest.approx([diameter] * count, abs=5)


def test_small_cores_beside_the_grid_are_found():
    usual = block(3, 4, (50, 50), pitch=56, diameter=44)
    (array,) = arrays_of(usual, block(1, 4, (50, 260), diameter=20))
    assert_as_drawn(array.positions, usual)
    assert sum(not spot.row for spot in array.positions) == 4


def test_a_row_of_small_cores_in_the_grid_has_its_places():
    discs = block(4, 5, pitch=56, diameter=44)
    for column in range(1, 6):
        discs[4, column] = *discs[4, column][:2], 18
    (array,) = arrays_of(discs)
    assert {(spot.row, spot.column) for spot in array.positions if spot.present} == discs.keys()


def test_large_cores_in_the_grid_have_their_places():
    discs = block(4, 6, pitch=48)
    for place in [(1, column) for column in range(1, 7)] + [(3, 3)]:
        discs[place] = *discs[place][:2], 38
    (array,) = arrays_of(discs)
    assert_as_drawn(array.positions, discs)
    assert all(spot.row for spot in array.positions)


@pytest.mark.parametrize(
    "second",
    [
        block(4, 5, (260, 40), turn=12),
        block(4, 5, (330, 40)),
        block(4, 4, (40, 300), inset=1),
        block(3, 3, (270, 50), pitch=56, diameter=44),
    ],
    ids=["turned", "far off", "a honeycomb below", "of larger cores"],
)
def test_two_arrays_each_have_their_grid(second):
    first = block(4, 5)
    arrays = arrays_of(second, first)
    for array, discs in zip(arrays, (first, second), strict=True):
        assert_as_drawn(array.positions, discs)
        assert array.area


@pytest.mark.parametrize("lane", [1.5, 2.5, 3.5])
def test_sectors_and_a_block_of_controls_are_one_array(lane):
    right = block(5, 4, (40 + (3 + lane) * PITCH, 40))
    (array,) = arrays_of(block(5, 4), right, block(2, 2, (520, 55)))
    assert array.area is None
    assert sum(spot.present and bool(spot.row) for spot in array.positions) == 40


def test_an_outlined_area_has_its_own_grid():
    right = block(4, 3, (160, 40))
    image = picture(block(4, 3), right)
    bounds = (1000, 500, 2 * image.shape[1], 2 * image.shape[0])
    positions = find_grid_within(image, bounds, (1260, 0, 9000, 9000))
    on_slide = {
        place: (1000 + 2 * x, 500 + 2 * y, 2 * size) for place, (x, y, size) in right.items()
    }
    assert_as_drawn(positions, on_slide)
    assert find_grid_within(image, bounds, (0, 0, 900, 400)) == []
