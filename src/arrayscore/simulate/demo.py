"""The demo: four simulated sections of a block, its patients' outcomes, and a matrix."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from arrayscore.errors import Code, InputError
from arrayscore.expression.result import Result
from arrayscore.expression.run import evaluate
from arrayscore.files.atomic import write_atomically
from arrayscore.files.tables import write_frame
from arrayscore.parallel import Machines, Progress, run_tasks
from arrayscore.simulate.matrix import draw_matrix
from arrayscore.simulate.slides import write_slide
from arrayscore.simulate.spots import MPP, draw_spot
from arrayscore.tissue.grid.layout import position_name
from arrayscore.tissue.outcomes import Outcomes, outcomes
from arrayscore.tissue.scoring import ScoredStudy, score_spots
from arrayscore.tissue.study.store import open_study

TITLE = "Simulated breast cohort"
MAP = """\
Map of a simulated block,,,,,
,1,2,3,4,5
A,Tonsil,,,SIM-1,SIM-1
B,SIM-2,SIM-2,SIM-3,SIM-3,SIM-4
C,SIM-4,SIM-5,SIM-5,SIM-6,SIM-6
D,SIM-7,SIM-7,SIM-8,SIM-8,
"""
# By row and column of the map. One of SIM-6's spots is lost.
COHORT: dict[tuple[int, int], tuple[str, dict[str, Any]]] = {
    (1, 1): ("control", {"percent": 15}),
    (1, 4): ("strong", {"percent": 92, "dab": 1.0}),
    (1, 5): ("strong too", {"percent": 85, "dab": 0.9}),
    (2, 1): ("moderate", {"percent": 70, "dab": 0.5}),
    (2, 2): ("stroma", {"kind": "stroma"}),
    (2, 3): ("weak", {"percent": 30, "dab": 0.32}),
    (2, 4): ("fat", {"kind": "fat"}),
    (2, 5): ("negative", {"percent": 0}),
    (3, 1): ("negative too", {"percent": 0}),
    (3, 2): ("low positive", {"percent": 4}),
    (3, 3): ("at the cut-off", {"percent": 1}),
    (3, 5): ("few cells", {"percent": 50, "epithelium": 0.06}),
    (4, 1): ("out of focus", {"percent": 50, "blur_um": 1.3}),
    (4, 2): ("folded", {"percent": 50, "fold": True}),
    (4, 3): ("uneven, high", {"percent": 70}),
    (4, 4): ("uneven, low", {"percent": 25}),
}


# Each patient's PR, Ki-67 and HER2, and their months of follow-up and whether the cancer recurred.
PATIENTS = {
    "SIM-1": (80, 2, 0, 120, 0),
    "SIM-2": (50, 45, 1, 64, 1),
    "SIM-3": (40, 50, 3, 41, 1),
    "SIM-4": (0, 70, 0, 18, 1),
    "SIM-5": (0, 40, 3, 33, 1),
    "SIM-6": (20, 15, 2, 96, 0),
    "SIM-7": (30, 12, 0, 110, 0),
    "SIM-8": (60, 15, 1, 84, 0),
}
HER2: list[dict[str, Any]] = [
    {"percent": 0},
    {"percent": 60, "dab": 0.24, "completeness": 0.45},
    {"percent": 70, "dab": 0.35},
    {"percent": 95, "dab": 1.5},
]
MARKERS = ("er", "pr", "her2", "ki67")


class Problem(Code):
    """Why the demo is not drawn."""

    FOLDER_IN_USE = (
        "{folder}: holds other files, which the demo must not mix with; give a new folder with "
        "<output>"
    )


def run_demo(
    folder: Path,
    *,
    markers: Sequence[str] = MARKERS,
    workers: int | None = None,
    progress: Progress | None = None,
    seed: int = 0,
) -> tuple[ScoredStudy, pd.DataFrame]:
    """Draw and score a block's sections in ``folder``. Returns the outcome and a table to print."""
    manifest = draw_demo_files(folder, markers=markers, workers=workers, seed=seed)
    outcome = score_spots([], folder, manifest=manifest, workers=workers, progress=progress)
    known = pd.read_csv(folder / "truth.csv", keep_default_na=False, na_values={"true_percent": ""})
    both = known.query("marker == 'er'").merge(outcome.spots, on=["spot", "marker"])
    shown = ["spot", "core", "drawn_as", "true_percent", "percent_positive", "tissue_class"]
    table = both[[*shown, "marker_status"]].round(1).assign(refer=both.refer.map({True: "yes"}))
    return outcome, table.astype(object).where(table.notna(), "")


