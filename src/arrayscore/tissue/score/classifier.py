"""The class of a spot from its visual words, as a lab's labels taught it."""

from dataclasses import dataclass

import numpy as np

from arrayscore.learning.arrays import Floats, Integers
from arrayscore.learning.histograms import (
    CLASSIFIERS,
    HistogramClassifier,
    class_probabilities,
    fit_histograms,
    roots,
)
from arrayscore.learning.novelty import Novelty, fit_novelty
from arrayscore.learning.referral import entropy
from arrayscore.tissue.measure.words import FINE_WORDS, N_WORDS
from arrayscore.tissue.score.classes import TUMOUR
from arrayscore.tissue.score.reasons import Reason, Why, because

METHODS = ("default", *CLASSIFIERS)
MAX_ENTROPY = 0.7  # bits: about 81% against 19%
DISTANCE_MARGIN = 1.25  # how much further from the words than the training spots a spot may lie


@dataclass(frozen=True)
class Costs:
    """The cost of each call (columns) for each true class (rows), and of referring instead."""

    errors: Floats
    referral: Floats | None

    def worth_referring(self, probabilities: Floats) -> bool:
        """Say whether referring a spot is expected to cost less than any call."""
        least = (probabilities @ self.errors).min()
        return self.referral is not None and bool(probabilities @ self.referral < least)


@dataclass(frozen=True)
class Calls:
    """What a classifier says of some spots."""

    probabilities: Floats
    names: list[str]
    missed_tumour: Floats  # the probability of tumour where the call is another class, else -1
    doubts: list[list[Reason]]


@dataclass(frozen=True)
class SpotClassifier:
    """A classifier with its rules for referral."""

    classes: list[str]
    classifier: HistogramClassifier
    novelty: Novelty
    max_distance: float  # of a spot's pixels from their words
    max_entropy: float = MAX_ENTROPY
    costs: Costs | None = None
    tumour_threshold: float | None = None  # keeps a promised rate of missed tumours

    def call(self, counts: Floats, distances: Floats) -> Calls:
        """Class spots from their histograms, and their pixels' mean distance to the words."""
        probabilities = class_probabilities(self.classifier, counts)
        risks = probabilities @ self.costs.errors if self.costs else 1 - probabilities
        names = [self.classes[code] for code in risks.argmin(axis=1)]
        p_tumour: Floats = np.zeros(len(names))
        if TUMOUR in self.classes:
            p_tumour = probabilities[:, self.classes.index(TUMOUR)]
        missed_tumour = np.where(np.array(names) == TUMOUR, -1, p_tumour)
        odd_words = self.novelty.unlike(roots(counts), probabilities.argmax(axis=1))
        odd_pixels = distances > self.max_distance

        doubts = []
        for row in range(len(names)):
            reasons = []
            if odd_words[row] or odd_pixels[row]:
                reasons.append(because(Why.UNLIKE_TRAINING))
            if doubt := self._doubt(probabilities[row], float(missed_tumour[row])):
                reasons.append(doubt)
            doubts.append(reasons)
        return Calls(probabilities, names, missed_tumour, doubts)

    def _doubt(self, probabilities: Floats, missed_tumour: float) -> Reason | None:
        """Return the doubt about one spot's call."""
        if entropy(probabilities) > self.max_entropy:
            first, second = np.argsort(-probabilities)[:2]
            return because(
                Why.UNCERTAIN_CLASS,
                self.classes[first],
                float(probabilities[first]),
                self.classes[second],
                float(probabilities[second]),
            )
        if self.tumour_threshold is not None and missed_tumour >= self.tumour_threshold:
            return because(Why.MAY_BE_TUMOUR, missed_tumour)
        if self.costs and self.costs.worth_referring(probabilities):
            return because(Why.COSTLY_CLASS)
        return None


def words_for(method: str) -> int:
    """Return the size of a method's dictionary. The default is an SVM with a finer one."""
    return FINE_WORDS if method == "default" else N_WORDS


def fit_classifier(
    method: str, counts: Floats, distances: Floats, labels: list[str], groups: Integers, seed: int
) -> SpotClassifier:
    """Fit one of ``METHODS`` to spots-by-words ``counts``. Spots of one group stay together."""
    classes, codes = np.unique(labels, return_inverse=True)
    fitted = fit_histograms(
        "balanced_svm" if method == "default" else method, counts, codes, groups, seed
    )
    novelty = fit_novelty(roots(counts), codes, groups, seed, coverage=0.99)
    furthest = DISTANCE_MARGIN * float(np.quantile(distances, 0.99))
    return SpotClassifier(classes.tolist(), fitted, novelty, furthest)
