"""AnnData files, read with h5py alone: the anndata package would hold pandas to an old release.

anndata has written its tables in three ways:

- From 0.8, a table is a group of columns. A column with categories or gaps is a group itself.
- In 0.7, a column of codes refers to its categories by an attribute.
- Before that, a table is one array of records, and its categories are under ``uns``.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from arrayscore.errors import InputError
from arrayscore.expression.readers.matrix import Expression, build, require_size
from arrayscore.expression.readers.messages import Problem
from arrayscore.expression.readers.table import SYMBOL_NAMES
from arrayscore.files.rows import plain, require_file
from arrayscore.learning.arrays import Floats

Node = Any  # a group or an array in the file
_SPARSE_FORMS = {"csr": sparse.csr_array, "csc": sparse.csc_array}


@dataclass(frozen=True)
class _Table:
    """What a file says of its samples, or of its genes, as text. A missing value is empty."""

    ids: list[str]
    columns: dict[str, list[str]]


def read_h5ad(path: Path) -> Expression:
    """Read ``X``, with ``obs`` as the annotations and the gene symbols in ``var``."""
    require_file(path)
    try:
        import h5py
    except ImportError:
        raise InputError(Problem.NEEDS_H5PY, path=path) from None
    try:
        with h5py.File(path, "r") as file:
            samples = _read_table(file["obs"])
            genes = _read_table(file["var"])
            values = _read_values(path, file, (len(samples.ids), len(genes.ids)))
    except InputError:
        raise
    except (OSError, RuntimeError, LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(Problem.NOT_H5AD, path=path, cause=type(error).__name__) from None
    expression = build(path, values, samples.ids, genes.ids, dict(samples.columns))
    for name, symbols in genes.columns.items():
        if plain(name) in SYMBOL_NAMES:
            pairs = zip(genes.ids, symbols, strict=True)
            expression.symbols = {gene: symbol for gene, symbol in pairs if symbol}
    return expression


def _is_group(node: Node) -> bool:
    return isinstance(node, Mapping)


def _read_values(path: Path, file: Node, shape: tuple[int, int]) -> Floats:
    """Return ``X`` as a dense array of the given shape: samples by genes."""
    if "X" not in file or file["X"].attrs.get("encoding-type") == "null":
        raise InputError(Problem.H5AD_WITHOUT_X, path=path)
    require_size(path, shape[0] * shape[1])
    matrix = file["X"]
    if not _is_group(matrix):
        if matrix.shape != shape:
            raise ValueError("X does not fit obs and var")
        return np.asarray(matrix[()], float)
    form = _text(matrix.attrs.get("encoding-type") or matrix.attrs["h5sparse_format"])
    parts = (matrix["data"][()], matrix["indices"][()], matrix["indptr"][()])
    values = _SPARSE_FORMS[form.removesuffix("_matrix")](parts, shape=shape, dtype=float)
    values.check_format(full_check=True)  # SciPy would follow a damaged index out of its array
    return np.asarray(values.toarray())


def _read_table(node: Node) -> _Table:
    table = _read_columns(node) if _is_group(node) else _read_records(node)
    if any(len(cells) != len(table.ids) for cells in table.columns.values()):
        raise ValueError("the columns differ in length")
    return table


def _read_columns(group: Node) -> _Table:
    names = [_text(name) for name in np.atleast_1d(group.attrs["column-order"])]
    return _Table(
        ids=_read_column(group[_text(group.attrs["_index"])]),
        columns={name: _read_column(group[name]) for name in names},
    )


def _read_column(node: Node) -> list[str]:
    if "categories" in node.attrs:
        categories = node.file[node.attrs["categories"]]
        return _decode(node[()], _read_column(categories))
    if not _is_group(node):
        return _texts(node[()])
    if "codes" in node:
        return _decode(node["codes"][()], _read_column(node["categories"]))
    pairs = zip(_read_column(node["values"]), node["mask"][()], strict=True)
    return ["" if is_missing else text for text, is_missing in pairs]


def _read_records(array: Node) -> _Table:
    records = array[()]
    id_name, *names = records.dtype.names
    columns = {}
    for name in names:
        cells = records[name]
        stored = array.file.get(f"uns/{name}_categories")
        categories = [] if stored is None else _texts(stored[()])
        # The file does not say whether the categories are those of obs or of var.
        if categories and cells.dtype.kind in "iu" and (cells < len(categories)).all():
            columns[name] = _decode(cells, categories)
        else:
            columns[name] = _texts(cells)
    return _Table(ids=_texts(records[id_name]), columns=columns)


def _decode(codes: np.ndarray, categories: list[str]) -> list[str]:
    """A code is a place among the categories, or -1 for a missing value."""
    return [categories[code] if code >= 0 else "" for code in codes]


def _texts(values: np.ndarray) -> list[str]:
    return [_text(value) for value in np.atleast_1d(values).tolist()]


def _text(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, float) and np.isnan(value):
        return ""
    return str(value)
