"""The length of follow-up, from a column of numbers or from two of dates."""

import math
import re
from contextlib import suppress
from datetime import date, datetime

from arrayscore.errors import InputError
from arrayscore.files.follow_up.messages import Problem
from arrayscore.files.follow_up.unknowns import Column
from arrayscore.files.numbers import looks_numeric, parse_number
from arrayscore.files.rows import listing, plain

DAYS_IN = {"days": 1.0, "weeks": 7.0, "months": 365.25 / 12, "years": 365.25}
_UNIT_WORDS = {
    "days": ("day", "days"),
    "weeks": ("week", "weeks", "wks"),
    "months": ("month", "months", "mo", "mos"),
    "years": ("year", "years", "yr", "yrs"),
}
_DATE_FORMS = ("%Y %m %d", "%Y%m%d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y")
_WRITTEN_DATE = re.compile(r"\d{1,4}([-/. ])(\d{1,2}|[^\W\d]{3,9})\1\d{2,4}(?!\d)|(19|20)\d{6}$")
_LONGEST_DAYS = 25_000  # 68 years. Spreadsheets count their dates since 1969 in larger numbers.
_YEARS = (1900, 2100)


def unit_named_in(heading: str) -> str | None:
    """Return the unit of time that a heading names, if it names just one."""
    words = set(plain(heading).split("_"))
    units = [unit for unit, unit_words in _UNIT_WORDS.items() if words & set(unit_words)]
    return units[0] if len(units) == 1 else None


def looks_like_date(text: str) -> bool:
    """Say whether a cell is written as a date is."""
    return bool(_WRITTEN_DATE.match(text))


def checked_unit(unit: str) -> str:
    """Return a unit as `DAYS_IN` names it."""
    known = unit_named_in(unit)
    if not known:
        raise InputError(Problem.BAD_UNIT, unit=unit, units=listing(DAYS_IN))
    return known


def read_durations(column: Column, decimal_mark: str) -> list[float]:
    """Return each length of follow-up, in the sheet's unit, or NaN."""
    column.require_no_doubtful_code()
    times = [_duration(column, row, decimal_mark) for row in range(len(column.cells))]
    known = [time for time in times if not math.isnan(time)]
    if len(known) > 1 and min(known) >= _YEARS[0] and max(known) <= _YEARS[1]:
        raise column.error_at(times.index(known[0]), Problem.DATE_AS_TIME)
    return times


def times_between(start: Column, end: Column, unit: str) -> list[float]:
    """Return the time from each date to the other, or NaN."""
    start_forms = _dates_by_form(start)
    end_forms = _dates_by_form(end)
    starts = _only_reading(start, start_forms, end_forms)
    ends = _only_reading(end, end_forms, start_forms)
    times = []
    for record, first, last in zip(end.records, starts, ends, strict=True):
        if not (first and last):
            times.append(math.nan)
        elif last < first:
            raise record.error(
                Problem.ENDS_BEFORE_START, heading=end.heading, start=first, end=last
            )
        else:
            times.append((last - first).days / DAYS_IN[unit])
    return times


def _duration(column: Column, row: int, decimal_mark: str) -> float:
    text = column.cells[row]
    if not text:
        return math.nan
    if looks_like_date(text):
        raise column.error_at(row, Problem.DATE_AS_TIME)
    time = math.nan
    if looks_numeric(text):
        with suppress(ValueError):
            time = parse_number(text, decimal_mark)
    if not 0 <= time < math.inf:
        raise column.error_at(row, Problem.BAD_TIME)
    if time > _LONGEST_DAYS:
        raise column.error_at(row, Problem.DATE_AS_TIME)
    return time


def _dates_by_form(column: Column) -> dict[str, list[date | None]]:
    """Return the column's dates in each form that all its cells have."""
    readings: dict[str, list[date | None]] = {form: [] for form in _DATE_FORMS}
    for row, text in enumerate(column.cells):
        for form in list(readings):
            try:
                readings[form].append(_date(text, form) if text else None)
            except ValueError:
                del readings[form]
        if not readings:
            raise column.error_at(row, Problem.BAD_DATE)
    return readings


def _date(text: str, form: str) -> date:
    without_hour = re.sub(r"[T ]\d\d?:\d\d.*|(?<=^\d{8})[.,]0$", "", text)
    if without_hour.isdigit() and len(without_hour) != len("20150828"):
        raise ValueError(text)
    day = datetime.strptime(re.sub(r"[-/., ]+", " ", without_hour), form).date()
    if not _YEARS[0] < day.year < _YEARS[1]:
        raise ValueError(text)
    return day


def _only_reading(
    column: Column,
    readings: dict[str, list[date | None]],
    other_readings: dict[str, list[date | None]],
) -> list[date | None]:
    """Where the day or the month may come first, the sheet's other dates may settle it."""
    shared = [dates for form, dates in readings.items() if form in other_readings]
    first, *others = shared or readings.values()
    for other in others:
        for text, one, another in zip(column.cells, first, other, strict=True):
            if one != another:
                path = column.records[0].path
                raise InputError(Problem.DAY_OR_MONTH, path=path, heading=column.heading, text=text)
    return first
