"""What the topics are, and which genes stand behind each class."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from arrayscore.expression.cohort import Cohort
from arrayscore.expression.default import relevance
from arrayscore.expression.gene_tests import gene_tests
from arrayscore.expression.values import Counting, best_genes, paper_counting, prepare
from arrayscore.files.atomic import write_atomically
from arrayscore.files.guarding import as_text
from arrayscore.files.tables import write_frame
from arrayscore.learning.arrays import Floats
from arrayscore.learning.plsa import best_size, bic_curve, fit_topics
from arrayscore.learning.plsa_em import fold_in

GENES_LISTED = 50
HEADROOM = 0.05  # below a gene's lowest log, so that no count is 0
FILES = ("topics.gmt", "topic_genes.csv", "sample_topics.csv", "class_genes.csv", "gene_tests.csv")


@dataclass(frozen=True)
class Explanation:
    """A description of all samples. It takes no part in any accuracy."""

    scale: str
    bic: dict[int, float]  # on the paper's counts
    topic_genes: pd.DataFrame
    mixtures: pd.DataFrame  # sample, label, and a column for each topic
    class_genes: pd.DataFrame
    gene_tests: pd.DataFrame


def explain(cohort: Cohort, *, n_topics: int | None, ranks: bool, seed: int) -> Explanation:
    """Fit topics to the genes whose class means differ most, and list what marks each."""
    preparation = prepare(cohort.genes.values, ranks=ranks)
    complete = preparation.complete(cohort.genes.values)
    paper_counts = paper_counting(complete, preparation.scale).counts(complete)
    bic = bic_curve(paper_counts, patience=4, random_state=seed)
    logs, codes = preparation.logs(complete), cohort.codes
    counted = best_genes(relevance(logs, codes)[1])
    counting = Counting(counted, logs[:, counted].min(axis=0) - HEADROOM)
    counts = counting.counts(logs)
    size = n_topics or max(best_size(bic_curve(counts, random_state=seed)), len(cohort.classes), 4)
    words = fit_topics(counts, size, seed, n_init=3).words
    mixtures = fold_in(counts, words)
    by_class = pd.DataFrame(mixtures).groupby(codes).mean()
    order = np.lexsort((-by_class.max(), by_class.idxmax()))
    names = [f"topic_{number + 1}" for number in range(size)]
    labels = [cohort.symbols.get(name) or name for name in cohort.genes.names]

    def listed(kind: str, name: str, genes: np.ndarray, **columns: Floats) -> pd.DataFrame:
        ids, symbols = ([known[k] for k in genes] for known in (cohort.genes.names, labels))
        rank = np.arange(1, len(genes) + 1)
        return pd.DataFrame({kind: name, "rank": rank, "gene": ids, "symbol": symbols, **columns})

    topic_genes, class_genes = [], []
    for name, topic in zip(names, words[order], strict=True):
        # The likeliest genes are the same in every topic; these are likely and particular.
        lift = topic / (counts.mean(axis=0) / counts.sum(axis=1).mean())
        top = best_genes(topic * np.log(lift), min(GENES_LISTED, int((lift > 1).sum())))
        genes = counting.genes[top]
        topic_genes.append(listed("topic", name, genes, probability=topic[top], lift=lift[top]))
    for code, name in enumerate(cohort.classes):
        own, rest = logs[codes == code], logs[codes != code]
        pooled = np.sqrt((len(own) * own.var(axis=0) + len(rest) * rest.var(axis=0)) / len(logs))
        effect = (own.mean(axis=0) - rest.mean(axis=0)) / (pooled + np.median(pooled) / 2 + 1e-9)
        top = best_genes(effect, min(GENES_LISTED, int((effect > 0).sum())))
        class_genes.append(listed("class", name, top, effect=effect[top]))
    table = pd.DataFrame({"sample": cohort.samples, "label": cohort.labels})
    table[names] = mixtures[:, order]
    tests = gene_tests(cohort, ranks=ranks)
    raised = pd.concat(class_genes).merge(tests.drop(columns="symbol"), on=["class", "gene"])
    return Explanation(preparation.scale, bic, pd.concat(topic_genes), table, raised, tests)


def write_explanation(folder: Path, explanation: Explanation) -> None:
    """Write the topics as GMT, and the tables."""
    lines = []
    for topic, genes in explanation.topic_genes.groupby("topic", sort=False).symbol:
        cells = dict.fromkeys(as_text(" ".join(gene.split())) for gene in genes)
        lines.append("\t".join([str(topic), "PLSA topic", *cells]) + "\n")
    write_atomically(folder / FILES[0], "".join(lines))
    tables = (
        explanation.topic_genes,
        explanation.mixtures,
        explanation.class_genes,
        explanation.gene_tests,
    )
    for name, table in zip(FILES[1:], tables, strict=True):
        write_frame(folder / name, table)
