"""Fitting a model's parts, and setting the thresholds that keep its promises."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from arrayscore.errors import InputError
from arrayscore.learning.arrays import Integers
from arrayscore.learning.referral import cases_needed, entropy, promised_threshold
from arrayscore.tissue.inputs.model import TissueModel
from arrayscore.tissue.score.classes import EPITHELIAL, TUMOUR
from arrayscore.tissue.score.classifier import (
    MAX_ENTROPY,
    SpotClassifier,
    fit_classifier,
    words_for,
)
from arrayscore.tissue.score.mapping import (
    ScoreMapping,
    direct_levels,
    direct_mapping,
    fit_mapping,
    held_out_errors,
)
from arrayscore.tissue.teach.examining import Material
from arrayscore.tissue.teach.labels import PARTS, Label, read_costs

HELD_SHARE = 0.3
LEFT_TO_TRAIN = 10  # patients
MIN_SCORED = 5
MUST_BEAT = 0.9  # of the error of counting
SLACK = 1  # levels by which a score may be off and not count as an error


@dataclass(frozen=True)
class Recipe:
    """How to train. The fields are the command line's options."""

    method: str = "default"
    mapping: str = "ep_gaussian"
    measure: str = "nuclei"
    decision: str = "median"
    max_entropy: float = MAX_ENTROPY
    costs: Path | None = None
    missed_tumours: float | None = None
    score_errors: float | None = None
    seed: int = 0


def hold_out(
    labels: list[Label], groups: Integers, recipe: Recipe, barred: Collection[int]
) -> set[int]:
    """Choose the patients on which the promises will be measured. Nothing is learned from them."""
    held: set[int] = set()
    order = np.random.default_rng(recipe.seed).permutation(np.unique(groups)).tolist()
    for option, rate, wanted, what in (
        (
            "--missed-tumours",
            recipe.missed_tumours,
            [own.tissue_class == TUMOUR for own in labels],
            "a tumour spot",
        ),
        (
            "--score-errors",
            recipe.score_errors,
            [bool(own.levels) for own in labels],
            "a Quickscore",
        ),
    ):
        if rate is None:
            continue
        have, needed = set(groups[wanted].tolist()), cases_needed(rate)
        free = sorted(
            (g for g in order if g in have and g not in barred), key=lambda g: g not in held
        )
        if len(free) < needed or len(have) < needed + LEFT_TO_TRAIN:
            raise InputError(
                f"{option}: to promise {rate:.3g} needs at least {needed + LEFT_TO_TRAIN} "
                "patients with "
                f"{what} ({needed} to hold out), and there are {len(have)}; label more, "
                "or tolerate more"
            )
        held.update(free[: max(needed, round(HELD_SHARE * len(have)))])
    return held


def fit_spot_classifier(
    material: Material, rows: Integers, method: str, recipe: Recipe
) -> SpotClassifier:
    """Fit a classifier to some spots, with the recipe's rules for referral."""
    names = [material.labels[k].tissue_class for k in rows]
    if len(set(names)) < 2:
        raise InputError(
            f"{material.labels[0].source.path.parent}: "
            "fewer than two classes are left to train on; label more spots"
        )
    counts, distances = material.histograms(words_for(method), rows)
    fitted = fit_classifier(method, counts, distances, names, material.groups[rows], recipe.seed)
    costs = read_costs(recipe.costs, fitted.classes) if recipe.costs else None
    return replace(fitted, max_entropy=recipe.max_entropy, costs=costs)


