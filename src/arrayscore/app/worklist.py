"""Which spots an open sitting is shown, and in what order."""

from collections import Counter
from collections.abc import Collection

from arrayscore.tissue.results.chances import chance_of_other_status
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.spots import PatientKey, SpotResult
from arrayscore.tissue.score.reasons import FAULTS, Why, has_any
from arrayscore.tissue.score.referral import MIN_NUCLEI

PRIORITIES = ("could change a status", "its patient is referred", "referred")
COULD_CHANGE_A_STATUS, PATIENT_IS_REFERRED, REFERRED = range(len(PRIORITIES))
SPOTS_TO_TEACH_ON = 12
DOUBTFUL_STATUS = 0.15  # the entropy from which the status of a spot without a patient is in doubt
UNMEASURED_CHANCE = 0.25  # by judgement, of a doubt that no interval holds, such as benign ducts
_MEASURED_DOUBTS = (Why.POOLED_CROSSES_CUTOFF, Why.POOLED_FEW_NUCLEI)


def priority(results: Results, result: SpotResult) -> int | None:
    """Return an index into ``PRIORITIES``, or None if the spot needs no look."""
    if not result.refer:
        return None
    if not result.patient_key:
        entropy = result.measured.entropies.get("marker_status", 0)
        if result.place.core.role != "control" and entropy > DOUBTFUL_STATUS:
            return COULD_CHANGE_A_STATUS
        return REFERRED
    patient = results.patients[result.patient_key]
    if patient.status_in_doubt:
        return COULD_CHANGE_A_STATUS
    return PATIENT_IS_REFERRED if patient.refer else REFERRED


def open_spots(results: Results) -> list[SpotResult]:
    """Return the spots that need a look, by the chance that it changes a patient's status.

    A patient's spots of one marker stay together.
    """
    ranks = {}
    for spot_id, result in results.spots.items():
        rank = priority(results, result)
        if rank is not None:
            chance = round(chance_of_change(results, result), 2)
            ranks[spot_id] = -chance, rank, result.place.core.patient or ""
    return [results.spots[spot_id] for spot_id in sorted(ranks, key=ranks.__getitem__)]


def chance_of_change(results: Results, result: SpotResult) -> float:
    """Return the chance that a look at a spot and its replicates changes its patient's status."""
    if not result.patient_key or not result.marker.statuses:
        return 0.0
    patient = results.patients[result.patient_key]
    if not patient.scores.marker_status:
        return 1.0  # only a look can give her one
    chance = chance_of_other_status(results, result.patient_key)
    is_unmeasured = any(reason.why not in _MEASURED_DOUBTS for reason in patient.reasons)
    if patient.status_in_doubt and is_unmeasured:
        return max(chance, UNMEASURED_CHANCE)
    return chance


def awaiting_ish(results: Results) -> list[SpotResult]:
    """Return a spot of each patient who needs an ISH result, or whose results contradict.

    It is the one that gives her score, if any does.
    """
    spots = []
    for key, patient in results.patients.items():
        if not has_any(patient.reasons, Why.NEEDS_ISH, Why.ISH_DISPUTED):
            continue
        hers = [results.spots[spot_id] for spot_id in results.members.get(key, ())]
        status = patient.scores.marker_status
        telling = [spot for spot in hers if spot.answer.scores.marker_status == status]
        spots += (telling or hers)[:1]
    return spots


def worth_teaching(results: Results, marked_ids: Collection[int]) -> list[SpotResult]:
    """Return the unmarked spots with the most doubtful cells, spread over slides and patients."""
    spots_by_slide = Counter[int]()
    spots_by_patient = Counter[PatientKey | None]()

    def count(result: SpotResult) -> None:
        spots_by_slide[result.spot.slide_id] += 1
        if result.patient_key:
            spots_by_patient[result.patient_key] += 1

    def worth(result: SpotResult) -> float:
        repeats = spots_by_slide[result.spot.slide_id] / 4 + spots_by_patient[result.patient_key]
        return _doubt(result) / (1 + repeats)

    candidates = {}
    for spot_id, result in results.spots.items():
        if spot_id in marked_ids:
            count(result)
        elif _can_teach(result):
            candidates[spot_id] = result
    chosen: list[SpotResult] = []
    while candidates and len(chosen) < SPOTS_TO_TEACH_ON:
        best = max(candidates.values(), key=worth)
        del candidates[best.spot.id]
        chosen.append(best)
        count(best)
    return chosen


def _doubt(result: SpotResult) -> float:
    """The share of its cells whose type is in doubt, made smaller where there are few."""
    return result.measured.doubtful_cells / ((result.measured.nuclei or 0) + MIN_NUCLEI)


def _can_teach(result: SpotResult) -> bool:
    if result.place.core.role == "control" or has_any(result.answer.reasons, *FAULTS):
        return False
    return _doubt(result) > 0
