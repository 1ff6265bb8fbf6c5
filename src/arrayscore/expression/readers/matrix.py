"""What every reader of expression files returns."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from arrayscore.errors import InputError, Message
from arrayscore.expression.readers.messages import Problem
from arrayscore.files.rows import listing

MAX_VALUES = 200_000_000


@dataclass
class Expression:
    """A matrix as its file has it: repeated and blank gene ids are kept, missing values are NaN."""

    values: pd.DataFrame  # samples by genes
    annotations: pd.DataFrame  # samples by what the file says of them, as text
    symbols: dict[str, str] = field(default_factory=dict)  # gene names by id, where given
    notes: list[Message] = field(default_factory=list)


def build(
    path: Path,
    values: Any,
    samples: Sequence[str],
    genes: Sequence[str],
    annotations: dict[str, Sequence[str]] | None = None,
) -> Expression:
    """Check and assemble samples-by-genes values."""
    if not len(samples) or not len(genes):
        raise InputError(Problem.NO_NUMBERS, path=path)
    if "" in samples:
        raise InputError(Problem.SAMPLE_WITHOUT_ID, path=path, number=list(samples).index("") + 1)
    if repeated := [name for name, count in Counter(samples).items() if count > 1]:
        raise InputError(Problem.SAMPLE_IDS_REPEAT, path=path, samples=listing(repeated))
    values = np.require(values, float, "W")
    values[np.isinf(values)] = np.nan  # the log of zero
    index = pd.Index(list(samples), name="sample", dtype=object)
    return Expression(
        pd.DataFrame(values, index, pd.Index(list(genes), name="gene", dtype=object), copy=False),
        pd.DataFrame(annotations or {}, index, dtype=object),
    )


def require_size(path: Path, n_values: int) -> None:
    """Refuse a matrix that is past the limit."""
    if n_values > MAX_VALUES:
        raise InputError(Problem.TOO_MANY_VALUES, path=path, limit=MAX_VALUES)


def numbered(count: int) -> list[str]:
    """Return ids for samples that have none."""
    return [f"sample_{number}" for number in range(1, count + 1)]
