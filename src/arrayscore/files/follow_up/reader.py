"""From a sheet's records to each patient's time, event and covariates."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from arrayscore.errors import InputError, Message
from arrayscore.files.follow_up.covariates import read_covariate
from arrayscore.files.follow_up.events import read_events
from arrayscore.files.follow_up.messages import Notice, Problem
from arrayscore.files.follow_up.times import (
    checked_unit,
    read_durations,
    times_between,
    unit_named_in,
)
from arrayscore.files.follow_up.unknowns import Codes, Column, read_columns
from arrayscore.files.numbers import decimal_mark
from arrayscore.files.records import Record
from arrayscore.files.rows import plain


@dataclass(frozen=True, kw_only=True)
class FollowUpColumns:
    """Which columns hold the follow-up, and what the user has said of their values."""

    time: str  # lengths of follow-up; or with ``start``, the dates on which it ended
    event: str
    start: str | None = None  # the dates on which it began
    covariates: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()  # covariates whose numbers name groups
    event_values: tuple[str, ...] = ()
    censored_values: tuple[str, ...] = ()
    unknown: Codes = ""
    time_unit: str | None = None

    @property
    def names(self) -> list[str]:
        """Every column that is read, by its heading in `plain` form."""
        dates = [self.start] if self.start else []
        names = [plain(name) for name in (*dates, self.time, self.event, *self.covariates)]
        if len(set(names)) < len(names):
            raise InputError(Problem.COLUMN_TWICE)
        return names


@dataclass(frozen=True, kw_only=True)
class FollowUp:
    """What a sheet says. Both tables have a row for each record."""

    outcome: pd.DataFrame  # time, and event as 1 or 0; NaN where unknown
    covariates: pd.DataFrame  # under the sheet's headings: floats, or the names of groups
    time_unit: str | None  # None if neither the user nor the heading names it
    notes: list[Message]


def read_follow_up(
    records: Sequence[Record], ids: Sequence[str], asked: FollowUpColumns
) -> FollowUp:
    """Read and check records that have a cell for each of ``asked.names``, and index by ``ids``."""
    columns = read_columns(records, asked.names, asked.unknown)
    time_column = columns[plain(asked.time)]
    covariate_columns = [columns[plain(name)] for name in asked.covariates]
    for heading in asked.groups:
        if plain(heading) not in map(plain, asked.covariates):
            raise InputError(Problem.NOT_A_COVARIATE, heading=heading)

    numbered = covariate_columns if asked.start else [time_column, *covariate_columns]
    cells = (text for column in numbered for text in column.cells if text)
    mark = decimal_mark(records[0].path, cells)
    notes = []
    unit = checked_unit(asked.time_unit) if asked.time_unit else None
    if asked.start:
        unit = unit or "months"
        start = columns[plain(asked.start)]
        times = times_between(start, time_column, unit)
        notes.append(
            Message(Notice.TIME_FROM_DATES, start=start.heading, end=time_column.heading, unit=unit)
        )
    else:
        unit = _unit_of(time_column, unit)
        times = read_durations(time_column, mark)

    has_time = [not math.isnan(time) for time in times]
    events, event_note = read_events(
        columns[plain(asked.event)], has_time, asked.event_values, asked.censored_values
    )
    notes.append(event_note)

    covariates = {}
    for column in covariate_columns:
        as_groups = column.name in map(plain, asked.groups)
        covariates[column.heading] = read_covariate(column, mark, as_groups=as_groups)
    for column in columns.values():
        notes += column.notes()
    return FollowUp(
        outcome=pd.DataFrame({"time": times, "event": events}, list(ids), dtype=float),
        covariates=pd.DataFrame(covariates, list(ids)),
        time_unit=unit,
        notes=notes,
    )


def _unit_of(column: Column, told: str | None) -> str | None:
    named = unit_named_in(column.heading)
    if told and named and told != named:
        raise InputError(Problem.OTHER_UNIT, unit=told, heading=column.heading)
    return told or named
