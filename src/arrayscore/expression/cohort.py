"""A matrix joined to its labels and patients, with a record of what was done to it."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from arrayscore.errors import Code, InputError, Message, Option
from arrayscore.expression.copies import linked_groups, near_copies
from arrayscore.expression.genes import Genes, merge_genes
from arrayscore.expression.messages import Notice, Problem
from arrayscore.expression.outcome import Outcome
from arrayscore.expression.readers import Expression, read_expression
from arrayscore.expression.readers.genepattern import read_cls
from arrayscore.expression.readers.ids import tcga_patient
from arrayscore.expression.readers.labels import (
    find_column,
    join,
    label_column,
    of_one_marker,
    read_cells,
    tidy,
)
from arrayscore.expression.readers.memory import (
    LABELS,
    About,
    Matrix,
    direction_by_labels,
    ids_in,
    is_path,
    named,
    paths_among,
    table_rows,
)
from arrayscore.expression.readers.table import PATIENT_NAMES
from arrayscore.files.follow_up.unknowns import Codes
from arrayscore.files.rows import listing, read_lines
from arrayscore.learning.arrays import Integers

MAX_CLASSES = 50
BATCH_NAMES = ("batch", "batch_id", "batch_number", "batch_no")
_FILE = re.compile(r".*\.(csv|tsv|txt|cls|xlsx?|gz)", re.IGNORECASE)


@dataclass(frozen=True)
class Origin:
    """Where labelled samples come from. The fields are the command line's options."""

    matrix: Matrix
    labels: About | None
    label_column: str | None = None
    classes: str | None = None
    groups: About | None = None
    sheet: str | None = None
    genes_in: str | None = None
    batch: About | None = None
    marker: str | None = None
    label_type: str | None = None
    time: str | None = None
    event: str | None = None
    start: str | None = None
    time_unit: str | None = None
    endpoint: str | None = None
    event_value: str | Sequence[str] = ""
    censored_value: str | Sequence[str] = ""
    adjust: str | Sequence[str] = ""
    categories: str | Sequence[str] = ""
    unknown: Codes = ""

    @property
    def matrix_name(self) -> Path:
        """What messages call the matrix."""
        return named(self.matrix)

    @property
    def labels_name(self) -> Path:
        """What messages call the labels."""
        return self.matrix_name if self.labels is None else named(self.labels, LABELS)

    @property
    def labels_in_file(self) -> bool:
        """Whether the labels are a file's, and not an annotation or in memory."""
        path = self.labels_name
        return is_path(self.labels) and (path.is_file() or bool(_FILE.fullmatch(str(path))))

    @property
    def labels_in_matrix(self) -> bool:
        """Whether the labels are an annotation's, which is named."""
        return is_path(self.labels) and not self.labels_in_file

    @property
    def labels_in_cls(self) -> bool:
        """Whether that file is GenePattern's."""
        return self.labels_in_file and ".cls" in map(str.lower, self.labels_name.suffixes)

    @property
    def paths(self) -> list[Path]:
        """The files that may be read."""
        return paths_among(self.matrix, self.labels, self.groups, self.batch)


@dataclass(frozen=True)
class Cohort:
    """Labelled samples."""

    genes: Genes
    samples: list[str]
    labels: list[str]
    groups: Integers  # samples that must stay in one fold share a number
    symbols: dict[str, str]
    notes: list[Message]
    batches: Sequence[str] = ()
    outcome: Outcome | None = None  # follow-up or a number, which is then learned, not the labels
    covariates: pd.DataFrame | None = None  # the clinical columns, by sample

    @property
    def classes(self) -> list[str]:
        """The sorted class names."""
        return sorted(set(self.labels))

    @property
    def codes(self) -> Integers:
        """Each sample's index in `classes`."""
        return np.asarray(pd.Index(self.classes).get_indexer(pd.Index(self.labels)))


