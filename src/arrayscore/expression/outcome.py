"""What is predicted, when it is no class."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from arrayscore.learning.arrays import Integers
from arrayscore.learning.targets import Graded, Survival


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """Each sample's follow-up or number, and what figures call it."""

    target: Graded
    name: str
    time_unit: str | None = None

    @property
    def is_survival(self) -> bool:
        """Whether it is follow-up."""
        return isinstance(self.target, Survival)

    @property
    def kind(self) -> str:
        """What a message calls it."""
        return "follow-up" if self.is_survival else "a number"

    @property
    def columns(self) -> dict[str, np.ndarray]:
        """The truth, as tables of predictions have it."""
        if isinstance(self.target, Survival):
            return {"time": self.target.time, "event": self.target.event.astype(int)}
        return {"label": self.target.values}

    @property
    def counts(self) -> pd.DataFrame:
        """One row that says how much there is to learn from."""
        target = self.target
        if isinstance(target, Survival):
            return pd.DataFrame([{"samples": len(target.time), "events": int(target.event.sum())}])
        values = target.values
        row = {"lowest": values.min(), "median": np.median(values), "highest": values.max()}
        return pd.DataFrame([{"samples": len(values), **row}])

    def of(self, rows: Integers) -> "Outcome":
        """Return that of some samples."""
        return replace(self, target=self.target[rows])
