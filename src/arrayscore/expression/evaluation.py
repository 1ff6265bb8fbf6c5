"""Repeated cross-validation, with everything learned inside each fold."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from arrayscore.expression import signature
from arrayscore.expression.cohort import Cohort
from arrayscore.expression.decisions import at_prevalence
from arrayscore.expression.methods import Classifier, Samples, Training
from arrayscore.expression.model import CONFIDENCE, answers
from arrayscore.expression.values import prepare
from arrayscore.learning.arrays import Floats, Integers
from arrayscore.learning.comparison import class_metrics
from arrayscore.learning.folds import splits
from arrayscore.learning.novelty import fit_novelty
from arrayscore.learning.spaces import SPACES, TRANSDUCTIVE
from arrayscore.parallel import Machines, Progress, run_tasks


@dataclass(frozen=True)
class Protocol:
    """What to run. Without ``n_topics``, BIC chooses in each fold."""

    methods: Sequence[str]
    repeats: int = 10
    folds: int = 10
    n_topics: int | None = None
    sweep: Sequence[int] = ()
    transductive: bool = False
    ranks: bool = False
    confidence: float = CONFIDENCE
    seed: int = 0
    n_genes: int | None = None
    prevalence: Floats | None = None  # the mix of classes that the probabilities are to be for

    @property
    def featured(self) -> str:
        """The method that is reported: fixed beforehand, as the best of several is optimistic."""
        return next(m for m in (signature.NAME, "default", *self.methods) if m in self.methods)

    @property
    def spaces(self) -> list[str]:
        """The methods that are the paper's."""
        return [method for method in self.methods if method in SPACES]


class Variant(NamedTuple):
    """A method; in the sweep, with its number of topics."""

    method: str
    topics: int = 0


class Fold(NamedTuple):
    """One task."""

    repeat: int
    number: int
    train: Integers
    test: Integers


@dataclass
class Outcome:
    """What one fold says of its test samples."""

    probabilities: dict[Variant, Floats] = field(default_factory=dict)
    unlike: dict[Variant, np.typing.NDArray[np.bool_]] = field(default_factory=dict)
    assumed: dict[Variant, Floats] = field(default_factory=dict)  # the classifier's own mix
    divergence: dict[Variant, float] = field(default_factory=dict)
    n_topics: int | None = None
    chosen: list[int] = field(default_factory=list)  # the signature's genes
    by_size: dict[int, Integers] = field(default_factory=dict)  # shorter and longer ones' calls


@dataclass(frozen=True)
class Evaluation:
    """The results, as tables."""

    accuracy: pd.DataFrame  # by method and repeat
    predictions: pd.DataFrame  # by method, repeat and sample
    folds: pd.DataFrame  # balanced accuracy by method, topics, repeat and fold
    sweep: pd.DataFrame  # as accuracy, with the number of topics
    topics_chosen: list[int]
    gene_counts: pd.DataFrame  # a signature's accuracy, by its number of genes
    genes_chosen: dict[str, float]  # the share of folds in which each gene was in it
    assumed: Floats  # the mix of classes that the featured method's probabilities are for


def cross_validate(
    cohort: Cohort,
    protocol: Protocol,
    machines: Machines,
    progress: Progress | None = None,
) -> Evaluation:
    """Run every method on the same folds."""
    codes = cohort.codes
    tasks = [
        Fold(repeat + 1, number + 1, *split)
        for repeat in range(protocol.repeats)
        for number, split in enumerate(
            splits(codes, cohort.groups, protocol.folds, protocol.seed * 1000 + repeat)
        )
    ]
    work = partial(run_fold, cohort.genes.values, codes, cohort.groups, protocol)
    done = run_tasks(work, tasks, machines, progress=progress)
    return _tables(cohort, protocol, sorted(done, key=lambda pair: pair[0][:2]))


