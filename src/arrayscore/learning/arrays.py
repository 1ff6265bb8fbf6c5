"""Names for the arrays that the estimators pass around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Seed = int | np.random.RandomState | None
