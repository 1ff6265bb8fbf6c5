"""Every change is in one history, and can be taken back exactly."""

import random
from contextlib import suppress

import pytest

from arrayscore.errors import InputError
from arrayscore.tissue import score_spots, upkeep
from arrayscore.tissue.changes.change import apply
from arrayscore.tissue.changes.live import open_live
from arrayscore.tissue.changes.proposals import propose_orientation
from arrayscore.tissue.changes.undo import last_change, last_undo, propose_reversal
from arrayscore.tissue.study.log import Sitting

SPOTS = ["A-1", "A-2", "B-5", "C-4", "D-2"]
PATIENTS = ["SIM-1", "SIM-2", "SIM-5", "SIM-8"]


def confirm_orientation(lab, reader):
    with open_live(lab.folder) as live:
        (slide,) = live.results.slides.values()
        apply(live, propose_orientation(live, Sitting(reader), slide.id, slide.fit.chosen))
    upkeep.rewrite(lab.folder)


def random_change(lab, rng):
    spot = rng.choice(SPOTS)
    percent = rng.choice([0, 3, 40, 90])
    changes = [
        lambda: upkeep.rewrite(lab.folder, threshold=rng.choice([0.2, 0.9, "default"])),
        lambda: upkeep.rewrite(lab.folder, threshold=0.8, slide="slide"),
        lambda: upkeep.rewrite(lab.folder, cutoff=rng.choice([20, 80, "guideline"])),
        lambda: upkeep.rewrite(lab.folder, combine=rng.choice(["max", "pool"])),
        lambda: upkeep.rewrite(lab.folder, scores=rng.choice(["none", "irs"])),
        lambda: lab.swap_in_map(*rng.sample(PATIENTS, 2)),
        lambda: lab.score(marker=rng.choice(["pr", "ki67"]), block=rng.choice("12")),
        lambda: lab.import_sheet("s.csv", f"slide,spot,percent\nslide,{spot},{percent}"),
        lambda: lab.mark("m.csv", spot, rng.choice(["stroma", "tumour"])),
        lambda: lab.type_percent(spot, percent, rng.choice(["ann", "ben"])),
        lambda: confirm_orientation(lab, rng.choice(["ann", "ben"])),
    ]
    rng.choice(changes)()


@pytest.mark.parametrize("seed", range(4))
def test_as_many_undos_give_the_first_tables_and_as_many_redos_the_last(lab, seed):
    rng = random.Random(seed)
    tables = [lab.tables()]
    first_count = len(upkeep.history(lab.folder))
    while len(tables) < 8:
        if len(tables) == 7 and seed % 2:
            upkeep.remove_spots(lab.folder, [lab.slide])
        else:
            random_change(lab, rng)
        if len(upkeep.history(lab.folder)) == first_count + len(tables):
            tables.append(lab.tables())
        assert lab.tables() == tables[-1]  # what has no line in the history has changed nothing
    assert len({tuple(pair) for pair in tables}) > 3
    for earlier in reversed(tables[:-1]):
        upkeep.undo(lab.folder)
        assert lab.tables() == earlier
    for later in tables[1:]:
        upkeep.redo(lab.folder)
        assert lab.tables() == later
    with pytest.raises(InputError, match="nothing to redo"):
        upkeep.redo(lab.folder)


def test_the_history_says_who_changed_what_and_for_whom(lab):
    upkeep.rewrite(lab.folder, marker="er", cutoff=80, reader="Ann")
    lab.type_percent("B-5", 55, reader="ann")
    upkeep.undo(lab.folder, reader="ben")
    cutoff, typed, undo = upkeep.history(lab.folder).to_dict("records")[-3:]
    assert (cutoff["reader"], cutoff["change"]) == ("Ann", "set the cut-off 80% for er")
    assert "SIM-2" in cutoff["patients"] and "SIM-1" not in cutoff["patients"]
    assert (typed["reader"], typed["in_force"]) == ("Ann", False)
    assert "55%" in typed["change"] and "slide/B-5 (SIM-2, ER)" in typed["change"]
    assert (undo["change"], undo["patients"]) == (f"took back change {typed['number']}", ["SIM-2"])


