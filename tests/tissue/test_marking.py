import json
import shutil

import numpy as np
import pandas as pd
import pytest
from matplotlib.path import Path as Polygon
from PIL import Image

from arrayscore.app import proposals
from arrayscore.app.desk import Desk
from arrayscore.errors import InputError
from arrayscore.tissue import score_spots, teach
from arrayscore.tissue.agreement import agreement
from arrayscore.tissue.changes.change import apply
from arrayscore.tissue.changes.live import open_live
from arrayscore.tissue.changes.messages import Notice
from arrayscore.tissue.export.qupath import MACHINE_CLASS
from arrayscore.tissue.score.teaching.marks import Mark
from arrayscore.tissue.study.log import Sitting
from arrayscore.tissue.upkeep import (
    export_study,
    history,
    mark_cells,
    spread_marks,
    undo,
    undo_marks,
    validation,
)
from tests.fitted_intervals import give_intervals

READER = Sitting("AB")
TEACHERS = {f"t{n}": "Tumor" for n in (1, 3, 4)} | {f"n{n}": "normal" for n in (1, 3, 4)}


@pytest.fixture(scope="module")
def scored(tmp_path_factory, spot):
    """Four spots of stained tumour, and four of unstained glands."""
    folder = tmp_path_factory.mktemp("marking")
    (folder / "er").mkdir()
    for seed in (1, 2, 3, 4):
        Image.fromarray(spot(percent=50, seed=seed).rgb).save(folder / "er" / f"t{seed}.png")
        Image.fromarray(spot(kind="normal", seed=seed).rgb).save(folder / "er" / f"n{seed}.png")
    score_spots(folder / "er", folder / "study", mpp=0.5, marker="er", workers=1)
    return folder


@pytest.fixture
def folder(scored, tmp_path):
    return shutil.copytree(scored, tmp_path / "copy") / "study"


def cells(folder):
    return pd.read_csv(export_study(folder, folder.parent / "out")[0])


def write_marks(folder, name="marks.csv", **classes):
    found = cells(folder).query("cell in ('epithelial', 'tumour')")
    parts = [found[found.spot == spot][::8].assign(cell=cell) for spot, cell in classes.items()]
    pd.concat(parts)[["slide", "spot", "x", "y", "cell"]].to_csv(folder.parent / name, index=False)
    return folder.parent / name


def mark_at_desk(desk, marks):
    ids = {result.spot.name: spot_id for spot_id, result in desk.results.spots.items()}
    for name, rows in marks.groupby("spot"):
        points = tuple(zip(rows.x, rows.y, strict=True))
        desk.mark(ids[name], Mark("normal" if name[0] == "n" else "tumour", points))


def test_the_table_of_cells_adds_up_to_the_spots(folder, table):
    mark_cells(folder, write_marks(folder, t1="tumour", n1="normal"), READER)
    counted = cells(folder).query("counted").groupby("spot").positive.agg(["size", "sum"])
    for row in table(folder).values():
        expected = counted.loc[row["spot"]].tolist() if row["status"] == "scored" else [0, 0]
        assert [int(row[n] or 0) for n in ("epithelial_nuclei", "positive_nuclei")] == expected


def test_marks_teach_other_spots_and_undo_restores_them(folder, table):
    before, overlays = table(folder), [p.read_bytes() for p in sorted(folder.glob("*/*.svg"))]
    path = write_marks(folder, **TEACHERS)
    assert mark_cells(folder, path, READER).changed == 6
    shares = cells(folder).groupby("spot").cell.value_counts(normalize=True)
    assert shares["n2", "normal"] > 0.5 and shares["t2", "tumour"] > 0.8
    assert table(folder)["er/n2"]["refer"] == "true"  # nobody has seen that it is benign
    assert table(folder)["er/n1"]["refer"] == "false"
    assert mark_cells(folder, path, READER).changed == 0
    undo_marks(folder, path, READER)
    assert table(folder) == before
    assert [p.read_bytes() for p in sorted(folder.glob("*/*.svg"))] == overlays


def test_fitted_intervals_hold_only_under_the_teaching_that_they_saw(folder):
    marks = write_marks(folder, **TEACHERS)
    give_intervals(folder, spots=12)
    with open_live(folder) as at_desk:
        assert Notice.INTERVALS_LAPSE in [
            note.code for note in mark_cells(folder, marks, READER).notes
        ]
        at_desk.sync()
        assert not at_desk.results.marker("er").reader_fit
        undo(folder)
        at_desk.sync()
        assert at_desk.results.marker("er").reader_fit

    mark_cells(folder, marks, READER)
    give_intervals(folder, spots=30)
    teach.train(folder, folder.parent / "lab.model")
    options = {"mpp": 0.5, "marker": "er", "model": folder.parent / "lab.model", "workers": 1}
    score_spots(folder.parent / "er" / "t1.png", folder.parent / "next", **options)
    assert validation(folder.parent / "next").intervals_from[0] == 30
    give_intervals(folder, spots=30, detector="other networks")
    assert validation(folder).intervals_from[0] == 0


