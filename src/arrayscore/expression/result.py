"""What evaluate, train and predict return, and the tables that they write."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

import pandas as pd

from arrayscore.errors import Message
from arrayscore.expression import explanation
from arrayscore.expression.values import LEVELLED_INTENSITIES, SCALES, Preparation
from arrayscore.files.report import PAGE
from arrayscore.files.tables import write_frames

TABLES = (
    *("accuracy.csv", "predictions.csv", "comparisons.csv", "sweep.csv", "intervals.csv"),
    *("batches.csv", "signature.csv", "gene_counts.csv", "genes_chosen.csv", "depth_genes.csv"),
    *("ranked_genes.csv", "adjusted.csv", "class_measures.csv", "cuts.csv"),
)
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


def with_scale_of(preparation: Preparation, notes: list[Message]) -> list[Message]:
    """Restate how the values were read, since training may have fallen back on ranks."""
    scales = [*SCALES.values(), LEVELLED_INTENSITIES]
    return [preparation.notice if note in scales else note for note in notes]


def write_tables(folder: Path, **tables: pd.DataFrame | None) -> None:
    """An earlier run's explanation goes too, since a frozen model's test writes none."""
    for name in explanation.FILES if (folder / PAGE).exists() else ():
        (folder / name).unlink(missing_ok=True)
    write_frames(folder, dict.fromkeys(Path(name).stem for name in TABLES) | tables)
