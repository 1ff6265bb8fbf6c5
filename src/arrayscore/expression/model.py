"""A trained model: fitting it, storing it, and answering for new samples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from arrayscore.errors import InputError, Message
from arrayscore.expression.baselines import GeneModel
from arrayscore.expression.cohort import Cohort
from arrayscore.expression.decisions import (
    Cut,
    Shares,
    at_prevalence,
    calls_by_cut,
    mix_in_words,
    read_prevalence,
)
from arrayscore.expression.default import WeightedGenes
from arrayscore.expression.fingerprints import Fingerprints, take_fingerprints
from arrayscore.expression.former_default import FormerDefault, Views
from arrayscore.expression.genes import Genes
from arrayscore.expression.messages import Notice, Problem
from arrayscore.expression.methods import Classifier, Samples, SpaceModel, Training
from arrayscore.expression.screening import bounds_of, refusals_of
from arrayscore.expression.signature import Signature
from arrayscore.expression.transfer import SHIFTED_SIGNATURE, Adaptation, adapt, unlike_in_cohort
from arrayscore.expression.values import Counting, Preparation, prepare
from arrayscore.files.model import read_model, write_model
from arrayscore.learning.arrays import Floats, Integers
from arrayscore.learning.calibration import Calibration
from arrayscore.learning.kernel_svm import Linear
from arrayscore.learning.novelty import Novelty, fit_novelty
from arrayscore.learning.plsa import Topics
from arrayscore.learning.score_space import Embedding, ScoreSpaceModel
from arrayscore.learning.spaces import SPACES

KIND = "expression"
CONFIDENCE = 0.8


@dataclass(frozen=True)
class ExpressionModel:
    """Everything that prediction needs."""

    method: str
    classes: list[str]
    genes: list[str]
    probes: dict[str, str]
    preparation: Preparation
    classifier: Classifier
    novelty: Novelty
    ranges: Floats  # lowest and highest (rows) median and spread (columns) in training
    max_missing: float
    fingerprints: Fingerprints
    adaptation: Adaptation | None = None
    assumed: Floats | None = None  # the mix of classes that its probabilities are for
    cut: Cut | None = None

    @property
    def intake(self) -> Preparation:
        """How the samples that it is meant for are prepared."""
        return self.adaptation.preparation if self.adaptation else self.preparation

    @property
    def needs_same_logs(self) -> bool:
        """Only the default method standardises each sample, and takes any base of logarithm."""
        return self.method != "default" and self.intake.scale == "log" and not self.adaptation


def fit_model(
    cohort: Cohort,
    method: str,
    *,
    probes: Mapping[str, str],
    ranks: bool = False,
    n_topics: int | None = None,
    n_genes: int | None = None,
    others: Genes | None = None,
    seed: int = 0,
) -> ExpressionModel:
    """Train on all of a cohort, leaving out genes that most of its samples lack.

    With ``others``, unlabelled samples of another cohort, the model is for samples like those.
    """
    present = cohort.genes.mostly_present()
    values = present.values
    genes = present.names
    served = others.aligned(genes) if others else values
    adaptation = adapt(values, cohort.codes, served) if others else None
    samples = Samples(values, prepare(values, ranks=ranks))
    training = Training(samples, cohort.codes, cohort.groups, seed)
    classifier: Classifier
    if n_genes:
        (classifier,) = training.fit_signatures([n_genes])
    elif method in SPACES:
        (classifier,) = training.fit_spaces([method], training.n_topics(n_topics))
    else:
        classifier = training.fit(method)
    ranges, max_missing = bounds_of((adaptation or samples).preparation, served)
    return ExpressionModel(
        method,
        cohort.classes,
        genes,
        dict(probes),
        samples.preparation,
        classifier,
        fit_novelty(samples.logs, cohort.codes, cohort.groups, seed),
        ranges,
        max_missing,
        take_fingerprints(values),
        adaptation,
        training.assumed_mix(classifier),
    )


# Model files hold these tags, so none may change.
PARTS: dict[str, type] = {
    "expression_model": ExpressionModel,
    "preparation": Preparation,
    "novelty": Novelty,
    "calibration": Calibration,
    "counting": Counting,
    "topics": Topics,
    "linear": Linear,
    "embedding": Embedding,
    "fingerprints": Fingerprints,
    "weighted_genes": WeightedGenes,
    "default_model": FormerDefault,
    "views": Views,
    "gene_model": GeneModel,
    "signature": Signature,
    "adaptation": Adaptation,
    "cut": Cut,
    "space_model": SpaceModel,
    "score_space_model": ScoreSpaceModel,
}


def save_model(path: Path, model: ExpressionModel) -> None:
    """Write a model file."""
    write_model(path, KIND, model, PARTS)


def load_model(path: str | Path) -> ExpressionModel:
    """Read a model file."""
    return read_model(Path(path), KIND, ExpressionModel, PARTS)


def stated_prevalence(model: ExpressionModel, given: Shares | None) -> Floats | None:
    """Read the mix of classes for which the model is to answer."""
    if not given:
        return None
    if model.assumed is None:
        raise InputError(Problem.PREVALENCE_FOR_OLD_MODEL)
    return read_prevalence(given, model.classes)


def decision_notices(model: ExpressionModel, prevalence: Floats | None) -> list[Message]:
    """Say what, beside the genes, decides the model's calls."""
    notes = []
    if prevalence is not None:
        notes.append(Message(Notice.FOR_PREVALENCE, mix=mix_in_words(model.classes, prevalence)))
    if model.cut:
        name = model.classes[model.cut.code]
        notes.append(Message(Notice.CUT_USED, name=name, cut=model.cut.probability))
    return notes


