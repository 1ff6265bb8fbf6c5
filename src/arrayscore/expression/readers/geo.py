"""The Gene Expression Omnibus: series matrices and GDS SOFT files."""

import re
from collections import defaultdict
from pathlib import Path

from arrayscore.errors import InputError
from arrayscore.expression.readers.matrix import Expression
from arrayscore.expression.readers.messages import Problem
from arrayscore.expression.readers.table import Table, parse_table, to_expression
from arrayscore.files.rows import plain, split_lines

Annotations = dict[str, dict[str, str]]  # by name, then by sample


def read_series(path: Path, lines: list[str]) -> Expression:
    """Read a series matrix. Each characteristic is keyed on its own name, never on its line."""
    table = _table(path, lines, "series_matrix")
    described = [line for line in lines if line.lstrip('"').startswith("!Sample_")]
    rows = list(split_lines(path, described, "\t")) if described else []
    samples = next((row[1:] for row in rows if row[0] == "!Sample_geo_accession"), table.columns)
    annotations: Annotations = defaultdict(dict)
    spellings: dict[str, str] = {}
    for key, *cells in rows:
        key = key.removeprefix("!Sample_")
        for sample, cell in zip(samples, cells, strict=False):
            for name, value in _entries(key, cell):
                own = annotations[spellings.setdefault(name.casefold(), name)]
                own[sample] = f"{own[sample]}; {value}" if sample in own else value
    return _annotated(path, table, annotations)


def read_soft(path: Path, lines: list[str]) -> Expression:
    """Read a GDS data set. Each type of subset becomes an annotation."""
    subsets: list[dict[str, str]] = [{}]
    for line in lines:
        if line.startswith("^SUBSET"):
            subsets.append({})
        elif line.startswith("!subset_"):
            key, _, value = line.removeprefix("!subset_").partition("=")
            subsets[-1][key.strip()] = value.strip()
    annotations: Annotations = defaultdict(dict)
    for subset in subsets[1:]:
        for sample in subset.get("sample_id", "").split(","):
            annotations[subset.get("type", "subset")][sample.strip()] = subset.get(
                "description", ""
            )
    table = _table(path, lines, "dataset")
    # The "full" form has columns of gene annotation after the samples, some of them numbers.
    kept = [k for k, name in enumerate(table.columns) if name.startswith("GSM")]
    table.columns, table.values = [table.columns[k] for k in kept], table.values[:, kept]
    table.about_rows = {k: v for k, v in table.about_rows.items() if plain(k) == "identifier"}
    return _annotated(path, table, annotations)


_NEXT_ENTRY = r";(?=[^;:=<>]+[:=])"
_PAPERWORK = (
    *("contact_", "status", "submission_date", "last_update", "supplementary", "relation", "taxid"),
    *("data_", "channel_count", "geo_accession", "extract_", "hyb_", "scan_", "label_", "molecule"),
)


def _entries(key: str, cell: str) -> list[tuple[str, str]]:
    """A characteristic is "name: value" or "name=value", and a cell may hold several."""
    entries = [(key, cell)]
    if key.startswith("characteristics") and re.search("[:=]", cell):
        channel = "" if key.endswith("ch1") else f" ({key[-3:]})"
        parts = (re.split("[:=]", part, maxsplit=1) for part in re.split(_NEXT_ENTRY, cell))
        entries = [(part[0].strip() + channel, part[-1].strip()) for part in parts]
    return [(name, value) for name, value in entries if value and not key.startswith(_PAPERWORK)]


def _table(path: Path, lines: list[str], name: str) -> Table:
    begin, end = (
        next((k for k, line in enumerate(lines) if f"!{name}_table_{edge}" in line[:32]), None)
        for edge in ("begin", "end")
    )
    if begin is None:
        raise InputError(Problem.GEO_WITHOUT_TABLE, path=path)
    if end is None:
        raise InputError(Problem.GEO_CUT_SHORT, path=path)
    if end - begin < 3:
        raise InputError(Problem.GEO_TABLE_EMPTY, path=path)
    return parse_table(path, split_lines(path, lines[begin + 1 : end], "\t"))


def _annotated(path: Path, table: Table, annotations: Annotations) -> Expression:
    for name, values in annotations.items():
        table.about_columns[name] = [values.get(sample, "") for sample in table.columns]
    return to_expression(path, table)
