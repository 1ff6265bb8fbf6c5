"""What a cohort is labelled with: classes, a number or follow-up, and any clinical columns."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from arrayscore.errors import InputError, Message, Option
from arrayscore.expression import messages
from arrayscore.expression.clinical.columns import (
    SampleRecord,
    names,
    read_covariates,
    sample_records,
)
from arrayscore.expression.cohort import (
    MAX_CLASSES,
    Cohort,
    Origin,
    Reading,
    make_cohort,
    read_labels,
    read_source,
    take_gene,
)
from arrayscore.expression.genes import Genes
from arrayscore.expression.outcome import Outcome
from arrayscore.expression.readers.labels import find_column
from arrayscore.expression.regression.messages import Notice, Problem
from arrayscore.expression.strays import set_aside_clinical
from arrayscore.files.follow_up import FollowUpColumns, read_follow_up
from arrayscore.files.numbers import decimal_mark, looks_numeric, parse_number
from arrayscore.files.rows import listing
from arrayscore.learning.targets import Numbers, Survival

LABEL_TYPES = ("classes", "number")
MOST_NUMBERED_CLASSES = 10  # more different numbers are a measurement, unless they count up
COPY_CORRELATION = 0.9999


def load_labelled(source: Origin, probes: Mapping[str, str], genes: Collection[str] = ()) -> Cohort:
    """Read and join the files. ``genes`` are ids expected in the matrix, if any are."""
    _check(source)
    reading = read_source(source, genes)
    records = _records(source, reading)
    reading.expression.notes += set_aside_clinical(reading, genes)
    if source.time:
        cohort = _with_follow_up(source, reading, records, probes)
    else:
        cohort = _with_labels(source, reading, probes)
    if not names(source.adjust):
        return cohort
    by_sample = {record.sample: record for record in records}
    kept = [by_sample[sample] for sample in cohort.samples]
    covariates, notes = read_covariates(kept, source.adjust, source.categories, source.unknown)
    return replace(cohort, covariates=covariates, notes=[*cohort.notes, *notes])


def without_copied_outcome(cohort: Cohort, outcome: Outcome) -> Cohort:
    """Leave out "genes" that are the time, the event or the number, in whatever unit."""
    values = cohort.genes.values
    means = np.nansum(values, axis=0) / np.maximum(np.isfinite(values).sum(axis=0), 1)
    centred = np.nan_to_num(values - means)
    truths = np.column_stack(list(outcome.columns.values())).astype(float)
    truths -= truths.mean(axis=0)
    lengths = np.outer(np.linalg.norm(truths, axis=0), np.linalg.norm(centred, axis=0))
    is_copy = (np.abs(truths.T @ centred) > COPY_CORRELATION * lengths).any(axis=0)
    if not is_copy.any():
        return cohort
    ids = np.array(cohort.genes.names, object)
    note = Message(messages.Notice.GIVEAWAYS_LEFT_OUT, genes=listing(ids[is_copy]))
    genes = Genes(np.ascontiguousarray(values[:, ~is_copy]), list(ids[~is_copy]), [])
    return replace(cohort, genes=genes, notes=[*cohort.notes, note])


def _check(source: Origin) -> None:
    if bool(source.time) != bool(source.event):
        raise InputError(Problem.TIME_AND_EVENT)
    if source.label_type not in (None, *LABEL_TYPES):
        raise InputError(Problem.UNKNOWN_LABEL_TYPE, given=source.label_type)
    if source.categories and not source.adjust:
        raise InputError(Problem.NEEDS_ADJUST, option=Option("categories"))
    if source.unknown and not (source.adjust or source.time):
        raise InputError(Problem.NEEDS_ADJUST, option=Option("unknown"))
    if source.time:
        for name in ("classes", "label_column", "label_type"):
            if getattr(source, name):
                option = Option(name.replace("_", "-"))
                raise InputError(Problem.ONLY_FOR_CLASSES, option=option, what="follow-up")
        return
    for name in ("start", "time_unit", "endpoint", "event_value", "censored_value"):
        if getattr(source, name):
            raise InputError(Problem.NEEDS_FOLLOW_UP, option=Option(name.replace("_", "-")))


def _records(source: Origin, reading: Reading) -> list[SampleRecord]:
    """Take the columns that options name, and take them out of the genes if they lie there."""
    wanted = dict.fromkeys(names(source.adjust), Option("adjust"))
    follow_up = {source.start: "start", source.time: "time", source.event: "event"}
    wanted |= {name: Option(option) for name, option in follow_up.items() if name}
    expression = reading.expression
    for name in wanted:
        column = find_column(reading.known, name)
        # A clinical column may share a gene's name, and then the gene stays.
        same_as = None if column is None or name in follow_up else list(column)
        if (cells := take_gene(expression, name, same_as)) and column is None:
            expression.annotations[name] = cells
    return sample_records(source.labels_name, reading.known, wanted)


def _with_follow_up(
    source: Origin, reading: Reading, records: list[SampleRecord], probes: Mapping[str, str]
) -> Cohort:
    assert source.time and source.event
    asked = FollowUpColumns(
        time=source.time,
        event=source.event,
        start=source.start,
        covariates=names(source.adjust),
        groups=names(source.categories),
        event_values=names(source.event_value),
        censored_values=names(source.censored_value),
        unknown=source.unknown,
        time_unit=source.time_unit,
    )
    samples = [record.sample for record in records]
    listed = [record for record in records if any(record.cells.values()) or record.emptied]
    if not listed:
        raise InputError(Problem.NO_FOLLOW_UP, path=source.labels_name)
    follow_up = read_follow_up(listed, [record.sample for record in listed], asked)
    table = follow_up.outcome.dropna()
    if table.empty:
        raise InputError(Problem.NO_FOLLOW_UP, path=source.labels_name)
    # As classes, the events spread evenly over folds, and copies that disagree are named.
    states = table.event.map({1: "event", 0: "censored"}).reindex(samples, fill_value="")
    notes = [*reading.joining, *follow_up.notes]
    cohort = make_cohort(source, reading, list(states), notes, probes, Notice.WITHOUT_FOLLOW_UP)
    table = table.loc[cohort.samples]
    outcome = Outcome(
        target=Survival(table.time.to_numpy(), table.event.to_numpy()),
        name=source.endpoint or "Free of the event",
        time_unit=follow_up.time_unit,
    )
    return replace(cohort, outcome=outcome)


def _with_labels(source: Origin, reading: Reading, probes: Mapping[str, str]) -> Cohort:
    labels, notes = read_labels(source, reading)
    given = [label.removesuffix("%").strip() for label in labels if label]
    count = len(set(given))
    label_type = source.label_type or ("classes" if source.classes else _label_type(given))
    if label_type == "classes":
        if (
            count > 3
            and not (source.label_type or source.classes)
            and all(map(looks_numeric, given))
        ):
            notes.append(Message(Notice.AS_CLASSES, count=count))
        return make_cohort(source, reading, labels, notes, probes)
    if source.classes:
        raise InputError(Problem.ONLY_FOR_CLASSES, option=Option("classes"), what="a number")
    if not source.label_type:
        notes.append(Message(Notice.AS_NUMBER, count=count))
    cohort = make_cohort(source, reading, labels, notes, probes)
    target = Numbers(_numbers(source, pd.Series(cohort.labels, cohort.samples)))
    name = source.label_column or (str(source.labels) if source.labels_in_matrix else "the label")
    return replace(cohort, outcome=Outcome(target=target, name=name))


def _label_type(labels: list[str]) -> str:
    """Few numbers name classes, and so do 1, 2, 3 and so on when each is used again."""
    numbers = [label for label in labels if looks_numeric(label)]
    different = set(numbers)
    if len(numbers) <= len(labels) / 2 or len(different) <= MOST_NUMBERED_CLASSES:
        return "classes"
    counting = [{str(first + k) for k in range(len(different))} for first in (0, 1)]
    is_few = len(different) <= min(MAX_CLASSES, len(labels) / 2)
    # If each is used once, they are row numbers, which are refused as classes.
    return (
        "classes"
        if different in counting and (is_few or len(different) == len(labels))
        else "number"
    )


def _numbers(source: Origin, labels: "pd.Series[str]") -> np.ndarray:
    texts = labels.str.removesuffix("%").str.strip()
    mark = decimal_mark(source.labels_name, texts)
    numbers = []
    for sample, text in texts.items():
        try:
            number = parse_number(text, mark)
        except ValueError:
            number = np.nan
        if not np.isfinite(number):
            path = source.labels_name
            raise InputError(Problem.NOT_A_NUMBER, path=path, sample=sample, text=text[:40])
        numbers.append(number)
    return np.array(numbers)
