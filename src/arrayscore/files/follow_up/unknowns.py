"""Which cells mean "unknown": those that say so, and the codes that the user names."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from unicodedata import normalize

from arrayscore.errors import InputError, Message
from arrayscore.files.follow_up.messages import Notice, Problem
from arrayscore.files.numbers import looks_numeric
from arrayscore.files.records import Record
from arrayscore.files.rows import is_missing, listing, names_in, plain

Codes = str | Mapping[str, Sequence[str]]  # "ND,grade=9", or each column's codes by its heading
BLANK = "blank"  # what an option calls an empty cell
NO_CODES = "none"  # as a column's code: all its other values are true ones
MAX_QUOTED = 40  # characters of a cell, in a message

# Besides words: TCGA's notes such as [Not Evaluated], and what TNM calls "cannot be assessed".
_SAYS_UNKNOWN = re.compile(
    r"unknown|missing|not (available|known|reported|evaluated|assessed)|\[[a-z ]+\]|[cp]?[gtnm]x"
)
_NINES = (99999, 9999, 999, 99, 9)
_BELOW_ZERO = (-9999, -999, -99, -9, -1)


@dataclass(frozen=True, kw_only=True)
class Column:
    """One column's cells, in which whatever means unknown is None."""

    name: str  # its heading in `plain` form
    records: Sequence[Record]
    cells: list[str | None]  # "" is a cell that was left empty
    has_no_other_codes: bool  # as the user has said

    @property
    def heading(self) -> str:
        """As the sheet has it."""
        return self.records[0].headings.get(self.name, self.name)

    def error_at(self, row: int, problem: Problem, **values: str) -> InputError:
        """Return an error that quotes a cell, by its place in ``cells``."""
        record = self.records[row]
        text = record[self.name][:MAX_QUOTED]
        return record.error(problem, heading=self.heading, text=text, **values)

    def require_no_doubtful_code(self, explained: Collection[str] = ()) -> None:
        """Refuse a number that may be a code, unless it is one of the ``explained`` spellings."""
        if self.has_no_other_codes:
            return
        spellings = [spelling(text) for text in self.cells if text]
        for code in possible_codes(spellings):
            if code not in explained:
                raise InputError(
                    Problem.CODE_OR_VALUE,
                    path=self.records[0].path,
                    heading=self.heading,
                    column=self.name,
                    text=code,
                    rows=count_of_rows(spellings.count(code)),
                )

    def notes(self) -> list[Message]:
        """Say which of its texts were taken for unknown."""
        texts = Counter[str]()
        for record, cell in zip(self.records, self.cells, strict=True):
            if cell is None:
                texts[as_written(record, self.name) or BLANK] += 1
        if not texts:
            return []
        return [Message(Notice.UNKNOWN_READ, heading=self.heading, values=counted(texts))]


def read_columns(
    records: Sequence[Record], names: Sequence[str], unknown: Codes
) -> dict[str, Column]:
    """Return the named columns of some records, without what is unknown."""
    columns = {}
    for name, codes in _codes_by_column(records, names, unknown).items():
        unknown_spellings = codes - {NO_CODES}
        cells: list[str | None] = []
        for record in records:
            text = as_written(record, name)
            is_unknown = says_unknown(text) or (spelling(text) or BLANK) in unknown_spellings
            cells.append(None if is_unknown else text)
        columns[name] = Column(
            name=name, records=records, cells=cells, has_no_other_codes=NO_CODES in codes
        )
    return columns


def as_written(record: Record, name: str) -> str:
    """Return a cell's text, even if that is a word such as NA."""
    return record.emptied.get(name) or record[name]


def says_unknown(text: str) -> bool:
    """Say whether a text can mean nothing else. An empty one might."""
    return bool(text) and (is_missing(text) or bool(_SAYS_UNKNOWN.fullmatch(spelling(text))))


def spelling(text: str) -> str:
    """Reduce a cell to one spelling, without case, odd spaces, a full stop or the ".0" of "1.0"."""
    words = normalize("NFKC", text).casefold().replace("\u2212", "-").split()
    without_stop = re.sub(r"(?<=[^\W\d])\.$", "", " ".join(words))
    return re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", without_stop)


def possible_codes(texts: Iterable[str]) -> list[str]:
    """Return the numbers that labs use for unknown, where they stand out among these cells."""
    counts = Counter[float]()
    for text in filter(looks_numeric, map(spelling, texts)):
        try:
            counts[float(text.replace(",", "."))] += 1
        except ValueError:  # it has thousands separators, which no code has
            continue

    codes = []
    if not any(value < 0 and value not in _BELOW_ZERO for value in counts):
        codes += [code for code in _BELOW_ZERO if code in counts]
    for code in _NINES:
        if code not in counts:
            continue
        highest = max((value for value in counts if value not in (code, *codes)), default=0)
        lies_apart = highest <= code * 2 / 3
        piles_up_at_top = code >= 99 and highest < code and counts[code] > 1
        piles_up = code >= 999 and counts[code] > 2
        if lies_apart or piles_up_at_top or piles_up:
            codes.append(code)
    return [str(code) for code in codes]


def counted(texts: Mapping[str, int]) -> str:
    """List texts with their counts, for a message."""
    return listing(f"{text[:MAX_QUOTED]} ({count})" for text, count in texts.items())


def count_of_rows(count: int) -> str:
    """Word a number of rows."""
    return "1 row" if count == 1 else f"{count} rows"


def _codes_by_column(
    records: Sequence[Record], names: Sequence[str], unknown: Codes
) -> dict[str, set[str]]:
    pairs: list[tuple[str, str]] = []
    if isinstance(unknown, str):
        for item in names_in(unknown):
            heading, _, code = item.rpartition("=")
            headings = [heading] if heading else _columns_meant(records, names, spelling(code))
            pairs += [(heading, code) for heading in headings]
    else:
        pairs = [(heading, code) for heading, codes in unknown.items() for code in codes]

    by_column: dict[str, set[str]] = {name: set() for name in names}
    for heading, code in pairs:
        if plain(heading) not in by_column:
            raise InputError(Problem.UNKNOWN_IN_NO_COLUMN, heading=heading, known=listing(names))
        by_column[plain(heading)].add(spelling(code))
    return by_column


def _columns_meant(records: Sequence[Record], names: Sequence[str], code: str) -> Sequence[str]:
    """A code without a column is for all, unless 9 for a grade would take 9 months with it."""
    if not looks_numeric(code):
        return names
    spellings = {name: [spelling(record[name]) for record in records] for name in names}
    holding = [name for name in names if code in spellings[name]]
    standing_out = [name for name in holding if code in possible_codes(spellings[name])]
    if len(holding) > 1 and standing_out != holding:
        raise InputError(
            Problem.UNKNOWN_IN_WHICH_COLUMN,
            text=code,
            headings=listing(holding),
            column=(standing_out or holding)[0],
        )
    return holding
