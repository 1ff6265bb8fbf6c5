from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from arrayscore.learning.offset_logistic import fit_correction
from arrayscore.tissue.measure.cell_table import CellType, cell_table
from arrayscore.tissue.measure.measurement import Measurement
from arrayscore.tissue.score.markers import marker_of
from arrayscore.tissue.score.teaching import lesson
from arrayscore.tissue.score.teaching.course import MarkedSpot, plan
from arrayscore.tissue.score.teaching.examples import examples_of
from arrayscore.tissue.score.teaching.marks import CELLS, ERASE, Mark, marked_cells
from arrayscore.tissue.score.teaching.messages import Notice
from arrayscore.tissue.score.teaching.notes import teaching_notes

TRUTH = np.arange(400) // 100  # a row of each of CELLS


def rows(seed=0, built_in=(0.3, 0.9, 0.05, 0.05)):
    """Cells 20 µm apart, whose features tell their class. The machine misses the tumour."""
    features = np.random.default_rng(seed).normal(0, 6, (400, 8)) + 24 * np.eye(4, 8)[TRUTH]
    columns = {
        "x": np.arange(400) % 100 * 20,
        "y": TRUTH * 20,
        "p_epithelial": np.take(built_in, TRUTH),
        "p_immune": np.full(400, 0.4),
        "p_positive": np.zeros(400),
        "dab": np.zeros(400),
    }
    return Measurement(1, 2000, 80, nuclei=cell_table(columns), features=features.astype(np.int8))


def clicks(*cells, count=12, wrong=False):
    return [
        Mark(CELLS[2 - k if wrong else k], tuple((20 * x, 20 * k) for x in range(count)))
        for k in map(CELLS.index, cells)
    ]


def examples(spot, marks):
    return examples_of(spot, marked_cells(spot, marks, (0, 0)))


def after(marks):
    other, weights = rows(1), lesson.fit(examples(rows(), marks))
    return lesson.taught(other, weights, marked_cells(other, [], (0, 0))).nuclei.cell_type


def test_the_fit_is_ridge_logistic_regression():
    rng = np.random.default_rng(0)
    inputs, shares = rng.normal(size=(80, 5)), rng.uniform(0.2, 2, 80)
    yes = inputs[:, 0] + rng.normal(size=80) > 0
    peer = LogisticRegression(C=1 / 3, fit_intercept=False, tol=1e-10).fit(inputs, yes, shares)
    assert fit_correction(inputs, np.zeros(80), yes, shares, 3) == pytest.approx(
        peer.coef_[0], abs=1e-4
    )


def test_marks_on_one_spot_teach_another_all_four_classes():
    assert (after(clicks(*CELLS)) == TRUTH).mean() > 0.9


def test_marking_only_the_missed_tumour_does_not_make_everything_tumour():
    cells = after(clicks("tumour", count=40))
    assert (cells[:100] == CellType.TUMOUR).mean() > 0.5
    assert (cells[200:] == CellType.TUMOUR).mean() < 0.05


def test_the_missed_tumour_is_found_once_some_right_answers_are_marked_too():
    cells = after(clicks("tumour", "stroma", "immune", count=20))
    assert (cells[:100] == CellType.TUMOUR).mean() > 0.9
    assert (cells[200:] == CellType.TUMOUR).mean() < 0.05


def test_normal_marks_alone_make_no_other_gland_normal():
    assert not (after(clicks("normal")) == CellType.NORMAL).any()


@given(st.lists(st.tuples(st.sampled_from([*CELLS, ERASE]), st.integers(0, 399)), max_size=12))
def test_a_marked_cell_has_its_last_marks_class_with_or_without_features(given):
    marks = [Mark(cell, ((k % 100 * 20 + 103, k // 100 * 20 + 48),)) for cell, k in given]
    last = {k: cell for cell, k in given}
    for spot in (rows(), replace(rows(), features=None)):
        nuclei = lesson.taught(spot, None, marked_cells(spot, marks, (100, 50))).nuclei
        found = {k: CELLS[nuclei.cell_type[k]] for k in np.flatnonzero(nuclei.marked)}
        assert found == {k: cell for k, cell in last.items() if cell != ERASE}
        assert ((nuclei.p_tumour > 0.5) == nuclei.of_type(CellType.TUMOUR)).all()
        assert nuclei.as_frame().equals(spot.nuclei.as_frame())


def test_a_brush_and_an_outline_mark_what_lies_under_them():
    ring = ((-5, -5), (45, -5), (45, 25), (-5, 25))
    marks = [Mark("stroma", rings=(ring,)), Mark("tumour", ((10, 0), (30, 0)), radius_um=11)]
    cells = marked_cells(rows(), marks, (0, 0)).cells
    assert np.flatnonzero(cells == 0).tolist() == [0, 1, 2]
    assert np.flatnonzero(cells == 2).tolist() == [100, 101, 102]


def marked(marker, seed, **options):
    spot = rows(seed, built_in=(0.6, 0.9, 0.4, 0.05))
    return MarkedSpot(
        marker_of(marker), str(seed), examples(spot, clicks("tumour", "stroma", **options))
    )


def test_held_out_marks_show_when_teaching_harms():
    er = [marker_of("er")]
    good = plan([marked("er", 0), marked("er", 1)], er)["er"]
    assert good.held_out > 0.95 and not good.harms
    assert plan([marked("er", 0)], er)["er"].held_out is None
    assert plan([marked("er", 0), marked("er", 1, wrong=True)], er)["er"].harms


def test_markers_share_marks_until_their_own_say_otherwise():
    markers = [marker_of("er"), marker_of("pr")]
    taught = [marked("er", 0), marked("er", 1)]
    assert plan(taught, markers)["pr"].markers == ("ER",)
    courses = plan([*taught, marked("pr", 2, wrong=True), marked("pr", 3, wrong=True)], markers)
    assert (courses["er"].markers, courses["pr"].markers) == (("ER",), ("PR",))


def test_the_notes_warn_of_harm_and_of_spots_that_cannot_teach():
    er = marker_of("er")
    course = plan([marked("er", 0), marked("er", 1, wrong=True)], [er])["er"]
    count, harm = teaching_notes([24, 24, 0], {("d", "er"): course}, [("d", er)])
    assert count == ("48 cells are marked, on 2 spot(s).", False)
    assert harm.warns and harm.message.code is Notice.HARMS
    assert teaching_notes([24], {}, [("d", er)])[1].message.code is Notice.MEASURED_EARLIER
    assert teaching_notes([0], {}, [("d", er)]) == []
