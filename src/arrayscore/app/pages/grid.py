"""Correcting a slide's grid. The page holds the grid being edited, and sends it with each edit."""

import hashlib
from typing import Annotated, Literal

from fastapi import APIRouter, Request
from fastapi.responses import RedirectResponse, Response
from pydantic import Field

from arrayscore.app.addresses import Owner
from arrayscore.app.bodies import Body, Coordinate
from arrayscore.app.frame import study_page
from arrayscore.app.messages import Problem as AppProblem
from arrayscore.app.offers import Proposal
from arrayscore.errors import Code, InputError
from arrayscore.tissue.changes import layouts
from arrayscore.tissue.export.score_cards import Json
from arrayscore.tissue.grid import edits
from arrayscore.tissue.grid.layout import Position
from arrayscore.tissue.results.cohort import Results
from arrayscore.tissue.study.records import StoredSlide, grid_of

Line = Annotated[int, Field(ge=1, le=edits.MOST_LINES)]
Diameter = Annotated[float, Field(ge=8, le=1e5)]

routes = APIRouter()


class Problem(Code):
    """Why a corrected grid is refused."""

    OFF_THE_SLIDE = "{name} would lie outside the slide; put it on the tissue"
    GRID_CHANGED = "Someone else has changed this grid meanwhile; reload the page to see it"


class Place(Body):
    """A `Position`, as the page holds it."""

    name: str = Field(max_length=40)
    row: Line | None
    column: Line | None
    x: Coordinate
    y: Coordinate
    diameter: Diameter
    present: bool
    doubt: str = Field(max_length=500)
    fill: float


class EditedGrid(Body):
    """A slide's grid as it stands on the page. ``seen`` is the state that it started from."""

    slide_id: int
    seen: str
    places: list[Place] = Field(min_length=1, max_length=10_000)

    def grid(self) -> list[Position]:
        """Return its positions."""
        return edits.checked([Position(**place.model_dump()) for place in self.places])


class Edit(EditedGrid):
    """One edit, with those of its arguments that it has."""

    action: Literal["add", "move", "resize", "delete", "place", "insert", "remove"]
    name: str | None = None
    point: tuple[Coordinate, Coordinate] = (0, 0)
    diameter: Diameter = 100
    row: int | None = None
    column: int | None = None
    axis: edits.Axis = "row"
    number: int = 0

    def edited(self) -> list[Position]:
        """Return the grid after it."""
        grid = self.grid()
        match self.action:
            case "add":
                return edits.add_spot(grid, self.point)
            case "move":
                return edits.move_spot(grid, self.name or "", self.point)
            case "resize":
                return edits.resize_spots(grid, self.name, self.diameter)
            case "delete":
                return edits.delete_spot(grid, self.name or "")
            case "place":
                return edits.place_spot(grid, self.name or "", self.row, self.column)
            case "insert":
                return edits.insert_line(grid, self.axis, self.number)
            case "remove":
                return edits.delete_line(grid, self.axis, self.number)


class Outline(Body):
    """The area of this array, or of another on the same file. None is the whole slide."""

    slide_id: int
    area: tuple[int, int, int, int] | None
    another: bool = False


class Specimen(Body):
    """A slide that is one specimen, and no array."""

    slide_id: int


@routes.get("/grid")
def get_page(request: Request, address: Owner, slide: int = 0) -> Response:
    """Show the editor. A slide that has no grid leads back to the list."""
    with address.study.turn() as live:
        results = live.results
        with_grids = [stored for stored in results.slides.values() if stored.bounds]
        if slide not in [stored.id for stored in with_grids]:
            return RedirectResponse("slides")
        names = [(stored.id, results.slide_names[stored.id]) for stored in with_grids]
        data = {"slide_id": slide}
        return study_page(request, address, "grid.html", "slides", slides=names, data=data)


@routes.get("/grid/{slide_id:int}")
def get_grid(address: Owner, slide_id: int) -> Json:
    """Return a slide's grid as it is stored, and where the file's other arrays lie."""
    with address.study.turn() as live:
        slide = _whole_slide(live.results, slide_id)
        grid = _stored_grid(live.results, slide_id)
        others = [
            {"name": live.results.slide_names[other.id], "area": other.area}
            for other in live.results.slides.values()
            if other.path == slide.path and other.id != slide_id and other.area
        ]
    return _grid_view(grid) | {"seen": _state(grid), "area": slide.area, "others": others}


@routes.post("/grid/edit")
def post_edit(address: Owner, edit: Edit) -> Json:
    """Return the grid after one edit. Nothing is stored."""
    grid = edit.edited()
    with address.study.turn() as live:
        _require_on_slide(grid, _whole_slide(live.results, edit.slide_id))
    return _grid_view(grid)


@routes.post("/grid/save")
def post_save(address: Owner, edited: EditedGrid) -> Json:
    """Offer the corrected grid."""

    def propose() -> Proposal:
        slide = _whole_slide(live.results, edited.slide_id)
        if _state(_stored_grid(live.results, slide.id)) != edited.seen:
            raise InputError(Problem.GRID_CHANGED)
        _require_on_slide(edited.grid(), slide)
        title = f"The corrected grid of {live.results.slide_names[slide.id]}"
        return Proposal(title, layouts.propose_grid(live, address.sitting, slide.id, edited.grid()))

    with address.study.turn() as live:
        return address.offers.make(propose)


@routes.post("/grid/outline")
def post_outline(address: Owner, outline: Outline) -> Json:
    """Offer the grid that is found within an outline."""

    def propose() -> Proposal:
        slide = _whole_slide(live.results, outline.slide_id)
        title = f"{slide.path.name} is one array"
        if outline.area:
            title = f"{'Another' if outline.another else 'The'} array outlined on {slide.path.name}"
        change = layouts.propose_area(
            live, address.sitting, slide.id, outline.area, another=outline.another
        )
        return Proposal(title, change)

    with address.study.turn() as live:
        return address.offers.make(propose)


@routes.post("/grid/specimen")
def post_specimen(address: Owner, specimen: Specimen) -> Json:
    """Offer to score all of a slide's tissue together."""

    def propose() -> Proposal:
        path = _whole_slide(live.results, specimen.slide_id).path
        change = layouts.propose_specimen(live, address.sitting, path, is_specimen=True)
        return Proposal(f"{path.name} is one specimen", change)

    with address.study.turn() as live:
        return address.offers.make(propose)


def _whole_slide(results: Results, slide_id: int) -> StoredSlide:
    slide = results.slides.get(slide_id)
    if not slide or not slide.bounds:
        raise InputError(AppProblem.NO_SUCH_SLIDE)
    return slide


def _stored_grid(results: Results, slide_id: int) -> list[Position]:
    spots = (result.spot for result in results.spots.values())
    return grid_of(spot for spot in spots if spot.slide_id == slide_id)


def _grid_view(grid: list[Position]) -> Json:
    return {"places": [vars(position) for position in grid]}


def _state(grid: list[Position]) -> str:
    return hashlib.sha256(repr(grid).encode()).hexdigest()[:16]


def _require_on_slide(grid: list[Position], slide: StoredSlide) -> None:
    assert slide.bounds
    left, top, width, height = slide.bounds
    for spot in grid:
        is_inside = 0 <= spot.x - left <= width and 0 <= spot.y - top <= height
        if spot.present and not is_inside:
            raise InputError(Problem.OFF_THE_SLIDE, name=spot.name)
