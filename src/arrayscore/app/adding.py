"""Slides on their way into a study: found, looked at, and read, all without the study's turn."""

import base64
import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Generic, Literal, TypeVar

import cv2
import numpy as np
from pydantic import Field

from arrayscore.app.addresses import Address
from arrayscore.app.bodies import Body
from arrayscore.app.offers import Proposal
from arrayscore.errors import Code, InputError
from arrayscore.tissue.changes.runs import before_analysis, propose_run
from arrayscore.tissue.export.score_cards import Json
from arrayscore.tissue.grid.arrays import FoundArray
from arrayscore.tissue.images.chromogens import Chromogen
from arrayscore.tissue.images.slide import THUMBNAIL_PX, Box
from arrayscore.tissue.inputs.candidates import Candidate
from arrayscore.tissue.inputs.first_look import FirstLook, first_look
from arrayscore.tissue.inputs.options import ImageOptions, ScoreOptions, read_image_options
from arrayscore.tissue.inputs.plan import Plan, make_plan
from arrayscore.tissue.study.records import Contents
from arrayscore.tissue.study.store import open_study

Item = TypeVar("Item")
SHELF_SIZE = 2000  # candidates or readings; the oldest make room


class Problem(Code):
    """Why slides are not added."""

    READ_AGAIN = "The study has changed since these slides were read; try again"
    CHOOSE_AGAIN = "These files are no longer held; reload the page, and choose them again"


class Description(Body):
    """What a person says of a slide. With neither scale, the file's own or the last one holds."""

    marker: str = Field(max_length=60)
    stain: Literal["nuclear", "cytoplasm", "membrane"] | None = None  # of a new marker
    cells: Literal["tumour", "other", "all"] | None = None
    chromogen: Chromogen | None = None
    block: str = Field(max_length=100)
    mpp: float | None = None
    spot_diameter: float | None = None
    array: int | None = None  # of a file that has several

    def on(self, before: ImageOptions) -> ImageOptions:
        """Return some images' options with this in place of what they said."""
        block: str | None = self.block.strip()
        if not block and not before.settings.block:
            block = None  # an empty one would take a block away
        said = read_image_options(
            ScoreOptions(
                marker=self.marker.strip(),
                stain=self.stain,
                cells=self.cells,
                chromogen=self.chromogen or before.settings.chromogen,
                block=block,
                mpp=self.mpp,
                spot_diameter=self.spot_diameter,
            )
        )
        options = replace(before, settings=said.settings)
        if said.settings.marker != before.settings.marker:
            options = replace(options, marker=said.marker)
        if self.array:
            options = replace(options, layout=replace(before.layout, array=self.array))
        return options


@dataclass(frozen=True)
class Reading:
    """A plan, and the last event of the study for which it was made."""

    plan: Plan
    based_on: int


class Shelf(Generic[Item]):
    """Holds things between a page's requests, under ids that the page gives back."""

    def __init__(self) -> None:
        self._items: dict[str, Item] = {}

    def put(self, item: Item) -> str:
        """Return its new id."""
        item_id = secrets.token_hex(8)
        self._items[item_id] = item
        if len(self._items) > SHELF_SIZE:
            self._items.pop(next(iter(self._items)), None)
        return item_id

    def get(self, item_id: str) -> Item:
        """Refuse an id that is not known."""
        if item_id not in self._items:
            raise InputError(Problem.CHOOSE_AGAIN)
        return self._items[item_id]


def candidate_card(candidate: Candidate, contents: Contents) -> Json:
    """Return what is proposed for a candidate before its pixels are looked at."""
    settings = candidate.options.settings
    first = candidate.files[0]
    marker = settings.marker or candidate.suggestion.marker
    label = contents.marker(marker).label if marker else ""
    if marker and candidate.options.marker.stain:
        label = candidate.options.marker.label or label
    map_path = candidate.options.map.path
    return {
        "name": first.name if len(candidate.files) == 1 else first.parent.name,
        "folder": str(first.parent),
        "files": len(candidate.files),
        "marker": label,
        "block": settings.block or candidate.suggestion.block or "",
        "mpp": settings.mpp,
        "chromogen": settings.chromogen,
        "manifest": candidate.manifest.name if candidate.manifest else None,
        "map": map_path.name if map_path else None,
        "is_h_and_e": candidate.suggestion.is_h_and_e and not marker,
        "is_in_study": candidate.is_in_study,
    }


def look_at(candidate: Candidate) -> Json:
    """Return a candidate's recorded pixel size, and a picture of each array that it holds."""
    look = _first_readable(candidate)
    arrays = look.arrays if len(candidate.files) == 1 else []
    if len(arrays) > 1 and not candidate.manifest:  # a manifest says itself which it means
        parts = [_part(look, array, number) for number, array in enumerate(arrays, 1)]
    else:
        parts = [_part(look, arrays[0] if len(arrays) == 1 else None, None)]
    return {"recorded_mpp": look.recorded_mpp, "parts": parts}


def _part(look: FirstLook, array: FoundArray | None, number: int | None) -> Json:
    picture = small_picture(look.overview, look.bounds, array.area if array else None)
    return {
        "array": number,
        "spots": sum(position.present for position in array.positions) if array else None,
        "picture": f"data:image/jpeg;base64,{base64.b64encode(picture).decode()}",
    }


def small_picture(picture: bytes, bounds: Box | None = None, area: Box | None = None) -> bytes:
    """Reduce a JPEG that shows ``bounds`` to a thumbnail of ``area``, or of all."""
    pixels = np.asarray(cv2.imdecode(np.frombuffer(picture, np.uint8), cv2.IMREAD_COLOR))
    if bounds and area:
        scale = pixels.shape[1] / bounds[2]
        left = max(0, round((area[0] - bounds[0]) * scale))
        top = max(0, round((area[1] - bounds[1]) * scale))
        pixels = pixels[top : top + 1 + round(area[3] * scale)]
        pixels = pixels[:, left : left + 1 + round(area[2] * scale)]
    factor = min(1, THUMBNAIL_PX / max(pixels.shape))
    size = [max(1, round(side * factor)) for side in pixels.shape[1::-1]]
    small = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    return cv2.imencode(".jpg", small)[1].tobytes()


def read_slides(folder: Path, options: ScoreOptions) -> Reading:
    """Read images for a study, on a connection of its own. A large slide takes many seconds."""
    with open_study(folder) as study:
        based_on = study.history.last_id()
        return Reading(plan=make_plan(options, study), based_on=based_on)


def offer_readings(address: Address, title: str, readings: Sequence[Reading]) -> Json:
    """Offer to enter what was read, as one change. No image is analysed."""
    plan = readings[0].plan
    for reading in readings[1:]:
        plan = replace(
            plan,
            scans=plan.scans + reading.plan.scans,
            notices=plan.notices + reading.plan.notices,
        )
    live = address.study.live

    def propose() -> Proposal:
        if live.study.history.subjects(after=min(reading.based_on for reading in readings)):
            raise InputError(Problem.READ_AGAIN)
        run = propose_run(live, address.sitting, plan)
        change = before_analysis(run)
        problems = [problem for _, problem in run.additions.unusable]
        return Proposal(title, replace(change, notices=(*problems, *change.notices)))

    with address.study.turn():
        return address.offers.make(propose)


def _first_readable(candidate: Candidate) -> FirstLook:
    """One damaged spot file must not keep its whole folder out."""
    mpp = candidate.options.settings.mpp
    for path in candidate.files[:-1]:
        with suppress(InputError):
            return first_look(path, mpp)
    return first_look(candidate.files[-1], mpp)
