"""A reader's class and scores as people write them, in a sheet's cells or at the desk."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from arrayscore.errors import InputError, Message
from arrayscore.files.numbers import Where, read_number
from arrayscore.files.records import Record
from arrayscore.files.rows import is_missing, listing, plain
from arrayscore.tissue.inputs.score_messages import Notice, Problem
from arrayscore.tissue.results.given import SCORES, go_together
from arrayscore.tissue.score.classes import class_name
from arrayscore.tissue.score.kinds import (
    ALLRED_PART,
    KINDS,
    LOST,
    NULL,
    OVEREXPRESSED,
    P53_PATTERN,
    PATTERNS,
    PERCENT,
    PROPORTION,
    RETAINED,
    STATUS,
    TRACE,
    WILD_TYPE,
    ScoreKind,
)
from arrayscore.tissue.score.markers import marker_key, marker_of
from arrayscore.tissue.score.statuses import cut_named_in
from arrayscore.tissue.study.log import CLASS, Between, Given

SOME_PROPORTION = "proportion"  # Detre's and Allred's are both called so
# Each field that a sheet can give, with its other headings.
SCORE_COLUMNS = {
    CLASS: ("class", "label", "tissue", "tissue_type"),
    **{name: kind.headings for name, kind in KINDS.items() if kind.can_be_given},
    SOME_PROPORTION: ("proportion_score", "ps"),
}
_STATUS_SPELLINGS = {
    "pos": "positive",
    "+": "positive",
    "neg": "negative",
    "-": "negative",
    "\u2212": "negative",
    "low pos": "low positive",
    # A pattern is a status too. A word such as "absent" does not say which of them is meant.
    "wildtype": WILD_TYPE,
    "wt": WILD_TYPE,
    "overexpression": OVEREXPRESSED,
    "loss": LOST,
    "intact": RETAINED,
}
_RANGE = re.compile(r"(?P<sign>[<>]=?|[≤≥])(?P<end>.+)|(?P<low>[\d.,]+)%?[-–](?P<high>.+)")
_MAX_QUOTED = 40  # characters of a cell

Scored = dict[str, Given]


def read_scores(name: str, text: str, where: Where) -> Scored:
    """Return a text's score by name, with any other that a shorthand such as 0+ adds."""
    if name in KINDS:
        shorthand = KINDS[name].shorthands.get("".join(text.casefold().split()))
        if shorthand:
            return dict(shorthand)
    return {name: read_score(name, text, where)}


def read_score(name: str, text: str, where: Where) -> Given:
    """Return one class or score, or None if there is none. ``where`` begins any message."""
    if name == P53_PATTERN.name and is_bare_null(text):
        if text.isupper():  # as a database writes an empty cell
            raise InputError(Problem.NULL_OR_MISSING, where=where, text=text)
        return NULL
    if is_missing(text) or plain(text) == "x":
        return None
    if name == CLASS:
        return class_name(text)
    if name == STATUS.name and cut_named_in(text.casefold()):
        return " ".join(text.casefold().split())
    if name == STATUS.name:
        words = _as_words(text)
        return _STATUS_SPELLINGS.get(words, plain(text).replace("_", " ")) or None
    kind = PROPORTION if name == SOME_PROPORTION else KINDS[name]
    if kind.levels:
        return _read_level(kind, text, where)
    if kind.takes_ranges:
        return _read_range(kind, text, where)
    return read_number(text, 0, kind.highest, where)


def is_bare_null(text: str) -> bool:
    """Say whether a text is the one word that is both a pattern of p53 and a sign of no value."""
    return text.casefold() == "null"


def read_status(record: Record) -> str | None:
    """Return a row's status. A bare "null" is a pattern only in a row that names p53."""
    where = record.place(STATUS.name)
    text = record.emptied.get(STATUS.name, "")
    if is_bare_null(text):
        key = marker_key(record["marker"], record.place("marker"))
        if key and marker_of(key).lists(P53_PATTERN.name):
            return str(read_score(P53_PATTERN.name, text, where))
    status = read_score(STATUS.name, record[STATUS.name], where)
    return None if status is None else str(status)


def read_table_scores(records: Sequence[Record]) -> list[Scored]:
    """Return the class and scores that each row of a table gives."""
    rows = [_read_row(record) for record in records]
    require_percents(records[0].path, rows)
    _require_plain_nulls(records, rows)
    if not any(SOME_PROPORTION in row for row in rows):
        return rows
    meant = _which_proportion(records[0], rows)
    return [_with_proportion_as(meant, row) for row in rows]


def without_codes(record: Record, codes: set[str]) -> Record:
    """Empty the scores that are a lab's codes for no score."""
    coded = [name for name in SCORE_COLUMNS if record[name] and record[name].casefold() in codes]
    emptied = {name: text for name, text in record.emptied.items() if text.casefold() not in codes}
    return replace(record, cells=record.cells | dict.fromkeys(coded, ""), emptied=emptied)


def unread_note(record: Record) -> list[Message]:
    """Name the columns of a table that were not understood."""
    if not record.unread:
        return []
    headings = listing(record.unread, 20)
    return [Message(Notice.UNREAD_COLUMNS, name=record.path.name, headings=headings)]


