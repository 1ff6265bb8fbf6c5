import json

import numpy as np
import openpyxl
import pandas as pd
import pytest

from arrayscore.errors import InputError
from arrayscore.simulate.slides import write_slide
from arrayscore.tissue import score_spots
from arrayscore.tissue.dearraying import dearray
from arrayscore.tissue.grid.exchange import read_grid
from arrayscore.tissue.images.read import read_rgb
from arrayscore.tissue.study.store import open_study
from arrayscore.tissue.upkeep import export_study

PERCENTS = [[90, 0, 50], [30, 70, 100]]


@pytest.fixture
def slide(tmp_path, spot):
    """A full 2 × 3 grid, whose map says what each spot was drawn as."""
    (tmp_path / "map.csv").write_text(
        "\n".join(",".join(f"D{p:03}x" for p in row) for row in PERCENTS)
    )

    def write(name="er.tif", percents=PERCENTS, **options):
        spots = {
            (r, c): spot(percent=p, epithelium=0.5, seed=3 * r + c).rgb
            for r, row in enumerate(percents)
            for c, p in enumerate(row)
        }
        write_slide(tmp_path / name, spots, mpp=0.5, **options)
        return tmp_path / name

    return write


def as_drawn(patients):
    return patients.percent_positive.tolist() == pytest.approx(
        [int(p[1:4]) for p in patients.patient], abs=8
    )


def test_a_symmetric_grid_gets_no_patients_until_it_is_settled(slide, tmp_path):
    path, study = slide(percents=[row[::-1] for row in PERCENTS]), tmp_path / "s"
    first = score_spots(path, study, map=tmp_path / "map.csv", marker="er", workers=1)
    assert first.spots.patient.isna().all() and first.spots.percent_positive.notna().all()
    assert first.patients.percent_positive.isna().all() and first.patients.refer.all()
    assert "--orientation" in first.notices[-1] and len(list(study.glob("pictures/slide-1-*"))) == 4
    second = score_spots(path, study, orientation="mirror")
    assert second.analysed == 0 and as_drawn(second.patients)
    assert score_spots(path, study, map=tmp_path / "map.csv").patients.equals(second.patients)


def test_a_manifest_and_a_failed_stain(slide, tmp_path):
    slide(), slide("pr.tif", turn=4), slide("bad.tif", [[0] * 3] * 2)
    (tmp_path / "broken.svs").write_text("x")
    (tmp_path / "other.csv").write_text("=1+1,Q2,Q3\nQ4,Q5,Q6")
    rows = [
        "Path;Block;Marker;Map;Orientation",
        "er.tif;A;ER;map.csv;same",
        "pr.tif;A;PgR;;same",
        "bad.tif;B;ER;other.csv;0",
        "broken.svs;C;ER;;",
    ]
    (tmp_path / "manifest.csv").write_text("\n".join(rows))
    outcome = score_spots([], tmp_path / "s", manifest=tmp_path / "manifest.csv")
    assert len(outcome.failures) == 1
    patients = outcome.patients
    assert as_drawn(patients[patients.blocks == "A"]) and (patients.blocks == "A").sum() == 12
    assert patients[patients.blocks == "B"].reason.str.contains("stain may have failed").all()
    book = openpyxl.load_workbook(tmp_path / "s" / "scores.xlsx")
    assert (book["bad"]["A2"].value, book["bad"]["A2"].data_type) == ("=1+1", "s")
    assert book["er"]["A6"].value == pytest.approx(90, abs=8)
    assert {"ER status", "PR status"} < {cell.value for cell in book["Patients"][1]}


def test_core_ids_that_restart_in_each_block_are_not_one_patient(slide, tmp_path):
    (tmp_path / "cores.csv").write_text("1,2,3\n4,5,6")
    options = {"map": tmp_path / "cores.csv", "orientation": "same", "marker": "er", "workers": 1}
    score_spots(slide(), tmp_path / "s", block="A", **options)
    assert (
        len(score_spots(slide("b.tif", turn=2), tmp_path / "s", block="B", **options).patients)
        == 12
    )
    table = "block,core,patient\n" + "".join(
        f"{b},{n},{b * (n > 1)}P{n}\n" for b in "AB" for n in range(1, 7)
    )
    (tmp_path / "patients.csv").write_text(table)
    for name, block in (("er.tif", "A"), ("b.tif", "B")):
        outcome = score_spots(
            tmp_path / name,
            tmp_path / "s",
            block=block,
            patients=tmp_path / "patients.csv",
            **options,
        )
    assert outcome.patients.set_index("patient").loc["P1", ["spots_used", "blocks"]].tolist() == [
        2,
        "A, B",
    ]


