"""The tumour's area, its margins and distances, on made-up cells."""

from dataclasses import replace
from math import dist

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from arrayscore.tissue.measure.cell_table import CellType, cell_table
from arrayscore.tissue.measure.measurement import Masks, Measurement
from arrayscore.tissue.results.pooling import pool
from arrayscore.tissue.score import nests, spatial
from arrayscore.tissue.score.assessment import assess
from arrayscore.tissue.score.calling import called
from arrayscore.tissue.score.markers import marker_of
from arrayscore.tissue.score.regions import Region

FOXP3 = marker_of("foxp3")


def spot_of(tumour, stroma, immune, tissue, mpp=1.0):
    """Cells are rows of (x, y) in µm, and the mask of tissue has pixels of 4 µm."""
    groups = [np.reshape(group, (-1, 2)) for group in (tumour, stroma, immune)]
    kinds = np.repeat([0, 1, 2], [len(group) for group in groups])
    x, y = np.vstack(groups).T / mpp - 0.5
    columns = {"x": x, "y": y, "p_epithelial": kinds == 0, "p_positive": kinds == 2}
    nothing = np.zeros_like(tissue)
    masks = Masks(tissue, tissue, fat=nothing, blurred=nothing, folded=nothing)
    height, width = (round(4 * side / mpp) for side in tissue.shape)
    cells = cell_table(columns | {"dab": kinds == 2})
    return Measurement(mpp, width, height, extent=masks.extent(16e-6), nuclei=cells, masks=masks)


def lattice(left, right, spacing=8, bottom=400):
    return np.mgrid[left:right:spacing, 2:bottom:spacing].reshape(2, -1).T


def half_tumour(immune, stroma_from=206):
    tissue = np.ones((100, 100), bool)
    return spot_of(lattice(2, 200), lattice(stroma_from, 400), immune, tissue)


def scores_of(spot, **options):
    return assess(spot, FOXP3, **options).answer.scores


def random_spot(seed):
    rng = np.random.default_rng(seed)
    points = rng.uniform(0, (200, 160), (330, 2))
    in_blobs = cdist(points, rng.uniform(30, 130, (2, 2))).min(axis=1) < 50
    is_tumour = rng.random(len(points)) < np.where(in_blobs, 0.85, 0.1)
    is_immune = ~is_tumour & (rng.random(len(points)) < 0.5)
    tissue = np.ones((40, 50), bool)
    tissue[:, 44:] = tissue[10:16, 12:20] = False
    others = points[~is_tumour & ~is_immune]
    return spot_of(points[is_tumour], others, points[is_immune], tissue, mpp=(0.5, 0.25)[seed % 2])


