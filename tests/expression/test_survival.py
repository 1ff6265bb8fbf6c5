"""Follow-up, numbers and clinical columns, through evaluate, train and predict."""

import numpy as np
import pandas as pd
import pytest

from arrayscore.errors import InputError
from arrayscore.expression import evaluate, predict, train
from arrayscore.expression.cohort import Origin
from arrayscore.expression.evaluation import Protocol
from arrayscore.expression.labelling import load_labelled
from arrayscore.expression.paired_folds import draw_folds
from arrayscore.expression.regression.evaluation import run_fold
from arrayscore.files.report import Chart
from arrayscore.learning.targets import Survival
from arrayscore.simulate.matrix import draw_follow_up, draw_matrix

VALUES, LABELS, _ = draw_matrix(160, 60, 2, signal=6)
LOGS, RNG = np.log2(VALUES), np.random.default_rng(0)
SHEET = draw_follow_up(2.5 * (LABELS == "type A")).assign(
    subtype=LABELS, stage=RNG.integers(1, 4, 160), grade=RNG.choice(["low", "high"], 160)
)
OURS, THEIRS = LOGS[:90], LOGS[90:]
FOLLOW_UP = {"time": "time", "event": "event"}
QUICK = {"methods": "default", "repeats": 1, "folds": 3}


@pytest.fixture(autouse=True)
def no_charts(monkeypatch, request):
    monkeypatch.setattr("arrayscore.expression.regression.measures.RESAMPLES", 40)
    if "charts" not in request.fixturenames:
        for module in ("expression.regression.report", "files.survival_charts"):
            monkeypatch.setattr(f"arrayscore.{module}.chart", lambda t, *_, **__: Chart(t, b""))


def test_the_commands_from_files_to_risks(tmp_path, write, command, charts):
    write("ours", OURS, SHEET.assign(event=SHEET.event.map({1: "Dead", 0: "Alive"})))
    write(
        "new", THEIRS.assign(**{gene: THEIRS[gene].mask(THEIRS.index == "S091") for gene in LOGS})
    )
    data = "ours.csv --labels ours_labels.csv --time time --event event --genes 5"
    quick = "--repeats 2 --folds 3 --topics 3 --workers 1"
    assert command(f"expression evaluate {data} {quick} -o out")[0] == 0
    found = pd.read_csv(tmp_path / "out" / "intervals.csv", index_col="method")
    assert list(found.index) == ["signature", "default", "tpm", "fsh", "fess_l2", "fess_l3"]
    assert (found.low > 0.55).all()
    assert "Kaplan-Meier" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")

    assert command(f"expression train {data} -o m")[0] == 0
    assert command("expression predict new.csv --model m -o risks.csv")[0] == 1
    risks = pd.read_csv(tmp_path / "risks.csv", index_col="sample")
    assert risks.reason["S091"].startswith("Not scored")
    weights = pd.read_csv(tmp_path / "out" / "signature.csv", index_col="gene").weight
    by_hand = THEIRS[weights.index[:-1]] @ weights.iloc[:-1] + weights.iloc[-1]
    assert risks.risk[1:].to_numpy() == pytest.approx(by_hand[1:], abs=1e-3)
    assert risks.risk_group.value_counts().min() > 10


def test_a_fold_learns_nothing_from_its_test_samples():
    target, groups = Survival(*SHEET[["time", "event"]][:60].to_numpy(float).T), np.arange(60)
    protocol = Protocol(["signature", "default", "fsh"], 1, 3, n_topics=2, n_genes=3)
    fold = draw_folds(target, groups, protocol)[0]
    values, time = LOGS[:60].to_numpy(copy=True), target.time.copy()
    before = run_fold(values, target, groups, protocol, fold)
    values[fold.test[1:]] *= 1.3
    time[fold.test] = 1
    after = run_fold(values, Survival(time, target.event), groups, protocol, fold)
    for method in protocol.methods:
        assert after.values[method][0] == pytest.approx(before.values[method][0])
        assert after.groups[method][0] == before.groups[method][0]


def test_replicates_and_batches_do_not_pass_for_prognosis(tmp_path):
    noise = pd.DataFrame(RNG.normal(8, 1, (40, 300)), LOGS.index[:40]).add_prefix("g")
    twice = pd.concat([noise, (noise + RNG.normal(0, 0.1, noise.shape)).add_suffix("b", axis=0)])
    sheet = pd.concat([SHEET[:40], SHEET[:40].add_suffix("b", axis=0)])
    result = evaluate(twice, sheet, tmp_path, **FOLLOW_UP, **QUICK)
    assert "not clearly better" in result.answer[0]
    options = {"batch": "subtype", "adjust": "stage", **QUICK}
    result = evaluate(OURS, SHEET, tmp_path, **FOLLOW_UP, **options)
    assert "the batches may explain" in result.answer[0]
    assert "do not clearly add" in result.answer[1]
    result = evaluate(OURS[:30], SHEET, tmp_path, label_column="subtype", topics=2, **options)
    assert "cannot be told" in result.answer[1]