def test_a_renamed_map_does_not_turn_cores_into_patients(slide, tmp_path):
    for name in ("v1.csv", "v2.csv"):
        (tmp_path / name).write_text("1,2,3\n4,5,6")
    (table := tmp_path / "t.csv").write_text("core,patient\n1,1\n2,1\n3,2\n4,2\n5,3\n6,3")
    path, study, options = slide(), tmp_path / "s", {"orientation": "same", "workers": 1}
    score_spots(path, study, map=tmp_path / "v1.csv", patients=table, **options)
    with pytest.raises(InputError, match="--patients"):
        score_spots(path, study, map=tmp_path / "v2.csv")
    assert len(score_spots(path, study, map=tmp_path / "v2.csv", patients="none").patients) == 6


def test_a_mended_map_reaches_its_block_and_a_mended_block_leaves_it(slide, tmp_path):
    study, path = tmp_path / "s", tmp_path / "map.csv"
    options = {"orientation": "same", "block": "A", "workers": 1}
    score_spots(slide(), study, map=path, marker="er", **options)
    score_spots(slide("pr.tif", turn=2), study, marker="pr", **options)
    path.write_text(path.read_text().replace("D090x", "D091x"))
    assert list(score_spots(tmp_path / "er.tif", study).spots.patient).count("D091x") == 2
    spots = score_spots(tmp_path / "pr.tif", study, block="B").spots
    assert spots.groupby("block").patient.count().tolist() == [6, 0]


@pytest.fixture
def section(tmp_path, spot):
    """Score a section of a full 3 × 4 block, whose cores differ in shape."""
    (tmp_path / "map.csv").write_text(
        "\n".join(",".join(f"P{r}{c}" for c in range(4)) for r in range(3))
    )

    def score(marker, order=range(12), turned=False, **options):
        spots = {}
        for k, seed in enumerate(order):
            image = spot(epithelium=0.5, diameter_um=200, seed=seed).rgb.copy()
            image[: 260 * (seed in (1, 4, 6))] = (243, 241, 240)
            spots[divmod(11 - k if turned else k, 4)] = np.rot90(image, 2 * turned)
        write_slide(path := tmp_path / f"{marker}.tif", spots, mpp=0.5, turn=len(marker))
        options |= {"map": tmp_path / "map.csv", "block": "A", "marker": marker, "workers": 1}
        return score_spots(path, tmp_path / "s", **options).spots.set_index(["marker", "spot"])

    return score


def test_confirming_one_section_settles_those_that_match_and_no_other(section):
    assert section("pr", turned=True).patient.isna().all()
    spots = section("er", orientation="same")
    assert spots.patient["er", "A-1"] == spots.patient["pr", "C-4"] == "P00"
    other = section("p53", order=[7, 2, 9, 11, 3, 0, 10, 1, 5, 6, 8, 4], orientation="same")
    assert other.reason["p53"].str.contains("does not look like").all()
    assert not other.used["p53"].any() and other.used["er"].any()


def test_what_a_file_is_does_not_depend_on_its_neighbours(slide, tmp_path):
    (tmp_path / "in").mkdir()
    content = slide(percents=[[50] * 2] * 2).read_bytes()
    for k in range(4):
        (tmp_path / "in" / f"{k}.tif").write_bytes(content + bytes(k))
    spots = score_spots(tmp_path / "in", tmp_path / "s", workers=1).spots
    assert spots.groupby("slide").size().tolist() == [4] * 4


