"""Reading expression matrices in the forms that users have them."""

import re
from collections.abc import Collection, Iterable
from pathlib import Path

from arrayscore.errors import InputError, Message
from arrayscore.expression.readers import arff, genepattern, geo, h5ad
from arrayscore.expression.readers.matrix import Expression
from arrayscore.expression.readers.memory import Matrix, is_path, matrix_in_memory, named
from arrayscore.expression.readers.messages import Notice, Problem
from arrayscore.expression.readers.table import Table, genes_are_rows, parse_table, to_expression
from arrayscore.files.rows import Row, is_workbook, listing, read_lines, read_sheets, split_lines

__all__ = ["Expression", "read_expression"]

_SIGNATURES = {
    r'"?#1\.[23]\b': genepattern.read_gct,
    r'"?Description"?\t"?Accession"?\t[^\t]+\t(\t|$)': genepattern.read_res,
    r'"?!(Series|Sample)_': geo.read_series,
    r"\^(DATABASE|DATASET|SERIES)": geo.read_soft,
    r"@relation\b": arff.read_arff,
}


def read_expression(
    path: Matrix,
    *,
    sheet: str | None = None,
    genes_in: str | None = None,
    samples: Collection[str] = (),
    genes: Collection[str] = (),
) -> Expression:
    """Read a matrix into ``.values`` (samples by genes) and ``.annotations`` (samples by notes).

    The format is known by the content. For a plain table, ``genes_in`` ("rows" or "columns") says
    which way it lies; otherwise any ``samples`` or ``genes`` that are expected in it settle that.
    In place of a path it takes a DataFrame, which is read as a plain table, or an AnnData.
    """
    if genes_in not in (None, "rows", "columns"):
        raise InputError(Problem.UNKNOWN_DIRECTION, given=genes_in)
    if not is_path(path):
        return matrix_in_memory(path, genes_in, samples, genes)
    path = named(path)
    if path.suffix.lower() == ".h5ad":
        return h5ad.read_h5ad(path)
    notes = []
    if is_workbook(path):
        name, table = _first_table(path, read_sheets(path), sheet)
        notes.append(Message(Notice.SHEET_USED, sheet=name))
    else:
        lines = read_lines(path)
        first = next((line for line in lines if line.strip() and not line.startswith("%")), "")
        for signature, reader in _SIGNATURES.items():
            if re.match(signature, first.strip(" "), re.IGNORECASE):
                return reader(path, lines)
        table = parse_table(path, split_lines(path, lines))
    in_rows = genes_in == "rows" if genes_in else genes_are_rows(table, samples, genes)
    unnamed = table.corner in samples and re.search(r"\d", table.corner)
    if in_rows and unnamed and all(map(str.isdigit, table.rows)):
        raise InputError(Problem.FIRST_COLUMN_IS_A_SAMPLE, path=path)
    expression = to_expression(path, table, genes_in_rows=in_rows)
    expression.notes += notes
    return expression


def _first_table(
    path: Path, sheets: Iterable[tuple[str, Iterable[Row]]], wanted: str | None
) -> tuple[str, Table]:
    """Return the sheet asked for; else the first matrix, unless another is far larger."""
    tables, names, errors = {}, [], []
    for name, rows in sheets:
        names.append(name)
        if wanted is None or name.casefold() == wanted.casefold():
            cells = list(rows)
            try:
                tables[name] = parse_table(path, cells)
            except InputError as error:
                errors.append((sum(map(len, cells)), error))
    if not tables and not errors:
        raise InputError(Problem.NO_SUCH_SHEET, path=path, sheet=wanted, sheets=listing(names))
    sizes = sorted((table.values.size for table in tables.values()), reverse=True)
    if errors and max(size for size, _ in errors) > max(sizes, default=-1):
        raise max(errors, key=lambda pair: pair[0])[1]
    first = next(iter(tables))
    if tables[first].values.size * 2 >= sizes[0]:
        return first, tables[first]
    return max(tables.items(), key=lambda pair: pair[1].values.size)
