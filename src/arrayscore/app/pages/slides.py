"""Adding slides, their settings and their markers', and scoring them."""

from dataclasses import replace
from pathlib import Path

from fastapi import APIRouter, Request
from fastapi.responses import Response
from pydantic import Field

from arrayscore.app import adding, slide_list
from arrayscore.app.adding import Description, Reading, Shelf
from arrayscore.app.addresses import Address, Anyone, Owner
from arrayscore.app.background import scoring_of
from arrayscore.app.bodies import Body
from arrayscore.app.frame import study_page
from arrayscore.app.messages import Problem, for_page
from arrayscore.app.offers import Proposal
from arrayscore.app.pages.disk import typed_path
from arrayscore.errors import InputError
from arrayscore.tissue.changes.batches import propose_correction
from arrayscore.tissue.changes.previews import headline, preview_lines
from arrayscore.tissue.changes.removal import propose_slide_removal
from arrayscore.tissue.changes.settings import NewSettings, propose_settings
from arrayscore.tissue.export.score_cards import Json
from arrayscore.tissue.export.standing import counted
from arrayscore.tissue.images.find import READ_SUFFIXES
from arrayscore.tissue.images.slide import thumbnail
from arrayscore.tissue.inputs.candidates import Candidate, find_candidates
from arrayscore.tissue.inputs.marker_options import choose_marker
from arrayscore.tissue.inputs.model_choice import BUILT_IN, choose_model
from arrayscore.tissue.inputs.options import ScoreOptions
from arrayscore.tissue.inputs.stored_slides import as_it_is, files_by_slide, find_moved
from arrayscore.tissue.measure.pictures import jpeg
from arrayscore.tissue.score.markers import marker_of
from arrayscore.tissue.study.folder import slide_picture
from arrayscore.tissue.study.records import Contents, StoredSlide

routes = APIRouter()
_candidates = Shelf[Candidate]()
_readings = Shelf[Reading]()


class Paths(Body):
    """Files or folders on this computer."""

    paths: list[str] = Field(min_length=1)


class Row(Body):
    """A candidate's id and, once they are confirmed, what each of its arrays is."""

    candidate: str
    parts: list[Description] = Field(default_factory=list)
    model: str | None = None  # the file of one to score them with


class Readings(Body):
    """The ids of what was read."""

    readings: list[str] = Field(min_length=1)


class SlideId(Body):
    """One of the study's slides."""

    slide: int


class SlideChange(SlideId):
    """What a slide is now said to be."""

    description: Description


class Correction(SlideId):
    """How a slide is to be brought in line with its marker's others."""

    way: str


class MarkerChange(Body):
    """Settings as ``tissue report`` takes them. Only ``combine`` needs no marker."""

    marker: str | None = None
    cutoff: float | str | None = None
    threshold: str | None = None
    scores: str | None = None
    rules: str | None = None
    combine: str | None = None


class ModelChange(Body):
    """A trained model's file for a marker, or None for the built-in one."""

    marker: str
    path: str | None


class Start(Body):
    """With ``failed_too``, the spots whose analysis failed are tried again."""

    failed_too: bool = False


@routes.get("/slides")
def get_page(request: Request, address: Owner) -> Response:
    """Show the page."""
    data = {"endings": sorted(READ_SUFFIXES)}
    return study_page(request, address, "slides.html", "slides", data=data)


@routes.get("/slides/list")
def get_list(address: Owner) -> Json:
    """Return the slides and markers, and how the last scoring ended."""
    standing = scoring_of(address.study).standing
    with address.study.turn() as live:
        view = slide_list.study_view(live.results)
        files = files_by_slide(live.results.contents)
    for card in view["slides"]:
        card["missing"] = slide_list.count_missing(files[card["id"]])
    view["is_scoring"] = standing.is_running
    view["problem"] = for_page(standing.problem) if standing.problem else None
    view["outcome"] = None
    if standing.effects and standing.done:
        lines = [line.strip() for line in preview_lines(standing.effects) if line.startswith(" ")]
        view["outcome"] = {"headline": headline(standing.effects), "patients": lines}
    return view


