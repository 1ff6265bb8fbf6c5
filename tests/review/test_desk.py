import pandas as pd
import pytest

from arrayscore.errors import InputError
from arrayscore.review.desk import Desk
from arrayscore.tissue import score_spots
from arrayscore.tissue.agreement import agreement
from arrayscore.tissue.study.decisions import Sitting
from arrayscore.tissue.study.store import open_study
from arrayscore.tissue.teach import train
from arrayscore.tissue.upkeep import import_reader


@pytest.fixture
def desk(study):
    with open_study(study) as store:
        yield Desk(store, Sitting("ann"))


def key(desk, name):
    return next(k for k, row in desk.tables.spots.items() if row["spot"] == name)


def decide(desk, name, **changes):
    desk.decide(key(desk, name), changes)
    row = desk.tables.spots[key(desk, name)]
    return row, desk.tables.patients[row["patient"], "er"]


def test_the_queue_starts_with_what_could_change_a_status(desk):
    lines = desk.queue()
    assert [line[3] for line in lines] == sorted(line[3] for line in lines)
    assert {line[1] for line in lines if line[3] == 0} >= {"C-3", "C-4", "D-4", "D-5"}
    assert "A-1" not in [line[1] for line in lines]


def test_what_a_decision_contradicts_or_leaves_open_is_empty(desk):
    row, patient = decide(desk, "C-4", quickscore_proportion=2)  # 5 to 19%, across ER's 10%
    assert [row[name] for name in ("percent_positive", "marker_status", "allred")] == [None] * 3
    assert row["refer"] and row["machine_percent_positive"] < 5 and patient["source"] == "mixed"
    row, patient = decide(desk, "C-4", percent_positive=40.0, accept=True)
    assert (row["marker_status"], row["allred"], row["h_score"], row["refer"]) == (
        "positive",
        7,
        None,
        False,
    )
    other = desk.tables.spots[key(desk, "C-3")]
    counts = row["epithelial_nuclei"], other["epithelial_nuclei"]
    pooled = (40 * counts[0] + other["percent_positive"] * counts[1]) / sum(counts)
    assert patient["percent_positive"] == pytest.approx(pooled, abs=0.01)
    row, patient = decide(desk, "C-4", tissue_class="invalid")
    assert (row["status"], row["percent_positive"], patient["spots_used"]) == (
        "not_scored",
        None,
        1,
    )
    desk.undo()
    assert desk.tables.spots[row["id"]]["percent_positive"] == 40


def test_review_brings_back_a_blurred_spot_and_confirms_tumour(desk):
    assert decide(desk, "D-5", note="look again")[1]["spots_used"] == 0
    assert decide(desk, "D-5", accept=True)[1]["spots_used"] == 1
    decide(desk, "C-3", tissue_class="T", accept=True)
    patient = decide(desk, "C-4", tissue_class="tumour", accept=True)[1]
    assert (patient["tumour_confirmed"], patient["refer"], patient["source"]) == (
        True,
        False,
        "reader",
    )


def test_a_second_reader_confirms_what_is_on_screen(desk):
    decide(desk, "B-1", percent_positive=60.0)
    for changes in ({"tissue_class": "tumour"}, {"accept": True}):
        row = decide(Desk(desk.study, Sitting("ben")), "B-1", **changes)[0]
        assert (row["percent_positive"], row["tissue_class"]) == (60, "tumour")


def test_regions_change_scores_and_undo_takes_them_back(desk):
    before = decide(desk, "B-5", accept=True)[0]
    half = [[before["x"], 0], [9999, 0], [9999, 9999], [before["x"], 9999]]
    counts = []
    for kind in ("skip", "score"):
        desk.set_regions(before["id"], {"kind": kind, "rings": [half]})
        counts.append(desk.tables.spots[before["id"]]["epithelial_nuclei"])
        desk.undo()
    assert min(counts) > 0 and sum(counts) == before["epithelial_nuclei"]
    assert desk.tables.spots[before["id"]] == before


def test_a_moved_spot_changes_patient_and_unsettles_the_one_that_was_there(desk):
    desk.move(key(desk, "C-3"), key(desk, "C-2"), "", "patient")
    assert [desk.tables.patients[p, "er"]["spots_used"] for p in ("SIM-5", "SIM-6")] == [1, 2]
    desk.move(key(desk, "C-3"), key(desk, "C-1"), "", "patient")
    assert "was moved there" in desk.tables.spots[key(desk, "C-1")]["reason"]


