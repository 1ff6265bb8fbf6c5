"""Carrying a reader's regions and class from one section of a core to the others.

Nothing goes to a section that could not be aligned, and nothing that a reader gave is replaced.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from arrayscore.errors import Code, InputError, Message
from arrayscore.files.rows import listing, plain
from arrayscore.tissue.changes.alignments import alignment_between, look_of, thumbnail_of
from arrayscore.tissue.changes.change import Change, propose
from arrayscore.tissue.changes.effects import full_name
from arrayscore.tissue.changes.live import LiveStudy
from arrayscore.tissue.grid.alignment import Alignment
from arrayscore.tissue.images.shapes import Points, contains
from arrayscore.tissue.inputs.marker_options import choose_marker
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.results.sections import other_stains
from arrayscore.tissue.results.spots import SpotResult
from arrayscore.tissue.score.classes import EPITHELIAL
from arrayscore.tissue.score.regions import Region, Ring
from arrayscore.tissue.study.history import Kind, NewEvent
from arrayscore.tissue.study.log import CLASS, REGIONS, Drawing, NewEntry, Sitting
from arrayscore.tissue.study.store import Study

LEAST_SHARE = 2 / 3  # of a region that must be aligned, and of a section that a class must cover
SAME_PLACE = 0.7  # the share of two regions' union that makes them one region
OF_THE_GLASS = "invalid"  # this class is about one section, and not about the core
PARTS = ("regions", "class")


class Problem(Code):
    """Why carrying is refused."""

    UNKNOWN_PART = "<only>: {given!r} is not known; give regions or class"
    UNKNOWN_SPOT = "<spot>: that section has no spot or patient {name!r}; see spots.csv"
    NOTHING_GIVEN = (
        "No reader has drawn a region or given a class there, so there is nothing to carry over"
    )


class Hindrance(Code):
    """Why a section gets nothing, or not everything."""

    NO_OTHER_SECTION = "no other section of the core is known"
    NO_PICTURE = "not aligned, since one of the sections has no picture yet"
    NOT_ALIGNED = "could not be aligned, so nothing is carried over"
    DIFFERS_THERE = "the tissue does not match where a region lies, so that is not carried over"
    HAS_OWN_REGIONS = "has its own regions to score, which stay"
    HAS_MORE_TISSUE = "has much tissue that the other section lacks, so it does not get the class"
    HAS_OWN_CLASS = "has another class from a reader, which stays"
    HAS_SCORES = "has a reader's scores, which the class would hide"


class Notice(Code):
    """What was carried."""

    HINDERED = "{spots}: {hindrance}"
    CARRIED = "{spots}: {what}"
    NOTHING_NEW = "No section gets anything that it does not have already"


@dataclass(frozen=True)
class Annotations:
    """What readers have said of a spot's tissue, and so of its core."""

    regions: tuple[Region, ...] = ()
    tissue_class: str | None = None

    def __bool__(self) -> bool:
        return bool(self.regions or self.tissue_class)


@dataclass(frozen=True, kw_only=True)
class Carriage:
    """What another section would get, in its own pixels, and why it does not get the rest."""

    target: SpotResult
    alignment: Alignment | None = None
    gets: Annotations = Annotations()
    hindrances: tuple[Hindrance, ...] = ()


def annotations_on(result: SpotResult, only: str | None = None) -> Annotations:
    """Return what could be carried from a spot: all of it, or ``only`` one of ``PARTS``."""
    if only not in (None, *PARTS):
        raise InputError(Problem.UNKNOWN_PART, given=only)
    tissue_class = result.verdict.tissue_class
    if only == "regions" or tissue_class == OF_THE_GLASS:
        tissue_class = None
    return Annotations(() if only == "class" else result.verdict.regions, tissue_class)


