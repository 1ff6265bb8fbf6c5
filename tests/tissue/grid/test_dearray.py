import cv2
import numpy as np
import pytest

from arrayscore.tissue.grid.cores import ArrayMap, Core
from arrayscore.tissue.grid.dearray import find_grid
from arrayscore.tissue.grid.evidence import is_one_piece
from arrayscore.tissue.grid.fit import fit_map
from benchmarks import grids, map_fits


def overview(places, glass=(240, 240, 240), turn=8):
    rng, image = np.random.default_rng(0), np.full((520, 620, 3), glass, float)
    for row, column in places:
        z = (column + 1j * row) * 56 * np.exp(1j * np.radians(turn)) + 150 + 70j
        disc = cv2.circle(np.zeros(image.shape[:2]), (round(z.real), round(z.imag)), 20, 1, -1) > 0
        image[disc] *= 1 - rng.uniform(0.3, 1, (disc.sum(), 1)) * rng.uniform(0.1, 0.4) * [
            1,
            1,
            0.6,
        ]
    return image.astype(np.uint8)


def present(positions):
    return {(p.row - 1, p.column - 1) for p in positions if p.present and p.row}


@pytest.mark.parametrize("glass", [(255, 255, 255), (238, 228, 190), (190, 190, 195)])
def test_a_lost_row_black_edges_a_coverslip_and_a_control(glass):
    places = {(r, c) for r in (0, 1, 3, 4, 5) for c in range(6)} - {(1, 1), (4, 5)}
    image = overview([*places, (-0.5, 7.6)], glass)
    image[:, :25], image[500:504] = 0, 90
    found = find_grid(image)
    assert present(found) == places
    assert sum(not p.row for p in found) == 1
    assert np.median([p.diameter for p in found]) == pytest.approx(41, abs=4)


@pytest.mark.parametrize("fill", [225, 255])
def test_only_boxes_around_the_spots_were_scanned(fill):
    places = set(np.ndindex(2, 3))
    scanned, image = overview(places - {(0, 1)}, turn=0), np.full((520, 620, 3), fill, np.uint8)
    for row, column in places:
        box = np.s_[44 + 56 * row : 96 + 56 * row, 124 + 56 * column : 176 + 56 * column]
        image[box] = scanned[box]
    assert present(find_grid(image)) == places - {(0, 1)}


def test_fragments_are_one_spot_and_one_between_places_is_doubtful():
    places = {(r, c) for r in range(5) for c in range(6)} - {(2, 2), (2, 3)}
    image = overview([*places, (2, 2.45)], turn=0)
    image[66:74, 120:180] = 240
    found = find_grid(image)
    assert sum(p.present for p in found) == 29
    assert [p.row for p in found if p.doubt] == [3]


def test_glass_and_one_spot_have_no_grid(spot):
    assert find_grid(overview([])) == find_grid(spot().rgb) == []


def test_simulated_grids_and_maps_never_give_a_wrong_patient():
    rng = np.random.default_rng(1)
    truths = [grids.simulated_grid(rng) for _ in range(8)]
    assert grids.share_placed(truths, rng) >= 0.995
    taken, wrong = np.sum([grids.map_trial(truth, rng, gaps=True) for truth in truths], axis=0)
    assert taken >= 7 and wrong == 0
    assert [grids.map_trial(truth, rng, gaps=False) for truth in truths] == [(False, 0)] * 8


@pytest.mark.parametrize("seed", [*range(8), 2435, 3851])
def test_the_usual_designs_never_give_a_wrong_patient(seed):
    """In the last two, an edge row is lost and a lane is as wide as a lost row."""
    assert map_fits.trial(seed)[2] == 0


def fitted(on_slide, in_map, orientation=None):
    positions = grids.place(100.0 * np.array(sorted(on_slide))[:, ::-1])
    cells = {cell: Core(str(cell), str(cell), "patient") for cell in in_map}
    return fit_map(positions, ArrayMap("map", cells, {}), orientation)


def test_a_lost_edge_row_needs_a_numbered_orientation():
    whole, rest = set(np.ndindex(5, 7)), set(np.ndindex(4, 7))
    assert fitted(rest, whole).chosen is fitted(rest, whole, "same").chosen is None
    tops = {fitted(rest, whole, f"same:{n}").chosen.cells["A-1"] for n in (1, 2)}
    assert tops == {(0, 0), (1, 0)}


def test_a_wrong_map_or_orientation_is_not_taken():
    whole = set(np.ndindex(6, 8))
    gappy = whole - {(0, 0), (0, 1), (0, 2), (1, 0), (3, 4)}
    assert fitted(gappy, gappy).chosen.label == "same:1"
    assert fitted(gappy, gappy, "turn180").chosen is None
    assert "another block" in fitted(whole, gappy).problem


def test_one_core_off_the_grid_only_proposes_the_orientation():
    body = set(np.ndindex(5, 6))
    fitting = fitted(body | {(4.1, 7.5)}, body | {(0, -2)})
    assert (fitting.chosen, fitting.likeliest) == (None, "turn180:1")


def test_one_missing_corner_is_never_enough():
    gappy = set(np.ndindex(4, 6)) - {(0, 0)}
    assert fitted(gappy, gappy).chosen is None
    assert fitted(gappy, gappy, "same").chosen.label == "same:1"


def test_dust_does_not_become_spots():
    places, rng = set(np.ndindex(4, 5)) - {(1, 1), (2, 3)}, np.random.default_rng(0)
    image = overview(places, turn=0)
    for x, y in ((206, 126), (318, 182), (520, 400), (90, 420)):
        for dx, dy in rng.integers(-14, 14, (14, 2)).tolist():
            cv2.circle(image, (x + dx, y + dy), 2, (110, 110, 110), -1)
    found = find_grid(image)
    assert present(found) == places and all(p.row for p in found)


def test_real_overviews(data):
    assert grids.detection_f1() > 0.985
    for name, count, shape in (
        ("he_six_sectors.jpeg", 94, (12, 8)),
        ("ihc_5x7.png", 32, (5, 7)),
        ("he_9x6.png", 60, (9, 6)),
    ):
        found = grids.dearray(data / "overviews" / "other" / name)[0]
        assert sum(p.present for p in found) == count
        assert tuple(np.max(list(present(found)), axis=0) + 1) == shape


def discs(centres, radius):
    image = np.full((400, 400, 3), 244, np.uint8)
    for centre in centres:
        cv2.circle(image, centre, radius, (190, 180, 215), -1)
    is_tissue = image[..., 0] < 244
    image[is_tissue] -= np.random.default_rng(0).integers(0, 60, (is_tissue.sum(), 1), np.uint8)
    return image


@pytest.mark.parametrize("tear", [200, 270])
def test_a_torn_spot_full_of_glands_is_one_piece(tear):
    image = discs([(200, 200)], 150)
    for x, y in np.ndindex(7, 7):
        cv2.circle(image, (50 + 50 * x, 50 + 50 * y), 6, (244, 244, 244), -1)
    cv2.line(image, (tear, 0), (tear + 10, 400), (244, 244, 244), 12)
    assert is_one_piece(image)


@pytest.mark.parametrize("count", [2, 3, 4])
def test_a_few_spots_close_together_are_not_one_piece(count):
    centres = [(140, 140), (260, 140), (140, 260), (260, 260)]
    assert not is_one_piece(discs(centres[:count], 55))
