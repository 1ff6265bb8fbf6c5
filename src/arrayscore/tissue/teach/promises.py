"""A model's promises: thresholds of referral that keep an error under a rate.

They are set on held-out patients, from whom nothing is learned.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from arrayscore.errors import InputError, Message, Option
from arrayscore.learning.arrays import Integers
from arrayscore.learning.referral import cases_needed, entropy, promised_threshold
from arrayscore.tissue.score.classes import TUMOUR
from arrayscore.tissue.score.classifier import SpotClassifier, words_for
from arrayscore.tissue.score.mapping import ScoreMapping, direct_levels
from arrayscore.tissue.teach.labels import Label
from arrayscore.tissue.teach.material import Material
from arrayscore.tissue.teach.messages import Notice, Problem
from arrayscore.tissue.teach.recipe import MISSED_TUMOURS, SCORE_ERRORS, Recipe

HELD_SHARE = 0.3  # of the patients, unless the rate needs more
LEFT_TO_TRAIN = 10  # patients, at the least
SLACK = 1  # levels by which a score may be off and not count as an error
NEVER_REFER = 99.0  # bits, in place of an infinite threshold; no posterior has so many


def hold_out(
    labels: list[Label], groups: Integers, recipe: Recipe, needed_to_train: Collection[int]
) -> set[int]:
    """Choose the patients on whom the recipe's promises will be measured.

    ``groups`` has the number of each label's patient. ``needed_to_train`` are never chosen.
    """
    shuffled = np.random.default_rng(recipe.seed).permutation(np.unique(groups)).tolist()
    available = [patient for patient in shuffled if patient not in needed_to_train]
    held: set[int] = set()
    if recipe.missed_tumours is not None:
        with_tumour = groups[[label.tissue_class == TUMOUR for label in labels]]
        held |= _choose(
            available, with_tumour, recipe.missed_tumours, MISSED_TUMOURS, "a tumour spot"
        )
    if recipe.score_errors is not None:
        with_score = groups[[bool(label.levels) for label in labels]]
        held_first = sorted(available, key=lambda patient: patient not in held)
        held |= _choose(held_first, with_score, recipe.score_errors, SCORE_ERRORS, "a Quickscore")
    return held


def promise_tumours(
    material: Material,
    classifier: SpotClassifier,
    is_held: NDArray[np.bool_],
    *,
    method: str,
    rate: float,
) -> tuple[SpotClassifier, Message]:
    """Return the classifier with a threshold at which it misses under ``rate`` of tumours."""
    rows = material.classed_rows()
    is_tumour = np.array(material.classes(rows)) == TUMOUR
    rows = rows[is_held[rows] & is_tumour]
    patients = _count_patients(material.groups[rows], rate, MISSED_TUMOURS)

    calls = classifier.call(*material.histograms(words_for(method), rows))
    is_doubted = np.array([bool(doubts) for doubts in calls.doubts])
    is_missed = (calls.missed_tumour >= 0) & ~is_doubted
    threshold = promised_threshold(calls.missed_tumour, is_missed, material.groups[rows], rate)
    threshold = min(threshold, rate)  # a lucky sample must not pass spots that are likelier tumour

    referred = np.mean((calls.missed_tumour >= threshold) | is_doubted)
    promise = Message(Notice.TUMOUR_PROMISE, percent=100 * rate, count=patients, referred=referred)
    return replace(classifier, tumour_threshold=threshold), promise


def promise_scores(
    material: Material, mappings: list[ScoreMapping], is_held: NDArray[np.bool_], *, rate: float
) -> tuple[float, Message]:
    """Return the entropy, in bits, from which to refer so that under ``rate`` are far off."""
    doubts = np.zeros(len(is_held))
    is_wrong = np.zeros(len(is_held), bool)
    is_scored = np.zeros(len(is_held), bool)
    for mapping in mappings:
        spots = material.scored(mapping.part, mapping.measure)
        probabilities = mapping.probabilities(spots.inputs)
        uses_mapping = [mapping.knows_better(inputs[None]) for inputs in spots.inputs]
        counted = direct_levels(mapping.part, mapping.measure, spots.inputs)
        levels = np.where(uses_mapping, mapping.decide(probabilities), counted)
        doubts[spots.rows] = np.maximum(doubts[spots.rows], entropy(probabilities))
        is_wrong[spots.rows] |= np.abs(levels - spots.levels) > SLACK
        is_scored[spots.rows] = True

    tested = is_scored & is_held
    patients = _count_patients(material.groups[tested], rate, SCORE_ERRORS)
    threshold = promised_threshold(doubts[tested], is_wrong[tested], material.groups[tested], rate)
    referred = np.mean(doubts[tested] >= threshold)
    promise = Message(Notice.SCORE_PROMISE, percent=100 * rate, count=patients, referred=referred)
    return min(threshold, NEVER_REFER), promise


def _choose(
    available: list[int], labelled_groups: Integers, rate: float, option: Option, label: str
) -> set[int]:
    """Take the first of the available patients who have the kind of label that is needed."""
    labelled = set(labelled_groups.tolist())
    candidates = [patient for patient in available if patient in labelled]
    needed = cases_needed(rate)
    if len(candidates) < needed or len(labelled) < needed + LEFT_TO_TRAIN:
        raise InputError(
            Problem.TOO_FEW_TO_PROMISE,
            option=option,
            rate=rate,
            least=needed + LEFT_TO_TRAIN,
            label=label,
            held=needed,
            count=len(labelled),
        )
    count = max(needed, round(HELD_SHARE * len(labelled)))
    return set(candidates[:count])


def _count_patients(groups: Integers, rate: float, option: Option) -> int:
    """Count the held-out patients who could be measured, and refuse too few for the rate."""
    count = len(np.unique(groups))
    needed = cases_needed(rate)
    if count < needed:
        raise InputError(Problem.TOO_FEW_HELD_OUT, option=option, least=needed, count=count)
    return count
