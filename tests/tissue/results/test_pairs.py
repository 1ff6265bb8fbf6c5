"""Marker against marker."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from scipy.stats import spearmanr

from arrayscore.app.pages import marker_pairs as pairs_page
from arrayscore.tissue.export.pair_views import pair_view
from arrayscore.tissue.export.report import write_report
from arrayscore.tissue.marker_pairs import marker_pairs
from arrayscore.tissue.results.pairs import cohort_readings, every_pair
from arrayscore.tissue.study.log import Between
from tests.app.running import running_app
from tests.tissue.results.memory_study import ANN, MemoryStudy


def cohort(count=40):
    """ER and Ki-67 go against each other. The last five patients have no Ki-67."""
    generator = np.random.default_rng(0)
    patients = [f"P{number}" for number in range(count)]
    er = generator.choice([0, 0, 5, 40, 70, 90, 100], count)
    ki67 = np.clip(50 - 0.4 * er + generator.normal(0, 12, count), 0, 100).round()
    study = MemoryStudy().add_slide("er", patients, er.tolist())
    study.add_slide("ki67", patients[:-5], ki67[:-5].tolist())
    study.add_slide("her2", patients, generator.integers(0, 4, count).tolist())
    study.add_slide("egfr", patients[::-1], generator.integers(0, 100, count).tolist())
    return study.start()


def pairs_of(study, **options):
    pairs = every_pair(cohort_readings(study.results), **options)
    return {(pair.first.name, pair.second.name): pair for pair in pairs}


@pytest.mark.parametrize("settled_only", [False, True])
def test_the_table_and_the_correlation_are_those_of_the_patients_table(settled_only):
    study = cohort()
    rows = pd.DataFrame(study.patient(*key) for key in study.results.patients)
    both = rows[rows.marker == "er"].merge(rows[rows.marker == "ki67"], on="patient")
    if settled_only:
        both = both[~both.refer_x & ~both.refer_y]
    assert (len(both) < 35) == settled_only

    pair = pairs_of(study, settled_only=settled_only)["er", "ki67"]
    expected = pd.crosstab(both.marker_status_x, both.marker_status_y)
    assert pair.table.loc[expected.index, expected.columns].equals(expected)
    assert pair.table.to_numpy().sum() == len(both)
    rho = spearmanr(both.percent_positive_x, both.percent_positive_y).statistic
    assert pair.correlation.rho == pytest.approx(rho)
    assert pair.correlation.low < rho < pair.correlation.high < 0


def test_a_marker_without_a_status_is_split_at_its_median():
    table = pairs_of(cohort())["her2", "egfr"].table
    assert [name[0] for name in table.columns] == ["≤", ">"]
    assert table.sum().tolist() == [20, 20]


def test_a_status_without_a_score_is_in_the_table_and_said_to_be_off_the_plot():
    study = cohort()
    study.give(ANN, 1, percent_positive=Between(20, 30))
    view = pair_view(pairs_of(study)["er", "her2"])
    assert view.pair.table.to_numpy().sum() == 40
    assert view.chart.svg.count(b'r="3"') == 39
    assert "Not in the plot, for lack of an exact score: 1." in view.sentences


def test_few_patients_or_equal_scores_give_no_correlation():
    patients = [f"P{number}" for number in range(12)]
    study = (
        MemoryStudy().add_slide("er", patients, range(20, 32)).add_slide("pr", patients, [0] * 12)
    )
    study.add_slide("ki67", patients[:9], range(40, 49)).add_slide("ar", ["Q1"], [50]).start()
    pairs = pairs_of(study)
    assert list(pairs) == [("er", "pr"), ("er", "ki67"), ("pr", "ki67")]
    assert all(pair.correlation is None for pair in pairs.values())


def test_the_app_and_the_report_show_the_pairs(study, browser_page, monkeypatch, tmp_path):
    page = browser_page
    results = cohort().results
    monkeypatch.setattr("platformdirs.user_config_path", lambda *_, **__: tmp_path)
    assert marker_pairs(study) == {}  # it has one marker
    with running_app() as app:
        page.goto(app.open(study) + "results")
        page.get_by_role("link", name="Markers").click()
        expect(page.locator("main")).to_contain_text("results for two markers")
        monkeypatch.setattr(pairs_page, "cohort_readings", lambda _: cohort_readings(results))
        page.reload()
        page.get_by_role("link", name="ER against Ki-67").click()
        expect(page.locator(".cross td").last).to_have_text("35")
        page.get_by_label("Second marker").select_option("HER2")
        page.get_by_label("Leave out referred").check()
        page.get_by_role("button", name="Show").click()
        expect(page.get_by_role("row", name="equivocal")).to_be_visible()
        expect(page.locator(".pair")).not_to_contain_text("Referred")
        assert page.locator(".pair img").evaluate("image => image.decode().then(() => true)")

    write_report(tmp_path, results)
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator(".pair")).to_have_count(6)
    assert len(list((tmp_path / "figures").glob("*against*.svg"))) == 6
