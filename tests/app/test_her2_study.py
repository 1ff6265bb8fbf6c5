"""A HER2 study from pixels to pages: controls, another guideline, and 0+."""

import pytest
from playwright.sync_api import expect

from arrayscore.errors import InputError
from arrayscore.tissue import score_spots, upkeep
from tests.app.test_results import agree

DENSITIES = {"faint": 0.14, "moderate": 0.45, "intense": 1.1}
PALE = 0.45  # this lab's stain, beside the usual one


@pytest.fixture
def score(save, tmp_path):
    """Score a pale stain. The arguments are what the map calls the two controls."""
    drawn = {"a": "moderate", "b": "intense", "c": "faint", "d": "intense"}
    for seed, (name, density) in enumerate(drawn.items()):
        dab = PALE * DENSITIES[density]
        save(f"in/{name}.png", stain="membrane", percent=95, dab=dab, seed=seed)

    def with_controls(faint, intense, **options):
        (tmp_path / "map.csv").write_text(f"image,patient\na,P1\nb,P2\nc,{faint}\nd,{intense}")
        options = {"marker": "her2", "mpp": 0.5, "workers": 1, **options}
        return score_spots(tmp_path / "in", tmp_path / "s", map=tmp_path / "map.csv", **options)

    return with_controls


def test_controls_correct_a_pale_stain_or_show_that_it_failed(score, table, tmp_path):
    assert score("Cell line A", "Cell line B").patients.her2_score.tolist() == [1, 2]

    corrected = score("Cell line 1+", "HER2 3+ control")
    assert corrected.spots.her2_score.tolist() == [2, 3, 1, 3]
    assert corrected.spots.reason.str.contains("By the slide's controls").all()

    swapped = score("Cell line 3+", "HER2 1+ control")
    assert swapped.patients.reason.str.contains("controls do not have the scores").all()
    upkeep.undo(tmp_path / "s")
    assert table(tmp_path / "s")["in/b"]["her2_score"] == "3"

    with pytest.raises(InputError, match="no rules to choose"):
        score("Cell line A", "Cell line B", marker="egfr", rules="gastric")


def test_the_guideline_is_chosen_and_0_plus_is_typed_and_found(score, app, page, table, tmp_path):
    score("Cell line A", "Cell line B", rules="gastric-biopsy")
    address = app.open(tmp_path / "s")
    page.goto(address + "slides")
    expect(page.locator("#markers")).to_contain_text("gastro-oesophageal, biopsy")
    page.get_by_role("button", name="Change HER2").press("Enter")
    page.get_by_label("Guideline", exact=False).first.select_option("breast")
    page.get_by_role("button", name="Save").press("Enter")
    agree(page, "HER2")
    expect(page.locator("#markers")).to_contain_text("The guideline: breast")

    page.goto(address + "desk#show=all&spot=2")
    expect(page.locator("#details .headline b")).to_have_text("2+")
    page.keyboard.type("0+")
    expect(page.locator("#details .headline")).to_contain_text("ultralow (0+)")

    page.goto(address + "results")
    names = page.locator("#patient-rows button")
    for typed, patient in (("HER2-low", "P1"), ("HER2 0+", "P2"), ("her2 ultralow", "P2")):
        page.get_by_label("Search patients").fill(typed)
        expect(names).to_have_text([patient])
    page.get_by_label("Search patients").fill("")
    page.get_by_role("button", name="HER2-low 1").press("Enter")
    expect(names).to_have_text(["P1"])


def test_scores_that_bear_out_the_thresholds_count_as_a_calibration(save, table, tmp_path):
    drawn = {"a": (0, 0), "b": (0, 0), "c": (0.2, 1), "d": (0.45, 2), "e": (1, 3), "f": (1.5, 3)}
    for seed, (name, (dab, _)) in enumerate(drawn.items()):
        save(f"in/{name}.png", stain="membrane", percent=95, dab=dab, seed=seed)
    study = tmp_path / "s"
    score_spots(tmp_path / "in", study, marker="her2", mpp=0.5, workers=1)
    assert "calibrate" in table(study)["in/e"]["reason"]
    rows = [f"{name},{level}" for name, (_, level) in drawn.items()]
    (tmp_path / "scores.csv").write_text("\n".join(["spot,her2", *rows]))
    upkeep.import_scores(study, upkeep.ScoreSheet(tmp_path / "scores.csv"), upkeep.Sitting("ann"))
    assert table(study)["in/e"]["machine_refer"] == "true"
    upkeep.calibrate(study)
    assert table(study)["in/e"]["machine_refer"] == "false"