def test_decisions_outlive_another_analysis_and_teach_a_model(study, tmp_path):
    with open_study(study) as store:
        desk = Desk(store, Sitting("ann"))
        for number, name in enumerate(["A-1", "A-2", "B-1", "B-3", "B-5", "C-4", "C-5", "D-2"]):
            decide(desk, name, tissue_class=("tumour", "normal")[number % 2], accept=True)
    train(study, tmp_path / "model", workers=1)
    before = score_spots(study / "simulated/slide.tif", study).spots.query("source == 'reader'")
    after = score_spots(study / "simulated/slide.tif", study, model=tmp_path / "model").spots.query(
        "source == 'reader'"
    )
    columns = ["tissue_class", "percent_positive", "quickscore_proportion", "patient"]
    assert len(after) == 8 and after[columns].equals(before[columns])
    assert set(after.machine_tissue_class) <= {"tumour", "normal"}


def test_blind_sittings_hide_the_machine_and_alone_count_against_it(study, tmp_path):
    with open_study(study) as store:
        decide(Desk(store, Sitting("bo")), "A-1", accept=True)
        for sitting, percent in (("1", 60.0), ("2", 50.0)):
            desk = Desk(store, Sitting("ann", sitting, blind=True), sample=3)
            assert list(desk.blind.values()).count("random sample") == 3
            for line in desk.queue():
                assert not {"percent_positive", "reasons", "status", "refer"} & set(
                    desk.spot(line[0])
                )
                desk.decide(line[0], {"percent_positive": percent})
            assert desk.queue() == []
    with pytest.raises(InputError, match="inflates"):
        agreement(f"{study}:bo", f"{study}:machine", tmp_path / "a")
    assert len(agreement(f"{study}:bo", f"{study}:machine", tmp_path / "a", all_decisions=True)[0])
    assert "patient_status" in set(
        agreement(f"{study}:ann", f"{study}:machine", tmp_path / "a")[0].score
    )
    result = agreement(f"{study}:ann@1", f"{study}:ann@2", tmp_path / "a")[0]
    assert (
        result.query("score == 'percent_positive' and measure == 'mean_difference'").value.item()
        == -10
    )


def test_imported_scores_long_and_in_the_maps_shape(study, tmp_path):
    (long := tmp_path / "long.csv").write_text(
        "Spot;Percent;Class;Patient\nb5;12,5;T;SIM-2\nA1;x;;\n"
    )
    assert [import_reader(study, long, Sitting("ann")) for _ in range(2)] == [1, 0]
    for columns, words in (
        ("percent,patient\nB1,70,SIM-2", "is patient SIM-4"),
        ("percent\nB1,70", "lies as mirror"),
    ):
        long.write_text(f"spot,{columns}")
        with pytest.raises(InputError, match=words):
            import_reader(study, long, Sitting("ann"))
    text = "Scores\n,1,2,3,4,5\nA,9,,,6,6\nB,5,x,3,x,1\nC,1,1,1,x,4\nD,4,4,5,3,\n"
    (sheet := tmp_path / "sheet.csv").write_text(text)
    assert import_reader(study, sheet, Sitting("bo"), score="proportion", unknown="9") == 13
    spots = score_spots(study / "simulated/slide.tif", study).spots.set_index("spot")
    assert spots.quickscore_proportion[["A-1", "B-5", "D-2"]].tolist() == [6, 5, 3]
    sheet.write_text(text.removeprefix("Scores\n"))
    with pytest.raises(InputError, match="same cells"):
        import_reader(study, sheet, Sitting("bo"), score="proportion", unknown="9")


def test_table_ii_of_the_paper(tmp_path):
    counts = [[82, 1, 4, 0], [9, 56, 2, 1], [3, 0, 66, 3], [1, 1, 3, 73]]
    pairs = [
        (a, b)
        for a, row in zip("TNSF", counts, strict=True)
        for b, n in zip("TNSF", row, strict=True)
        for _ in range(n)
    ]
    table = pd.DataFrame(pairs).rename_axis("spot")
    for side in (0, 1):
        table[side].rename("tissue_class").sample(frac=1, random_state=side).to_csv(
            tmp_path / f"{side}.csv"
        )
    result = agreement(tmp_path / "0.csv", tmp_path / "1.csv", tmp_path / "out")[0]
    assert result.value.round(3).tolist() == [0.908, 0.877]
    assert (result.low < result.value).all() and (result.value < result.high).all()
