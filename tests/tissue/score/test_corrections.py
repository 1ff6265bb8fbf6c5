from itertools import combinations

import cv2
import numpy as np
import pytest

from arrayscore.tissue.export.looks import GRADES, looks_of, shares_of
from arrayscore.tissue.measure.cell_table import MEASURED, cell_table
from arrayscore.tissue.measure.measurement import Extent, Measurement
from arrayscore.tissue.measure.pictures import channels_of
from arrayscore.tissue.score.assessment import assess
from arrayscore.tissue.score.calling import called
from arrayscore.tissue.score.corrections import Correction, corrected
from arrayscore.tissue.score.markers import MARKERS, marker_of

CORNER = (1000, 2000)
COUNT = 400
BETWEEN_CELLS = (1010.5, 2010.5)
# Linear RGB as dichromats see it (Machado, Oliveira and Fernandes 2009, severity 1).
DICHROMATS = {
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritan": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}


def lattice(stained=100, epithelial=1, ring=0.7, membrane=0.7):
    """Cells 20 µm apart, of which the first are stained in every part."""
    y, x = np.divmod(np.arange(COUNT), 20)
    is_stained = np.arange(COUNT) < stained
    columns = dict.fromkeys(MEASURED, 0.7 * is_stained)
    columns |= {"x": 20 * x, "y": 20 * y, "p_positive": is_stained, "ground": np.zeros(COUNT)}
    columns |= {"ring": ring * is_stained, "membrane": membrane * is_stained}
    columns["p_epithelial"] = np.full(COUNT, epithelial)
    return Measurement(1, 400, 400, extent=Extent(0.16), nuclei=cell_table(columns))


def on_cell(deed, row):
    return Correction(deed, CORNER[0] + 20 * (row % 20) + 0.5, CORNER[1] + 20 * (row // 20) + 0.5)


def scores_after(spot, marker, *corrections):
    return assess(corrected(spot, corrections, CORNER, marker), marker).answer.scores


@pytest.mark.parametrize("key", MARKERS)
def test_each_correction_moves_the_counts_by_one_cell_for_any_marker(key):
    marker = marker_of(key)
    spot = lattice(epithelial=marker.cells != "other")

    def counts(*corrections):
        scores = scores_after(spot, marker, *corrections)
        return scores.positive_nuclei, scores.epithelial_nuclei

    assert counts() == (100, 400)
    assert counts(on_cell("negative", 5)) == (99, 400)
    assert counts(on_cell("positive", 305)) == (101, 400)
    assert counts(on_cell("delete", 5), on_cell("delete", 5)) == (99, 399)
    assert counts(on_cell("delete", 5), on_cell("add negative", 5)) == (99, 400)
    assert counts(Correction("add positive", *BETWEEN_CELLS)) == (101, 401)
    assert counts(Correction("add negative", *BETWEEN_CELLS)) == (100, 401)
    assert counts(*(Correction(deed, *BETWEEN_CELLS) for deed in ("add positive", "delete"))) == (
        100,
        400,
    )


def test_after_a_new_measurement_no_cell_counts_twice_and_no_neighbour_is_deleted():
    now_found = on_cell("add positive", 305)
    no_longer_found = Correction("delete", CORNER[0] + 6, CORNER[1])
    scores = scores_after(lattice(), marker_of("er"), now_found, no_longer_found)
    assert (scores.positive_nuclei, scores.epithelial_nuclei) == (101, 400)


def test_an_added_cell_is_as_intense_as_the_others():
    scores = scores_after(lattice(), marker_of("er"), Correction("add positive", *BETWEEN_CELLS))
    assert scores.mean_intensity == 3


def test_flips_reach_the_her2_score():
    her2 = marker_of("her2")
    assert scores_after(lattice(41), her2).her2_score == 3
    assert scores_after(lattice(41), her2, on_cell("negative", 0)).her2_score == 2
    faint = [on_cell("positive", row) for row in range(41)]
    assert scores_after(lattice(0), her2, *faint).her2_score == 1


@pytest.mark.parametrize(
    ("stained", "ring", "membrane", "score", "look", "is_incomplete"),
    [
        (20, 0.0, 0.12, 0, "weak", True),
        (100, 0.0, 0.3, 1, "weak", True),
        (100, 0.3, 0.3, 2, "moderate", False),
        (100, 0.0, 0.7, 2, "moderate", True),
        (20, 0.7, 0.7, 2, "strong", False),
        (100, 0.7, 0.7, 3, "strong", False),
    ],
)
def test_the_her2_legend_names_the_share_that_gave_the_score(
    stained, ring, membrane, score, look, is_incomplete
):
    her2 = marker_of("her2")
    spot = lattice(stained, ring=ring, membrane=membrane)
    cells = called(spot, her2).nuclei
    (deciding,) = [share for share in shares_of(called(spot, her2), her2) if share.decides]
    assert assess(spot, her2).answer.scores.her2_score == score
    assert deciding.decides.rstrip("+").endswith(f"so {score}")
    assert (deciding.look, deciding.percent) == (look, pytest.approx(100 * stained / COUNT))
    looks = looks_of(cells, her2)
    assert looks.are(look).sum() == stained
    assert looks.incomplete.sum() == (stained if is_incomplete else 0)


@pytest.mark.parametrize("sight", DICHROMATS)
def test_colour_blind_readers_can_tell_the_grades_apart(sight):
    linear = (np.array([channels_of(name) for name in GRADES]) / 255) ** 2.2
    seen = (linear @ np.transpose(DICHROMATS[sight])).clip(0, 1) ** (1 / 2.2)
    colours = cv2.cvtColor(seen[None].astype(np.float32), cv2.COLOR_RGB2Lab)[0]
    assert min(np.linalg.norm(first - second) for first, second in combinations(colours, 2)) > 15
