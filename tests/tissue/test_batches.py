"""Paler batches and other scanners: noticing them, and correcting them."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_ind

from arrayscore.errors import InputError
from arrayscore.tissue import score_spots, upkeep
from arrayscore.tissue.batches import compare_slides, correct_slides
from arrayscore.tissue.changes.batches import correction_of
from arrayscore.tissue.changes.live import open_live
from arrayscore.tissue.grid.cores import Core
from arrayscore.tissue.outcomes.methods_of_markers import of_marker
from arrayscore.tissue.results.batches import compare
from arrayscore.tissue.score.assessment import EMPTY, Assessment
from arrayscore.tissue.score.controls import ControlReading
from tests.fitted_intervals import give_intervals


def slide(strengths=(), counterstain=0.3, control=None, spots=6):
    def spot(role, strength):
        core = Core("Tonsil 1", None, role)
        machine = Assessment(EMPTY, counterstain=counterstain, strength=strength)
        return SimpleNamespace(core=core), machine

    patients = [spot("patient", strength) for strength in strengths or [None] * spots]
    return [*patients, spot("control", control)] if control else patients


def doubted(*slides):
    comparisons = compare(dict(enumerate(slides)))
    return {key: each.doubt.why.value for key, each in comparisons.items() if each.doubt}


def test_the_chance_of_a_difference_is_students():
    rng = np.random.default_rng(0)
    pale, usual = rng.normal(-0.5, 0.4, 7), rng.normal(0, 0.4, 11)
    comparison = compare({1: slide(np.exp(pale).tolist()), 2: slide(np.exp(usual).tolist())})[1]
    assert comparison.patients_chance == pytest.approx(ttest_ind(pale, usual).pvalue / 2)


def test_the_slides_that_differ_from_most_are_doubted():
    usual, pale, dark = (slide([density] * 6) for density in (0.8, 0.4, 1.3))
    assert doubted(usual, pale, usual, pale).keys() == {1, 3}
    assert doubted(usual, dark, usual).keys() == {1}
    varied = compare({1: slide([0.1, 0.3, 0.9]), 2: slide([0.2, 0.5, 1.3])})[1]
    assert varied.may_differ and not varied.doubt


def test_a_washed_out_slide_is_noticed_though_it_holds_most_spots():
    assert doubted(slide(counterstain=0.2, spots=20), slide(counterstain=0.4)).keys() == {0}
    assert 0 not in doubted(slide(counterstain=0.1), slide(counterstain=0.4, spots=1))


def test_a_light_counterstain_under_the_usual_stain_is_left_alone():
    assert not doubted(slide([0.8] * 6), slide([0.8] * 6, counterstain=0.15))


def test_controls_have_the_last_word_if_most_slides_have_them():
    usual = slide([0.8] * 6, control=0.9)
    weak_patients = slide([0.4] * 6, control=0.9)
    assert not doubted(usual, weak_patients)
    assert doubted(usual, slide([0.8] * 6, control=0.4)) == {1: "controls_differ"}
    bare = slide([0.8] * 6)
    assert doubted(bare, bare, bare, weak_patients, weak_patients).keys() == {3, 4}


@pytest.fixture
def two_slides(painter, tmp_path):
    def score(control=None, **second):
        study = tmp_path / "s"
        score_spots(study=study, marker="ki67", **painter.slide("a", control=control and 1))
        return score_spots(
            study=study, marker="ki67", **painter.slide("b", control=control, **second)
        )

    return score


def by_slide(study, column):
    spots = pd.read_csv(study / "spots.csv").query("spot != 'Tonsil'")
    return spots.groupby("slide")[column].agg(list).to_dict()


def test_half_the_dab_is_referred_and_its_controls_correct_it(two_slides, command, tmp_path):
    study = tmp_path / "s"
    outcome = two_slides(dab=0.5, control=0.5)
    assert any(note.startswith("b: The slide's controls are 50%") for note in outcome.notices)
    assert outcome.patients.refer.tolist() == [False] * 6 + [True] * 6
    before = (study / "spots.csv").read_bytes()
    with pytest.raises(InputError, match="more than the scanner differs"):
        correct_slides(study, "counterstain")
    assert len(correct_slides(study, "controls", dry_run=True).effects.patients) == 6
    assert (study / "spots.csv").read_bytes() == before

    assert command("tissue correct s --by controls --reader ann")[0] == 0
    scores = by_slide(study, "h_score")
    assert scores["a"] == scores["b"] and not any(by_slide(study, "refer")["b"])
    assert "multiplied by 2, by its controls" in by_slide(study, "reason")["b"][0]
    assert compare_slides(study).gain.tolist() == [1, 2]
    assert upkeep.history(study).change.iloc[-1] == "corrected the densities of b by the controls"
    assert not correct_slides(study, "controls", slide="b").effects.spots  # never twice
    with open_live(study) as live:
        marker = live.results.marker("ki67")
        methods = of_marker(live.results, live.lessons, "ki67", marker, was_fitted=False)
        assert "slide b were multiplied by 2, to match its controls" in " ".join(methods)
    upkeep.undo(study)
    assert (study / "spots.csv").read_bytes() == before


def test_another_scanner_is_corrected_by_its_counterstain(two_slides, tmp_path):
    study = tmp_path / "s"
    assert "another scanner" in two_slides(dab=0.5, counterstain=0.5).patients.reason.iloc[-1]
    with pytest.raises(InputError, match="no stained control"):
        correct_slides(study, "controls")
    correct_slides(study, "counterstain")
    scores = by_slide(study, "h_score")
    assert scores["a"] == scores["b"] and not any(by_slide(study, "refer")["b"])
    correct_slides(study, "none")
    assert all(by_slide(study, "refer")["b"])


def test_with_no_control_a_person_accepts_the_slide_or_sets_its_thresholds(two_slides, tmp_path):
    study = tmp_path / "s"
    assert "stain is 50% as dense" in two_slides(dab=0.5).patients.reason.iloc[-1]
    scores = by_slide(study, "h_score")
    correct_slides(study, "accepting")
    assert by_slide(study, "h_score") == scores and not any(by_slide(study, "refer")["b"])
    upkeep.undo(study)
    upkeep.rewrite(study, threshold="0.1,0.2,0.3", slide="b")
    assert compare_slides(study).finding[1] == "Has its own thresholds"
    with pytest.raises(InputError, match="No slide differs"):
        correct_slides(study, "accepting")


def test_a_paler_slide_costs_the_outcomes_no_patient(two_slides):
    assert set(two_slides(dab=0.5).patients.doubt.dropna()) == {"score"}


@pytest.mark.parametrize(("threshold", "spots_after"), [(None, 12), (0.2, 0)])
def test_a_correction_that_can_move_percents_ends_the_fitted_intervals(
    two_slides, tmp_path, threshold, spots_after
):
    study = tmp_path / "s"
    two_slides(dab=0.5, control=0.5)
    upkeep.rewrite(study, threshold=threshold)
    give_intervals(study, spots=12)
    notes = correct_slides(study, "controls").notes
    assert upkeep.validation(study).intervals_from[0] == spots_after
    assert any("built-in ones come back" in note for note in notes) == (not spots_after)
    upkeep.undo(study)
    assert upkeep.validation(study).intervals_from[0] == 12


def test_a_failed_stain_is_not_corrected(two_slides, tmp_path):
    two_slides(dab=0.3, control=0.3)
    with pytest.raises(InputError, match="too far off"):
        correct_slides(tmp_path / "s", "controls")


def test_controls_of_a_known_score_take_the_place_of_a_correction(two_slides, tmp_path):
    two_slides(dab=0.5, control=0.5)
    correct_slides(tmp_path / "s", "controls")
    with open_live(tmp_path / "s") as live:
        results = live.results
    assert results.contents.correction(2).gain == 2
    results.contents = replace(results.contents, controls={2: ControlReading(gain=2)})
    assert results.contents.correction(2) is None
    with pytest.raises(InputError, match="not corrected twice"):
        correction_of(results, 2, "controls")