@dataclass(frozen=True, kw_only=True)
class Reading:
    """A matrix, and what is known of its samples, before any label is chosen."""

    expression: Expression
    table: pd.DataFrame  # the table of labels, as text, with a row for each sample
    joining: list[Message]  # how that was joined, if there is one

    @property
    def known(self) -> pd.DataFrame:
        """The table's columns, and then the matrix's annotations."""
        return pd.concat([self.table, self.expression.annotations], axis=1)


def load_cohort(source: Origin, probes: Mapping[str, str], genes: Collection[str] = ()) -> Cohort:
    """Read and join the files. ``genes`` are ids expected in the matrix, if any are."""
    reading = read_source(source, genes)
    return make_cohort(source, reading, *read_labels(source, reading), probes)


def read_source(source: Origin, genes: Collection[str] = ()) -> Reading:
    """Read the matrix, and join any table of labels to it."""
    path = source.labels_name
    in_memory = source.labels is not None and not is_path(source.labels)
    sheets = read_cells(path) if source.labels_in_file and not source.labels_in_cls else []
    ids = ids_in(source.labels) | {cell for rows in sheets for row in rows for cell in row}
    column = source.time if source.labels is None else source.labels
    expression = read_expression(
        source.matrix,
        sheet=source.sheet,
        genes_in=source.genes_in or direction_by_labels(source.matrix, column),
        samples=ids,
        genes=genes,
    )
    samples = list(expression.values.index)
    if in_memory:
        sheets = [table_rows(source.labels, samples, "label", path)]
    elif not source.labels_in_file or source.labels_in_cls:
        return Reading(expression=expression, table=expression.annotations[[]], joining=[])
    table, joining = join(path, of_one_marker(path, sheets, source.marker), samples)
    return Reading(expression=expression, table=table, joining=joining)


def read_labels(source: Origin, reading: Reading) -> tuple[list[str], list[Message]]:
    """Return each sample's label, which is empty if it has none, and notes on where they were."""
    path, expression = source.labels_name, reading.expression
    if source.labels_in_cls:
        return tidy(read_cls(path, read_lines(path), len(expression.values))), []
    if not reading.joining:
        name = source.label_column if source.labels is None else str(source.labels)
        if not name:
            raise InputError(Problem.NO_LABELS_GIVEN)
        return tidy(_annotation(source.matrix_name, expression, name, Option("labels"))), []
    column = label_column(path, reading.table, source.label_column)
    take_gene(expression, str(column.name), same_as=list(column))
    joined, *other_notes = reading.joining
    found = Message(Notice.LABELS_FOUND, joined=joined, column=column.name)
    return tidy(list(column)), [found, *other_notes]


def make_cohort(
    source: Origin,
    reading: Reading,
    labels: list[str],
    label_notes: list[Message],
    probes: Mapping[str, str],
    left_out: Code = Notice.UNLABELLED_LEFT_OUT,
) -> Cohort:
    """Keep the samples that have values and a label, and find their patients and batches."""
    expression, known = reading.expression, reading.known
    samples, notes = list(expression.values.index), [*expression.notes, *label_notes]
    patients, heading = _about(source, "groups", PATIENT_NAMES, expression, known)
    if heading:
        notes.append(Message(Notice.GROUPED, column=heading))
    elif source.groups is None and all(barcodes := list(map(tcga_patient, samples))):
        patients = barcodes
    batches, _ = _about(source, "batch", BATCH_NAMES, expression, known)
    if unlabelled := [name for name, label in zip(samples, labels, strict=True) if not label]:
        notes.append(Message(left_out, count=len(unlabelled), samples=listing(unlabelled)))
    if source.classes:
        chosen = choose_classes(source.classes, set(labels) - {""})
        if others := sorted(set(labels) - {"", *chosen}):
            notes.append(Message(Notice.CLASSES_LEFT_OUT, classes=listing(others)))
        labels = [chosen.get(label, "") for label in labels]
    kept = np.array([bool(label) for label in labels])
    flat = (expression.values.max(axis=1) == expression.values.min(axis=1)).to_numpy()
    empty = (expression.values.isna().mean(axis=1).to_numpy() > 0.9) | (flat & ~flat.all())
    empty &= kept
    if empty.any():
        names = listing(expression.values.index[empty])
        notes.append(Message(Notice.EMPTY_LEFT_OUT, count=int(empty.sum()), samples=names))
    (rows,) = np.nonzero(kept & ~empty)
    if not len(rows):
        raise InputError(Problem.NO_LABELLED_SAMPLE, path=source.labels_name)
    merged = merge_genes(expression.values.iloc[rows], probes)
    if any(patients) and (loose := [samples[k] for k in rows if not patients[k]]):
        if source.groups is not None:
            path = named(source.groups, "the groups")
            raise InputError(Problem.SAMPLES_WITHOUT_GROUP, path=path, samples=listing(loose, 4))
        notes.append(Message(Notice.WITHOUT_PATIENT, samples=listing(loose)))
    if any(batches) and (unplaced := [samples[k] for k in rows if not batches[k]]):
        notes.append(Message(Notice.WITHOUT_BATCH, samples=listing(unplaced)))
    samples, labels = [samples[k] for k in rows], [labels[k] for k in rows]
    copies = near_copies(merged.values)
    notes += copy_notices(copies, samples, labels)
    return Cohort(
        merged,
        samples,
        labels,
        linked_groups(copies, [patients[k] for k in rows]),
        {} if probes else expression.symbols,
        notes + merged.notes,
        [batches[k] or "not given" for k in rows] if any(batches) else (),
    )


