import json
import shutil
import sqlite3
from contextlib import closing

import pandas as pd
import pytest

from arrayscore.simulate.slides import write_slide
from arrayscore.tissue import score_spots


@pytest.fixture(scope="module")
def scored(tmp_path_factory, spot):
    folder = tmp_path_factory.mktemp("marks")
    spots = {divmod(seed, 2): spot(percent=50, seed=seed).rgb for seed in range(4)}
    write_slide(folder / "er.tif", spots, mpp=0.5)
    score_spots(folder / "er.tif", folder / "study", marker="er", workers=1)
    return folder


@pytest.fixture
def export(scored, tmp_path, command):
    """Copy the study to the test's folder. Each call exports it, and returns its cells."""
    shutil.copytree(scored, tmp_path, dirs_exist_ok=True)

    def cells():
        assert command("tissue export study -o out")[0] == 0
        return pd.read_csv(tmp_path / "out/cells.csv.gz")

    return cells


def test_only_the_cells_that_were_changed_in_qupath_become_marks(export, tmp_path, command):
    export()
    path = tmp_path / "out/er-nuclei.geojson"
    status, error = command("tissue mark study out/er-nuclei.geojson --reader AB")
    assert status == 2 and "all as" in error

    exported = json.loads(path.read_text())
    for feature in exported["features"]:
        del feature["properties"]["measurements"]  # which QuPath can leave out
    exported["features"][3]["properties"]["classification"] = {"name": "Immune cells"}
    exported["features"][7]["properties"]["classification"] = {"name": "Other"}
    path.write_text(json.dumps(exported))
    assert command("tissue mark study out/er-nuclei.geojson --reader AB")[0] == 0
    assert export().query("marked").cell.to_dict() == {3: "immune", 7: "stroma"}


def test_classes_that_may_be_the_machines_are_refused(export, tmp_path, command):
    export()
    path = tmp_path / "out/er-nuclei.geojson"
    exported = json.loads(path.read_text())
    for feature, name in zip(exported["features"], ("Positive", "Other"), strict=False):
        feature["properties"]["classification"] = {"name": name}
    path.write_text(json.dumps(exported))
    status, error = command("tissue mark study out/er-nuclei.geojson --reader AB")
    assert status == 2 and "machine's classes" in error


@pytest.mark.parametrize(
    ("header", "from_scanned_area"),
    [
        ("x\ty\tclass\t", True),
        ("Centroid X px\tCentroid Y px\tClassification\t", True),
        ("x\ty\tcell\t", False),
    ],
)
def test_only_qupaths_tables_count_from_the_scanned_area(
    export, tmp_path, command, header, from_scanned_area
):
    chosen = export()[::40]
    with closing(sqlite3.connect(tmp_path / "study/study.sqlite")) as store, store:
        store.execute("UPDATE slides SET bounds = json_set(bounds, '$[0]', 70, '$[1]', 45)")
    left, top = (70, 45) if from_scanned_area else (0, 0)
    rows = [f"{cell.x - left}\t{cell.y - top}\tStroma\t" for cell in chosen.itertuples()]
    (tmp_path / "points.tsv").write_text("\n".join([header, *rows]))
    assert command("tissue mark study points.tsv --reader AB")[0] == 0
    assert export().query("marked").index.tolist() == chosen.index.tolist()
