"""A core's sections side by side, and carrying regions and a class from one to the others."""

import numpy as np
from fastapi import APIRouter

from arrayscore.app import bodies
from arrayscore.app.addresses import Reader
from arrayscore.app.desk import Desk
from arrayscore.app.offers import Proposal
from arrayscore.errors import Message
from arrayscore.tissue.changes import carrying
from arrayscore.tissue.changes.alignments import alignment_between, thumbnail_of
from arrayscore.tissue.changes.readings import require_as_seen
from arrayscore.tissue.export.cards import spot_card
from arrayscore.tissue.export.score_cards import Json
from arrayscore.tissue.grid.alignment import Alignment
from arrayscore.tissue.results.sections import other_stains
from arrayscore.tissue.results.spots import SpotResult

routes = APIRouter()


class Choice(bodies.Decision):
    """What a reader wants carried: some of a spot's regions by their index, and its class."""

    regions: list[int]
    with_class: bool

    def annotations(self, desk: Desk, spot_id: int) -> carrying.Annotations:
        """Return what was chosen, unless the spot is no longer as the reader saw it."""
        result = desk.spot(spot_id)
        require_as_seen(result, desk.sitting, self.seen)
        given = carrying.annotations_on(result)
        regions = [region for index, region in enumerate(given.regions) if index in self.regions]
        return carrying.Annotations(tuple(regions), given.tissue_class if self.with_class else None)


class Carrying(Choice):
    """And the ids of the spots that are to get it."""

    to: list[int]


@routes.post("/spots/{spot_id}/sections")
def post_sections(address: Reader, spot_id: int, choice: Choice) -> Json:
    """Return a spot's other sections: how each lies, and what it would get of a choice."""
    desk = address.desk
    with address.study.turn() as live:
        source = desk.spot(spot_id)
        sections = [source, *other_stains(desk.results, source)]
        thumbnail, *others = (thumbnail_of(live.study, section) for section in sections)
    for other in others:  # now they are remembered, and no other reader has had to wait
        if thumbnail and other:
            alignment_between(thumbnail, other)

    with address.study.turn() as live:
        annotations = choice.annotations(desk, spot_id)
        source = desk.spot(spot_id)
        targets = [desk.spot(other.spot.id) for other in other_stains(desk.results, source)]
        carriages = [carrying.carriage(live.study, source, annotations, other) for other in targets]
        return {
            "source": _section(source),
            "tissue_class": carrying.annotations_on(source).tissue_class,
            "others": [_other_section(carried) for carried in carriages],
        }


@routes.post("/spots/{spot_id}/carrying")
def post_carrying(address: Reader, spot_id: int, wanted: Carrying) -> Json:
    """Offer to carry a choice to some sections."""
    desk = address.desk

    def propose() -> Proposal:
        annotations = wanted.annotations(desk, spot_id)
        change = carrying.propose_carrying(
            desk.live, desk.sitting, {spot_id: annotations}, wanted.to
        )
        what = carrying.in_words(annotations)
        return Proposal(f"Carry {what} over from {desk.spot_name(spot_id)}", change)

    with address.study.turn():
        return address.offers.make(propose)


def _section(result: SpotResult) -> Json:
    regions = [vars(region) for region in result.verdict.regions]
    return {"spot": spot_card(result), "regions": regions}


def _other_section(carried: carrying.Carriage) -> Json:
    return _section(carried.target) | {
        "alignment": _alignment(carried.alignment) if carried.alignment else None,
        "gets": carrying.in_words(carried.gets),
        "new_regions": [vars(region) for region in carried.gets.regions],
        "hindrances": [Message(hindrance) for hindrance in carried.hindrances],
    }


def _alignment(alignment: Alignment) -> Json:
    return {
        "matrix": alignment.matrix[:2].tolist(),
        "bends": np.hstack([alignment.patches, alignment.bends]).round(2).tolist(),
        "suppleness": alignment.suppleness,
    }
