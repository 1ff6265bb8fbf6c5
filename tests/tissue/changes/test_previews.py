"""Every change says what it does to the patients, and a dry run does nothing else."""

import csv
import subprocess
import sys

import pytest

from arrayscore.errors import InputError
from arrayscore.simulate.demo import MAP
from arrayscore.tissue import score_spots, upkeep
from arrayscore.tissue.changes import assessor
from arrayscore.tissue.changes.live import open_live
from arrayscore.tissue.changes.readings import decide
from arrayscore.tissue.inputs.messages import Notice
from arrayscore.tissue.score.regions import Region
from arrayscore.tissue.study.log import REGIONS, Drawing, NewEntry, Sitting
from tests.tissue.changes.conftest import spot_id

CHANGES = {
    "cutoff": lambda lab, **run: upkeep.rewrite(lab.folder, cutoff=80, **run),
    "threshold": lambda lab, **run: upkeep.rewrite(lab.folder, threshold=0.9, **run),
    "combine": lambda lab, **run: upkeep.rewrite(lab.folder, combine="max", **run),
    "map": lambda lab, **run: lab.swap_in_map("SIM-2", "SIM-4", **run).update,
    "import": lambda lab, **run: lab.import_sheet(
        "s.csv", "slide,spot,percent\nslide,B-5,0", **run
    ),
    "marks": lambda lab, **run: lab.mark("m.csv", "C-4", "stroma", **run),
    "removal": lambda lab, **run: upkeep.remove_spots(lab.folder, [lab.slide], **run),
    "undo": lambda lab, **run: upkeep.undo(lab.folder, **run),
}
RESULT = (
    "percent_positive",
    "quickscore_proportion",
    "allred",
    "h_score",
    "marker_status",
    "refer",
)


def patients(lab):
    with (lab.folder / "patients.csv").open(encoding="utf-8-sig") as file:
        return {row["patient"]: [row[name] for name in RESULT] for row in csv.DictReader(file)}


@pytest.mark.parametrize("name", CHANGES)
def test_a_dry_run_names_just_the_patients_that_then_change(lab, name):
    files, before = lab.files(), patients(lab)
    previewed = CHANGES[name](lab, dry_run=True)
    assert lab.files() == files
    applied = CHANGES[name](lab)
    after = patients(lab)
    changed = {patient for patient in before if before[patient] != after.get(patient)}
    assert changed and {change.patient for change in previewed.effects.patients} == changed
    assert applied.preview == previewed.preview
    assert all(patient in "\n".join(applied.preview) for patient in changed)


def test_a_preview_names_the_decisions_that_move(lab):
    lab.type_percent("B-5", 55)
    lab.type_percent("A-1", 90)
    preview = lab.swap_in_map("SIM-2", "SIM-4", dry_run=True).update.preview
    assert preview[-2:] == [
        "Decisions on 1 spot now count for someone else, or not at all:",
        "  slide/B-5, by ann: from SIM-2 to SIM-4",
    ]


def test_a_preview_names_a_score_that_a_moved_one_displaces(lab):
    def with_single_cores(first, second, **options):
        text = MAP.replace("SIM-1,SIM-1", f"{first},{second}")
        return lab.score(map=lab.write("map.csv", text), **options).update.preview

    with_single_cores("SIM-1", "SIM-9")
    lab.import_sheet("by patient.csv", "patient,percent\nSIM-9,77")
    lab.type_percent("A-2", 22)
    preview = with_single_cores("SIM-9", "SIM-1", dry_run=True)
    assert "  slide/A-2, by ann: from SIM-1 to SIM-9" in preview
    assert "by ben: gives way to a later score, which now counts for SIM-9" in "\n".join(preview)


def test_a_dry_run_promises_no_score_that_awaits_analysis(lab):
    update = lab.score(mpp=0.6, dry_run=True).update
    assert not update.effects.patients
    assert (update.effects.added_spots, update.effects.dropped_spots) == (0, 0)
    assert any("16 spots would be analysed" in note for note in update.notes)
    assert any("SIM-1, SIM-2" in note for note in update.notes)


def test_a_dry_run_or_a_refusal_makes_no_study(save, tmp_path):
    image = save("in/a.png")
    assert score_spots(image, tmp_path / "new", mpp=0.5, dry_run=True).analysed == 0
    with pytest.raises(InputError):
        score_spots(image, tmp_path / "new", mpp=0.5, marker="her2", cutoff=10)
    assert not (tmp_path / "new").exists()


def test_a_command_that_is_half_right_changes_nothing(lab):
    files = lab.files()
    with pytest.raises(InputError, match="threshold"):
        upkeep.rewrite(lab.folder, combine="max", cutoff=20, threshold="high")
    assert lab.files() == files