def draw_demo_files(
    folder: Path,
    *,
    markers: Sequence[str] = MARKERS,
    workers: int | None = None,
    progress: Progress | None = None,
    seed: int = 0,
) -> Path:
    """Make an empty study, with slides, a map and a clinical sheet. Returns their manifest."""
    inputs = folder / "simulated"
    if any(folder.glob("[!.]*")) and not inputs.is_dir():
        raise InputError(Problem.FOLDER_IN_USE, folder=folder)
    write_atomically(inputs / "map.csv", MAP)
    rows = [(patient, *values[3:]) for patient, values in PATIENTS.items()]
    follow_up = pd.DataFrame(rows, columns=["patient", "months", "recurrence"])
    write_frame(inputs / "clinical.csv", follow_up)
    with open_study(folder, create=True) as study, study.transaction():
        study.set_setting("title", TITLE)
    draw = partial(_draw_section, inputs, seed)
    drawn = dict(run_tasks(draw, markers, Machines(workers), progress=progress))
    write_frame(folder / "truth.csv", pd.concat([drawn[marker] for marker in markers]))
    slides = [
        {"path": _file(marker), "block": "1", "marker": marker, "map": "map.csv"}
        for marker in markers
    ]
    write_frame(inputs / "slides.csv", pd.DataFrame(slides))
    return inputs / "slides.csv"


def _file(marker: str) -> str:
    return "slide.tif" if marker == "er" else f"slide-{marker}.tif"


def _draw_section(folder: Path, seed: int, marker: str) -> pd.DataFrame:
    images, truth, ids = {}, [], [line.split(",") for line in MAP.splitlines()[1:]]
    for index, ((row, column), (description, options)) in enumerate(COHORT.items()):
        if marker != "er":  # the same tissue, without the first section's mishaps
            pr, ki67, her2, *_ = PATIENTS.get(ids[row][column], (5, 40, 0))
            stains = {"pr": {"percent": pr}, "ki67": {"percent": ki67}}
            options = {name: options[name] for name in options.keys() & {"kind", "epithelium"}}
            options |= stains.get(marker, {"stain": "membrane", **HER2[her2]})
            description = f"HER2 {her2}" if marker == "her2" else ""
        spot = draw_spot(**options, seed=seed * len(COHORT) + index)
        images[row, 6 - column] = spot.rgb  # the section lies mirrored on the glass
        truth.append((position_name(row, 6 - column), marker, description, spot.percent_positive))
    write_slide(folder / _file(marker), images, mpp=MPP, turn=3 - 2 * MARKERS.index(marker))
    return pd.DataFrame(truth, columns=["spot", "marker", "drawn_as", "true_percent"])


def run_outcomes_demo(folder: Path) -> Outcomes:
    """Relate the demo's study to its simulated clinical sheet."""
    sheet = folder / "simulated" / "clinical.csv"
    return outcomes(
        folder,
        folder / "outcomes",
        clinical=sheet,
        time="months",
        event="recurrence",
        endpoint="Recurrence-free survival",
    )


def run_expression_demo(folder: Path, seed: int = 0) -> Result:
    """Draw a labelled matrix in ``folder``, and cross-validate a few methods on it."""
    drawn = draw_matrix(signal=3, seed=seed)
    matrix, labels = folder / "simulated_matrix.csv", folder / "simulated_labels.csv"
    write_frame(matrix, drawn.values.T.reset_index())
    write_frame(labels, drawn.labels.reset_index())
    methods = "default,tpm,fsh,svm,logistic"
    return evaluate(matrix, labels, folder, methods=methods, repeats=2, folds=5, seed=seed)
