"""A lab's trained model: what it holds, its file, and what it says of a spot."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from arrayscore.files.model import read_model, write_model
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
from arrayscore.tissue.images.view import View
from arrayscore.tissue.measure.measurement import FIRST_DETECTOR, detector
from arrayscore.tissue.measure.pixels import PixelLabeller, formalised_scores
from arrayscore.tissue.measure.words import Dictionary, sample_vectors
from arrayscore.tissue.score.classifier import Costs, SpotClassifier
from arrayscore.tissue.score.findings import Findings, MappedLevel
from arrayscore.tissue.score.mapping import ScoreMapping
from arrayscore.tissue.score.reasons import Why, because
from arrayscore.tissue.score.teaching.lesson import Lesson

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
    detector: str = FIRST_DETECTOR  # the one that found the nuclei of its training spots
    lessons: dict[str, Lesson] = field(default_factory=dict)  # of cell types, by marker

    @property
    def outdated(self) -> bool:
        """Whether its mappings were trained on nuclei as another detector finds them."""
        return self.detector != detector() and any(m.measure == "nuclei" for m in self.mappings)

    def examine(
        self, view: View, nuclear: tuple[float, float] | None
    ) -> tuple[Findings, NDArray[np.uint8] | None]:
        """Return findings and any pixel labels, given the nuclei's proportion and strength."""
        found, labels = Findings(), None
        if not view.has_features:
            return found, labels
        if self.classifier and self.dictionary and view.modality in self.modalities:
            counts, distance = self.dictionary.histogram(sample_vectors(view.features, view.inside))
            calls = self.classifier.call(counts[None], np.array([distance]))
            name, p = calls.names[0], calls.probabilities[0].tolist()
            classes = tuple(zip(self.classifier.classes, p, strict=True))
            found = Findings(name, classes, name in self.scorable, tuple(calls.doubts[0]))
        elif self.classifier:
            found = Findings(class_doubts=(because(Why.OTHER_STAIN),))
        if view.modality != "dab":
            return found, labels
        if self.pixels:
            posteriors = self.pixels.posteriors(sample_vectors(view.features, view.inside, None))
            labels = np.zeros(view.inside.shape, np.uint8)
            labels[view.inside] = posteriors.argmax(axis=1)
            found = replace(found, pixels=formalised_scores(posteriors))
        by_pixels = any(mapping.measure == "pixels" for mapping in self.mappings)
        inputs = found.pixels if by_pixels else nuclear
        if self.mappings and inputs and not self.outdated:
            found = self._with_levels(found, np.array([inputs]))
        return found, labels

    def _with_levels(self, found: Findings, inputs: Floats) -> Findings:
        levels, doubts = [], {}
        for mapping in self.mappings:
            p = mapping.probabilities(inputs)
            chances = tuple(zip(mapping.levels, p[0].tolist(), strict=True))
            if mapping.knows_better(inputs):
                levels.append(MappedLevel(mapping.part, int(mapping.decide(p)[0]), chances))
            if np.abs(inputs - inputs.clip(*mapping.ranges)).max() > OUT_OF_RANGE:
                doubts[0] = because(Why.STAIN_OUT_OF_RANGE)
            if self.score_threshold is not None and entropy(p[0]) >= self.score_threshold:
                doubts[1] = because(Why.PROMISED_ERRORS)
        ordered = tuple(doubts[k] for k in sorted(doubts))
        return replace(found, levels=tuple(levels), score_doubts=ordered)


# Model files hold these tags, so none may change.
_PARTS: dict[str, type] = {
    "tissue_model": TissueModel,
    "dictionary": Dictionary,
    "spot_classifier": SpotClassifier,
    "costs": Costs,
    "novelty": Novelty,
    "calibrated": Calibrated,
    "calibration": Calibration,
    "rbf_svm": RbfSvm,
    "network": Network,
    "class_topics": ClassTopics,
    "dirichlet": Dirichlet,
    "score_space_model": ScoreSpaceModel,
    "embedding": Embedding,
    "topics": Topics,
    "linear": Linear,
    "pixel_labeller": PixelLabeller,
    "score_mapping": ScoreMapping,
    "ordinal_model": OrdinalModel,
    "lesson": Lesson,
}


def save_model(path: Path, model: TissueModel) -> None:
    """Write a model file."""
    write_model(path, KIND, model, _PARTS)


def load_model(path: str | Path) -> TissueModel:
    """Read a model file."""
    return read_model(Path(path), KIND, TissueModel, _PARTS)