def run_fold(
    values: Floats, codes: Integers, groups: Integers, protocol: Protocol, fold: Fold
) -> Outcome:
    """Learn from the training rows alone, and answer for the test rows."""
    seed = int(np.random.SeedSequence([protocol.seed, *fold[:2]]).generate_state(1)[0])
    present, own = np.unique(codes[fold.train], return_inverse=True)
    seen = values[fold.train]
    preparation = prepare(seen, ranks=protocol.ranks)
    training = Training(Samples(seen, preparation), own, groups[fold.train], seed)
    test, outcome = Samples(values[fold.test], preparation), Outcome()
    novelty = fit_novelty(training.samples.logs, own, training.groups, seed)

    def record(variant: Variant, classifier: Classifier) -> None:
        probabilities = test.probabilities(classifier)
        outcome.unlike[variant] = novelty.unlike(test.logs, probabilities.argmax(axis=1))
        assumed = training.assumed_mix(classifier)
        if protocol.prevalence is not None:
            probabilities = at_prevalence(probabilities, assumed, protocol.prevalence[present])
        # A tiny class may have no sample in the training part.
        to_all_classes = np.eye(codes.max() + 1)[present]
        outcome.probabilities[variant] = probabilities @ to_all_classes
        outcome.assumed[variant] = assumed @ to_all_classes

    def record_spaces(spaces: list[str], size: int, swept: int = 0, suffix: str = "") -> None:
        for fitted in training.fit_spaces(spaces, size, test if suffix else None):
            variant, embedding = Variant(fitted.model.space + suffix, swept), fitted.model.embedding
            record(variant, fitted)
            divergences = [model.divergence for model in embedding.models]
            outcome.divergence[variant] = float(embedding.priors @ divergences)

    for method in protocol.methods:
        if method == signature.NAME and protocol.n_genes:
            sizes = sorted({protocol.n_genes, *(n for n in signature.SIZES if n <= seen.shape[1])})
            for size, fitted in zip(sizes, training.fit_signatures(sizes), strict=True):
                outcome.by_size[size] = present[test.probabilities(fitted).argmax(axis=1)]
                if size == protocol.n_genes:
                    record(Variant(method), fitted)
                    outcome.chosen = fitted.genes.tolist()
        elif method not in SPACES:
            record(Variant(method), training.fit(method))
    if protocol.spaces:
        outcome.n_topics = training.n_topics(protocol.n_topics)
        record_spaces(protocol.spaces, outcome.n_topics)
        if protocol.transductive:
            spaces = [space for space in protocol.spaces if space in TRANSDUCTIVE]
            record_spaces(spaces, outcome.n_topics, suffix="_transductive")
        for size in protocol.sweep:
            record_spaces(protocol.spaces, size, size)
    return outcome


def _tables(cohort: Cohort, protocol: Protocol, done: list[tuple[Fold, Outcome]]) -> Evaluation:
    codes = cohort.codes
    weights = 1 / np.bincount(codes)[codes]
    by_repeat = defaultdict(list)
    for fold, outcome in done:
        by_repeat[fold.repeat].append((fold, outcome))
    order = [*protocol.methods, *(f"{space}_transductive" for space in TRANSDUCTIVE)]
    variants = sorted(done[0][1].probabilities, key=lambda v: (order.index(v.method), v.topics))
    accuracy, predictions, folds = [], [], []
    for variant in variants:
        for repeat, pairs in by_repeat.items():
            back = np.argsort(np.concatenate([fold.test for fold, _ in pairs]))
            probabilities = np.vstack([o.probabilities[variant] for _, o in pairs])[back]
            divergence = np.mean([o.divergence.get(variant, np.nan) for _, o in pairs])
            key = {"method": variant.method, "topics": variant.topics, "repeat": repeat}
            accuracy.append(
                {**key, **class_metrics(codes, probabilities), "divergence": divergence}
            )
            right = probabilities.argmax(axis=1) == codes
            for fold, _ in pairs:
                # A fold may lack a class, so its samples keep the weights that they have in all.
                balanced = np.average(right[fold.test], weights=weights[fold.test])
                folds.append({**key, "fold": fold.number, "balanced_accuracy": balanced})
            if not variant.topics:
                unlike = np.concatenate([o.unlike[variant] for _, o in pairs])[back]
                numbers = np.concatenate([[f.number] * len(f.test) for f, _ in pairs])[back]
                table = answers(
                    cohort.samples, cohort.classes, probabilities, unlike, protocol.confidence
                )
                table = table.assign(label=cohort.labels, method=variant.method)
                predictions.append(table.assign(repeat=repeat, fold=numbers))
    table = pd.DataFrame(accuracy)
    assumed = np.mean([own.assumed[Variant(protocol.featured)] for _, own in done], axis=0)
    chosen = Counter(gene for _, outcome in done for gene in outcome.chosen)
    return Evaluation(
        table[table.topics == 0].drop(columns="topics").reset_index(drop=True),
        pd.concat(predictions, ignore_index=True),
        pd.DataFrame(folds),
        table[table.topics > 0].reset_index(drop=True),
        [outcome.n_topics for _, outcome in done if outcome.n_topics],
        _gene_counts(codes, done),
        {cohort.genes.names[gene]: count / len(done) for gene, count in chosen.most_common()},
        assumed if protocol.prevalence is None else protocol.prevalence,
    )


def _gene_counts(codes: Integers, done: list[tuple[Fold, Outcome]]) -> pd.DataFrame:
    truth, rows = np.concatenate([codes[fold.test] for fold, _ in done]), []
    for size in done[0][1].by_size:
        right = pd.Series(np.concatenate([own.by_size[size] for _, own in done]) == truth)
        rows.append((size, right.mean(), right.groupby(truth).mean().mean()))
    return pd.DataFrame(rows, columns=["genes", "accuracy", "balanced_accuracy"])
