"""REMARK's tables: the flow from cores to patients analysed, and who those patients are."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from arrayscore.tissue.export.wording import exclusion
from arrayscore.tissue.outcomes.cohort import EXCLUSIONS, Cohort
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.waiting import who_waits

# The stages of the flow. The two that leave something out have a step for each reason.
CORES_ON_MAP = "Patients' cores on the map"
CORES_LEFT_OUT = "Cores left out"
CORES_USED = "Cores scored and used"
PATIENTS_WITH_CORE = "Patients with a core"
PATIENTS_LEFT_OUT = "Patients left out"
PATIENTS_ANALYSED = "Patients analysed"
EVENTS = "Events"
ANALYSED_REFERRED = "Analysed, but awaiting review"
SPOTS_WAITING = "Spots that need a pathologist"
PATIENTS_WAITING = "Patients who need a pathologist"
_STAGES = (
    CORES_ON_MAP,
    CORES_LEFT_OUT,
    CORES_USED,
    PATIENTS_WITH_CORE,
    PATIENTS_LEFT_OUT,
    PATIENTS_ANALYSED,
    EVENTS,
    ANALYSED_REFERRED,
    SPOTS_WAITING,
    PATIENTS_WAITING,
)
MAX_LEVELS = 8  # a column with more numbers is not counted value by value
_TIME = "Time to the event or last follow-up"


def flow_table(cohort: Cohort, results: Results | None) -> pd.DataFrame:
    """Return each marker's steps. Without a study's ``results``, nothing is known of cores."""
    rows = []
    for key in cohort.scores:
        steps = _core_steps(results, key) if results else {}
        steps |= _patient_steps(cohort, key)
        if results:
            steps |= _waiting_steps(results, key)
        rows += [(key, step, count) for step, count in steps.items()]
    return pd.DataFrame(rows, columns=["marker", "step", "count"])


def steps_of(flow: pd.DataFrame, marker_key: str) -> dict[str, int]:
    """Return one marker's counts in a flow table, by step."""
    rows = flow[flow.marker == marker_key]
    return dict(zip(rows.step, rows["count"], strict=True))


def reasons_at(steps: Mapping[str, int], stage: str) -> dict[str, int]:
    """Return how many a stage leaves out for each reason."""
    start = f"{stage}: "
    return {step.removeprefix(start): n for step, n in steps.items() if step.startswith(start)}


def stage_of(step: str) -> int:
    """Return a number by which the steps of several markers can be put in order."""
    stage, _, _ = step.partition(":")
    return _STAGES.index(stage)


def characteristics_table(cohort: Cohort) -> pd.DataFrame:
    """Describe each marker's analysed patients beside those who were left out."""
    follow_up = cohort.follow_up.set_axis([_TIME, "Event"], axis=1)
    traits = cohort.traits.rename(columns=cohort.labels)
    traits = traits.rename(columns={name: f"{name} (sheet)" for name in follow_up})
    follow_up["Event"] = follow_up.Event.map({0: "no", 1: "yes"})
    known = follow_up.join(traits)

    rows = []
    for key, scores in cohort.scores.items():
        included = scores.index[scores.excluded == ""]
        excluded = scores.index[scores.excluded != ""]
        rows.append((key, "Patients", str(len(included)), str(len(excluded))))
        for name, values in known.items():
            of_included = dict(_describe(str(name), values, included))
            of_excluded = dict(_describe(str(name), values, excluded))
            rows += [(key, line, text, of_excluded[line]) for line, text in of_included.items()]
    return pd.DataFrame(rows, columns=["marker", "characteristic", "included", "excluded"])


def _core_steps(results: Results, marker_key: str) -> dict[str, int]:
    on_map = sum(
        patient.spots_total
        for (_, key), patient in results.patients.items()
        if (key or "") == marker_key
    )
    spots = [
        result
        for result in results.spots.values()
        if result.patient_key and (result.marker_name or "") == marker_key
    ]
    left_out = Counter(exclusion(result.excluded_because) for result in spots)
    used = left_out.pop(None, 0)
    left_out["not found on a slide"] = on_map - len(spots)

    steps = {CORES_ON_MAP: on_map}
    for why, count in left_out.most_common():
        if count:
            steps[f"{CORES_LEFT_OUT}: {why}"] = count
    steps[CORES_USED] = used
    return steps


def _waiting_steps(results: Results, marker_key: str) -> dict[str, int]:
    """The study's own count, for one marker. Some of these are among those left out."""
    spots = [spot for spot in results.spots.values() if (spot.marker_name or "") == marker_key]
    patients = {key: row for key, row in results.patients.items() if (key[1] or "") == marker_key}
    waiting = who_waits(spots, patients)
    if not waiting.spots and not waiting.patients:
        return {}
    return {SPOTS_WAITING: waiting.spots, PATIENTS_WAITING: len(waiting.patients)}


def _patient_steps(cohort: Cohort, marker_key: str) -> dict[str, int]:
    left_out = Counter(cohort.scores[marker_key].excluded)
    steps = {PATIENTS_WITH_CORE: left_out.total()}
    for why in EXCLUSIONS:
        if left_out[why]:
            steps[f"{PATIENTS_LEFT_OUT}: {why}"] = left_out[why]
    analysed = cohort.analysed(marker_key)
    steps[PATIENTS_ANALYSED] = len(analysed)
    steps[EVENTS] = int(analysed.event.sum())
    if analysed.refer.any():
        steps[ANALYSED_REFERRED] = int(analysed.refer.sum())
    return steps


def _describe(
    name: str, column: "pd.Series[Any]", patients: "pd.Index[Any]"
) -> Iterator[tuple[str, str]]:
    """Yield a column's lines, which are the same for any patients, with what these ones have."""
    values = column.loc[patients]
    levels = sorted(column.dropna().unique())
    is_number = column.dtype.kind == "f"
    if not is_number or (len(levels) <= MAX_LEVELS and name != _TIME):
        for level in levels:
            line = f"{name}: {level:g}" if is_number else f"{name}: {level}"
            yield line, _share(values == level)
    else:
        yield f"{name}, median (quartiles)", _median(values)
    if column.isna().any():
        yield f"{name}: unknown", _share(values.isna())


def _share(holds: "pd.Series[bool]") -> str:
    if holds.empty:
        return ""
    return f"{holds.sum()} ({holds.mean():.0%})"


def _median(values: "pd.Series[Any]") -> str:
    if not values.count():
        return ""
    lower, median, upper = values.quantile([0.25, 0.5, 0.75])
    return f"{median:.4g} ({lower:.4g} to {upper:.4g})"
