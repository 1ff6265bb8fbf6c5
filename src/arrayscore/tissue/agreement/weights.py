"""Weighing the pairs of a blind sample back to the study that it was drawn from."""

from collections.abc import Sequence
from dataclasses import replace

from arrayscore.errors import Message
from arrayscore.tissue.agreement.cases import Side
from arrayscore.tissue.agreement.messages import Notice
from arrayscore.tissue.agreement.pairs import Pair
from arrayscore.tissue.results.weights import Weighing, weigh
from arrayscore.tissue.score.markers import marker_of


def weighed(pairs: Sequence[Pair], first: Side, second: Side) -> tuple[list[Pair], list[Message]]:
    """Return the pairs with their weights, and what to say of those. One side is a study's."""
    results = first.results or second.results
    assert results
    samples = first.samples if first.results else second.samples
    spot_ids = [pair.first.spot_id if first.results else pair.second.spot_id for pair in pairs]
    weighings = weigh(results, samples, spot_ids)

    weighed_pairs = []
    for pair, spot_id in zip(pairs, spot_ids, strict=True):
        result = results.spots[spot_id]
        weighing = weighings.get(result.marker.key)
        if weighing and max(weighing.weights.values()) > 1:
            weight = weighing.weights[spot_id]
            her_spots = len(results.members[result.patient_key]) if result.patient_key else 1
            weighed_pairs.append(replace(pair, weight=weight, patient_weight=weight / her_spots))
        else:
            weighed_pairs.append(pair)
    notes = []
    for key in dict.fromkeys(results.spots[spot_id].marker.key for spot_id in spot_ids):
        notes += _notes(marker_of(key).label or "The stain", weighings.get(key))
    return weighed_pairs, notes


def _notes(marker: str, weighing: Weighing | None) -> list[Message]:
    if weighing is None:
        return [Message(Notice.NO_SAMPLE, marker=marker)]
    weights = weighing.weights.values()
    about = {"marker": marker, "count": len(weights), "total": round(sum(weights))}
    if min(weights) == max(weights):
        notes = [Message(Notice.EVENLY_WEIGHED, **about)]
    else:
        notes = [Message(Notice.WEIGHED, **about, least=min(weights), most=max(weights))]
    if weighing.unseen:
        notes.append(Message(Notice.SOME_UNSEEN, marker=marker, count=weighing.unseen))
    return notes
