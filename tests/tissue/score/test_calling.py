"""Calling, counting and drawing cells that the tests make up, so that no network has a say."""

import re
from dataclasses import replace

import numpy as np
import pytest

from arrayscore.tissue.export.overlay import draw_overlay
from arrayscore.tissue.measure.cell_table import MEASURED, CellType, cell_table
from arrayscore.tissue.measure.measurement import Extent, Measurement
from arrayscore.tissue.score.assessment import assess
from arrayscore.tissue.score.calling import called
from arrayscore.tissue.score.markers import MARKERS, MarkerSettings, marker_of
from arrayscore.tissue.score.reasons import Why, has_any
from arrayscore.tissue.score.regions import Region
from arrayscore.tissue.score.teaching.lesson import taught
from arrayscore.tissue.score.teaching.marks import Mark, marked_cells

LEFT_HALF = ((0, 0), (250, 0), (250, 500), (0, 500))


def random_spot(**columns):
    rng = np.random.default_rng(0)
    values = {name: rng.random(1000) for name in MEASURED}
    values |= {"x": 500 * values["x"], "y": 500 * values["y"], "ground": np.zeros(1000)}
    values |= {name: np.full(1000, value) for name, value in columns.items()}
    return Measurement(1, 500, 500, extent=Extent(0.25), nuclei=cell_table(values))


def with_left_half_as(cell, spot):
    return taught(spot, None, marked_cells(spot, [Mark(cell, rings=(LEFT_HALF,))], (0, 0)))


@pytest.mark.parametrize("key", MARKERS)
def test_no_marker_or_mark_changes_what_was_measured_or_a_marked_type(key):
    spot = random_spot()
    cells = called(with_left_half_as("normal", spot), marker_of(key)).nuclei
    assert cells.as_frame().equals(spot.nuclei.as_frame())
    assert cells.marked.any() and cells.of_type(CellType.NORMAL)[cells.marked].all()
    assert not cells.counted[cells.marked].any()
    assert (cells.of_type(CellType.TUMOUR) == (cells.p_tumour > 0.5)).all()


@pytest.mark.parametrize("key", MARKERS)
def test_posteriors_are_only_of_scores_that_the_marker_lists(key):
    marker = marker_of(key)
    assessment = assess(random_spot(), marker)
    assert assessment.answer.status == "scored"
    assert all(marker.lists(name) for name in assessment.posteriors)
    for name in ("hot_spot_percent", "positive_per_mm2", "her2_score"):
        if not marker.lists(name):
            assert getattr(assessment.answer.scores, name) is None


def test_a_spot_is_referred_over_a_quickscore_only_where_one_is_asked_for():
    def is_uncertain(marker):
        spot = random_spot(p_epithelial=1, p_positive=0.55, cytoplasm=0)
        spot = replace(spot, nuclei=replace(spot.nuclei, p_positive=0.2 + 0.6 * spot.nuclei.dab))
        return has_any(assess(spot, marker).answer.reasons, Why.UNCERTAIN_SCORE)

    assert is_uncertain(marker_of("er"))
    assert not is_uncertain(marker_of("ki67"))
    assert is_uncertain(marker_of("ki67", MarkerSettings(scores=("quickscore",))))


def test_marks_leave_the_untaught_count_as_it_was():
    spot = random_spot()
    before = assess(spot, marker_of("er"))
    after = assess(with_left_half_as("stroma", spot), marker_of("er"))
    assert after.untaught_cells == before.untaught_cells == before.answer.scores.epithelial_nuclei
    assert after.answer.scores.epithelial_nuclei < 0.6 * after.untaught_cells


def test_an_immune_marker_without_any_tumour_has_only_stroma():
    scores = assess(random_spot(p_epithelial=0), marker_of("cd8")).answer.scores
    assert (scores.tumour_mm2, scores.tumour_per_mm2) == (0, None)
    assert scores.stroma_per_mm2 == scores.positive_per_mm2 > 0


@pytest.mark.parametrize("kind", ["score", "skip"])
def test_cells_outside_the_regions_get_no_ring(kind):
    marker = marker_of("er")
    spot = random_spot()
    moved = tuple((x + 1000, y + 2000) for x, y in LEFT_HALF)
    overlay = draw_overlay(called(spot, marker), marker, [Region(kind, (moved,))], (1000, 2000))
    rings = re.findall(r"M(-?\d+) -?\d+a(\d+)", overlay.decode())
    on_the_left = [int(start) + int(radius) < 2500 for start, radius in rings]
    assert len(rings) == assess(spot, marker, regions=[Region(kind, (LEFT_HALF,))]).nuclei
    assert np.mean(on_the_left) == pytest.approx(1 if kind == "score" else 0, abs=0.01)
