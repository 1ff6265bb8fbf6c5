import numpy as np
import pytest

from arrayscore.errors import InputError
from arrayscore.tissue.measure.cell_table import MEASURED, cell_table
from arrayscore.tissue.measure.measurement import Measurement
from arrayscore.tissue.score.calibration import ScoredSpot, fit_thresholds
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
