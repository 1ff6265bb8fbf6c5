"""p53, loss and PD-L1, mostly on tables of cells."""

from dataclasses import replace

import numpy as np
import pytest

from arrayscore.tissue.export.wording import joined
from arrayscore.tissue.inputs.marker_options import read_cutoffs
from arrayscore.tissue.measure.cell_table import RADII, CellType, cell_table
from arrayscore.tissue.measure.measurement import Extent, Measurement
from arrayscore.tissue.score.assessment import assess
from arrayscore.tissue.score.markers import MarkerSettings, marker_of
from benchmarks.patterns import PATTERNS, pattern_answer

WEAK, DARK = 0.25, 0.8
TUMOUR, STROMA, IMMUNE = (1, 0), (0, 0), (0, 1)  # the chances of being epithelial, and immune
IN_A_NEST = (0.9, 0.9)  # a lymphocyte that is taken for tumour


def spot_of(groups, *, in_nuclei=True, immune_shift_um=0):
    """Shuffle groups of (count, type, density of DAB) over a grid, 20 µm apart."""
    rows = [(*cell_type, dab) for count, cell_type, dab in groups for _ in range(count)]
    epithelial, immune, dab = np.random.default_rng(0).permutation(rows).T
    y, x = np.divmod(np.arange(len(rows)), 40)
    around = 0 * dab if in_nuclei else dab
    columns = {
        "x": 20 * x + immune_shift_um * immune,
        "y": 20 * y,
        "p_epithelial": epithelial,
        "p_immune": immune,
        "p_positive": (dab > 0) & in_nuclei,
        "dab": dab * in_nuclei,
        "haematoxylin": np.full(len(rows), 0.4),
        "ground": 0 * dab,
        **dict.fromkeys(RADII, np.where(immune, 2.7, 4.2)),
        **dict.fromkeys(("cytoplasm", "membrane", "ring", "rim"), around),
    }
    cells = cell_table(columns)
    cell_type = np.where(immune == 1, np.int8(CellType.IMMUNE), cells.cell_type)
    cells = replace(cells, cell_type=cell_type)
    return Measurement(width=800, height=800, mpp=1.0, nuclei=cells, extent=Extent(0.64))


def answer(marker, groups, settings=None, **options):
    return assess(spot_of(groups, **options), marker_of(marker, settings)).answer


def tumour(weak=0, dark=0):
    return [(weak, TUMOUR, WEAK), (dark, TUMOUR, DARK), (1000 - weak - dark, TUMOUR, 0)]


def others(stained, dab=DARK):
    return [(stained, STROMA, dab), (400 - stained, STROMA, 0)]


@pytest.mark.parametrize(
    ("marker", "groups", "status", "doubt"),
    [
        ("p53", tumour(300, 50) + others(40), "wild type", ""),
        ("p53", tumour(80) + others(0), "wild type", ""),
        ("p53", tumour(750, 200) + others(40), "wild type", ""),  # nearly all, but mostly weak
        ("p53", tumour(30, 950) + others(0), "overexpressed", ""),
        ("p53", tumour(100, 600) + others(40), "wild type", "whether it is overexpressed"),
        ("p53", tumour() + others(40, WEAK), "null pattern", ""),
        ("p53", [*tumour(), *others(40), (40, IN_A_NEST, DARK)], "null pattern", ""),
        ("p53", tumour(15) + others(40), "wild type", "whether the stain is absent"),
        ("p53", tumour() + others(3), None, "has hardly any, and only 3 of 400"),
        ("mlh1", tumour(200, 700) + others(300), "retained", ""),
        ("pms2", tumour(dark=5) + others(300), "lost", ""),
        ("msh2", tumour(dark=120) + others(300), "retained", "whether the stain is absent"),
        ("msh6", tumour(800) + others(300), "retained", "much fainter"),
        ("mlh1", tumour() + others(20), None, "may have failed"),
        ("mlh1", tumour(), None, "only 0 of 0 other cells"),
    ],
)
def test_a_pattern_is_the_status(marker, groups, status, doubt):
    found = answer(marker, groups)
    assert found.scores.marker_status == status
    assert getattr(found.scores, marker_of(marker).headline.name) == status
    assert found.refer == bool(doubt)
    assert doubt in joined(found.reasons)


def test_loss_from_pixels():
    _, lost, _ = PATTERNS["mlh1"]
    assert pattern_answer("mlh1", lost, seed=0).scores.marker_status == "lost"


@pytest.mark.parametrize(("stain", "in_nuclei"), [("nuclear", True), ("cytoplasm", False)])
def test_any_marker_can_be_scored_for_loss(stain, in_nuclei):
    settings = MarkerSettings(stain=stain, scores=("loss",))
    spots = [tumour() + others(200), tumour(dark=900) + others(200), tumour() + others(0)]
    found = [answer("pten", groups, settings, in_nuclei=in_nuclei) for groups in spots]
    assert [one.scores.marker_status for one in found] == ["lost", "retained", None]
    assert [one.refer for one in found] == [False, False, True]


def test_a_labs_cut_off_overrules_the_pattern():
    found = answer("p53", tumour() + others(0), MarkerSettings(read_cutoffs(10)))
    assert (found.scores.marker_status, found.refer) == ("negative", False)


@pytest.mark.parametrize(
    ("stained", "immune", "cutoff", "tps", "cps", "status", "refer"),
    [
        (0, 200, "guideline", 0, 20, None, False),
        (0, 200, "1,50", 0, 20, "negative", False),
        (200, 0, "1,50", 20, 20, "low", False),
        (800, 300, "1,50", 80, 100, "high", False),
        (0, 200, "cps:10", 0, 20, "positive", False),
        (0, 20, "cps:10", 0, 2, "negative", False),
        (30, 80, "cps:10", 3, 11, "positive", True),
    ],
)
def test_pd_l1(stained, immune, cutoff, tps, cps, status, refer):
    groups = [*tumour(dark=stained), *others(0), (immune, IMMUNE, DARK), (100, IMMUNE, 0)]
    found = answer("pdl1", groups, MarkerSettings(read_cutoffs(cutoff)), in_nuclei=False)
    scores = found.scores
    assert (scores.percent_positive, scores.cps, scores.marker_status) == (tps, cps, status)
    assert scores.cps_low <= cps <= scores.cps_high
    assert found.refer == refer


def test_immune_cells_far_from_the_tumour_do_not_count():
    groups = [*tumour(), *others(0), (200, IMMUNE, DARK)]
    assert answer("pdl1", groups, in_nuclei=False, immune_shift_um=1500).scores.cps == 0