def carriage(
    study: Study, source: SpotResult, annotations: Annotations, target: SpotResult
) -> Carriage:
    """Work out what one section gets of the annotations on another."""
    thumbnail = thumbnail_of(study, source)
    target_thumbnail = thumbnail_of(study, target)
    if not (thumbnail and target_thumbnail):
        return Carriage(target=target, hindrances=(Hindrance.NO_PICTURE,))
    alignment = alignment_between(thumbnail, target_thumbnail)
    if not alignment:
        return Carriage(target=target, hindrances=(Hindrance.NOT_ALIGNED,))

    tissue = look_of(thumbnail).tissue_points(step=3)
    regions, hindrances = _regions_for(target, annotations.regions, alignment, tissue)
    tissue_class = annotations.tissue_class
    if tissue_class in (None, target.verdict.tissue_class):
        tissue_class = None
    elif hindrance := _against_class(target, tissue_class, alignment):
        hindrances.append(hindrance)
        tissue_class = None
    return Carriage(
        target=target,
        alignment=alignment,
        gets=Annotations(regions, tissue_class),
        hindrances=tuple(dict.fromkeys(hindrances)),
    )


def chosen_annotations(
    results: Results, marker: str | None, slide: str | None, spot: str | None, only: str | None
) -> dict[int, Annotations]:
    """Return the annotations on a marker's or a slide's spots, or on one spot's or patient's."""
    slide_ids = _slides_of(results, marker, slide)
    sources = [result for result in results.spots.values() if result.spot.slide_id in slide_ids]
    if spot:
        sources = [result for result in sources if _is_named(result, spot)]
        if not sources:
            raise InputError(Problem.UNKNOWN_SPOT, name=spot)
    return {result.spot.id: annotations_on(result, only) for result in sources}


def spots_of_markers(results: Results, markers: str) -> set[int]:
    """Return the ids of the spots of some markers, whose names are parted by commas."""
    slide_ids = set()
    for marker in markers.split(","):
        slide_ids.update(_slides_of(results, marker.strip(), None))
    spots = results.spots.items()
    return {spot_id for spot_id, result in spots if result.spot.slide_id in slide_ids}


def propose_carrying(
    live: LiveStudy,
    sitting: Sitting,
    annotations: dict[int, Annotations],
    target_ids: Collection[int] | None = None,
) -> Change:
    """Propose to carry each spot's annotations to its core's other sections, or to some."""
    annotations = {spot_id: found for spot_id, found in annotations.items() if found}
    if not annotations:
        raise InputError(Problem.NOTHING_GIVEN)
    with live.draft() as draft:
        sources = [live.spot(spot_id) for spot_id in annotations]
        carriages = []
        for source in sources:
            carriages += _carriages_from(live, source, annotations[source.spot.id], target_ids)
        # A section may be tried from several spots, as where only the patient is known.
        carriages.sort(key=lambda carried: (bool(carried.gets), carried.alignment is not None))
        by_target = {carried.target.spot.id: carried for carried in carriages}
        carriages = [by_target[spot_id] for spot_id in sorted(by_target)]

        entries = [entry for carried in carriages for entry in _entries(carried)]
        details = {
            "sources": [full_name(source) for source in sources],
            "targets": [full_name(carried.target) for carried in carriages if carried.gets],
        }
        event = NewEvent(sitting=sitting, kind=Kind.CARRYING, details=details, entries=entries)
        return propose(live, draft, event, _notices(carriages))


def _carriages_from(
    live: LiveStudy,
    source: SpotResult,
    annotations: Annotations,
    target_ids: Collection[int] | None,
) -> list[Carriage]:
    others = other_stains(live.results, source)
    if not others:
        return [Carriage(target=source, hindrances=(Hindrance.NO_OTHER_SECTION,))]
    if target_ids is not None:
        others = [other for other in others if other.spot.id in target_ids]
    return [carriage(live.study, source, annotations, other) for other in others]


def _slides_of(results: Results, marker: str | None, slide: str | None) -> list[int]:
    key, named_ids = choose_marker(results.slides, marker, slide)
    return named_ids or [one.id for one in results.slides.values() if one.settings.marker == key]


def _is_named(result: SpotResult, name: str) -> bool:
    return plain(name) in (plain(result.spot.name), plain(result.place.core.patient or ""))


