"""Giving a slide of a study its map, or taking it away. No image is read."""

from arrayscore.errors import Code, InputError
from arrayscore.tissue.changes.change import Change, propose
from arrayscore.tissue.changes.fits import positions_of
from arrayscore.tissue.changes.live import LiveStudy
from arrayscore.tissue.changes.map_trials import spots_of
from arrayscore.tissue.changes.maps import GivenMap, assign
from arrayscore.tissue.export.cards import is_unsettled
from arrayscore.tissue.grid.cores import ArrayMap
from arrayscore.tissue.grid.fit import MapFit, fit_map
from arrayscore.tissue.grid.maps import MapFile
from arrayscore.tissue.study.history import Kind, NewEvent
from arrayscore.tissue.study.log import Sitting
from arrayscore.tissue.study.records import StoredSlide
from arrayscore.tissue.study.store import Study


class Problem(Code):
    """Why a change of a map is refused."""

    NO_SUCH_SLIDE = "The study no longer has this slide; go back to the slides"
    NOT_AS_SHOWN = "The map or the slide has changed since it was shown; look at it again"


def needs_a_word(slide: StoredSlide) -> bool:
    """Say whether a slide has a map, and yet gives no patient a spot until a person confirms it."""
    return is_unsettled(slide)


def stored_slide(live: LiveStudy, slide_id: int) -> StoredSlide:
    """Return a whole slide, or a folder of spot files."""
    if slide_id not in live.results.slides:
        raise InputError(Problem.NO_SUCH_SLIDE)
    return live.results.slides[slide_id]


def propose_map(
    live: LiveStudy,
    sitting: Sitting,
    slide_id: int,
    array_map: ArrayMap,
    map_file: MapFile | None,
    fit: MapFit | None,
) -> Change:
    """Propose a slide's map and how it lies, as one change that reaches its block's sections.

    Parameters
    ----------
    live, sitting
        The study, and who vouches that the slide is of this map's block.
    slide_id
        A whole slide, or a folder of spot files.
    array_map, map_file
        The map as it was read, and from where.
    fit
        How that person saw the map lie. It is refused if the grid no longer gives exactly that.
        Without one, a whole slide's gaps must tell.
    """
    with live.draft() as draft:
        slide = stored_slide(live, slide_id)
        label = fit.label if fit else None
        if fit:
            now = fit_map(positions_of(draft, slide_id), array_map, label).chosen
            if not now or now.cells != fit.cells:
                raise InputError(Problem.NOT_AS_SHOWN)
        notices = _give(draft, sitting, slide, array_map, map_file, label)

        details = {"slide": live.results.slide_names[slide_id], "orientation": label}
        kind = Kind.ORIENTATION
        if not label or (slide.array_map, slide.map_file) != (array_map, map_file):
            kind = Kind.MAP
            details["file"] = map_file.path.name if map_file else array_map.name
        return propose(live, draft, NewEvent(sitting=sitting, kind=kind, details=details), notices)


def propose_no_map(live: LiveStudy, sitting: Sitting, slide_id: int) -> Change:
    """Propose to take a map away from a slide, and from its block's sections that share it."""
    with live.draft() as draft:
        notices = _give(draft, sitting, stored_slide(live, slide_id), None, None, None)
        details = {"slide": live.results.slide_names[slide_id], "file": None}
        event = NewEvent(sitting=sitting, kind=Kind.MAP, details=details)
        return propose(live, draft, event, notices)


def _give(
    draft: Study,
    sitting: Sitting,
    slide: StoredSlide,
    array_map: ArrayMap | None,
    map_file: MapFile | None,
    label: str | None,
) -> list[str]:
    given_maps = [
        GivenMap(
            spot_id=spot.id,
            array_map=array_map,
            map_file=map_file,
            orientation=label,
            by=sitting.reader,
            replaces=True,
        )
        for spot in spots_of(draft, slide)
    ]
    return list(assign(draft, given_maps))
