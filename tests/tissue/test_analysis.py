"""Measuring the spots of a study, and storing them one by one."""

import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
import tifffile

from arrayscore.parallel import Machines
from arrayscore.tissue import score_spots
from arrayscore.tissue.changes.analysis import collect
from arrayscore.tissue.inputs.model import TissueModel, save_model
from arrayscore.tissue.measure.measurement import detector
from arrayscore.tissue.score.mapping import direct_mapping
from arrayscore.tissue.study.store import open_study

UNTRAINED = TissueModel(
    markers=[],
    modalities=["dab"],
    dictionary=None,
    classifier=None,
    scorable=[],
    pixels=None,
    mappings=[],
    score_threshold=None,
    promises=[],
    detector=detector(),
)


@pytest.fixture
def run(tmp_path):
    def score(name="in", **options):
        options = {"mpp": 0.5, "marker": "er", "workers": 1} | options
        return score_spots(tmp_path / name, tmp_path / "s", **options)

    return score


def test_each_spot_is_stored_when_it_is_yielded_and_closing_stops_the_rest(save, run, tmp_path):
    paths = [save(f"in/{seed}.png", seed=seed) for seed in range(3)]
    run()
    paths[1].write_bytes(paths[0].read_bytes())
    with closing(sqlite3.connect(tmp_path / "s" / "study.sqlite")) as database, database:
        database.execute("DELETE FROM measurements")
    with open_study(tmp_path / "s") as study:
        spots = sorted(study.spots.every().values(), key=lambda spot: spot.name)
        running = collect(study, spots, Machines(workers=1), None)
        assert next(running) == (spots[0], None)
        assert next(running)[1] == f"{paths[1]}: changed during the run; score it again"
        running.close()
        first, second, third = (study.spots.every()[spot.id] for spot in spots)
    assert first.measured and second.error
    assert not third.measured and not third.error


def test_a_second_run_leaves_the_pictures_of_the_first(save, run, tmp_path):
    save("in/a.png")
    run()
    first = set((tmp_path / "s").rglob("*.jpg"))
    run(mpp=0.55)
    assert first and first < set((tmp_path / "s").rglob("*.jpg"))


@pytest.mark.parametrize("has_mapping", [True, False])
def test_a_specimen_in_tiles_says_if_it_leaves_a_model_unused(spot, run, tmp_path, has_mapping):
    section = np.pad(spot(percent=90).rgb, ((0, 5600), (0, 5600), (0, 0)), constant_values=242)
    description = f"Aperio Image Library\n{len(section)}x{len(section)}|MPP = 0.5"
    options = {"tile": (256, 256), "description": description, "metadata": None}
    section[:640, 640:1280] = section[:640, :640]
    tifffile.imwrite(tmp_path / "a.svs", section, **options)
    mappings = [direct_mapping("quickscore_proportion", "nuclei")] if has_mapping else []
    save_model(tmp_path / "lab.model", replace(UNTRAINED, mappings=mappings))
    (row,) = run("a.svs", model=tmp_path / "lab.model").spots.itertuples()
    assert row.status == "scored"
    assert ("trained model did not" in str(row.reason)) == has_mapping
