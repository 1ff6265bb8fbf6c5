"""REMARK's tables: the flow from cores to patients analysed, and who those patients are."""

from collections import Counter
from typing import Any

import pandas as pd

from arrayscore.tissue.export.wording import exclusion
from arrayscore.tissue.outcomes.cohort import REASONS, Cohort
from arrayscore.tissue.outcomes.scores import Scored

MAX_LEVELS = 8


def flow(scored: Scored, cohort: Cohort) -> pd.DataFrame:
    """Return each marker's steps. A table of patients knows nothing of cores."""
    rows = []
    for key, patients in cohort.markers.items():
        steps = []
        if results := scored.results:
            cores = sum(
                own.spots_total for (_, k), own in results.patients.items() if (k or "") == key
            )
            spots = [
                own
                for own in results.spots.values()
                if own.patient_key and (own.marker_name or "") == key
            ]
            left_out = Counter(exclusion(own.excluded_because) for own in spots)
            used = left_out.pop(None, 0)
            left_out["not found on a slide"] = cores - len(spots)
            steps += [("Patients' cores on the map", cores)]
            steps += [
                (f"Cores left out: {why}", count) for why, count in left_out.most_common() if count
            ]
            steps += [("Cores scored and used", used)]
        reasons = Counter(patients.excluded)
        steps += [("Patients with a core", len(patients))]
        steps += [(f"Patients left out: {why}", reasons[why]) for why in REASONS if reasons[why]]
        steps += [
            ("Patients analysed", reasons[""]),
            ("Events", int(cohort.analysed(key).event.sum())),
        ]
        rows += [(key, *step) for step in steps]
    return pd.DataFrame(rows, columns=["marker", "step", "count"])


def characteristics(cohort: Cohort) -> pd.DataFrame:
    """Describe each marker's analysed patients beside those who were left out."""
    rows = []
    follow_up = cohort.follow_up.set_axis(["Follow-up time", "Event"], axis=1)
    known = follow_up.join(cohort.traits.rename(columns={n: f"{n} (sheet)" for n in follow_up}))
    for key, patients in cohort.markers.items():
        sides = [
            known.loc[patients.index[(patients.excluded == "") == wanted]]
            for wanted in (True, False)
        ]
        rows.append((key, "Patients", *(str(len(side)) for side in sides)))
        for name, values in known.items():
            levels, is_number = sorted(values.dropna().unique()), values.dtype.kind == "f"
            columns = [side[str(name)] for side in sides]
            if len(levels) <= MAX_LEVELS and name != "Follow-up time":
                for level in levels:
                    text = f"{name}: {level:g}" if is_number else f"{name}: {level}"
                    rows.append((key, text, *(_share(own == level) for own in columns)))
            elif is_number:
                rows.append((key, f"{name}, median (quartiles)", *map(_median, columns)))
            else:
                continue  # names and free text
            if values.isna().any():
                rows.append((key, f"{name}: unknown", *(_share(own.isna()) for own in columns)))
    return pd.DataFrame(rows, columns=["marker", "characteristic", "included", "excluded"])


def _share(hits: "pd.Series[bool]") -> str:
    return f"{hits.sum()} ({hits.mean():.0%})" if len(hits) else ""


def _median(values: "pd.Series[Any]") -> str:
    return (
        "{:.4g} ({:.4g} to {:.4g})".format(*values.quantile([0.5, 0.25, 0.75]))
        if values.count()
        else ""
    )
