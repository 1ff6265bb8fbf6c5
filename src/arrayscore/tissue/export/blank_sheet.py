"""A list of spots for a reader to fill in, which an import reads back."""

from collections.abc import Iterable

import pandas as pd

from arrayscore.files.tables import csv_bytes
from arrayscore.tissue.results.spots import SpotResult


def blank_sheet(spots: Iterable[SpotResult]) -> pd.DataFrame:
    """Return a row for each spot, with an empty column for each marker's main score."""
    rows = [
        {"slide": result.slide, "spot": result.spot.name, result.marker.main_score.name: ""}
        for result in spots
    ]
    return pd.DataFrame(rows).fillna("")


def sheet_bytes(sheet: pd.DataFrame) -> bytes:
    """Return such a list as a CSV file."""
    return csv_bytes(list(sheet.columns), sheet.to_dict("records"))