def classify(
    model: ExpressionModel,
    path: Path,
    names: Sequence[str],
    values: Floats,
    confidence: float,
    prevalence: Floats | None = None,
) -> tuple[pd.DataFrame, list[Message]]:
    """Answer for each sample, with notes. One that cannot be judged has a reason instead."""
    refusals = refusals_of(model, path, values)
    if model.adaptation:
        values = model.adaptation.carried(values, model.preparation)
    samples = Samples(values, model.preparation)
    probabilities = samples.probabilities(model.classifier)
    refused = np.array([bool(reason) for reason in refusals])
    unlike, codes = refused.copy(), probabilities[~refused].argmax(axis=1)
    unlike[~refused], shifted = unlike_in_cohort(model.novelty, samples.logs[~refused], codes)
    if shifted and isinstance(model.classifier, Signature) and not model.adaptation:
        # A few genes cannot average a platform's bias out, so their doubt is no guide.
        unlike[~refused] = model.novelty.unlike(samples.logs[~refused], codes)
        shifted = [SHIFTED_SIGNATURE]
    calls = calls_by_cut(probabilities, model.cut) if model.cut else None
    if prevalence is not None and model.assumed is not None:
        probabilities = at_prevalence(probabilities, model.assumed, prevalence)
    table = answers(names, model.classes, probabilities, unlike, confidence, calls)
    table.loc[refused, table.columns[1:-2]] = None
    table.loc[refused, "refer"] = True
    table.loc[refused, "reason"] = [f"Not classified: {reason}." for reason in refusals if reason]
    return table, shifted


def answers(
    names: Sequence[str],
    classes: Sequence[str],
    probabilities: Floats,
    unlike: np.typing.NDArray[np.bool_],
    confidence: float,
    calls: Integers | None = None,
) -> pd.DataFrame:
    """Lay out predictions, referring the doubtful and the unfamiliar.

    Without ``calls``, the likeliest class is called.
    """
    calls = probabilities.argmax(axis=1) if calls is None else calls
    predictions = [classes[code] for code in calls]
    certainties = probabilities[np.arange(len(calls)), calls]
    reasons = []
    for name, best, odd in zip(predictions, certainties, unlike, strict=True):
        parts = [f"Unlike the training samples of {name}."] if odd else []
        parts += [f"Doubtful: probability under {confidence:g}."] if best < confidence else []
        reasons.append(" ".join(parts))
    columns = {f"p_{name}": column for name, column in zip(classes, probabilities.T, strict=True)}
    refer = [bool(reason) for reason in reasons]
    return pd.DataFrame(
        {"sample": names, "prediction": predictions, **columns, "refer": refer, "reason": reasons}
    )
