"""Reading a map, and laying it on a slide."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse, Response
from pydantic import Field

from arrayscore.app import map_views, map_words
from arrayscore.app.addresses import Address, Owner
from arrayscore.app.bodies import Body
from arrayscore.app.frame import study_page
from arrayscore.app.map_words import Notice
from arrayscore.app.offers import Proposal
from arrayscore.app.pages.disk import typed_path
from arrayscore.errors import InputError, Message
from arrayscore.files.rows import Row, listing, require_file
from arrayscore.tissue.changes.map_changes import (
    Problem,
    propose_map,
    propose_no_map,
    stored_slide,
)
from arrayscore.tissue.changes.map_trials import Section, sections_of, try_map
from arrayscore.tissue.export.score_cards import Json
from arrayscore.tissue.grid.cores import ArrayMap
from arrayscore.tissue.grid.fit import fit_map, in_words
from arrayscore.tissue.grid.maps import MapFile, filled_sheets, read_from_sheets, sheet_to_show
from arrayscore.tissue.grid.sheet_roles import as_sheet, sheet_parts
from arrayscore.tissue.inputs.map_choice import require_table, require_usable

routes = APIRouter()

Texts = Annotated[tuple[str, ...], Field(max_length=5000)]


class Choice(Body):
    """A file, and how to read a map from it. The fields are those of `MapFile`."""

    path: str
    sheet: str | None = None
    patients: str | None = None
    range: str | None = None
    controls: Texts = ()
    ids: Texts = ()
    gaps: Texts = ()
    ids_are_patients: bool = False  # although an earlier map had a table of patients

    def file(self) -> MapFile:
        """Return it as a study stores it."""
        return MapFile(
            path=typed_path(self.path).resolve(),
            sheet=self.sheet,
            patients=typed_path(self.patients).resolve() if self.patients else None,
            range=self.range,
            controls=self.controls,
            ids=self.ids,
            gaps=self.gaps,
        )


class OneSlide(Body):
    """A whole slide, or a folder of spot files."""

    slide: int


class Attempt(OneSlide):
    """A map to try. Without a ``choice``, it is the one that the study has stored."""

    choice: Choice | None


class Confirmation(Attempt):
    """How a person saw the map lie. ``seen`` is the digest of all that was shown."""

    label: str | None
    seen: str


@dataclass(frozen=True)
class _Shown:
    """A sheet as the page shows it, and either its map or why it has none."""

    sheet: Json | None = None
    array_map: ArrayMap | None = None
    refusal: Message | None = None


@routes.get("/map")
def get_page(request: Request, address: Owner) -> Response:
    """Show the page."""
    return study_page(request, address, "map.html", "slides")


@routes.get("/map/slides")
def get_slides(address: Owner) -> Json:
    """List the slides, each with the state of its map."""
    with address.study.turn() as live:
        return {"slides": map_views.slide_list(live.results)}


@routes.get("/map/slides/{slide_id}")
def get_slide(address: Owner, slide_id: int) -> Json:
    """Return a slide's grid, and the map that it or another section of its block has."""
    section, *others = _sections(address, slide_id)
    slide = section.slide
    file = slide.map_file
    if not slide.array_map and slide.fingerprint and slide.settings.block:
        file = next((other.slide.map_file for other in others if other.slide.map_file), None)
    folder = slide.path.parent if slide.fingerprint else slide.path
    return {
        "id": slide.id,
        "name": section.name,
        "block": slide.settings.block,
        "is_whole": bool(slide.fingerprint),
        "has_map": bool(slide.array_map),
        "choice": map_views.choice_view(file) if file and file.exists() else None,
        "spots": map_views.spots_view(section),
        "folder": str(folder),
        "nearby": map_views.nearby_files(folder),
    }


@routes.post("/map/try")
def post_try(address: Owner, attempt: Attempt) -> Response:
    """Read a map and lay it on a slide. A sheet that is refused is shown all the same."""
    sections = _sections(address, attempt.slide)
    section = sections[0]
    shown = _read(sections, attempt.choice)
    array_map = shown.array_map
    answer: Json = {"sheet": shown.sheet, "notes": [], "ways": []}
    if shown.refusal:
        words = map_words.refusal_words(shown.refusal)
        answer["refusal"] = {"words": words, "code": shown.refusal.code.name}
    if not section.slide.fingerprint:
        answer["files"] = map_views.files_view(section, array_map)
    if not array_map:
        return JSONResponse(answer)

    answer["table"] = array_map.table
    answer["is_stored"] = array_map == section.slide.array_map
    answer["notes"] = _notes(address, section, attempt.choice, array_map)
    answer["seen"] = map_views.digest(array_map, None)
    if section.slide.fingerprint:
        trial = try_map(address.study.live.study, sections, array_map)
        answer |= map_views.trial_view(section, array_map, trial)
    return JSONResponse(answer)


