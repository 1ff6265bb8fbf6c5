"""Survival from expression: within four cohorts, across them, and on data that holds nothing.

scikit-survival is the peer, if it is installed.
"""

import tempfile
import time
from collections.abc import Callable
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from arrayscore.expression import predict, read_expression, train
from arrayscore.expression.cohort import Cohort, Origin
from arrayscore.expression.evaluation import Protocol
from arrayscore.expression.labelling import load_labelled
from arrayscore.expression.paired_folds import draw_folds
from arrayscore.expression.regression.evaluation import cross_validate
from arrayscore.expression.regression.predictors import SPACES_WITHOUT_CLASSES, Fitter, logs_for
from arrayscore.expression.values import prepare
from arrayscore.learning.arrays import Floats
from arrayscore.learning.concordance import count_pairs
from arrayscore.learning.folds import splits
from arrayscore.learning.targets import Survival
from arrayscore.parallel import Machines
from arrayscore.simulate.matrix import draw_follow_up
from benchmarks.data import DATA

HAS_PEER = find_spec("sksurv") is not None
COHORTS = ("gastric", "ovarian_51088", "ovarian_8842", "ovarian_19829")
FOLLOW_UP = {"time": "time", "event": "event"}
NULL_RUNS, NULL_SAMPLES = 50, 60
Risks = Callable[[Floats], Floats]


def files(name: str) -> tuple[Path, Path]:
    """Return a cohort's matrix and its follow-up."""
    return DATA / "survival" / name / "expression.csv.gz", DATA / "survival" / name / "labels.csv"


@cache
def cohort(name: str) -> Cohort:
    """Read a cohort."""
    return load_labelled(Origin(*files(name), **FOLLOW_UP), {})


def ours(method: str, values: Floats, target: Survival) -> Risks:
    """Fit one of our methods."""
    preparation, fitter = prepare(values), Fitter(target, np.arange(len(values)), 0)
    logs = logs_for(method, preparation, values)
    if method == "default":
        fitted = fitter.genes(logs)
    elif method == "signature":
        (fitted,) = fitter.signatures(logs, [20])
    else:
        (fitted,) = fitter.spaces(logs, [method], None)
    return lambda new: fitted.predictor.predict(logs_for(method, preparation, new))


def peers(kind: str, values: Floats, target: Survival) -> Risks:
    """Fit plain ridge Cox, or an elastic net whose penalty is chosen on five folds."""
    from sksurv.linear_model import CoxnetSurvivalAnalysis, CoxPHSurvivalAnalysis
    from sksurv.util import Surv

    y = Surv.from_arrays(target.event > 0, target.time)
    scaling = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    standard = scaling.fit_transform(values)
    if kind == "ridge":  # on all principal components: the same model, and far sooner
        cox = CoxPHSurvivalAnalysis(alpha=values.shape[1], ties="efron")
        model = make_pipeline(PCA(), cox).fit(standard, y)
        return lambda new: model.predict(scaling.transform(new))
    net = CoxnetSurvivalAnalysis(l1_ratio=0.5, n_alphas=10, alpha_min_ratio=0.25).fit(standard, y)
    alphas = net.alphas_[1:]  # the first keeps no gene
    agreed = np.zeros(len(alphas))
    for seen, held in splits(target.strata, None, 5, 0):
        inner = CoxnetSurvivalAnalysis(l1_ratio=0.5, alphas=net.alphas_).fit(
            standard[seen], y[seen]
        )
        for place, alpha in enumerate(alphas):
            risks = inner.predict(standard[held], alpha=alpha)
            agreed[place] += count_pairs(target[held], risks, held).agreed.sum()
    return lambda new: net.predict(scaling.transform(new), alpha=alphas[agreed.argmax()])


def methods() -> dict[str, Callable[[Floats, Survival], Risks]]:
    """Return each method by its name in the table."""
    found = {"`default`": partial(ours, "default"), "`--genes 20`": partial(ours, "signature")}
    found |= {f"`{space}`": partial(ours, space) for space in SPACES_WITHOUT_CLASSES}
    if HAS_PEER:
        found["scikit-survival, ridge"] = partial(peers, "ridge")
        found["scikit-survival, elastic net"] = partial(peers, "net")
    return found


