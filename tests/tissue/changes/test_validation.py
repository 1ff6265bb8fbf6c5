"""From the random sample to the calibration, on spots whose cells are made up."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score

from arrayscore.app import worklist
from arrayscore.learning.agreement import intraclass_correlation, share_with_interval
from arrayscore.tissue import upkeep
from arrayscore.tissue.agreement import agreement
from arrayscore.tissue.agreement.messages import Notice as AgreementNotice
from arrayscore.tissue.agreement.statuses import blind_agreements
from arrayscore.tissue.changes.calibration import held_out_answers
from arrayscore.tissue.changes.live import open_live
from arrayscore.tissue.changes.messages import Notice
from arrayscore.tissue.changes.samples import blind_sample
from arrayscore.tissue.inputs.score_sheets import ScoreSheet
from arrayscore.tissue.results.chances import expected_wrong
from arrayscore.tissue.score.markers import Thresholds
from arrayscore.tissue.study.log import Sitting
from arrayscore.tissue.study.store import open_study
from tests.tissue.results.memory_study import ANN, MemoryStudy, machine


def codes(notes):
    return {getattr(note, "code", None) for note in notes}


def import_blind(lab, percents, reader="ann", **options):
    rows = "".join(f"slide,{name},{percent}\n" for name, percent in percents.items())
    sheet = ScoreSheet(lab.write(f"{reader}.csv", f"slide,spot,percent\n{rows}"))
    return upkeep.import_scores(lab.folder, sheet, Sitting(reader, blind=True), **options)


def machine_percents(lab):
    spots = pd.read_csv(lab.folder / "spots.csv", index_col="spot")
    return spots[spots.patient.notna()].machine_percent_positive.dropna()


def test_a_sample_is_stored_grows_by_keeping_its_spots_and_can_be_undone(lab):
    def drawn():
        return set(upkeep.sample_sheet(lab.folder).get("spot", ()))

    upkeep.draw_sample(lab.folder, size=5, dry_run=True)
    assert not drawn()
    upkeep.draw_sample(lab.folder, size=5)
    five = drawn()
    upkeep.rewrite(lab.folder, threshold=0.9)
    upkeep.draw_sample(lab.folder, size=8)
    assert len(five) == 5 and five < drawn()
    upkeep.undo(lab.folder)
    with open_live(lab.folder) as live:
        assert {live.spot(spot_id).spot.name for spot_id in blind_sample(live)} == five


def test_an_imported_sample_leaves_the_tables_and_another_sheet_says_what_it_replaces(lab):
    before = lab.tables()
    percents = dict.fromkeys(machine_percents(lab).index[:3], 33)
    assert Notice.REPLACES_MACHINE in codes(import_blind(lab, percents, dry_run=True).notes)
    upkeep.draw_sample(lab.folder)
    assert Notice.ONLY_COMPARED in codes(import_blind(lab, percents).notes)
    assert lab.tables() == before
    assert upkeep.validation(lab.folder).scored_blind[0] == {"ann": 3}
    assert import_blind(lab, percents, validation=False).effects.patients
    upkeep.undo(lab.folder)
    assert lab.tables() == before


def test_agreement_is_weighed_back_to_the_study(lab, tmp_path):
    with open_live(lab.folder) as live:
        sample = {live.spot(spot).spot.name: why for spot, why in blind_sample(live, 4).items()}
        total = sum(result.answer.status != "missing" for result in live.results.spots.values())
    referred = [name for name, why in sample.items() if why == "referred"]
    machine_has = machine_percents(lab)
    percents = {name: 5 if name in referred else machine_has.get(name, 0) for name in sample}
    import_blind(lab, percents, validation=True)
    table, notes = agreement(f"{lab.folder}:ann", f"{lab.folder}:machine", tmp_path / "out")
    pairs = pd.read_csv(tmp_path / "out" / "pairs.csv").query("score == 'marker_status'")
    weights = np.where(pairs.spot.isin(referred), 1, (total - len(referred)) / 4)
    assert pairs.weight.tolist() == pytest.approx(weights) and weights.max() > 1
    kappas = (
        table.query("score == 'marker_status' and measure == 'kappa'").set_index("subset").value
    )
    sides = pairs["first"], pairs["second"]
    assert kappas["all"] == pytest.approx(cohen_kappa_score(*sides, sample_weight=weights))
    assert kappas["unweighted"] == pytest.approx(cohen_kappa_score(*sides))
    assert AgreementNotice.WEIGHED in codes(notes)
    assert "ER statuses: negative; low positive from 1%; positive over 10%." in notes
    assert set(pd.read_csv(tmp_path / "out" / "unmatched.csv").only_in) == {"machine"}


def test_a_weighted_icc_is_that_of_the_cases_repeated():
    rng = np.random.default_rng(0)
    ratings = rng.normal(size=(400, 1)) + rng.normal((0, 0.5), 0.5, (400, 2))
    weights = np.where(np.abs(ratings[:, 0]) > 1, 5, 1)
    repeated = intraclass_correlation(ratings.repeat(weights, axis=0))
    assert intraclass_correlation(ratings, weights * 1.0) == pytest.approx(repeated, abs=0.001)


def test_weighted_cases_that_all_agree_leave_room_for_doubt():
    weights = np.full(13, 15 / 13)
    _, low, _ = share_with_interval(np.ones(13, bool), np.arange(13) % 8, 0, weights)
    assert low == pytest.approx(binomtest(8, 8).proportion_ci(method="wilson").low, abs=0.001)


@pytest.fixture
def weakly_stained(lab):
    """A fifth of each spot's negative cells get a faint stain. Returns the percents without it."""
    truth = machine_percents(lab)
    with open_study(lab.folder) as study:
        for spot in study.spots.every().values():
            if spot.name not in truth:
                continue
            measurement, findings = study.measurements.get(spot)
            cells = measurement.nuclei
            faint = ~cells.positive & (np.arange(len(cells)) % 5 == 0)
            cells = replace(
                cells,
                p_positive=np.where(faint, 1, cells.p_positive),
                dab=np.where(faint, 0.15, cells.dab),
            )
            with study.transaction():
                study.measurements.save(spot, replace(measurement, nuclei=cells), findings)
    upkeep.rewrite(lab.folder)
    return truth.round()


