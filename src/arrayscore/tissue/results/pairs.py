"""How two markers go together among a study's patients."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import median

import numpy as np
import pandas as pd

from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.patients import PatientResult
from arrayscore.tissue.score.kinds import ScoreKind
from arrayscore.tissue.score.markers import Marker, in_usual_order

FEWEST_PATIENTS = 10  # a correlation among fewer says nothing
Z_95 = 1.96


@dataclass(frozen=True, kw_only=True)
class Reading:
    """One patient's result for one marker. A status or a range may come without a ``score``."""

    score: float | None
    group: str | None
    is_referred: bool


@dataclass(frozen=True, kw_only=True)
class MarkerReadings:
    """A marker across the cohort.

    Attributes:
        name: Its key, or the name that keeps an unnamed stain apart.
        label: What it is called.
        kind: The score that is plotted and correlated. A pattern has no order, and gives no score.
        groups: Its statuses in order. Without any, the two sides of the cohort's median.
        cuts: The scores at which its status changes.
        readings: By patient.
    """

    name: str
    label: str
    kind: ScoreKind
    groups: tuple[str, ...]
    cuts: tuple[float, ...]
    readings: dict[str, Reading]


@dataclass(frozen=True)
class Correlation:
    """Spearman's rank correlation, with the ends of its 95% interval."""

    rho: float
    low: float
    high: float


@dataclass(frozen=True, kw_only=True, eq=False)
class MarkerPair:
    """Two markers, among the patients who have a result for both.

    Attributes:
        first, second: The markers.
        patients: A row for each, with ``first_score``, ``second_score``, ``first_group``,
            ``second_group`` and ``refer``, which says that either result needs a pathologist.
        table: The number of patients, by the first marker's group and the second's.
        correlation: Of the two scores. None among too few patients, or if a score never varies.
    """

    first: MarkerReadings
    second: MarkerReadings
    patients: pd.DataFrame
    table: pd.DataFrame
    correlation: Correlation | None


def cohort_readings(results: Results) -> list[MarkerReadings]:
    """Return each marker that some patient has a result for, in the usual order."""
    by_marker: dict[str | None, dict[str, PatientResult]] = defaultdict(dict)
    for (patient, marker_name), result in results.patients.items():
        by_marker[marker_name][patient] = result
    markers = [
        _marker_readings(name or "", results.marker(name), by_marker[name])
        for name in in_usual_order(by_marker)
    ]
    return [marker for marker in markers if marker.readings]


def every_pair(
    markers: Sequence[MarkerReadings], *, settled_only: bool = False
) -> list[MarkerPair]:
    """Return each pair of markers that some patient has both of."""
    pairs = [pair_of(*two, settled_only=settled_only) for two in combinations(markers, 2)]
    return [pair for pair in pairs if len(pair.patients)]


def pair_of(
    first: MarkerReadings, second: MarkerReadings, *, settled_only: bool = False
) -> MarkerPair:
    """Set two markers against each other. ``settled_only`` leaves out referred results."""
    rows = []
    counts = np.zeros((len(first.groups), len(second.groups)), int)
    for patient, one in first.readings.items():
        other = second.readings.get(patient)
        if other is None:
            continue
        is_referred = one.is_referred or other.is_referred
        if settled_only and is_referred:
            continue
        rows.append((patient, one.score, other.score, one.group, other.group, is_referred))
        if one.group and other.group:
            counts[first.groups.index(one.group), second.groups.index(other.group)] += 1
    columns = ["patient", "first_score", "second_score", "first_group", "second_group", "refer"]
    types = {"first_score": float, "second_score": float, "refer": bool}
    patients = pd.DataFrame(rows, columns=columns).astype(types)
    table = pd.DataFrame(
        counts,
        index=pd.Index(first.groups, name=first.label),
        columns=pd.Index(second.groups, name=second.label),
    )
    scores = patients[["first_score", "second_score"]].dropna()
    return MarkerPair(
        first=first, second=second, patients=patients, table=table, correlation=_spearman(scores)
    )


def _spearman(scores: pd.DataFrame) -> Correlation | None:
    """The interval is Fisher's, with the variance of Bonett and Wright (2000)."""
    if len(scores) < FEWEST_PATIENTS or scores.nunique().min() < 2:
        return None
    rho = float(np.corrcoef(scores.rank(), rowvar=False)[0, 1])
    margin = Z_95 * np.sqrt((1 + rho**2 / 2) / (len(scores) - 3))
    with np.errstate(divide="ignore"):  # a perfect correlation lies at infinity
        centre = np.arctanh(rho)
    return Correlation(rho, float(np.tanh(centre - margin)), float(np.tanh(centre + margin)))


def _marker_readings(
    name: str, marker: Marker, patients: Mapping[str, PatientResult]
) -> MarkerReadings:
    kind = marker.headline
    scores: dict[str, float | None] = dict.fromkeys(patients)
    if kind.form != "words":
        scores = {patient: getattr(patients[patient].scores, kind.name) for patient in patients}
    if marker.statuses:
        names = marker.statuses
        groups = {patient: result.scores.marker_status for patient, result in patients.items()}
    else:
        names, groups = _halves(scores, kind)
    readings = {}
    for patient, result in patients.items():
        group = groups.get(patient)
        if group not in names:
            group = None
        if group or scores[patient] is not None:
            readings[patient] = Reading(
                score=scores[patient], group=group, is_referred=result.refer
            )
    return MarkerReadings(
        name=name,
        label=marker.label or "Stain",
        kind=kind,
        groups=names,
        cuts=marker.status.cuts if marker.status and kind == marker.main_score else (),
        readings=readings,
    )


def _halves(
    scores: Mapping[str, float | None], kind: ScoreKind
) -> tuple[tuple[str, ...], dict[str, str | None]]:
    """Split the cohort at its median. Returns the two sides, and each patient's."""
    known = {patient: score for patient, score in scores.items() if score is not None}
    if not known:
        return (), {}
    middle = median(known.values())
    lower = f"≤ {kind.worded(middle)}"
    upper = f"> {kind.worded(middle)}"
    sides = {patient: upper if score > middle else lower for patient, score in known.items()}
    return (lower, upper), dict(sides)
