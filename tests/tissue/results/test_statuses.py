"""Cut-offs, the CPS and patterns, as readers give them and as patients get them."""

from dataclasses import replace

import pandas as pd
import pytest

from arrayscore.errors import InputError
from arrayscore.tissue.agreement import agreement
from arrayscore.tissue.inputs.marker_options import read_cutoffs
from arrayscore.tissue.results import actions
from arrayscore.tissue.results.gallery import bands
from arrayscore.tissue.results.spots import SpotAssessments
from arrayscore.tissue.score.markers import MarkerSettings, marker_of
from arrayscore.tissue.score.reasons import Why, because
from arrayscore.tissue.study.log import ANSWER, Between
from tests.tissue.results.memory_study import ANN, BEN, MemoryStudy, machine, shown


def one_patient(key, *spots, cutoff="guideline"):
    """Each spot is its percent, its count of cells, and the machine's further scores."""
    study = MemoryStudy().add_slide(key, ["P1"] * len(spots), [0] * len(spots))
    study.settings[key] = MarkerSettings(read_cutoffs(cutoff))
    marker = marker_of(key, study.settings[key])
    for spot_id, (percent, cells, further) in enumerate(spots, 1):
        assessment = machine(key, percent, cells, cells).machine
        scores = marker.with_status(assessment.answer.scores.having(further))
        has_failed = marker.patterns and not scores.marker_status
        reasons = (because(Why.STAIN_FAILED, 0, 50),) if has_failed else ()
        answer = replace(assessment.answer, scores=scores, reasons=reasons)
        assessment = replace(assessment, answer=answer)
        study.assessments[spot_id] = SpotAssessments(machine=assessment, measured=assessment)
    return study.start()


def cps(value):
    return {"cps": value, "cps_low": 0.9 * value, "cps_high": 1.1 * value}


@pytest.mark.parametrize(
    ("key", "cutoff", "statuses"),
    [
        ("pdl1", "1,50", ["negative", "low", "low", "high"]),
        ("pdl1", "TPS 1%, 50%", ["negative", "low", "low", "high"]),
        ("er", (1, 50), ["negative", "low positive", "low positive", "positive"]),
        ("ki67", "1;50", ["low", "indeterminate", "indeterminate", "high"]),
        ("ar", "1,2.5,50", ["negative", "from 1", "from 2.5", "from 50"]),
        ("p53", 10, ["negative", "negative", "positive", "positive"]),
        ("er", "none", [None] * 4),
        ("p53", (), [None] * 4),
    ],
)
def test_any_number_of_cut_offs(key, cutoff, statuses):
    study = one_patient(key, (0, 500, {}), cutoff=cutoff)
    for percent, status in zip((0.9, 1.0, 49.0, 50.0), statuses, strict=True):
        assert study.give(ANN, 1, percent_positive=percent)["marker_status"] == status
        assert study.patient("P1", key)["marker_status"] == status
    assert read_cutoffs(study.row(1)["cutoff"]) == read_cutoffs(cutoff)


@pytest.mark.parametrize("given", ["", "7,5", "0,5", "1,1", "1,", "1 50", "nan", 100, "cps", "a"])
def test_cut_offs_that_are_refused(given):
    with pytest.raises(InputError, match="rising percentages"):
        read_cutoffs(given)


def test_the_cps_is_pooled_by_tumour_cells():
    study = one_patient("pdl1", (2, 900, cps(4.0)), (2, 100, cps(24.0)), cutoff="cps:10")
    patient = study.patient("P1", "pdl1")
    assert shown(patient, "percent_positive", "cps", "marker_status") == (2, 6, "negative")
    assert "their CPS is from 4.0 to 24.0" in patient["reason"]
    assert [band.label for band in bands(study.results, "pdl1")] == [
        "negative",
        "positive, from 10",
    ]
    study.give(ANN, 1, cps=20.0)
    study.accept(ANN, 2)
    patient = study.patient("P1", "pdl1")
    assert shown(patient, "cps", "marker_status", "refer") == (20.4, "positive", False)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"cps": 15.0}, (None, 15, "positive", False)),
        ({"cps": 100.0}, (None, 100, "positive", False)),
        ({"cps": 0.0}, (0, 0, "negative", False)),
        ({"cps": Between(0, 0.999)}, (None, None, "negative", False)),
        ({"cps": Between(5, 20)}, (None, None, None, True)),
        ({"percent_positive": 60.0}, (60, None, "positive", False)),
        ({"percent_positive": 5.0}, (5, None, None, True)),
        ({"percent_positive": 30.0, "cps": 20.0}, (30, 20, "positive", True)),
    ],
)
def test_a_readers_pd_l1_under_a_cut_off_on_the_cps(given, expected):
    study = one_patient("pdl1", (2, 500, cps(4.0)), cutoff="cps:10")
    names = ("percent_positive", "cps", "marker_status", "refer")
    assert shown(study.give(ANN, 1, **given), *names) == expected
    assert shown(study.patient("P1", "pdl1"), *names) == expected


def test_each_of_pd_l1s_scores_stands_until_a_newer_one_contradicts_it():
    study = one_patient("pdl1", (2, 500, cps(12.0)), cutoff="1,50")
    names = ("percent_positive", "cps", "marker_status")
    study.accept(ANN, 1)
    assert shown(study.give(BEN, 1, percent_positive=5.0), *names) == (5, 12, "low")
    assert shown(study.give(BEN, 1, percent_positive=60.0), *names) == (60, None, "high")
    assert shown(study.give(ANN, 1, cps=70.0), *names) == (60, 70, "high")
    assert shown(study.give(ANN, 1, cps=0.0), *names) == (0, 0, "negative")
    study.undo()
    assert shown(study.row(1), *names) == (60, 70, "high")