def test_a_corrected_grid_keeps_results_and_qupath_gets_them(slide, tmp_path):
    path, study = slide(), tmp_path / "s"
    first = score_spots(path, study, workers=1).spots
    dearray(path, tmp_path / "g")
    grid = pd.read_csv(tmp_path / "g/grid.csv")
    grid.assign(row=3 - grid.row, patient=list("UVWYZQ"), doubt=["odd"] + [""] * 5).to_csv(
        tmp_path / "g/grid.csv", sep=";", decimal=","
    )
    x, y = grid.loc[2, ["x", "y"]]
    ring = [[x, y - 300], [x + 300, y - 300], [x + 300, y + 300], [x, y + 300]]
    region = {
        "type": "Feature",
        "geometry": {"type": "Polygon", "coordinates": [ring]},
        "properties": {"classification": {"name": "Ignore*"}},
    }
    (tmp_path / "r.geojson").write_text(json.dumps(region))
    outcome = score_spots(path, study, grid=tmp_path / "g/grid.csv", regions=tmp_path / "r.geojson")
    spots = outcome.spots.set_index("patient")
    assert outcome.analysed == 0 and spots.spot["V"] == "B-2"
    assert spots.nuclei["W"] / first.nuclei[2] == pytest.approx(0.5, abs=0.15)
    assert spots.refer["U"] and outcome.patients.spots_used.tolist() == [1, 0, 1, 1, 1, 1]
    _, qptma, scores, nuclei, _ = export_study(study, tmp_path / "q")
    positions, cases = read_grid(qptma, (0, 0, 9999, 9999))
    assert (cases["B-3"], positions[5].x, positions[5].y) == (
        "W",
        pytest.approx(x, abs=0.2),
        pytest.approx(y, abs=0.2),
    )
    assert read_grid(qptma, (100, 0, 9999, 9999))[0][5].x == pytest.approx(x + 100, abs=0.2)
    assert list(pd.read_csv(scores, sep="\t").core) == list(spots.spot)
    assert len(json.loads(nuclei.read_text())["features"]) == first.nuclei.sum()


def test_a_folder_of_a_slide_and_a_spot(slide, save, tmp_path):
    save("in/a.png"), slide("in/er.tif")
    assert "records 0.5" in score_spots(tmp_path / "in", tmp_path / "s", mpp=0.6).notices[0]
    with pytest.raises(InputError, match="single spot"):
        score_spots(tmp_path / "in", tmp_path / "s", mpp=0.6, map=tmp_path / "map.csv")


def test_a_long_table_maps_spot_files(save, tmp_path):
    save("in/A01.png", percent=100), save("in/A2.png"), save("in/odd.png", percent=50)
    (tmp_path / "map.csv").write_text("file,patient\na-1.jpg,P1\nA2,P2\nA3,P3")
    options = {"mpp": 0.5, "map": tmp_path / "map.csv", "marker": "er", "workers": 1}
    outcome = score_spots(tmp_path / "in", tmp_path / "s", **options)
    assert outcome.patients.marker_status.fillna("").tolist() == ["positive", "negative", ""]
    save("in/other block/A2.png", percent=30)
    with pytest.raises(InputError, match="fits both"):
        score_spots(tmp_path / "in", tmp_path / "s", **options)


def test_a_slide_of_real_spots_scores_as_their_files_do(data, tmp_path):
    paths = sorted((data / "spots" / "ki67_prostate").iterdir())
    write_slide(
        tmp_path / "slide.tif",
        {divmod(k, 3): read_rgb(path) for k, path in enumerate(paths)},
        mpp=0.23,
        turn=5,
        glass=(231, 231, 233),
    )
    on_slide = score_spots(tmp_path / "slide.tif", tmp_path / "a").spots
    as_files = (
        score_spots(paths, tmp_path / "b", mpp=0.23)
        .spots.set_index("spot")
        .loc[[p.stem for p in paths]]
    )
    assert on_slide.percent_positive.tolist() == pytest.approx(
        as_files.percent_positive.tolist(), abs=2
    )
    assert on_slide.nuclei.tolist() == pytest.approx(as_files.nuclei.tolist(), rel=0.05)


def corrected_grid(path, folder, *, shift):
    """Write the slide's grid with its first spot moved sideways by some pixels."""
    dearray(path, folder)
    grid = pd.read_csv(folder / "grid.csv")
    grid.loc[0, "x"] += shift
    grid.to_csv(folder / "grid.csv", index=False)
    return folder / "grid.csv"


def write_regions(path, spots, classes):
    """Write a small square in the middle of some spots, with each one's class."""
    features = []
    for name, kind in classes.items():
        x, y = spots[name].position.x, spots[name].position.y
        ring = [[x - 150, y - 150], [x + 150, y - 150], [x + 150, y + 150], [x - 150, y + 150]]
        features.append(
            {
                "type": "Feature",
                "geometry": {"type": "Polygon", "coordinates": [ring]},
                "properties": {"classification": {"name": kind}},
            }
        )
    path.write_text(json.dumps(features))
    return path


def current_spots(folder):
    with open_study(folder) as study:
        return {spot.name: spot for spot in study.spots.every().values() if spot.current}


