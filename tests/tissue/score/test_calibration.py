from dataclasses import replace

import numpy as np
import pytest

from arrayscore.errors import InputError
from arrayscore.tissue.measure.cell_table import MEASURED, cell_table
from arrayscore.tissue.measure.measurement import Measurement
from arrayscore.tissue.score.calibration import (
    BlindScore,
    ScoredSpot,
    calibrate_marker,
    fit_thresholds,
)
from arrayscore.tissue.score.markers import marker_of
from arrayscore.tissue.score.messages import Notice, Problem
from arrayscore.tissue.score.scales import Scores

PERCENTS = (0, 10, 30, 50, 70, 90)


def scored(patient, given, *, strong=0, weak=0):
    """1,000 tumour cells, of which some percent are strongly or weakly brown, inside and out."""
    densities = np.zeros(1000)
    densities[: round(10 * (strong + weak))] = 0.14
    densities[: round(10 * strong)] = 0.9
    columns = dict.fromkeys(MEASURED, np.zeros(1000))
    columns |= dict.fromkeys(("dab", "membrane", "ring"), densities)
    columns |= {"x": 20 * np.arange(1000), "p_epithelial": np.ones(1000)}
    cells = cell_table(columns | {"p_positive": densities > 0})
    return ScoredSpot(str(patient), Measurement(1, nuclei=cells), given)


def refusal(spots, marker="er"):
    with pytest.raises(InputError) as error:
        fit_thresholds(spots, marker_of(marker))
    return error.value.message.code


def test_a_reader_who_ignores_weak_stain_raises_only_the_lowest_threshold():
    spots = [scored(p, Scores(percent_positive=p), strong=p, weak=10) for p in PERCENTS]
    thresholds = fit_thresholds(spots, marker_of("er")).thresholds
    assert 0.14 < thresholds.positive < 0.3
    assert (thresholds.moderate, thresholds.strong) == (0.4, 0.6)


def test_an_error_that_hardly_falls_changes_nothing():
    spots = [scored(p, Scores(percent_positive=p), strong=p, weak=0.5) for p in PERCENTS]
    fit = fit_thresholds(spots, marker_of("er"))
    assert fit.thresholds is None and fit.notices[-1].code is Notice.NO_GAIN


@pytest.mark.parametrize("percents", [[0] * 6, [0] * 5 + [90], [80, 85, 90, 95, 100, 100]])
def test_scores_that_do_not_span_the_range_are_refused(percents):
    spots = [scored(n, Scores(percent_positive=p), weak=20) for n, p in enumerate(percents)]
    assert refusal(spots) is Problem.SCORES_TOO_ALIKE


def test_many_spots_of_few_patients_are_refused():
    spots = [scored(p % 20, Scores(percent_positive=p), strong=p) for p in PERCENTS]
    assert refusal(spots) is Problem.TOO_FEW_SCORES


def test_only_the_scores_that_a_reader_can_give_the_marker_are_fitted():
    percents = [scored(p, Scores(percent_positive=p), strong=p) for p in PERCENTS]
    assert refusal(percents, "her2") is Problem.TOO_FEW_SCORES
    spots = [scored(n, Scores(her2_score=0), weak=50) for n in range(3)]
    spots += [scored(n, Scores(her2_score=3), strong=50) for n in range(3, 6)]
    assert fit_thresholds(spots, marker_of("her2")).thresholds.positive > 0.14


def test_a_gain_on_two_spots_does_not_buy_a_loss_on_fourteen():
    losers = [scored(p, Scores(percent_positive=p + 2), strong=p, weak=2) for p in range(0, 70, 5)]
    by_percent = [scored(f"x{n}", Scores(percent_positive=0), weak=95) for n in range(2)]
    by_h_score = [scored(f"x{n}", Scores(h_score=0), weak=95) for n in range(2)]
    for winners in (by_percent, by_h_score):
        assert fit_thresholds([*losers, *winners], marker_of("er")).thresholds is None


def blind(patient, percent, **cells):
    spot = scored(patient, Scores(percent_positive=percent), **cells)
    return replace(spot, blind=(BlindScore("ann", percent),))


def test_a_cohort_of_low_percents_gets_intervals_but_no_thresholds():
    fit = calibrate_marker([blind(p, p, strong=p) for p in range(12)], marker_of("ki67"))
    assert fit.thresholds is None and fit.reader_fit.spots == 12
    with pytest.raises(InputError):
        calibrate_marker([blind(p, 0, strong=p) for p in range(12)], marker_of("ki67"))


def test_scores_that_were_not_blind_fit_no_intervals():
    spots = [scored(p, Scores(percent_positive=p), strong=p) for p in range(0, 90, 6)]
    fit = calibrate_marker(spots, marker_of("ki67"))
    assert fit.reader_fit is None and fit.notices[-1].code is Notice.TOO_FEW_BLIND


def test_a_patient_has_no_say_in_the_thresholds_that_test_her():
    spots = [scored(p, Scores(percent_positive=p), strong=p, weak=10) for p in PERCENTS]
    odd = replace(spots[0], given=Scores(percent_positive=10))
    first = fit_thresholds([*spots[1:], spots[0]], marker_of("er")).held_out
    second = fit_thresholds([*spots[1:], odd], marker_of("er")).held_out
    assert first["0"] == second["0"]