@pytest.mark.parametrize(
    ("key", "name", "patterns", "status"),
    [
        ("p53", "p53_pattern", ("wild type", "overexpressed"), "overexpressed"),
        ("p53", "p53_pattern", ("null pattern", "wild type"), "null pattern"),
        ("mlh1", "loss_pattern", ("lost", "retained"), "retained"),
    ],
)
def test_cores_of_different_patterns_are_referred_until_read(key, name, patterns, status):
    study = one_patient(key, *((50, 500, {name: pattern}) for pattern in patterns))
    patient = study.patient("P1", key)
    assert (patient["marker_status"], patient[name]) == (status, status)
    assert "The cores differ" in patient["reason"]
    study.accept(ANN, 1)
    study.accept(ANN, 2)
    assert shown(study.patient("P1", key), "marker_status", "refer") == (status, False)


def test_a_failed_stain_never_counts_as_loss():
    study = one_patient("mlh1", (0, 500, {}), (90, 500, {"loss_pattern": "retained"}))
    names = ("marker_status", "spots_used", "percent_positive")
    assert study.row(1)["excluded_because"] == "failed stain"
    assert shown(study.accept(ANN, 1), "marker_status", "refer", "used") == (None, True, False)
    assert shown(study.give(ANN, 1, percent_positive=0.0), "marker_status", "used") == (None, False)
    assert shown(study.patient("P1", "mlh1"), *names) == ("retained", 1, 90)
    assert shown(study.give(ANN, 1, loss_pattern="lost"), "marker_status", "used") == ("lost", True)


def test_p53_that_was_read_as_a_percent_keeps_what_that_says():
    study = one_patient("p53", (95, 500, {"p53_pattern": "overexpressed"}))
    study.put(ANN, 1, ANSWER, machine("p53", 95).machine.answer, "accepted")
    assert shown(study.row(1), "percent_positive", "marker_status", "refer") == (95, None, True)
    study.store(ANN, actions.accept_newer(study.results.spots[1], ANN))
    assert shown(study.row(1), "marker_status", "refer") == ("overexpressed", False)
    assert study.give(ANN, 1, percent_positive=30.0)["marker_status"] == "wild type"


@pytest.mark.parametrize(
    ("key", "sheet", "name", "values"),
    [
        ("pdl1", "spot,TPS,CPS\nA1,5%,15\nA2,<1,<1", "cps", [15, None]),
        ("pdl1", "spot,TPS,CPS\nA1,5%,15\nA2,0,3", "percent_positive", [5, 0]),
        ("p53", "spot,p53 pattern\nA1,null\nA2,WT", "marker_status", ["null pattern", "wild type"]),
        (
            "p53",
            "spot,marker,marker_status\nA1,p53,Null\nA2,p53,Wild-type",
            "p53_pattern",
            ["null pattern", "wild type"],
        ),
        ("msh2", "spot,loss_pattern\nA1,Intact\nA2,loss", "marker_status", ["retained", "lost"]),
    ],
)
def test_a_sheet_gives_them(tmp_path, key, sheet, name, values):
    study = one_patient(key, (50, 500, {}), (50, 500, {}))
    study.load(ANN, tmp_path / "s.csv", sheet)
    assert [study.row(spot_id)[name] for spot_id in (1, 2)] == values
    assert not study.patient("P1", key)["refer"]


@pytest.mark.parametrize(
    ("sheet", "words"),
    [
        ("spot,p53_pattern\nA1,NULL", "or no value"),
        ("spot,p53_pattern,note\nA1,null,null", "or no value"),
        ("spot,marker_status\nA1,null\nA2,wild type", "or no value"),
        ("spot,p53_pattern\nA1,1", "give overexpressed or wild type or null pattern"),
        ("spot,cps\nA1,10", "CPS"),
    ],
)
def test_a_sheet_that_could_mean_something_else_is_refused(tmp_path, sheet, words):
    with pytest.raises(InputError, match=words):
        one_patient("p53", (50, 500, {}), (50, 500, {})).load(ANN, tmp_path / "s.csv", sheet)


def test_agreement_compares_them(tmp_path):
    heading = "spot,patient,marker,cps,p53_pattern\n"
    sheets = {
        "first": "A1,P1,PD-L1,10,\nA2,P2,PD-L1,40,\nA1,P1,p53,,null\nA2,P2,p53,,wt",
        "second": "A1,P1,PD-L1,20,\nA2,P2,PD-L1,40,\nA1,P1,p53,,null\nA2,P2,p53,,diffuse",
    }
    for name, rows in sheets.items():
        (tmp_path / f"{name}.csv").write_text(heading + rows)
    agreement(*(str(tmp_path / f"{name}.csv") for name in sheets), tmp_path / "out")
    table = pd.read_csv(tmp_path / "out" / "agreement.csv")
    values = table.set_index(["marker", "score", "measure"]).value
    assert values["pdl1", "cps", "mean_absolute_difference"] == 5
    assert values["p53", "marker_status", "agreement"] == 0.5
    assert values["p53", "patient_status", "agreement"] == 0.5
