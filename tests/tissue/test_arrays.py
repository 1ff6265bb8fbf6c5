"""Slides with several arrays, and files that are called one specimen. All are simulated."""

import json
import shutil
from dataclasses import replace

import pandas as pd
import pytest

from arrayscore.errors import InputError
from arrayscore.simulate.slides import write_slide
from arrayscore.tissue import score_spots, upkeep
from arrayscore.tissue.changes.change import apply
from arrayscore.tissue.changes.live import open_live
from arrayscore.tissue.changes.readings import decide
from arrayscore.tissue.changes.runs import propose_run
from arrayscore.tissue.inputs import slide_survey, survey
from arrayscore.tissue.inputs.first_look import first_look
from arrayscore.tissue.inputs.layout_options import read_layout_options
from arrayscore.tissue.inputs.messages import Problem
from arrayscore.tissue.inputs.options import ScoreOptions
from arrayscore.tissue.inputs.plan import make_plan
from arrayscore.tissue.inputs.slide_plans import plan_area, plan_grid, plan_specimen
from arrayscore.tissue.study.log import NewEntry, Sitting
from arrayscore.tissue.study.records import grid_of

ANN = Sitting("ann")


@pytest.fixture(scope="module")
def drawn(tmp_path_factory, spot):
    """Two arrays of 2 × 3 far apart, and two that lie as near as sectors do."""
    folder = tmp_path_factory.mktemp("arrays")
    for name, columns in (("two", (0, 1, 2, 8, 9, 10)), ("near", (0, 1, 2, 4, 5, 6))):
        spots = {}
        for row in range(2):
            for column in columns:
                spots[row, column] = spot(diameter_um=200, percent=90 if column < 3 else 0).rgb
        write_slide(folder / f"{name}.tif", spots, mpp=0.5)
    (folder / "left.csv").write_text("L11,L12,L13\nL21,L22,L23")
    (folder / "right.csv").write_text("R11,R12,R13\nR21,R22,R23")
    return folder


@pytest.fixture
def folder(drawn, tmp_path):
    return shutil.copytree(drawn, tmp_path, dirs_exist_ok=True)


@pytest.fixture
def live(folder):
    with open_live(folder / "study", create=True) as opened:
        yield opened


def enter(live, plan):
    apply(live, propose_run(live, ANN, plan).change)


def add(live, path=(), **options):
    """Add images without analysing them. Returns the notices."""
    plan = make_plan(ScoreOptions(inputs=path, **options), live.study, workers=1)
    enter(live, plan)
    return " ".join(plan.notices)


def refusal(live, path=(), **options):
    with pytest.raises(InputError) as raised:
        add(live, path, **options)
    return raised.value.message.code


def patients(live):
    """Return each slide's patients, row by row."""
    by_slide = {}
    for result in live.results.spots.values():
        if result.spot.present:
            by_slide.setdefault(result.slide, []).append(result.place.core.patient)
    return by_slide