def test_a_moved_spot_keeps_its_decisions_and_its_old_measurement(slide, tmp_path):
    path, study = slide(), tmp_path / "s"
    score_spots(path, study, workers=1)
    before = current_spots(study)
    regions = write_regions(tmp_path / "r.geojson", before, {"A-1": "Ignore*"})
    first = score_spots(path, study, regions=regions, workers=1)

    moved = score_spots(path, study, grid=corrected_grid(path, tmp_path / "g", shift=20), workers=1)
    heir = current_spots(study)["A-1"]
    assert heir.id != before["A-1"].id and heir.original_id == before["A-1"].id
    assert moved.spots.nuclei[0] == pytest.approx(first.spots.nuclei[0], rel=0.1)

    back = score_spots(path, study, grid=corrected_grid(path, tmp_path / "g", shift=0), workers=1)
    assert back.analysed == 0 and back.spots.nuclei.equals(first.spots.nuclei)


def test_a_removed_slide_returns_as_it_was(slide, tmp_path, command):
    path, study = slide(percents=[row[::-1] for row in PERCENTS]), tmp_path / "s"
    options = {"map": tmp_path / "map.csv", "block": "A", "marker": "er", "workers": 1}
    score_spots(path, study, orientation="mirror", **options)
    score_spots(path, study, grid=corrected_grid(path, tmp_path / "g", shift=20), workers=1)
    assert command("tissue report s --slide er --threshold 0.3")[0] == 0
    before = score_spots(path, study)
    assert command("tissue remove s er.tif")[0] == 0
    (tmp_path / "map.csv").unlink()
    after = score_spots(path, study)
    assert after.analysed == 0 and after.spots.patient.notna().all()
    assert after.spots.equals(before.spots) and after.patients.equals(before.patients)


def test_a_removed_section_does_not_bring_back_a_corrected_map(slide, tmp_path, command):
    study = tmp_path / "s"
    options = {"orientation": "same", "block": "A", "workers": 1}
    score_spots(slide(), study, map=tmp_path / "map.csv", marker="er", **options)
    score_spots(slide("pr.tif", turn=2), study, marker="pr", **options)
    assert command("tissue remove s pr.tif")[0] == 0
    corrected = tmp_path / "corrected.csv"
    corrected.write_text((tmp_path / "map.csv").read_text().replace("D090x", "D091x"))
    score_spots(tmp_path / "er.tif", study, map=corrected)
    patients = score_spots(tmp_path / "pr.tif", study).spots.patient.tolist()
    assert (patients.count("D091x"), patients.count("D090x")) == (2, 0)


def test_another_slide_under_a_removed_name_gets_no_patients(slide, tmp_path, command):
    options = {"map": tmp_path / "map.csv", "orientation": "same", "block": "A", "marker": "er"}
    score_spots(slide(), tmp_path / "s", workers=1, **options)
    assert command("tissue remove s er.tif")[0] == 0
    spots = score_spots(slide(turn=3), tmp_path / "s", workers=1).spots
    assert spots[["marker", "block", "patient"]].isna().all(axis=None)


def test_a_spot_on_which_no_tumour_was_outlined_is_referred(slide, tmp_path):
    path, study = slide(), tmp_path / "s"
    score_spots(path, study, marker="er", workers=1)
    spots = current_spots(study)

    def passed_over(classes):
        regions = write_regions(tmp_path / "r.geojson", spots, classes)
        table = score_spots(path, study, regions=regions).spots
        return table.spot[table.reason.str.contains("seen no tumour")].tolist()

    everywhere = dict.fromkeys(spots, "Tumor")
    assert passed_over({name: "Tumor" for name in spots if name != "B-2"}) == ["B-2"]
    assert passed_over(everywhere) == []
    assert passed_over(everywhere | {"A-3": "Ignore*"}) == ["A-3"]
    assert passed_over({"A-3": "Ignore*"}) == []


def test_a_manifest_can_say_that_a_maps_ids_are_patients(slide, tmp_path):
    (tmp_path / "cores.csv").write_text("1,2,3\n4,5,6")
    (tmp_path / "t.csv").write_text("core,patient\n1,1\n2,1\n3,2\n4,2\n5,3\n6,3")
    slide()
    counts = []
    for patients in ("t.csv", "", "none"):
        manifest = tmp_path / "manifest.csv"
        manifest.write_text(f"path,map,patients,orientation\ner.tif,cores.csv,{patients},same")
        counts.append(len(score_spots([], tmp_path / "s", manifest=manifest, workers=1).patients))
    assert counts == [3, 3, 6]
