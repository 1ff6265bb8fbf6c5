"""Matrices and labels that are already in memory: pandas, AnnData, or a file that was read.

AnnData is known by its attributes, so that the package need not be installed.
"""

from collections.abc import Collection, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_integer_dtype, is_numeric_dtype
from scipy import sparse

from arrayscore.errors import InputError
from arrayscore.expression.readers.matrix import Expression, build, require_size
from arrayscore.expression.readers.messages import Problem
from arrayscore.expression.readers.table import (
    GENE_NAMES,
    PATIENT_NAMES,
    SAMPLE_NAMES,
    SYMBOL_NAMES,
    Table,
    describes_matrix,
    genes_are_rows,
    to_expression,
)
from arrayscore.files.numbers import looks_numeric
from arrayscore.files.rows import Row, is_missing, plain


class AnnData(Protocol):
    """What is read of an ``anndata.AnnData``."""

    X: Any
    obs: Any
    var: Any


Matrix = str | Path | pd.DataFrame | AnnData | Expression
# A file, an annotation's name, a table or Series with ids, or values in the matrix's order.
About = str | Path | pd.DataFrame | pd.Series | Mapping[Any, Any] | Sequence[Any] | np.ndarray
MATRIX, OTHER, LABELS = "the matrix", "the other matrix", "the labels"


def is_path(source: object) -> bool:
    """Say whether this names something, and is not the data itself."""
    return isinstance(source, str | PathLike)


def named(source: Any, otherwise: str = MATRIX) -> Path:
    """Return what messages call a source."""
    return Path(source if is_path(source) else otherwise)


def paths_among(*sources: Any) -> list[Path]:
    """Return those of some sources that may be files."""
    return [Path(source) for source in sources if is_path(source)]


def matrix_in_memory(
    data: Any, genes_in: str | None, samples: Collection[str], genes: Collection[str]
) -> Expression:
    """Return a copy of the data, checked as a file would be."""
    if isinstance(data, Expression):
        copy = _samples_by_genes(data.values, data.values.index, data.values.columns)
        about = data.annotations.set_axis(_texts(data.annotations.index))
        copy.annotations = _as_text(about.reindex(copy.values.index))
        copy.symbols = dict(data.symbols)
        copy.notes = list(data.notes)
        return copy
    if isinstance(data, pd.DataFrame):
        return _from_frame(data, genes_in, samples, genes)
    if all(hasattr(data, name) for name in ("X", "obs", "var")):
        return _from_anndata(data)
    raise InputError(Problem.NOT_A_MATRIX, kind=type(data).__name__)


def ids_in(about: Any) -> set[str]:
    """Return the texts that may be samples' ids, which show the way that a matrix lies."""
    if not _has_ids(about):
        return set()
    table = _as_table(about, "label")
    columns = [table.index, *(cells for _, cells in table.items())]
    return {text for cells in columns for text in _texts(cells)}


def direction_by_labels(matrix: Any, about: Any) -> str | None:
    """Say where a DataFrame's genes lie, if the labels are one of its columns or a list."""
    if not isinstance(matrix, pd.DataFrame) or _has_ids(about):
        return None
    if isinstance(about, str) and about in matrix.columns:
        return "columns"
    if np.ndim(about) != 1:
        return None
    return "columns" if len(about) == len(matrix) else "rows"


def table_rows(about: Any, samples: Sequence[str], heading: str, path: Path) -> list[Row]:
    """Write a table, or one column under ``heading``, as the rows that its file would have."""
    if not _has_ids(about):
        if np.ndim(about) != 1 or len(about) != len(samples):
            raise InputError(Problem.LABELS_OF_OTHER_SIZE, path=path, samples=len(samples))
        about = pd.Series(list(about), list(samples))
    table = _as_table(about, heading)
    columns = [[_text(name), *_texts(cells)] for name, cells in table.items()]
    if _index_has_ids(table, samples):
        name = _text(table.index.name)
        ids_heading = name if plain(name) in PATIENT_NAMES else "sample"
        columns.insert(0, [ids_heading, *_texts(table.index)])
    return [list(row) for row in zip(*columns, strict=True)]


def _index_has_ids(table: pd.DataFrame, samples: Sequence[str]) -> bool:
    """Row numbers match numbered samples by accident, so they count only as a last resort."""
    if table.index.name is not None or not is_integer_dtype(table.index):
        return True
    if any(plain(_text(name)) in (*SAMPLE_NAMES, "id") for name in table.columns):
        return False
    numbers = set(_texts(table.index))
    if any(set(_texts(cells)) >= set(samples) for _, cells in table.items()):
        return False
    return table.shape[1] == 1 or numbers <= set(samples) or numbers >= set(samples)


def _has_ids(about: Any) -> bool:
    return isinstance(about, pd.DataFrame | pd.Series | Mapping)


