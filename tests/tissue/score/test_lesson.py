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
from arrayscore.tissue.score.teaching import fitting, lesson
from arrayscore.tissue.score.teaching.course import MarkedSpot, plan
from arrayscore.tissue.score.teaching.examples import examples_of
from arrayscore.tissue.score.teaching.marks import CELLS, ERASE, Mark, marked_cells
from arrayscore.tissue.score.teaching.messages import Notice
from arrayscore.tissue.score.teaching.notes import teaching_notes
from arrayscore.tissue.score.teaching.questions import IS_EPITHELIAL, IS_NORMAL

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
    other, weights = rows(1), fitting.fit(examples(rows(), marks))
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


@given(
    st.sampled_from(CELLS),
    st.integers(0, 2000),
    st.integers(0, 60),
    st.floats(5, 500),
)
def test_one_stroke_changes_only_the_cells_under_it(cell, x, y, radius_um):
    spot = rows()
    stroke = marked_cells(spot, [Mark(cell, ((x, y),), radius_um=radius_um)], (0, 0))
    cells = lesson.taught(spot, None, stroke).nuclei
    assert cells.p_tumour[~cells.marked] == pytest.approx(spot.nuclei.p_tumour[~cells.marked])


def test_many_marks_that_predict_each_other_reach_the_rest_of_their_spot():
    spot = rows()
    marks = marked_cells(spot, clicks("tumour", "stroma", "immune", count=40), (0, 0))
    is_tumour = lesson.taught(spot, None, marks).nuclei.of_type(CellType.TUMOUR)
    assert is_tumour[40:100].mean() > 0.8 and is_tumour[200:].mean() < 0.05


def marked(
    marker, seed, cells=("tumour", "stroma", "immune"), built_in=(0.3, 0.9, 0.05, 0.05), **options
):
    marks = clicks(*cells, **options)
    return MarkedSpot(marker_of(marker), str(seed), examples(rows(seed, built_in), marks))


def test_marks_reach_other_spots_once_three_patients_show_a_gain():
    spots = [marked("er", seed) for seed in range(3)]
    course = plan(spots)["er"]
    assert course.weights[:, IS_EPITHELIAL].any()
    assert course.held_out > 0.9 > course.untaught
    assert plan(spots[:2])["er"].weights is None
    assert plan([replace(spot, patient="one") for spot in spots])["er"].weights is None


def uninformative(seed):
    """The features say nothing, and the reader marks only cells that the machine has missed."""
    spot = rows(seed)
    spot = replace(spot, features=np.random.default_rng(seed).permutation(spot.features))
    p_epithelial = np.where(TRUTH == 1, 0.9, 0.3)
    columns = spot.nuclei.as_frame().assign(p_epithelial=p_epithelial)
    spot = replace(spot, nuclei=cell_table(columns))
    return MarkedSpot(marker_of("er"), str(seed), examples(spot, clicks("tumour", count=40)))


def test_marking_only_mistakes_is_no_evidence_for_reversing_every_answer():
    assert plan([uninformative(seed) for seed in range(6)])["er"].weights is None


def test_normal_glands_are_learned_only_from_several_patients_glands():
    built_in = (0.9, 0.9, 0.05, 0.05)
    tumours = [marked("er", seed, built_in=built_in) for seed in range(3)]
    glands = [marked("er", seed, cells=CELLS, built_in=built_in) for seed in range(3, 6)]
    assert not plan([*tumours, glands[0]])["er"].weights[:, IS_NORMAL].any()
    assert plan([*tumours, *glands])["er"].weights[:, IS_NORMAL].any()


def test_a_marker_is_taught_only_as_its_own_marks_bear_out():
    er = [marked("er", seed) for seed in range(6)]
    assert plan(er).keys() == {"er"}
    assert plan([*er, marked("pr", 6)])["pr"].weights is None
    few_clicks = [marked("pr", seed, count=2) for seed in (6, 7, 8)]
    assert plan([*er, *few_clicks])["pr"].markers == ("ER", "PR")
    wrong = [marked("pr", seed, cells=("tumour", "stroma"), wrong=True) for seed in (6, 7, 8)]
    assert plan([*er, *wrong])["er"].markers == ("ER",)


def test_the_notes_say_why_marks_do_not_spread():
    measured = [("d", marker_of("er"))]

    def codes(spots, unspread=0):
        courses = {("d", key): course for key, course in plan(spots).items()}
        return [note.message.code for note in teaching_notes([24], courses, measured, unspread)]

    assert codes([], unspread=1) == [Notice.MARKED, Notice.UNSPREAD]
    assert codes([])[1:] == [Notice.MEASURED_EARLIER]
    assert codes([marked("er", 0)])[1:] == [Notice.TOO_FEW_PATIENTS]
    assert codes([marked("pr", 0)])[1:] == [Notice.NOT_TAUGHT]
    assert codes([uninformative(seed) for seed in range(3)])[1:] == [Notice.NO_GAIN]
    assert codes([marked("er", seed) for seed in range(3)])[1:] == [Notice.TESTED]
    assert teaching_notes([0], {}, measured) == []
