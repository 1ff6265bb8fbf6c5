"""The steps of evaluate, train and predict that are particular to follow-up and numbers."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from arrayscore.errors import InputError, Message
from arrayscore.expression import messages, signature
from arrayscore.expression.clinical import comparison
from arrayscore.expression.clinical import messages as clinical
from arrayscore.expression.cohort import Cohort, Origin
from arrayscore.expression.evaluation import Protocol
from arrayscore.expression.genes import Genes
from arrayscore.expression.outcome import Outcome
from arrayscore.expression.regression import report
from arrayscore.expression.regression.evaluation import cross_validate
from arrayscore.expression.regression.external import external_test
from arrayscore.expression.regression.measures import first_of_each
from arrayscore.expression.regression.messages import Notice, Problem
from arrayscore.expression.regression.model import RegressionModel, fit_model, save_model
from arrayscore.expression.regression.predictors import (
    GROUPS,
    METHODS,
    SPACES_WITHOUT_CLASSES,
    ShortScore,
)
from arrayscore.expression.result import Result, with_scale_of, write_tables
from arrayscore.expression.transfer import CannotAdaptError
from arrayscore.files.rows import listing, names_in
from arrayscore.learning.concordance import Estimate
from arrayscore.parallel import Machines, Progress

FEWEST_EVENTS, FEW_EVENTS = 5, 20
INTERCEPT = "(intercept)"


def choose_methods(names: str | Sequence[str] | None, outcome: Outcome) -> list[str]:
    """Read a list of methods. "spaces" stands for those that need no classes; nothing for all."""
    chosen: list[str] = []
    for name in (names_in(names) if isinstance(names, str) else names) or METHODS:
        word = name.strip().lower()
        if word not in (*METHODS, "spaces"):
            methods = ", ".join(METHODS)
            raise InputError(
                Problem.METHOD_NEEDS_CLASSES, method=word, what=outcome.kind, methods=methods
            )
        chosen += SPACES_WITHOUT_CLASSES if word == "spaces" else [word]
    return list(dict.fromkeys(chosen))


def require_learnable(cohort: Cohort, outcome: Outcome, source: Origin) -> list[Message]:
    """Refuse a cohort from which no model can be learned and checked, and note a weak one."""
    if len(cohort.genes.names) < 3:
        raise InputError(messages.Problem.TOO_FEW_GENES, path=source.matrix_name)
    path, patients = source.labels_name, first_of_each(cohort.groups)
    count = int(outcome.target[patients].information)
    if count < FEWEST_EVENTS and outcome.is_survival:
        raise InputError(Problem.TOO_FEW_EVENTS, path=path, count=count, needed=FEWEST_EVENTS)
    if count < FEWEST_EVENTS:
        raise InputError(Problem.TOO_FEW_NUMBERS, path=path)
    if not outcome.target.orders()[0].any():
        raise InputError(Problem.NO_ORDER, path=path)
    if count < FEW_EVENTS and outcome.is_survival:
        return [Message(Notice.FEW_EVENTS, count=count)]
    return []


def evaluate(
    cohort: Cohort,
    protocol: Protocol,
    folder: Path,
    name: str,
    machines: Machines,
    progress: Progress | None,
) -> Result:
    """Cross-validate, and write the tables and the report."""
    evaluation = cross_validate(cohort, protocol, machines, progress)
    if np.isnan(evaluation.concordances[protocol.featured].value):
        raise InputError(Problem.NO_PAIRS, path=name)
    tables: dict[str, pd.DataFrame | None] = {
        "accuracy": evaluation.accuracy,
        "predictions": evaluation.predictions,
        "intervals": _rows("method", evaluation.concordances).rename(
            columns={"value": "concordance"}
        ),
        comparison.TABLE: evaluation.comparison.table if evaluation.comparison else None,
    }
    if evaluation.gains:
        gains = _rows("first", evaluation.gains).rename(columns={"value": "difference"})
        gains.insert(1, "second", protocol.featured)
        tables["comparisons"] = gains
    weights_and_use = None
    if protocol.n_genes:
        whole = fit_model(
            cohort,
            signature.NAME,
            probes={},
            ranks=protocol.ranks,
            n_genes=protocol.n_genes,
            seed=protocol.seed,
        )
        weights = _weights(whole, cohort.symbols)
        shares = pd.Series(evaluation.genes_chosen | {INTERCEPT: np.nan})
        weights["chosen"] = shares.reindex(weights.gene, fill_value=0).to_numpy()
        weights_and_use = weights, " ".join(_how_to_read(whole))
        tables |= {
            "signature": weights,
            "genes_chosen": shares.dropna().rename_axis("gene").reset_index(name="chosen"),
            "gene_counts": evaluation.gene_counts,
            "depth_genes": signature.depth_table(whole.preparation, whole.genes),
            "ranked_genes": signature.ranked_table(whole.preparation, whole.genes),
        }
    write_tables(folder, **tables)
    answer = report.write_evaluation(folder, name, cohort, protocol, evaluation, weights_and_use)
    summary = report.summary(evaluation, protocol.featured)
    return Result(evaluation.accuracy, summary, cohort.notes, answer)


def evaluate_frozen(
    model: RegressionModel, cohort: Cohort, folder: Path, matrix: Path, seed: int
) -> Result:
    """Test a frozen model, and write the tables and the report."""
    test = external_test(model, cohort, matrix, seed)
    row: dict[str, str | float] = {"method": model.method, "repeat": 1}
    for name, found in test.measures.items():
        row |= {name: found.value, f"{name}_low": found.low, f"{name}_high": found.high}
    accuracy = pd.DataFrame([row])
    write_tables(
        folder,
        accuracy=accuracy,
        predictions=test.predictions,
        intervals=_rows("measure", test.measures),
        **{comparison.TABLE: test.comparison.table if test.comparison else None},
    )
    answer = report.write_external(folder, matrix.name, model, test)
    return Result(accuracy, report.external_summary(test), test.notes, answer)


def train(
    cohort: Cohort,
    protocol: Protocol,
    output: Path,
    probes: Mapping[str, str],
    others: Genes | None,
    others_name: str,
) -> Result:
    """Train the protocol's featured method, for the cohort ``others`` if there is one."""
    assert cohort.outcome
    fit = partial(
        fit_model,
        cohort,
        protocol.featured,
        probes=probes,
        n_topics=protocol.n_topics,
        n_genes=protocol.n_genes,
        seed=protocol.seed,
    )
    answer = []
    if others is None:
        model = fit(ranks=protocol.ranks)
    else:
        try:
            model = fit(others=others)
            adapted = Message(Notice.ADAPTED, count=len(others.values), name=others_name)
            if protocol.ranks:
                adapted = Message(messages.Notice.ADAPTED_IN_PLACE_OF_RANKS, adapted=adapted)
            answer.append(adapted)
        except CannotAdaptError as error:
            model = fit(ranks=True)
            answer.append(
                Message(messages.Notice.NOT_ADAPTED, name=others_name, obstacle=error.obstacle)
            )
    save_model(output, model)
    answer += _how_to_read(model)
    if model.clinical:
        answer.append(Message(clinical.Notice.KEPT, columns=listing(model.clinical.terms.headings)))
    counts = cohort.outcome.counts
    summary = _weights(model, cohort.symbols) if protocol.n_genes else counts
    return Result(counts, summary, with_scale_of(model.preparation, cohort.notes), answer)


