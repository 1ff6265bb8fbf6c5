"""Cross-validation by patient, of spot classes, ordinal scores and pixel labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from arrayscore.learning.arrays import Integers
from arrayscore.learning.folds import Split, splits
from arrayscore.learning.referral import entropy
from arrayscore.parallel import Machines, Progress, run_tasks
from arrayscore.tissue.export.wording import joined
from arrayscore.tissue.measure.pixels import fit_labeller, formalised_scores
from arrayscore.tissue.score.classifier import words_for
from arrayscore.tissue.score.mapping import fit_mapping
from arrayscore.tissue.teach.evaluation import Evaluation
from arrayscore.tissue.teach.labels import PARTS
from arrayscore.tissue.teach.material import Material
from arrayscore.tissue.teach.model import fit_spot_classifier
from arrayscore.tissue.teach.recipe import MEASURES, Protocol, Recipe
from arrayscore.tissue.teach.training_set import MIN_SCORED

CURVE_METHODS = ("default", "svm", "mlp", "lda")  # those that get a learning curve
CURVE_SHARES = (0.1, 0.25, 0.5)  # of a fold's training spots
MIN_CURVE_SPOTS = 8
Prediction = dict[str, Any]  # a row of one of an evaluation's tables


@dataclass(frozen=True, kw_only=True)
class ClassTrial:
    """One fold of the classes, trained on a ``share`` of its training spots."""

    train: Integers
    test: Integers
    repeat: int  # from 1
    share: float


@dataclass(frozen=True, kw_only=True)
class ScoreTrial:
    """One fold of one part of the Quickscore, from one measure."""

    train: Integers
    test: Integers
    part: str
    measure: str


Trial = ClassTrial | ScoreTrial


def cross_validate(
    material: Material,
    recipe: Recipe,
    protocol: Protocol,
    machines: Machines,
    progress: Progress | None,
) -> Evaluation:
    """Run every method on the same folds. Reserved patients are trained on, but never tested."""
    trials: list[Trial] = [
        *_class_trials(material, protocol, recipe.seed),
        *_score_trials(material, protocol, recipe.seed),
    ]
    # The marked pixels are large, and no worker needs them.
    descriptions = [replace(image, marked=None) for image in material.descriptions]
    run = partial(_run, replace(material, descriptions=descriptions), recipe, protocol, trials)
    predictions = dict(run_tasks(run, range(len(trials)), machines, progress=progress))

    classes: list[Prediction] = []
    scores: list[Prediction] = []
    for number, trial in enumerate(trials):
        if isinstance(trial, ClassTrial):
            classes += predictions[number]
        else:
            scores += predictions[number]
    return Evaluation(
        classes=pd.DataFrame(classes),
        scores=pd.DataFrame(scores),
        pixels=pd.DataFrame(_predict_pixels(material)),
    )


def _folds(
    material: Material,
    rows: Integers,
    strata: Integers,
    testable: NDArray[np.bool_],
    count: int,
    seed: int,
) -> list[Split]:
    """Split the testable ones of ``rows`` by patient. The others are in every training set."""
    tested_rows = rows[testable]
    if not len(tested_rows):
        return []
    folds = []
    for _, test in splits(strata[testable], material.groups[tested_rows], count, seed):
        test_rows = tested_rows[test]
        folds.append((np.setdiff1d(rows, test_rows), test_rows))
    return folds


def _class_trials(material: Material, protocol: Protocol, seed: int) -> Iterator[ClassTrial]:
    rows = material.classed_rows()
    _, codes = np.unique(material.classes(rows), return_inverse=True)
    testable = ~material.reserved[rows]
    shares = (1.0, *CURVE_SHARES) if protocol.curves else (1.0,)
    for repeat in range(1, protocol.repeats + 1):
        rng = np.random.default_rng([seed, repeat])
        folds = _folds(material, rows, codes, testable, protocol.folds, seed * 1000 + repeat)
        for train, test in folds:
            # Smaller sets take whole patients, and each holds the one before.
            patient_ranks = rng.permutation(len(material.groups))
            by_patient = train[np.argsort(patient_ranks[material.groups[train]], kind="stable")]
            for share in shares:
                subset = by_patient[: round(share * len(by_patient))]
                is_large_enough = share == 1 or len(subset) >= MIN_CURVE_SPOTS
                if is_large_enough and len(set(material.classes(subset))) > 1:
                    yield ClassTrial(train=np.sort(subset), test=test, repeat=repeat, share=share)


def _score_trials(material: Material, protocol: Protocol, seed: int) -> Iterator[ScoreTrial]:
    is_marked = [image.marked is not None for image in material.descriptions]
    taught_labeller = np.isin(material.groups, material.groups[is_marked])
    for part, measure in product(PARTS, MEASURES):
        spots = material.scored(part, measure)
        if len(spots.rows) < MIN_SCORED:
            continue
        if measure == "pixels":
            testable = ~taught_labeller[spots.rows]
        else:
            testable = np.ones(len(spots.rows), bool)
        count = len(spots.rows) if protocol.leave_one_out else protocol.folds
        for train, test in _folds(material, spots.rows, spots.levels, testable, count, seed):
            if len(train):
                yield ScoreTrial(train=train, test=test, part=part, measure=measure)


def _run(
    material: Material, recipe: Recipe, protocol: Protocol, trials: Sequence[Trial], number: int
) -> list[Prediction]:
    trial = trials[number]
    predictions: list[Prediction] = []
    if isinstance(trial, ScoreTrial):
        for method in protocol.mappings:
            predictions += _predict_scores(material, trial, method, recipe)
        return predictions
    for method in protocol.methods:
        if trial.share == 1 or method in CURVE_METHODS:
            predictions += _predict_classes(material, trial, method, recipe)
    return predictions


def _predict_classes(
    material: Material, trial: ClassTrial, method: str, recipe: Recipe
) -> Iterator[Prediction]:
    recipe = replace(recipe, seed=recipe.seed + trial.repeat)
    classifier = fit_spot_classifier(material, trial.train, method, recipe)
    calls = classifier.call(*material.histograms(words_for(method), trial.test))
    all_classes = sorted(set(material.classes(material.classed_rows())))
    for place, row in enumerate(trial.test):
        probabilities = dict(zip(classifier.classes, calls.probabilities[place], strict=True))
        yield {
            **_spot_columns(material, row),
            "method": method,
            "repeat": trial.repeat,
            "share": trial.share,
            "training_spots": len(trial.train),
            "label": material.labels[row].tissue_class,
            "prediction": calls.names[place],
            **{f"p_{name}": probabilities.get(name, 0.0) for name in all_classes},
            "entropy": float(entropy(calls.probabilities[place])),
            "refer": bool(calls.doubts[place]),
            "reason": joined(calls.doubts[place]),
        }


def _predict_scores(
    material: Material, trial: ScoreTrial, method: str, recipe: Recipe
) -> Iterator[Prediction]:
    spots = material.scored(trial.part, trial.measure)
    train = spots.where(np.searchsorted(spots.rows, trial.train))
    test = spots.where(np.searchsorted(spots.rows, trial.test))
    seed = recipe.seed + 1  # as for the first repeat of the classes
    mapping = fit_mapping(method, trial.part, trial.measure, train.inputs, train.levels, seed)
    mapping = replace(mapping, likeliest=recipe.decision == "likeliest")

    probabilities = mapping.probabilities(test.inputs)
    levels = mapping.decide(probabilities)
    entropies = entropy(probabilities)
    for place, row in enumerate(test.rows):
        yield {
            **_spot_columns(material, row),
            "part": trial.part,
            "measure": trial.measure,
            "method": method,
            "label": test.levels[place],
            "prediction": levels[place],
            "entropy": entropies[place],
        }


def _spot_columns(material: Material, row: int) -> Prediction:
    label = material.labels[row]
    return {"image": label.name, "patient": label.patient, "group": material.groups[row]}


def _predict_pixels(material: Material) -> Iterator[Prediction]:
    """Leave out each marked patient in turn, and compare percentages with the marks'."""
    marked = {
        row: image.marked
        for row, image in enumerate(material.descriptions)
        if image.marked is not None
    }
    for row, tested in marked.items():
        patient = material.groups[row]
        others = [marked[other] for other in marked if material.groups[other] != patient]
        if not others or not tested.complete.any():
            continue
        posteriors = fit_labeller(others).posteriors(tested.vectors[tested.complete])
        description = material.descriptions[row]
        yield {
            "image": material.labels[row].name,
            "marked": description.marked_percent,
            "pixels": _percent_positive(formalised_scores(posteriors)),
            "nuclei": _percent_positive(description.measures.get("nuclei")),
        }


def _percent_positive(measurement: tuple[float, float] | None) -> float:
    if measurement is None:
        return np.nan
    share_positive, _ = measurement
    return 100 * share_positive