def require_percents(path: Path, rows: Sequence[Mapping[str, Given]]) -> None:
    """Refuse percentages that may be shares, which is how a workbook stores 35%."""
    percents = [row[PERCENT.name] for row in rows if row.get(PERCENT.name)]
    small = [percent for percent in percents if isinstance(percent, float) and percent < 1]
    if len(small) > max(1, len(percents) / 2):
        raise InputError(Problem.MAY_BE_SHARES, path=path)


def _read_row(record: Record) -> Scored:
    row: Scored = {}
    for name in SCORE_COLUMNS:
        text = record[name] or record.emptied.get(name)
        if not text:
            continue
        if name == STATUS.name:
            values: Scored = {name: read_status(record)}
        else:
            values = read_scores(name, text, record.place(name))
        row |= {field: value for field, value in values.items() if value is not None}
    for kind in PATTERNS:
        status = row.get(STATUS.name)
        if status in kind.values and row.setdefault(kind.name, status) == status:
            del row[STATUS.name]
    return row


def _require_plain_nulls(records: Sequence[Record], rows: Sequence[Scored]) -> None:
    """Refuse a bare "null" that may be either p53's pattern or the table's word for no value."""
    has_patterns = any(P53_PATTERN.name in row for row in rows)
    read_as_pattern = []
    means_missing = False
    for record, row in zip(records, rows, strict=True):
        for name, text in record.emptied.items():
            if not is_bare_null(text):
                continue
            error = InputError(Problem.NULL_OR_MISSING, where=record.place(name), text=text)
            if name in (P53_PATTERN.name, STATUS.name) and row.get(P53_PATTERN.name) == NULL:
                read_as_pattern.append(error)
            elif name == STATUS.name and has_patterns and not record["marker"]:
                raise error
            else:
                means_missing = True
    if read_as_pattern and means_missing:
        raise read_as_pattern[0]


def _as_words(text: str) -> str:
    """Return a text in lower case with single spaces, or as it is if it holds only signs."""
    return plain(text).replace("_", " ") or text


def _read_level(kind: ScoreKind, text: str, where: Where) -> Given:
    words = _as_words(text)
    for level in kind.levels:
        if words == level.value or words in level.spellings:
            return level.value
    labels = [level.label for level in kind.levels]
    if kind.form == "words":
        choices = " or ".join(reversed(labels))
        raise InputError(Problem.NOT_A_WORD, where=where, text=text[:_MAX_QUOTED], words=choices)
    number = read_number(text.removesuffix("+"), 0, int(kind.values[-1]), where, whole=True)
    if number is None:
        return None
    if number not in kind.values:
        raise InputError(
            Problem.SKIPPED_LEVEL,
            where=where,
            level=int(number),
            score=kind.label,
            levels=", ".join(labels),
        )
    return int(number)


def _read_range(kind: ScoreKind, text: str, where: Where) -> float | Between | None:
    match = _RANGE.fullmatch("".join(text.split()))
    if not match:
        return read_number(text, 0, kind.highest, where)
    low = read_number(match["low"] or "", 0, kind.highest, where)
    high = read_number(match["high"] or "", 0, kind.highest, where)
    end = read_number(match["end"] or "", 0, kind.highest, where)
    if end is not None:
        gap = TRACE if match["sign"] in ("<", ">") else 0
        is_upper_end = match["sign"].startswith(("<", "≤"))
        low = 0 if is_upper_end else end + gap
        high = end - gap if is_upper_end else kind.highest
    if low is None or high is None or low > high:
        raise InputError(Problem.NOT_A_RANGE, where=where, text=text[:_MAX_QUOTED])
    return float(low) if low == high else Between(round(low, 3), round(high, 3))


def _with_proportion_as(meant: str, row: Scored) -> Scored:
    return {meant if name == SOME_PROPORTION else name: value for name, value in row.items()}


def _which_proportion(record: Record, rows: Sequence[Scored]) -> str:
    """Tell Allred's proportion from Detre's by the table's other scores, or else its headings."""
    levels = [row[SOME_PROPORTION] for row in rows if SOME_PROPORTION in row]
    if any(level not in ALLRED_PART.values for level in levels):
        return PROPORTION.name
    as_quickscore = _count_misfits(rows, PROPORTION.name)
    as_allred = _count_misfits(rows, ALLRED_PART.name)
    if as_quickscore != as_allred:
        return PROPORTION.name if as_quickscore < as_allred else ALLRED_PART.name
    headings = plain(" ".join((*record.headings.values(), *record.unread)))
    hints_at_quickscore = bool(re.search("quick|detre|strength", headings))
    hints_at_allred = "allred" in headings
    if hints_at_quickscore == hints_at_allred:
        heading = record.headings[SOME_PROPORTION]
        raise InputError(Problem.WHICH_PROPORTION, path=record.path, heading=heading)
    return PROPORTION.name if hints_at_quickscore else ALLRED_PART.name


def _count_misfits(rows: Sequence[Scored], meant: str) -> int:
    """Count the rows whose scores would contradict each other."""
    count = 0
    for row in rows:
        if SOME_PROPORTION not in row:
            continue
        named = _with_proportion_as(meant, row)
        if not go_together({name: named[name] for name in SCORES if name in named}, None):
            count += 1
    return count
