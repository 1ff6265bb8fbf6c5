import numpy as np
import pytest
import statsmodels.api as sm
from scipy.stats import ttest_rel

from arrayscore.expression.cohort import Cohort
from arrayscore.expression.gene_tests import _prior, gene_tests
from arrayscore.expression.genes import Genes

CODES = np.arange(60) % 2


def table_for(values, codes=CODES, groups=None, batches=()):
    names = [str(k) for k in range(values.shape[1])]
    groups = np.arange(len(codes)) if groups is None else groups
    cohort = Cohort(Genes(values, names, []), [], list(map(str, codes)), groups, {}, [], batches)
    return gene_tests(cohort).query("`class` == '1'").set_index("gene").loc[names]


def noise(seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(0, rng.lognormal(-1, 0.7, 1000), (60, 1000))


def test_beside_batches_it_agrees_with_least_squares():
    batches = np.where(np.arange(60) < 40, CODES, 1 - CODES)
    values = noise() + 3 * batches[:, None]
    table = table_for(values, batches=list(map(str, batches)))
    fits = [sm.OLS(gene, np.c_[CODES, batches, np.ones(60)]).fit() for gene in values.T[:30]]
    np.testing.assert_allclose(table.log_fold_change[:30], [fit.params[0] for fit in fits])
    assert np.abs(table.p[:30] - [fit.pvalues[0] for fit in fits]).mean() < 0.01  # moderated
    assert table_for(values, batches=list(map(str, CODES))).fdr.isna().all()


def test_pairs_are_compared_within_patients_and_replicates_count_once():
    patients = np.arange(60) // 2
    values = noise() + 5 * noise(1)[patients]
    paired = ttest_rel(values[1::2], values[::2]).pvalue
    assert np.abs(table_for(values, groups=patients).p - paired).mean() < 0.02
    assert (table_for(values, patients % 2, patients).p < 0.05).mean() < 0.07


def test_the_prior_of_the_variances_is_recovered():
    rng = np.random.default_rng(0)
    variances = 0.3 * rng.f(4, 6, 20_000)
    assert _prior(variances, 4) == pytest.approx((6, 0.3), rel=0.1)


def test_planted_fold_changes_are_found_in_counts_of_uneven_depth():
    rng = np.random.default_rng(0)
    logs = rng.uniform(9, 12, 1000) + rng.normal(0, 0.4, (60, 1000))
    logs[:, :50] += np.outer(CODES, np.tile([1.5, -1.5], 25))
    table = table_for(rng.poisson(2**logs * np.where(CODES, 0.3, 1)[:, None]).astype(float))
    assert table.log_fold_change[:50].abs().mean() == pytest.approx(1.5, abs=0.12)
    assert (table.fdr[:50] < 0.05).all() and (table.fdr[50:] < 0.05).sum() <= 6
