"""How well a patient's cores agree, and whether slides or blocks differ."""

from dataclasses import dataclass

import pandas as pd
from scipy.stats import kruskal

from arrayscore.learning.agreement import one_way_correlation
from arrayscore.tissue.outcomes.scores import main_score
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.score.kinds import ScoreKind
from arrayscore.tissue.score.markers import Marker


@dataclass(frozen=True, kw_only=True)
class UsedSpots:
    """One marker's spots that count for a patient."""

    score: ScoreKind
    table: pd.DataFrame  # patient, slide, block, marker_status, and that score as ``value``


def used_spots(results: Results, markers: dict[str, Marker]) -> dict[str, UsedSpots]:
    """Return the spots by their marker's key, for each of ``markers`` that has some."""
    by_marker = {}
    for key, marker in markers.items():
        rows = [
            {
                "patient": result.place.core.patient,
                "slide": result.slide,
                "block": result.block,
                **vars(result.answer.scores),
            }
            for result in results.spots.values()
            if (result.marker_name or "") == key and not result.excluded_because
        ]
        table = pd.DataFrame(rows)
        score = main_score(marker, table)
        if score:
            table = table.assign(value=table[score.name]).dropna(subset="value")
            by_marker[key] = UsedSpots(score=score, table=table)
    return by_marker


def replicates_table(by_marker: dict[str, UsedSpots]) -> pd.DataFrame:
    """Measure the concordance of the patients who have two cores or more."""
    rows = []
    for key, spots in by_marker.items():
        replicated = spots.table[spots.table.duplicated("patient", keep=False)]
        if replicated.empty:
            continue
        patients = replicated.groupby("patient")
        values = [scores.to_numpy(float) for _, scores in patients.value]
        spreads = patients.value.max() - patients.value.min()
        status_counts = patients.marker_status.nunique()
        rows.append(
            {
                "marker": key,
                "patients": len(patients),
                "icc": one_way_correlation(values),
                "median_spread": float(spreads.median()),
                "same_status": (status_counts[status_counts > 0] == 1).mean(),
            }
        )
    return pd.DataFrame(rows, columns=["marker", "patients", "icc", "median_spread", "same_status"])


def batch_effect(spots: UsedSpots, batch: str) -> float | None:
    """Test whether the patients' means differ by "slide" or by "block".

    Returns the p-value of a Kruskal-Wallis test, or None if there is nothing to compare.
    """
    means = spots.table.groupby([batch, "patient"]).value.mean()
    batches = [patient_means for _, patient_means in means.groupby(batch)]
    if len(batches) < 2 or means.nunique() < 2:
        return None
    return float(kruskal(*batches).pvalue)
