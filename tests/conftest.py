import csv
import shutil
import sys
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from arrayscore.cli.main import main
from arrayscore.simulate.demo import COHORT, run_demo
from arrayscore.simulate.spots import draw_spot
from arrayscore.tissue.grid.layout import position_name
from arrayscore.tissue.measure.cell_table import cell_table
from benchmarks.browser import find_chromium
from benchmarks.data import DATA
from tests.built_once import built_once
from tests.fixed_cells import fix_measurements
from tests.painted_slides import Painter

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")
expect.set_options(timeout=30_000)  # no test is about speed


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip("the public data sets are not at ARRAYSCORE_DATA")
    return DATA


@pytest.fixture(scope="session")
def spot():
    """A small simulated spot, drawn once for each set of options."""
    return cache(lambda **options: draw_spot(**{"diameter_um": 260, "epithelium": 0.8, **options}))


@pytest.fixture
def save(tmp_path, spot):
    """Write a simulated spot under the test's folder."""

    def write(name, **options):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(spot(**options).rgb).save(path, compress_level=1)
        return path

    return write


@pytest.fixture(scope="session")
def table():
    """The rows of a study's spots.csv, as text, by slide and spot."""

    def read(study):
        with (study / "spots.csv").open(encoding="utf-8-sig", newline="") as file:
            return {f"{row['slide']}/{row['spot']}": row for row in csv.DictReader(file)}

    return read


@pytest.fixture(scope="session")
def nuclei():
    """A table of nuclei from groups of (count, p_epithelial, p_positive, dab)."""

    def build(*groups):
        values = np.repeat([group[1:] for group in groups], [group[0] for group in groups], axis=0)
        frame = pd.DataFrame(values, columns=["p_epithelial", "p_positive", "dab"], dtype="float32")
        return cell_table(frame.assign(x=0.0, y=0.0))

    return build


@pytest.fixture
def painter(tmp_path, monkeypatch):
    """Makes folders of spots with exact densities, and stands in for their analysis."""
    return Painter(tmp_path, monkeypatch)


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    def call(line):
        monkeypatch.chdir(tmp_path)
        words = line.split() if isinstance(line, str) else line
        monkeypatch.setattr(sys, "argv", ["arrayscore", *words])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, capsys.readouterr().err

    return call


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The demo's folder, outcome and table. Tests that change the study take `study`."""

    def build(folder):
        return folder, *run_demo(folder, markers=["er"])

    return built_once(tmp_path_factory, "demo", build)


@pytest.fixture(scope="session")
def fixed_demo(demo, tmp_path_factory):
    def build(parent):
        folder = shutil.copytree(demo[0], parent / "study")
        kinds = {}
        for (row, column), (_, drawn) in COHORT.items():
            count = 40 if "epithelium" in drawn else 500
            if "kind" in drawn:
                count = 0
            faulty = "blur_um" in drawn or "fold" in drawn
            kinds[position_name(row, 6 - column)] = drawn.get("percent", 0), count, faulty
        fix_measurements(folder, kinds)
        return folder

    return built_once(tmp_path_factory, "fixed", build)


@pytest.fixture
def study(fixed_demo, tmp_path):
    """A copy of the demo's study and slide, measured exactly as its spots were meant."""
    return shutil.copytree(fixed_demo, tmp_path / "moved é study")


@pytest.fixture
def browser_page():
    """A page in headless Chromium, on which any script error or dialog fails the test."""
    if not (chromium := find_chromium()):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        page, problems = playwright.chromium.launch(executable_path=chromium).new_page(), []
        for event in ("pageerror", "dialog"):
            page.on(event, lambda detail: problems.append(detail))
        yield page
        assert problems == []
