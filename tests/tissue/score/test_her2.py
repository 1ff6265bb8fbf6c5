"""HER2's rules, its categories, and what is done about stains that differ from lab to lab."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from arrayscore.errors import InputError
from arrayscore.tissue.measure.cell_table import cell_table
from arrayscore.tissue.measure.measurement import Extent, Measurement
from arrayscore.tissue.score import her2
from arrayscore.tissue.score.assessment import assess
from arrayscore.tissue.score.calling import called
from arrayscore.tissue.score.controls import Control, known_level, read_controls
from arrayscore.tissue.score.markers import USUAL_THRESHOLDS, MarkerSettings, marker_of
from arrayscore.tissue.score.membranes import counted_membranes, level_gains
from arrayscore.tissue.score.reasons import Why
from tests.tissue.results.memory_study import ANN, MemoryStudy, shown

FAINT, MODERATE, INTENSE = 0.11, 0.28, 0.9
COUNT = 1000


def tumour(stained, part, whole=0.0, cytoplasm=0.0):
    """Tumour cells 12 µm apart in rows of 40. ``stained`` is a count, or the cells' numbers."""
    numbers = np.arange(COUNT)
    is_stained = numbers < stained if isinstance(stained, int) else np.isin(numbers, stained)
    columns = {"x": numbers % 40 * 24, "y": numbers // 40 * 24}
    same = {"p_epithelial": 1, "p_positive": 0, "dab": 0, "haematoxylin": 0.4, "ground": 0}
    for name, value in {**same, "rim": 0, "cytoplasm": cytoplasm}.items():
        columns[name] = np.full(COUNT, value)
    cells = cell_table({**columns, "membrane": part * is_stained, "ring": whole * is_stained})
    return Measurement(mpp=0.5, width=960, height=600, extent=Extent(0.14), nuclei=cells)


def answer(spot, **settings):
    return assess(spot, marker_of("her2", MarkerSettings(**settings))).answer


def whys(found):
    return {reason.why for reason in found.reasons}


@pytest.mark.parametrize(
    ("stained", "part", "whole", "scores"),
    [
        (0, 0, 0, (0, 0, 0)),
        (50, FAINT, 0, (0, 0, 1)),
        (100, FAINT, 0, (0, 1, 1)),  # exactly a tenth
        (101, FAINT, 0, (1, 1, 1)),
        (500, MODERATE, 0, (1, 2, 2)),
        (500, MODERATE, MODERATE, (2, 2, 2)),
        (50, INTENSE, INTENSE, (2, 0, 3)),
        (500, INTENSE, 0, (2, 3, 3)),
        (200, INTENSE, INTENSE, (3, 3, 3)),
        ([0, 1, 2, 40, 41], INTENSE, 0, (0, 0, 3)),
        ([0, 1, 40, 41], INTENSE, 0, (0, 0, 0)),
        ([0, 10, 20, 30, 405, 415], INTENSE, 0, (0, 0, 0)),
    ],
)
def test_the_rules_for_breast_and_for_gastric_resections_and_biopsies(stained, part, whole, scores):
    spot = tumour(stained, part, whole)
    assert tuple(answer(spot, rules=name).scores.her2_score for name in her2.RULE_SETS) == scores


@pytest.mark.parametrize(
    ("stained", "part", "category"),
    [
        (2, FAINT, her2.NULL),
        (40, FAINT, her2.ULTRALOW),
        (500, FAINT, her2.LOW),
        (500, INTENSE, None),
    ],
)
def test_the_machines_category(stained, part, category):
    assert answer(tumour(stained, part)).scores.her2_category == category


@pytest.mark.parametrize(
    ("part", "whole", "is_referred"),
    [(0.11, 0.05, False), (0.14, 0.14, True), (0.6, 0.6, True), (0.9, 0.9, False)],
)
def test_a_status_that_rests_on_the_stain_is_referred_until_calibration(part, whole, is_referred):
    spot = tumour(900, part, whole)
    assert (Why.HER2_RESTS_ON_STAIN in whys(answer(spot))) == is_referred
    calibrated = answer(spot, thresholds=USUAL_THRESHOLDS["membrane"])
    assert Why.HER2_RESTS_ON_STAIN not in whys(calibrated)


def test_a_negative_score_under_a_dense_stain_is_referred():
    assert Why.MEMBRANES_OBSCURED in whys(answer(tumour(0, 0, cytoplasm=0.8)))
    assert not answer(tumour(0, 0, cytoplasm=0.25)).refer


@given(st.integers(0, 50), st.sampled_from(list(her2.RULE_SETS)), st.floats(0.3, 3))
def test_the_gains_foretell_the_score_under_another_stain(seed, rules, gain):
    densities = np.random.default_rng(seed).lognormal(-2.5, 0.6, COUNT)
    marker = marker_of("her2", MarkerSettings(rules=rules))
    spot = called(tumour(COUNT, densities, 0.5 * densities), marker)
    gains = level_gains(counted_membranes(spot, marker), marker)
    other = answer(tumour(COUNT, gain * densities, 0.5 * gain * densities), rules=rules)
    assert other.scores.her2_score == sum(needed <= gain for needed in gains)


@pytest.mark.parametrize(
    ("name", "level"),
    [
        ("HER2 3+ control", 3),
        ("Cell line (1+)", 1),
        ("SK-BR-3 3+", 3),
        ("ctrl_2+", 2),
        ("HER-2 0 control", 0),
        ("Control 3", None),
        ("Control 0", None),
        ("HER2+ control", None),
        ("HER 2+ control", None),
        ("ER 3+ control", None),
        ("Control 1+/2+", None),
    ],
)
def test_a_controls_name_gives_its_score(name, level):
    assert known_level(name, ["her2"], ["er"]) == level


def test_controls_ask_for_the_least_correction_that_suits_them_all():
    def gain(*controls, is_calibrated=False):
        reading = read_controls(controls, is_calibrated=is_calibrated)
        return None if reading.have_failed else reading.gain

    sound = Control(3, (0.1, 0.2, 0.5))
    pale = Control(3, (0.3, 0.6, 1.6))
    dark = Control(1, (0.3, 0.6, 1.6))
    assert gain(sound) == gain(sound, is_calibrated=True) == 1
    assert gain(pale) == pytest.approx(2)
    assert gain(dark) == pytest.approx(0.48)
    assert gain(dark, sound) == pytest.approx(0.3**0.5)
    assert gain(pale, dark) is None
    assert gain(Control(3, (1, 2, 5))) is None
    assert gain(pale, is_calibrated=True) is None


def category(study, patient):
    return shown(study.patient(patient, "her2"), "her2_score", "marker_status", "her2_category")


def test_a_readers_scores_and_ish_make_the_category(tmp_path):
    study = MemoryStudy().add_slide("her2", list("ABCDEF"), [3] * 6).start()
    rows = ["A,0+,", "B,0,", "C,HER2-null,", "D,1+,", "E,2+,not amplified", "F,2+,amplified"]
    study.load(ANN, tmp_path / "scores.csv", "\n".join(["patient,her2,ish", *rows]))
    assert [category(study, patient) for patient in "ABCDEF"] == [
        (0, "negative", her2.ULTRALOW),
        (0, "negative", None),
        (0, "negative", her2.NULL),
        (1, "negative", her2.LOW),
        (2, "negative", her2.LOW),
        (2, "positive", None),
    ]
    study.give(ANN, 1, her2_score=3)
    assert category(study, "A") == (3, "positive", None)
    study.undo()
    assert category(study, "A") == (0, "negative", her2.ULTRALOW)
    with pytest.raises(InputError, match="HER2-low"):  # it could be 1+ or 2+
        study.load(ANN, tmp_path / "low.csv", "patient,her2\nA,HER2-low")


def test_a_patient_is_null_only_if_all_her_cores_are():
    study = MemoryStudy().add_slide("her2", ["A", "A"], [0, 0]).start()
    study.give(ANN, 1, her2_score=0, her2_ultralow="no")
    assert category(study, "A")[2] is None
    study.give(ANN, 2, her2_score=0, her2_ultralow="no")
    assert category(study, "A")[2] == her2.NULL
    study.give(ANN, 1, her2_ultralow="yes")
    assert category(study, "A")[2] == her2.ULTRALOW
