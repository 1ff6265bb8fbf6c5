"""A block of numbers with ids and notes around it, whichever way up it lies."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

import numpy as np

from arrayscore.errors import InputError, Message
from arrayscore.expression.readers.matrix import Expression, build, numbered, require_size
from arrayscore.expression.readers.messages import Notice, Problem
from arrayscore.files.numbers import decimal_mark, looks_numeric, parse_number
from arrayscore.files.rows import Row, is_missing, listing, plain
from arrayscore.learning.arrays import Floats

_ID_ENDINGS = ("", "_id", "id", "_no", "no", "_nr", "_number")
_PERSONS = ("patient", "subject", "individual", "donor", "participant")
PATIENT_NAMES = (*(word + ending for word in _PERSONS for ending in _ID_ENDINGS), "case_id")
LABEL_NAMES = ("label", "labels", "class", "classes", "diagnosis", "phenotype", "subtype", "group")
SAMPLE_NAMES = ("sample", "samples", "sample_id", "sampleid", "sample_name", "array")
SYMBOL_NAMES: tuple[str, ...] = (
    "symbol",
    "gene_symbol",
    "identifier",
    "gene_name",
    "pr_gene_symbol",
)
SYMBOL_NAMES += ("gene_symbols", "feature_name", "hugo_symbol")
GENE_NAMES = ("gene", "genes", "gene_id", "probe", "probe_id", "probe_set_id", "id_ref", "symbol")
# Rows and columns that describe the matrix, even where they hold numbers.
NOT_MEASURED = frozenset(
    {*PATIENT_NAMES, *LABEL_NAMES, *SYMBOL_NAMES, "target", "outcome", "status", "type", "batch"}
    | {"age", "sex", "grade", "stage", "description", "name", "gweight", "eweight", "total"}
    | {
        "entrez",
        "entrez_id",
        "entrezid",
        "entrez_gene_id",
        "length",
        "chr",
        "start",
        "end",
        "notes",
    }
)
_STATISTIC = re.compile(
    r"(.*_)?(p_?val(ue)?|q_?val(ue)?|fdr|padj|log2?_?fc|log2?_?fold_?change)|fold_change|entrez.*"
    r"|mean|median|average|aveexpr|basemean"
    r"|(.*_)?(detection(_p_?val(ue)?|_score)?|p_?val(ue)?|avg_nbeads|bead_stderr|narrays)(_\d+)?"
)
# htseq-count and STAR list the reads that they gave to no gene among the genes.
_COUNTER = re.compile(
    r"(__)?(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
    r"|N_(unmapped|multimapping|noFeature|ambiguous)"
)
_ACCESSION = re.compile(r"TCGA[-.]|GSM\d|GTEX[-.]|TARGET[-.]")
MANY_GENES = 5000


@dataclass
class Table:
    """Numbers with the ids of their rows and columns, and the text beside and above them."""

    corner: str
    rows: list[str]
    columns: list[str]
    values: Floats
    about_rows: dict[str, Row] = field(default_factory=dict)
    about_columns: dict[str, Row] = field(default_factory=dict)


def parse_table(path: Path, rows: Iterable[Row], n_text: int | None = None) -> Table:
    """Find the header and the numbers. ``n_text`` is the number of leading text columns."""
    rows = (row for row in rows if any(row))
    head = list(islice(rows, 60))
    head += islice(rows, 200_000 // max(map(len, head), default=1))
    header, body = _header(path, head)
    filled = [k for k in range(len(header)) if header[k] or any(_at(row, k) for row in body)]
    # pandas and R may write a row counter before the ids.
    if len(filled) > 2 and n_text is None and _is_counter(header, body, *filled[:2]):
        filled = filled[1:]
    first = filled[0] if n_text is not None else _id_column(path, header, body[:200], filled)
    others = [k for k in filled if k != first]
    if n_text is None:
        text = [k for k in others if _is_text(header[k], [_at(row, k) for row in body[:200]])]
    else:
        text = [k for k in others if k < n_text]
    numeric = sorted(set(others) - set(text))
    if not numeric:
        raise InputError(Problem.NO_COLUMN_OF_NUMBERS, path=path)
    mark = decimal_mark(path, (_at(row, k) for row in body for k in numeric))
    table = Table(header[first], [], [header[k] for k in numeric], np.empty(0))
    beside: list[Row] = []
    values: list[Floats] = []
    short = False
    for row in chain(body, rows):
        if any(row[len(header) :]):
            raise InputError(Problem.ROW_TOO_LONG, path=path, row=_at(row, first)[:40])
        alone = not any(row[filled[0] + 1 :])
        if alone and (len(row) < len(header) or row[0][:1] == "#"):
            continue  # a footnote
        short, row = len(row) <= numeric[-1], row + [""] * (len(header) - len(row))
        cells = [row[k] for k in numeric]
        if cells == table.columns and row[first] == table.corner:
            continue  # the header again
        numbers = _numbers(path, row[first], cells, table.columns, mark, bool(values))
        if numbers is None:
            table.about_columns[row[first] or f"row {len(table.about_columns) + 2}"] = cells
            continue
        table.rows.append(row[first])
        beside.append([row[k] for k in text])
        values.append(numbers)
        require_size(path, len(values) * len(numeric))
    if short:
        raise InputError(Problem.LAST_ROW_CUT_SHORT, path=path)
    table.values = np.array(values).reshape(len(values), len(numeric))
    for place, k in enumerate(text):
        table.about_rows[header[k] or f"column {k + 1}"] = [row[place] for row in beside]
    return table


def genes_are_rows(table: Table, samples: Collection[str], genes: Collection[str]) -> bool:
    """Decide by known ids; failing that by the corner cell; failing that, genes are the more."""
    samples, genes = ({name.casefold() for name in names} for names in (samples, genes))
    rows, columns = ({name.casefold() for name in ids} for ids in (table.rows, table.columns))
    for_rows, for_columns = (
        max(len(these & genes) / max(len(these), 1), len(those & samples) / max(len(those), 1))
        for these, those in ((rows, columns), (columns, rows))
    )
    if for_rows != for_columns:
        return for_rows > for_columns
    # UCSC Xena's corner says "sample" above the genes.
    if all(map(_ACCESSION.match, table.columns)) or (
        plain(table.corner) == "sample" and len(rows) > max(MANY_GENES, len(columns))
    ):
        return True
    if plain(table.corner) in (*GENE_NAMES, *SYMBOL_NAMES, *SAMPLE_NAMES, *PATIENT_NAMES):
        return plain(table.corner) in (*GENE_NAMES, *SYMBOL_NAMES)
    above, beside = (
        any(plain(name) in LABEL_NAMES[:2] for name in about)
        for about in (table.about_columns, table.about_rows)
    )
    return above if above != beside else len(table.rows) >= len(table.columns)


def to_expression(path: Path, table: Table, *, genes_in_rows: bool = True) -> Expression:
    """Turn a table into samples by genes."""
    samples, genes, values = table.columns, table.rows, table.values.T
    annotations, about_genes = dict(table.about_columns), table.about_rows
    if not genes_in_rows:
        samples, genes, values = table.rows, table.columns, table.values
        annotations, about_genes = dict(table.about_rows), table.about_columns
    notes = []
    if len(samples) > 3 and min(Counter(samples).values()) > 1 and "" not in samples:
        ids = (cells for cells in annotations.values() if len({*cells} - {""}) == len(samples))
        annotations["class"], samples = samples, next(ids, numbered(len(samples)))  # as in SAM
        notes.append(Message(Notice.CLASSES_FOR_IDS))
    elif genes_in_rows and _lacks_header(table):
        raise InputError(Problem.FIRST_ROW_IS_VALUES, path=path)
    expression = build(path, values, samples, genes, dict(annotations))
    if about_genes:
        notes.append(Message(Notice.TEXT_ABOUT_GENES, names=listing(about_genes)))
    for name, symbols in about_genes.items():
        if plain(name) in SYMBOL_NAMES:
            expression.symbols = dict(zip(genes, symbols, strict=True))
    if counters := list(filter(_COUNTER.fullmatch, genes)):
        expression.values = expression.values.drop(columns=counters)
        notes.append(Message(Notice.COUNTERS_LEFT_OUT, names=listing(counters)))
    expression.notes += notes
    return expression


def _lacks_header(table: Table) -> bool:
    """Whole numbers may be ids, unless they head whole numbers beside what looks like a gene."""
    if all(map(_is_measurement, table.columns)):
        return True
    known = plain(table.corner) in (*GENE_NAMES, *SYMBOL_NAMES, "id", "name", "geneid")
    gene = table.corner.isupper() or any(map(str.isdigit, table.corner))
    gene = not known and (gene or (bool(table.corner) and "__no_feature" in table.rows[-5:]))
    return gene and all(map(str.isdigit, table.columns)) and not (table.values[:200] % 1 > 0).any()


def _header(path: Path, head: list[Row]) -> tuple[Row, list[Row]]:
    """Pass over titles: the header is the first row about as full as those below it."""
    if len(head) < 2:
        raise InputError(Problem.NO_NUMBERS, path=path)
    tail = head[max(1, min(len(head) // 2, 30)) :]
    typical = np.median([sum(map(bool, row[1:])) for row in tail])
    for index, row in enumerate(head[:-1]):
        title = row[0].endswith(":") or (row[0][:1] == "#" and sum(map(bool, row)) < typical + 1)
        if not title and sum(map(bool, row)) >= max(0.8 * typical, 1 + bool(row[0])):
            body = head[index + 1 :]
            # R leaves out the corner cell.
            if all(len(below) == len(row) + 1 for below in body[:5]) and any(r[-1] for r in body):
                row = ["", *row]
            return row, body
    raise InputError(Problem.NO_HEADER, path=path)


def _at(row: Row, index: int) -> str:
    return row[index] if index < len(row) else ""


def _id_column(path: Path, header: Row, body: list[Row], filled: list[int]) -> int:
    """Ids come first, unless that column holds measurements or another is named as ids."""
    cells = {k: [_at(row, k) for row in body] for k in filled}
    names = (*GENE_NAMES, *SAMPLE_NAMES)
    first, named = filled[0], [k for k in filled if plain(header[k]) in names]
    if "description" in plain(header[first]):
        first = next((k for k in filled if k in named or "accession" in plain(header[k])), first)
    if first in named or not header[first] or _is_text("", cells[first]):
        return first
    if sum(map(_is_measurement, cells[first])) <= len(body) / 2 or "id" in plain(header[first]):
        return (named or filled)[0]
    for k in [*named, *filled]:
        if _is_text("", cells[k]) and len(set(cells[k])) > len(body) / 2:
            return k
    raise InputError(Problem.FIRST_COLUMN_IS_VALUES, path=path)


def _is_counter(header: Row, body: list[Row], first: int, second: int) -> bool:
    cells = [_at(row, first) for row in body[:20]]
    counts = any(cells == [str(start + k) for k in range(len(cells))] for start in (0, 1))
    ids = [_at(row, second) for row in body[:20]]
    named = plain(header[second]) in (*GENE_NAMES, *SAMPLE_NAMES, "id")
    unnamed = plain(header[first]) in ("", "index", "unnamed_0", "no", "row")
    return counts and unnamed and (named or (_is_text("", ids) and len(set(ids)) == len(ids)))


def describes_matrix(name: str) -> bool:
    """Say whether a heading is that of notes or statistics, even if they are numbers."""
    return plain(name) in NOT_MEASURED or bool(_STATISTIC.fullmatch(plain(name)))


def _is_text(name: str, cells: Row) -> bool:
    if describes_matrix(name):
        return True
    given = [cell for cell in cells if not is_missing(cell) and "inf" not in cell.lower()]
    return sum(map(looks_numeric, given)) < len(given) / 2


def _is_measurement(cell: str) -> bool:
    return looks_numeric(cell) and not cell.isdigit()


def _numbers(
    path: Path, name: str, cells: Row, columns: Row, mark: str, started: bool
) -> Floats | None:
    """Return a row's values, or None if it is a row of text."""
    if plain(name) in NOT_MEASURED:
        return None
    if mark == ".":
        try:
            return np.array(cells, float)
        except ValueError:
            pass
    values = np.empty(len(cells))
    for index, cell in enumerate(cells):
        try:
            values[index] = parse_number(cell, mark)
        except ValueError:
            if _is_text(name, cells) and (len(cells) > 2 or not started):
                return None
            raise InputError(
                Problem.NOT_A_NUMBER,
                path=path,
                cell=cell[:40],
                row=name[:40],
                column=columns[index][:40],
            ) from None
    return values
