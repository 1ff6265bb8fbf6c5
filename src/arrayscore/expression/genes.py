"""Gene ids: matching them, merging repeats, and mapping probes to genes."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from arrayscore.errors import InputError, Message
from arrayscore.expression.messages import Notice, Problem
from arrayscore.expression.readers.labels import read_cells
from arrayscore.files.rows import is_missing, listing, plain
from arrayscore.learning.arrays import Floats

_GENE_COLUMNS = ("gene_symbol", "symbol", "hgnc_symbol", "hugo_gene_symbol", "gene", "gene_name")
_FAMILIES = {"SEP": "SEPTIN", "MAR": "MARCHF", "OCT": "OCT", "DEC": "DEC", "09": "SEPTIN"}
_FAMILIES |= {"03": "MARCHF", "10": "OCT", "12": "DEC"}
_DATES = [
    re.compile(r"(?P<day>\d\d?)[-. ]+(?P<month>SEP|MAR|OCT|DEC)([-. ]\d+)?"),
    re.compile(r"(?P<month>SEP|MAR|OCT|DEC)[- ](?P<day>\d\d?)"),
    re.compile(r"\d{4}-(?P<month>09|03|10|12)-(?P<day>\d\d)( 00:00:00)?"),
]


@dataclass(frozen=True)
class Genes:
    """Values with one column for each gene."""

    values: Floats
    names: list[str]
    notes: list[Message]

    def aligned(self, names: Sequence[str]) -> Floats:
        """Return the values of other genes, in their order; NaN where absent."""
        places = pd.Index(map(gene_key, self.names)).get_indexer(pd.Index(map(gene_key, names)))
        values = self.values[:, places]
        values[:, places < 0] = np.nan
        return values

    def mostly_present(self) -> "Genes":
        """Return them without the genes that most samples lack."""
        (kept,) = np.nonzero(np.isfinite(self.values).mean(axis=0) >= 0.5)
        if len(kept) == len(self.names):
            return self  # a large matrix is not copied
        return Genes(self.values[:, kept], [self.names[gene] for gene in kept], self.notes)


def gene_key(name: str) -> str:
    """Return what is compared: upper case, with Excel's dates undone. Empty if it names no gene."""
    key = name.upper()
    if is_missing(key) or key == "-":
        return ""
    if date := _date(key):
        family, number = _FAMILIES[date["month"]], int(date["day"])
        # 1-Mar and 2-Mar were once either of two genes.
        return "" if family == "MARCHF" and number <= 2 else f"{family}{number}"
    key = re.sub(r"^SEPT?(?=\d+$)", "SEPTIN", re.sub(r"^MARCH(?=\d+$)", "MARCHF", key))
    return re.sub(r"^(ENS[A-Z]*G\d+)\.\d+$|^(\d+)\.0$", r"\1\2", key)


def merge_genes(values: pd.DataFrame, probes: Mapping[str, str]) -> Genes:
    """Map probes to genes, average the columns of one gene, and leave out those of none."""
    names = [probes.get(gene_key(name), name) for name in values.columns]
    keys = [gene_key(name) for name in names]
    dates = [name for name in names if _date(name.upper())]
    shown: dict[str, str] = {}
    for key, name in zip(keys, names, strict=True):
        shown.setdefault(key, key if _date(name.upper()) else name)
    shown.pop("", None)
    notes = []
    if probes:
        mapped = sum(gene_key(name) in probes for name in values.columns)
        notice = Notice.SOME_PROBES_MAPPED if mapped < len(names) else Notice.ALL_PROBES_MAPPED
        notes.append(Message(notice, count=mapped, total=len(names)))
    if dates:
        notes.append(Message(Notice.DATES_UNDONE, ids=listing(dates, 4)))
    if "" in keys:
        notes.append(Message(Notice.BLANK_IDS_LEFT_OUT, count=keys.count("")))
    if repeated := sum(count > 1 for key, count in Counter(keys).items() if key):
        notes.append(Message(Notice.REPEATS_AVERAGED, count=repeated))
    matrix = values.to_numpy(float)
    if len(shown) < len(keys):
        places = pd.Index(list(shown)).get_indexer(pd.Index(keys))
        (kept,) = np.nonzero(places >= 0)
        adder = sparse.csr_array(
            (np.ones(len(kept)), (kept, places[kept])), (len(keys), len(shown))
        )
        with np.errstate(invalid="ignore"):
            matrix = (np.nan_to_num(matrix) @ adder) / (np.isfinite(matrix) @ adder)
    return Genes(np.ascontiguousarray(matrix), list(shown.values()), notes)


def read_probes(paths: Iterable[str | Path]) -> dict[str, str]:
    """Read tables of probes and genes. A probe of several genes, or none, maps to ""."""
    probes: dict[str, str] = {}
    for path in map(Path, [paths] if isinstance(paths, str) else paths):
        sheet = next((rows for rows in read_cells(path) if rows), [])
        rows = [row for row in sheet if not row[0].startswith(("#", "!", "^"))]
        start = next((k for k, row in enumerate(rows) if sum(map(bool, row)) > 1), None)
        if start is None:
            raise InputError(Problem.NOT_A_PROBE_MAP, path=path)
        header = [plain(cell) for cell in rows[start]]
        filled = [k for k, cell in enumerate(rows[start]) if cell]
        named = [header.index(name) for name in _GENE_COLUMNS if name in header]
        probe = next(k for k in filled if k not in named[:1])
        if not named and len(filled) != 2:
            raise InputError(Problem.GENE_COLUMN_UNCLEAR, path=path, columns=listing(rows[start]))
        column = (named or filled[1:])[0]
        for row in rows[start + bool(named) :]:
            cell = row[column] if column < len(row) else ""
            genes = {gene.strip() for gene in re.split("///|[;,|]", cell)}
            gene = genes.pop() if len(genes) == 1 else ""
            key = gene_key(row[probe]) if probe < len(row) else ""
            if key and gene_key(probes.setdefault(key, gene)) != gene_key(gene):
                probes[key] = ""
    return probes


def _date(key: str) -> re.Match[str] | None:
    return next(filter(None, (pattern.fullmatch(key) for pattern in _DATES)), None)