def require_learnable(cohort: Cohort, source: Origin) -> None:
    """Refuse a cohort from which no classifier can be learned and checked."""
    sizes = Counter(cohort.labels)
    if len(sizes) < 2:
        raise InputError(Problem.ONE_CLASS, path=source.labels_name, label=cohort.labels[0])
    if len(sizes) > min(MAX_CLASSES, len(cohort.labels) / 2):
        raise InputError(
            Problem.TOO_MANY_CLASSES,
            path=source.labels_name,
            count=len(sizes),
            samples=len(cohort.labels),
            classes=listing(sizes, 4),
        )
    spread = Counter(label for label, _ in set(zip(cohort.labels, cohort.groups, strict=True)))
    if sum(count > 1 for count in spread.values()) < 2:
        raise InputError(Problem.TOO_FEW_INDEPENDENT, path=source.labels_name)
    if len(cohort.genes.names) < 3:
        raise InputError(Problem.TOO_FEW_GENES, path=source.matrix_name)


def without_giveaways(cohort: Cohort) -> Cohort:
    """Leave out "genes" that are the labels in numbers, as clinical columns can be."""
    values, codes = cohort.genes.values, cohort.codes
    typical = values[np.unique(codes, return_index=True)[1]]
    (suspects,) = np.nonzero((values[-1] == typical[codes[-1]]) & (np.ptp(typical, axis=0) > 0))
    copies = suspects[(values[:, suspects] == typical[:, suspects][codes]).all(axis=0)]
    if not len(copies):
        return cohort
    names = np.array(cohort.genes.names, object)
    genes = Genes(np.delete(values, copies, axis=1), list(np.delete(names, copies)), [])
    note = Message(Notice.GIVEAWAYS_LEFT_OUT, genes=listing(names[copies]))
    return replace(cohort, genes=genes, notes=[*cohort.notes, note])


def require_one_scale(cohort: Cohort, source: Origin) -> None:
    """Refuse a matrix in which some samples are logged and others are not."""
    tops = np.array([np.nanpercentile(row, 99) for row in cohort.genes.values])
    if 0 < tops.min() < 25 and tops.max() > 400 and not ((tops >= 25) & (tops <= 100)).any():
        logged = np.array(cohort.samples)[tops < 25]
        raise InputError(Problem.MIXED_SCALES, path=source.matrix_name, samples=listing(logged, 4))