def test_files_of_one_name_are_told_apart(lab, table):
    lab.import_sheet("x/s.csv", "slide,spot,percent\nslide,A-1,11")
    lab.import_sheet("y/s.csv", "slide,spot,percent\nslide,A-2,22")
    lab.mark("x/m.csv", "B-5", "stroma")
    lab.mark("y/m.csv", "D-2", "stroma")
    upkeep.undo_import(lab.folder, lab.folder.parent / "x/s.csv", Sitting("ben"))
    upkeep.undo_marks(lab.folder, lab.folder.parent / "x/m.csv", Sitting("ann"))
    rows = table(lab.folder)
    assert [rows[f"slide/{name}"]["source"] for name in ("A-1", "A-2")] == ["machine", "reader"]
    assert int(rows["slide/D-2"]["epithelial_nuclei"]) < 500
    assert int(rows["slide/B-5"]["epithelial_nuclei"]) == 500


def test_an_earlier_change_is_taken_back_unless_a_later_one_rests_on_it(lab):
    upkeep.rewrite(lab.folder, cutoff=80)
    cutoff = len(upkeep.history(lab.folder))
    upkeep.rewrite(lab.folder, threshold=0.9, reader="ben")
    upkeep.rewrite(lab.folder, combine="max")
    with pytest.raises(InputError, match=r"ben later set a stain threshold of 0\.9"):
        upkeep.undo(lab.folder, cutoff)
    upkeep.undo(lab.folder, cutoff + 1)
    upkeep.undo(lab.folder, cutoff)
    with open_live(lab.folder) as live:
        marker = live.results.marker("er")
        assert (marker.cutoffs, marker.thresholds.positive) == (None, None)
        assert live.results.contents.combine == "max"


def test_an_undo_after_a_redo_takes_back_the_same_change(lab):
    lab.import_sheet("first.csv", "slide,spot,percent\nslide,A-1,11")
    first = len(upkeep.history(lab.folder))
    lab.import_sheet("second.csv", "slide,spot,percent\nslide,B-5,22")
    upkeep.undo(lab.folder, first)
    without_first = lab.tables()
    upkeep.redo(lab.folder)
    assert "first.csv" in upkeep.undo(lab.folder).notes[0]
    assert lab.tables() == without_first


def test_a_redo_does_not_bring_back_what_another_reader_took_back(lab):
    ann, ben = Sitting("ann", "commands"), Sitting("ben", "commands")
    upkeep.rewrite(lab.folder, cutoff=80, reader="ann")
    upkeep.rewrite(lab.folder, threshold=0.9, reader="ben")
    with open_live(lab.folder) as live:
        for sitting in (ben, ann):
            apply(live, propose_reversal(live, sitting, last_change(live, sitting)))
        with pytest.raises(InputError, match="ann later took back"):
            propose_reversal(live, ben, last_undo(live, ben))


def test_a_run_is_not_taken_back_from_under_a_readers_decision(lab):
    run = len(upkeep.history(lab.folder))
    lab.type_percent("B-5", 55)
    with pytest.raises(InputError, match="ann later gave 55%"):
        upkeep.undo(lab.folder, run)


def test_an_undone_run_leaves_no_setting_behind(save, tmp_path):
    image, study = save("in/a.png", percent=40), tmp_path / "study"
    score_spots(image, study, mpp=0.5, marker="pr", block="7", cutoff=50, workers=1)
    assert upkeep.undo(study).counts["all"] == 0
    with pytest.raises(InputError, match="no change to take back"):
        upkeep.undo(study)
    (row,) = score_spots(image, study, mpp=0.5, workers=1).spots.to_dict("records")
    assert (row["marker"], row["block"], row["cutoff"]) == (None, None, None)


def test_a_new_pixel_size_and_a_new_grid_are_taken_back_without_the_image(lab):
    before = lab.tables()
    upkeep.export_study(lab.folder, lab.folder.parent / "out")
    grid = lab.folder.parent / "out" / "slide-grid.csv"
    heading, *rows = grid.read_text(encoding="utf-8-sig").splitlines()
    column = heading.split(",").index("diameter")
    cells = rows[0].split(",")
    cells[column] = str(round(0.8 * float(cells[column])))
    grid.write_text("\n".join([heading, ",".join(cells), *rows[1:]]))
    assert lab.score(grid=grid).analysed
    with suppress(KeyboardInterrupt):
        lab.score(mpp=0.6, progress=stop_after_one)
    lab.slide.unlink()
    upkeep.undo(lab.folder)
    upkeep.undo(lab.folder)
    assert lab.tables() == before


def stop_after_one(done, _):
    if done:
        raise KeyboardInterrupt