@routes.get("/map/rows")
def get_rows(_: Owner, path: str, sheet: str, first: int) -> Response:
    """Return further rows of a long sheet."""
    rows = _sheets(typed_path(path).resolve()).get(sheet, [])
    return JSONResponse({"rows": map_views.some_rows(rows, first)})


@routes.post("/map/confirm")
def post_confirm(address: Owner, confirmed: Confirmation) -> Json:
    """Offer the map, lying as it was shown, or refuse if anything would now be otherwise."""
    sections = _sections(address, confirmed.slide)
    section = sections[0]
    slide = section.slide
    array_map = _read(sections, confirmed.choice).array_map
    fit = None
    if array_map and slide.fingerprint and confirmed.label:
        fit = fit_map(section.positions, array_map, confirmed.label).chosen
    if not array_map or map_views.digest(array_map, fit) != confirmed.seen:
        raise InputError(Problem.NOT_AS_SHOWN)

    file = confirmed.choice.file() if confirmed.choice else slide.map_file
    name = file.path.name if file else array_map.name
    title = f"{section.name} gets its patients from {name}"
    if fit:
        title = f"{section.name} shows {name} {in_words(fit.label)}"

    with address.study.turn() as live:

        def propose() -> Proposal:
            change = propose_map(live, address.sitting, slide.id, array_map, file, fit)
            notes = map_words.change_notes(live.results, change.results, slide.id)
            notes += map_words.stray_notes(section.name, fit)
            return Proposal(title, replace(change, notices=notes))

        return address.offers.make(propose)


@routes.post("/map/remove")
def post_remove(address: Owner, chosen: OneSlide) -> Json:
    """Offer to take a slide's map away."""
    with address.study.turn() as live:

        def propose() -> Proposal:
            change = propose_no_map(live, address.sitting, chosen.slide)
            notes = map_words.change_notes(live.results, change.results, chosen.slide)
            name = live.results.slide_names[chosen.slide]
            return Proposal(f"{name} loses its map", replace(change, notices=notes))

        return address.offers.make(propose)


def _sections(address: Address, slide_id: int) -> list[Section]:
    with address.study.turn() as live:
        return sections_of(live.study, live.results, stored_slide(live, slide_id))


def _read(sections: Sequence[Section], choice: Choice | None) -> _Shown:
    section = sections[0]
    slide = section.slide
    if not choice:
        if not slide.array_map:
            return _Shown()
        rows, parts = as_sheet(slide.array_map)
        sheet = map_views.sheet_view([""], "", rows, parts) | {"rows": rows}
        return _Shown(sheet=sheet, array_map=slide.array_map)

    file = choice.file()
    block = slide.settings.block
    sheets: dict[str, list[Row]] = {}
    try:
        sheets = _sheets(file.path)
        reading = read_from_sheets(file, sheets, block)
        require_usable(file, reading.array_map, slide, [spot.path for spot in section.spots])
        if not choice.ids_are_patients:
            related = sections if block else [section]
            require_table(file, reading.array_map, [other.slide for other in related])
    except InputError as error:
        if not sheets:
            return _Shown(refusal=error.message)
        name = sheet_to_show(file, sheets, block)
        sheet = map_views.sheet_view(list(sheets), name, sheets[name], [])
        return _Shown(sheet=sheet, refusal=error.message)
    name = reading.sheet
    sheet = map_views.sheet_view(list(sheets), name, sheets[name], sheet_parts(reading))
    return _Shown(sheet=sheet, array_map=reading.array_map)


def _sheets(path: Path) -> dict[str, list[Row]]:
    """A large workbook is read once, and again only when it has been saved anew."""
    require_file(path)
    status = path.stat()
    return _sheets_as_saved(path, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=1)
def _sheets_as_saved(path: Path, _time: int, _size: int) -> dict[str, list[Row]]:
    return filled_sheets(path)


def _notes(
    address: Address, section: Section, choice: Choice | None, array_map: ArrayMap
) -> list[str]:
    slide = section.slide
    notes = map_words.reading_notes(array_map)
    if slide.map_file and not choice:
        gone = slide.map_file.patients if slide.map_file.path.exists() else None
        notes.append(Message(Notice.FILE_GONE, path=(gone or slide.map_file.path).name))
    if choice and choice.file() == slide.map_file and array_map != slide.array_map:
        notes.append(Message(Notice.FILE_CHANGED, path=choice.file().path.name))
    with address.study.turn() as live:
        results = [live.results.spots.get(spot.id) for spot in section.spots]
    if moved := [result.spot.name for result in results if result and result.place.moved_by]:
        notes.append(Message(Notice.MOVED_SPOTS, spots=listing(moved)))
    return notes
