from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from arrayscore.tissue.results.chances import Part, chance_outside
from arrayscore.tissue.score.markers import MarkerSettings, Thresholds, marker_of
from arrayscore.tissue.score.reader_fit import Reading, fit_readers
from arrayscore.tissue.score.scales import Scores
from benchmarks.validation import KI67, MACHINES, fitted, simulated_lab, simulated_spots


@pytest.mark.parametrize("machine", ["Unbiased", "Odds doubled", "A third of the slides pale"])
def test_intervals_and_expected_errors_hold_in_simulation(machine):
    rng = np.random.default_rng(1)
    labs = pd.DataFrame(simulated_lab(MACHINES[machine], rng) for _ in range(40)).mean()
    assert 0.93 <= labs.held <= 0.98
    assert labs.expected == pytest.approx(labs.wrong, rel=0.2)
    assert labs.expected_left == pytest.approx(labs.wrong_left, abs=0.02)
    assert labs.wrong_left < 0.6 * labs.wrong  # any 20 of the 100 would leave 0.8


def readings(percents, machine, **more):
    return [
        Reading(
            spot=n, patient=str(n), reader="ann", percent=percent, machine=seen, cells=900, **more
        )
        for n, (percent, seen) in enumerate(zip(percents, machine, strict=True))
    ]


def width(fit, percent=50):
    low, high = fit.interval(percent, 900)
    return high - low


def test_no_interval_is_narrower_than_the_reader_is_repeatable():
    machine = np.linspace(20, 80, 40)
    first = readings(machine, machine)
    again = readings(machine[:6] + 8 * (-1) ** np.arange(6), machine[:6], weight=1e-6)
    once = fit_readers(first, KI67.basis)
    twice = fit_readers(first + again, KI67.basis)
    assert once.own_share is None and 0 < width(once) < 5
    assert twice.own_share and width(twice) > 2 * 1.96 * 8 / 2**0.5


def test_spots_count_by_their_weights():
    machine = np.linspace(20, 80, 80)
    errors = np.where(np.arange(80) % 4, 2, 15) * (-1) ** (np.arange(80) // 4)
    even = readings(machine + errors, machine)
    weighed = [replace(each, weight=20) if each.spot % 4 else each for each in even]
    assert width(fit_readers(weighed, KI67.basis)) < width(fit_readers(even, KI67.basis)) / 2


def test_negative_spots_that_agree_are_not_doubted_for_the_errors_of_positive_ones():
    rng = np.random.default_rng(0)
    machine = np.r_[np.zeros(15), rng.uniform(40, 90, 25)]
    percents = np.where(machine, machine + rng.normal(0, 5, 40), 0)
    assert fit_readers(readings(percents, machine), KI67.basis).interval(0, 900)[1] < 1


def test_a_fit_holds_only_for_the_thresholds_and_cells_that_it_was_made_for():
    fit = fitted(simulated_spots(MACHINES["Unbiased"], 12, np.random.default_rng(0)))
    settings = MarkerSettings(reader_fit=fit, by_slide={2: Thresholds(0.2)})
    assert marker_of("ki67", settings, 1).reader_fit == fit
    assert marker_of("ki67", settings, 2).reader_fit is None
    assert marker_of("ki67", replace(settings, cells="all")).reader_fit is None


def test_a_read_spot_moves_the_cut_off_that_the_other_must_reach():
    def part(percent, is_read):
        scores = Scores(500, percent, percent - 8, percent + 8)
        return Part(scores=scores, weight=1, is_read=is_read, fit=None)

    def chance(*parts):
        return chance_outside(parts, KI67.status, "indeterminate")

    assert chance(part(22, False)) == pytest.approx(0.025, abs=0.001)
    assert chance(part(30, True), part(22, False)) == pytest.approx(0.025, abs=0.001)
    assert chance(part(38, True), part(22, False)) == pytest.approx(0.5)
    assert chance(part(29, True)) == 0