def choose_classes(text: str, names: Collection[str]) -> dict[str, str]:
    """Read "A,B" or "new=A+B,C" into a mapping from old names to new. Names may hold + and ,."""
    spelled = {name.casefold(): name for name in names}
    name = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    member = rf"\s*(?:{name})\s*"
    term = re.compile(rf"(?:\s*([^=,]+?)\s*=)?({member}(?:\+{member})*)(?:,|$)", re.IGNORECASE)
    chosen: dict[str, str] = {}
    place = 0
    while place < len(text):
        if not (match := term.match(text, place)):
            raise InputError(
                Problem.CLASSES_UNREADABLE, text=text[place:], classes=listing(sorted(names), 30)
            )
        found = re.findall(rf"\s*({name})\s*(?:\+|$)", match[2], re.IGNORECASE)
        members = [spelled[word.casefold()] for word in found]
        if twice := set(members) & set(chosen):
            raise InputError(Problem.CLASS_TWICE, classes=listing(twice))
        chosen |= dict.fromkeys(members, match[1] or "+".join(members))
        place = match.end()
    return chosen


def _annotation(matrix: Path, expression: Expression, name: str, option: Option) -> list[str]:
    column = find_column(expression.annotations, name)
    cells = take_gene(expression, name) if column is None else list(column)
    if cells is None:
        held = listing(expression.annotations.columns, 40)
        problem = Problem.NO_SUCH_ANNOTATION if held else Problem.NO_ANNOTATIONS
        raise InputError(problem, option=option, name=name, matrix=matrix, annotations=held)
    return cells


def take_gene(
    expression: Expression, name: str, same_as: list[str] | None = None
) -> list[str] | None:
    """Take out a column of numeric labels that was read as a gene, or it would give them away."""
    (places,) = np.nonzero(expression.values.columns.str.casefold() == name.casefold())
    if len(places) != 1:
        return None
    column = expression.values.iloc[:, int(places[0])]
    cells = ["" if np.isnan(value) else f"{value:.15g}" for value in column]
    if same_as is None or all(a == b for a, b in zip(cells, tidy(same_as), strict=True) if b):
        expression.values = expression.values.drop(columns=column.name)
    return cells


def _about(
    source: Origin, option: str, usual: Sequence[str], expression: Expression, known: pd.DataFrame
) -> tuple[list[str], str]:
    """Return each sample's patient or batch, as asked or from a column so named, and that name."""
    given = getattr(source, option)
    in_memory = given is not None and not is_path(given)
    name = f"the {option}" if in_memory else str(given or "")
    if name.casefold() == "none":
        return [""] * len(known), ""
    if in_memory or (name and (Path(name).is_file() or _FILE.fullmatch(name))):
        path, samples = Path(name), list(known.index)
        sheets = [table_rows(given, samples, usual[0], path)] if in_memory else read_cells(path)
        known = join(path, sheets, samples)[0]
        only = list(known.columns) if known.shape[1] == 1 else []
        column = find_column(known, *usual, option.removesuffix("s"), *only)
        if column is None:
            raise InputError(Problem.COLUMN_UNCLEAR, path=name, what=option, column=usual[0])
    elif name and find_column(known, name) is None:
        expression.annotations = known
        return tidy(_annotation(source.matrix_name, expression, name, Option(option))), name
    else:
        column = find_column(known, name) if name else find_column(known, *usual)
    return ([""] * len(known), "") if column is None else (tidy(list(column)), str(column.name))


def copy_notices(copies: Integers, samples: Sequence[str], labels: Sequence[str]) -> list[Message]:
    """Name each set of near copies, and apart from them those whose labels differ."""
    repeated = np.flatnonzero(np.bincount(copies) > 1)
    sets = [np.flatnonzero(copies == number).tolist() for number in repeated]
    if not sets:
        return []
    named = [" = ".join(samples[k] for k in rows) for rows in sets]
    notes = [Message(Notice.COPIES, count=sum(map(len, sets)) - len(sets), sets=", ".join(named))]
    disagreeing = [
        " = ".join(f"{samples[k]} ({labels[k]})" for k in rows)
        for rows in sets
        if len({labels[k] for k in rows}) > 1
    ]
    if disagreeing:
        notes.append(Message(Notice.COPIES_DISAGREE, sets=", ".join(disagreeing)))
    return notes
