import pandas as pd
import pytest

from arrayscore.errors import InputError
from arrayscore.tissue.agreement import agreement
from arrayscore.tissue.agreement.messages import Notice, Problem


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


@pytest.fixture
def compare(tmp_path):
    def call(first, second):
        for name, text in (("a.csv", first), ("b.csv", second)):
            (tmp_path / name).write_text(text)
        return agreement(tmp_path / "a.csv", tmp_path / "b.csv", tmp_path / "out")

    return call


def rows(header, *cells):
    return f"spot,{header}\n" + "".join(f"A{k},{row}\n" for k, row in enumerate(cells))


def shares(result):
    return result[result.measure == "agreement"].set_index("score").value.to_dict()


def test_each_marker_is_reported_apart(compare):
    first = rows("marker,marker_status", "er,positive", "er,negative", "pr,positive", "pr,negative")
    result = compare(first, first.replace("pr,positive", "pr,negative"))[0]
    assert [shares(part)["marker_status"] for _, part in result.groupby("marker")] == [1, 0.5]


def test_spellings_of_one_score_agree(compare):
    first = rows("Marker status,Allred score,quickscore_proportion", "pos,8,6", "neg,0,0")
    second = rows("marker_status,allred,percent,colour", "Positive,8,90,a", "negative,0,0,b")
    result, notes = compare(first, second)
    found = shares(result)
    assert found["marker_status"] == found["allred"] == found["quickscore_proportion"] == 1
    assert any("colour" in note for note in notes)


@pytest.mark.parametrize(("marker", "has_allred"), [("ER", True), ("HER2", False), ("CD8", False)])
def test_only_the_scales_of_a_marker_are_worked_out(compare, marker, has_allred):
    table = rows("marker,percent,intensity", f"{marker},5,1", f"{marker},50,2", f"{marker},90,3")
    scores = set(compare(table, table)[0].score)
    assert "percent_positive" in scores
    assert ("allred" in scores) == has_allred


def test_a_score_that_was_given_is_compared_though_its_marker_lacks_it(compare):
    first = rows("marker,allred", "Ki-67,3", "Ki-67,8")
    result = compare(first, first.replace(",8", ",7"))[0]
    assert shares(result)["allred"] == 0.5


def test_notes_and_refusals_are_codes(compare):
    table = rows("percent", "5", "9")
    usual = [Notice.SIDES, Notice.UNWEIGHTED, Notice.CASES_IN_BOTH]
    assert [note.code for note in compare(table, table)[1]] == usual
    assert "Only in a.csv, and left out: Z9" in compare(table + "Z9,5\n", table)[1][-1]
    with pytest.raises(InputError) as refusal:
        compare(table, table.replace("A", "B"))
    assert refusal.value.message.code == Problem.NO_COMMON_SPOT


def test_patients_are_pooled_alike_where_one_table_lacks_classes(compare):
    cells = [f"P{k // 2},er,{(0, 0, 0, 80)[k % 4]}" for k in range(12)]
    classed = [f"{row},{'N' if k == 3 else 'T'}" for k, row in enumerate(cells)]
    header = "patient,marker,percent"
    result = compare(rows(header, *cells), rows(f"{header},class", *classed))[0]
    assert set(shares(result).values()) == {1} and "patient_status" in shares(result)


def test_tables_that_disagree_on_a_patient_are_refused(compare):
    with pytest.raises(InputError, match="P2"):
        compare(rows("patient,percent", "P1,5", "P2,9"), rows("patient,percent", "P1,5", "P3,9"))


def test_another_commands_report_is_never_overwritten(study, tmp_path):
    (table := tmp_path / "a.csv").write_text(rows("percent", "5", "9"))
    with pytest.raises(InputError, match="folder"):
        agreement(table, table, study)
