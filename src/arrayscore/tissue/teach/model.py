"""A trained model: whichever of its parts the labels allow."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from arrayscore.errors import InputError, Message
from arrayscore.files.rows import listing
from arrayscore.learning.arrays import Integers
from arrayscore.tissue.export.settings import told_words
from arrayscore.tissue.inputs.model import TissueModel
from arrayscore.tissue.score.classes import EPITHELIAL
from arrayscore.tissue.score.classifier import SpotClassifier, fit_classifier, words_for
from arrayscore.tissue.score.mapping import (
    ScoreMapping,
    direct_mapping,
    fit_mapping,
    held_out_errors,
)
from arrayscore.tissue.score.markers import marker_of
from arrayscore.tissue.score.protocol import Protocol
from arrayscore.tissue.teach.costs import read_costs
from arrayscore.tissue.teach.labels import PARTS, Label
from arrayscore.tissue.teach.material import Material, ScoredSpots
from arrayscore.tissue.teach.messages import Notice, Problem
from arrayscore.tissue.teach.promises import promise_scores, promise_tumours
from arrayscore.tissue.teach.recipe import Recipe
from arrayscore.tissue.teach.training_set import MIN_SCORED, class_sizes

MUST_BEAT = 0.9  # a trained mapping is used only if it errs by under this share of counting's error
# Labs often write 0 for stroma and fat, which is no reason to score them.
NEVER_SCORED = {"stroma", "fat", "blood", "invalid"}


def fit_model(material: Material, recipe: Recipe, held_out: Collection[int]) -> TissueModel:
    """Train on all patients but those ``held_out``, on whom the promises are set."""
    is_held = np.isin(material.groups, list(held_out))
    promises: list[str] = []

    classifier = None
    classed_rows = material.classed_rows()
    if len(classed_rows):
        training_rows = classed_rows[~is_held[classed_rows]]
        classifier = fit_spot_classifier(material, training_rows, recipe.method, recipe)
    if recipe.missed_tumours is not None:
        if classifier is None:
            raise InputError(Problem.PROMISE_NEEDS_CLASSIFIER)
        classifier, promise = promise_tumours(
            material, classifier, is_held, method=recipe.method, rate=recipe.missed_tumours
        )
        promises.append(promise)

    mappings = []
    for part in PARTS:
        scored = material.scored(part, recipe.measure)
        training = scored.where(~is_held[scored.rows])
        if len(training.rows) >= MIN_SCORED:
            mapping, note = _better_mapping(part, training, material.groups[training.rows], recipe)
            mappings.append(mapping)
            promises.append(note)
        elif recipe.measure == "pixels":
            mappings.append(direct_mapping(part, "pixels"))
    score_threshold = None
    if recipe.score_errors is not None:
        score_threshold, promise = promise_scores(
            material, mappings, is_held, rate=recipe.score_errors
        )
        promises.append(promise)

    return TissueModel(
        markers=sorted({label.marker for label in material.labels if label.marker}),
        modalities=sorted({material.descriptions[row].modality for row in classed_rows}),
        dictionary=material.codebooks.dictionaries.get(words_for(recipe.method)),
        classifier=classifier,
        scorable=_scorable_classes(material.labels),
        pixels=material.codebooks.labeller,
        mappings=mappings,
        score_threshold=score_threshold,
        promises=promises,
    )


def untrained_model() -> TissueModel:
    """Return a model that has learned nothing of whole spots, to hold settings and lessons."""
    return TissueModel(
        markers=[],
        modalities=[],
        dictionary=None,
        classifier=None,
        scorable=[],
        pixels=None,
        mappings=[],
        score_threshold=None,
        promises=[],
    )


def fit_spot_classifier(
    material: Material, rows: Integers, method: str, recipe: Recipe
) -> SpotClassifier:
    """Fit a classifier to some spots, with the recipe's rules for referral."""
    classes = material.classes(rows)
    if len(set(classes)) < 2:
        raise InputError(Problem.ONE_CLASS_LEFT, path=material.labels[0].source.path.parent)
    counts, distances = material.histograms(words_for(method), rows)
    fitted = fit_classifier(method, counts, distances, classes, material.groups[rows], recipe.seed)
    costs = read_costs(recipe.costs, fitted.classes) if recipe.costs else None
    return replace(fitted, max_entropy=recipe.max_entropy, costs=costs)


def parts_table(model: TissueModel, recipe: Recipe | None, marked_images: int) -> pd.DataFrame:
    """List each part, with what it rests on. With no recipe, an earlier model learned its spots."""
    parts = {}
    if model.classifier:
        classes = model.classifier.classes
        parts[f"class ({recipe.method if recipe else 'as before'})"] = listing(classes, 20)
        parts["classes that are scored"] = listing(
            name for name in classes if name in model.scorable
        )
    if model.pixels:
        parts["pixel labeller"] = f"{marked_images or 'earlier'} marked images"
    for mapping in model.mappings:
        fitted_by = recipe.mapping if recipe else "as before"
        method = fitted_by if mapping.fitted else "direct"
        name = f"{mapping.part} ({method}, from {mapping.measure})"
        parts[name] = f"levels {listing(mapping.levels)}"
    if model.lessons:
        markers = listing(marker or "any marker" for marker in model.lessons)
        parts["cell types"] = f"marks, for {markers}"
    protocol = model.protocol or Protocol()
    for key, kept in protocol.markers.items():
        label = marker_of(key or None, kept.settings).label or "the stain"
        parts[f"settings of {label}"] = "; ".join(told_words(key, kept.settings)) or "as usual"
    if protocol.combine not in (None, "pool"):
        parts["a patient's spots"] = f"combined by {protocol.combine}"
    return pd.DataFrame(parts.items(), columns=["Trained", "On"])


def _better_mapping(
    part: str, spots: ScoredSpots, groups: Integers, recipe: Recipe
) -> tuple[ScoreMapping, Message]:
    """Return a trained mapping if it beats plain counting in cross-validation, or else that."""
    trained_error, counted_error = held_out_errors(
        recipe.mapping, part, recipe.measure, spots.inputs, spots.levels, groups, recipe.seed
    )
    if trained_error < MUST_BEAT * counted_error:
        notice = Notice.MAPPING_USED
        mapping = fit_mapping(
            recipe.mapping, part, recipe.measure, spots.inputs, spots.levels, recipe.seed
        )
    else:
        notice = Notice.COUNTING_USED
        mapping = direct_mapping(part, recipe.measure)
    note = Message(
        notice, part=part.replace("_", " "), trained=trained_error, counted=counted_error
    )
    return replace(mapping, likeliest=recipe.decision == "likeliest"), note


def _scorable_classes(labels: list[Label]) -> list[str]:
    """Return the epithelial classes, and any other of which the lab scored most spots."""
    scored = Counter(label.tissue_class for label in labels if label.levels)
    mostly_scored = {name for name, size in class_sizes(labels).items() if scored[name] > size / 2}
    return sorted(EPITHELIAL | (mostly_scored - NEVER_SCORED))