def test_the_commands_print_the_preview(lab):
    def run(*words):
        line = [sys.executable, "-m", "arrayscore", "tissue", words[0], lab.folder, *words[1:]]
        return subprocess.run(line, capture_output=True, text=True, check=True).stdout

    dry_run = run("report", "--cutoff", "80", "--dry-run")
    assert "SIM-2, ER: status positive to negative" in dry_run and "Tables:" not in dry_run
    assert dry_run.rpartition("This was")[0] in run("report", "--cutoff", "80", "--reader", "ann")
    assert "SIM-2, ER: status negative to positive" in run("undo")
    assert "ann set the cut-off 80%" in run("history").splitlines()[-2]


@pytest.mark.parametrize("name", ["patients.csv", "spots.csv", "scores.xlsx"])
def test_an_edited_table_is_kept_aside(lab, name):
    path = lab.folder / name
    for edit in (b"first", b"second"):
        edited = path.read_bytes() + edit
        path.write_bytes(edited)
        (note,) = upkeep.rewrite(lab.folder).notes
        assert (lab.folder / note.values["kept_name"]).read_bytes() == edited
        assert not path.read_bytes().endswith(edit)
    assert not upkeep.rewrite(lab.folder, cutoff=20).notes
    assert len(list(lab.folder.glob("*edited*"))) == 2


def test_a_spot_with_a_region_is_assessed_only_once(lab, monkeypatch):
    with open_live(lab.folder) as live:
        result = live.spot(spot_id(live, "B-5"))
        x, y = result.spot.position.x, result.spot.position.y
        ring = ((x - 300, y - 300), (x, y - 300), (x, y + 300), (x - 300, y + 300))
        entries = [NewEntry(REGIONS, Drawing((Region("score", (ring,)),)))]
        decide(live, Sitting("ann"), result.spot.id, lambda _: entries, seen=None)
    line = [sys.executable, "-m", "arrayscore", "tissue", "report", lab.folder]
    subprocess.run(line, capture_output=True, check=True)  # another process has other hashes
    overlays = {path: path.stat().st_mtime_ns for path in lab.folder.glob("pictures/*.svg")}
    monkeypatch.delattr(assessor, "assess")
    upkeep.rewrite(lab.folder)
    assert overlays and all(path.stat().st_mtime_ns == time for path, time in overlays.items())


def test_overlays_follow_an_undo(lab):
    def overlays():
        return [path.read_bytes() for path in sorted(lab.folder.glob("pictures/*.svg"))]

    before = overlays()
    upkeep.rewrite(lab.folder, threshold=0.9)
    assert overlays() != before
    upkeep.undo(lab.folder)
    assert overlays() == before


def test_a_range_is_previewed_as_one(painter, tmp_path):
    study = tmp_path / "study"
    score_spots(study=study, marker="er", **painter.slide("A"))
    (tmp_path / "s.csv").write_text("patient,percent\nA0,>=70")
    sheet = upkeep.ScoreSheet(tmp_path / "s.csv")
    line = upkeep.import_scores(study, sheet, Sitting("ben"), dry_run=True).preview[-1]
    assert "percent 60.0% to 70–100%" in line


def test_a_row_whose_scores_contradict_each_other_is_named(painter, tmp_path):
    study = tmp_path / "study"
    score_spots(study=study, marker="pdl1", **painter.slide("A"))
    (tmp_path / "s.csv").write_text("patient,TPS,CPS\nA0,60,20\nA1,20,60\nA2,<1,0")
    sheet = upkeep.ScoreSheet(tmp_path / "s.csv")
    notes = upkeep.import_scores(study, sheet, Sitting("ben"), dry_run=True).notes
    assert [note.values["spots"] for note in notes if "contradict" in note] == ["A/A0"]


def test_another_marker_adds_no_position_and_her2_takes_no_cutoff(painter, tmp_path):
    study, slide = tmp_path / "study", painter.slide("A")
    score_spots(study=study, marker="er", **slide)
    outcome = score_spots(study=study, marker="her2", cutoff="none", **slide)
    assert (outcome.update.effects.added_spots, outcome.update.effects.dropped_spots) == (0, 0)
    assert Notice.HAS_NO_CUTOFF in [notice.code for notice in outcome.notices]


def test_a_folder_without_its_blocks_map_is_named(painter, tmp_path):
    study = tmp_path / "study"
    first = score_spots(study=study, marker="er", block="1", **painter.slide("A"))
    unmapped = painter.slide("B") | {"map": None}
    second = score_spots(study=study, marker="pr", block="1", **unmapped)
    assert Notice.BLOCKS_MAP_NOT_TAKEN not in [notice.code for notice in first.notices]
    assert [notice.code for notice in second.notices].count(Notice.BLOCKS_MAP_NOT_TAKEN) == 1
