import numpy as np
import pandas as pd
import pypdf
import pytest

from arrayscore.errors import InputError
from arrayscore.tissue import upkeep
from arrayscore.tissue.inputs.score_sheets import ScoreSheet
from arrayscore.tissue.outcomes import command, outcomes
from arrayscore.tissue.outcomes.messages import Notice
from arrayscore.tissue.outcomes.subtypes import subtype
from arrayscore.tissue.score.markers import Thresholds
from arrayscore.tissue.study.calibrations import HeldOut
from arrayscore.tissue.study.log import Sitting
from arrayscore.tissue.study.store import open_study

RATIO = ["hazard_ratio", "low", "high"]


@pytest.fixture
def sheets():
    rng, ids = np.random.default_rng(0), [f"P{k}" for k in range(1, 61)]
    percent = rng.uniform(0, 60, 60).round(1)
    months = rng.exponential(60 * np.exp(-percent / 30)).round(1)
    scores = {"patient": ids, "marker": "Ki-67", "percent_positive": percent, "refer": False}
    clinical = {"patient": ids, "months": months, "event": rng.binomial(1, 0.8, 60)}
    return pd.DataFrame(scores), pd.DataFrame(clinical).assign(age=rng.integers(30, 80, 60))


@pytest.fixture
def run(tmp_path, sheets, monkeypatch):
    """Run it on tables. Figures take most of its time, and are drawn only where they are asked."""

    def call(scores=sheets[0], clinical=sheets[1], form=None, event="event", draw=False, **options):
        scores.to_csv(tmp_path / "patients.csv", index=False)
        clinical.to_csv(sheet := tmp_path / "clinical.csv", index=False, **form or {})
        options |= {"clinical": sheet, "time": "months", "event": event}
        with monkeypatch.context() as patch:
            if not draw:
                patch.setattr(command, "report_chapters", lambda *_, **__: [])
            return outcomes(tmp_path / "patients.csv", tmp_path / "out", **options)

    return call


def test_the_real_cohort_matches_r(data, tmp_path, monkeypatch):
    """The values are those of coxph and cox.zph in survival 3.8."""
    monkeypatch.setattr(command, "report_chapters", lambda *_, **__: [])
    found = outcomes(
        data / "clinical" / "ki67_patients.csv",
        tmp_path,
        clinical=data / "clinical" / "ki67_clinical.csv",
        time="RECFREESURV_MO",
        event="RECURRENCE",
        adjust="AGE_AT_DX,NodeSt,Tstage,HistologicalGrade",
        groups="HistologicalGrade",
        unknown="NodeSt=-1",
    ).survival
    from_r = [
        [1.050489, 0.920075, 1.19939, 0.4664329, 0.0496759],
        [1.539159, 1.057425, 2.24036, 0.0243547, 0.5074997],
        [1.033665, 0.416545, 2.56506, 0.9430765, 0.0826213],
        [0.955177, 0.812700, 1.12263, 0.5779201, 0.0281630],
    ]
    values = found[[*RATIO, "p", "p_proportional"]].to_numpy()
    assert values[:4] == pytest.approx(np.array(from_r), rel=1e-4)
    assert found[["n", "events"]].iloc[0].tolist() == [622, 118]


def test_a_sheet_as_labs_save_it_gives_the_same_result(run, sheets):
    clean, saved = run(adjust="age"), sheets[1][::-1].copy()
    saved["event"] = saved.event.map({0: "Alive", 1: "DEAD "})
    saved["patient"] = saved.patient.str.lower()
    found = run(
        clinical=saved.rename(columns=str.upper), form={"sep": ";", "decimal": ","}, adjust="age"
    )
    pd.testing.assert_frame_equal(found.survival[RATIO], clean.survival[RATIO])
    assert "Higher Ki-67 goes with a worse outcome" in found.answer[0]


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("months", -3, "row 5.*not negative"),
        ("event", 2, "row 5.*--event-value"),
        ("patient", "P1", "row 5.*also in row 2"),
    ],
)
def test_a_bad_row_is_named(run, sheets, column, value, message):
    sheets[1].loc[3, column] = value
    with pytest.raises(InputError, match=message):
        run()


