"""What differs between two states of a study: for patients, spots and readers' decisions."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from arrayscore.tissue.export.tables import patient_row
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.patients import PatientResult
from arrayscore.tissue.results.spots import PatientKey, SpotResult
from arrayscore.tissue.score import kinds
from arrayscore.tissue.score.markers import Marker
from arrayscore.tissue.study.log import PLACE, Between, Entry

Values = Mapping[str, Any]  # a patient's, by column of patients.csv
REFER = "refer"


@dataclass(frozen=True)
class PatientChange:
    """A patient's scores, status and referral for one marker. None is having no row.

    The ranges are those of scores that have no single value, as when a reader gave "<1".
    """

    patient: str
    marker: Marker
    before: Values | None
    after: Values | None
    ranges_before: Mapping[str, Between] = field(default_factory=dict)
    ranges_after: Mapping[str, Between] = field(default_factory=dict)

    @property
    def columns(self) -> list[str]:
        """The columns that differ, where she has a row both before and after."""
        if self.before is None or self.after is None:
            return []
        return [name for name in self.before if self.before[name] != self.after[name]]


@dataclass(frozen=True)
class MovedDecision:
    """What some readers decided on a spot, which now counts for someone else. None is nobody.

    With the same patient before and after, it has met a later decision, which overrules it.
    """

    spot: str
    readers: tuple[str, ...]
    before: str | None
    after: str | None


@dataclass(frozen=True)
class Effects:
    """``spots`` names those that stay in the tables with another class, score or referral."""

    patients: tuple[PatientChange, ...] = ()
    decisions: tuple[MovedDecision, ...] = ()
    spots: tuple[str, ...] = ()
    added_spots: int = 0
    dropped_spots: int = 0
    awaits_analysis: bool = False  # more will change once some spots are analysed


def effects_between(before: Results, after: Results) -> Effects:
    """Compare the results of two states of one study."""
    patients = []
    for key in after.patients | before.patients:
        marker = after.marker(key[1]) if key in after.patients else before.marker(key[1])
        change = patient_change(key, marker, before.patients.get(key), after.patients.get(key))
        if change:
            patients.append(change)
    changed_spots = [
        full_name(result)
        for spot_id, result in after.spots.items()
        if spot_id in before.spots and _shown(result) != _shown(before.spots[spot_id])
    ]
    old_places = _places_only_in(before, after)
    new_places = _places_only_in(after, before)
    return Effects(
        patients=tuple(patients),
        decisions=_moved_decisions(before, after),
        spots=tuple(changed_spots),
        added_spots=(new_places - old_places).total(),
        dropped_spots=(old_places - new_places).total(),
    )


def patient_change(
    key: PatientKey, marker: Marker, before: PatientResult | None, after: PatientResult | None
) -> PatientChange | None:
    """Return how a patient's row has changed, if it has."""
    if before == after:
        return None
    old_values = compared_values(key, marker, before) if before else None
    new_values = compared_values(key, marker, after) if after else None
    if old_values == new_values:
        return None
    return PatientChange(
        patient=key[0],
        marker=marker,
        before=old_values,
        after=new_values,
        ranges_before=_ranges(before),
        ranges_after=_ranges(after),
    )


def _ranges(result: PatientResult | None) -> dict[str, Between]:
    if result is None:
        return {}
    scores = result.scores
    ends = {
        kinds.PERCENT.name: (scores.percent_low, scores.percent_high),
        kinds.CPS.name: (scores.cps_low, scores.cps_high),
    }
    ranges = {}
    for name, (low, high) in ends.items():
        if low is not None and high is not None and (low, high) != (0, 100):
            ranges[name] = Between(low, high)
    return ranges


def compared_values(key: PatientKey, marker: Marker, result: PatientResult) -> Values:
    """Return a patient's status, scores and referral."""
    row = patient_row(key, result)
    names = [kinds.STATUS.name, marker.headline.name, *kinds.KINDS, REFER]
    return {name: row[name] for name in names if name in row}


def full_name(result: SpotResult) -> str:
    """Return a spot's name with its slide's."""
    return f"{result.slide}/{result.spot.name}"


def _places_only_in(results: Results, other: Results) -> Counter[tuple[int, str]]:
    """A spot whose circle was moved has a new id, but keeps its row of the tables."""
    spots = [result.spot for spot_id, result in results.spots.items() if spot_id not in other.spots]
    return Counter((spot.slide_id, spot.name) for spot in spots)


def _shown(result: SpotResult) -> object:
    answer = result.answer
    return answer.status, answer.tissue_class, answer.scores, result.refer, result.patient_key


def _moved_decisions(before: Results, after: Results) -> tuple[MovedDecision, ...]:
    old_spots = _spots_by_entry(before)
    new_spots = _spots_by_entry(after)
    in_force_before = {_identity(entry) for entry in before.log if not entry.undone}
    in_force_after = {_identity(entry) for entry in after.log if not entry.undone}
    displaced = set()
    if in_force_after == in_force_before:  # so no new decision is what overrules them
        displaced = _in_verdicts(before) - _in_verdicts(after)
    readers: dict[tuple[str, str | None, str | None], dict[str, None]] = defaultdict(dict)
    for entry in after.log:
        identity = _identity(entry)
        if entry.undone or identity not in in_force_before or not _can_move(entry):
            continue
        old_spot = old_spots.get(identity)
        new_spot = new_spots.get(identity)
        old_patient = old_spot.place.core.patient if old_spot else None
        new_patient = new_spot.place.core.patient if new_spot else None
        shown_spot = old_spot or new_spot
        if shown_spot and (old_patient != new_patient or (new_patient and identity in displaced)):
            readers[full_name(shown_spot), old_patient, new_patient][entry.reader] = None
    return tuple(
        MovedDecision(spot=spot, readers=tuple(names), before=old_patient, after=new_patient)
        for (spot, old_patient, new_patient), names in readers.items()
    )


def _can_move(entry: Entry) -> bool:
    """A move says whose a spot is, and a patient's own result stays hers."""
    is_a_patients = bool(entry.core and entry.core.patient)
    return entry.field != PLACE and not is_a_patients


def _spots_by_entry(results: Results) -> dict[object, SpotResult]:
    return {
        _identity(entry): result for result in results.spots.values() for entry in result.entries
    }


def _in_verdicts(results: Results) -> set[object]:
    identities: set[object] = set()
    for result in results.spots.values():
        identities.update(map(_identity, result.verdict.fields.values()))
    return identities


def _identity(entry: Entry) -> object:
    return entry.action.id, entry.field, entry.spot_id, entry.slide_id, entry.core