def within() -> pd.DataFrame:
    """Give the concordance on the same 5 folds, drawn twice, and the time of one fit."""
    rows = {}
    for label, fit in methods().items():
        concordances, seconds = {}, []
        for name in COHORTS:
            own = cohort(name)
            values, target, pairs = own.genes.values, own.outcome.target, []
            for fold in draw_folds(target, own.groups, Protocol([], repeats=2, folds=5)):
                started = time.process_time()
                risks = fit(values[fold.train], target[fold.train])(values[fold.test])
                seconds.append(time.process_time() - started)
                found = count_pairs(target[fold.test], risks, own.groups[fold.test])
                pairs.append([found.agreed.sum(), found.compared.sum()])
            concordances[f"`{name}`"] = np.divide(*np.sum(pairs, axis=0))
        rows[label] = _with_mean(concordances) | {"Seconds a fit": f"{np.mean(seconds):.2f}"}
    return pd.DataFrame(rows).T.rename_axis("Concordance")


def across() -> pd.DataFrame:
    """Train on the largest ovarian cohort, and test on the other two."""
    matrix, labels = files("ovarian_51088")
    known = read_expression(matrix)
    rows: dict[str, dict[str, float]] = {}
    for name in COHORTS[2:]:
        new, target = read_expression(files(name)[0]), cohort(name).outcome.target
        risks = {}
        with tempfile.TemporaryDirectory() as folder:
            for label, options in {
                "`--adapt-to`": {"adapt_to": new},
                "`--adapt-to --genes 20`": {"adapt_to": new, "genes": 20},
                "`--ranks`": {"shared_with": new, "ranks": True},
            }.items():
                train(known, labels, Path(folder) / "model", **FOLLOW_UP, **options)
                risks[label] = predict(new, Path(folder) / "model").table.risk.to_numpy()
        if HAS_PEER:
            shared = known.values.columns.intersection(new.values.columns)
            first, second = (_standardised(own.values[shared]) for own in (known, new))
            for kind, label in (("ridge", "ridge"), ("net", "elastic net")):
                fitted = peers(kind, first, cohort("ovarian_51088").outcome.target)
                risks[f"scikit-survival, {label}, each cohort standardised"] = fitted(second)
        for label, own in risks.items():
            assert np.isfinite(own).all(), f"{label} did not score every sample"
            pairs = count_pairs(target, own, np.arange(len(own)))
            rows.setdefault(label, {})[f"`{name}`"] = pairs.concordance
    table = pd.DataFrame({label: _with_mean(own) for label, own in rows.items()})
    return table.T.rename_axis("Trained on `ovarian_51088`")


def null() -> pd.DataFrame:
    """Count the false claims on follow-up that is drawn without regard to the genes."""
    gastric = read_expression(files("gastric")[0]).values
    rows = {}
    for design in ("Noise", "Real genes", "Real genes, each sample twice", "Stage alone matters"):
        concordances, claims = [], []
        for seed in range(NULL_RUNS):
            rng = np.random.default_rng(seed)
            values = gastric.sample(NULL_SAMPLES, random_state=seed)
            if design == "Noise":
                values[:] = rng.normal(8, 1, values.shape)
            stage = pd.Series(rng.integers(1, 5, len(values)), values.index)
            is_staged = design == "Stage alone matters"
            sheet = draw_follow_up(0.5 * stage * is_staged, seed + NULL_RUNS).assign(stage=stage)
            if design.endswith("twice"):
                again = values + rng.normal(0, 0.2, values.shape) * gastric.std().to_numpy()
                values = pd.concat([values, again.add_suffix("b", axis=0)])
                sheet = pd.concat([sheet, sheet.add_suffix("b", axis=0)])
            source = Origin(values, sheet, adjust="stage" if is_staged else "", **FOLLOW_UP)
            protocol = Protocol(["default"], repeats=3, folds=5, seed=seed)
            found = cross_validate(load_labelled(source, {}), protocol, Machines(1))
            own = found.concordances["default"]
            concordances.append(own.value)
            claims.append(found.comparison.added.low > 0 if is_staged else own.low > 0.5)
        rows[design] = {
            "Mean concordance of the genes": f"{np.mean(concordances):.3f}",
            "False claims": f"{sum(claims)} of {NULL_RUNS}",
        }
    return pd.DataFrame(rows).T.rename_axis("Design")


def _standardised(values: pd.DataFrame) -> Floats:
    return StandardScaler().fit_transform(values.fillna(values.median()))


def _with_mean(concordances: dict[str, float]) -> dict[str, str]:
    figures = concordances | {"Mean": np.mean(list(concordances.values()))}
    return {name: f"{value:.3f}" for name, value in figures.items()}