def _as_table(about: Any, heading: str) -> pd.DataFrame:
    if isinstance(about, pd.DataFrame):
        return about
    column = pd.Series(about)
    return column.to_frame(heading if column.name is None else column.name)


def _from_frame(
    frame: pd.DataFrame, genes_in: str | None, samples: Collection[str], genes: Collection[str]
) -> Expression:
    path = Path(MATRIX)
    require_size(path, frame.size)
    frame = _indexed_by_ids(frame)
    headings = _texts(frame.columns)
    is_text = np.array([describes_matrix(heading) for heading in headings], bool)
    for place, dtype in enumerate(frame.dtypes):
        if not is_text[place] and (is_bool_dtype(dtype) or not is_numeric_dtype(dtype)):
            is_text[place] = _holds_words(_texts(frame.iloc[:, place]))
    numbers = frame.loc[:, ~is_text]
    describes = np.array([describes_matrix(name) for name in _texts(frame.index)], bool)
    table = Table(
        corner=_text(frame.index.name),
        rows=_texts(frame.index[~describes]),
        columns=_texts(numbers.columns),
        values=_numbers(numbers.loc[~describes]),
        about_rows={
            _text(name): _texts(cells) for name, cells in frame.loc[~describes, is_text].items()
        },
        about_columns={_text(name): _texts(row) for name, row in numbers.loc[describes].iterrows()},
    )
    if genes_in:
        in_rows = genes_in == "rows"
    elif is_integer_dtype(frame.index) and is_integer_dtype(frame.columns):
        in_rows = False  # numbers on both sides tell nothing, so it lies as in scikit-learn
    else:
        in_rows = genes_are_rows(table, samples, genes)
    return to_expression(path, table, genes_in_rows=in_rows)


def _indexed_by_ids(frame: pd.DataFrame) -> pd.DataFrame:
    """A file that was read without ``index_col`` has its ids in the first column."""
    if frame.empty or frame.index.name is not None or not is_integer_dtype(frame.index):
        return frame
    first = frame.iloc[:, 0]
    is_named = plain(_text(first.name)) in (*GENE_NAMES, *SAMPLE_NAMES, "id", "unnamed_0")
    if is_named or (not is_numeric_dtype(first) and first.nunique() > len(first) / 2):
        return frame.iloc[:, 1:].set_axis(pd.Index(first))
    return frame


def _holds_words(cells: Row) -> bool:
    given = [cell for cell in cells if not is_missing(cell)]
    return sum(map(looks_numeric, given)) < len(given) / 2


def _numbers(frame: pd.DataFrame) -> np.ndarray:
    try:
        return frame.to_numpy(float, copy=True, na_value=np.nan)
    except (TypeError, ValueError):
        pass
    values = np.empty(frame.shape)
    for (row, column), cell in np.ndenumerate(frame.to_numpy(object)):
        try:
            values[row, column] = np.nan if is_missing(_text(cell)) else float(cell)
        except (TypeError, ValueError):
            raise InputError(
                Problem.NOT_A_NUMBER,
                path=MATRIX,
                cell=_text(cell)[:40],
                row=_text(frame.index[row])[:40],
                column=_text(frame.columns[column])[:40],
            ) from None
    return values


def _from_anndata(data: AnnData) -> Expression:
    if data.X is None:
        raise InputError(Problem.H5AD_WITHOUT_X, path=MATRIX)
    require_size(Path(MATRIX), len(data.obs) * len(data.var))
    values = data.X[:, :]  # which reads a matrix that is still on disk
    values = values.toarray() if sparse.issparse(values) else np.asarray(values)
    expression = _samples_by_genes(pd.DataFrame(values), data.obs.index, data.var.index)
    expression.annotations = _as_text(data.obs.set_axis(expression.values.index))
    for name, symbols in data.var.items():
        if plain(_text(name)) in SYMBOL_NAMES:
            pairs = zip(expression.values.columns, _texts(symbols), strict=True)
            expression.symbols = {gene: symbol for gene, symbol in pairs if symbol}
    return expression


def _samples_by_genes(values: pd.DataFrame, samples: Any, genes: Any) -> Expression:
    return build(Path(MATRIX), _numbers(values), _texts(samples), _texts(genes))


def _as_text(table: pd.DataFrame) -> pd.DataFrame:
    columns = {_text(name): _texts(cells) for name, cells in table.items()}
    return pd.DataFrame(columns, table.index, dtype=object)


def _texts(values: Any) -> list[str]:
    return [_text(value) for value in values]


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value.strip()
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    if isinstance(value, float | np.floating):
        return f"{value:.15g}"
    if isinstance(value, pd.Timestamp):
        return value.date().isoformat()
    if isinstance(value, pd.Timedelta):
        return _text(value / pd.Timedelta(days=1))
    return str(value)
