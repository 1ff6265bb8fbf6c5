"""A lab's trained model: what it holds, its file, and what it says of a spot."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arrayscore.files.model import read_model
from arrayscore.learning.arrays import Floats
from arrayscore.learning.calibration import Calibration
from arrayscore.learning.histograms import Calibrated, ClassTopics, RbfSvm
from arrayscore.learning.kernel_svm import Linear
from arrayscore.learning.lda import Dirichlet
from arrayscore.learning.networks import Network
from arrayscore.learning.novelty import Novelty
from arrayscore.learning.ordinal import OrdinalModel
from arrayscore.learning.plsa import Topics
from arrayscore.learning.referral import entropy
from arrayscore.learning.score_space import Embedding, ScoreSpaceModel
from arrayscore.tissue.classify.trained import Costs, SpotClassifier
from arrayscore.tissue.classify.words import Dictionary, sample_vectors
from arrayscore.tissue.images.view import View
from arrayscore.tissue.score.mapping import ScoreMapping
from arrayscore.tissue.score.pixels import PixelLabeller, formalised_scores

KIND = "tissue"
OUT_OF_RANGE = 0.25  # how far beyond every training spot a measurement may lie


@dataclass(frozen=True)
class TissueModel:
    """Whichever parts the labels allowed."""

    markers: list[str]  # empty if none was stated
    modalities: list[str]
    dictionary: Dictionary | None
    classifier: SpotClassifier | None
    scorable: list[str]  # the classes that go on to scoring
    pixels: PixelLabeller | None
    mappings: list[ScoreMapping]
    score_threshold: float | None  # the entropy that keeps a promised rate of score errors
    promises: list[str]

    def examine(
        self, view: View, nuclear: tuple[float, float] | None
    ) -> tuple[dict[str, Any], NDArray[np.uint8] | None]:
        """Return findings in plain JSON types, and the pixel labels if there are any.

        ``nuclear`` is the nuclei's proportion and strength.
        """
        found: dict[str, Any] = {}
        labels, pixel = None, None
        if not view.has_features:
            return found, labels
        if self.classifier and self.dictionary and view.modality in self.modalities:
            counts, distance = self.dictionary.histogram(sample_vectors(view.features, view.inside))
            calls = self.classifier.call(counts[None], np.array([distance]))
            posterior = zip(self.classifier.classes, calls.probabilities[0].tolist(), strict=True)
            found = {"tissue_class": calls.names[0], "class_doubts": calls.doubts[0]}
            found |= {"classes": list(posterior), "scorable": calls.names[0] in self.scorable}
        elif self.classifier:
            found = {"class_doubts": ["Unlike the model's training spots, which had another stain"]}
        if view.modality != "dab":
            return found, labels
        if self.pixels:
            posteriors = self.pixels.posteriors(sample_vectors(view.features, view.inside, None))
            labels = np.zeros(view.inside.shape, np.uint8)
            labels[view.inside] = posteriors.argmax(axis=1)
            found["pixels"] = pixel = formalised_scores(posteriors)
        by_pixels = any(mapping.measure == "pixels" for mapping in self.mappings)
        if self.mappings and (inputs := pixel if by_pixels else nuclear):
            found |= self._levels(np.array([inputs]))
        return found, labels

    def _levels(self, inputs: Floats) -> dict[str, Any]:
        levels, posteriors, doubts = {}, {}, set()
        for mapping in self.mappings:
            p = mapping.probabilities(inputs)
            levels[mapping.part] = int(mapping.decide(p)[0])
            posteriors[mapping.part] = list(zip(mapping.levels, p[0].tolist(), strict=True))
            if np.abs(inputs - inputs.clip(*mapping.ranges)).max() > OUT_OF_RANGE:
                doubts.add("Its stain is unlike that of the spots that the model was trained on")
            if self.score_threshold is not None and entropy(p[0]) >= self.score_threshold:
                doubts.add("The Quickscore is too uncertain for the promised rate of errors")
        return {"levels": levels, "posteriors": posteriors, "score_doubts": sorted(doubts)}


def load_model(path: str | Path) -> TissueModel:
    """Read a model file."""
    parts = [Dictionary, SpotClassifier, Costs, Novelty, Calibrated, Calibration, RbfSvm, Network]
    parts += [ClassTopics, Dirichlet, ScoreSpaceModel, Embedding, Topics, Linear]
    parts += [PixelLabeller, ScoreMapping, OrdinalModel]
    return read_model(Path(path), KIND, TissueModel, parts)
