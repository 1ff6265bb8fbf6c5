"""Columns about the samples, read by the rules for any sheet of follow-up."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from arrayscore.errors import Code, InputError, Message, Option
from arrayscore.expression.clinical.messages import Notice, Problem
from arrayscore.expression.readers.labels import find_column
from arrayscore.files.follow_up.covariates import read_covariate
from arrayscore.files.follow_up.messages import Problem as SheetProblem
from arrayscore.files.follow_up.unknowns import Codes, read_columns
from arrayscore.files.numbers import decimal_mark
from arrayscore.files.records import Record
from arrayscore.files.rows import is_missing, listing, names_in, plain

Names = str | Sequence[str]  # "stage,grade", or a list


@dataclass(frozen=True)
class SampleRecord(Record):
    """A row of a joined table, which errors call by its sample."""

    sample: str = ""

    def error(self, problem: Code | Message, /, **values: Any) -> InputError:
        """Return an error that names the file and the sample, and then the problem."""
        if problem is SheetProblem.WORD_AMONG_NUMBERS:  # whose remedy is another option here
            problem = Problem.WORD_AMONG_NUMBERS
        if isinstance(problem, Code):
            problem = Message(problem, **values)
        return InputError(Problem.OF_SAMPLE, path=self.path, sample=self.sample, problem=problem)


def names(given: Names | None) -> tuple[str, ...]:
    """Return an option's names."""
    if given is None:
        return ()
    return names_in(given) if isinstance(given, str) else tuple(map(str, given))


def sample_records(
    path: Path, known: pd.DataFrame, wanted: Mapping[str, Option]
) -> list[SampleRecord]:
    """Return a record for each sample, of the columns that some options name."""
    columns = {}
    for name, option in wanted.items():
        if (column := find_column(known, name)) is None:
            held = listing(known.columns, 30)
            problem = Problem.NO_SUCH_COLUMN if held else Problem.NO_COLUMNS
            raise InputError(problem, path=path, column=name, option=option, columns=held)
        columns[plain(name)] = column
    headings = {name: str(column.name) for name, column in columns.items()}
    records = []
    for row, sample in enumerate(known.index):
        cells = {name: column.iloc[row] for name, column in columns.items()}
        emptied = {name: text for name, text in cells.items() if text and is_missing(text)}
        cells |= dict.fromkeys(emptied, "")
        records.append(SampleRecord(path, row, cells, headings, (), emptied, sample))
    return records


def read_covariates(
    records: Sequence[SampleRecord], adjust: Names, categories: Names, unknown: Codes
) -> tuple[pd.DataFrame, list[Message]]:
    """Return the columns ``adjust`` for each sample: numbers, or the names of categories."""
    wanted = [plain(name) for name in names(adjust)]
    for heading in names(categories):
        if plain(heading) not in wanted:
            raise InputError(Problem.NOT_A_COVARIATE, heading=heading)
    read = read_columns(records, list(records[0].cells), unknown)
    columns = [read[name] for name in wanted]
    mark = decimal_mark(records[0].path, (text for own in columns for text in own.cells if text))
    values, notes = {}, []
    for column in columns:
        as_groups = column.name in map(plain, names(categories))
        values[column.heading] = read_covariate(column, mark, as_groups=as_groups)
        notes += column.notes()
    if numbers := [heading for heading, cells in values.items() if cells.dtype.kind == "f"]:
        notes.append(Message(Notice.AS_NUMBERS, columns=listing(numbers)))
    return pd.DataFrame(values, [record.sample for record in records]), notes