def halves(path):
    _, _, width, height = first_look(path).bounds
    return (0, 0, width // 2, height), (width // 2, 0, width // 2, height)


LEFT = ["L11", "L12", "L13", "L21", "L22", "L23"]
RIGHT = ["R11", "R12", "R13", "R21", "R22", "R23"]
NOBODY = [None] * 6


def test_a_map_or_a_block_is_never_given_to_an_array_by_guessing(live, folder):
    slide = folder / "two.tif"
    left = {"map": folder / "left.csv", "orientation": "same"}
    assert len(first_look(slide).arrays) == 2
    assert refusal(live, slide, **left) is Problem.WHICH_ARRAY
    assert "shows 2 arrays" in add(live, slide, marker="er")
    assert refusal(live, slide, block="A") is Problem.WHICH_ARRAY
    assert refusal(live, slide, array=3) is Problem.NO_SUCH_ARRAY
    add(live, slide, array=1, block="A", **left)
    add(live, slide)
    assert patients(live) == {"two (array 1)": LEFT, "two (array 2)": NOBODY}

    # The file may have been scanned again the other way round.
    shutil.copy(folder / "near.tif", slide)
    add(live, slide, area=halves(slide)[0])
    assert patients(live) == {"two (array 1)": NOBODY}
    assert [slide.settings.marker for slide in live.results.slides.values()] == ["er"]


def test_two_arrays_from_a_manifest_to_qupath(folder):
    study = folder / "study"
    slide = folder / "two.tif"
    rows = ["path,array,block,map,orientation", "two.tif,2,B,right.csv,same"]
    (folder / "slides.csv").write_text("\n".join([*rows, "two.tif,1,A,left.csv,same"]))
    scored = score_spots([], study, manifest=folder / "slides.csv", marker="er", workers=1)
    percents = scored.patients.set_index("patient").percent_positive
    assert percents[LEFT].min() > 60 and percents[RIGHT].max() < 20

    upkeep.remove_spots(study, [slide], array=1)
    assert pd.read_csv(study / "patients.csv").patient.tolist() == RIGHT
    upkeep.undo(study)
    assert pd.read_csv(study / "patients.csv").patient.tolist() == LEFT + RIGHT
    upkeep.remove_spots(study, [slide], array=2)
    moved = slide.rename(folder / "moved.tif")
    again = score_spots(moved, study, workers=1)
    assert again.analysed == 0
    assert again.patients.percent_positive.tolist() == percents.tolist()

    upkeep.export_study(study, folder / "out")
    assert "R23" in (folder / "out" / "moved (array 2).qptma").read_text()
    grid = folder / "out" / "moved (array 2)-grid.csv"
    assert score_spots(moved, study, array=2, grid=grid, workers=1).analysed == 0

    x, y = pd.read_csv(grid).loc[0, ["x", "y"]]
    ring = [[x - 150, y - 150], [x + 150, y - 150], [x + 150, y + 150], [x - 150, y + 150]]
    shape = {"type": "Feature", "geometry": {"type": "Polygon", "coordinates": [[*ring, ring[0]]]}}
    for name, kind in (("regions", "Ignore*"), ("marks", "Stroma")):
        classed = shape | {"properties": {"classification": {"name": kind}}}
        (folder / f"{name}.geojson").write_text(json.dumps([classed]))
    upkeep.mark_cells(study, folder / "marks.geojson", ANN)
    with open_live(study) as live:
        (marked,) = {entry.spot_id for entry in live.results.contents.log}
        assert live.spot(marked).place.core.patient == "R11"
    spots = score_spots(moved, study, regions=folder / "regions.geojson", workers=1).spots
    assert spots[spots.regions.notna()].patient.tolist() == ["R11"]


def test_outlining_parts_a_slide_and_decisions_stay_with_their_tissue(live, folder, monkeypatch):
    slide = folder / "near.tif"
    left, right = halves(slide)
    add(live, slide, marker="er", block="A")
    last = max(live.results.spots.values(), key=lambda result: result.spot.position.x).spot
    decide(live, ANN, last.id, lambda _: [NewEntry("note", "folded")], seen=None)
    monkeypatch.delattr(slide_survey, "slide_fingerprint")

    enter(live, plan_area(live.study, 1, left))
    enter(live, plan_area(live.study, 1, right, another=True))
    assert patients(live) == {"near (array 1)": NOBODY, "near (array 2)": NOBODY}
    assert {slide.settings.block for slide in live.results.slides.values()} == {None}
    (noted,) = [result.spot for result in live.results.spots.values() if result.entries]
    assert noted.position.x == pytest.approx(last.position.x, abs=10)

    add(live, slide, area=right, map=folder / "right.csv", orientation="same")
    assert patients(live)["near (array 2)"] == RIGHT
    assert refusal(live, slide, array=1, area=right) is Problem.ARRAYS_OVERLAP
    assert refusal(live, slide, area=(0, 0, 40, 40)) is Problem.NO_GRID_IN_AREA

    enter(live, plan_area(live.study, 2, None))
    assert patients(live) == {"near": NOBODY * 2}
    assert sum(bool(result.entries) for result in live.results.spots.values()) == 1


def test_a_corrected_grid_changes_only_its_own_array(live, folder):
    slide = folder / "two.tif"
    assert "1 more array" in add(live, slide, array=2, marker="er")
    add(live, slide, array=1, map=folder / "left.csv", orientation="same")
    positions = grid_of(live.study.spots.on_slide(2))
    positions[0] = replace(positions[0], present=False)
    enter(live, plan_grid(live.study, 2, positions))
    add(live, slide)
    assert patients(live) == {"two (array 1)": LEFT[1:], "two (array 2)": NOBODY}


def test_one_specimen_is_remembered_and_can_be_an_array_again(live, folder, monkeypatch):
    slide = folder / "two.tif"
    add(live, slide, array=1, marker="er", map=folder / "left.csv", orientation="same")
    with monkeypatch.context() as patch:
        patch.delattr(survey, "fingerprint")
        enter(live, plan_specimen(live.study, slide))
    upkeep.remove_spots(folder / "study", [slide])
    live.reload()
    add(live, slide)
    (result,) = live.results.spots.values()
    assert (result.spot.is_specimen, result.spot.box, result.marker.key) == (True, None, "er")
    assert refusal(live, slide, specimen=True, array=1) is Problem.SPECIMEN_WITH_GRID

    enter(live, plan_specimen(live.study, slide, is_specimen=False))
    assert patients(live) == {"two (array 1)": LEFT}


def test_a_manifest_names_specimens_and_areas(live, folder):
    manifest = folder / "slides.csv"
    manifest.write_text("path,specimen,area\nnear.tif,Yes,\ntwo.tif,,all")
    add(live, manifest=manifest)
    assert sorted(map(len, patients(live).values())) == [1, 12]
    manifest.write_text("path,array\ntwo.tif,1\ntwo.tif,")
    with pytest.raises(InputError, match="listed before"):
        add(live, manifest=manifest)


@pytest.mark.parametrize("area", ["1,2,3", "a,b,c,d", "0,0,0,9", "0,0,inf,9", "0,0,nan,9", ""])
def test_a_bad_area_is_refused(area):
    with pytest.raises(InputError, match="x,y,width,height"):
        read_layout_options(None, area, None)


def test_dearray_writes_each_array_apart(folder, command):
    assert command("tissue dearray two.tif -o grid")[0] == 0
    for number in (1, 2):
        assert len(pd.read_csv(folder / "grid" / f"array-{number}" / "grid.csv")) == 6
    status, error = command("tissue dearray two.tif --map right.csv -o grid")
    assert status == 2 and "--array" in error
    command("tissue dearray two.tif --map right.csv --array 2 --orientation same -o grid")
    assert pd.read_csv(folder / "grid" / "grid.csv").patient.tolist() == RIGHT