def test_calibration_fits_intervals_is_tested_on_held_out_answers_and_is_undone(
    lab, weakly_stained, tmp_path
):
    before = lab.tables()
    import_blind(lab, weakly_stained, validation=True)
    upkeep.calibrate(lab.folder)
    assert machine_percents(lab).tolist() == pytest.approx(weakly_stained.tolist(), abs=1)
    (standing,) = upkeep.validation(lab.folder).itertuples()
    assert standing.intervals_from >= 10 and standing.interval_width < 6

    events = len(upkeep.history(lab.folder))
    assert Notice.FITTED_AFRESH in codes(upkeep.calibrate(lab.folder).notes)
    assert len(upkeep.history(lab.folder)) == events

    with open_live(lab.folder) as live, live.study.transaction():
        assert len(held_out_answers(live)) == len(weakly_stained)
        record = live.study.calibrations.get("er", None)
        poor = dict.fromkeys(record.by_spot, Thresholds(2, 2, 2))
        live.study.calibrations.save("er", None, replace(record, by_spot=poor))
    table, notes = agreement(f"{lab.folder}:ann", f"{lab.folder}:machine", tmp_path / "out")
    pairs = pd.read_csv(tmp_path / "out" / "pairs.csv").query("score == 'percent_positive'")
    assert AgreementNotice.HELD_OUT in codes(notes) and not pairs["second"].astype(float).any()
    with open_live(lab.folder) as live:
        (for_methods,) = blind_agreements(live)
    assert for_methods.was_calibrated_on and for_methods.status.value["agreement"] < 0.5
    reported = table.query("score == 'marker_status' and subset == 'all'")
    figures = ["value", "low", "high", "n"]
    np.testing.assert_allclose(for_methods.status[figures], reported[figures])

    assert Notice.INTERVALS_LAPSE in codes(upkeep.rewrite(lab.folder, threshold=0.3).notes)
    assert upkeep.validation(lab.folder).intervals_from[0] == 0
    with open_live(lab.folder) as live:
        assert not held_out_answers(live)
    upkeep.undo(lab.folder)
    upkeep.undo(lab.folder)
    assert lab.tables() == before


def test_a_second_blind_reader_does_not_displace_the_first(lab, weakly_stained):
    as_the_machine = machine_percents(lab).round()
    import_blind(lab, as_the_machine, validation=True)
    import_blind(lab, as_the_machine, "ben", validation=True)
    import_blind(lab, weakly_stained, "cat", validation=True)
    upkeep.calibrate(lab.folder)
    assert machine_percents(lab).round().tolist() == as_the_machine.tolist()


def test_the_queue_begins_with_the_likeliest_change_and_a_look_lowers_the_expected_errors():
    study = MemoryStudy().add_slide("ki67", ["A", "B", "C", "D"], [24, 29.6, 60, 27])
    for spot_id, percent in enumerate([24, 29.6, 60, 27], 1):
        both = machine("ki67", percent)
        answer = both.machine.answer
        scores = replace(answer.scores, percent_low=percent - 8, percent_high=percent + 8)
        wide = replace(both.machine, answer=replace(answer, scores=scores))
        study.assessments[spot_id] = replace(both, machine=wide, measured=wide)
    results = study.start().results
    assert [spot.place.core.patient for spot in worklist.open_spots(results)] == ["B", "D", "A"]
    before = expected_wrong(results)["ki67"]
    study.give(ANN, 2, percent_positive=31)
    assert before - expected_wrong(results)["ki67"] == pytest.approx(0.46, abs=0.01)