def plain_map(spot):
    """Work it all out from the distances between every pair of places."""
    points = (spot.nuclei.points + 0.5) * spot.mpp
    types = spot.nuclei.cell_type
    in_nest = np.zeros(len(points), bool)
    for index in np.flatnonzero(types == CellType.TUMOUR):
        near = types[[dist(points[index], other) <= nests.NEST_UM for other in points]].tolist()
        company = near.count(CellType.TUMOUR)
        everyone = company + near.count(CellType.STROMA)
        in_nest[index] = company >= nests.NEST_CELLS and company >= nests.NEST_SHARE * everyone

    places = 4 * np.mgrid[-4:44, -4:54].reshape(2, -1).T[:, ::-1]  # and some around the image
    in_image = ((places >= 0) & (places < (200, 160))).all(axis=1)
    between = cdist(places, places)
    to_cells = cdist(places, points // 4 * 4)
    to_nests = to_cells[:, in_nest].min(axis=1)
    bodies = in_image & (to_nests <= nests.REACH_UM) & (to_nests == to_cells.min(axis=1))
    occupied = to_cells.min(axis=1) == 0
    occupied[in_image] |= spot.masks.stained.ravel()

    def swept_by_discs(mask, radius):
        fits = ~(between[:, ~mask] <= radius).any(axis=1)
        return (between[:, fits] <= radius).any(axis=1)

    tissue = ~swept_by_discs(~occupied, nests.HOLE_UM)
    tumour = tissue & ~swept_by_discs(~bodies, nests.GAP_UM)
    wide_stroma = in_image & swept_by_discs(~in_image | tissue & ~tumour, nests.SLIVER_UM)
    inwards = between[:, wide_stroma].min(axis=1)
    edge = np.where(tumour, 2 - inwards, between[:, tumour].min(axis=1) - 2)
    return in_nest, *(values[in_image].reshape(40, 50) for values in (tissue, tumour, edge))


@pytest.mark.parametrize("seed", range(3))
def test_the_geometry_is_that_of_a_slow_plain_version(seed):
    spot = called(random_spot(seed), FOXP3)
    in_nest, tissue, tumour, edge = plain_map(spot)
    found = nests.nest_map(spot)
    assert 0.1 < tumour.mean() < 0.7 and 0 < in_nest.sum() < spot.nuclei.epithelial.sum()
    assert (found.in_nest == in_nest).all() and (found.tumour == tumour).all()
    assert found.edge_um == pytest.approx(edge, abs=1e-3)

    points = (spot.nuclei.points + 0.5) * spot.mpp
    immune = points[spot.nuclei.stained]
    values = spatial.densities(spot)
    bands = {"inner": tumour & (edge >= -50), "outer": tissue & ~tumour & (edge <= 50)}
    for side, band in bands.items():
        count = sum(band[int(y // 4), int(x // 4)] for x, y in immune)
        area_mm2 = (band & spot.masks.stained).sum() * 16e-6
        assert values[f"{side}_margin_per_mm2"] == pytest.approx(count / area_mm2)
    nearest = [min(dist(cell, other) for other in immune) for cell in points[in_nest]]
    assert values["nearest_immune_um"] == pytest.approx(np.mean(nearest), abs=1e-3)


def test_a_straight_edge_has_a_band_on_either_side():
    deep, inside, beside, far = ([[x, y] for y in range(22, 400, 40)] for x in (62, 174, 203, 302))
    scores = scores_of(half_tumour([*deep, *inside[:4], *np.add(beside, (7, 0)), *far]))
    assert scores.tumour_mm2 == pytest.approx(0.08, abs=0.002)
    assert scores.inner_margin_mm2 == scores.outer_margin_mm2 == pytest.approx(0.02, abs=0.0015)
    assert scores.tumour_per_mm2 == pytest.approx(14 / 0.08, rel=0.03)
    assert scores.inner_margin_per_mm2 == pytest.approx(4 / 0.02, rel=0.05)
    assert scores.outer_margin_per_mm2 == pytest.approx(10 / 0.02, rel=0.05)


def test_lymphocytes_that_press_against_a_nest_are_not_in_it():
    scores = scores_of(half_tumour(lattice(202, 220), stroma_from=226))
    assert scores.tumour_per_mm2 == 0 and scores.outer_margin_per_mm2 > 5000


def test_stray_tumour_cells_in_the_stroma_make_no_nest():
    strays = lattice(6, 400, spacing=16)
    spot = spot_of(strays, lattice(2, 400), [[50, 50]], np.ones((100, 100), bool))
    scores = scores_of(spot)
    assert (scores.tumour_mm2, scores.inner_margin_per_mm2) == (0, None)
    assert scores.outer_margin_per_mm2 is None and scores.nearest_immune_um is None


def test_glass_and_folds_are_neither_stroma_nor_an_edge():
    tissue = np.zeros((100, 100), bool)
    tissue[:, :52] = True
    spot = spot_of(lattice(2, 200), [[30, 30]], [[62, 62]], tissue)
    assert scores_of(spot).inner_margin_mm2 == 0

    spot = half_tumour([[302, 62]])
    folded = np.zeros((100, 100), bool)
    folded[:, 90:] = True
    masks = replace(spot.masks, folded=folded)
    cells = spot.nuclei.take(spot.nuclei.x < 359)
    scores = scores_of(replace(spot, masks=masks, extent=masks.extent(16e-6), nuclei=cells))
    assert scores.stroma_mm2 == pytest.approx(0.064, abs=0.002)


def test_what_a_reader_skips_is_in_no_band():
    spot = half_tumour([[222, 62], [222, 302]])
    bottom = Region("skip", (((0, 200), (400, 200), (400, 400), (0, 400)),))
    whole, top = scores_of(spot), scores_of(spot, regions=[bottom])
    for name in ("tumour_mm2", "inner_margin_mm2", "outer_margin_mm2", "nest_cells"):
        assert getattr(top, name) == pytest.approx(getattr(whole, name) / 2, rel=0.1)


def test_a_patient_has_the_figures_of_all_her_tissue_and_a_cold_spot_counts():
    hot = scores_of(half_tumour(lattice(222, 240, spacing=20)))
    tissue = np.ones((50, 100), bool)
    cold = scores_of(spot_of(lattice(2, 200, bottom=200), lattice(206, 400, 8, 200), [], tissue))
    assert cold.nearest_immune_um == spatial.FURTHEST_UM
    both = pool([hot, cold], [1, 1], None, "pool")
    assert both.nest_cells == hot.nest_cells + cold.nest_cells == 1875
    assert both.nearest_immune_um == pytest.approx((2 * hot.nearest_immune_um + 200) / 3, abs=0.01)
    assert both.outer_margin_per_mm2 == pytest.approx(2 / 3 * hot.outer_margin_per_mm2, rel=0.04)