@routes.get("/slides/thumbnail")
def get_thumbnail(address: Owner, slide: int) -> Response:
    """Return a small picture of a slide, or of the first of some spot files."""
    contents = _contents(address)
    stored = _slide(contents, slide)
    try:
        if stored.fingerprint:
            overview = (address.study.folder / slide_picture(slide)).read_bytes()
            picture = adding.small_picture(overview, stored.bounds, stored.area)
        else:
            picture = jpeg(thumbnail(files_by_slide(contents)[slide][0]))
    except (OSError, InputError):  # its row says that the file has gone
        return Response(status_code=404)
    kept = {"Cache-Control": "private, max-age=3600"}
    return Response(picture, media_type="image/jpeg", headers=kept)


@routes.post("/slides/find")
def post_find(address: Owner, chosen: Paths) -> Json:
    """List what could be added from some files, folders or manifests."""
    contents = _contents(address)
    in_study = {spot.path for spot in contents.spots.values() if spot.current}
    paths = [typed_path(path) for path in chosen.paths]
    candidates, notices = find_candidates(paths, in_study, filter(None, contents.marker_settings))
    cards = []
    for candidate in candidates:
        cards.append(
            adding.candidate_card(candidate, contents) | {"id": _candidates.put(candidate)}
        )
    return {"candidates": cards, "notes": [for_page(notice) for notice in notices]}


@routes.post("/slides/look")
def post_look(_: Owner, row: Row) -> Json:
    """Return a candidate's pictures and pixel size."""
    return adding.look_at(_candidates.get(row.candidate))


@routes.post("/slides/read")
def post_read(address: Owner, row: Row) -> Json:
    """Read one candidate, so that a page can show progress and say which one is at fault."""
    options = _candidates.get(row.candidate).options
    rows = [part.on(options) for part in row.parts]
    model = typed_path(row.model) if row.model else None
    reading = adding.read_slides(address.study.folder, ScoreOptions(rows=rows, model=model))
    return {"reading": _readings.put(reading)}


@routes.post("/slides/add")
def post_add(address: Owner, chosen: Readings) -> Json:
    """Offer to add all that was read."""
    readings = [_readings.get(reading_id) for reading_id in chosen.readings]
    slides = 0
    others = 0
    for reading in readings:
        slides += sum(1 for scan in reading.plan.scans if scan.slide)
        others += sum(1 for scan in reading.plan.scans if not scan.slide)
    numbers = {"slide": slides, "image": others}
    counts = [counted(count, noun) for noun, count in numbers.items() if count]
    return adding.offer_readings(address, f"Add {' and '.join(counts)}", readings)


@routes.post("/slides/change")
def post_change(address: Owner, change: SlideChange) -> Json:
    """Offer another marker, block, pixel size or chromogen for a slide."""
    contents = _contents(address)
    slide = _slide(contents, change.slide)
    row = change.description.on(as_it_is(slide, files_by_slide(contents)[slide.id]))
    reading = adding.read_slides(address.study.folder, ScoreOptions(rows=[row]))
    settings = reading.plan.scans[0].settings
    block = f"block {settings.block}" if settings.block else "no block"
    title = f"{slide.label}: {change.description.marker}, {block}, {settings.mpp} µm a pixel"
    if settings.chromogen != slide.settings.chromogen:
        title += ", stained red" if settings.chromogen == "red" else ", stained with DAB"
    return adding.offer_readings(address, title, [reading])


@routes.post("/slides/moved")
def post_moved(address: Owner, chosen: Paths) -> Json:
    """Offer to follow the files that have moved to a folder."""
    folder = typed_path(chosen.paths[0])
    rows = find_moved(_contents(address), folder)
    reading = adding.read_slides(address.study.folder, ScoreOptions(rows=rows))
    count = len({scan.path for scan in reading.plan.scans})
    return adding.offer_readings(address, f"Use {counted(count, 'file')} in {folder}", [reading])


