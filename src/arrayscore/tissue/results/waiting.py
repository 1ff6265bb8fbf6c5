"""Who needs a pathologist. Every page, table and report counts by `SpotResult.refer`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from arrayscore.tissue.results.patients import PatientResult, Replicate
from arrayscore.tissue.results.spots import PatientKey, SpotResult
from arrayscore.tissue.score.reasons import Why, has_any


@dataclass(frozen=True, kw_only=True)
class Waiting:
    """What is left to do in a study.

    Attributes:
        spots: How many spots need a pathologist. They are the desk's queue.
        patients: Who is referred for any marker.
        beyond_review: Those of them for whom no spot is left to look at.
        unanalysed: How many spots await only the machine. They are in no other count.
    """

    spots: int
    patients: frozenset[str]
    beyond_review: frozenset[str]
    unanalysed: int


def who_waits(spots: Iterable[SpotResult], patients: Mapping[PatientKey, PatientResult]) -> Waiting:
    """Count a study's spots and patients."""
    referred_spots = 0
    unanalysed = 0
    with_a_spot = set()
    for result in spots:
        if result.refer:
            referred_spots += 1
            with_a_spot.add(result.place.core.patient)
        elif result.awaits_analysis:
            unanalysed += 1
    referred = frozenset(patient for (patient, _), result in patients.items() if result.refer)
    return Waiting(
        spots=referred_spots,
        patients=referred,
        beyond_review=referred - with_a_spot,
        unanalysed=unanalysed,
    )


def could_clear(patient: PatientResult, spot: Replicate) -> bool:
    """Say whether a reader's word on one of a patient's spots could lift her referral."""
    if not patient.refer or spot.excluded_because:
        return False
    if not spot.read or has_any(patient.reasons, Why.ISH_UNEXPECTED):
        return True
    return patient.needs_tumour and not spot.confirmed_tumour
