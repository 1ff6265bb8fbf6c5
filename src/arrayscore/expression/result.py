"""What evaluate, train and predict return."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

import pandas as pd

from arrayscore.errors import Message

_MOST_ROWS = 60


@dataclass(frozen=True)
class Result:
    """A command's main table, the same for reading, what was done, and what was found."""

    table: pd.DataFrame
    summary: pd.DataFrame
    notes: list[Message]
    answer: Sequence[str] = ()

    def _repr_html_(self) -> str:
        """A notebook shows the answer, the summary and the notes."""
        answer = "".join(f"<p>{escape(sentence)}</p>" for sentence in self.answer)
        table = self.summary.to_html(index=False, na_rep="", border=0, max_rows=_MOST_ROWS)
        notes = "".join(f"<li>{escape(note)}</li>" for note in self.notes)
        return f"{answer}{table}<ul>{notes}</ul>"
