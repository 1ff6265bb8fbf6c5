"""Writing tables that spreadsheets will open."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from arrayscore.errors import InputError
from arrayscore.files.atomic import require_writable, write_table
from arrayscore.files.guarding import as_text
from arrayscore.files.messages import Problem

_WORDED = (str, bool)


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Mapping[Any, Any]]) -> None:
    """Write the named columns. An absent value is an empty cell."""
    write_table(path, csv_bytes(columns, rows))


def csv_bytes(columns: Sequence[str], rows: Iterable[Mapping[Any, Any]]) -> bytes:
    """Return what `write_csv` writes."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_cell, columns))
    for row in rows:
        values = map(row.get, columns)  # most are numbers or empty, and need no call
        writer.writerow([_cell(value) if isinstance(value, _WORDED) else value for value in values])
    return text.getvalue().encode("utf-8-sig")  # Excel needs the mark


def write_frame(path: Path, frame: pd.DataFrame) -> None:
    """Write a data frame without its index, to six decimals but for p-values."""
    tiny = [
        name
        for name in frame
        if re.match(r"(fdr|p(_uncorrected|_proportional|_without_referred)?)$", str(name))
    ]
    cells = frame.round({name: 6 for name in frame if name not in tiny}).astype(object)
    write_csv(path, list(frame.columns), cells.where(frame.notna(), None).to_dict("records"))


def write_frames(folder: Path, frames: Mapping[str, pd.DataFrame | None]) -> None:
    """Write a run's tables by name, and take away an earlier run's where this one has None."""
    earlier_run = (folder / "report.html").exists()
    for name, frame in frames.items():
        if frame is not None:
            write_frame(folder / f"{name}.csv", frame)
        elif earlier_run:
            (folder / f"{name}.csv").unlink(missing_ok=True)


def require_apart(outputs: Iterable[Path], inputs: Iterable[Path | str | None]) -> None:
    """Refuse outputs that cannot be written, or would replace a file being read."""
    read = [Path(path) for path in inputs if path and Path(path).is_file()]
    for output in outputs:
        require_writable(output)
        if output.exists() and any(output.samefile(path) for path in read):
            raise InputError(Problem.OUTPUT_IS_AN_INPUT, path=output)


def _cell(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return as_text(value) if isinstance(value, str) else value
