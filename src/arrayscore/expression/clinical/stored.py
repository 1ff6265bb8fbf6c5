"""Giving a new cohort's clinical columns to the models that a file holds."""

from pathlib import Path

import numpy as np
import pandas as pd

from arrayscore.errors import InputError, Message, Option
from arrayscore.expression.clinical.columns import read_covariates, sample_records
from arrayscore.expression.clinical.messages import Notice, Problem
from arrayscore.expression.clinical.models import ClinicalModels, Terms
from arrayscore.expression.readers.labels import find_column, join, read_cells
from arrayscore.expression.readers.memory import About, is_path, named, table_rows
from arrayscore.files.follow_up.unknowns import Codes
from arrayscore.files.rows import listing, plain


def is_for(models: ClinicalModels, covariates: pd.DataFrame) -> bool:
    """Say whether these are the columns that the models were fitted to."""
    return set(map(plain, covariates.columns)) == set(map(plain, models.terms.headings))


def as_the_model_knows(
    models: ClinicalModels, covariates: pd.DataFrame, path: Path
) -> pd.DataFrame:
    """Put the columns in the models' order, with a category that is new to them as unknown."""
    terms = models.terms
    by_name = {plain(str(heading)): cells for heading, cells in covariates.items()}
    columns = {}
    for heading, levels in zip(terms.headings, terms.levels, strict=True):
        cells = by_name[plain(heading)]
        if not levels and cells.dtype.kind != "f" and cells.notna().any():
            raise InputError(Problem.NOT_NUMBERS, path=path, heading=heading)
        is_known = np.isfinite(Terms([heading], [levels]).of(cells.to_frame())[:, 0])
        columns[heading] = cells.where(is_known)
    return pd.DataFrame(columns)


def with_clinical_risks(
    models: ClinicalModels, predictions: pd.DataFrame, sheet: About, unknown: Codes
) -> tuple[pd.DataFrame, list[Message]]:
    """Add the risks from the clinical columns alone, and from those with the genes."""
    path, samples = named(sheet, "the clinical table"), list(predictions["sample"])
    terms = models.terms
    rows = read_cells(path) if is_path(sheet) else [table_rows(sheet, samples, "value", path)]
    table, notes = join(path, rows, samples)
    if absent := [name for name in terms.headings if find_column(table, name) is None]:
        raise InputError(Problem.MODELS_COLUMNS_ABSENT, path=path, columns=listing(absent))
    records = sample_records(path, table, dict.fromkeys(terms.headings, Option("clinical")))
    covariates, reading = read_covariates(records, terms.headings, terms.categories, unknown)
    covariates = as_the_model_knows(models, covariates, path)
    scores = models.scores(covariates, predictions[["risk"]].to_numpy(float))
    if len(left := covariates.index[covariates.isna().any(axis=1)]):
        columns, lacking = listing(terms.headings), listing(left)
        notes.append(
            Message(Notice.NO_CLINICAL_RISK, count=len(left), columns=columns, samples=lacking)
        )
    risks = predictions.assign(
        risk_clinical=scores["clinical"][:, 0], risk_both=scores["both"][:, 0]
    )
    return risks, notes + reading