def test_follow_up_among_the_genes_is_not_learned_from(tmp_path):
    frame = OURS.join(SHEET[["time", "event"]]).assign(years=SHEET.time / 12)
    train(frame, None, tmp_path / "m", **FOLLOW_UP)
    train(OURS, SHEET, tmp_path / "plain", **FOLLOW_UP)
    assert predict(THEIRS, tmp_path / "m").table.equals(predict(THEIRS, tmp_path / "plain").table)


@pytest.mark.parametrize("options", [{}, {"genes": 5}, {"method": "fsh", "topics": 3}])
def test_a_model_is_carried_to_another_platform(tmp_path, options):
    other = (THEIRS * 1.6 + np.random.default_rng(1).normal(0, 0.5, 60)).iloc[:, 5:]
    train(OURS, SHEET, tmp_path / "m", **FOLLOW_UP, **options)
    with pytest.raises(InputError, match="another scale"):
        predict(other, tmp_path / "m")
    train(OURS, SHEET, tmp_path / "m", adapt_to=other, **FOLLOW_UP, **options)
    result = evaluate(other, SHEET, tmp_path / "out", model=tmp_path / "m", **FOLLOW_UP)
    assert result.table.concordance_low[0] > 0.6
    assert result.table.hazard_ratio_low[0] > 1.3
    together = predict(other, tmp_path / "m").table.risk
    assert predict(other[:1], tmp_path / "m").table.risk[0] == pytest.approx(together[0], abs=1e-3)


def test_too_few_samples_to_adapt_to_fall_back_on_ranks(tmp_path):
    result = train(OURS, SHEET, tmp_path / "m", adapt_to=THEIRS[:5], **FOLLOW_UP)
    assert "not adapted" in result.answer[0]
    risks = [predict(values, tmp_path / "m").table.risk for values in (THEIRS, 2**THEIRS)]
    assert risks[0].equals(risks[1])


def test_a_frozen_test_leaves_out_the_training_samples(tmp_path):
    train(OURS, SHEET, tmp_path / "m", **FOLLOW_UP)
    evaluate(LOGS, SHEET, tmp_path / "out", model=tmp_path / "m", **FOLLOW_UP)
    assert list(pd.read_csv(tmp_path / "out" / "predictions.csv")["sample"]) == list(THEIRS.index)
    with pytest.raises(InputError, match="is a survival model"):
        evaluate(THEIRS, LABELS, tmp_path / "out", model=tmp_path / "m")


@pytest.mark.parametrize(
    ("adjust", "verdict"), [("stage,grade", "The genes add to"), ("subtype", "do not clearly add")]
)
def test_whether_the_genes_add_to_survival(tmp_path, adjust, verdict):
    sheet = SHEET.assign(stage=SHEET.stage.mask(SHEET.index == "S003"))
    result = evaluate(OURS, sheet, tmp_path / "cv", adjust=adjust, **FOLLOW_UP, **QUICK)
    assert verdict in result.answer[1]
    assert pd.read_csv(tmp_path / "cv" / "adjusted.csv").samples[0] == 89 + (adjust == "subtype")
    for stored in ("", adjust):
        train(OURS, sheet, tmp_path / "m", adjust=stored, **FOLLOW_UP)
        options = {"model": tmp_path / "m", "adjust": adjust, **FOLLOW_UP}
        assert verdict in evaluate(THEIRS, sheet, tmp_path / "out", **options).answer[1]


def test_a_model_with_clinical_columns_gives_three_risks(tmp_path):
    train(OURS, SHEET, tmp_path / "m", adjust=["subtype", "stage"], categories="stage", **FOLLOW_UP)
    sheet = SHEET.assign(subtype=SHEET.subtype.str.upper().mask(SHEET.index == "S091", "type Z"))
    table = predict(THEIRS, tmp_path / "m", clinical=sheet).table.set_index("sample")
    assert table.risk.to_list() == predict(THEIRS, tmp_path / "m").table.risk.to_list()
    assert list(table.index[table.risk_both.isna()]) == ["S091"]
    means = table.risk_clinical.groupby(LABELS).mean()
    assert 1.5 < means["type A"] - means["type B"] < 3.5  # it was drawn as 2.5
    options = {"model": tmp_path / "m", "adjust": "stage,subtype", **FOLLOW_UP}
    assert "on 69 samples" in evaluate(THEIRS, sheet, tmp_path / "out", **options).answer[1]