def summarise(model: RegressionModel, predictions: pd.DataFrame) -> pd.DataFrame:
    """Count the samples and the referred, by risk group if there are groups."""
    if model.is_survival:
        kinds = predictions.risk_group.fillna("not scored")
    else:
        kinds = predictions.prediction.notna().map({True: "scored", False: "not scored"})
    counts = predictions.groupby(kinds).refer.agg(["size", "sum"])
    counts = counts.loc[
        [name for name in (*GROUPS, "scored", "not scored") if name in counts.index]
    ]
    heading = "risk_group" if model.is_survival else "prediction"
    return counts.reset_index().set_axis([heading, "samples", "referred"], axis=1)


def _rows(heading: str, estimates: Mapping[str, Estimate]) -> pd.DataFrame:
    return pd.DataFrame([{heading: name, **vars(found)} for name, found in estimates.items()])


def _weights(model: RegressionModel, symbols: Mapping[str, str]) -> pd.DataFrame:
    score = model.predictor.score
    assert isinstance(score, ShortScore)
    names = [model.genes[gene] for gene in score.genes]
    columns = {
        "gene": [*names, INTERCEPT],
        "symbol": [*(symbols.get(name) or name for name in names), ""],
        "weight": [*score.weights, score.intercept + model.predictor.centre],
    }
    return pd.DataFrame(columns)


def _how_to_read(model: RegressionModel) -> list[Message]:
    predictor, sentences = model.predictor, []
    if isinstance(predictor.score, ShortScore):
        recipe = signature.how_to_score(model.preparation, Notice.WEIGH)
        if model.adaptation:
            recipe = Message(messages.Recipe.WITH_CORRECTION, recipe=recipe)
        sentences.append(recipe)
    if predictor.limits is None:
        return [*sentences, Message(Notice.RISK, low=predictor.cuts[0], high=predictor.cuts[1])]
    low, high = predictor.limits
    return [*sentences, Message(Notice.WITHIN_RANGE, low=low, high=high)]
