"""Files in, files out: train and evaluate."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from arrayscore.errors import InputError
from arrayscore.files.model import require_model_target
from arrayscore.files.report import require_own_folder
from arrayscore.files.rows import listing
from arrayscore.files.tables import require_apart, write_frames
from arrayscore.learning.spaces import SPACES
from arrayscore.parallel import Machines, Progress
from arrayscore.tissue.inputs.model import TissueModel, save_model
from arrayscore.tissue.measure.measurement import detector
from arrayscore.tissue.score.classifier import METHODS, words_for
from arrayscore.tissue.score.mapping import MAPPINGS
from arrayscore.tissue.score.markers import marker_key
from arrayscore.tissue.teach import report
from arrayscore.tissue.teach.cell_types import study_lessons
from arrayscore.tissue.teach.checking import left_out, read_training_set
from arrayscore.tissue.teach.evaluation import Protocol, cross_validate
from arrayscore.tissue.teach.examining import examine_all
from arrayscore.tissue.teach.fitting import Recipe, fit_model, hold_out
from arrayscore.tissue.teach.labels import Label, TooFewLabelsError, groups_of
from arrayscore.tissue.teach.marks import Marks

File = str | Path
USUAL_METHODS = ("default", "svm", "mlp", "glm", "lda", "tpm", "fsh")


@dataclass(frozen=True)
class Result:
    """Tables to read, and what the user should know."""

    tables: list[pd.DataFrame]
    notes: list[str]


def train(
    labels: File,
    output: File,
    *,
    mpp: float | None = None,
    marker: str | None = None,
    images: File | None = None,
    nuclei: File | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Result:
    """Train whichever parts the labels allow, and save them as one model.

    ``options`` are method, mapping, measure, decision, max_entropy, costs, missed_tumours,
    score_errors and seed, as the command takes them.
    """
    recipe = _recipe(options, has_marks=bool(nuclei))
    require_model_target(Path(output))
    path = Path(labels)
    lessons, notes = study_lessons(path, marker_key(marker)) if path.is_dir() else ({}, [])
    try:
        spots, marks, more = read_training_set(path, mpp, marker, images, nuclei, recipe)
    except TooFewLabelsError:
        if not lessons or recipe.missed_tumours or recipe.score_errors:
            raise
        model = TissueModel(sorted(filter(None, lessons)), [], None, None, [], None, [], None, [])
        more = ["Only cell types were learned: too few spots have a reader's class or score."]
    else:
        model, unused = _fitted(spots, marks, recipe, Machines(workers), progress)
        more += unused
    model = replace(model, detector=detector(), lessons=lessons)
    if not (parts := _parts(model, recipe, len(marks) if model.pixels else 0)):
        raise InputError(
            f"{labels}: too few of its spots show stained epithelium to learn scores; "
            "check the images and --mpp"
        )
    save_model(Path(output), model)
    table = pd.DataFrame(parts.items(), columns=["Trained", "On"])
    return Result([table], notes + more + model.promises)


def _fitted(
    spots: list[Label],
    marks: dict[str, Marks],
    recipe: Recipe,
    machines: Machines,
    progress: Progress | None,
) -> tuple[TissueModel, list[str]]:
    groups = groups_of(spots)
    held = hold_out(
        spots,
        groups,
        recipe,
        {g for g, own in zip(groups, spots, strict=True) if own.name in marks},
    )
    sizes = {words_for(recipe.method)} if any(own.tissue_class for own in spots) else set()
    material = examine_all(
        spots,
        groups,
        marks,
        sizes,
        barred=held,
        seed=recipe.seed,
        machines=machines,
        progress=progress,
    )
    return fit_model(material, recipe, held), left_out(material, recipe.measure)


def _parts(model: TissueModel, recipe: Recipe, marked_images: int) -> dict[str, str]:
    parts = (
        {f"class ({recipe.method})": listing(model.classifier.classes, 20)}
        if model.classifier
        else {}
    )
    if model.classifier:
        parts["classes that are scored"] = listing(
            set(model.scorable) & {*model.classifier.classes}
        )
    parts |= {"pixel labeller": f"{marked_images} marked images"} if model.pixels else {}
    for mapping in model.mappings:
        how = f"{recipe.mapping if mapping.fitted else 'direct'}, from {mapping.measure}"
        parts[f"{mapping.part} ({how})"] = f"levels {listing(mapping.levels)}"
    if model.lessons:
        parts["cell types"] = f"marks, for {listing(key or 'any marker' for key in model.lessons)}"
    return parts


def evaluate(
    labels: File,
    output: File,
    *,
    mpp: float | None = None,
    marker: str | None = None,
    images: File | None = None,
    nuclei: File | None = None,
    methods: str | None = None,
    mappings: str | None = None,
    folds: int = 10,
    repeats: int = 3,
    leave_one_out: bool = False,
    curves: bool = True,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Result:
    """Cross-validate by patient. ``options`` are decision, max_entropy, costs, seed."""
    recipe, folder = _recipe(options, has_marks=bool(nuclei)), Path(output)
    require_own_folder(folder, report.KIND, "learning_curve.csv")
    names = ("accuracy", "predictions", "learning_curve", "scoring", "score_predictions", "pixels")
    require_apart([folder / f"{name}.csv" for name in names], [labels, nuclei, recipe.costs])
    chosen = _choose("--methods", (methods or "").replace("spaces", ",".join(SPACES)), METHODS)
    protocol = Protocol(
        chosen or USUAL_METHODS,
        _choose("--mappings", mappings or "", MAPPINGS) or MAPPINGS,
        folds,
        repeats,
        leave_one_out,
        curves,
    )
    spots, marks, notes = read_training_set(Path(labels), mpp, marker, images, nuclei, recipe)
    sizes = {words_for(name) for name in protocol.methods if any(own.tissue_class for own in spots)}
    material = examine_all(
        spots,
        groups_of(spots),
        marks,
        sizes,
        seed=recipe.seed,
        machines=Machines(workers),
        progress=progress,
    )
    found = cross_validate(material, recipe, protocol, Machines(workers, scheduler), progress)
    if not (tables := report.summaries(found)):
        raise InputError(
            f"{labels}: has too few patients to test on some and train on others; label more"
        )
    notes += left_out(material, "nuclei")
    if sizes:
        notes.append(
            f"{material.reserved.sum()} spots of patients who shaped the visual words were "
            "never tested."
        )
    frames: dict[str, pd.DataFrame | None] = dict.fromkeys(names)
    if len(found.classes):
        accuracy = found.accuracy()
        frames["accuracy"] = accuracy.query("share == 1").drop(columns=["share", "training_spots"])
        frames["predictions"] = found.classes.query("share == 1").drop(
            columns=["share", "training_spots"]
        )
        frames["learning_curve"] = accuracy if curves else None
    if len(found.scores):
        frames |= {"scoring": found.errors(), "score_predictions": found.scores}
    write_frames(folder, frames | {"pixels": found.pixels if len(found.pixels) else None})
    about = f"{len(spots)} spots; {folds} folds"
    about += " by patient" * any(own.patient for own in spots)
    about += ", and scores leaving one out" * leave_one_out
    report.write_evaluation(folder, f"Cross-validation of {Path(labels).name}", about, found, notes)
    return Result(tables, notes)


def _recipe(options: dict[str, Any], *, has_marks: bool) -> Recipe:
    recipe = Recipe(**options)
    for option, value, known in (
        ("--method", recipe.method, METHODS),
        ("--mapping", recipe.mapping, MAPPINGS),
        ("--decision", recipe.decision, ("median", "likeliest")),
        ("--measure", recipe.measure, ("nuclei", "pixels")),
    ):
        if value not in known:
            raise InputError(f"{option}: {value!r} is not known; give one of {', '.join(known)}")
    for option, rate in (
        ("--missed-tumours", recipe.missed_tumours),
        ("--score-errors", recipe.score_errors),
    ):
        if rate is not None and not 0 < rate < 1:
            raise InputError(
                f"{option}: {rate:g} is not a rate; give one between 0 and 1, such as 0.05"
            )
    if recipe.measure == "pixels" and not has_marks:
        raise InputError(
            "--measure pixels: needs marked nuclei to learn from; give them with --nuclei"
        )
    return replace(recipe, costs=recipe.costs and Path(recipe.costs))


def _choose(option: str, text: str, known: Collection[str]) -> Sequence[str]:
    names = list(dict.fromkeys(filter(None, (word.strip().lower() for word in text.split(",")))))
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"{option}: {unknown[0]!r} is not known; choose from {', '.join(known)}")
    return names
