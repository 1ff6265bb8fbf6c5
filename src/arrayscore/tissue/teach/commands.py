"""`train` and `evaluate`: files in, files out."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from arrayscore.errors import InputError, Message
from arrayscore.files.model import require_model_target
from arrayscore.files.report import require_own_folder
from arrayscore.files.tables import require_apart, write_frames
from arrayscore.parallel import Machines, Progress
from arrayscore.tissue.inputs.model import TissueModel, save_model
from arrayscore.tissue.measure.measurement import detector
from arrayscore.tissue.score.classifier import words_for
from arrayscore.tissue.score.markers import marker_key
from arrayscore.tissue.teach.evaluation import TABLES
from arrayscore.tissue.teach.labels import TooFewLabelsError, groups_of
from arrayscore.tissue.teach.material import read_material, unused_images
from arrayscore.tissue.teach.messages import Notice, Problem
from arrayscore.tissue.teach.model import fit_model, parts_table, untrained_model
from arrayscore.tissue.teach.promises import hold_out
from arrayscore.tissue.teach.protocol import StudyParts, study_parts, unused_mappings
from arrayscore.tissue.teach.recipe import Protocol, Recipe, chosen_mappings, chosen_methods
from arrayscore.tissue.teach.report import KIND, write_evaluation
from arrayscore.tissue.teach.summary import summary_tables
from arrayscore.tissue.teach.training_set import File, TrainingSet, read_training_set
from arrayscore.tissue.teach.trials import cross_validate


@dataclass(frozen=True, kw_only=True)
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
    method: str = Recipe.method,
    mapping: str = Recipe.mapping,
    measure: str = Recipe.measure,
    missed_tumours: float | None = None,
    score_errors: float | None = None,
    decision: str = Recipe.decision,
    max_entropy: float = Recipe.max_entropy,
    costs: File | None = None,
    seed: int = 0,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Result:
    """Save a study's settings, and whatever its labels and marks can teach, as one model.

    Parameters
    ----------
    labels
        A table of images with their classes or scores, or a study's folder, which is only read.
        A study needs no labels if it has settings to keep.
    output
        The model file to write.
    mpp
        µm a pixel, for the rows of a table that give none.
    marker
        Learn only from this marker's spots, and name the model for it.
    images
        The folder of a table's images, if they do not lie beside it.
    nuclei
        Marked nuclei for the pixel labeller: a table of points, or a folder of shapes or masks.
    method
        The classifier of spots: default, svm, mlp, glm, lda or a score space.
    mapping
        What maps a measurement to a Quickscore: ep_gaussian, ep_linear, map_gaussian, map_linear,
        mlp, glm or direct.
    measure
        What scores are mapped from: "nuclei", or "pixels", which needs ``nuclei``.
    missed_tumours
        Promise that under this share of tumours (0 to 1) get another class unreferred.
    score_errors
        Promise that under this share of spots are off by two levels or more unreferred.
    decision
        Whether a score is the "median" or the "likeliest" level of its posterior.
    max_entropy
        The doubt about a spot's class, in bits, above which it is referred.
    costs
        A table of what each wrong class costs, and perhaps a referral.
    seed
        Fixes every random choice.
    workers
        The number of processes. By default it suits the machine.
    progress
        Is told how many of the images have been read.

    Returns
    -------
    One table of the parts that were trained, and notes, which end with the model's promises.
    """
    recipe = Recipe(
        method=method,
        mapping=mapping,
        measure=measure,
        decision=decision,
        max_entropy=max_entropy,
        costs=Path(costs) if costs else None,
        missed_tumours=missed_tumours,
        score_errors=score_errors,
        seed=seed,
    )
    if measure == "pixels" and not nuclei:
        raise InputError(Problem.PIXELS_NEED_MARKS)
    require_model_target(Path(output))

    path = Path(labels)
    of_study = study_parts(path, marker_key(marker)) if path.is_dir() else StudyParts()
    notes = list(of_study.notes)
    try:
        training_set = read_training_set(
            path, mpp=mpp, marker=marker, images=images, nuclei=nuclei, costs=recipe.costs
        )
    except TooFewLabelsError as error:
        has_something = of_study.lessons or of_study.has_settings or of_study.earlier
        if of_study.has_marks and not has_something:
            raise InputError(Problem.MARKS_TEACH_NOTHING, path=labels) from error
        if not has_something or recipe.makes_promises:
            raise
        marked_images = 0
        model = untrained_model()
        notes.append(Message(Notice.NO_WHOLE_SPOTS))
    else:
        model, unused = _learn_spots(training_set, recipe, Machines(workers), progress)
        marked_images = len(training_set.marks)
        notes += training_set.notes + unused
    model = replace(model, detector=detector())

    keeps_earlier = not model.knows_whole_spots and len(of_study.earlier) == 1
    if keeps_earlier:
        model = of_study.earlier[0]
        notes.append(Message(Notice.EARLIER_MODEL_KEPT))
    elif of_study.earlier:
        notes.append(Message(Notice.EARLIER_MODEL_LEFT_OUT))
    if not (model.knows_whole_spots or of_study.lessons or of_study.has_settings):
        raise InputError(Problem.NO_EPITHELIUM, path=labels)

    labelled = tuple(model.markers) if model.knows_whole_spots else ()
    protocol = replace(of_study.protocol, labelled=labelled)
    model = replace(model, lessons=of_study.lessons, protocol=protocol)
    parts = parts_table(model, None if keeps_earlier else recipe, marked_images)
    save_model(Path(output), model)
    return Result(tables=[parts], notes=notes + unused_mappings(model) + model.promises)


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
    decision: str = Recipe.decision,
    max_entropy: float = Recipe.max_entropy,
    costs: File | None = None,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Result:
    """Measure how well the labels can be learned, by cross-validation that keeps patients whole.

    Parameters
    ----------
    labels, mpp, marker, images, nuclei, decision, max_entropy, costs, seed, workers
        As for `train`.
    output
        The folder for ``report.html`` and the tables of predictions and measures.
    methods
        The classifiers to compare, such as "svm,glm". "spaces" stands for every score space.
    mappings
        The mappings to compare, likewise. By default, all.
    folds
        The number of parts into which the patients are split.
    repeats
        How often the classes are cross-validated, each time on other folds.
    leave_one_out
        Test the scores on one patient at a time, and not on ``folds``.
    curves
        Also train on parts of each training set, for learning curves.
    scheduler
        The address of a Dask scheduler, whose workers then run the folds.
    progress
        Is told how many of the images have been read, and then how many folds have run.

    Returns
    -------
    A table of text for each kind of label (classes, scores, marked nuclei), and notes.
    """
    recipe = Recipe(
        decision=decision, max_entropy=max_entropy, costs=Path(costs) if costs else None, seed=seed
    )
    protocol = Protocol(
        methods=chosen_methods(methods),
        mappings=chosen_mappings(mappings),
        folds=folds,
        repeats=repeats,
        leave_one_out=leave_one_out,
        curves=curves,
    )
    folder = Path(output)
    require_own_folder(folder, KIND, "learning_curve.csv")
    require_apart([folder / f"{name}.csv" for name in TABLES], [labels, nuclei, recipe.costs])

    training_set = read_training_set(
        Path(labels), mpp=mpp, marker=marker, images=images, nuclei=nuclei, costs=recipe.costs
    )
    material = read_material(
        training_set.labels,
        groups_of(training_set.labels),
        training_set.marks,
        dictionary_sizes=_dictionary_sizes(training_set, *protocol.methods),
        seed=seed,
        machines=Machines(workers),
        progress=progress,
    )
    evaluation = cross_validate(material, recipe, protocol, Machines(workers, scheduler), progress)
    if evaluation.is_empty:
        raise InputError(Problem.TOO_FEW_PATIENTS, path=labels)

    notes: list[str] = [*training_set.notes, *unused_images(material, "nuclei")]
    if training_set.has_classes:
        notes.append(Message(Notice.NEVER_TESTED, count=int(material.reserved.sum())))
    write_frames(folder, evaluation.tables(curves=curves))
    name = Path(labels).name
    write_evaluation(
        folder, evaluation, name=name, labels=material.labels, protocol=protocol, notes=notes
    )
    return Result(tables=summary_tables(evaluation), notes=notes)


def _learn_spots(
    training_set: TrainingSet, recipe: Recipe, machines: Machines, progress: Progress | None
) -> tuple[TissueModel, list[Message]]:
    """Return the model, and notes on the images that it could not use."""
    groups = groups_of(training_set.labels)
    is_marked = [label.name in training_set.marks for label in training_set.labels]
    held_out = hold_out(training_set.labels, groups, recipe, set(groups[is_marked].tolist()))
    material = read_material(
        training_set.labels,
        groups,
        training_set.marks,
        dictionary_sizes=_dictionary_sizes(training_set, recipe.method),
        held_out=held_out,
        seed=recipe.seed,
        machines=machines,
        progress=progress,
    )
    return fit_model(material, recipe, held_out), unused_images(material, recipe.measure)


def _dictionary_sizes(training_set: TrainingSet, *methods: str) -> set[int]:
    if not training_set.has_classes:
        return set()
    return {words_for(method) for method in methods}
