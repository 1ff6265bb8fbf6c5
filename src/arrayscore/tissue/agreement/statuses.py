"""How often the machine and a blind reader gave a spot the same status, for a paper's methods."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from arrayscore.tissue.agreement.readers import first_blind_sitting, reader_case
from arrayscore.tissue.changes.calibration import held_out_answers
from arrayscore.tissue.changes.live import LiveStudy
from arrayscore.tissue.results.weights import weigh


@dataclass(frozen=True, kw_only=True)
class StatusAgreement:
    """One marker's ``share`` of the same statuses, by held-out answers and weighed as a sample."""

    label: str
    share: float
    spots: int
    is_weighed: bool
    is_held_out: bool


def status_agreements(live: LiveStudy) -> list[StatusAgreement]:
    """Compare each spot's first blind sitting with the machine, marker by marker."""
    results = live.results
    held_out = held_out_answers(live)
    read_ids = []
    agreed: dict[str | None, dict[int, bool]] = defaultdict(dict)
    for spot_id, result in results.spots.items():
        case = reader_case(result, first_blind_sitting(result.entries))
        if not case:
            continue
        read_ids.append(spot_id)
        readers_status = case.scores.marker_status if case.scores else None
        machines_status = held_out.get(spot_id, result.machine.answer).scores.marker_status
        if readers_status and machines_status:
            agreed[result.marker.key][spot_id] = readers_status == machines_status

    weighings = weigh(results, live.study.samples.every(), read_ids)
    agreements = []
    for key, spots in agreed.items():
        weights = [weighings[key].weights[spot_id] if key in weighings else 1 for spot_id in spots]
        agreement = StatusAgreement(
            label=results.contents.marker(key).label or "the stain",
            share=float(np.average(list(spots.values()), weights=weights)),
            spots=len(spots),
            is_weighed=len(set(weights)) > 1,
            is_held_out=not held_out.keys().isdisjoint(spots),
        )
        agreements.append(agreement)
    return agreements