@pytest.mark.parametrize("name", ["censored", "No recurrence", "Status (0=dead, 1=none)"])
def test_a_column_in_which_one_may_mean_censored_is_questioned(run, sheets, name):
    turned = sheets[1].assign(**{name: 1 - sheets[1].event}).drop(columns="event")
    with pytest.raises(InputError, match="--event-value"):
        run(clinical=turned, event=name)
    assert run(clinical=turned, event=name, event_value="0").survival.equals(run().survival)


def test_codes_for_unknown_and_a_row_of_means_enter_no_model(run, sheets):
    clinical = sheets[1]
    clinical.loc[:2, "age"], clinical.loc[3, "months"] = 999, 9999
    with_mean = pd.concat([clinical, pd.DataFrame([{"patient": "Mean", "event": 0.8}])])
    with pytest.raises(InputError, match="--unknown months=9999"):
        run(clinical=with_mean, adjust="age")
    found = run(clinical=with_mean, adjust="age", unknown="999,9999")
    found = found.survival.groupby("model").n.first()
    assert (found["continuous"], found["adjusted"]) == (59, 56)


def test_everyone_left_out_is_counted_with_a_reason(run, sheets, tmp_path):
    scores, clinical = sheets
    scores.loc[:1, "refer"], scores.loc[2, "percent_positive"] = True, None
    scores.loc[:1, "doubt"] = "place", "stain"
    clinical.loc[3, "months"], clinical.loc[4, "patient"] = None, "Q9"
    found = run()
    assert set(found.survival.n) == {55}
    assert found.cohort.ki67_excluded.ne("").tolist() == [True] * 5 + [False] * 55
    assert "2 patients need a pathologist." in found.answer
    assert pd.read_csv(tmp_path / "out" / "unmatched.csv").patient.tolist() == ["P5", "Q9"]
    assert set(run(include_referred=True).survival.n) == {57}


def test_patients_near_a_cut_off_stay_and_each_result_is_given_without_them(run, sheets, tmp_path):
    scores = sheets[0]
    is_near = scores.percent_positive.between(20, 40)
    everyone, without = run(adjust="age"), run(scores=scores[~is_near], adjust="age")
    test_without = pd.read_csv(tmp_path / "out" / "log_rank.csv").p[0]
    referred = scores.assign(refer=is_near, doubt=np.where(is_near, "score", ""))
    found = run(scores=referred, adjust="age")
    for column in (*RATIO, "p", "n", "events"):
        assert found.survival[column].equals(everyone.survival[column])
        assert found.survival[f"{column}_without_referred"].equals(without.survival[column])
    assert pd.read_csv(tmp_path / "out" / "log_rank.csv").p_without_referred[0] == test_without
    assert f"without the referred, {without.survival.hazard_ratio[0]:.2f}" in found.answer[0]

    unsorted = run(scores=referred.drop(columns="doubt"))
    assert set(unsorted.survival.n) == {60}
    assert Notice.DOUBT_NOT_GIVEN in [note.code for note in unsorted.notes]


def test_only_the_columns_that_were_asked_for_reach_any_file(run, sheets, tmp_path):
    clinical = sheets[1].assign(remark="about her family", side=["left", "right"] * 30)
    found = run(clinical=clinical, describe="side")
    assert "side" in found.cohort and "age" not in found.cohort
    assert not any("family" in path.read_text("utf-8") for path in (tmp_path / "out").iterdir())


def test_a_patients_rows_for_two_samples_are_one(run, sheets):
    twice = pd.concat([sheets[1].assign(sample="01"), sheets[1].assign(sample="11")])
    assert run(clinical=twice.rename(columns={"patient": "_PATIENT"})).survival.equals(
        run().survival
    )


def test_an_adjusted_model_has_only_patients_with_every_value(run, sheets):
    found = run(clinical=sheets[1].assign(site=["breast"] * 50 + [None] * 10), adjust="site")
    assert found.survival.groupby("model").n.first()["adjusted"] == 50


def test_a_marker_whose_patients_are_all_in_doubt_gives_an_empty_report(run, sheets):
    scores = sheets[0].assign(refer=True, doubt="stain")
    found = run(scores=scores, adjust="age", search_cutoff=True, draw=True)
    assert found.survival.empty and "60 patients are left out" in found.answer[-1]


