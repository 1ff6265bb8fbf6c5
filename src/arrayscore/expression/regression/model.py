"""A trained model of follow-up or of a number: fitting it, storing it, and answering."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from arrayscore.errors import Message
from arrayscore.expression import model as of_classes
from arrayscore.expression import signature
from arrayscore.expression.clinical.models import (
    ClinicalModels,
    Terms,
    Weighing,
    fit_clinical,
    terms_of,
)
from arrayscore.expression.cohort import Cohort
from arrayscore.expression.fingerprints import Fingerprints, take_fingerprints
from arrayscore.expression.genes import Genes
from arrayscore.expression.messages import Obstacle
from arrayscore.expression.model import ExpressionModel
from arrayscore.expression.regression.messages import Notice
from arrayscore.expression.regression.predictors import (
    GROUPS,
    Fitter,
    GeneScore,
    Predictor,
    ShortScore,
    SpaceScore,
    logs_for,
)
from arrayscore.expression.screening import bounds_of, refusals_of
from arrayscore.expression.transfer import MIN_SAMPLES, MIN_SHIFTED, CannotAdaptError
from arrayscore.expression.values import Preparation, prepare
from arrayscore.files.model import read_model, write_model
from arrayscore.learning.arrays import Floats
from arrayscore.learning.novelty import Novelty, fit_novelty

UNLIKE = "Unlike the training samples."


@dataclass(frozen=True)
class Rescaling:
    """A line for each gene, from a new cohort's logs to the training set's."""

    preparation: Preparation
    slopes: Floats
    intercepts: Floats


@dataclass(frozen=True)
class RegressionModel:
    """Everything that prediction needs."""

    method: str
    is_survival: bool
    genes: list[str]
    probes: dict[str, str]
    preparation: Preparation
    predictor: Predictor
    novelty: Novelty  # of the samples under and over the median prediction
    median: float
    ranges: Floats  # lowest and highest (rows) median and spread (columns) in training
    max_missing: float
    fingerprints: Fingerprints
    adaptation: Rescaling | None = None
    clinical: ClinicalModels | None = None

    @property
    def intake(self) -> Preparation:
        """How the samples that it is meant for are prepared."""
        return self.adaptation.preparation if self.adaptation else self.preparation

    @property
    def needs_same_logs(self) -> bool:
        """Only the default method gives every sample one length, and bears a wider spread."""
        return self.method != "default" and self.intake.scale == "log" and not self.adaptation

    @property
    def column(self) -> str:
        """What its answer is called."""
        return "risk" if self.is_survival else "prediction"

    def logs(self, values: Floats) -> Floats:
        """Return what the predictor takes."""
        logs = logs_for(self.method, self.intake, values)
        if self.adaptation:
            return logs * self.adaptation.slopes + self.adaptation.intercepts
        return logs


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
) -> RegressionModel:
    """Train on all of a cohort, leaving out genes that most of its samples lack.

    With ``others``, unlabelled samples of another cohort, the model is for samples like those.
    """
    assert cohort.outcome
    target = cohort.outcome.target
    present = cohort.genes.mostly_present()
    values = present.values
    genes = present.names
    preparation = prepare(values, ranks=ranks)
    logs = logs_for(method, preparation, values)
    served = others.aligned(genes) if others else values
    adaptation = _rescaling(logs, served) if others else None

    fitter = Fitter(target, cohort.groups, seed)
    if method == signature.NAME:
        (fitted,) = fitter.signatures(logs, [min(n_genes or 1, len(genes))])
    elif method == "default":
        fitted = fitter.genes(logs)
    else:
        (fitted,) = fitter.spaces(logs, [method], n_topics)
    clinical = None
    if cohort.covariates is not None:
        terms = terms_of(cohort.covariates)
        clinical = fit_clinical(terms, cohort.covariates, fitted.held_out[:, None], target)

    median = float(np.median(fitted.held_out))
    halves = (fitted.held_out > median).astype(int)
    ranges, max_missing = bounds_of(adaptation.preparation if adaptation else preparation, served)
    return RegressionModel(
        method=method,
        is_survival=cohort.outcome.is_survival,
        genes=genes,
        probes=dict(probes),
        preparation=preparation,
        predictor=fitted.predictor,
        novelty=fit_novelty(logs, halves, cohort.groups, seed),
        median=median,
        ranges=ranges,
        max_missing=max_missing,
        fingerprints=take_fingerprints(values),
        adaptation=adaptation,
        clinical=clinical,
    )


def _rescaling(logs: Floats, others: Floats) -> Rescaling:
    if len(others) < MIN_SAMPLES:
        raise CannotAdaptError(
            Message(Obstacle.TOO_FEW_SAMPLES, count=len(others), needed=MIN_SAMPLES)
        )
    theirs = prepare(others)
    new = theirs.logged(theirs.complete(others))
    spreads = new.std(axis=0)
    slopes = logs.std(axis=0) / np.maximum(spreads, np.median(spreads) / 10 + 1e-9)
    return Rescaling(theirs, slopes, logs.mean(axis=0) - slopes * new.mean(axis=0))


# Model files hold these tags, so none may change.
_PARTS: dict[str, type] = of_classes.PARTS | {
    "regression_model": RegressionModel,
    "predictor": Predictor,
    "gene_score": GeneScore,
    "short_score": ShortScore,
    "space_score": SpaceScore,
    "rescaling": Rescaling,
    "clinical_models": ClinicalModels,
    "clinical_terms": Terms,
    "weighing": Weighing,
}


def save_model(path: Path, model: RegressionModel) -> None:
    """Write a model file."""
    write_model(path, of_classes.KIND, model, _PARTS)


def load_any_model(path: str | Path) -> ExpressionModel | RegressionModel:
    """Read a model file, of classes, follow-up or a number."""
    either: Any = (ExpressionModel, RegressionModel)
    model: ExpressionModel | RegressionModel = read_model(
        Path(path), of_classes.KIND, either, _PARTS
    )
    return model


def answer_for(
    model: RegressionModel, path: Path, names: Sequence[str], values: Floats
) -> tuple[pd.DataFrame, list[Message]]:
    """Answer for each sample, with notes. One that cannot be judged has a reason instead."""
    refusals = refusals_of(model, path, values)
    scored = np.array([not refusal for refusal in refusals])
    logs = model.logs(values[scored])
    answers = model.predictor.predict(logs)
    halves = np.minimum(answers > model.median, len(model.novelty.centroids) - 1).astype(int)
    unlike = model.novelty.unlike(logs, halves)

    table = pd.DataFrame({"sample": names, model.column: np.nan})
    table.loc[scored, model.column] = answers
    if model.is_survival:
        table["risk_group"] = None
        table.loc[scored, "risk_group"] = np.array(GROUPS)[model.predictor.groups(answers)]
    reasons = np.array(
        [f"Not scored: {refusal}." if refusal else "" for refusal in refusals], object
    )
    reasons[np.flatnonzero(scored)[unlike]] = UNLIKE
    table = table.assign(refer=reasons != "", reason=reasons)
    has_shifted = len(answers) >= MIN_SHIFTED and unlike.mean() > 0.5
    return table, [Message(Notice.SHIFTED)] if has_shifted else []