@routes.post("/slides/remove")
def post_remove(address: Owner, chosen: SlideId) -> Json:
    """Offer to take a slide out of the study. Its file is not touched."""
    live = address.study.live

    def propose() -> Proposal:
        slide = _slide(live.results.contents, chosen.slide)
        title = f"Remove {live.results.slide_names[slide.id]} from the study"
        return Proposal(title, propose_slide_removal(live, address.sitting, slide.id))

    with address.study.turn():
        return address.offers.make(propose)


@routes.post("/slides/settings")
def post_settings(address: Owner, change: MarkerChange) -> Json:
    """Offer a marker's cut-off, thresholds or scales, or a way of combining replicates."""
    settings = NewSettings(**change.model_dump())
    title = f"Settings of {change.marker}" if change.marker else "How a patient's spots combine"
    with address.study.turn() as live:
        return address.offers.make(
            lambda: Proposal(title, propose_settings(live, address.sitting, settings))
        )


@routes.post("/slides/correct")
def post_correct(address: Owner, correction: Correction) -> Json:
    """Offer to correct a slide's densities, to accept them, or to take a correction away."""
    live = address.study.live

    def propose() -> Proposal:
        slide = _slide(live.results.contents, correction.slide)
        change = propose_correction(live, address.sitting, correction.way, [slide.id])
        return Proposal(f"The stain's strength on {live.results.slide_names[slide.id]}", change)

    with address.study.turn():
        return address.offers.make(propose)


@routes.post("/slides/model/look")
def post_model_look(_: Owner, chosen: Paths) -> Json:
    """Return a model's name and its markers, so that new slides can be given them."""
    path = typed_path(chosen.paths[0])
    model = choose_model(path)
    labels = []
    if model:
        for key in model.model.known_markers:
            kept = model.protocol.markers.get(key)
            labels.append(marker_of(key, kept.settings if kept else None).label)
    return {"name": path.name, "markers": labels}


@routes.post("/slides/model")
def post_model(address: Owner, change: ModelChange) -> Json:
    """Offer to score a marker's slides with a trained model, or with the built-in one."""
    contents = _contents(address)
    marker, _ = choose_marker(contents.slides, change.marker, None)
    files = files_by_slide(contents)
    slides = [slide for slide in contents.slides.values() if slide.settings.marker == marker]
    options = ScoreOptions(rows=[as_it_is(slide, files[slide.id]) for slide in slides])
    model = typed_path(change.path) if change.path else Path(BUILT_IN)
    reading = adding.read_slides(address.study.folder, replace(options, model=model))
    name = model.name if change.path else "the built-in model"
    return adding.offer_readings(address, f"Score {change.marker} with {name}", [reading])


@routes.get("/scoring")
def get_scoring(address: Anyone) -> Json:
    """Say how far the scoring is. It tells nothing of what was found."""
    standing = scoring_of(address.study).standing
    return {
        "is_running": standing.is_running,
        "done": standing.done,
        "total": standing.total,
        "seconds_left": standing.seconds_left,
    }


@routes.post("/scoring/start")
def post_start(address: Owner, start: Start) -> Json:
    """Start or resume the scoring of all that awaits it."""
    scoring_of(address.study).start(failed_too=start.failed_too)
    return {}


@routes.post("/scoring/stop")
def post_stop(address: Owner) -> Json:
    """Stop the scoring. Finished spots are kept."""
    scoring_of(address.study).stop()
    return {}


def _contents(address: Address) -> Contents:
    with address.study.turn() as live:
        return live.results.contents


def _slide(contents: Contents, slide_id: int) -> StoredSlide:
    if slide_id not in contents.slides:
        raise InputError(Problem.NO_SUCH_SLIDE)
    return contents.slides[slide_id]
