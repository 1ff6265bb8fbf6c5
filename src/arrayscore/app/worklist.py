"""Which spots a reader sees, and in what order."""

import hashlib
from collections import Counter
from collections.abc import Collection
from operator import itemgetter

from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.score.reasons import FAULTS, has_any
from arrayscore.tissue.score.referral import MIN_NUCLEI

PRIORITIES = ("could change a status", "its patient is referred", "referred")
PROPOSED = 12  # spots to teach on
DOUBTFUL_STATUS = 0.15  # entropy


def priority(results: Results, own: SpotResult) -> int | None:
    """Return an index into ``PRIORITIES``, or None if the spot needs no look."""
    if own.answer.status in ("missing", "failed"):
        return None
    if not own.patient_key:
        entropy = own.measured.entropies.get("marker_status", 0)
        in_doubt = own.place.core.role != "control" and entropy > DOUBTFUL_STATUS
        return (0 if in_doubt else 2) if own.answer.refer else None
    if not results.needs_a_look(own):
        return None
    patient = results.patients[own.patient_key]
    return 0 if patient.status_in_doubt else 1 if patient.refer else 2


def open_spots(results: Results) -> dict[int, int]:
    """Return the priority of each spot that needs a look, in order, each patient's together."""
    ranked = [
        (rank, own.place.core.patient or "", key)
        for key, own in results.spots.items()
        if (rank := priority(results, own)) is not None
    ]
    return {key: rank for rank, _, key in sorted(ranked, key=itemgetter(0, 1))}


def worth_teaching(results: Results, marked: Collection[int]) -> list[SpotResult]:
    """Return the unmarked spots with the most doubtful cells, spread over slides and patients."""

    def doubt(own: SpotResult) -> float:
        return own.measured.doubtful_cells / ((own.measured.nuclei or 0) + MIN_NUCLEI)

    seen = Counter[object](results.spots[key].spot.slide_id for key in marked)
    seen.update(filter(None, (results.spots[key].patient_key for key in marked)))
    free = [
        own
        for key, own in results.spots.items()
        if key not in marked and doubt(own) and own.place.core.role != "control"
        if not has_any(own.answer.reasons, *FAULTS)
    ]
    chosen = []
    for _ in range(min(PROPOSED, len(free))):
        worth = [doubt(o) / (1 + seen[o.spot.slide_id] / 4 + seen[o.patient_key]) for o in free]
        chosen.append(best := free.pop(worth.index(max(worth))))
        seen.update(filter(None, (best.spot.slide_id, best.patient_key)))
    return chosen


def blind_spots(results: Results, sample: int) -> dict[int, str]:
    """Return the machine's referrals mixed with a random sample of the rest, and why each is there.

    The draw depends on the images alone, so every reader and sitting gets the same spots.
    """

    def drawn(keys: set[int], purpose: str) -> list[int]:
        lots = {key: f"{purpose} {results.spots[key].spot.identity}".encode() for key in keys}
        return sorted(keys, key=lambda key: (hashlib.sha256(lots[key]).digest(), key))

    answers = {k: own.machine.answer for k, own in results.spots.items() if own.spot.measured}
    seen = {key for key, answer in answers.items() if answer.status != "missing"}
    referred = {key for key in seen if answers[key].refer}
    keys = drawn(referred | set(drawn(seen - referred, "sample")[:sample]), "order")
    return {key: "referred" if key in referred else "random sample" for key in keys}
