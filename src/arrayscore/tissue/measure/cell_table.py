"""The table of a spot's cells."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from arrayscore.tissue.measure.nuclei import CALLS, with_calls


def cell_table(columns: Mapping[str, ArrayLike]) -> pd.DataFrame:
    """Return the table for measured columns."""
    return with_calls(pd.DataFrame(dict(columns), dtype=np.float32))


def stored_columns(cells: pd.DataFrame) -> dict[str, NDArray[np.float32]]:
    """Return the columns that a study stores, from which `cell_table` makes the table again."""
    return {name: cells[name].to_numpy(np.float32) for name in cells if name not in CALLS}