def test_a_column_may_have_the_name_of_a_score(run, sheets):
    found = run(
        clinical=sheets[1].rename(columns={"age": "percent_positive"}), adjust="percent_positive"
    )
    assert found.survival[RATIO].equals(run(adjust="age").survival[RATIO])


def test_statuses_that_cannot_be_compared_are_not_said_to_be_alike(run, sheets):
    scores, clinical = sheets
    is_high = scores.percent_positive >= 50
    clinical.loc[is_high, ["months", "event"]] = 0
    clinical.loc[~is_high, "months"] += 1
    assert "differ" not in run(cutoff=50).answer[0]


@pytest.mark.parametrize(
    ("columns", "cutoff", "groups", "cut_at"),
    [
        ({"marker": "ER"}, None, "negative; low positive; positive", "< 1%; 1 to 10%; > 10%"),
        (
            {},
            "10,25,50",
            "low; from 10; from 25; from 50",
            "< 10%; 10 to < 25%; 25 to < 50%; ≥ 50%",
        ),
        (
            {"marker": "PD-L1", "cps": range(60)},
            "CPS 10",
            "negative; positive",
            "CPS < 10; CPS ≥ 10",
        ),
        ({"status": ["low"] * 20 + ["high"] * 40}, None, "low; high", "0 to 19%; 20 to 59%"),
        ({"marker": "AR"}, None, "up to the median; above the median", "≤ 29.5%; > 29.5%"),
        (
            {"marker": "p53", "p53_pattern": ["overexpressed", "wt"] * 30},
            None,
            "wild type; overexpressed",
            "",
        ),
    ],
)
def test_the_groups_cut_offs_are_stated(run, sheets, tmp_path, columns, cutoff, groups, cut_at):
    found = run(scores=sheets[0].assign(percent_positive=range(60), **columns), cutoff=cutoff)
    tests = pd.read_csv(tmp_path / "out" / "log_rank.csv", keep_default_na=False)
    assert (tests.groups[0], tests.cut_at[0]) == (groups, cut_at)
    methods = (tmp_path / "out" / "methods.md").read_text("utf-8")
    assert all(rule in methods for rule in cut_at.split("; "))
    assert ("continuous" in set(found.survival.model)) == bool(cut_at)  # a pattern has no line


def test_the_figures_name_the_endpoint_and_come_as_svg_and_pdf(run, sheets, tmp_path):
    sheets[1].loc[0, "months"] = None
    run(draw=True, endpoint="overall survival", adjust="age", label="age=Age (years)", cutoff=20)
    texts = []
    for svg in sorted((tmp_path / "out" / "figures").glob("*.svg")):
        texts.append(pypdf.PdfReader(svg.with_suffix(".pdf")).pages[0].extract_text())
    curves, forest, flow = texts
    for words in ("Overall survival (%)", "Time (months)", "High (≥ 20%)", "Number at risk"):
        assert words in curves
    assert "Age (years)" in forest
    assert "No follow-up time or event: 1" in flow and "Patients analysed: 59" in flow
    methods = (tmp_path / "out" / "methods.md").read_text("utf-8")
    assert "The endpoint was overall survival, in months." in methods
    assert "59 of 60 patients (left out: no follow-up time or event, 1)" in methods


def test_pr_without_er_has_no_subtype_and_is_flagged(run, sheets):
    common = sheets[0].assign(percent_positive=30)
    er = common.assign(marker="ER", percent_positive=[0] + [90] * 59)
    others = [common.assign(marker="PR"), common.assign(marker="HER2", her2_score=0), sheets[0]]
    found = run(scores=pd.concat([er, *others]))
    assert found.cohort.subtype.isna().tolist() == [True] + [False] * 59
    assert found.cohort.subtype_flag.notna().tolist() == [True] + [False] * 59
    assert any("PR positive for P1." in note for note in found.notes)