def test_agreement_tests_a_marked_spot_without_its_marks(folder):
    def machines_classes():
        _, notes = agreement(reader, f"{folder}:machine", folder.parent / "agreement")
        pairs = pd.read_csv(folder.parent / "agreement" / "pairs.csv")
        return pairs.query("score == 'tissue_class'")["second"].tolist(), " ".join(notes)

    reader = folder.parent / "reader.csv"
    reader.write_text("spot,tissue_class\nt1,stroma\nt2,tumour\n")
    untaught, _ = machines_classes()
    found = cells(folder).query("spot == 't1'").assign(cell="stroma")
    found[["slide", "spot", "x", "y", "cell"]].to_csv(folder.parent / "all.csv", index=False)
    mark_cells(folder, folder.parent / "all.csv", READER)
    assert not cells(folder).query("spot == 't1'").counted.any()
    classes, notes = machines_classes()
    assert classes == untaught and "1 of these spots: er/t1." in notes


def test_a_held_out_lesson_has_seen_no_mark_of_its_patient(folder):
    mark_cells(folder, write_marks(folder, **TEACHERS), READER)
    with open_live(folder) as live:
        spot = next(each.spot for each in live.results.spots.values() if each.spot.name == "t1")
        held_out = live.lessons.held_out()[spot.id]
        assert not np.array_equal(held_out.weights(spot), live.lessons.weights(spot))
        teachers = {live.spot(spot_id).spot.name for spot_id in held_out.marks}
    undo(folder)
    mark_cells(
        folder,
        write_marks(folder, **{name: TEACHERS[name] for name in TEACHERS if name in teachers}),
        READER,
    )
    with open_live(folder) as live:
        assert "t1" not in teachers and live.lessons.digest(spot) == held_out.digest(spot)


def test_marks_on_too_few_patients_change_no_other_spot(folder, table):
    before = table(folder)
    update = mark_cells(folder, write_marks(folder, t1="tumour", n1="normal"), READER)
    assert any("only their own spots" in note for note in update.notes)
    changed = {name for name, row in table(folder).items() if row != before[name]}
    assert changed <= {"er/t1", "er/n1"}


def test_the_desks_marks_reach_other_spots_only_after_a_preview(folder):
    marks = pd.read_csv(write_marks(folder, **TEACHERS))
    with open_live(folder) as live:
        desk = Desk(live, READER)
        other_desk = Desk(live, Sitting("CD"))
        ids = {result.spot.name: spot_id for spot_id, result in desk.results.spots.items()}
        untaught = desk.spot(ids["n2"]).answer
        mark_at_desk(desk, marks)
        assert desk.spot(ids["n2"]).answer == untaught

        spread = proposals.propose_spread(other_desk).change
        assert "er/n2" in spread.effects.spots
        assert desk.spot(ids["n2"]).answer == untaught
        apply(live, spread)
        assert desk.spot(ids["n2"]).answer.tissue_class == "normal"
        assert proposals.propose_spread(desk).change.is_empty
        assert not desk.reverse_at_once(desk.to_undo())  # that mark now bears on other patients

        apply(live, proposals.propose_to_reverse(other_desk, other_desk.to_undo()).change)
        assert desk.spot(ids["n2"]).answer == untaught
        assert desk.reverse_at_once(desk.to_undo())


def test_the_command_spreads_the_desks_marks(folder, table, command):
    status, error = command("tissue spread copy/study")
    assert status != 0 and "no marked cells" in error
    marks = pd.read_csv(write_marks(folder, **TEACHERS))
    with open_live(folder) as live:
        mark_at_desk(Desk(live, READER), marks)
    with pytest.raises(InputError, match="teach no other spot yet"):
        teach.train(folder, folder.parent / "lab.model")
    before = table(folder)
    assert "er/n2" in spread_marks(folder, dry_run=True).effects.spots
    assert table(folder) == before

    assert command("tissue spread copy/study --reader CD")[0] == 0
    assert table(folder)["er/n2"]["tissue_class"] == "normal"
    assert history(folder).change.iloc[-1] == "taught the study from the marks on 6 spots"
    undo(folder)
    assert table(folder)["er/n2"] == before["er/n2"]


def test_a_corrected_file_replaces_its_marks_and_rescoring_keeps_them(folder):
    path = write_marks(folder, t1="stroma")
    mark_cells(folder, path, READER)
    pd.read_csv(path)[:3].assign(cell="immune").to_csv(path, index=False)
    mark_cells(folder, path, READER)
    score_spots(folder.parent / "er", folder, mpp=0.52, marker="er", workers=1)
    assert cells(folder).query("marked").cell.tolist() == ["immune"] * 3