@pytest.mark.parametrize(
    ("adjust", "verdict"), [("stage,grade", "The genes add to"), ("copy", "do not clearly add")]
)
def test_whether_the_genes_add_to_classes(tmp_path, adjust, verdict):
    sheet, options = SHEET.assign(copy=LABELS), {"label_column": "subtype", "adjust": adjust}
    result = evaluate(OURS[:60], sheet, tmp_path / "cv", topics=2, **options, **QUICK)
    assert verdict in result.answer[1]
    genes = pd.read_csv(tmp_path / "cv" / "adjusted.csv", index_col="model").auc["genes"]
    assert genes == pytest.approx(result.table.auc[0], abs=0.03)
    train(OURS, LABELS, tmp_path / "m")
    result = evaluate(THEIRS, sheet, tmp_path / "out", model=tmp_path / "m", **options)
    assert verdict in result.answer[1]


def test_a_stains_percent_is_predicted_as_a_number(tmp_path, charts):
    percent = (10 + 60 * (LABELS == "type A") + RNG.normal(0, 5, 160)).clip(0).round(1)
    table = pd.concat(
        pd.DataFrame({"patient": LOGS.index, "marker": name, "percent_positive": values.to_numpy()})
        for name, values in (("ER", percent), ("PR", percent[::-1]))
    )
    table.to_csv(patients := tmp_path / "patients.csv", index=False)
    with pytest.raises(InputError, match="--marker"):
        train(OURS, patients, tmp_path / "m", label_column="percent_positive")
    options = {"label_column": "percent_positive", "marker": "er"}
    assert evaluate(OURS, patients, tmp_path / "cv", **options, **QUICK).table.r2[0] > 0.6
    train(OURS, patients, tmp_path / "m", **options)
    predictions = predict(THEIRS, tmp_path / "m").table.prediction.to_numpy()
    error = np.abs(predictions - percent[90:]).mean()
    assert error < 15 and predictions.min() >= 0
    result = evaluate(THEIRS, patients, tmp_path / "out", model=tmp_path / "m", **options)
    assert result.table.mean_absolute_error[0] == pytest.approx(error)


@pytest.mark.parametrize(
    ("labels", "label_type", "is_number"),
    [
        (np.arange(90) % 4, None, False),
        (np.arange(90) % 4, "number", True),
        (np.arange(90) % 14, None, False),
        (np.arange(90) % 11 * 10, None, True),
        (np.arange(90) % 11 * 10, "classes", False),
        ([f"{k % 30},5%" for k in range(90)], None, True),
    ],
)
def test_which_labels_are_numbers(labels, label_type, is_number):
    assert bool(load_labelled(Origin(OURS, labels, label_type=label_type), {}).outcome) == is_number


def changed(column, value):
    return SHEET.assign(**{column: SHEET[column].astype(object).mask(SHEET.index == "S002", value)})


@pytest.mark.parametrize(
    ("sheet", "options", "said"),
    [
        (SHEET, {"event": None}, "give both"),
        (SHEET, {"time": "os"}, "has no column 'os'; give --time"),
        (SHEET.assign(event=SHEET.event + 1), {}, "--event-value"),
        (changed("time", -4.5), {}, "the labels, sample S002: time is '-4.5'"),
        (changed("stage", 99), {"adjust": "stage"}, "may be a code for unknown"),
        (changed("stage", "IIb"), {"adjust": "stage"}, "--categories"),
        (SHEET, {"adjust": "time"}, "name one column twice"),
        (SHEET.assign(event=(np.arange(160) < 3) * 1), {}, "3 independent samples have an event"),
        (SHEET.assign(age=pd.Series({"S001": 50})), {"adjust": "age"}, "only 1 sample has"),
        (SHEET.assign(time=5, event=1), {}, "nobody is followed for longer"),
        (SHEET, {"methods": "svm"}, "not a method for follow-up"),
        (SHEET, {"classes": "a,b"}, "--classes: applies to classes"),
    ],
)
def test_what_is_unclear_is_refused(tmp_path, sheet, options, said):
    with pytest.raises(InputError, match=said):
        evaluate(OURS, sheet, tmp_path, **FOLLOW_UP | QUICK | options)


def test_codes_are_read_as_told_and_the_unknown_are_named():
    sheet = changed("time", "ND").assign(event=SHEET.event + 1)
    cohort = load_labelled(Origin(OURS, sheet, **FOLLOW_UP, event_value="2", unknown="ND"), {})
    assert list(cohort.outcome.target.event) == list(SHEET.event[:90].drop("S002"))
    assert "Left out, for lack of a time or an event: 1 sample (S002)." in cohort.notes