def test_each_marker_is_analysed_by_its_headline_and_keeps_only_its_scales(run, sheets):
    common = sheets[0].assign(allred=5)
    scores = pd.concat(
        [
            common.assign(marker="ER"),
            common.assign(marker="HER2", her2_score=np.arange(60) % 4),
            common.assign(marker="CD8", positive_per_mm2=common.percent_positive * 20),
        ]
    )
    result = run(scores=scores)
    terms = result.survival.query("model == 'continuous'").set_index("marker").term.to_dict()
    assert terms == {"er": "percent_positive", "her2": "her2_score", "cd8": "positive_per_mm2"}
    assert list(result.cohort.filter(like="allred")) == ["er_allred"]
    (note,) = (note for note in result.notes if note.code == Notice.SCORE_NOT_LISTED)
    assert note.values["markers"] == "HER2, CD8"
    with pytest.raises(InputError, match="--cutoff"):
        run(scores=scores, marker="HER2", cutoff=10)


def test_a_second_run_leaves_nothing_of_the_first(run, tmp_path):
    run(search_cutoff=True)
    assert "permut" in (tmp_path / "out" / "methods.md").read_text(encoding="utf-8")
    run()
    assert "permut" not in (tmp_path / "out" / "methods.md").read_text(encoding="utf-8")
    assert not (tmp_path / "out" / "cutoffs.csv").exists()


def test_a_study_accounts_for_every_core_and_keeps_its_own_report(study, tmp_path, monkeypatch):
    monkeypatch.setattr(command, "report_chapters", lambda *_, **__: [])
    rows = "".join(f"SIM-{k},{10 * k},{k % 2}\n" for k in range(1, 9))
    (sheet := tmp_path / "clinical.csv").write_text(f"patient,months,event\n{rows}")
    options = {"clinical": sheet, "time": "months", "event": "event"}
    with pytest.raises(InputError, match="folder"):
        outcomes(study, study, **options)
    stored = (study / "study.sqlite").read_bytes()
    found = outcomes(study, tmp_path / "out", **options)
    assert (study / "study.sqlite").read_bytes() == stored
    flow = pd.read_csv(tmp_path / "out" / "flow.csv")
    cores = flow[flow.step.str.contains("ores")]["count"].tolist()
    assert cores[0] == 16 == sum(cores[1:])
    assert "too few events" in found.answer[0]
    methods = (tmp_path / "out" / "methods.md").read_text("utf-8")
    assert "tumour cells" not in methods and "the software's defaults" in methods

    from_table = outcomes(study / "patients.csv", tmp_path / "table", **options)
    assert from_table.cohort.er_excluded.equals(found.cohort.er_excluded)
    referred = found.cohort[found.cohort.er_refer]
    assert {"", "tissue in doubt"} <= set(referred.er_excluded)

    spots = pd.read_csv(study / "spots.csv").query("used")[["slide", "spot"]]
    spots.assign(tissue_class="tumour").to_csv(tmp_path / "classes.csv", index=False)
    upkeep.import_scores(study, ScoreSheet(tmp_path / "classes.csv"), Sitting("ann"))
    for fitted, is_in_force in ((Thresholds(0.3), False), (Thresholds(), True)):
        with open_study(study) as store, store.transaction():
            store.calibrations.save("er", None, HeldOut(start=None, fitted=fitted, by_spot={}))
        outcomes(study, tmp_path / "out", **options)
        methods = (tmp_path / "out" / "methods.md").read_text("utf-8")
        assert "nuclei of tumour cells" in methods
        assert ("were calibrated" in methods) == is_in_force


@pytest.mark.parametrize(
    ("results", "expected"),
    [
        ((True, True, False, 80, 10), "luminal A-like"),
        ((True, True, False, 10, 10), "luminal B-like (HER2 negative)"),
        ((True, None, False, None, 40), "luminal B-like (HER2 negative)"),
        ((True, False, True, 0, None), "luminal B-like (HER2 positive)"),
        ((False, False, True, 0, 50), "HER2 positive (non-luminal)"),
        ((False, False, False, 0, None), "triple negative"),
        ((False, True, False, 30, 10), None),
        ((None, True, False, 30, 10), None),
        ((False, None, False, None, 50), None),
        ((True, True, False, 80, None), None),
        ((True, True, None, 80, 10), None),
    ],
)
def test_subtypes(results, expected):
    assert subtype(*results) == expected