def _regions_for(
    target: SpotResult, regions: Sequence[Region], alignment: Alignment, tissue: Points
) -> tuple[tuple[Region, ...], list[Hindrance]]:
    """Regions to score go together or not at all, since each of them leaves the others out."""
    holding = [region for region in regions if _is_aligned_at(region, alignment, tissue)]
    doubtful = [region for region in regions if region not in holding]
    hindrances = [Hindrance.DIFFERS_THERE] if doubtful else []
    carried = [_carried(region, alignment) for region in holding]

    standing = target.verdict.regions
    new = [region for region in carried if not _is_among(region, standing)]
    has_own = any(not _is_among(region, carried) for region in _to_score(standing))
    if has_own and _to_score(new):
        hindrances.append(Hindrance.HAS_OWN_REGIONS)
    if has_own or _to_score(doubtful):
        new = [region for region in new if region.kind != "score"]
    return tuple(new), hindrances


def _to_score(regions: Sequence[Region]) -> list[Region]:
    return [region for region in regions if region.kind == "score"]


def _is_aligned_at(region: Region, alignment: Alignment, tissue: Points) -> bool:
    within = tissue[contains(region.rings, tissue)]
    points = within if len(within) else np.array(region.rings[0])  # it is tiny, or on the glass
    return bool(alignment.holds_at(points).mean() >= LEAST_SHARE)


def _carried(region: Region, alignment: Alignment) -> Region:
    rings = []
    for ring in region.rings:
        corners = alignment.carry(_subdivided(ring, alignment.suppleness / 2)).round(1)
        rings.append(tuple((x, y) for x, y in corners.tolist()))
    return Region(region.kind, tuple(rings))


def _subdivided(ring: Ring, longest: float) -> Points:
    """Add corners to an outline's long sides, so that they can bend."""
    corners = np.array(ring, float)
    sides = []
    for start, end in zip(corners, np.roll(corners, -1, axis=0), strict=True):
        count = int(np.linalg.norm(end - start) / longest) + 1
        sides.append(np.linspace(start, end, count, endpoint=False))
    return np.vstack(sides)


def _is_among(region: Region, others: Sequence[Region]) -> bool:
    """Say whether one of the others is of its kind, and in much the same place."""
    for other in others:
        if other.kind != region.kind:
            continue
        corners = np.array([*region.rings[0], *other.rings[0]])
        across, down = np.linspace(corners.min(axis=0), corners.max(axis=0), 50).T
        points = np.dstack(np.meshgrid(across, down)).reshape(-1, 2)
        inside = contains(region.rings, points)
        inside_other = contains(other.rings, points)
        if (inside & inside_other).sum() >= SAME_PLACE * (inside | inside_other).sum():
            return True
    return False


def _against_class(
    target: SpotResult, tissue_class: str | None, alignment: Alignment
) -> Hindrance | None:
    if target.verdict.tissue_class:
        return Hindrance.HAS_OWN_CLASS
    if target.verdict.has_scores and tissue_class not in EPITHELIAL:
        return Hindrance.HAS_SCORES
    if alignment.coverage < LEAST_SHARE:
        return Hindrance.HAS_MORE_TISSUE
    return None


def _entries(carried: Carriage) -> list[NewEntry]:
    spot_id = carried.target.spot.id
    entries = []
    if carried.gets.regions:
        entries.append(NewEntry(REGIONS, Drawing(carried.gets.regions), "carried", spot_id))
    if carried.gets.tissue_class:
        entries.append(NewEntry(CLASS, carried.gets.tissue_class, "carried", spot_id))
    return entries


def in_words(annotations: Annotations) -> str:
    """Name annotations, as in "2 regions and the class dcis"."""
    parts = []
    if count := len(annotations.regions):
        parts.append("1 region" if count == 1 else f"{count} regions")
    if annotations.tissue_class:
        parts.append(f"the class {annotations.tissue_class}")
    return " and ".join(parts)


def _notices(carriages: Sequence[Carriage]) -> list[Message]:
    getting = defaultdict(list)
    hindered = defaultdict(list)
    for carried in carriages:
        if carried.gets:
            getting[in_words(carried.gets)].append(full_name(carried.target))
        for hindrance in carried.hindrances:
            hindered[hindrance].append(full_name(carried.target))
    notices = []
    for what, names in getting.items():
        notices.append(Message(Notice.CARRIED, what=what, spots=listing(names, len(names))))
    for hindrance, names in hindered.items():
        spots = listing(names, len(names))
        notices.append(Message(Notice.HINDERED, spots=spots, hindrance=Message(hindrance)))
    return notices or [Message(Notice.NOTHING_NEW)]
