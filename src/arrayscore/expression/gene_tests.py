"""Each gene's fold change and false discovery rate, for each class against the rest."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import stats
from scipy.optimize import brentq
from scipy.special import digamma, polygamma

from arrayscore.expression.cohort import Cohort
from arrayscore.expression.values import FEW_READS, prepare
from arrayscore.learning.arrays import Floats

MOST_PRIOR_FREEDOM = 1e4


def gene_tests(cohort: Cohort, *, ranks: bool = False) -> pd.DataFrame:
    """Return a row for each class and gene, by a moderated t-test that allows for the design.

    Ranks give no fold change. A class that the batches give away gets no figures at all.
    """
    preparation = prepare(cohort.genes.values, ranks=ranks)
    # A classifier's larger offset would shrink the fold changes of all but the brightest genes.
    preparation = replace(preparation, offset=min(preparation.offset, 2 * FEW_READS))
    logs = preparation.logged(preparation.complete(cohort.genes.values))
    names = cohort.genes.names
    symbols = [cohort.symbols.get(name) or name for name in names]
    tables = []
    for code, name in enumerate(cohort.classes):
        change, p = moderated_t_test(*_design(cohort, logs, code))
        tested, fdr = np.isfinite(p), np.full(len(p), np.nan)
        if tested.any():
            fdr[tested] = stats.false_discovery_control(p[tested])
        table = pd.DataFrame({"class": name, "gene": names, "symbol": symbols})
        table = table.assign(log_fold_change=np.nan if ranks else change, p=p, fdr=fdr)
        tables.append(table.sort_values("p", kind="stable"))
    return pd.concat(tables, ignore_index=True)


def moderated_t_test(logs: Floats, member: Floats, others: Floats) -> tuple[Floats, Floats]:
    """Return each gene's slope on ``member``, beside the ``others``, and its two-sided p-value.

    The variances are drawn towards their common value, as in limma (Smyth 2004).
    """
    unknown = np.full(logs.shape[1], np.nan)
    axes, lengths, _ = np.linalg.svd(others, full_matrices=False)
    axes = axes[:, lengths > 1e-9]
    member = member - axes @ (axes.T @ member)
    information, freedom = member @ member, len(logs) - axes.shape[1] - 1
    if information < 1e-9:
        return unknown, unknown
    logs = logs - axes @ (axes.T @ logs)
    slopes = member @ logs / information
    squares = np.einsum("ij,ij->j", logs, logs)
    varying = squares > 1e-12
    if freedom < 1 or not varying.any():
        return slopes, unknown
    variances = np.maximum(squares - slopes**2 * information, 0) / freedom
    prior_freedom, prior_variance = _prior(variances[varying], freedom)
    total = freedom + prior_freedom
    moderated = (freedom * variances + prior_freedom * prior_variance) / total
    t = slopes / np.sqrt(moderated / information)
    return slopes, np.where(varying, 2 * stats.t.sf(np.abs(t), total), np.nan)


def _design(cohort: Cohort, logs: Floats, code: int) -> tuple[Floats, Floats, Floats]:
    """Return independent rows of logs, whether each is of the class, and what else explains them.

    A patient's samples on one side are averaged. Where most patients are on both sides, each is
    compared with herself.
    """
    member = cohort.codes == code
    _, first, row_of = np.unique(2 * cohort.groups + member, return_index=True, return_inverse=True)
    batches = pd.get_dummies(pd.Series(cohort.batches or [""] * len(member))).to_numpy(float)
    averaging = np.equal.outer(np.arange(len(first)), row_of) / np.bincount(row_of)[:, None]
    others, groups = averaging @ batches, cohort.groups[first]
    if len(first) > 1.5 * len(set(groups)):
        others = np.hstack([others, np.equal.outer(groups, np.unique(groups))])
    logs = logs[first] if len(first) == len(member) else averaging @ logs
    return logs, member[first].astype(float), others


def _prior(variances: Floats, freedom: int) -> tuple[float, float]:
    """Match a scaled F distribution to the mean and variance of the log variances."""
    floor = max(1e-5 * float(np.median(variances)), 1e-30)
    logs = np.log(np.maximum(variances, floor)) - digamma(freedom / 2) + np.log(freedom / 2)
    excess = logs.var(ddof=min(1, len(logs) - 1)) - polygamma(1, freedom / 2)
    prior_freedom = MOST_PRIOR_FREEDOM
    if excess > polygamma(1, MOST_PRIOR_FREEDOM / 2):
        prior_freedom = brentq(lambda d: polygamma(1, d / 2) - excess, 1e-3, MOST_PRIOR_FREEDOM)
    half = prior_freedom / 2
    return prior_freedom, float(np.exp(logs.mean() + digamma(half) - np.log(half)))
