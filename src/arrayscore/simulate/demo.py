"""The demo: a small simulated ER cohort, scored and set beside its truth."""

from pathlib import Path
from typing import Any

import imagecodecs
import pandas as pd

from arrayscore.errors import InputError
from arrayscore.expression.run import Result, evaluate
from arrayscore.files.atomic import write_atomically
from arrayscore.files.tables import write_csv, write_frame
from arrayscore.parallel import Progress
from arrayscore.simulate.matrix import draw_matrix
from arrayscore.simulate.spots import MPP, draw_spot
from arrayscore.tissue.run import Outcome, score_spots
from arrayscore.tissue.study.store import open_study

TITLE = "Simulated ER cohort"

COHORT: dict[str, tuple[str, dict[str, Any]]] = {
    "A1": ("strong", {"percent": 92, "dab": 1.0}),
    "A2": ("moderate", {"percent": 70, "dab": 0.5}),
    "A3": ("weak", {"percent": 30, "dab": 0.32}),
    "A4": ("negative", {"percent": 0}),
    "B1": ("low positive", {"percent": 4}),
    "B2": ("at the cut-off", {"percent": 1}),
    "B3": ("few cells", {"percent": 50, "epithelium": 0.06}),
    "B4": ("stroma", {"kind": "stroma"}),
    "C1": ("fat", {"kind": "fat"}),
    "C2": ("empty", {"kind": "empty"}),
    "C3": ("out of focus", {"percent": 50, "blur_um": 1.3}),
    "C4": ("folded", {"percent": 50, "fold": True}),
}


def run_demo(
    folder: Path, *, workers: int | None = None, progress: Progress | None = None, seed: int = 0
) -> tuple[Outcome, str]:
    """Draw and score the cohort in ``folder``. Returns the outcome and a table to print."""
    if any(folder.glob("[!.]*")) and not (folder / "simulated").is_dir():
        raise InputError(
            f"{folder}: holds other files, which the demo must not mix with; give a new folder "
            "with -o"
        )
    with open_study(folder, create=True) as study:
        study.set_title(TITLE)
    truth = []
    for index, (name, (description, options)) in enumerate(COHORT.items()):
        spot = draw_spot(**options, seed=seed * len(COHORT) + index)
        write_atomically(
            folder / "simulated" / f"{name}.png", bytes(imagecodecs.png_encode(spot.rgb, level=1))
        )
        percent = spot.percent_positive
        truth.append(
            {
                "spot": name,
                "drawn_as": description,
                "epithelial_nuclei": int(spot.nuclei.epithelial.sum()),
                "percent_positive": percent and round(percent, 3),
            }
        )
    write_csv(folder / "truth.csv", list(truth[0]), truth)
    outcome = score_spots(
        folder / "simulated", folder, marker="er", mpp=MPP, workers=workers, progress=progress
    )
    both = pd.DataFrame(truth).merge(
        outcome.spots[outcome.spots.slide == "simulated"], on="spot", suffixes=("_true", "")
    )
    shown = {
        "spot": "spot",
        "drawn_as": "drawn as",
        "percent_positive_true": "true %",
        "percent_positive": "scored %",
        "tissue_class": "class",
        "marker_status": "ER status",
        "refer": "refer",
    }
    table = both[list(shown)].rename(columns=shown).replace({"refer": {True: "yes", False: ""}})
    return outcome, table.to_string(index=False, na_rep="", float_format="{:.1f}".format)


def run_expression_demo(folder: Path, seed: int = 0) -> Result:
    """Draw a labelled matrix in ``folder``, and cross-validate a few methods on it."""
    drawn = draw_matrix(seed=seed)
    matrix, labels = folder / "simulated_matrix.csv", folder / "simulated_labels.csv"
    write_frame(matrix, drawn.values.T.reset_index())
    write_frame(labels, drawn.labels.reset_index())
    methods = "default,tpm,fsh,svm,logistic"
    return evaluate(matrix, labels, folder, methods=methods, repeats=2, folds=5, seed=seed)