def test_teaching_leaves_typed_and_accepted_scores(folder):
    with open_live(folder) as live:
        desk = Desk(live, READER)
        keys = {result.spot.name: key for key, result in desk.results.spots.items()}
        desk.accept(keys["t1"])
        desk.give(keys["t2"], {"percent_positive": 12.0})
        before = [desk.spot(keys[name]).answer.scores.percent_positive for name in ("t1", "t2")]
        desk.mark(keys["t1"], Mark("stroma", ((320, 320),), radius_um=100))
        live.catch_up()
        after = [desk.spot(keys[name]) for name in ("t1", "t2")]
        assert [result.answer.scores.percent_positive for result in after] == before
        assert after[0].measured.answer.scores.percent_positive != before[0]


def test_a_trained_model_carries_the_lesson_to_the_next_study(folder):
    mark_cells(folder, write_marks(folder, **TEACHERS), READER)
    teach.train(folder, folder.parent / "lab.model")
    new = folder.parent / "next"
    score_spots(folder.parent / "er", new, mpp=0.5, model=folder.parent / "lab.model", workers=1)
    first, second = (cells(study).query("spot == 'n2'").cell.tolist() for study in (folder, new))
    assert first == second and "normal" in second


def test_qupath_points_win_over_the_outline_around_them(folder):
    x, y = cells(folder).query("spot == 't1'").iloc[50][["x", "y"]]
    square = [[[0, 0], [700, 0], [700, 700], [0, 700], [0, 0]]]
    shapes = [
        ("Point", [x, y], "Immune cells"),
        ("Polygon", square, "Tumor: Positive"),
        ("Polygon", square, "Necrosis"),
    ]
    features = [
        {
            "type": "Feature",
            "geometry": {"type": kind, "coordinates": corners},
            "properties": {"classification": {"name": name}},
        }
        for kind, corners, name in shapes
    ]
    (path := folder.parent / "drawn.geojson").write_text(json.dumps(features))
    with pytest.raises(InputError, match="which image"):
        mark_cells(folder, path, READER)
    assert "Necrosis" in mark_cells(folder, path, READER, "t1").notes[0]
    types = cells(folder).query("spot == 't1'").cell
    assert types.iloc[50] == "immune" and np.sum(types != "tumour") == 1


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("er,t9,300,300,tumour", "no measured spot er/t9"),
        ("er,t1,300,300,necrosis", "no cell type"),
        ("er,t1,9000,300,tumour", "lie outside"),
        ("er,t1,2,2,tumour", "on no nucleus"),
        ("er,,300,300,tumour", "several images"),
    ],
)
def test_bad_marks_are_refused(folder, row, cause):
    (path := folder.parent / "bad.csv").write_text(f"slide,spot,x,y,cell\n{row}\n")
    with pytest.raises(InputError, match=cause):
        mark_cells(folder, path, READER)


def test_cells_for_qupath_carry_classes_that_no_reader_gives(folder):
    (path,) = [
        path for path in export_study(folder, folder.parent / "out") if path.name == "t1.geojson"
    ]
    features = json.loads(path.read_text())["features"]
    classes = {tuple(cell["properties"]["classification"]["names"]) for cell in features}
    assert {base for base, _ in classes} == {MACHINE_CLASS}
    assert {"Strong", "Negative"} <= {name for _, name in classes}


def test_qupath_gets_cells_with_nuclei_and_they_can_be_marked(folder):
    (path,) = [
        path for path in export_study(folder, folder.parent / "out") if path.name == "t1.geojson"
    ]
    features = json.loads(path.read_text())["features"]
    rows = cells(folder).query("spot == 't1'").reset_index()
    for cell, row in zip(features, rows.itertuples(), strict=True):
        assert cell["properties"]["objectType"] == "cell"
        (territory,) = cell["geometry"]["coordinates"]
        (nucleus,) = cell["nucleusGeometry"]["coordinates"]
        assert nucleus[0] == nucleus[-1] and territory[0] == territory[-1]
        assert Polygon(nucleus).contains_point((row.x + 0.5, row.y + 0.5))
        assert (np.ptp(territory, axis=0) >= np.ptp(nucleus, axis=0)).all()
        area = cell["properties"]["measurements"].get("Nucleus: Area µm^2", np.nan)
        assert area == pytest.approx(row.area, abs=0.06, nan_ok=True)
    for cell in features[::10]:
        cell["properties"]["classification"] = {"name": "Stroma"}
    path.write_text(json.dumps(features))
    mark_cells(folder, path, READER)
    marked = cells(folder).query("spot == 't1'").marked
    assert np.flatnonzero(marked).tolist() == list(range(0, len(features), 10))