def fit_model(material: Material, recipe: Recipe, held: Collection[int]) -> TissueModel:
    """Train whichever parts the labels allow."""
    is_held, promises = np.isin(material.groups, list(held)), []
    classifier, threshold = None, None
    if len(rows := material.classed()):
        classifier = fit_spot_classifier(material, rows[~is_held[rows]], recipe.method, recipe)
    if recipe.missed_tumours is not None:
        if classifier is None:
            raise InputError("--missed-tumours: needs a classifier; label spots of a second class")
        classifier, text = _promise_tumours(material, classifier, rows[is_held[rows]], recipe)
        promises.append(text)
    mappings = []
    for part in PARTS:
        rows, inputs, levels = material.scored(part, recipe.measure)
        train = ~is_held[rows]
        if train.sum() >= MIN_SCORED:
            own = recipe.mapping, part, recipe.measure, inputs[train], levels[train]
            mapped, direct = held_out_errors(*own, material.groups[rows[train]], recipe.seed)
            gains = mapped < MUST_BEAT * direct
            fitted = (
                fit_mapping(*own, recipe.seed) if gains else direct_mapping(part, recipe.measure)
            )
            mappings.append(replace(fitted, likeliest=recipe.decision == "likeliest"))
            promises.append(
                f"In cross-validation the trained {part.replace('_', ' ')} is off by {mapped:.2f} "
                f"levels and plain counting by {direct:.2f}, so the model uses "
                f"{'the trained one' if gains else 'counting'}."
            )
        elif recipe.measure == "pixels":
            mappings.append(direct_mapping(part, "pixels"))
    if recipe.score_errors is not None:
        threshold, text = _promise_scores(material, mappings, is_held, recipe.score_errors)
        promises.append(text)
    scored = Counter(own.tissue_class for own in material.labels if own.levels)
    sizes = Counter(own.tissue_class for own in material.labels)
    # Labs often write 0 for stroma and fat, which is no reason to score them.
    own_kinds = {name for name in scored if scored[name] > sizes[name] / 2} - {
        "",
        "stroma",
        "fat",
        "blood",
        "invalid",
    }
    return TissueModel(
        sorted({own.marker for own in material.labels if own.marker}),
        sorted({material.spots[k].modality for k in material.classed()}),
        material.codebooks.dictionaries.get(words_for(recipe.method)),
        classifier,
        sorted(EPITHELIAL | own_kinds),
        material.codebooks.labeller,
        mappings,
        threshold,
        promises,
    )


def _promise_tumours(
    material: Material, classifier: SpotClassifier, rows: Integers, recipe: Recipe
) -> tuple[SpotClassifier, str]:
    rate = recipe.missed_tumours or 0
    rows = rows[[material.labels[k].tissue_class == TUMOUR for k in rows]]
    count = _enough("--missed-tumours", material.groups[rows], rate)
    calls = classifier.call(*material.histograms(words_for(recipe.method), rows))
    missed = (calls.missed_tumour >= 0) & [not doubts for doubts in calls.doubts]
    threshold = promised_threshold(calls.missed_tumour, missed, material.groups[rows], rate)
    threshold = min(threshold, rate)  # a lucky sample must not pass spots that are likelier tumour
    promising = replace(classifier, tumour_threshold=threshold)
    referred = np.mean((calls.missed_tumour >= threshold) | [bool(own) for own in calls.doubts])
    text = (
        f"With 95% confidence, under {100 * rate:g}% of tumours get another class unreferred "
        f"({count} held out, of whose tumours {referred:.0%} are referred)."
    )
    return promising, text


def _promise_scores(
    material: Material, mappings: list[ScoreMapping], is_held: np.ndarray, rate: float
) -> tuple[float, str]:
    doubts, wrong, seen = (
        np.zeros(len(is_held)),
        np.zeros(len(is_held), bool),
        np.zeros(len(is_held), bool),
    )
    for mapping in mappings:
        rows, inputs, levels = material.scored(mapping.part, mapping.measure)
        p = mapping.probabilities(inputs)
        doubts[rows] = np.maximum(doubts[rows], entropy(p))
        trained = [mapping.knows_better(own[None]) for own in inputs]
        said = np.where(
            trained, mapping.decide(p), direct_levels(mapping.part, mapping.measure, inputs)
        )
        wrong[rows] |= np.abs(said - levels) > SLACK
        seen[rows] = is_held[rows]
    count = _enough("--score-errors", material.groups[seen], rate)
    threshold = promised_threshold(doubts[seen], wrong[seen], material.groups[seen], rate)
    text = (
        f"With 95% confidence, under {100 * rate:g}% of spots are off by two levels or more "
        f"unreferred ({count} held out, "
        f"of whose spots {np.mean(doubts[seen] >= threshold):.0%} are referred for it)."
    )
    return min(threshold, 99.0), text


def _enough(option: str, groups: Integers, rate: float) -> int:
    if (count := len(set(groups.tolist()))) < cases_needed(rate):
        raise InputError(
            f"{option}: needs {cases_needed(rate)} held-out patients, and only {count} could be "
            "measured; label more, or tolerate more"
        )
    return count
