"""The manual's examples run, on simulated files with the names that it uses."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from arrayscore.simulate.cohort import write_cohort
from arrayscore.simulate.matrix import draw_matrix
from arrayscore.simulate.slides import write_slide

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
GUIDES = "tissue", "slides", "markers", "training", "expression"
# Fewer folds than the manual's, and no workers to start, to keep this quick.
QUICK = {
    "expression evaluate": "--repeats 1 --folds 2 --workers 1",
    "tissue evaluate": "--repeats 1 --folds 2 --methods glm --mappings direct --workers 1",
    "tissue train": "--workers 1",
    "tissue score": "--workers 1",
}


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.S)


@pytest.fixture
def files(tmp_path, save, spot):
    for name in ("my_spots/a.png", "spots/ER/a.png", "spots/PR/a.png"):
        save(name, percent=40)
    for name, percent in (("er.svs", 40), ("pr.svs", 0)):
        write_slide(
            tmp_path / name, {(k // 2, k % 2): spot(percent=percent).rgb for k in range(4)}, mpp=0.5
        )
    pd.DataFrame([[1, 2], [3, 4]]).to_excel(tmp_path / "block1.xlsx", header=False, index=False)
    (tmp_path / "slides.csv").write_text(
        "path,block,marker,map\ner.svs,1,ER,block1.xlsx\npr.svs,1,PR,"
    )
    values, labels, _ = draw_matrix(45, 60, signal=5)
    for name, table in {
        "matrix": values[:30],
        "new": values[30:],
        "cohort2": values[30:],
        "counts": values[:30].pipe(lambda v: v * 0 + np.random.default_rng(0).poisson(v.clip(0))),
        "labels": labels,
        "labels2": labels,
    }.items():
        table.to_csv(tmp_path / f"{name}.csv")
    for name in ("ours", "theirs"):
        (tmp_path / f"{name}.csv").write_text(f"probe,gene\nSIM0001,{name}")
    return tmp_path


@pytest.mark.parametrize(
    "page",
    ["README.md", *(f"docs/{name}.md" for name in GUIDES)],
)
def test_commands(page, files, command):
    if "training" in page:
        pd.read_csv(write_cohort(files, 16, diameter_um=200)).to_csv(files / "labels.csv")
    text = "".join(examples(page, "sh")).replace("\\\n", "")
    lines = [
        shlex.split(line, comments=True)[1:]
        for line in text.splitlines()
        if line.startswith("arrayscore ")
    ]
    assert lines
    for words in lines:
        status, error = command(words + QUICK.get(" ".join(words[:2]), "").split())
        assert status == 0, f"{words}: {error}"


def test_the_commands_for_readers(study, tmp_path, command):
    shutil.move(study, tmp_path / "study")
    for name in ("scores", "first", "second"):
        (tmp_path / f"{name}.csv").write_text(
            "slide,spot,percent\nslide,A1,80\nslide,B5,60\nslide,C4,2"
        )
    sheet = (
        [[None] * 6] * 2
        + [[None, 9, None, None, 3, 3]]
        + [[None, 1, 1, 1, 1, 1]] * 2
        + [[None, 1, 1, 1, 1, None]]
    )
    pd.DataFrame(sheet).to_excel(
        tmp_path / "block1.xlsx", sheet_name="ER", header=False, index=False
    )
    lines = [f"tissue import study scores.csv --reader anna --sitting {n}" for n in (1, 2)]
    lines += [
        line.removeprefix("arrayscore ")
        for line in "".join(examples("docs/review.md", "sh")).splitlines()
    ]
    for line in (line for line in lines if "tissue review" not in line):  # which has its own tests
        assert command(line.replace("--slide er", "--slide slide"))[0] == 0, line


def test_the_commands_for_changes(study, tmp_path, command):
    shutil.move(study, tmp_path / "study")
    for line in "".join(examples("docs/changes.md", "sh")).splitlines():
        assert command(line.removeprefix("arrayscore "))[0] == 0, line
    assert set(pd.read_csv(tmp_path / "study" / "spots.csv").cutoff) == {80}


def test_the_tutorial(demo, tmp_path, command):
    shutil.copytree(demo[0] / "simulated", tmp_path / "arrayscore-demo" / "simulated")
    # The slide is then known by its content, and is not analysed again.
    shutil.copytree(demo[0], tmp_path / "study", ignore=shutil.ignore_patterns("simulated"))
    for line in "".join(examples("docs/tutorial.md", "sh")).replace("\\\n", "").splitlines():
        if line.endswith("--blind"):  # the simulated truth stands in for the reader at the desk
            truth = pd.read_csv(demo[0] / "truth.csv").dropna(subset="true_percent")
            sheet = {"slide": "slide", "spot": truth.spot, "percent": truth.true_percent.round()}
            pd.DataFrame(sheet).to_csv(tmp_path / "blind.csv", index=False)
            assert command("tissue import study blind.csv --reader anna")[0] == 0
        elif "tissue review" not in line:
            assert command(shlex.split(line)[1:])[0] == 0, line
    assert "cross-conformal" in (tmp_path / "outcomes" / "methods.md").read_text(encoding="utf-8")
    assert "Kaplan-Meier" in (tmp_path / "outcomes" / "report.html").read_text(encoding="utf-8")


def test_python(files):
    script = "\n".join(examples("docs/python.md", "python"))
    script = script.replace("repeats=1", "repeats=1, folds=2")
    (files / "script.py").write_text(script, encoding="utf-8")
    subprocess.run([sys.executable, "script.py"], cwd=files, check=True)
    assert (files / "study" / "spots.csv").exists() and (files / "subtype.model").exists()


def test_the_example_of_survival(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    script = "\n".join(examples("docs/survival.md", "python"))
    names = {}
    exec(script.replace("repeats=3", "repeats=1, folds=3"), names)
    assert names["test"].table.concordance_low[0] > 0.6
    assert "The genes add to stage" in names["test"].answer[1]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
    ):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
