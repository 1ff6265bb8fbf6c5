"""How often simulated studies with nothing to find are called better than chance."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from arrayscore.expression.cohort import Cohort
from arrayscore.expression.copies import linked_groups, near_copies
from arrayscore.expression.evaluation import Protocol, cross_validate
from arrayscore.expression.genes import Genes
from arrayscore.expression.opening import beats_chance
from arrayscore.parallel import Machines, run_tasks
from arrayscore.simulate.matrix import draw_matrix

GENES, RUNS = 300, 100


class Study(NamedTuple):
    """Values and labels, with what the sample sheet says of patients and batches."""

    values: np.ndarray
    codes: np.ndarray
    patients: Sequence[str] = ()
    batches: Sequence[str] = ()


def _logs(count: int, rng: np.random.Generator) -> np.ndarray:
    drawn = draw_matrix(count, GENES, 2, signal=0, seed=int(rng.integers(2**31)))
    return np.log2(drawn.values.to_numpy())


def _plain(sizes: Sequence[int], rng: np.random.Generator) -> Study:
    return Study(_logs(sum(sizes), rng), np.repeat(range(len(sizes)), sizes))


def _twice(noise: float, rng: np.random.Generator, *, named: bool) -> Study:
    values = np.tile(_logs(24, rng), (2, 1)) + rng.normal(0, noise, (48, GENES))
    patients = [f"P{k % 24}" for k in range(48)] if named else []
    return Study(values, np.arange(48) % 2, patients)


def _matched(rng: np.random.Generator) -> Study:
    return _twice(0.5, rng, named=True)._replace(codes=np.arange(48) // 24)


def _depth(rng: np.random.Generator, *, logged: bool) -> Study:
    codes = np.arange(40) % 2
    counts = rng.poisson(2 ** _logs(40, rng) * np.where(codes, 1 / 3, 1)[:, None])
    values = np.log2(counts + 1) if logged else counts * rng.uniform(0.95, 1, counts.shape)
    return Study(values, codes)


def _batches(rng: np.random.Generator) -> Study:
    batches = np.arange(48) // 12
    codes = (batches + (np.arange(48) % 6 == 0)) % 2
    values = _logs(48, rng) + rng.normal(0, 0.5, (4, GENES))[batches]
    return Study(values, codes, batches=[f"run {k}" for k in batches])


DESIGNS: dict[str, Callable[[np.random.Generator], Study]] = {
    "20 against 20": partial(_plain, (20, 20)),
    "24 specimens measured twice, unannounced": partial(_twice, 0.15, named=False),
    "24 named patients with two samples of one class": partial(_twice, 0.5, named=True),
    "24 named patients with one sample of each class": _matched,
    "Fractional counts, one class a third as deep": partial(_depth, logged=False),
    "Logged counts, one class a third as deep": partial(_depth, logged=True),
    "Four named batches, each five sixths of one class": _batches,
    "4 against 4": partial(_plain, (4, 4)),
    "5 against 55": partial(_plain, (5, 55)),
    "Classes of 3, 8 and 30": partial(_plain, (3, 8, 30)),
}


def called_better(design: str, methods: Sequence[str], seed: int) -> list[bool]:
    """Draw one study, and say for each method whether its report would claim to beat chance."""
    study = DESIGNS[design](np.random.default_rng(seed))
    samples = [f"S{k}" for k in range(len(study.codes))]
    groups = linked_groups(near_copies(study.values), study.patients or [""] * len(samples))
    genes = Genes(study.values, [f"G{k}" for k in range(GENES)], [])
    labels = [str(code) for code in study.codes]
    cohort = Cohort(genes, samples, labels, groups, {}, [], study.batches)
    protocol = Protocol(methods, repeats=1, folds=5, seed=seed, n_genes=20)
    predictions = cross_validate(cohort, protocol, Machines(1)).predictions
    return [beats_chance(predictions[predictions.method == name], cohort) for name in methods]


def table(methods: Sequence[str] = ("default",), runs: int = RUNS) -> pd.DataFrame:
    """Count the false claims in each design."""
    rows = {}
    for design in DESIGNS:
        done = run_tasks(partial(called_better, design, methods), list(range(runs)), Machines())
        claims = np.sum([claimed for _, claimed in done], axis=0)
        rows[design] = [f"{count} of {runs}" for count in claims]
    return pd.DataFrame(rows, list(methods)).T.rename_axis("Called better than chance")
