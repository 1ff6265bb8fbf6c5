"""The first page: recent studies, a new one, and the demo."""

import re
from datetime import datetime
from pathlib import Path

from fastapi import APIRouter, Request
from fastapi.responses import RedirectResponse, Response
from pydantic import Field

from arrayscore.app import recent
from arrayscore.app.addresses import Address, App, OwnersApp, Rights
from arrayscore.app.background import scoring_of, studies_being_scored
from arrayscore.app.bodies import Body
from arrayscore.app.frame import first_page
from arrayscore.app.messages import Problem, for_page
from arrayscore.app.pages.disk import typed_path
from arrayscore.errors import InputError
from arrayscore.simulate.demo import draw_demo_files
from arrayscore.tissue.changes.change import apply
from arrayscore.tissue.changes.live import LiveStudy
from arrayscore.tissue.changes.previews import preview_lines
from arrayscore.tissue.changes.runs import propose_run
from arrayscore.tissue.changes.update import overdue_effects, overdue_lines
from arrayscore.tissue.export.score_cards import Json
from arrayscore.tissue.inputs.options import ScoreOptions
from arrayscore.tissue.inputs.plan import make_plan
from arrayscore.tissue.study.folder import STORE
from arrayscore.tissue.study.log import Sitting
from arrayscore.tissue.study.store import open_study
from arrayscore.tissue.study.upgrade import author

STUDIES_FOLDER = "arrayscore studies"  # in the user's home, unless another place is chosen
DEMO = "Demo"
_UNUSABLE_NAME = re.compile(r'[<>:"/\\|?*\x00-\x1f]|^[. ]|[. ]$')  # on any system

routes = APIRouter()
_demo_progress: dict[App, Json] = {}


class StudyFolder(Body):
    """A study, and the name under which its user will decide."""

    folder: str
    reader: str = Field("", max_length=100)


class Opening(StudyFolder):
    """A study of an older format is opened only with ``upgrade``."""

    upgrade: bool = False


class Quitting(Body):
    """While a study is being scored, the app ends only with ``stop_scoring``."""

    stop_scoring: bool = False


class NewStudy(StudyFolder):
    """A study that is to be made in ``folder``."""

    name: str = Field(max_length=100)


@routes.get("/")
def get_start(request: Request, token: str) -> Response:
    """Show the first page or, at a study's address, the page with what is to be done next."""
    app: App = request.app.state.app
    if address := app.find(token):
        return RedirectResponse(_next_page(address))
    remembered = recent.read_recent()
    return first_page(
        "home.html",
        studies=[_study_card(Path(folder)) for folder in remembered.studies],
        reader=usual_reader(),
        parent=str(Path.home() / STUDIES_FOLDER),
        data={},
    )


@routes.post("/studies/open")
def post_open(app: OwnersApp, chosen: Opening) -> Json:
    """Open a study, and return its owner's address; or else say what its upgrade would change."""
    folder = typed_path(chosen.folder)
    lines = _upgrade_preview(folder)
    if lines and not chosen.upgrade:
        return {"upgrade": [for_page(line) for line in lines]}
    address = open_as_owner(app, folder, chosen.reader)
    address.study.news = [line for line in address.study.news if line not in lines]
    return _link(address)


@routes.post("/studies/new")
def post_new(app: OwnersApp, new: NewStudy) -> Json:
    """Make an empty study."""
    name = new.name.strip()
    if not name or _UNUSABLE_NAME.search(name):
        raise InputError(Problem.UNUSABLE_STUDY_NAME)
    folder = typed_path(new.folder) / name
    if folder.is_file() or any(folder.glob("*")):
        raise InputError(Problem.STUDY_NAME_TAKEN, folder=folder)
    return _link(open_as_owner(app, folder, new.reader, create=True))


@routes.post("/studies/demo")
def post_demo(app: OwnersApp, where: StudyFolder) -> Json:
    """Draw the demo's slides and sheets, add them to a new study, and start scoring it."""
    parent = typed_path(where.folder)
    sitting = _sitting(where.reader)
    folder = parent / DEMO
    number = 1
    while folder.exists():
        number += 1
        folder = parent / f"{DEMO} {number}"

    def note(done: int, total: int) -> None:
        _demo_progress[app] = {"done": done, "total": total}

    try:
        manifest = draw_demo_files(folder, progress=note)
        address = open_as_owner(app, folder, sitting.reader, create=True)
        with open_study(folder) as study:
            plan = make_plan(ScoreOptions(manifest=manifest), study)
        with address.study.turn() as live:
            apply(live, propose_run(live, sitting, plan).change)
    finally:
        _demo_progress.pop(app, None)
    scoring_of(address.study).start()
    return _link(address)


@routes.get("/studies/demo-progress")
def get_demo_progress(app: OwnersApp) -> Json:
    """Say how many of the demo's slides are drawn."""
    return _demo_progress.get(app, {"done": 0, "total": 0})


@routes.post("/studies/forget")
def post_forget(_: OwnersApp, chosen: StudyFolder) -> Json:
    """Take a study off the list."""
    recent.forget(Path(chosen.folder))
    return {}


@routes.post("/quit")
def post_quit(app: OwnersApp, quitting: Quitting) -> Json:
    """End the app, which has no terminal if it was started from its icon; or say why not yet."""
    busy = [study.folder.name for study in studies_being_scored()]
    if busy and not quitting.stop_scoring:
        return {"scoring": busy}
    app.stop()
    return {}


def open_as_owner(app: App, folder: Path, reader: str = "", *, create: bool = False) -> Address:
    """Open a study with all rights, and remember it."""
    sitting = _sitting(reader)
    address = app.open(folder, sitting, Rights.OWNER, create=create)
    recent.remember(address.study.folder, sitting.reader)
    return address


def usual_reader() -> str:
    """Return the name that was used last, or else the login name."""
    return recent.read_recent().reader or author().reader


def _upgrade_preview(folder: Path) -> list[str]:
    """Return nothing for a study of today's format. The folder is only read."""
    with open_study(folder) as study:
        if not study.old_format:
            return []
        effects, notes = overdue_effects(LiveStudy(study))
    return [*notes, *(overdue_lines(effects) or preview_lines(effects))]


def _sitting(reader: str) -> Sitting:
    return Sitting(reader.strip() or usual_reader())


def _link(address: Address) -> Json:
    return {"address": f"../{address.token}/"}


def _next_page(address: Address) -> str:
    if address.rights < Rights.OWNER:
        return "desk"
    with address.study.turn() as live:
        results = live.results
        spots = [result.spot for result in results.spots.values() if result.spot.present]
        if not spots or any(not spot.measured and not spot.error for spot in spots):
            return "slides"
        return "desk" if results.tally()["referred"] else "results"


def _study_card(folder: Path) -> Json:
    card = {"name": folder.name, "path": str(folder), "changed": None}
    try:
        changed = datetime.fromtimestamp((folder / STORE).stat().st_mtime)
    except OSError:  # it was moved, or its disk is not there
        return card
    return card | {"changed": f"{changed.day} {changed:%B %Y}"}
