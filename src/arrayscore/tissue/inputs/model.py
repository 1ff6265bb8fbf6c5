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
from arrayscore.tissue.score.protocol import Protocol
from arrayscore.tissue.score.reasons import Why, because
from arrayscore.tissue.score.teaching.lesson import Lesson

KIND = "tissue"
OUT_OF_RANGE = 0.25  # how far beyond every training spot a measurement may lie


@dataclass(frozen=True)
class TissueModel:
    """A lab's protocol, and whichever parts its labels and marks allowed."""

    markers: list[str]  # of the labelled spots; empty if none was stated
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
    protocol: Protocol | None = None  # formats 1 and 2 have none

    @property
    def knows_whole_spots(self) -> bool:
        """Whether it has learned anything from labelled spots."""
        return bool(self.classifier or self.mappings or self.pixels)

    @property
    def known_markers(self) -> list[str]:
        """The markers that it is for. With none, it is for any."""
        told = self.protocol.markers if self.protocol else ()
        return [key for key in dict.fromkeys([*told, *self.markers, *self.lessons]) if key]

    def learned_of(self, marker: str | None) -> list[str]:
        """Name the learned parts that would be used on a marker's spots."""
        parts = []
        lesson = self.lessons.get(marker or "") or self.lessons.get("")
        if lesson and lesson.detector == detector():
            parts.append("taught cell types")
        if self.protocol and not self.protocol.has_labels_of(marker):
            return parts
        if self.classifier:
            parts.append("classes of spots")
        if self.mappings and not self.outdated:
            parts.append("a Quickscore")
        if self.pixels:
            parts.append("a pixel labeller")
        return parts

    @property
    def outdated(self) -> bool:
        """Whether its mappings were trained on nuclei as another detector finds them."""
        return self.detector != detector() and self._maps_from("nuclei")

    def examine(
        self, view: View, nuclear_scores: tuple[float, float] | None
    ) -> tuple[Findings, NDArray[np.uint8] | None]:
        """Return findings and any pixel labels, given the nuclei's proportion and strength."""
        if not view.has_features:
            return Findings(), None
        findings = self._classify(view)
        if view.modality != "dab":
            return findings, None
        labels = None
        if self.pixels:
            posteriors = self.pixels.posteriors(sample_vectors(view.features, view.inside, None))
            labels = np.zeros(view.inside.shape, np.uint8)
            labels[view.inside] = posteriors.argmax(axis=1)
            findings = replace(findings, pixels=formalised_scores(posteriors))
        inputs = findings.pixels if self._maps_from("pixels") else nuclear_scores
        if self.mappings and inputs and not self.outdated:
            findings = self._with_levels(findings, np.array([inputs]))
        return findings, labels

    def findings_on_tiles(self) -> Findings:
        """Return findings for a specimen. Only lessons apply to it: the rest is of whole spots."""
        if self.knows_whole_spots:
            return Findings(remarks=(because(Why.MODEL_NOT_USED),))
        return Findings()

    def _maps_from(self, measure: str) -> bool:
        return any(mapping.measure == measure for mapping in self.mappings)

    def _classify(self, view: View) -> Findings:
        if not self.classifier:
            return Findings()
        if not self.dictionary or view.modality not in self.modalities:
            return Findings(class_doubts=(because(Why.OTHER_STAIN),))
        counts, distance = self.dictionary.histogram(sample_vectors(view.features, view.inside))
        calls = self.classifier.call(counts[None], np.array([distance]))
        chances = zip(self.classifier.classes, calls.probabilities[0].tolist(), strict=True)
        return Findings(
            tissue_class=calls.names[0],
            classes=tuple(chances),
            scorable=calls.names[0] in self.scorable,
            class_doubts=tuple(calls.doubts[0]),
        )

    def _with_levels(self, findings: Findings, inputs: Floats) -> Findings:
        """Add what the mappings make of one row of (proportion, strength)."""
        levels = []
        out_of_range = False
        too_uncertain = False
        for mapping in self.mappings:
            probabilities = mapping.probabilities(inputs)
            if mapping.knows_better(inputs):
                level = int(mapping.decide(probabilities)[0])
                chances = tuple(zip(mapping.levels, probabilities[0].tolist(), strict=True))
                levels.append(MappedLevel(part=mapping.part, level=level, chances=chances))
            if np.abs(inputs - inputs.clip(*mapping.ranges)).max() > OUT_OF_RANGE:
                out_of_range = True
            limit = self.score_threshold
            if limit is not None and entropy(probabilities[0]) >= limit:
                too_uncertain = True
        doubts = []
        if out_of_range:
            doubts.append(because(Why.STAIN_OUT_OF_RANGE))
        if too_uncertain:
            doubts.append(because(Why.PROMISED_ERRORS))
        return replace(findings, levels=tuple(levels), score_doubts=tuple(doubts))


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
    "protocol": Protocol,
}


def save_model(path: Path, model: TissueModel) -> None:
    """Write a model file."""
    write_model(path, KIND, model, _PARTS)


def load_model(path: str | Path) -> TissueModel:
    """Read a model file."""
    return read_model(Path(path), KIND, TissueModel, _PARTS)
